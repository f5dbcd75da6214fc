//! A capture device as the listening half of an endpoint.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use cpal::traits::DeviceTrait;
use cpal::{FromSample, InputCallbackInfo, SizedSample};
use riposte_core::{Capture, Captured, EndpointError};

use super::handle::DeviceHandle;
use super::stream::{self, Attempt, OPEN_TIMEOUT, with_sample_type};
use super::supervisor::Opened;
use super::{DeviceOptions, Direction, FirstOpen, Health, connect};
use crate::AudioError;
use crate::clock::StreamClock;
use crate::input::{self, Reader, Recorder};

/// A microphone. It delivers what it hears from the first read on, to the thread that made that
/// read. While its device is lost it delivers nothing, and is being reopened.
pub struct Microphone {
    /// Absent if the device is named `none`.
    handle: Option<DeviceHandle<Reader>>,
    opens_on_read: bool,
}

impl Microphone {
    /// Fails if the device cannot be opened now.
    pub fn open(options: &DeviceOptions) -> Result<Self, AudioError> {
        Self::new(options, FirstOpen::Now)
    }

    /// Starts without the device if it cannot be opened now, and keeps trying.
    pub fn await_device(options: &DeviceOptions) -> Result<Self, AudioError> {
        Self::new(options, FirstOpen::WhenPresent)
    }

    /// Leaves the device closed until the first read, or if it is muted by then, until it is unmuted.
    pub fn deferred(options: &DeviceOptions) -> Result<Self, AudioError> {
        Ok(Self { opens_on_read: true, ..Self::new(options, FirstOpen::WhenWanted)? })
    }

    fn new(options: &DeviceOptions, first_open: FirstOpen) -> Result<Self, AudioError> {
        Ok(Self::on(connect(Direction::Input, options, first_open, start)?))
    }

    pub(super) fn on(handle: Option<DeviceHandle<Reader>>) -> Self {
        Self { handle, opens_on_read: false }
    }

    pub fn health(&self) -> Health {
        self.handle.as_ref().map(|handle| handle.health().clone()).unwrap_or_default()
    }
}

fn start(options: &DeviceOptions, health: &Health) -> Opened<Reader> {
    let channels = options.input_channels.iter().copied().max().unwrap_or(1);
    stream::start(Direction::Input, options, channels, health, |attempt| {
        let config = attempt.config;
        let (recorder, reader) =
            input::pair(config.sample_rate, config.channels, &options.input_channels)?;
        Ok((reader, with_sample_type!(attempt.format, build(attempt, recorder))))
    })
}

fn build<T: SizedSample>(
    attempt: Attempt,
    mut recorder: Recorder,
) -> Result<cpal::Stream, cpal::Error>
where
    f32: FromSample<T>,
{
    let Attempt { device, config, status, .. } = attempt;
    let mut clock = StreamClock::new(config.sample_rate);
    let on_error = stream::error_callback(Arc::clone(&status));
    let callback = move |block: &[T], info: &InputCallbackInfo| {
        let frames = block.len() / usize::from(config.channels);
        let now = Instant::now();
        let latency = info.timestamp().callback - info.timestamp().capture;
        recorder.record(block, clock.captured(frames, now, latency));
        status.called_back(frames, now);
    };
    device.build_input_stream(config, callback, on_error, OPEN_TIMEOUT)
}

impl Capture for Microphone {
    fn read(&mut self, into: &mut Vec<f32>, timeout: Duration) -> Result<Captured, EndpointError> {
        if self.opens_on_read {
            self.set_muted(false)?;
        }
        let Some(handle) = &mut self.handle else {
            thread::sleep(timeout);
            return Ok(Captured::Nothing);
        };
        let began = Instant::now();
        if handle.half().is_none() {
            handle.adopt(timeout);
        }
        let Some(reader) = handle.half() else { return Ok(Captured::Nothing) };
        let captured = reader.read(into, timeout.saturating_sub(began.elapsed()))?;
        let overruns = reader.take_overruns();
        handle.health().count_xruns(overruns);
        Ok(captured)
    }

    fn overruns(&self) -> u64 {
        self.handle.as_ref().map_or(0, |handle| handle.health().xruns())
    }

    /// Closes the stream, and drops with it whatever had not been read.
    fn set_muted(&mut self, muted: bool) -> Result<(), EndpointError> {
        self.opens_on_read = false;
        if let Some(handle) = &mut self.handle {
            handle.set_wanted(!muted);
            handle.settle(super::WAKING);
        }
        Ok(())
    }
}
