//! The models that read an English question together with a passage.

use std::sync::Arc;

use riposte_core::{EngineError, Reader};

#[derive(Clone)]
pub struct Readers {
    judge: Arc<dyn Reader>,
    comparer: Arc<dyn Reader>,
    examiner: Arc<dyn Reader>,
}

/// Probabilities.
#[derive(Clone, Copy, Default)]
pub(crate) struct Agreement {
    pub contradicts: f32,
    pub entails: f32,
}

impl Readers {
    /// The catalogue's models for which the weights were fitted.
    pub const IDS: [&str; 3] = ["qnli-electra-base", "nli-minilm2-l6-h768", "flan-t5-base"];

    /// `models` are in the order of [`Self::IDS`].
    pub fn load<M, E>(
        models: [M; 3],
        load: impl Fn(M) -> Result<Arc<dyn Reader>, E>,
    ) -> Result<Self, E> {
        let [judge, comparer, examiner] = models.map(load);
        Ok(Self { judge: judge?, comparer: comparer?, examiner: examiner? })
    }

    /// The log-odds that `passage` holds the answer.
    pub(crate) fn answers(&self, question: &str, passage: &str) -> Result<f32, EngineError> {
        only(&self.judge.read(question, passage)?)
    }

    /// The same by a slower model, which is harder to satisfy with the right subject alone.
    pub(crate) fn confirms(&self, question: &str, passage: &str) -> Result<f32, EngineError> {
        only(&self.examiner.read(question, passage)?)
    }

    /// How an FAQ entry's question stands to the one that was asked.
    pub(crate) fn agreement(&self, question: &str, entry: &str) -> Result<Agreement, EngineError> {
        let logits = self.comparer.read(question, entry)?;
        let [against, with, _neutral] = logits[..] else { return Err(wrong_labels()) };
        let softmax = |own: f32| 1.0 / logits.iter().map(|logit| (logit - own).exp()).sum::<f32>();
        Ok(Agreement { contradicts: softmax(against), entails: softmax(with) })
    }
}

fn only(logits: &[f32]) -> Result<f32, EngineError> {
    if let [log_odds] = logits { Ok(*log_odds) } else { Err(wrong_labels()) }
}

fn wrong_labels() -> EngineError {
    EngineError::failed("a reader has the wrong number of labels; run `riposte models pull`")
}
