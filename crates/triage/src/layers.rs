//! The parts of a small network, and their weights in a safetensors file.

use std::error::Error;

use half::f16;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub(crate) fn metadata<T: DeserializeOwned>(file: &[u8]) -> Result<T> {
    let (_, header) = SafeTensors::read_metadata(file)?;
    let json = header.metadata().as_ref().and_then(|entries| entries.get("head"));
    Ok(serde_json::from_str(json.ok_or("it has no metadata")?)?)
}

pub(crate) struct Matrix {
    values: Vec<f32>,
    pub columns: usize,
}

impl Matrix {
    pub fn load(tensors: &SafeTensors, name: &str) -> Result<Self> {
        let tensor = tensors.tensor(name)?;
        let (Dtype::F16, Some(&columns)) = (tensor.dtype(), tensor.shape().last()) else {
            return Err(format!("{name} is not an array of f16").into());
        };
        let (pairs, _) = tensor.data().as_chunks();
        let values = pairs.iter().map(|&pair| f16::from_le_bytes(pair).to_f32()).collect();
        Ok(Self { values, columns })
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }
}

pub(crate) struct Layer {
    pub weight: Matrix,
    bias: Vec<f32>,
}

impl Layer {
    pub fn load(tensors: &SafeTensors, name: &str) -> Result<Self> {
        Self::load_parts(tensors, &format!("{name}.weight"), &format!("{name}.bias"))
    }

    pub fn load_parts(tensors: &SafeTensors, weight: &str, bias: &str) -> Result<Self> {
        let weight = Matrix::load(tensors, weight)?;
        Ok(Self { weight, bias: Matrix::load(tensors, bias)?.values })
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    pub fn apply(&self, input: &[f32]) -> Vec<f32> {
        let mut output = self.bias.clone();
        for (row, sum) in output.iter_mut().enumerate() {
            *sum += self.weight.row(row).iter().zip(input).map(|(a, b)| a * b).sum::<f32>();
        }
        output
    }
}

/// A hidden layer, an output layer, and a softmax.
pub(crate) fn classify<const N: usize>(hidden: &Layer, output: &Layer, input: &[f32]) -> [f32; N] {
    let mut values = hidden.apply(input);
    for value in &mut values {
        *value = value.max(0.0);
    }
    let logits = output.apply(&values);
    let most = logits.iter().copied().fold(f32::MIN, f32::max);
    let powers: [f32; N] = std::array::from_fn(|index| (logits[index] - most).exp());
    let total: f32 = powers.iter().sum();
    powers.map(|power| power / total)
}
