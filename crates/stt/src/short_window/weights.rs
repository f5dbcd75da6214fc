//! Moves a model file's tensors into ggml, arranged for speed.

use riposte_native::ggml::{DataType, Role, Store, Tensor};

use super::fingerprint::Fingerprint;
use super::layers::{Attention, FeedForward, Linear, Memory, Norm};
use super::mel::patch_length;
use crate::SttError;
use crate::model::{HEAD_SIZE, ModelFile, Shape};

/// Repacked kernels take rows in groups of up to this many. Whisper's vocabulary is not a multiple.
const ROW_GROUP: usize = 32;

pub(super) struct Loader<'a> {
    file: &'a ModelFile,
    store: &'a mut Store,
    pub shape: Shape,
    /// Of everything read so far.
    pub fingerprint: Fingerprint,
}

impl<'a> Loader<'a> {
    pub fn new(file: &'a ModelFile, store: &'a mut Store) -> Self {
        let mut fingerprint = Fingerprint::default();
        fingerprint.add(&file.filters);
        Self { file, store, shape: file.shape, fingerprint }
    }

    pub fn attention(&mut self, name: &str, inputs: &[&str]) -> Result<Attention, SttError> {
        Ok(Attention {
            norm: self.norm(&format!("{name}_ln"))?,
            input: self.linear(name, inputs)?,
            output: self.linear(name, &["out"])?,
        })
    }

    pub fn feed_forward(&mut self, name: &str) -> Result<FeedForward, SttError> {
        Ok(FeedForward {
            norm: self.norm(&format!("{name}_ln"))?,
            up: self.linear(name, &["0"])?,
            down: self.linear(name, &["2"])?,
        })
    }

    pub fn norm(&mut self, name: &str) -> Result<Norm, SttError> {
        Ok(Norm {
            scale: self.table(&format!("{name}.weight"))?,
            shift: self.table(&format!("{name}.bias"))?,
        })
    }

    /// Stacks the layers `name.PART`, which share an input, so that one product computes them all.
    pub fn linear(&mut self, name: &str, parts: &[&str]) -> Result<Linear, SttError> {
        let (mut bytes, mut bias) = (Vec::new(), Vec::new());
        let (mut data_type, mut columns) = (DataType::F32, 0);
        for part in parts {
            let earlier = data_type;
            (data_type, [columns, ..]) = self.read(&format!("{name}.{part}.weight"), &mut bytes)?;
            if !bias.is_empty() && data_type != earlier {
                return Err(self.file.damaged(format!("the parts of {name} differ in type")));
            }
            bias.extend(match *part {
                "key" => vec![0.0; self.shape.width],
                _ => self.floats(&format!("{name}.{part}.bias"))?,
            });
        }
        let weights = self.store.add(data_type, [columns, bias.len()], Role::Projection)?;
        self.store.write(weights, &bytes);
        Ok(Linear { weights, bias: self.keep(DataType::F32, bias.len(), &bias)? })
    }

    /// F32 rows as wide as the model.
    pub fn table(&mut self, name: &str) -> Result<Tensor, SttError> {
        let values = self.floats(name)?;
        self.keep(DataType::F32, self.shape.width, &values)
    }

    /// The token embedding twice over: for looking tokens up, and repacked for scoring them.
    pub fn embedding(&mut self) -> Result<[Tensor; 2], SttError> {
        let mut bytes = Vec::new();
        let (data_type, [width, tokens, _]) =
            self.read("decoder.token_embedding.weight", &mut bytes)?;
        let rows = tokens.next_multiple_of(ROW_GROUP);
        bytes.resize(bytes.len() / tokens * rows, 0);
        let lookup = self.store.add(data_type, [width, rows], Role::General)?;
        let scores = self.store.add(data_type, [width, rows], Role::Projection)?;
        self.store.write(lookup, &bytes);
        self.store.write(scores, &bytes);
        Ok([lookup, scores])
    }

    /// The first convolution as a matrix over [`super::mel::Mel::patches`], bias included.
    pub fn first_convolution(&mut self) -> Result<Tensor, SttError> {
        let (mels, length) = (self.shape.mels, patch_length(self.shape.mels));
        let mut rows = self.kernels("encoder.conv1.weight", mels, length)?;
        for (row, bias) in rows.chunks_mut(length).zip(self.floats("encoder.conv1.bias")?) {
            row[3 * mels] = bias;
        }
        self.keep(DataType::F16, length, &rows)
    }

    /// The second convolution as a matrix over three outputs of the first, end to end.
    pub fn second_convolution(&mut self) -> Result<Linear, SttError> {
        let width = self.shape.width;
        let rows = self.kernels("encoder.conv2.weight", width, 3 * width)?;
        let weights = self.keep(DataType::F16, 3 * width, &rows)?;
        Ok(Linear { weights, bias: self.table("encoder.conv2.bias")? })
    }

    /// Room for the keys and values of `rows` positions.
    pub fn memory(&mut self, rows: usize) -> Result<Memory, SttError> {
        let heads = self.shape.heads;
        let mut add = || self.store.add(DataType::F16, [HEAD_SIZE, heads * rows], Role::General);
        Ok(Memory { tensors: [add()?, add()?], heads })
    }

    /// The same, for rows that attention may read, masked, before they have been written.
    pub fn zeroed_memory(&mut self, rows: usize) -> Result<Memory, SttError> {
        let memory = self.memory(rows)?;
        for tensor in memory.tensors {
            self.store.write(tensor, &vec![0; self.store.size(tensor)]);
        }
        Ok(memory)
    }

    /// Reorders each kernel from channel-major to tap-major, in a row of `length`.
    fn kernels(
        &mut self,
        name: &str,
        channels: usize,
        length: usize,
    ) -> Result<Vec<f32>, SttError> {
        let mut rows = vec![0.0; length * self.shape.width];
        for (row, kernel) in rows.chunks_mut(length).zip(self.floats(name)?.chunks(3 * channels)) {
            for (index, &weight) in kernel.iter().enumerate() {
                row[index % 3 * channels + index / 3] = weight;
            }
        }
        Ok(rows)
    }

    fn keep(
        &mut self,
        data_type: DataType,
        columns: usize,
        values: &[f32],
    ) -> Result<Tensor, SttError> {
        let tensor = self.store.add(data_type, [columns, values.len() / columns], Role::General)?;
        self.store.write_floats(tensor, values);
        Ok(tensor)
    }

    fn floats(&mut self, name: &str) -> Result<Vec<f32>, SttError> {
        let mut bytes = Vec::new();
        let (data_type, _) = self.read(name, &mut bytes)?;
        data_type.to_floats(&bytes).ok_or_else(|| self.file.damaged(format!("{name} is quantized")))
    }

    fn read(&mut self, name: &str, onto: &mut Vec<u8>) -> Result<(DataType, [usize; 3]), SttError> {
        let start = onto.len();
        let layout = self.file.read(name, onto)?;
        self.fingerprint.add(&onto[start..]);
        Ok(layout)
    }
}
