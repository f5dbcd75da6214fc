//! Graphs on the ggml that llama.cpp links, run by its backend scheduler.
//!
//! Shapes are `[columns, rows]`, with each row contiguous. Shapes that do not
//! fit an operation are a bug in the caller, and panic or abort.

#![allow(unsafe_code)]

mod backends;
mod data_type;
mod graph;
mod session;
mod store;
#[cfg(test)]
mod tests;

pub use data_type::DataType;
pub use graph::{Graph, Node};
pub use session::{Input, Session};
pub use store::{Role, Store, Tensor};

/// Why ggml gave no result.
#[derive(Debug, thiserror::Error)]
pub enum GgmlError {
    #[error("ggml has no backend for this CPU; reinstall riposte with all of its libraries")]
    NoBackend,
    #[error("there is not enough memory for the model; choose a smaller one")]
    OutOfMemory,
    #[error("the compute device failed; try again without the GPU")]
    Failed,
    #[error("cancelled")]
    Cancelled,
}

impl From<GgmlError> for riposte_core::EngineError {
    fn from(error: GgmlError) -> Self {
        match error {
            GgmlError::Cancelled => Self::Cancelled,
            error => Self::failed(error),
        }
    }
}

/// A ggml object and the function that frees it.
struct Owned<T> {
    raw: *mut T,
    free: unsafe extern "C" fn(*mut T),
}

impl<T> Owned<T> {
    /// # Safety
    /// `raw` must be null, or an object that nothing else frees and that `free` is meant for.
    unsafe fn new(raw: *mut T, free: unsafe extern "C" fn(*mut T)) -> Result<Self, GgmlError> {
        if raw.is_null() { Err(GgmlError::OutOfMemory) } else { Ok(Self { raw, free }) }
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: promised by the caller of `new`.
        unsafe { (self.free)(self.raw) }
    }
}

/// An arena of `bytes` for the descriptions of tensors and graphs, though not for their data.
fn context(bytes: usize) -> Result<Owned<llama_cpp_sys_2::ggml_context>, GgmlError> {
    use llama_cpp_sys_2::{ggml_free, ggml_init, ggml_init_params};
    let parameters =
        ggml_init_params { mem_size: bytes, mem_buffer: std::ptr::null_mut(), no_alloc: true };
    // SAFETY: ggml allocates the arena itself, and `ggml_free` releases it.
    unsafe { Owned::new(ggml_init(parameters), ggml_free) }
}
