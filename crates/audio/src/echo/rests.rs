//! How long the filter can sit idle and still fit the echo.
//!
//! A filter that must prove itself anew at each reply cannot tell a person who starts with the reply
//! from a changed echo. But clocks that differ only slightly spoil it in time. So it is trusted
//! across a rest only if it has come through one of a similar length unharmed.

/// How many times longer than a harmless rest the next may be.
const EXTRAPOLATION: u64 = 3;

/// Lengths are in blocks.
#[derive(Default)]
pub(super) struct Rests {
    current: u64,
    /// The rest before the latest playback, until the echo is seen to have changed.
    on_trial: u64,
    /// The longest that left the echo as it was.
    harmless: u64,
}

impl Rests {
    /// Takes a block of rest. The first says whether the filter `worked` before it.
    pub fn is_harmless(&mut self, worked: bool) -> bool {
        if self.current == 0 {
            self.harmless = if worked { self.harmless.max(self.on_trial) } else { 0 };
        }
        self.current += 1;
        self.current < EXTRAPOLATION * self.harmless
    }

    /// Takes a block in which there may be echo.
    pub fn end(&mut self) {
        if self.current > 0 {
            self.on_trial = std::mem::take(&mut self.current);
        }
    }

    pub fn note_change(&mut self) {
        (self.on_trial, self.harmless) = (0, 0);
    }
}
