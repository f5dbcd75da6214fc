//! The way out, speaking-thread side: from a reply's audio to the ring, and its progress back.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use ringbuf::traits::{Producer, Split};
use ringbuf::{HeapProd, HeapRb};
use riposte_core::{EndpointError, Progress, duration_of};

use crate::clock::AtomicInstant;
use crate::renderer::{PlayState, Renderer, phase};
use crate::resample::Resampler;
use crate::sanitized;

/// How late a poll may be. A full ring adds no latency, as stopping empties it from the far end.
const RING_SECONDS: usize = 2;

/// Joins the two halves for a device that needs `lead_in` of silence before it plays anything.
pub(crate) fn pair(rate: u32, channels: u16, lead_in: Duration) -> (Player, Renderer) {
    let (ring, consumer) = HeapRb::new(RING_SECONDS * rate as usize).split();
    let reply = Arc::new(PlayState {
        phase: phase::IDLE.into(),
        started: AtomicInstant::unset(),
        heard_until: AtomicInstant::unset(),
        taken: 0.into(),
        underruns: 0.into(),
    });
    let renderer = Renderer::new(consumer, reply.clone(), rate, channels, lead_in);
    (
        Player {
            ring,
            reply,
            rate,
            backlog: VecDeque::new(),
            written: Duration::ZERO,
            stage: Stage::Unused,
        },
        renderer,
    )
}

enum Stage {
    Unused,
    Writing(Box<Resampler>),
    /// Complete, but not all in the ring yet.
    Draining,
    /// It is all up to the renderer now.
    HandedOver,
    Stopped,
}

/// The speaking thread's half: [`riposte_core::Playback`] with time as an argument.
pub(crate) struct Player {
    ring: HeapProd<f32>,
    reply: Arc<PlayState>,
    rate: u32,
    /// At the device's rate, waiting for room in the ring.
    backlog: VecDeque<f32>,
    written: Duration,
    stage: Stage,
}

impl Player {
    pub fn begin(&mut self, rate: u32) -> Result<(), EndpointError> {
        if !self.is_idle() {
            return Err(EndpointError(
                "a reply began while another was playing: this is a bug in Riposte".into(),
            ));
        }
        self.stage = Stage::Writing(Box::new(Resampler::new(rate, self.rate)?));
        self.written = Duration::ZERO;
        self.reply.started.clear();
        self.reply.heard_until.clear();
        self.reply.taken.store(0, Ordering::Relaxed);
        self.reply.underruns.store(0, Ordering::Relaxed);
        self.reply.phase.store(phase::OPEN, Ordering::Release);
        Ok(())
    }

    pub fn write(&mut self, samples: &[f32]) -> Result<(), EndpointError> {
        let resampler = match &mut self.stage {
            Stage::Writing(resampler) => resampler,
            Stage::Stopped => return Ok(()),
            _ => {
                return Err(EndpointError(
                    "audio was written outside a reply: this is a bug in Riposte".into(),
                ));
            }
        };
        let mut converted = Vec::new();
        resampler
            .push(&samples.iter().copied().map(sanitized).collect::<Vec<_>>(), &mut converted)?;
        self.written += duration_of(samples.len(), resampler.input_rate());
        self.backlog.extend(converted);
        self.feed();
        Ok(())
    }

    pub fn finish(&mut self) -> Result<(), EndpointError> {
        match std::mem::replace(&mut self.stage, Stage::Draining) {
            Stage::Writing(resampler) => {
                let mut end = Vec::new();
                resampler.finish(&mut end)?;
                self.backlog.extend(end);
                self.feed();
            }
            other => self.stage = other,
        }
        Ok(())
    }

    pub fn stop(&mut self) {
        self.backlog.clear();
        self.stage = Stage::Stopped;
        let unless_idle = |now| (now != phase::IDLE).then_some(phase::STOPPING);
        _ = self.reply.phase.fetch_update(Ordering::AcqRel, Ordering::Acquire, unless_idle);
    }

    /// Moves what fits from the backlog to the ring.
    pub fn feed(&mut self) {
        let pushed = self.ring.push_iter(self.backlog.iter().copied());
        self.backlog.drain(..pushed);
        if self.backlog.is_empty() && matches!(self.stage, Stage::Draining) {
            self.stage = Stage::HandedOver;
            self.reply.phase.store(phase::COMPLETE, Ordering::Release);
        }
    }

    pub fn progress(&mut self, now: Instant) -> Progress {
        // Read first: once the renderer is idle, the figures below are final.
        let over = self.is_idle() && !matches!(self.stage, Stage::Unused);
        if over && self.reply.heard_until.load().is_none() {
            self.reply.heard_until.store(now);
        }
        let played = duration_of(self.reply.taken.load(Ordering::Acquire), self.rate);
        let nothing_left = over || matches!(self.stage, Stage::Stopped);
        Progress {
            started: self.reply.started.load(),
            played,
            buffered: if nothing_left {
                Duration::ZERO
            } else {
                self.written.saturating_sub(played)
            },
            finished: self.reply.heard_until.load().filter(|&end| over && end <= now),
            underruns: self.reply.underruns.load(Ordering::Relaxed),
        }
    }

    pub fn is_idle(&self) -> bool {
        self.reply.phase.load(Ordering::Acquire) == phase::IDLE
    }
}

#[cfg(test)]
mod tests;
