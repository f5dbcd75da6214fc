//! The crate's unsafe calls: thread priority, PulseAudio's cookie, and ALSA's error printer and
//! configuration.
#![allow(unsafe_code)]

/// Above every ordinary thread, and no higher than the sound servers that feed us (PulseAudio
/// takes 5, PipeWire 88).
const PRIORITY: libc::c_int = 5;

/// Gives the calling thread a modest real-time priority, and says whether that was allowed.
/// On Linux, the threads and processes that it goes on to start are ordinary ones.
pub fn promote_current_thread() -> bool {
    #[cfg(target_os = "linux")]
    let policy = libc::SCHED_RR | libc::SCHED_RESET_ON_FORK;
    #[cfg(not(target_os = "linux"))]
    let policy = libc::SCHED_RR;
    set_policy(policy, PRIORITY)
}

/// Audio passes through threads that cpal and the sound libraries start for themselves, not only
/// the callback's. Opening from a real-time thread is the one way to pass its priority to them all.
pub(crate) fn with_real_time_descendants<T: Send>(open: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let opener = scope.spawn(|| {
            set_policy(libc::SCHED_RR, PRIORITY);
            open()
        });
        opener.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Makes the calling thread, and those that it goes on to start, ordinary again.
pub(crate) fn demote() {
    set_policy(libc::SCHED_OTHER, 0);
}

fn set_policy(policy: libc::c_int, priority: libc::c_int) -> bool {
    // SAFETY: `sched_param` holds only integers, so all zeros is a valid value.
    let mut parameters: libc::sched_param = unsafe { std::mem::zeroed() };
    parameters.sched_priority = priority;
    // SAFETY: the calling thread is alive, and `parameters` outlives the call.
    unsafe { libc::pthread_setschedparam(libc::pthread_self(), policy, &parameters) == 0 }
}

/// PulseAudio keeps its cookie under `XDG_CONFIG_HOME`, where cpal's client does not look, and
/// turns away a client without it. Call this before any thread is started.
pub fn point_to_pulse_cookie() {
    const VARIABLE: &str = "PULSE_COOKIE";
    let folder = std::env::var_os("XDG_CONFIG_HOME").map(std::path::PathBuf::from);
    if let Some(cookie) = folder.map(|folder| folder.join("pulse/cookie"))
        && cookie.exists()
        && std::env::var_os(VARIABLE).is_none()
    {
        // SAFETY: no other thread is there to read the environment.
        unsafe { std::env::set_var(VARIABLE, cookie) };
    }
}

/// Stops ALSA printing to stderr. Its failures still come back as error codes.
#[cfg(target_os = "linux")]
pub(crate) fn silence_alsa() {
    #[link(name = "asound")]
    unsafe extern "C" {
        fn snd_lib_error_set_handler(handler: extern "C" fn()) -> libc::c_int;
    }
    extern "C" fn ignore() {}

    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: ALSA only stores the pointer. It calls it with printf-style arguments, which stable
    // Rust cannot declare; on every Linux ABI the caller removes arguments, so they may be ignored.
    ONCE.call_once(|| _ = unsafe { snd_lib_error_set_handler(ignore) });
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn silence_alsa() {}

/// Whether ALSA's default device is its plugin for PulseAudio.
#[cfg(target_os = "linux")]
pub(crate) fn alsa_default_is_pulse() -> bool {
    use std::ffi::{CStr, c_char, c_int, c_void};
    use std::ptr;

    #[link(name = "asound")]
    unsafe extern "C" {
        fn snd_config_update_ref(top: *mut *mut c_void) -> c_int;
        fn snd_config_unref(top: *mut c_void);
        fn snd_config_search(top: *mut c_void, key: *const c_char, node: *mut *mut c_void)
        -> c_int;
        fn snd_config_get_string(node: *const c_void, text: *mut *const c_char) -> c_int;
    }

    let (mut top, mut node, mut text) = (ptr::null_mut(), ptr::null_mut(), ptr::null());
    // SAFETY: each pointer is used only after the call that sets it has succeeded, and the reference
    // to `top` keeps `node` and `text` alive until it is given back, last.
    unsafe {
        if snd_config_update_ref(&mut top) < 0 || top.is_null() {
            return false;
        }
        let is_pulse = snd_config_search(top, c"pcm.default.type".as_ptr(), &mut node) == 0
            && snd_config_get_string(node, &mut text) == 0
            && !text.is_null()
            && CStr::from_ptr(text) == c"pulse";
        snd_config_unref(top);
        is_pulse
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn alsa_default_is_pulse() -> bool {
    false
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::thread;

    fn is_real_time() -> bool {
        // SAFETY: takes no pointer; 0 is the calling thread.
        let policy = unsafe { libc::sched_getscheduler(0) };
        policy & !libc::SCHED_RESET_ON_FORK == libc::SCHED_RR
    }

    #[test]
    fn promotion_reports_what_happened_and_is_not_inherited() {
        let promoted = thread::spawn(|| {
            assert_eq!(super::promote_current_thread(), is_real_time());
            assert!(!thread::spawn(is_real_time).join().unwrap());
        });
        promoted.join().unwrap();
    }
}
