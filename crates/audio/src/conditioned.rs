//! A microphone with its echo cancelled, and optionally its noise lowered and its level evened.

use std::time::{Duration, Instant};

use riposte_core::{Capture, Captured, EndpointError, LISTEN_RATE, duration_of};

use crate::echo::{BLOCK, Canceller};
use crate::enhancer::Enhancer;
use crate::{AudioError, Played};

/// What to do besides cancelling echo. Either delays the signal by up to 10 ms, and noise
/// suppression by 6 ms more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conditioning {
    pub noise_suppression: bool,
    pub gain: bool,
}

/// Cleans another [`Capture`] on the thread that reads it.
///
/// Echo is cancelled in blocks that divide the voice detector's frame, so no frame waits for it,
/// and samples pass unchanged while nothing has been played of late. As the first reply starts,
/// half a second is held back: reads append nothing, and then all of it at once.
pub struct Conditioned {
    capture: Box<dyn Capture>,
    canceller: Option<Canceller>,
    enhancer: Option<Enhancer>,
    /// Captured, and short of a block.
    waiting: Vec<f32>,
    /// The canceller's other output for the last read, and its own enhancer.
    unscreened: Vec<f32>,
    second_enhancer: Option<Enhancer>,
}

impl Conditioned {
    /// Cancels the echo of `echo_of`, if there is one.
    pub fn new(
        capture: Box<dyn Capture>,
        echo_of: Option<Played>,
        conditioning: Conditioning,
    ) -> Result<Self, AudioError> {
        Ok(Self {
            capture,
            unscreened: Vec::new(),
            second_enhancer: echo_of.as_ref().and_then(|_| Enhancer::new(conditioning)),
            canceller: echo_of.map(Canceller::new).transpose()?,
            enhancer: Enhancer::new(conditioning),
            waiting: Vec::new(),
        })
    }

    /// Appends what can be finished, and says how many samples its end is behind `until`.
    fn condition(&mut self, into: &mut Vec<f32>, until: Instant) -> Result<usize, AudioError> {
        let mut ready = Vec::new();
        match &mut self.canceller {
            Some(canceller) => {
                let began = until - duration_of(self.waiting.len(), LISTEN_RATE);
                let (blocks, _) = self.waiting.as_chunks();
                canceller.cancel(blocks, began, &mut ready, &mut self.unscreened)?;
                self.waiting.drain(..blocks.len() * BLOCK);
            }
            None => ready.append(&mut self.waiting),
        }
        if let Some(enhancer) = &mut self.second_enhancer {
            enhancer.push(&std::mem::take(&mut self.unscreened), &mut self.unscreened);
        }
        match &mut self.enhancer {
            Some(enhancer) => enhancer.push(&ready, into),
            None => into.append(&mut ready),
        }
        Ok(self.waiting.len() + self.held_back() + self.enhancer.as_ref().map_or(0, Enhancer::held))
    }

    fn held_back(&self) -> usize {
        self.canceller.as_ref().map_or(0, Canceller::held)
    }
}

impl Capture for Conditioned {
    fn read(&mut self, into: &mut Vec<f32>, timeout: Duration) -> Result<Captured, EndpointError> {
        let began = Instant::now();
        let before = into.len();
        self.unscreened.clear();
        loop {
            let left = timeout.saturating_sub(began.elapsed());
            let until = match self.capture.read(&mut self.waiting, left)? {
                Captured::Audio { until } => until,
                // The few milliseconds still held at the end are too short to carry anything.
                other => return Ok(other),
            };
            let held = self.condition(into, until)?;
            // Waiting out what is held back would use up the timeout, and look like a stall.
            if into.len() > before || self.held_back() > 0 {
                return Ok(Captured::Audio { until: until - duration_of(held, LISTEN_RATE) });
            }
        }
    }

    fn unscreened(&self) -> Option<&[f32]> {
        self.canceller.as_ref().map(|_| &self.unscreened[..])
    }

    fn overruns(&self) -> u64 {
        self.capture.overruns()
    }

    fn set_muted(&mut self, muted: bool) -> Result<(), EndpointError> {
        if muted {
            self.waiting.clear();
            if let Some(canceller) = &mut self.canceller {
                canceller.clear();
            }
            for enhancer in self.enhancer.iter_mut().chain(&mut self.second_enhancer) {
                enhancer.reset();
            }
        }
        self.capture.set_muted(muted)
    }
}

#[cfg(test)]
mod tests;
