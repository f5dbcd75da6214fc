//! A playback device as the speaking half of an endpoint.

use std::sync::Arc;
use std::time::Instant;

use cpal::traits::DeviceTrait;
use cpal::{FromSample, OutputCallbackInfo, SizedSample};
use riposte_core::{EndpointError, LISTEN_RATE, Playback, Progress};

use super::playback::{DevicePlayback, Half};
use super::stream::{self, Attempt, OPEN_TIMEOUT, with_sample_type};
use super::supervisor::Opened;
use super::{DeviceOptions, Direction, FirstOpen, Health, LEAD_IN, connect};
use crate::clock::StreamClock;
use crate::played::{CurrentLoopback, Loopback, Played};
use crate::renderer::Renderer;
use crate::{AudioError, PacedOutput, player};

/// A speaker. It plays silence between replies, so the device never sleeps unless it is released.
/// While its device is lost it is being reopened, and a reply finishes at once, unheard.
pub struct Speaker {
    output: Box<dyn Playback>,
    current: CurrentLoopback,
    health: Health,
}

impl Speaker {
    /// Fails if the device cannot be opened now.
    pub fn open(options: &DeviceOptions) -> Result<Self, AudioError> {
        Self::new(options, FirstOpen::Now)
    }

    /// Starts without the device if it cannot be opened now, and keeps trying.
    pub fn await_device(options: &DeviceOptions) -> Result<Self, AudioError> {
        Self::new(options, FirstOpen::WhenPresent)
    }

    fn new(options: &DeviceOptions, first_open: FirstOpen) -> Result<Self, AudioError> {
        let handle = connect(Direction::Output, options, first_open, start)?;
        let health = handle.as_ref().map(|handle| handle.health().clone()).unwrap_or_default();
        let current = CurrentLoopback::new(Loopback::new(LISTEN_RATE));
        let output: Box<dyn Playback> = match handle {
            Some(handle) => Box::new(DevicePlayback::new(handle, current.clone())),
            None => Box::new(PacedOutput::new(None, LISTEN_RATE, Instant::now())?),
        };
        Ok(Self { output, current, health })
    }

    /// What it plays, for an echo canceller.
    pub fn played(&mut self) -> Played {
        self.current.played()
    }

    pub fn health(&self) -> Health {
        self.health.clone()
    }
}

fn start(options: &DeviceOptions, health: &Health) -> Opened<Half> {
    stream::start(Direction::Output, options, 1, health, |attempt| {
        let (player, renderer) =
            player::pair(attempt.config.sample_rate, attempt.config.channels, LEAD_IN);
        Ok((
            (player, renderer.loopback()),
            with_sample_type!(attempt.format, build(attempt, renderer)),
        ))
    })
}

fn build<T>(attempt: Attempt, mut renderer: Renderer) -> Result<cpal::Stream, cpal::Error>
where
    T: SizedSample + FromSample<f32>,
    f32: FromSample<T>,
{
    let Attempt { device, config, status, .. } = attempt;
    let mut clock = StreamClock::new(config.sample_rate);
    let on_error = stream::error_callback(Arc::clone(&status));
    let callback = move |block: &mut [T], info: &OutputCallbackInfo| {
        let frames = block.len() / usize::from(config.channels);
        let now = Instant::now();
        let latency = info.timestamp().playback - info.timestamp().callback;
        renderer.render(block, clock.playing(frames, now, latency));
        status.called_back(frames, now);
    };
    device.build_output_stream(config, callback, on_error, OPEN_TIMEOUT)
}

impl Playback for Speaker {
    fn begin(&mut self, rate: u32) -> Result<(), EndpointError> {
        self.output.begin(rate)
    }

    fn write(&mut self, samples: &[f32]) -> Result<(), EndpointError> {
        self.output.write(samples)
    }

    fn finish(&mut self) -> Result<(), EndpointError> {
        self.output.finish()
    }

    fn stop(&mut self) {
        self.output.stop();
    }

    fn poll(&mut self) -> Result<Progress, EndpointError> {
        self.output.poll()
    }

    fn release(&mut self) {
        self.output.release();
    }

    fn prepare(&mut self) -> Result<(), EndpointError> {
        self.output.prepare()
    }

    fn close(&mut self) -> Result<(), EndpointError> {
        self.output.close()
    }
}
