//! The local date, which some chat templates put in the system prompt.
#![allow(unsafe_code)]

use std::ffi::CString;

/// The local time in C's `strftime` format. Empty if the format is unusable.
pub fn strftime_now(format: &str) -> String {
    let format = CString::new(format).unwrap_or_default();
    let mut text = [0u8; 256];
    // SAFETY: all zeros is a valid `tm`, every pointer is to a live local, `format` ends in a NUL,
    // and `strftime` writes no more than the length that it is given.
    let length = unsafe {
        let mut local = std::mem::zeroed();
        libc::localtime_r(&libc::time(std::ptr::null_mut()), &mut local);
        libc::strftime(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), &local)
    };
    String::from_utf8_lossy(&text[..length]).into()
}
