//! What this computer has to offer.

use std::collections::HashSet;

/// The cores this process may use. Two hardware threads of one core count once, since ggml's
/// kernels keep a core's vector units busy by themselves.
pub fn cores() -> usize {
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    let siblings = |cpu: usize| {
        std::fs::read(format!("/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list"))
    };
    match (0..).map_while(|cpu| siblings(cpu).ok()).collect::<HashSet<_>>().len() {
        0 => allowed,
        physical => physical.min(allowed),
    }
}

/// The installed memory in bytes, or the container's limit if that is lower.
#[allow(unsafe_code)]
pub fn memory_bytes() -> u64 {
    // SAFETY: sysconf takes any name and touches no memory of ours.
    let [pages, page_size] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    let installed = u64::try_from(pages).unwrap_or(0) * u64::try_from(page_size).unwrap_or(0);
    let limit = std::fs::read_to_string("/sys/fs/cgroup/memory.max")
        .ok()
        .and_then(|text| text.trim().parse().ok());
    limit.map_or(installed, |limit| installed.min(limit))
}
