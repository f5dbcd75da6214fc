//! A playback device as the speaking half of an endpoint.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use cpal::traits::DeviceTrait;
use cpal::{FromSample, OutputCallbackInfo, SizedSample};
use riposte_core::{EndpointError, Playback, Progress};

use super::stream::{self, Attempt, OPEN_TIMEOUT, Running, with_sample_type};
use super::{DeviceOptions, Direction, LEAD_IN};
use crate::AudioError;
use crate::clock::StreamClock;
use crate::played::{Deck, Played, Tape};
use crate::player::{self, Player};
use crate::renderer::Renderer;

/// The longest that closing waits for a fade to be heard.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(500);

/// A speaker. It plays silence between replies, so the device never sleeps unless it is released.
pub struct Speaker {
    options: DeviceOptions,
    /// Absent while it is released.
    stream: Option<Running>,
    player: Player,
    deck: Deck,
    /// The device's xruns from before the current reply was first heard.
    earlier_xruns: u64,
}

impl Speaker {
    pub fn open(options: &DeviceOptions) -> Result<Self, AudioError> {
        let ((player, tape), stream) = start(options)?;
        let (options, deck) = (options.clone(), Deck::new(tape));
        Ok(Self { options, stream: Some(stream), player, deck, earlier_xruns: 0 })
    }

    /// What it plays, for an echo canceller.
    pub fn played(&mut self) -> Played {
        self.deck.played()
    }

    fn xruns(&self) -> u64 {
        self.stream.as_ref().map_or(self.earlier_xruns, |stream| stream.health.xruns())
    }
}

fn start(options: &DeviceOptions) -> Result<((Player, Arc<Tape>), Running), AudioError> {
    stream::start(Direction::Output, options.output.as_deref(), 1, options.buffer, |attempt| {
        let (player, renderer) =
            player::pair(attempt.config.sample_rate, attempt.config.channels, LEAD_IN);
        Ok(((player, renderer.tape()), with_sample_type!(attempt.format, build(attempt, renderer))))
    })
}

fn build<T>(attempt: Attempt, mut renderer: Renderer) -> Result<cpal::Stream, cpal::Error>
where
    T: SizedSample + FromSample<f32>,
    f32: FromSample<T>,
{
    let Attempt { device, config, signs, .. } = attempt;
    let (mut clock, errors) = (StreamClock::new(config.sample_rate), signs.clone());
    let callback = move |block: &mut [T], info: &OutputCallbackInfo| {
        let latency = info.timestamp().playback - info.timestamp().callback;
        let heard_at =
            clock.playing(block.len() / usize::from(config.channels), Instant::now(), latency);
        renderer.render(block, heard_at);
        signs.called_back();
    };
    device.build_output_stream(config, callback, move |error| errors.report(error), OPEN_TIMEOUT)
}

impl Playback for Speaker {
    fn begin(&mut self, rate: u32) -> Result<(), EndpointError> {
        self.prepare()?;
        self.earlier_xruns = self.xruns();
        self.player.begin(rate)
    }

    fn write(&mut self, samples: &[f32]) -> Result<(), EndpointError> {
        self.player.write(samples)
    }

    fn finish(&mut self) -> Result<(), EndpointError> {
        self.player.finish()
    }

    fn stop(&mut self) {
        self.player.stop();
    }

    fn poll(&mut self) -> Result<Progress, EndpointError> {
        let now = Instant::now();
        if let Some(stream) = &mut self.stream {
            stream.health.check(now)?;
        }
        self.player.feed();
        let (mut progress, xruns) = (self.player.progress(now), self.xruns());
        if progress.started.is_none() {
            self.earlier_xruns = xruns;
        }
        progress.underruns += (xruns - self.earlier_xruns) as u32;
        Ok(progress)
    }

    /// Does nothing while a reply is playing.
    fn release(&mut self) {
        if self.player.is_idle() {
            self.stream = None;
        }
    }

    fn prepare(&mut self) -> Result<(), EndpointError> {
        if self.stream.is_none() {
            let ((player, tape), stream) = start(&self.options)?;
            self.deck.load(tape);
            (self.player, self.stream) = (player, Some(stream));
        }
        Ok(())
    }

    /// Fades out whatever is still playing, so that the stream does not end on a click.
    fn close(&mut self) -> Result<(), EndpointError> {
        self.player.stop();
        let deadline = Instant::now() + CLOSE_TIMEOUT;
        while self.player.progress(Instant::now()).finished.is_none() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }
}
