//! What this computer has to offer.
#![allow(unsafe_code)]

use std::collections::HashSet;
use std::path::PathBuf;

use crate::affinity::allowed_cpus;

/// How many cores this process may use. Two hardware threads of one core count once, since ggml's
/// kernels keep a core's vector units busy by themselves.
pub fn cores() -> usize {
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    match one_cpu_per_core().len() {
        0 => allowed,
        physical => physical.min(allowed),
    }
}

/// A CPU number for each core that this thread may run on, or none where that is unknown.
pub(crate) fn one_cpu_per_core() -> Vec<usize> {
    let siblings = |cpu| {
        std::fs::read(format!("/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list"))
    };
    let mut seen = HashSet::new();
    allowed_cpus()
        .into_iter()
        .filter(|&cpu| siblings(cpu).map_or(true, |core| seen.insert(core)))
        .collect()
}

/// The installed memory in bytes, or the container's limit if that is lower.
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

/// How many bytes a second `threads` can read from memory, which bounds a language model's speed.
/// It takes about a tenth of a second.
pub fn memory_bandwidth(threads: usize) -> f64 {
    /// 256 MiB, which no cache holds.
    const WORDS: usize = 32 << 20;
    let words = vec![1_u64; WORDS];
    let read_once = |_| {
        let began = std::time::Instant::now();
        std::thread::scope(|scope| {
            for share in words.chunks(WORDS.div_ceil(threads.max(1))) {
                let share = std::hint::black_box(share);
                scope.spawn(move || std::hint::black_box(share.iter().sum::<u64>()));
            }
        });
        size_of_val(&words[..]) as f64 / began.elapsed().as_secs_f64()
    };
    (0..4).map(read_once).fold(0.0, f64::max)
}

/// The folder of the running program, where a package keeps its libraries.
pub fn program_folder() -> Option<PathBuf> {
    Some(std::env::current_exe().ok()?.parent()?.to_owned())
}

/// Puts the calling thread, and those that it goes on to start, ahead of ordinary programs and just
/// behind the sound servers, which take -11. Does nothing where that is not allowed, or if the user
/// has chosen a level.
pub fn raise_priority() {
    const NICE: libc::c_int = -10;
    // SAFETY: none of these calls takes a pointer, and 0 is the caller.
    let (raised, leads_session) = unsafe {
        let raised = libc::getpriority(libc::PRIO_PROCESS, 0) == 0
            && libc::setpriority(libc::PRIO_PROCESS, 0, NICE) == 0;
        (raised, libc::getsid(0) == libc::getpid())
    };
    // With Linux's autogroups, that level counts only within a process session: see sched(7). The
    // group has a level of its own, which is ours to set unless we share it with the user's shell.
    if raised && leads_session {
        drop(std::fs::write("/proc/self/autogroup", NICE.to_string()));
    }
}
