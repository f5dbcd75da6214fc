//! Huge pages for weights, and no pages for caches that are not in use.
//!
//! Making a token reads every weight once, and with 4 kB pages about a third of that time can go
//! on finding the pages. Everything here is advice, which the system is free to ignore.
#![allow(unsafe_code)]

use llama_cpp_sys_2 as sys;

/// Asks for huge pages under `buffer`, both for what has been written and for what will be.
///
/// # Safety
/// `buffer` must be alive, and in the CPU's memory.
#[cfg(target_os = "linux")]
pub(crate) unsafe fn prefer_huge(buffer: sys::ggml_backend_buffer_t) {
    const HUGE_PAGE: usize = 2 << 20;
    /// Since Linux 6.1. Without it, pages that exist are merged over the next minutes.
    const MADV_COLLAPSE: libc::c_int = 25;
    // SAFETY: the range is inside the buffer, and neither kind of advice changes its contents.
    unsafe {
        let base = sys::ggml_backend_buffer_get_base(buffer);
        let skipped = base.addr().next_multiple_of(HUGE_PAGE) - base.addr();
        let pages = sys::ggml_backend_buffer_get_size(buffer).saturating_sub(skipped) / HUGE_PAGE;
        if pages > 0 {
            for advice in [libc::MADV_HUGEPAGE, MADV_COLLAPSE] {
                libc::madvise(base.byte_add(skipped), pages * HUGE_PAGE, advice);
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) unsafe fn prefer_huge(_: sys::ggml_backend_buffer_t) {}

/// Gives back the whole pages inside `tensor`, if it is in the CPU's memory. They then read as zeros.
///
/// # Safety
/// `tensor` must be allocated, and not in use.
pub(crate) unsafe fn discard(tensor: *mut sys::ggml_tensor) {
    // SAFETY: the range is inside the tensor, whose elements may have any bytes.
    unsafe {
        let (start, page) = ((*tensor).data, libc::sysconf(libc::_SC_PAGESIZE) as usize);
        let skipped = start.addr().next_multiple_of(page) - start.addr();
        let pages = sys::ggml_nbytes(tensor).saturating_sub(skipped) / page;
        if pages > 0 && sys::ggml_backend_buffer_is_host((*tensor).buffer) {
            libc::madvise(start.byte_add(skipped), pages * page, libc::MADV_DONTNEED);
        }
    }
}
