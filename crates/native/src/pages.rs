//! Huge pages for weights, and no pages for caches that are not in use.
//!
//! Making a token reads every weight once, and with 4 kB pages about a third of that time can go
//! on finding the pages. Everything here is advice, which the system is free to ignore.
#![allow(unsafe_code)]

use llama_cpp_sys_2 as sys;
use riposte_os::memory::{discard_pages, prefer_huge_pages};

/// Asks for huge pages under `buffer`, both for what has been written and for what will be.
///
/// # Safety
/// `buffer` must be alive, and in the CPU's memory.
pub(crate) unsafe fn prefer_huge(buffer: sys::ggml_backend_buffer_t) {
    // SAFETY: the range is the buffer's own.
    unsafe {
        let base = sys::ggml_backend_buffer_get_base(buffer);
        prefer_huge_pages(base, sys::ggml_backend_buffer_get_size(buffer));
    }
}

/// Gives back the whole pages inside `tensor`, if it is in the CPU's memory. They then read as zeros.
///
/// # Safety
/// `tensor` must be allocated, and not in use.
pub(crate) unsafe fn discard(tensor: *mut sys::ggml_tensor) {
    // SAFETY: the range is inside the tensor, whose elements may have any bytes.
    unsafe {
        if sys::ggml_backend_buffer_is_host((*tensor).buffer) {
            discard_pages((*tensor).data, sys::ggml_nbytes(tensor));
        }
    }
}
