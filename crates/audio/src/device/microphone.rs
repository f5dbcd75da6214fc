//! A capture device as the listening half of an endpoint.

use std::thread;
use std::time::{Duration, Instant};

use cpal::traits::DeviceTrait;
use cpal::{FromSample, InputCallbackInfo, SizedSample};
use riposte_core::{Capture, Captured, EndpointError};

use super::stream::{self, Attempt, OPEN_TIMEOUT, Running, with_sample_type};
use super::{DeviceOptions, Direction};
use crate::AudioError;
use crate::clock::StreamClock;
use crate::input::{self, Reader, Recorder};

/// A microphone. It delivers what it hears from the first read on, to the thread that made that read.
pub struct Microphone {
    options: DeviceOptions,
    /// Absent while it is muted.
    open: Option<(Reader, Running)>,
    /// Those of streams that have been closed.
    earlier_overruns: u64,
}

impl Microphone {
    pub fn open(options: &DeviceOptions) -> Result<Self, AudioError> {
        Ok(Self { options: options.clone(), open: Some(start(options)?), earlier_overruns: 0 })
    }
}

fn start(options: &DeviceOptions) -> Result<(Reader, Running), AudioError> {
    let channels = options.input_channels.iter().copied().max().unwrap_or(1);
    stream::start(Direction::Input, options.input.as_deref(), channels, options.buffer, |attempt| {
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
    let (mut clock, errors) = (StreamClock::new(config.sample_rate), signs.clone());
    let callback = move |block: &[T], info: &InputCallbackInfo| {
        let latency = info.timestamp().callback - info.timestamp().capture;
        let until =
            clock.captured(block.len() / usize::from(config.channels), Instant::now(), latency);
        recorder.record(block, until);
        signs.called_back();
    };
    device.build_input_stream(config, callback, move |error| errors.report(error), OPEN_TIMEOUT)
}

impl Capture for Microphone {
    fn read(&mut self, into: &mut Vec<f32>, timeout: Duration) -> Result<Captured, EndpointError> {
        let Some((reader, stream)) = &mut self.open else {
            thread::sleep(timeout);
            return Ok(Captured::Nothing);
        };
        stream.health.check(Instant::now())?;
        Ok(reader.read(into, timeout)?)
    }

    fn overruns(&self) -> u64 {
        let open = self.open.as_ref();
        self.earlier_overruns
            + open.map_or(0, |(reader, stream)| reader.overruns() + stream.health.xruns())
    }

    /// Closes the stream, and drops with it whatever had not been read.
    fn set_muted(&mut self, muted: bool) -> Result<(), EndpointError> {
        if muted {
            self.earlier_overruns = self.overruns();
            self.open = None;
        } else if self.open.is_none() {
            self.open = Some(start(&self.options)?);
        }
        Ok(())
    }
}
