//! Keeps the listener going when the voice detector fails or panics.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use riposte_core::{EngineError, FRAME, VoiceDetector};

/// A detector that needs more restarts than this in a minute is given up, and the conversation with it.
const RESTARTS: usize = 3;
const MEMORY: Duration = Duration::from_secs(60);

/// A frame that cannot be scored gets the score of the one before, so no word is lost.
pub(crate) struct RestartingDetector<'a> {
    detector: &'a mut dyn VoiceDetector,
    score: f32,
    restarts: VecDeque<Instant>,
}

impl<'a> RestartingDetector<'a> {
    pub(crate) fn new(detector: &'a mut dyn VoiceDetector) -> Self {
        Self { detector, score: 0.0, restarts: VecDeque::new() }
    }
}

impl VoiceDetector for RestartingDetector<'_> {
    fn score(&mut self, frame: &[f32; FRAME]) -> Result<f32, EngineError> {
        let scored = catch_unwind(AssertUnwindSafe(|| self.detector.score(frame)));
        match scored.unwrap_or_else(|_| Err(EngineError::failed("it crashed"))) {
            Ok(score) => self.score = score,
            Err(error) => {
                self.restarts.retain(|at| at.elapsed() < MEMORY);
                if self.restarts.len() == RESTARTS {
                    return Err(error);
                }
                tracing::warn!("restarting the voice detector, which failed: {error}");
                self.restarts.push_back(Instant::now());
                self.detector.reset();
            }
        }
        Ok(self.score)
    }

    fn reset(&mut self) {
        self.score = 0.0;
        self.detector.reset();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Scores a frame by its first sample. From a negative one on, it fails until it is reset.
    #[derive(Default)]
    struct Fragile {
        is_broken: bool,
    }

    impl VoiceDetector for Fragile {
        fn score(&mut self, frame: &[f32; FRAME]) -> Result<f32, EngineError> {
            self.is_broken |= frame[0] < 0.0;
            assert!(frame[0] > -1.0, "it crashes");
            if self.is_broken { Err(EngineError::failed("out of order")) } else { Ok(frame[0]) }
        }

        fn reset(&mut self) {
            self.is_broken = false;
        }
    }

    fn scores<const N: usize>(frames: [f32; N]) -> [Option<f32>; N] {
        let mut fragile = Fragile::default();
        let mut detector = RestartingDetector::new(&mut fragile);
        frames.map(|sample| detector.score(&[sample; FRAME]).ok())
    }

    #[test]
    fn speech_goes_on_through_a_failure_and_a_panic() {
        assert_eq!(scores([0.9, -0.5, 0.8, -1.0, 0.1]), [0.9, 0.9, 0.8, 0.8, 0.1].map(Some));
    }

    #[test]
    fn a_detector_that_always_fails_is_given_up() {
        assert_eq!(scores([-0.5; 4]), [Some(0.0), Some(0.0), Some(0.0), None]);
    }
}
