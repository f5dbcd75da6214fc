//! How much a client may send, and how long it is waited for. docs/realtime.md lists these.

use std::time::Duration;

use crate::error::ApiError;

/// One WebSocket message, and all those that wait to be read.
pub(crate) const MESSAGE_BYTES: usize = 16 << 20;
/// Commas and opening brackets in a message. Each value takes far more memory than its text.
pub(crate) const MESSAGE_VALUES: usize = 50_000;
/// One piece of audio, and all that awaits a commit.
pub(crate) const BUFFERED_AUDIO: Duration = Duration::from_secs(300);
/// Instructions, an item's text, a response's metadata, or all the tools as JSON.
pub(crate) const TEXT_BYTES: usize = 64 << 10;
/// An id, or the name of a tool, voice or model.
pub(crate) const NAME_BYTES: usize = 128;
/// Past either of these, a conversation loses its oldest items.
pub(crate) const HISTORY_ITEMS: usize = 256;
pub(crate) const HISTORY_BYTES: usize = 256 << 10;
/// Responses outside the conversation that one session may have under way.
pub(crate) const OUT_OF_BAND: usize = 2;
pub(crate) const SESSION: Duration = Duration::from_secs(3600);
/// A client that takes nothing for this long is dropped.
pub(crate) const SLOW_READER: Duration = Duration::from_secs(30);
/// So is one that sends nothing for this long, not even the answer to a ping.
pub(crate) const SILENT_PEER: Duration = Duration::from_secs(60);

pub(crate) const UPLOAD_BYTES: usize = 25 << 20;
pub(crate) const UPLOAD_TIME: Duration = Duration::from_secs(120);
pub(crate) const RECORDING: Duration = Duration::from_secs(2 * 3600);
pub(crate) const SPEECH_CHARACTERS: usize = 4096;

pub(crate) fn check_length(param: &str, text: &str, most: usize) -> Result<(), ApiError> {
    if text.len() <= most {
        return Ok(());
    }
    let message = format!("{param} has {} bytes: shorten it to {most} or fewer", text.len());
    Err(ApiError::request("string_above_max_length", message).at(param))
}

pub(crate) fn check_range<T: PartialOrd + std::fmt::Display>(
    param: &str,
    value: Option<T>,
    (least, most): (T, T),
) -> Result<(), ApiError> {
    match value {
        Some(value) if value < least || value > most => {
            Err(ApiError::invalid(param, format!("{param} is {value}: choose {least} to {most}")))
        }
        _ => Ok(()),
    }
}
