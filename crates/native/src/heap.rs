//! Returns freed memory to the system.
#![allow(unsafe_code)]

/// glibc keeps the pages under freed blocks unless they are at the very end of a heap, so a process
/// otherwise stays as large as its worst moment. Other allocators return them by themselves.
pub fn release_freed() {
    // SAFETY: it touches only free blocks, under the allocator's own locks.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
