//! The tensors in a folder of safetensors, read from disk on demand.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::Metadata;
use serde::Deserialize;

use super::read_optional_json;
use crate::ModelError;
use crate::error::IoContext;

/// The limit that the safetensors format sets.
const MAX_HEADER_BYTES: u64 = 100_000_000;

struct Shard {
    path: PathBuf,
    file: File,
}

/// One tensor on disk.
#[derive(Clone)]
pub(super) struct Weights {
    name: String,
    shape: Vec<usize>,
    dtype: Dtype,
    shard: Rc<Shard>,
    offset: u64,
}

impl Weights {
    /// The values at `range` of the flattened tensor.
    pub fn read(&self, range: Range<usize>) -> Result<Vec<f32>, ModelError> {
        let width = self.dtype.bitsize() / 8;
        let mut bytes = vec![0; range.len() * width];
        let offset = self.offset + (range.start * width) as u64;
        self.shard.file.read_exact_at(&mut bytes, offset).doing("read", &self.shard.path)?;
        let pairs = bytes.as_chunks::<2>().0.iter();
        let values: Vec<f32> = match self.dtype {
            Dtype::BF16 => pairs.map(|pair| bf16::from_le_bytes(*pair).to_f32()).collect(),
            Dtype::F16 => pairs.map(|pair| f16::from_le_bytes(*pair).to_f32()).collect(),
            _ => bytes.as_chunks().0.iter().map(|quad| f32::from_le_bytes(*quad)).collect(),
        };
        if values.iter().all(|value| value.abs() <= f16::MAX.to_f32()) {
            return Ok(values);
        }
        let cause = format!(
            "{} holds values that are not numbers or exceed 65504; download it again",
            self.name
        );
        Err(ModelError::import(&self.shard.path, cause))
    }
}

/// The tensors that a conversion has yet to account for.
pub(super) struct Checkpoint {
    folder: PathBuf,
    /// By name, without the `model.` that only some checkpoints put first.
    tensors: BTreeMap<String, Weights>,
}

impl Checkpoint {
    pub fn open(folder: &Path) -> Result<Self, ModelError> {
        #[derive(Deserialize)]
        struct Index {
            weight_map: BTreeMap<String, String>,
        }
        let mut checkpoint = Self { folder: folder.into(), tensors: BTreeMap::new() };
        let shards: BTreeSet<String> = if folder.join("model.safetensors").exists() {
            ["model.safetensors".into()].into()
        } else if let Some(Index { weight_map }) =
            read_optional_json(folder, "model.safetensors.index.json")?
        {
            weight_map.into_values().collect()
        } else {
            let cause = "it has no model.safetensors or model.safetensors.index.json; download the safetensors weights";
            return Err(ModelError::import(folder, cause));
        };
        for name in shards {
            let path = folder.join(&name);
            if path.file_name() != Some(name.as_ref()) || !path.is_file() {
                return Err(ModelError::import(
                    folder,
                    format!("the shard {name} is not in it; download every shard"),
                ));
            }
            checkpoint.add_shard(path)?;
        }
        Ok(checkpoint)
    }

    fn add_shard(&mut self, path: PathBuf) -> Result<(), ModelError> {
        let file = File::open(&path).doing("open", &path)?;
        let file_bytes = file.metadata().doing("open", &path)?.len();
        let damaged = |what: &str| ModelError::import(&path, format!("{what}; download it again"));
        let mut prefix = [0; 8];
        file.read_exact_at(&mut prefix, 0).map_err(|_| damaged("it is cut short"))?;
        if &prefix == b"version " {
            return Err(ModelError::import(
                &path,
                "it is only a Git LFS pointer; run `git lfs pull` in its folder",
            ));
        }
        let header_bytes = u64::from_le_bytes(prefix);
        if header_bytes > MAX_HEADER_BYTES {
            return Err(damaged("it is not a safetensors file"));
        }
        let mut header = vec![0; header_bytes as usize];
        file.read_exact_at(&mut header, 8).map_err(|_| damaged("it is cut short"))?;
        // Parsing also checks that the tensors tile the data, each with the size that its shape implies.
        let metadata: Metadata = serde_json::from_slice(&header)
            .map_err(|error| damaged(&format!("its header is invalid ({error})")))?;
        let data_start = 8 + header_bytes;
        if file_bytes.saturating_sub(data_start) < metadata.data_len() as u64 {
            return Err(damaged("it is cut short"));
        }
        let shard = Rc::new(Shard { path: path.clone(), file });
        for (name, info) in metadata.tensors() {
            let key = name.strip_prefix("model.").unwrap_or(&name).to_owned();
            let offset = data_start + info.data_offsets.0 as u64;
            let shape = info.shape.clone();
            let weights = Weights { name, shape, dtype: info.dtype, shard: shard.clone(), offset };
            if let Some(twin) = self.tensors.insert(key, weights) {
                return Err(damaged(&format!("{} is stored twice", twin.name)));
            }
        }
        Ok(())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    /// Claims the tensor `name`, which must have `shape` and hold floats.
    pub fn take(&mut self, name: &str, shape: &[usize]) -> Result<Weights, ModelError> {
        let cause = match self.tensors.remove(name) {
            None => format!(
                "the tensor {name} is missing; check that config.json belongs with these weights"
            ),
            Some(Weights { dtype, .. })
                if !matches!(dtype, Dtype::BF16 | Dtype::F16 | Dtype::F32) =>
            {
                format!(
                    "{name} is stored as {dtype:?}; import the original BF16, F16 or F32 weights"
                )
            }
            Some(weights) if weights.shape != shape => format!(
                "{name} has shape {:?} where config.json implies {shape:?}; check that they belong together",
                weights.shape
            ),
            Some(weights) => return Ok(weights),
        };
        Err(ModelError::import(&self.folder, cause))
    }

    /// Gives a Granite 4 layer's feed-forward tensors Llama's names. Its first holds the gate's
    /// rows and then the up projection's.
    pub fn unfuse_shared_mlp(
        &mut self,
        layer: u16,
        [inner, width]: [usize; 2],
    ) -> Result<(), ModelError> {
        let name = |part: &str| format!("layers.{layer}.{part}.weight");
        if !self.contains(&name("shared_mlp.input_linear")) {
            return Ok(());
        }
        let both = self.take(&name("shared_mlp.input_linear"), &[2 * inner, width])?;
        let down = self.take(&name("shared_mlp.output_linear"), &[width, inner])?;
        let gate = Weights { shape: vec![inner, width], ..both };
        let gate_bytes = (inner * width * gate.dtype.bitsize() / 8) as u64;
        let up = Weights { offset: gate.offset + gate_bytes, ..gate.clone() };
        for (part, weights) in
            [("mlp.gate_proj", gate), ("mlp.up_proj", up), ("mlp.down_proj", down)]
        {
            self.tensors.insert(name(part), weights);
        }
        Ok(())
    }

    /// Fails if a tensor is left that is not `redundant`: without it the model would be a different one.
    pub fn finish(self, redundant: impl Fn(&str) -> bool) -> Result<(), ModelError> {
        match self.tensors.keys().find(|name| !redundant(name)) {
            None => Ok(()),
            Some(name) => {
                let cause = format!(
                    "its architecture has no place for the tensor {name}; use a ready-made ggml or GGUF file"
                );
                Err(ModelError::import(&self.folder, cause))
            }
        }
    }
}
