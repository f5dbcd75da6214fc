//! A tensor whose last axis is time.

use std::ops::Range;

use ort::value::{DynValue, Tensor};

/// Channels of equal length, one after another.
pub struct Signal {
    pub values: Vec<f32>,
    /// Never zero.
    pub steps: usize,
}

impl Signal {
    pub fn of(output: &DynValue) -> ort::Result<Self> {
        let (shape, values) = output.try_extract_tensor::<f32>()?;
        let steps = shape.last().filter(|_| !values.is_empty());
        let steps = steps.ok_or_else(|| ort::Error::new("the model's output is empty"))?;
        Ok(Self { values: values.to_vec(), steps: *steps as usize })
    }

    pub fn channels(&self) -> usize {
        self.values.len() / self.steps
    }

    pub fn slice(&self, steps: Range<usize>) -> Vec<f32> {
        let channels = self.values.chunks_exact(self.steps);
        channels.map(|channel| &channel[steps.clone()]).collect::<Vec<_>>().concat()
    }

    /// Some of its steps, in the shape `[1, channels, steps]`.
    pub fn window(&self, steps: Range<usize>) -> ort::Result<Tensor<f32>> {
        Tensor::from_array(([1, self.channels(), steps.len()], self.slice(steps)))
    }
}

/// `range` with a margin at each side, as far as `0..limit` allows.
pub fn widened(range: &Range<usize>, margin: usize, limit: usize) -> Range<usize> {
    range.start.saturating_sub(margin)..range.end.saturating_add(margin).min(limit)
}
