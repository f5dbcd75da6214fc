//! ggml's worker threads.
//!
//! They wait for each other by spinning, hundreds of times a graph. If another program is busy and
//! two of them end up on one core, each wait lasts a whole time slice. So a pool that fills the
//! machine keeps each thread on a core of its own.
#![allow(unsafe_code)]

use std::ffi::CStr;

use llama_cpp_sys_2 as sys;
use riposte_os::cpu::{Pinned, one_cpu_per_core};

/// ggml's own limit, on threads and on CPU numbers.
const MAX_THREADS: usize = 512;

type NewPool = unsafe extern "C" fn(*mut sys::ggml_threadpool_params) -> sys::ggml_threadpool_t;
type FreePool = unsafe extern "C" fn(sys::ggml_threadpool_t);

/// What workers do between graphs.
#[derive(Clone, Copy)]
pub(crate) enum Between {
    Sleep = 0,
    /// For a few milliseconds, which bridges the gap between two steps of a decoder.
    Spin = 1,
}

pub(crate) struct Pool {
    pub(crate) raw: sys::ggml_threadpool_t,
    pub(crate) threads: i32,
    free: FreePool,
    /// The CPU left for the thread that calls ggml, which is one of the workers.
    callers_cpu: Option<usize>,
}

impl Pool {
    /// `None` if ggml has no CPU backend.
    pub(crate) fn new(threads: usize, between: Between) -> Option<Self> {
        crate::llama_backend();
        let threads = threads.clamp(1, MAX_THREADS);
        let mut cpus = one_cpu_per_core();
        if threads == 1 || cpus.len() != threads || cpus.iter().any(|&cpu| cpu >= MAX_THREADS) {
            cpus.clear();
        }
        // SAFETY: both types are the ones in ggml-cpu.h, and the parameters are copied by the call.
        unsafe {
            let mut parameters = sys::ggml_threadpool_params_default(threads as i32);
            parameters.poll = between as u32;
            parameters.paused = true;
            // ggml deals these out in order, the last to the caller.
            parameters.strict_cpu = !cpus.is_empty();
            for &cpu in cpus.iter() {
                parameters.cpumask[cpu] = true;
            }
            let free = cpu_function::<FreePool>(c"ggml_threadpool_free")?;
            let raw = cpu_function::<NewPool>(c"ggml_threadpool_new")?(&mut parameters);
            (!raw.is_null()).then(|| Self {
                raw,
                threads: threads as i32,
                free,
                callers_cpu: cpus.pop(),
            })
        }
    }

    /// Runs `compute`, which uses the pool, on the core that is left for it.
    pub(crate) fn on_own_core<T>(&self, compute: impl FnOnce() -> T) -> T {
        let _pinned = self.callers_cpu.map(Pinned::to);
        compute()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: the pool is ours, and its owner has dropped whatever it was attached to.
        unsafe { (self.free)(self.raw) }
    }
}

/// Looks a function up in the CPU backend's registry: the only way to it when backends are plug-ins.
///
/// # Safety
/// The kernels must have been loaded, and `F` must be the function's pointer type.
pub(crate) unsafe fn cpu_function<F>(name: &CStr) -> Option<F> {
    // SAFETY: devices live as long as the process, and the type is promised by the caller.
    unsafe {
        let device = sys::ggml_backend_dev_by_type(sys::GGML_BACKEND_DEVICE_TYPE_CPU);
        if device.is_null() {
            return None;
        }
        let address = sys::ggml_backend_reg_get_proc_address(
            sys::ggml_backend_dev_backend_reg(device),
            name.as_ptr(),
        );
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}
