//! A capture device as the listening half of an endpoint.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use cpal::traits::DeviceTrait;
use cpal::{FromSample, InputCallbackInfo, SizedSample};
use riposte_core::{Capture, Captured, EndpointError};

use super::keeper::Opened;
use super::link::Link;
use super::stream::{self, Attempt, OPEN_TIMEOUT, with_sample_type};
use super::{DeviceOptions, Direction, Health, IfMissing, connect};
use crate::AudioError;
use crate::clock::StreamClock;
use crate::input::{self, Reader, Recorder};

/// A microphone. It delivers what it hears from the first read on, to the thread that made that
/// read. While its device is lost it delivers nothing, and is being reopened.
pub struct Microphone {
    /// Absent if the device is named `none`.
    link: Option<Link<Reader>>,
}

impl Microphone {
    /// Fails if the device cannot be opened now.
    pub fn open(options: &DeviceOptions) -> Result<Self, AudioError> {
        Self::new(options, IfMissing::Fail)
    }

    /// Starts without the device if it cannot be opened now, and keeps trying.
    pub fn await_device(options: &DeviceOptions) -> Result<Self, AudioError> {
        Self::new(options, IfMissing::KeepTrying)
    }

    fn new(options: &DeviceOptions, if_missing: IfMissing) -> Result<Self, AudioError> {
        Ok(Self::on(connect(Direction::Input, options, if_missing, start)?))
    }

    pub(super) fn on(link: Option<Link<Reader>>) -> Self {
        Self { link }
    }

    pub fn health(&self) -> Health {
        self.link.as_ref().map(|link| link.health().clone()).unwrap_or_default()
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
    let Attempt { device, config, signs, .. } = attempt;
    let (mut clock, on_error) =
        (StreamClock::new(config.sample_rate), stream::error_callback(Arc::clone(&signs)));
    let callback = move |block: &[T], info: &InputCallbackInfo| {
        let (frames, now) = (block.len() / usize::from(config.channels), Instant::now());
        let latency = info.timestamp().callback - info.timestamp().capture;
        recorder.record(block, clock.captured(frames, now, latency));
        signs.called_back(frames, now);
    };
    device.build_input_stream(config, callback, on_error, OPEN_TIMEOUT)
}

impl Capture for Microphone {
    fn read(&mut self, into: &mut Vec<f32>, timeout: Duration) -> Result<Captured, EndpointError> {
        let Some(link) = &mut self.link else {
            thread::sleep(timeout);
            return Ok(Captured::Nothing);
        };
        let began = Instant::now();
        if link.half().is_none() {
            link.adopt(timeout);
        }
        let Some(reader) = link.half() else { return Ok(Captured::Nothing) };
        let captured = reader.read(into, timeout.saturating_sub(began.elapsed()))?;
        let overruns = reader.take_overruns();
        link.health().count_xruns(overruns);
        Ok(captured)
    }

    fn overruns(&self) -> u64 {
        self.link.as_ref().map_or(0, |link| link.health().xruns())
    }

    /// Closes the stream, and drops with it whatever had not been read.
    fn set_muted(&mut self, muted: bool) -> Result<(), EndpointError> {
        if let Some(link) = &mut self.link {
            link.set_wanted(!muted);
            link.settle(super::WAKING);
        }
        Ok(())
    }
}
