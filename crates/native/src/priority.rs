//! Where the program's threads stand with the scheduler.
#![allow(unsafe_code)]

/// Puts the calling thread, and those that it goes on to start, a little behind ordinary ones. The
/// models' threads wait for each other by spinning, so whatever displaces one holds up all. Only
/// Linux has a level for each thread, so elsewhere this does nothing.
pub fn lower_current_thread() {
    const NICE: libc::c_int = 2;
    // SAFETY: neither call takes a pointer, and 0 is the caller.
    unsafe {
        if cfg!(target_os = "linux") && libc::getpriority(libc::PRIO_PROCESS, 0) < NICE {
            libc::setpriority(libc::PRIO_PROCESS, 0, NICE);
        }
    }
}
