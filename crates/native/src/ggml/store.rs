//! Tensors that outlive any one graph: weights and caches.

use std::ops::Range;

use llama_cpp_sys_2 as sys;

use super::backends::Backends;
use super::{DataType, GgmlError, Owned, context};
use crate::pages;

/// Over twice what the largest Whisper needs.
const MAX_TENSORS: usize = 4096;
/// What is never written of a slab takes no memory.
const SLAB_BYTES: usize = 64 << 20;

/// A handle to a tensor in a [`Store`].
#[derive(Clone, Copy, Debug)]
pub struct Tensor(usize);

/// What a tensor will be used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Only ever the weights of [`super::Node::project`], so it may be repacked for that.
    Projection,
    /// Anything.
    General,
}

struct Entry {
    raw: *mut sys::ggml_tensor,
    role: Role,
}

/// The buffer that repacked weights are being packed into, so that they share huge pages.
struct Slab {
    buffer: sys::ggml_backend_buffer_t,
    kind: sys::ggml_backend_buffer_type_t,
    free: Range<usize>,
}

/// A session's tensors, kept on its device.
pub struct Store {
    entries: Vec<Entry>,
    buffers: Vec<Owned<sys::ggml_backend_buffer>>,
    slab: Option<Slab>,
    context: Owned<sys::ggml_context>,
    device: sys::ggml_backend_dev_t,
    repacking: Vec<sys::ggml_backend_buffer_type_t>,
}

impl Store {
    pub(super) fn new(backends: &Backends) -> Result<Self, GgmlError> {
        // SAFETY: returns a constant.
        let context = context(MAX_TENSORS * unsafe { sys::ggml_tensor_overhead() })?;
        let device = backends.device;
        let repacking = backends.repacking.clone();
        Ok(Self {
            entries: Vec::new(),
            buffers: Vec::new(),
            slab: None,
            context,
            device,
            repacking,
        })
    }

    /// Adds a tensor. Its contents are arbitrary, and take no memory on a CPU, until written.
    pub fn add(
        &mut self,
        data_type: DataType,
        [columns, rows]: [usize; 2],
        role: Role,
    ) -> Result<Tensor, GgmlError> {
        if self.entries.len() == MAX_TENSORS {
            return Err(GgmlError::OutOfMemory);
        }
        // SAFETY: the context has room, and the buffer is as large as its own type asks for.
        unsafe {
            let raw =
                sys::ggml_new_tensor_2d(self.context.raw, data_type.0, columns as _, rows as _);
            let repacked = (self.repacking.iter().copied()).find(|&kind| {
                role == Role::Projection && self.can_repack(raw, kind).unwrap_or(false)
            });
            let kind = repacked.unwrap_or_else(|| sys::ggml_backend_dev_buffer_type(self.device));
            let bytes = sys::ggml_backend_buft_get_alloc_size(kind, raw);
            let (buffer, offset) = match repacked {
                Some(kind) => self.place_in_slab(kind, bytes)?,
                None => (self.new_buffer(kind, bytes)?, 0),
            };
            let start = sys::ggml_backend_buffer_get_base(buffer).wrapping_byte_add(offset);
            if sys::ggml_backend_tensor_alloc(buffer, raw, start) != sys::GGML_STATUS_SUCCESS {
                return Err(GgmlError::OutOfMemory);
            }
            self.entries.push(Entry { raw, role });
        }
        Ok(Tensor(self.entries.len() - 1))
    }

    /// The tensor's size in bytes.
    pub fn size(&self, tensor: Tensor) -> usize {
        // SAFETY: the tensor lives as long as the store.
        unsafe { sys::ggml_nbytes(self.raw(tensor)) }
    }

    /// Fills the whole tensor with `bytes` of its own type.
    pub fn write(&mut self, tensor: Tensor, bytes: &[u8]) {
        // SAFETY: the tensor is allocated.
        unsafe { fill(self.raw(tensor), bytes) }
    }

    /// Fills the whole of an F32 or F16 tensor.
    pub fn write_floats(&mut self, tensor: Tensor, values: &[f32]) {
        // SAFETY: the tensor is allocated.
        unsafe { fill_with_floats(self.raw(tensor), values) }
    }

    /// Leaves the tensor as it was when it was added.
    pub fn discard(&mut self, tensor: Tensor) {
        // SAFETY: the tensor is allocated, and no graph runs while the store is borrowed.
        unsafe { pages::discard(self.raw(tensor)) }
    }

    /// The bytes of a [`Role::General`] tensor.
    pub fn read(&self, tensor: Tensor) -> Vec<u8> {
        assert_eq!(self.entries[tensor.0].role, Role::General, "repacking cannot be undone");
        let mut bytes = vec![0u8; self.size(tensor)];
        // SAFETY: the tensor is allocated, and `bytes` is exactly as large.
        unsafe {
            sys::ggml_backend_tensor_get(
                self.raw(tensor),
                bytes.as_mut_ptr().cast(),
                0,
                bytes.len(),
            );
        }
        bytes
    }

    pub(super) fn raw(&self, tensor: Tensor) -> *mut sys::ggml_tensor {
        self.entries[tensor.0].raw
    }

    /// # Safety
    /// `kind` must be valid.
    unsafe fn new_buffer(
        &mut self,
        kind: sys::ggml_backend_buffer_type_t,
        bytes: usize,
    ) -> Result<sys::ggml_backend_buffer_t, GgmlError> {
        // SAFETY: the buffer is new, and lives as long as the store.
        unsafe {
            let buffer = buffer(kind, bytes)?;
            let raw = buffer.raw;
            // The scheduler runs an operation on the device that holds its weights.
            sys::ggml_backend_buffer_set_usage(raw, sys::GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
            self.buffers.push(buffer);
            Ok(raw)
        }
    }

    /// A buffer with `bytes` free at an aligned offset.
    ///
    /// # Safety
    /// `kind` must be one of the CPU's.
    unsafe fn place_in_slab(
        &mut self,
        kind: sys::ggml_backend_buffer_type_t,
        bytes: usize,
    ) -> Result<(sys::ggml_backend_buffer_t, usize), GgmlError> {
        // SAFETY: the kind is valid, and the buffer is new.
        unsafe {
            let bytes = bytes.next_multiple_of(sys::ggml_backend_buft_get_alignment(kind));
            let slab =
                self.slab.take().filter(|slab| slab.kind == kind && slab.free.len() >= bytes);
            let Slab { buffer, free, .. } = match slab {
                Some(slab) => slab,
                None => {
                    let size = bytes.max(SLAB_BYTES);
                    let buffer = self.new_buffer(kind, size)?;
                    pages::prefer_huge(buffer);
                    Slab { buffer, kind, free: 0..size }
                }
            };
            self.slab = Some(Slab { buffer, kind, free: free.start + bytes..free.end });
            Ok((buffer, free.start))
        }
    }

    /// Asks the device whether it could multiply by `weights` if they were in a buffer of `kind`.
    ///
    /// # Safety
    /// `weights` and `kind` must be valid.
    unsafe fn can_repack(
        &self,
        weights: *mut sys::ggml_tensor,
        kind: sys::ggml_backend_buffer_type_t,
    ) -> Result<bool, GgmlError> {
        // SAFETY: the three tensors fit the scratch context, and are never computed.
        unsafe {
            let scratch = context(3 * sys::ggml_tensor_overhead())?;
            let empty = buffer(kind, 0)?;
            let trial = sys::ggml_dup_tensor(scratch.raw, weights);
            (*trial).buffer = empty.raw;
            let input =
                sys::ggml_new_tensor_2d(scratch.raw, sys::GGML_TYPE_F32, (*trial).ne[0], 64);
            let product = sys::ggml_mul_mat(scratch.raw, trial, input);
            Ok(sys::ggml_backend_dev_supports_op(self.device, product))
        }
    }
}

/// # Safety
/// `kind` must be valid.
unsafe fn buffer(
    kind: sys::ggml_backend_buffer_type_t,
    bytes: usize,
) -> Result<Owned<sys::ggml_backend_buffer>, GgmlError> {
    // SAFETY: the buffer is new, and is paired with its destructor.
    unsafe {
        Owned::new(sys::ggml_backend_buft_alloc_buffer(kind, bytes), sys::ggml_backend_buffer_free)
    }
}

/// # Safety
/// `tensor` must be allocated.
pub(super) unsafe fn fill<T: Copy>(tensor: *mut sys::ggml_tensor, data: &[T]) {
    // SAFETY: exactly the tensor's size is copied.
    unsafe {
        assert_eq!(size_of_val(data), sys::ggml_nbytes(tensor), "data must fill its tensor");
        sys::ggml_backend_tensor_set(tensor, data.as_ptr().cast(), 0, size_of_val(data));
    }
}

/// # Safety
/// `tensor` must be allocated.
pub(super) unsafe fn fill_with_floats(tensor: *mut sys::ggml_tensor, values: &[f32]) {
    // SAFETY: `halves` has room for every value.
    unsafe {
        if (*tensor).type_ != sys::GGML_TYPE_F16 {
            return fill(tensor, values);
        }
        let mut halves = vec![0; values.len()];
        sys::ggml_fp32_to_fp16_row(values.as_ptr(), halves.as_mut_ptr(), values.len() as i64);
        fill(tensor, &halves);
    }
}
