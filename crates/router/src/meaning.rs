//! What a text means, by the embedder and the classifier on it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use riposte_core::{Embedder, EngineError, cosine};
use riposte_triage::{Classifier, Embedding, Verdict};

/// Tells what kind of request a text is.
pub struct Triage {
    classifier: Classifier,
    embedder: Option<Arc<dyn Embedder>>,
    /// The vectors of the remembered facts, as they last were.
    facts: Mutex<HashMap<String, Vec<f32>>>,
}

pub(crate) struct Meaning {
    /// Empty with no embedder.
    pub(crate) vector: Vec<f32>,
    pub(crate) verdict: Verdict,
}

impl Triage {
    /// `embedder` must be the one that `embedding` names.
    pub fn new(embedding: Embedding, embedder: Arc<dyn Embedder>) -> Self {
        let classifier = Classifier::new(embedding);
        Self { classifier, embedder: Some(embedder), facts: Mutex::default() }
    }

    /// For a machine that has no embedder.
    pub fn by_words() -> Self {
        Self {
            classifier: Classifier::new(Embedding::None),
            embedder: None,
            facts: Mutex::default(),
        }
    }

    pub(crate) fn meaning(&self, text: &str) -> Result<Meaning, EngineError> {
        let vector = self.embedder.as_ref().map(|embedder| embedder.embed_query(text));
        let vector = vector.transpose()?.unwrap_or_default();
        Ok(Meaning { verdict: self.classifier.classify(text, &vector), vector })
    }

    /// Whether its vectors are `other`'s too.
    pub(crate) fn shares(&self, other: &dyn Embedder) -> bool {
        self.embedder.as_ref().is_some_and(|own| own.id() == other.id())
    }

    /// How like `text` each of the `others` is. All are zero with no embedder.
    pub(crate) fn likeness(&self, text: &str, others: &[&str]) -> Result<Vec<f32>, EngineError> {
        let Some(embedder) = &self.embedder else { return Ok(vec![0.0; others.len()]) };
        let vectors = embedder.embed_queries(&[&[text], others].concat())?;
        Ok(vectors[1..].iter().map(|other| cosine(&vectors[0], other)).collect())
    }

    /// The same for a request's `vector` and the remembered `facts`, each embedded only once.
    pub(crate) fn likeness_to_facts(
        &self,
        vector: &[f32],
        facts: &[String],
    ) -> Result<Vec<f32>, EngineError> {
        let Some(embedder) = &self.embedder else { return Ok(vec![0.0; facts.len()]) };
        let mut known = self.facts.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|fact, _| facts.contains(fact));
        let new = facts.iter().filter(|fact| !known.contains_key(*fact));
        let new: Vec<&str> = new.map(String::as_str).collect();
        for (fact, vector) in new.iter().zip(embedder.embed_queries(&new)?) {
            known.insert((*fact).into(), vector);
        }
        Ok(facts.iter().map(|fact| known.get(fact).map_or(0.0, |it| cosine(vector, it))).collect())
    }
}
