//! The reader's low-rank adapter (LoRA), which crates/documents/fit/reader.py fits.
//!
//! It is added to the weights before they are quantized, as much of it is smaller than one step of
//! theirs. A new adapter therefore needs a new id in the catalogue.

use std::ops::Range;

use half::f16;
use safetensors::SafeTensors;

const FILE: &[u8] = include_bytes!("../../../../models/adapters/reader-1.safetensors");

pub(super) struct Adapter(SafeTensors<'static>);

/// The change to one matrix, which is `b` times `a`.
pub(super) struct LowRank {
    /// A row of the matrix's inputs for each rank.
    a: Vec<f32>,
    /// A row of ranks for each of its outputs.
    b: Vec<f32>,
    /// That of the matrix, outputs first.
    pub shape: [usize; 2],
}

impl Adapter {
    pub fn reader() -> Self {
        Self(SafeTensors::deserialize(FILE).expect("reader.py wrote it"))
    }

    /// `module` is as Transformers names it.
    pub fn change_to(&self, module: &str) -> Option<LowRank> {
        let a = self.0.tensor(&format!("{module}.lora_A.weight")).ok()?;
        let b = self.0.tensor(&format!("{module}.lora_B.weight")).ok()?;
        let shape = [b.shape()[0], a.shape()[1]];
        Some(LowRank { a: floats(a.data()), b: floats(b.data()), shape })
    }
}

impl LowRank {
    /// `values` are whole rows, at `range` of the flattened matrix.
    pub fn add_to(&self, values: &mut [f32], range: Range<usize>) {
        let [outputs, inputs] = self.shape;
        let mixes = self.b.chunks(self.b.len() / outputs).skip(range.start / inputs);
        for (row, mix) in values.chunks_mut(inputs).zip(mixes) {
            for (share, direction) in mix.iter().zip(self.a.chunks(inputs)) {
                for (value, step) in row.iter_mut().zip(direction) {
                    *value += share * step;
                }
            }
        }
    }
}

fn floats(halves: &[u8]) -> Vec<f32> {
    halves.as_chunks().0.iter().map(|pair| f16::from_le_bytes(*pair).to_f32()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_rows_get_their_own_part_of_the_product() {
        let a = vec![1.0, 2.0, 10.0, 20.0];
        let change = LowRank { a, b: vec![9.0, 9.0, 1.0, 0.0, 2.0, -1.0], shape: [3, 2] };
        let mut values = [0.5; 4];
        change.add_to(&mut values, 2..6);
        assert_eq!(values, [1.5, 2.5, -7.5, -15.5]);
    }
}
