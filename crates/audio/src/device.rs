//! Sound cards and sound servers, through cpal.

mod catalogue;
mod handle;
mod health;
mod hosts;
mod microphone;
mod names;
mod playback;
mod speaker;
mod status;
mod stream;
mod supervisor;

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use catalogue::{DeviceInfo, list_devices};
pub use health::Health;
pub use microphone::Microphone;
pub use speaker::Speaker;

use crate::AudioError;
use handle::DeviceHandle;
use supervisor::{Opened, Supervisor};

/// Silence played on opening, as USB speakerphones swallow up to 400 ms while they wake.
pub(crate) const LEAD_IN: Duration = Duration::from_millis(500);
const BUFFERS: RangeInclusive<Duration> = Duration::from_millis(2)..=Duration::from_millis(500);
/// The longest that a thread with other work waits for a device to open.
const WAKING: Duration = Duration::from_secs(2);
/// The same at the start, when there is none.
const STARTING: Duration = Duration::from_secs(5);

/// Which devices to open, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceOptions {
    /// A name from [`list_devices`], or a unique part of a name or description. `None` is the default,
    /// and the name `none` means to do without.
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

impl DeviceOptions {
    /// The device's name, unless the default is meant.
    fn name(&self, direction: Direction) -> Option<&str> {
        let name = match direction {
            Direction::Input => &self.input,
            Direction::Output => &self.output,
        };
        name.as_deref().filter(|&name| !matches!(name, "" | "default"))
    }
}

/// When a device is first opened.
enum FirstOpen {
    /// Or else it is an error.
    Now,
    /// As soon as it is there.
    WhenPresent,
    /// Not until its handle asks for it.
    WhenWanted,
}

/// Starts a supervisor, which calls `open` as often as it takes. The device named `none` needs none.
fn connect<Half: Send + 'static>(
    direction: Direction,
    options: &DeviceOptions,
    first_open: FirstOpen,
    open: fn(&DeviceOptions, &Health) -> Opened<Half>,
) -> Result<Option<DeviceHandle<Half>>, AudioError> {
    if !BUFFERS.contains(&options.buffer) {
        return Err(AudioError::Buffer(options.buffer.as_millis()));
    }
    if options.name(direction) == Some("none") {
        return Ok(None);
    }
    let options = options.clone();
    let open = Arc::new(move |health: &Health| open(&options, health));
    let (mut supervisor, mut handle, woken) = Supervisor::new(direction, open, Instant::now());
    match first_open {
        FirstOpen::Now => supervisor.open_now()?,
        FirstOpen::WhenPresent => {}
        FirstOpen::WhenWanted => handle.set_wanted(false),
    }
    supervisor.run(woken);
    handle.settle(STARTING);
    Ok(Some(handle))
}

/// Which way a device carries sound. Displays as "microphone" or "speaker".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
}

impl Direction {
    /// The configuration key that names the device.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Input => "audio.input",
            Self::Output => "audio.output",
        }
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Input => "microphone",
            Self::Output => "speaker",
        })
    }
}
