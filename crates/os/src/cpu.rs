//! Core topology, and the CPUs that a thread may run on. Only Linux tells either.

use std::collections::HashSet;

#[cfg(target_os = "linux")]
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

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
pub fn one_cpu_per_core() -> Vec<usize> {
    let siblings = |cpu| {
        std::fs::read(format!("/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list"))
    };
    let mut seen = HashSet::new();
    affinity()
        .into_iter()
        .filter(|&cpu| siblings(cpu).map_or(true, |core| seen.insert(core)))
        .collect()
}

/// Keeps the calling thread on one CPU until it is dropped.
pub struct Pinned {
    before: Vec<usize>,
}

impl Pinned {
    pub fn to(cpu: usize) -> Self {
        let before = affinity();
        set_affinity([cpu]);
        Self { before }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        set_affinity(self.before.iter().copied());
    }
}

/// Lets the calling thread run on every CPU that its cpuset allows.
#[cfg(target_os = "linux")]
pub(crate) fn unpin() {
    set_affinity(0..CpuSet::MAX_CPU);
}

#[cfg(target_os = "linux")]
fn affinity() -> Vec<usize> {
    let Ok(set) = sched_getaffinity(None) else { return Vec::new() };
    (0..CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu)).collect()
}

#[cfg(not(target_os = "linux"))]
fn affinity() -> Vec<usize> {
    Vec::new()
}

#[cfg(target_os = "linux")]
fn set_affinity(cpus: impl IntoIterator<Item = usize>) {
    let mut set = CpuSet::new();
    for cpu in cpus {
        set.set(cpu);
    }
    // A refusal only leaves the thread where it was.
    _ = sched_setaffinity(None, &set);
}

#[cfg(not(target_os = "linux"))]
fn set_affinity(_: impl IntoIterator<Item = usize>) {}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_thread_gets_its_cpus_back() {
        let before = affinity();
        let pinned = Pinned::to(before[0]);
        assert_eq!(affinity(), before[..1]);
        drop(pinned);
        assert_eq!(affinity(), before);
    }
}
