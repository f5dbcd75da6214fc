//! One hidden layer over a sentence's summed word features and its vector, as in `fit/network.py`.

use std::collections::HashMap;
use std::error::Error;

use half::f16;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::features::features;
use crate::verdict::Thresholds;
use crate::{Kind, Verdict};

/// Raise it, here and in `fit/fit.py`, when the features or the layers change.
const FORMAT: u32 = 1;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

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
        let mut hidden = self.hidden.apply(&input);
        for value in &mut hidden {
            *value = value.max(0.0);
        }
        Verdict::new(softmax(&self.output.apply(&hidden)), self.thresholds)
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

fn metadata<T: DeserializeOwned>(file: &[u8]) -> Result<T> {
    let (_, header) = SafeTensors::read_metadata(file)?;
    let json = header.metadata().as_ref().and_then(|entries| entries.get("head"));
    Ok(serde_json::from_str(json.ok_or("it has no metadata")?)?)
}

fn softmax(logits: &[f32]) -> [f32; Kind::COUNT] {
    let most = logits.iter().copied().fold(f32::MIN, f32::max);
    let powers: [f32; Kind::COUNT] = std::array::from_fn(|index| (logits[index] - most).exp());
    let total: f32 = powers.iter().sum();
    powers.map(|power| power / total)
}

struct Matrix {
    values: Vec<f32>,
    columns: usize,
}

impl Matrix {
    fn load(tensors: &SafeTensors, name: &str) -> Result<Self> {
        let tensor = tensors.tensor(name)?;
        let (Dtype::F16, Some(&columns)) = (tensor.dtype(), tensor.shape().last()) else {
            return Err(format!("{name} is not an array of f16").into());
        };
        let (pairs, _) = tensor.data().as_chunks();
        let values = pairs.iter().map(|&pair| f16::from_le_bytes(pair).to_f32()).collect();
        Ok(Self { values, columns })
    }

    fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }
}

struct Layer {
    weight: Matrix,
    bias: Vec<f32>,
}

impl Layer {
    fn load(tensors: &SafeTensors, name: &str) -> Result<Self> {
        Ok(Self {
            weight: Matrix::load(tensors, &format!("{name}.weight"))?,
            bias: Matrix::load(tensors, &format!("{name}.bias"))?.values,
        })
    }

    fn apply(&self, input: &[f32]) -> Vec<f32> {
        let mut output = self.bias.clone();
        for (row, sum) in output.iter_mut().enumerate() {
            *sum += self.weight.row(row).iter().zip(input).map(|(a, b)| a * b).sum::<f32>();
        }
        output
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
