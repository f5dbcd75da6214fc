//! Whether a sentence is for the home: a logistic regression on its words, as in `fit/home.py`.

use std::collections::{HashMap, HashSet};

use safetensors::SafeTensors;
use serde::Deserialize;

use crate::features::{features, words};
use crate::layers::{Matrix, Result, metadata};

/// The words that stand for the home's own names in a sentence that is classified.
pub const ROOM: &str = "roomname";
pub const DEVICE: &str = "devicename";

const FILE: &[u8] = include_bytes!("../heads/home.safetensors");
/// Raise it, here and in `fit/home.py`, when the features or the layers change.
const FORMAT: u32 = 3;

/// In the order of the head's outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum HomeKind {
    /// Not for the home.
    Other,
    /// To be done now.
    Command,
    /// Asks how things are now.
    Question,
    /// Asks for the weather here and now.
    Weather,
    /// Has the words of a command, and is none: "Should I open the garage?"
    Mention,
}

const KINDS: [HomeKind; 5] =
    [HomeKind::Other, HomeKind::Command, HomeKind::Question, HomeKind::Weather, HomeKind::Mention];

#[derive(Deserialize)]
struct Metadata {
    format: u32,
    labels: Vec<HomeKind>,
    vocabulary: Vec<String>,
    weather_words: HashSet<String>,
    placeless_words: HashSet<String>,
    fittings: HashSet<String>,
    before_fittings: HashSet<String>,
}

pub struct HomeClassifier {
    /// Each feature's row in `weights`.
    vocabulary: HashMap<String, usize>,
    weights: Matrix,
    bias: Matrix,
    /// Any other word may be a place or a day, for which the home would give its own weather now.
    weather_words: HashSet<String>,
    /// The words of English requests that name no room or device.
    placeless_words: HashSet<String>,
    /// What any room may have, such as lights.
    fittings: HashSet<String>,
    /// The words before those that are no place, such as "the" and "dim".
    before_fittings: HashSet<String>,
}

impl Default for HomeClassifier {
    /// Unpacks the weights, so make one and share it.
    fn default() -> Self {
        Self::load().expect("the tests load the built-in head")
    }
}

impl HomeClassifier {
    fn load() -> Result<Self> {
        let Metadata {
            format,
            labels,
            vocabulary,
            weather_words,
            placeless_words,
            fittings,
            before_fittings,
        } = metadata(FILE)?;
        if format != FORMAT || labels != KINDS {
            return Err("its format or its labels are not these".into());
        }
        let tensors = SafeTensors::deserialize(FILE)?;
        Ok(Self {
            vocabulary: vocabulary.into_iter().zip(0..).collect(),
            weights: Matrix::load(&tensors, "weights")?,
            bias: Matrix::load(&tensors, "bias")?,
            weather_words,
            placeless_words,
            fittings,
            before_fittings,
        })
    }

    /// Whether it was fitted on the language with this code.
    pub fn knows(language: &str) -> bool {
        matches!(language, "en" | "ko")
    }

    /// Whether an English `text`, with the home's names replaced, may name a place that the home lacks.
    pub fn may_name_a_strange_place(&self, text: &str) -> bool {
        let words = words(text);
        // What follows "play" is a title.
        let is_verb = |&at: &usize| words[at] == "play" && (at == 0 || words[at - 1] != "the");
        let words = &words[..(0..words.len()).find(is_verb).unwrap_or(words.len())];
        let is_strange = |pair: &[String]| {
            self.fittings.contains(&pair[1]) && !self.before_fittings.contains(&pair[0])
        };
        // "Back" may precede "the lights", but in "the back lights" it says which.
        let is_narrowed = |three: &[String]| {
            three[0] == "the" && three[1] != ROOM && self.fittings.contains(&three[2])
        };
        words.iter().any(|word| !self.placeless_words.contains(word))
            || words.windows(2).any(is_strange)
            || words.windows(3).any(is_narrowed)
    }

    /// The likeliest kind and its probability. The home's names in `text` must have been replaced
    /// by [`ROOM`] and [`DEVICE`].
    pub fn classify(&self, text: &str) -> (HomeKind, f32) {
        let mut logits = self.bias.row(0).to_vec();
        for &row in features(text).iter().filter_map(|feature| self.vocabulary.get(feature)) {
            for (logit, weight) in logits.iter_mut().zip(self.weights.row(row)) {
                *logit += weight;
            }
        }
        let best = (0..KINDS.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).unwrap_or(0);
        let total: f32 = logits.iter().map(|logit| (logit - logits[best]).exp()).sum();
        let is_local = || words(text).iter().all(|word| self.weather_words.contains(word));
        match KINDS[best] {
            HomeKind::Weather if !is_local() => (HomeKind::Other, total.recip()),
            kind => (kind, total.recip()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Deserialize)]
    struct Probes {
        probes: Vec<(String, HomeKind, f32)>,
    }

    #[test]
    fn a_place_is_noticed_even_in_words_that_requests_have_for_other_things() {
        let classifier = HomeClassifier::default();
        for place in ["garage", "downstairs", "back", "back room", "play room", "lawn", "gate"] {
            let request = format!("Turn off the {place} lights.");
            assert!(classifier.may_name_a_strange_place(&request), "{request}");
        }
        for request in [
            "Turn the lights back on.",
            "Turn off all the lights.",
            "Lights off.",
            "Close blinds.",
            "Dim lights.",
            "Turn on the fan in this room.",
            "Play Kind of Blue.",
        ] {
            assert!(!classifier.may_name_a_strange_place(request), "{request}");
        }
    }

    #[test]
    fn it_gives_what_the_fitting_script_got() {
        let (classifier, probes) = (HomeClassifier::default(), metadata::<Probes>(FILE).unwrap());
        assert!(!probes.probes.is_empty() && FILE.len() < 600_000);
        for (text, kind, probability) in probes.probes {
            let found = classifier.classify(&text);
            assert!(found.0 == kind && (found.1 - probability).abs() < 1e-3, "{text}: {found:?}");
        }
    }
}
