//! WebRTC's noise suppression and automatic gain.

use std::panic::{AssertUnwindSafe, catch_unwind};

use riposte_core::LISTEN_RATE;
use sonora::config::{AdaptiveDigital, GainController2, NoiseSuppression};
use sonora::{AudioProcessing, Config, StreamConfig};

use crate::{Conditioning, sanitized};

/// The 10 ms that WebRTC works on.
const FRAME: usize = 160;
/// The overlap of the noise suppressor's 256-sample windows.
const SUPPRESSOR_DELAY: usize = 96;

pub(crate) struct Enhancer {
    conditioning: Conditioning,
    processor: AudioProcessing,
    waiting: Vec<f32>,
}

impl Enhancer {
    /// `None` if there is nothing to do.
    pub fn new(conditioning: Conditioning) -> Option<Self> {
        (conditioning != Conditioning::default()).then(|| Self {
            conditioning,
            processor: processor(conditioning),
            waiting: Vec::new(),
        })
    }

    pub fn push(&mut self, samples: &[f32], into: &mut Vec<f32>) {
        self.waiting.extend_from_slice(samples);
        for frame in self.waiting.as_chunks::<FRAME>().0 {
            let mut enhanced = [0.0; FRAME];
            let process = || self.processor.process_capture_f32(&[frame], &mut [&mut enhanced]);
            if !matches!(catch_unwind(AssertUnwindSafe(process)), Ok(Ok(()))) {
                self.processor = processor(self.conditioning);
                enhanced = *frame;
            }
            into.extend(enhanced.map(sanitized));
        }
        self.waiting.drain(..self.waiting.len() / FRAME * FRAME);
    }

    /// How many samples the output is behind the input.
    pub fn held(&self) -> usize {
        self.waiting.len() + if self.conditioning.noise_suppression { SUPPRESSOR_DELAY } else { 0 }
    }

    /// Drops all that it has heard.
    pub fn reset(&mut self) {
        self.waiting.clear();
        self.processor = processor(self.conditioning);
    }
}

fn processor(conditioning: Conditioning) -> AudioProcessing {
    let config = Config {
        noise_suppression: conditioning.noise_suppression.then(NoiseSuppression::default),
        gain_controller2: conditioning.gain.then(|| GainController2 {
            adaptive_digital: Some(AdaptiveDigital::default()),
            ..Default::default()
        }),
        ..Default::default()
    };
    let stream = StreamConfig::new(LISTEN_RATE, 1);
    AudioProcessing::builder().config(config).capture_config(stream).render_config(stream).build()
}
