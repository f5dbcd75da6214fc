//! Noticing that a stream has failed, whether or not the backend says so.

use std::fmt;
use std::time::{Duration, Instant};

use crate::device::signs::Signs;

/// A stream with no callback for this long is dead: three of the longest buffers.
const PATIENCE: Duration = Duration::from_millis(1_500);
/// The same for its first callback. Bluetooth can take 3 s to change profile.
const FIRST_PATIENCE: Duration = Duration::from_secs(5);
/// The most that the time between two checks counts, since the whole process may have been held up.
const LONGEST_STEP: Duration = Duration::from_millis(300);
/// Errors and pace are judged over this long.
const WINDOW: Duration = Duration::from_secs(1);
/// More errors than this in a window will not pass.
const STORM: u64 = 50;
/// Clocks differ by under 0.1%, and the nearest common rates, 44.1 and 48 kHz, by 8%.
const WRONG_PACE: f64 = 0.05;
/// Windows in a row that must be too fast, or too slow, so that a late callback is not mistaken.
const WRONG_WINDOWS: i32 = 3;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Reported(String),
    Stalled,
    Storm,
    Rate,
    Slept,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Reported(cause) => cause.trim_end_matches('.'),
            Self::Stalled => "no audio is passing",
            Self::Storm => "its driver reports error after error",
            Self::Rate => "its sample rate has changed",
            Self::Slept => "the machine was asleep",
        })
    }
}

/// The figures at the start of a window.
struct Mark {
    at: Instant,
    origin: Option<Instant>,
    errors: u64,
    xruns: u64,
}

impl Mark {
    fn of(signs: &Signs, at: Instant) -> Self {
        Self { at, origin: signs.origin(), errors: signs.errors(), xruns: signs.xruns() }
    }
}

/// Follows one stream's [`Signs`].
pub(super) struct Watch {
    judges_pace: bool,
    frames: u64,
    checked: Instant,
    quiet: Duration,
    mark: Mark,
    /// Windows in a row that were too slow, or below zero, too fast.
    slow_windows: i32,
}

impl Watch {
    pub fn new(signs: &Signs, now: Instant, judges_pace: bool) -> Self {
        let (quiet, mark) = (Duration::ZERO, Mark::of(signs, now));
        Self { judges_pace, frames: 0, checked: now, quiet, mark, slow_windows: 0 }
    }

    pub fn check(&mut self, signs: &Signs, now: Instant) -> Result<(), Fault> {
        let (frames, step) = (signs.frames(), (now - self.checked).min(LONGEST_STEP));
        self.quiet = if frames == self.frames { self.quiet + step } else { Duration::ZERO };
        (self.frames, self.checked) = (frames, now);
        if let Some(error) = signs.failure() {
            return Err(Fault::Reported(error.to_string()));
        }
        if signs.errors() - self.mark.errors > STORM {
            return Err(Fault::Storm);
        }
        if self.quiet >= if frames == 0 { FIRST_PATIENCE } else { PATIENCE } {
            return Err(Fault::Stalled);
        }
        if now - self.mark.at >= WINDOW {
            self.close_window(Mark::of(signs, now));
        }
        match self.judges_pace && self.slow_windows.abs() >= WRONG_WINDOWS {
            true => Err(Fault::Rate),
            false => Ok(()),
        }
    }

    fn close_window(&mut self, end: Mark) {
        let limit = (end.at - self.mark.at).mul_f64(WRONG_PACE);
        // Frames that an xrun lost say nothing of the rate.
        self.slow_windows = match self.mark.origin.zip(end.origin) {
            _ if end.xruns != self.mark.xruns => 0,
            Some((was, is)) if is > was + limit => self.slow_windows.max(0).saturating_add(1),
            Some((was, is)) if was > is + limit => self.slow_windows.min(0) - 1,
            _ => 0,
        };
        self.mark = end;
    }
}
