//! What a client said or typed.

use std::time::Instant;

use crate::attempt::Mark;

#[derive(Clone, Debug, Default)]
pub struct Words {
    pub text: String,
    /// Whisper's code for their language, or empty if that is unknown.
    pub language: String,
    pub(super) spoken: Option<Spoken>,
}

/// When the speech ended, and when its last pass was queued, began and ended.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spoken {
    pub(super) ended: Instant,
    pub(super) marks: [(Mark, Instant); 3],
}

impl Words {
    pub fn typed(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}
