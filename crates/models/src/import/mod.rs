//! Converting Hugging Face safetensors into the files that whisper.cpp and llama.cpp load.
//!
//! Everything but the weights' values is checked while planning, before a byte is written. The
//! weights then stream through a few rows at a time.

mod adapter;
mod bert;
mod checkpoint;
mod granite;
mod llama;
mod mel;
mod rope;
mod t5;
mod tensor;
mod tokenizer;
mod whisper;

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;
use std::str::FromStr;

use riposte_native::weights::{GgufHeader, TensorType};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use self::tensor::Tensor;
use crate::error::IoContext;
use crate::{Kind, ModelError, Progress};

/// How an imported model's large matrices are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Quantization {
    /// 4.5 bits a weight, and the fastest on a CPU.
    Q4_0,
    /// 5.5 bits a weight.
    Q5_0,
    /// 8.5 bits a weight.
    Q8_0,
    /// 16 bits a weight.
    F16,
}

impl Quantization {
    /// The version of ggml's block layouts, which both file formats record.
    const LAYOUT_VERSION: u32 = 2;

    fn tensor_type(self) -> TensorType {
        match self {
            Self::Q4_0 => TensorType::Q4_0,
            Self::Q5_0 => TensorType::Q5_0,
            Self::Q8_0 => TensorType::Q8_0,
            Self::F16 => TensorType::F16,
        }
    }

    /// `ggml_ftype` and `llama_ftype`, which agree on these.
    fn file_type(self) -> u32 {
        match self {
            Self::F16 => 1,
            Self::Q4_0 => 2,
            Self::Q8_0 => 7,
            Self::Q5_0 => 8,
        }
    }
}

impl FromStr for Quantization {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "q4_0" => Ok(Self::Q4_0),
            "q5_0" => Ok(Self::Q5_0),
            "q8_0" => Ok(Self::Q8_0),
            "f16" => Ok(Self::F16),
            _ => Err(format!("`{name}` is not a quantization; use q4_0, q5_0, q8_0 or f16")),
        }
    }
}

/// A checked plan for one model file.
pub(crate) struct Conversion {
    /// Speech to text is written in whisper.cpp's format, and the others as GGUF.
    kind: Kind,
    /// Everything before the first tensor.
    header: Vec<u8>,
    tensors: Vec<Tensor>,
}

impl Conversion {
    pub fn plan(folder: &Path, quantization: Option<Quantization>) -> Result<Self, ModelError> {
        #[derive(Deserialize)]
        struct Config {
            model_type: String,
        }
        if !folder.metadata().doing("open", folder)?.is_dir() {
            let fix = "name the folder that holds config.json and the safetensors";
            return Err(ModelError::import(folder, fix));
        }
        let Config { model_type } = read_json(folder, "config.json")?;
        // Q4_0 moves a small embedder's vectors noticeably.
        let is_sensitive = matches!(&model_type[..], "bert" | "t5");
        let usual = if is_sensitive { Quantization::Q8_0 } else { Quantization::Q4_0 };
        let quantization = quantization.unwrap_or(usual);
        match model_type.as_str() {
            "whisper" => whisper::plan(folder, quantization),
            "llama" | "mistral" => llama::plan(folder, "llama", quantization),
            "qwen2" | "qwen3" => llama::plan(folder, &model_type, quantization),
            "granite" | "granitemoehybrid" => llama::plan(folder, "granite", quantization),
            "t5" => t5::plan(folder, quantization),
            "bert" => bert::plan(folder, quantization),
            other => Err(ModelError::import(
                folder,
                format!(
                    "its model_type is {other:?}, and only whisper, llama, mistral, qwen2, qwen3, granite, t5 and bert are converted; \
                     use a GGUF file of it instead"
                ),
            )),
        }
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn file_name(&self) -> &'static str {
        if self.kind == Kind::Stt { "model.bin" } else { "model.gguf" }
    }

    pub fn write(&self, path: &Path, progress: &mut dyn FnMut(Progress)) -> Result<(), ModelError> {
        let mut file = BufWriter::new(File::create(path).doing("create", path)?);
        let mut put = |bytes: &[u8]| file.write_all(bytes).doing("write", path);
        let total = self.tensors.iter().map(|tensor| tensor.stored_bytes() as u64).sum();
        let mut done = 0;
        put(&self.header)?;
        for tensor in &self.tensors {
            if self.kind == Kind::Stt {
                put(&whisper::tensor_header(tensor))?;
            }
            for piece in tensor.encode() {
                let piece = piece?;
                put(&piece)?;
                done += piece.len() as u64;
                progress(Progress { label: "converting", done, total });
            }
            if self.kind != Kind::Stt {
                put(GgufHeader::padding(tensor.stored_bytes()))?;
            }
        }
        file.flush().doing("write", path)
    }
}

fn read_json<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<T, ModelError> {
    let missing = || {
        let cause = format!("it has no {name}; copy that from the model's repository");
        ModelError::import(folder, cause)
    };
    read_optional_json(folder, name)?.ok_or_else(missing)
}

fn read_optional_json<T: DeserializeOwned>(
    folder: &Path,
    name: &str,
) -> Result<Option<T>, ModelError> {
    let path = folder.join(name);
    let json = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.doing("read", &path)?,
    };
    serde_json::from_slice(&json).map_err(|error| {
        ModelError::import(&path, format!("{error}; compare it with the model's repository"))
    })
}
