//! Scheduling priority. A thread passes its own to the threads and processes that it starts.
//!
//! A nice level belongs to one thread on Linux, and to the whole process elsewhere.
#![allow(unsafe_code)]

use std::ffi::c_int;

use rustix::process::{getpid, getpriority_process, getsid, setpriority_process};

/// Above every ordinary thread, and no higher than the sound servers that feed us (PulseAudio
/// takes 5, PipeWire 88).
const REAL_TIME_PRIORITY: c_int = 5;
/// Ahead of ordinary programs and just behind the sound servers, which take -11.
const RAISED_NICE: i32 = -10;
const LOWERED_NICE: i32 = 2;
const BACKGROUND_NICE_STEP: i32 = 10;

/// The calling thread's nice level.
pub fn nice() -> i32 {
    getpriority_process(None).unwrap_or(0)
}

/// Puts the calling thread ahead of ordinary programs, unless that is not allowed or the user has
/// chosen a level.
pub fn raise() {
    let is_raised = nice() == 0 && setpriority_process(None, RAISED_NICE).is_ok();
    // With Linux's autogroups, that level counts only within a process session: see sched(7). The
    // group has a level of its own, which is ours to set unless we share it with the user's shell.
    if is_raised && getsid(None) == Ok(getpid()) {
        _ = std::fs::write("/proc/self/autogroup", RAISED_NICE.to_string());
    }
}

/// Puts the calling thread a little behind ordinary ones. The models' threads wait for each other
/// by spinning, so whatever displaces one holds up all.
pub fn lower() {
    set_thread_nice(nice().max(LOWERED_NICE));
}

/// Puts the calling thread far behind the models' threads, for long work that nobody waits for.
pub fn lower_to_background() {
    set_thread_nice(nice() + BACKGROUND_NICE_STEP);
}

/// Gives the calling thread a modest real-time priority, and says whether that was allowed. On
/// Linux this one is not passed on.
pub fn promote_to_real_time() -> bool {
    #[cfg(target_os = "linux")]
    let policy = libc::SCHED_RR | libc::SCHED_RESET_ON_FORK;
    #[cfg(not(target_os = "linux"))]
    let policy = libc::SCHED_RR;
    set_policy(policy, REAL_TIME_PRIORITY)
}

/// Runs `open` so that the threads it starts are real-time. That is the one way to reach those that
/// cpal and the sound libraries start for themselves.
pub fn with_real_time_descendants<T: Send>(open: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let opener = scope.spawn(|| {
            set_policy(libc::SCHED_RR, REAL_TIME_PRIORITY);
            open()
        });
        opener.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Takes the calling thread out of real-time scheduling.
pub fn leave_real_time() {
    set_policy(libc::SCHED_OTHER, 0);
}

/// Undoes any raised priority and pinning of the calling thread, so that its children have neither.
///
/// Doing this in each child would need a full `fork`, after which the audio threads would fault on
/// every page that they write.
pub fn reset() {
    #[cfg(target_os = "linux")]
    {
        if is_real_time() {
            leave_real_time();
        }
        set_thread_nice(nice().max(0));
        crate::cpu::unpin();
    }
}

fn set_thread_nice(nice: i32) {
    if cfg!(target_os = "linux") {
        // A refusal only leaves the level as it was.
        _ = setpriority_process(None, nice);
    }
}

fn set_policy(policy: c_int, priority: c_int) -> bool {
    // SAFETY: `sched_param` holds only integers, so all zeros is a valid value.
    let mut parameters: libc::sched_param = unsafe { std::mem::zeroed() };
    parameters.sched_priority = priority;
    // SAFETY: the calling thread is alive, and `parameters` outlives the call.
    unsafe { libc::pthread_setschedparam(libc::pthread_self(), policy, &parameters) == 0 }
}

#[cfg(target_os = "linux")]
fn is_real_time() -> bool {
    // SAFETY: it takes no pointer, and 0 is the calling thread.
    let policy = unsafe { libc::sched_getscheduler(0) };
    matches!(policy & !libc::SCHED_RESET_ON_FORK, libc::SCHED_FIFO | libc::SCHED_RR)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::Command;
    use std::thread;

    use super::*;
    use crate::cpu::{Pinned, one_cpu_per_core};

    #[test]
    fn promotion_reports_what_happened_and_is_not_inherited() {
        let promoted = thread::spawn(|| {
            assert_eq!(promote_to_real_time(), is_real_time());
            assert!(!thread::spawn(is_real_time).join().unwrap());
        });
        promoted.join().unwrap();
    }

    fn scheduling_of_a_child() -> String {
        let script = "grep Cpus_allowed_list /proc/self/status; cut -d' ' -f19,41 /proc/self/stat";
        String::from_utf8(Command::new("sh").args(["-c", script]).output().unwrap().stdout).unwrap()
    }

    #[test]
    fn after_a_reset_children_inherit_neither_priority_nor_pinning() {
        let test = || {
            reset();
            let ordinary = scheduling_of_a_child();
            let _pinned = Pinned::to(one_cpu_per_core()[0]);
            // These two take effect only where they are allowed.
            raise();
            set_policy(libc::SCHED_RR, 1);
            reset();
            assert!(ordinary.starts_with("Cpus_allowed_list"));
            assert_eq!(scheduling_of_a_child(), ordinary);
        };
        thread::spawn(test).join().unwrap();
    }
}
