//! Whether an English sentence commands a device now, and what each of its words does there.
//!
//! The network is a bidirectional GRU, as in `fit/tagger.py`. It knows nothing of any one tool.

use std::collections::HashMap;

use safetensors::SafeTensors;
use serde::Deserialize;

use crate::layers::{Layer, Matrix, Result, classify, metadata};

const FILE: &[u8] = include_bytes!("../heads/tagger.safetensors");
/// Raise it, here and in `fit/tagger.py`, when the features or the layers change.
const FORMAT: u32 = 1;
/// The row of every feature that is not in the vocabulary.
const UNKNOWN: usize = 0;
/// A mood counts from this probability. A command needs less, as its details are checked too.
const SURE: f32 = 0.9;
const SURE_OF_COMMAND: f32 = 0.6;
/// Below this probability of another role, a word is a detail, which holds a call up.
const SURE_OF_ROLE: f32 = 0.7;

/// What a sentence does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mood {
    /// Asks for something to be done now, however politely.
    Command,
    /// Asks for it not to be done.
    Denial,
    /// Has an exception, a condition, a later time or a relative value.
    Qualified,
    Question,
    Statement,
}

/// What a word does in a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordRole {
    /// Politeness, an article, or a verb that any device could take.
    Filler,
    /// Stands where a filler would, but the tagger has never seen it.
    Unknown,
    /// A device, a place, a value, or a verb that matters.
    Detail,
    /// Part of a reason or a remark.
    Aside,
    /// A device or a place in an aside, to which the command may refer.
    Context,
    /// Asks for something to be on, as "some" does in "some light, please".
    On,
    Off,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tags {
    /// `None` if it is unclear.
    pub mood: Option<Mood>,
    /// One for each word.
    pub roles: Vec<WordRole>,
}

#[derive(Deserialize)]
struct Metadata {
    format: u32,
    vocabulary: Vec<String>,
}

pub struct Tagger {
    /// Each feature's row in `words`.
    vocabulary: HashMap<String, usize>,
    words: Matrix,
    forward: Gru,
    backward: Gru,
    mood_hidden: Layer,
    mood: Layer,
    role_hidden: Layer,
    role: Layer,
}

impl Default for Tagger {
    /// Unpacks the weights, so make one and share it.
    fn default() -> Self {
        Self::load().expect("the tests load the built-in tagger")
    }
}

impl Tagger {
    fn load() -> Result<Self> {
        let Metadata { format, vocabulary } = metadata(FILE)?;
        if format != FORMAT {
            return Err(format!("its format is {format}, not {FORMAT}").into());
        }
        let tensors = SafeTensors::deserialize(FILE)?;
        Ok(Self {
            vocabulary: vocabulary.into_iter().zip(0..).collect(),
            words: Matrix::load(&tensors, "words.weight")?,
            forward: Gru::load(&tensors, "l0")?,
            backward: Gru::load(&tensors, "l0_reverse")?,
            mood_hidden: Layer::load(&tensors, "mood_hidden")?,
            mood: Layer::load(&tensors, "mood")?,
            role_hidden: Layer::load(&tensors, "role_hidden")?,
            role: Layer::load(&tensors, "role")?,
        })
    }

    /// `words` are in lower case with no apostrophe, each with the spaces and marks that follow it.
    pub fn tag(&self, words: &[(&str, &str)]) -> Tags {
        use Mood::*;
        let (moods, roles) = self.probabilities(words);
        let mut moods = [Command, Denial, Qualified, Question, Statement].into_iter().zip(moods);
        let bar = |mood| if mood == Command { SURE_OF_COMMAND } else { SURE };
        let mood = moods.find(|&(mood, probability)| probability >= bar(mood)).map(|(it, _)| it);
        let role = |(&(word, gap), probabilities): (&(&str, &str), [f32; 6])| {
            let [filler, _, aside, context, on, off] = probabilities;
            if on >= SURE_OF_ROLE {
                WordRole::On
            } else if off >= SURE_OF_ROLE {
                WordRole::Off
            } else if filler + aside + context < SURE_OF_ROLE {
                WordRole::Detail
            } else if context > 1.0 - SURE_OF_ROLE {
                WordRole::Context
            } else if aside > filler {
                WordRole::Aside
            } else if self.rows(word, gap)[0] == UNKNOWN {
                WordRole::Unknown
            } else {
                WordRole::Filler
            }
        };
        let mut roles: Vec<_> = words.iter().zip(roles).map(role).collect();
        let mut start = 0;
        for clause in words.split_inclusive(|(_, gap)| gap.contains([',', '.', '!', '?', ';'])) {
            smooth(&mut roles[start..start + clause.len()]);
            start += clause.len();
        }
        Tags { mood, roles }
    }

    /// Of each mood, and for each word of each role, in the fitting script's order.
    fn probabilities(&self, words: &[(&str, &str)]) -> ([f32; 5], Vec<[f32; 6]>) {
        let inputs: Vec<_> = words.iter().map(|(word, gap)| self.embed(word, gap)).collect();
        let forward = self.forward.states(inputs.iter());
        let backward = self.backward.states(inputs.iter().rev());
        let mut maxima = vec![-1.0; self.mood_hidden.weight.columns];
        let mut roles = Vec::new();
        for (before, after) in forward.iter().zip(backward.iter().rev()) {
            let state = [&before[..], after].concat();
            for (most, value) in maxima.iter_mut().zip(&state) {
                *most = value.max(*most);
            }
            roles.push(classify(&self.role_hidden, &self.role, &state));
        }
        (classify(&self.mood_hidden, &self.mood, &maxima), roles)
    }

    fn embed(&self, word: &str, gap: &str) -> Vec<f32> {
        let [own, ending, mark] = self.rows(word, gap).map(|row| self.words.row(row));
        (0..self.words.columns).map(|at| own[at] + ending[at] + mark[at]).collect()
    }

    /// The rows of the word, its ending and the mark after it. A number that could be an hour is
    /// told from a larger one.
    fn rows(&self, word: &str, gap: &str) -> [usize; 3] {
        let word = if !word.starts_with(|letter: char| letter.is_ascii_digit()) {
            word
        } else if word.contains(':') {
            "#:"
        } else if word.parse().is_ok_and(|number: u8| number <= 12) {
            "#"
        } else {
            "##"
        };
        let ending = word.char_indices().nth_back(1).map_or(word, |(at, _)| &word[at..]);
        let mark = ["?", ".", "!", ",", ";"].into_iter().find(|mark| gap.contains(mark));
        [word, &format!("~{ending}"), &format!("^{}", mark.unwrap_or_default())]
            .map(|feature| self.vocabulary.get(feature).copied().unwrap_or(UNKNOWN))
    }
}

/// A lone detail in a clause that is otherwise an aside is most likely a rare word of that aside.
fn smooth(clause: &mut [WordRole]) {
    let asides = clause.iter().filter(|&&role| role == WordRole::Aside).count();
    if asides >= 3 && asides + 1 == clause.len() && clause[0] == WordRole::Aside {
        for role in clause.iter_mut().filter(|role| **role == WordRole::Detail) {
            *role = WordRole::Context;
        }
    }
}

/// One direction of PyTorch's GRU, whose rows are the reset gate, the update gate and the new state.
struct Gru {
    input: Layer,
    state: Layer,
}

impl Gru {
    fn load(tensors: &SafeTensors, name: &str) -> Result<Self> {
        let layer = |kind| {
            let weight = format!("gru.weight_{kind}_{name}");
            Layer::load_parts(tensors, &weight, &format!("gru.bias_{kind}_{name}"))
        };
        Ok(Self { input: layer("ih")?, state: layer("hh")? })
    }

    fn states<'a>(&self, inputs: impl Iterator<Item = &'a Vec<f32>>) -> Vec<Vec<f32>> {
        let size = self.state.outputs() / 3;
        let mut state = vec![0.0; size];
        let mut states = Vec::new();
        for input in inputs {
            let from_input = self.input.apply(input);
            let from_state = self.state.apply(&state);
            let gate = |at: usize| 1.0 / (1.0 + (-from_input[at] - from_state[at]).exp());
            for (at, value) in state.iter_mut().enumerate() {
                let new = (from_input[2 * size + at] + gate(at) * from_state[2 * size + at]).tanh();
                *value = new + gate(size + at) * (*value - new);
            }
            states.push(state.clone());
        }
        states
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Deserialize)]
    struct Probes {
        probes: Vec<Probe>,
    }

    #[derive(Deserialize)]
    struct Probe {
        words: Vec<(String, String)>,
        moods: Vec<f32>,
        roles: Vec<Vec<f32>>,
    }

    #[test]
    fn it_gives_what_the_fitting_script_got() -> Result<()> {
        let tagger = Tagger::load()?;
        let probes = metadata::<Probes>(FILE)?.probes;
        assert!(!probes.is_empty());
        for probe in probes {
            let words: Vec<_> = probe.words.iter().map(|(word, gap)| (&**word, &**gap)).collect();
            let (moods, roles) = tagger.probabilities(&words);
            let given = [&moods[..], roles.as_flattened()].concat();
            let expected = [probe.moods, probe.roles.concat()].concat();
            assert_eq!(given.len(), expected.len());
            for (given, expected) in given.iter().zip(expected) {
                assert!((given - expected).abs() < 1e-6 + 1e-3 * expected, "{words:?}");
            }
        }
        Ok(())
    }
}
