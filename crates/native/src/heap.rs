//! Returns freed memory to the system.
#![allow(unsafe_code)]

/// glibc keeps the pages under freed blocks, so a process otherwise stays as large as its worst
/// moment. Call this on the thread that did the work. It fixes two of the allocator's limits for the
/// whole process.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn release_freed() {
    /// The most that glibc raises its own limits to. Setting either stops it from doing that.
    const LARGEST_IN_HEAP: libc::c_int = 32 << 20;
    const KEPT_AT_END: libc::c_int = 2 * LARGEST_IN_HEAP;
    /// Freeing at least this much has it look at the end of the thread's heap.
    const NOTICED: usize = 64 << 10;
    // SAFETY: these touch only free blocks, under the allocator's locks, and two limits. Other
    // threads read those unlocked, but each is one word, and is sound at either value.
    unsafe {
        // `malloc_trim` leaves the end of every heap but the main thread's.
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 0);
        libc::free(std::hint::black_box(libc::malloc(NOTICED)));
        libc::mallopt(libc::M_TRIM_THRESHOLD, KEPT_AT_END);
        libc::malloc_trim(0);
    }
}

/// Other allocators return it by themselves.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release_freed() {}
