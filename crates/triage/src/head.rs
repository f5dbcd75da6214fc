//! One hidden layer over a sentence's summed word features and its vector, as in `fit/network.py`.

use std::collections::HashMap;

use safetensors::SafeTensors;
use serde::Deserialize;

use crate::features::features;
use crate::layers::{Layer, Matrix, Result, classify, metadata};
use crate::verdict::Thresholds;
use crate::{Kind, Verdict};

/// Raise it, here and in `fit/fit.py`, when the features or the layers change.
const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct Metadata {
    format: u32,
    labels: Vec<Kind>,
    thresholds: Thresholds,
    vocabulary: Vec<String>,
}

pub(crate) struct Head {
    /// Each feature's row in `words`.
    vocabulary: HashMap<String, usize>,
    words: Matrix,
    hidden: Layer,
    output: Layer,
    thresholds: Thresholds,
}

impl Head {
    pub(crate) fn load(file: &[u8]) -> Result<Self> {
        let Metadata { format, labels, thresholds, vocabulary } = metadata(file)?;
        if format != FORMAT {
            return Err(format!("its format is {format}, not {FORMAT}").into());
        }
        if !labels.iter().map(|&kind| kind as usize).eq(0..Kind::COUNT) {
            return Err("its labels are not the kinds in order".into());
        }
        let tensors = SafeTensors::deserialize(file)?;
        Ok(Self {
            vocabulary: vocabulary.into_iter().zip(0..).collect(),
            words: Matrix::load(&tensors, "words")?,
            hidden: Layer::load(&tensors, "hidden")?,
            output: Layer::load(&tensors, "output")?,
            thresholds,
        })
    }

    /// The length of the vector that [`Self::classify`] takes.
    pub(crate) fn dimensions(&self) -> usize {
        self.hidden.weight.columns - self.words.columns
    }

    pub(crate) fn classify(&self, text: &str, vector: &[f32]) -> Verdict {
        let mut input = self.bag(text);
        input.extend_from_slice(vector);
        Verdict::new(classify(&self.hidden, &self.output, &input), self.thresholds)
    }

    /// Unknown features dilute the rest, so a stray match in another language counts for little.
    fn bag(&self, text: &str) -> Vec<f32> {
        let features = features(text);
        let scale = (features.len() as f32).sqrt().recip();
        let mut bag = vec![0.0; self.words.columns];
        for &row in features.iter().filter_map(|feature| self.vocabulary.get(feature)) {
            for (sum, value) in bag.iter_mut().zip(self.words.row(row)) {
                *sum += scale * value;
            }
        }
        bag
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Embedding;

    const ALL: [Embedding; 3] = [Embedding::English, Embedding::Multilingual, Embedding::None];

    #[derive(Deserialize)]
    struct Probes {
        probes: Vec<Probe>,
    }

    #[derive(Deserialize)]
    struct Probe {
        text: String,
        probabilities: Vec<f32>,
        kind: Kind,
    }

    #[test]
    fn every_head_gives_what_the_fitting_script_got() -> Result<()> {
        for embedding in ALL {
            let file = embedding.file();
            let head = Head::load(file)?;
            let labels = metadata::<Metadata>(file)?.labels;
            let probes = metadata::<Probes>(file)?.probes;
            let vectors = Matrix::load(&SafeTensors::deserialize(file)?, "probes")?;
            assert!(!probes.is_empty());
            assert_eq!(vectors.columns, head.dimensions());
            for (row, probe) in probes.iter().enumerate() {
                let verdict = head.classify(&probe.text, vectors.row(row));
                assert_eq!(verdict.kind, probe.kind, "{embedding:?}: {}", probe.text);
                for (&kind, expected) in labels.iter().zip(&probe.probabilities) {
                    // Relative, or a sure verdict would hide a difference in the features.
                    let error = (verdict.probability(kind) - expected).abs();
                    assert!(error < 1e-6 + 1e-3 * expected, "{embedding:?}: {}", probe.text);
                }
            }
        }
        Ok(())
    }

    #[test]
    fn every_head_is_small() {
        for embedding in ALL {
            assert!(embedding.file().len() < 600_000, "{embedding:?}");
        }
    }
}
