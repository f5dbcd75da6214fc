//! The CPU with its threads, and perhaps a GPU.

use std::ffi::c_void;
use std::ptr::null_mut;

use llama_cpp_sys_2 as sys;
use riposte_core::Cancel;

use super::{GgmlError, Owned};
use crate::pool::{Between, Pool, cpu_function};

type SetPool = unsafe extern "C" fn(sys::ggml_backend_t, sys::ggml_threadpool_t);
type SetThreads = unsafe extern "C" fn(sys::ggml_backend_t, i32);
type SetAbort = unsafe extern "C" fn(sys::ggml_backend_t, sys::ggml_abort_callback, *mut c_void);

pub(super) struct Backends {
    gpu: Option<Owned<sys::ggml_backend>>,
    cpu: Owned<sys::ggml_backend>,
    pool: Pool,
    set_pool: SetPool,
    set_abort: SetAbort,
    /// Where tensors are kept: the GPU if there is one.
    pub device: sys::ggml_backend_dev_t,
    /// Kinds of buffer that rearrange a matrix for that device's fastest kernels, best first.
    pub repacking: Vec<sys::ggml_backend_buffer_type_t>,
}

impl Backends {
    pub fn new(threads: usize, use_gpu: bool) -> Result<Self, GgmlError> {
        crate::llama_backend();
        let pool = Pool::new(threads, Between::Spin).ok_or(GgmlError::NoBackend)?;
        // SAFETY: devices live as long as the process and are checked for null. Each function's
        // type is the one in ggml-backend.h or ggml-cpu.h.
        unsafe {
            let find = |kind| Some(sys::ggml_backend_dev_by_type(kind)).filter(|d| !d.is_null());
            let start = |device| {
                Owned::new(sys::ggml_backend_dev_init(device, null_mut()), sys::ggml_backend_free)
            };
            let host = find(sys::GGML_BACKEND_DEVICE_TYPE_CPU).ok_or(GgmlError::NoBackend)?;
            let cpu = start(host)?;
            let gpu = [sys::GGML_BACKEND_DEVICE_TYPE_GPU, sys::GGML_BACKEND_DEVICE_TYPE_IGPU]
                .into_iter()
                .filter(|_| use_gpu)
                .find_map(|kind| start(find(kind)?).ok());

            cpu_function::<SetThreads>(c"ggml_backend_set_n_threads")
                .ok_or(GgmlError::NoBackend)?(cpu.raw, pool.threads);

            let repacking = if gpu.is_none() { crate::repacking::kinds() } else { Vec::new() };
            Ok(Self {
                device: gpu.as_ref().map_or(host, |gpu| sys::ggml_backend_get_device(gpu.raw)),
                set_pool: cpu_function(c"ggml_backend_cpu_set_threadpool")
                    .ok_or(GgmlError::NoBackend)?,
                set_abort: cpu_function(c"ggml_backend_set_abort_callback")
                    .ok_or(GgmlError::NoBackend)?,
                gpu,
                cpu,
                pool,
                repacking,
            })
        }
    }

    /// In the scheduler's order: the CPU comes last.
    pub fn list(&self) -> Vec<sys::ggml_backend_t> {
        self.gpu.iter().chain([&self.cpu]).map(|backend| backend.raw).collect()
    }

    /// Calls `compute` with the threads at hand, and with `cancel` checked after each CPU operation.
    pub fn working<T>(&mut self, cancel: &Cancel, compute: impl FnOnce() -> T) -> T {
        unsafe extern "C" fn is_cancelled(cancel: *mut c_void) -> bool {
            // SAFETY: `working` passes a `Cancel` that outlives the callback's registration.
            unsafe { &*cancel.cast::<Cancel>() }.is_cancelled()
        }
        let flag = std::ptr::from_ref(cancel).cast_mut().cast();
        // SAFETY: the backend and the pool are alive, and the callback is removed before returning.
        unsafe {
            (self.set_pool)(self.cpu.raw, self.pool.raw);
            (self.set_abort)(self.cpu.raw, Some(is_cancelled), flag);
            let result = self.pool.on_own_core(compute);
            (self.set_abort)(self.cpu.raw, None, null_mut());
            result
        }
    }

    /// Taking the pool from the backend pauses it. The next graph wakes it.
    pub fn rest(&mut self) {
        // SAFETY: the backend is alive, and accepts having no pool.
        unsafe { (self.set_pool)(self.cpu.raw, null_mut()) }
    }
}
