//! One tensor of the output, and the streaming of its values into their stored form.

use std::ops::Range;

use half::f16;
use half::slice::HalfFloatSliceExt;
use riposte_native::weights::TensorType;

use super::adapter::LowRank;
use super::checkpoint::Weights;
use crate::ModelError;

/// Values converted at a time: 1 MiB of floats, which stays in cache through every step.
const PIECE_VALUES: usize = 1 << 18;

pub(super) enum Values {
    Stored(Weights),
    /// Query or key weights, in heads of this many rows. Transformers rotates row `i` of a head with
    /// row `i + half`; llama.cpp's `llama` architecture rotates neighbours, so the halves are interleaved.
    Rotary(Weights, usize),
    Adapted(Weights, LowRank),
    Computed(Vec<f32>),
}

pub(super) struct Tensor {
    pub name: String,
    /// Outermost first. No length is zero, and rows fit `stored_as`.
    pub shape: Vec<usize>,
    pub stored_as: TensorType,
    pub values: Values,
}

impl Tensor {
    pub fn stored_bytes(&self) -> usize {
        self.len() / self.row_len() * self.stored_as.row_bytes(self.row_len())
    }

    /// The stored bytes, piece by piece.
    pub fn encode(&self) -> impl Iterator<Item = Result<Vec<u8>, ModelError>> {
        let piece_len = match self.values {
            Values::Rotary(_, head_rows) => self.len() / self.shape[0] * head_rows,
            _ => PIECE_VALUES.next_multiple_of(self.row_len()),
        };
        (0..self.len()).step_by(piece_len).map(move |start| {
            let mut values = self.read(start..self.len().min(start + piece_len))?;
            if !matches!(self.stored_as, TensorType::F32 | TensorType::F16) {
                // The usual tools quantize from an F16 file. Doing likewise gives the same bytes.
                let mut halves = vec![f16::ZERO; values.len()];
                halves.convert_from_f32_slice(&values);
                halves.convert_to_f32_slice(&mut values);
            }
            Ok(self.stored_as.encode(&values, self.row_len()))
        })
    }

    fn read(&self, range: Range<usize>) -> Result<Vec<f32>, ModelError> {
        match &self.values {
            Values::Stored(weights) => weights.read(range),
            Values::Computed(values) => Ok(values[range].to_vec()),
            Values::Adapted(weights, change) => {
                let mut values = weights.read(range.clone())?;
                change.add_to(&mut values, range);
                Ok(values)
            }
            Values::Rotary(weights, head_rows) => {
                let head = weights.read(range)?;
                let width = head.len() / head_rows;
                let (first, second) = head.split_at(head.len() / 2);
                let pairs = first.chunks(width).zip(second.chunks(width));
                Ok(pairs.flat_map(|(a, b)| [a, b]).flatten().copied().collect())
            }
        }
    }

    fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// A vector is always floats, so it can be cut anywhere.
    fn row_len(&self) -> usize {
        match self.shape[..] {
            [_, .., last] => last,
            _ => 1,
        }
    }
}
