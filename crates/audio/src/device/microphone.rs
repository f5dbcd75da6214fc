//! A capture device as the listening half of an endpoint.

use std::time::{Duration, Instant};

use cpal::traits::DeviceTrait;
use cpal::{FromSample, InputCallbackInfo, SizedSample};
use riposte_core::{Capture, Captured, EndpointError};

use super::stream::{self, Attempt, OPEN_TIMEOUT, Running, with_sample_type};
use super::{DeviceOptions, Direction};
use crate::AudioError;
use crate::clock::StreamClock;
use crate::input::{self, Reader, Recorder};

/// An open microphone. It delivers what it hears from the first read on, to the thread that made that read.
pub struct Microphone {
    stream: Running,
    reader: Reader,
}

impl Microphone {
    pub fn open(options: &DeviceOptions) -> Result<Self, AudioError> {
        let channels = options.input_channels.iter().copied().max().unwrap_or(1);
        let (reader, stream) = stream::start(
            Direction::Input,
            options.input.as_deref(),
            channels,
            options.buffer,
            |attempt| {
                let config = attempt.config;
                let (recorder, reader) =
                    input::pair(config.sample_rate, config.channels, &options.input_channels)?;
                Ok((reader, with_sample_type!(attempt.format, build(attempt, recorder))))
            },
        )?;
        Ok(Self { stream, reader })
    }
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
        self.stream.health.check(Instant::now())?;
        Ok(self.reader.read(into, timeout)?)
    }

    fn overruns(&self) -> u64 {
        self.reader.overruns() + self.stream.health.xruns()
    }
}
