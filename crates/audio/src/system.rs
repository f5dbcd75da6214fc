//! The crate's unsafe calls: PulseAudio's cookie, and ALSA's error printer and configuration.
#![allow(unsafe_code)]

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
        fn snd_lib_error_set_handler(handler: extern "C" fn()) -> std::ffi::c_int;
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
