//! Which CPUs the calling thread may run on. Only Linux says.
#![allow(unsafe_code)]

/// Empty where it is unknown.
pub(crate) fn allowed_cpus() -> Vec<usize> {
    #[cfg(target_os = "linux")]
    // SAFETY: an all-zero set is valid, its true size is passed, and every index is within it.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        if libc::sched_getaffinity(0, size_of_val(&set), &mut set) == 0 {
            return (0..libc::CPU_SETSIZE as usize)
                .filter(|&cpu| libc::CPU_ISSET(cpu, &set))
                .collect();
        }
    }
    Vec::new()
}

/// Keeps the calling thread on one CPU until it is dropped.
pub(crate) struct Pinned {
    before: Vec<usize>,
}

impl Pinned {
    pub(crate) fn to(cpu: usize) -> Self {
        let before = allowed_cpus();
        allow(&[cpu]);
        Self { before }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        allow(&self.before);
    }
}

/// A refusal only leaves the thread where it was, so it is ignored.
#[cfg(target_os = "linux")]
fn allow(cpus: &[usize]) {
    // SAFETY: an all-zero set is valid, its true size is passed, and `CPU_SET` checks its index.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        cpus.iter().for_each(|&cpu| libc::CPU_SET(cpu, &mut set));
        libc::sched_setaffinity(0, size_of_val(&set), &set);
    }
}

#[cfg(not(target_os = "linux"))]
fn allow(_: &[usize]) {}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_thread_gets_its_cpus_back() {
        let before = allowed_cpus();
        let pinned = Pinned::to(before[0]);
        assert_eq!(allowed_cpus(), before[..1]);
        drop(pinned);
        assert_eq!(allowed_cpus(), before);
    }
}
