//! The system calls that the standard library lacks.
#![allow(unsafe_code)]

/// Sends `signal` to a process group, whose leader must not have been reaped.
pub(crate) fn signal_group(leader: u32, signal: libc::c_int) {
    // Groups 0 and 1 would mean our own, and everything.
    if let Ok(group @ 2..) = libc::pid_t::try_from(leader) {
        // SAFETY: it takes no pointer. A group that is already gone is only an error code.
        unsafe { libc::killpg(group, signal) };
    }
}

/// Gives the calling thread ordinary scheduling and every CPU that its cpuset allows, for its
/// children to inherit. A priority below the ordinary is kept.
///
/// Doing this in each child would need a full `fork`, after which the audio threads would fault on
/// every page that they write.
#[cfg(target_os = "linux")]
pub(crate) fn become_ordinary() {
    // SAFETY: all zeros is a valid `sched_param` and `cpu_set_t`, the set's true size is passed,
    // every index is within it, and 0 is the calling thread. A refusal changes nothing.
    unsafe {
        let policy = libc::sched_getscheduler(0) & !libc::SCHED_RESET_ON_FORK;
        if matches!(policy, libc::SCHED_FIFO | libc::SCHED_RR) {
            libc::pthread_setschedparam(
                libc::pthread_self(),
                libc::SCHED_OTHER,
                &std::mem::zeroed(),
            );
        }
        if libc::getpriority(libc::PRIO_PROCESS, 0) < 0 {
            libc::setpriority(libc::PRIO_PROCESS, 0, 0);
        }
        let mut cpus: libc::cpu_set_t = std::mem::zeroed();
        (0..libc::CPU_SETSIZE as usize).for_each(|cpu| libc::CPU_SET(cpu, &mut cpus));
        libc::sched_setaffinity(0, size_of_val(&cpus), &cpus);
    }
}

/// Elsewhere threads are not pinned, and the nice level belongs to the whole process.
#[cfg(not(target_os = "linux"))]
pub(crate) fn become_ordinary() {}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::Command;

    use super::*;

    fn scheduling_of_a_child() -> String {
        let script = "grep Cpus_allowed_list /proc/self/status; cut -d' ' -f19,41 /proc/self/stat";
        String::from_utf8(Command::new("sh").args(["-c", script]).output().unwrap().stdout).unwrap()
    }

    #[test]
    fn children_inherit_neither_priority_nor_pinning() {
        let test = || {
            become_ordinary();
            let ordinary = scheduling_of_a_child();
            // SAFETY: as above. The priorities are raised only where that is allowed.
            unsafe {
                let mut cpus: libc::cpu_set_t = std::mem::zeroed();
                libc::CPU_SET(libc::sched_getcpu() as usize, &mut cpus);
                assert_eq!(libc::sched_setaffinity(0, size_of_val(&cpus), &cpus), 0);
                if libc::getpriority(libc::PRIO_PROCESS, 0) == 0 {
                    libc::setpriority(libc::PRIO_PROCESS, 0, -10);
                }
                let mut real_time: libc::sched_param = std::mem::zeroed();
                real_time.sched_priority = 1;
                libc::pthread_setschedparam(libc::pthread_self(), libc::SCHED_RR, &real_time);
            }
            become_ordinary();
            assert!(ordinary.starts_with("Cpus_allowed_list"));
            assert_eq!(scheduling_of_a_child(), ordinary);
        };
        std::thread::spawn(test).join().unwrap();
    }
}
