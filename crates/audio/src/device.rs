//! Sound cards and sound servers, through cpal.

mod catalogue;
mod health;
mod microphone;
mod speaker;
mod stream;

use std::fmt;
use std::time::Duration;

pub use catalogue::{DeviceInfo, list_devices};
pub use microphone::Microphone;
pub use speaker::Speaker;

/// Silence played on opening, as USB speakerphones swallow up to 400 ms while they wake.
pub(crate) const LEAD_IN: Duration = Duration::from_millis(500);

/// Which devices to open, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceOptions {
    /// A name from [`list_devices`], or a unique part of a name or description. `None` is the default.
    pub input: Option<String>,
    /// Likewise for the speaker.
    pub output: Option<String>,
    /// The microphone channels to average, counted from 1. Empty means the first alone.
    pub input_channels: Vec<u16>,
    /// How much audio each device callback handles: 2 to 500 ms.
    pub buffer: Duration,
}

impl Default for DeviceOptions {
    fn default() -> Self {
        Self {
            input: None,
            output: None,
            input_channels: Vec::new(),
            buffer: Duration::from_millis(20),
        }
    }
}

/// Which way a device carries sound. Displays as "microphone" or "speaker".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
}

impl fmt::Display for Direction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Input => "microphone",
            Self::Output => "speaker",
        })
    }
}
