//! Running espeak-ng. It is GPL, so it is never linked.

use std::time::Duration;

pub use riposte_os::process::Child;

/// An answer takes about a millisecond, but a first one may wait for a slow disk.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// Removes all that espeak-ng would act on: control characters end a line or start a command, and
/// two square brackets start phoneme input, even with some invisible characters between them.
/// SSML needs an option that it is not given.
pub fn as_plain_text(text: &str) -> String {
    let plain = |character: char| match character {
        '[' => '(',
        ']' => ')',
        _ if character.is_control() || character.is_whitespace() => ' ',
        _ => character,
    };
    text.chars().map(plain).collect()
}
