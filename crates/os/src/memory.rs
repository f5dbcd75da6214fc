//! How much memory there is, and advice on the heap and on pages.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};

use rustix::param::page_size;

/// The installed memory in bytes, or the container's limit if that is lower.
pub fn total_bytes() -> u64 {
    // SAFETY: sysconf takes any name and touches no memory of ours.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    let installed = u64::try_from(pages).unwrap_or(0) * page_size() as u64;
    let limit = std::fs::read_to_string("/sys/fs/cgroup/memory.max")
        .ok()
        .and_then(|text| text.trim().parse().ok());
    limit.map_or(installed, |limit| installed.min(limit))
}

/// This process's resident memory in MiB. Only Linux tells it.
pub fn resident_mb() -> Option<u64> {
    status_mb("VmRSS:")
}

/// The most that [`resident_mb`] has been.
pub fn peak_mb() -> Option<u64> {
    status_mb("VmHWM:")
}

fn status_mb(field: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(size.trim().strip_suffix(" kB")?.parse::<u64>().ok()? / 1024)
}

/// Returns freed heap memory to the system.
///
/// glibc keeps the pages under freed blocks, so a process otherwise stays as large as its worst
/// moment. Call this on the thread that did the work. It fixes two of the allocator's limits for the
/// whole process.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn release_freed() {
    /// The most that glibc raises its own limits to. Setting either stops it from doing that.
    const LARGEST_IN_HEAP: c_int = 32 << 20;
    const KEPT_AT_END: c_int = 2 * LARGEST_IN_HEAP;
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

/// Asks for huge pages under a range, both for what has been written and for what will be.
///
/// # Safety
/// The range must lie within one live allocation.
#[cfg(target_os = "linux")]
pub unsafe fn prefer_huge_pages(start: *mut c_void, length: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    /// Since Linux 6.1. Without it, pages that exist are merged over the next minutes.
    const MADV_COLLAPSE: c_int = 25;
    for advice in [libc::MADV_HUGEPAGE, MADV_COLLAPSE] {
        // SAFETY: the caller vouches for the range, and neither advice changes its contents.
        unsafe { advise(start, length, HUGE_PAGE, advice) }
    }
}

/// Only Linux takes this advice.
///
/// # Safety
/// The range must lie within one live allocation.
#[cfg(not(target_os = "linux"))]
pub unsafe fn prefer_huge_pages(_: *mut c_void, _: usize) {}

/// Gives back the whole pages inside a range. On Linux they then read as zeros.
///
/// # Safety
/// The range must lie within one live allocation, be unused, and be valid with any bytes.
pub unsafe fn discard_pages(start: *mut c_void, length: usize) {
    // SAFETY: the caller vouches for the range.
    unsafe { advise(start, length, page_size(), libc::MADV_DONTNEED) }
}

/// Applies `advice` to the whole pages inside the range. The system is free to ignore it.
unsafe fn advise(start: *mut c_void, length: usize, page: usize, advice: c_int) {
    let skipped = start.addr().next_multiple_of(page) - start.addr();
    let pages = length.saturating_sub(skipped) / page;
    if pages > 0 {
        // SAFETY: these pages are inside the caller's range.
        unsafe { libc::madvise(start.byte_add(skipped), pages * page, advice) };
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn only_whole_pages_inside_the_range_are_discarded() {
        let page = page_size();
        let mut bytes = vec![1_u8; 5 * page];
        let boundary = bytes.as_ptr().align_offset(page);
        let range = &mut bytes[boundary + 1..boundary + 3 * page - 1];
        // SAFETY: the range is a slice of bytes that nothing else uses.
        unsafe { discard_pages(range.as_mut_ptr().cast(), range.len()) };
        assert_eq!(bytes.iter().position(|&byte| byte == 0), Some(boundary + page));
        assert_eq!(bytes.iter().filter(|&&byte| byte == 0).count(), page);
    }
}
