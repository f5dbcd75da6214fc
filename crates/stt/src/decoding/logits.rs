//! Probabilities from a row of logits.

use riposte_core::EngineError;

use crate::model::Token;

/// Logits this far below the best add under a millionth each to the total, and are skipped.
const NEGLIGIBLE: f32 = 16.0;
/// Logits are scanned in blocks, which the compiler turns into vector instructions.
const LANES: usize = 16;

/// The softmax of a row, without computing all of it.
pub(super) struct Softmax<'a> {
    logits: &'a [f32],
    log_total: f32,
    /// The index of the highest logit.
    pub best: usize,
}

impl<'a> Softmax<'a> {
    pub fn of(logits: &'a [f32]) -> Result<Self, EngineError> {
        let mut highest = [f32::NEG_INFINITY; LANES];
        for block in logits.chunks(LANES) {
            for (highest, &logit) in highest.iter_mut().zip(block) {
                *highest = if logit > *highest { logit } else { *highest };
            }
        }
        let highest = highest.into_iter().fold(f32::NEG_INFINITY, f32::max);
        let matters = |logit: f32| logit > highest - NEGLIGIBLE;
        let (mut total, mut best) = (0.0, None);
        for (index, block) in logits.chunks(LANES).enumerate() {
            if block.iter().fold(false, |any, &logit| any | matters(logit)) {
                for (lane, &logit) in block.iter().enumerate().filter(|(_, logit)| matters(**logit))
                {
                    total += (logit - highest).exp();
                    best = best.or((logit == highest).then_some(index * LANES + lane));
                }
            }
        }
        let best = best.ok_or_else(|| {
            EngineError::failed(
                "the Whisper model's output is not a number, so its weights are damaged; check it \
                 with `riposte models verify`",
            )
        })?;
        Ok(Self { logits, log_total: highest + total.ln(), best })
    }

    pub fn logprob(&self, index: usize) -> f32 {
        self.logits[index] - self.log_total
    }

    /// Every token whose log-probability is over `floor`, with it.
    pub fn above(&self, floor: f32) -> impl Iterator<Item = (Token, f32)> {
        let logprobs = self.logits.iter().map(|logit| logit - self.log_total);
        (0..).zip(logprobs).filter(move |&(_, logprob)| logprob > floor)
    }

    pub fn probability(&self, index: usize) -> f32 {
        self.logprob(index).exp()
    }
}
