//! Looks over a GGUF file before llama.cpp does.
//!
//! llama.cpp reports every refusal as a null pointer, and meets some damage with an assertion that
//! would end the process.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use riposte_native::weights::GgufReader as Reader;

use crate::LlmError;

/// `LLAMA_MAX_LAYERS`, which llama.cpp asserts.
const MAX_LAYERS: u64 = 512;

/// Checks that `path` holds a whole text-generating model, and returns its architecture's name.
pub fn inspect(path: &Path) -> Result<String, LlmError> {
    let wrong_kind = |reason| LlmError::WrongKind { path: path.into(), reason };
    let damaged = |reason| LlmError::Damaged { path: path.into(), reason };
    let failed = |cause: io::Error| match cause.kind() {
        ErrorKind::UnexpectedEof => damaged("it is cut short"),
        ErrorKind::InvalidData => damaged("its header is corrupt"),
        _ => LlmError::Unreadable { path: path.into(), cause },
    };

    let metadata = path.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(wrong_kind(
            "it is not a file (`riposte models import` converts a safetensors folder)",
        ));
    }
    let file = File::open(path).map_err(failed)?;
    let mut reader = Reader::new(&file);
    match &reader.bytes(4).map_err(failed)?[..] {
        b"GGUF" => {}
        b"lmgg" => return Err(wrong_kind("it is a ggml file, such as a Whisper model")),
        _ => return Err(wrong_kind("it is not in the GGUF format")),
    }
    if !matches!(reader.number(4).map_err(failed)?, 2 | 3) {
        return Err(wrong_kind("its GGUF version is neither 2 nor 3"));
    }
    let header = Header::read(&mut reader).map_err(failed)?;
    if header.last_tensor_start > metadata.len() {
        return Err(damaged("it is cut short"));
    }

    let text = |key: &str| header.texts.get(key).map(String::as_str);
    let architecture =
        text("general.architecture").ok_or_else(|| wrong_kind("it names no architecture"))?;
    let number = |key: &str| header.numbers.get(&format!("{architecture}.{key}")).copied();
    if text("general.type").is_some_and(|kind| kind != "model") {
        return Err(wrong_kind("it is an add-on to a model, such as an adapter or a projector"));
    }
    if header.tokens.is_empty()
        || matches!(text("tokenizer.ggml.model"), None | Some("no_vocab" | "none"))
    {
        return Err(wrong_kind("it has no vocabulary"));
    }
    if number("attention.causal") == Some(0)
        || number("pooling_type") > Some(0)
        || architecture.starts_with("t5")
    {
        return Err(wrong_kind("it is an embedding or encoder model"));
    }
    if !number("block_count").is_some_and(|layers| (1..=MAX_LAYERS).contains(&layers)) {
        return Err(damaged("its number of layers is impossible"));
    }
    let mut seen = HashSet::with_capacity(header.tokens.len());
    if !header.tokens.iter().all(|token| token.is_empty() || seen.insert(token)) {
        return Err(damaged("its vocabulary lists a token twice"));
    }
    Ok(architecture.into())
}

#[derive(Default)]
struct Header {
    texts: HashMap<String, String>,
    /// The bits of every scalar, whatever its type.
    numbers: HashMap<String, u64>,
    tokens: Vec<Vec<u8>>,
    /// In bytes from the start of the file, not counting alignment.
    last_tensor_start: u64,
}

impl Header {
    fn read(reader: &mut Reader) -> io::Result<Self> {
        let mut header = Self::default();
        let tensors = reader.number(8)?;
        let keys = reader.number(8)?;
        for _ in 0..keys {
            let key = String::from_utf8(reader.string()?).map_err(|_| ErrorKind::InvalidData)?;
            match reader.number(4)? {
                Reader::STRING => {
                    _ = header.texts.insert(key, String::from_utf8_lossy(&reader.string()?).into())
                }
                Reader::ARRAY if key == "tokenizer.ggml.tokens" => {
                    array(reader, |token| header.tokens.push(token))?
                }
                Reader::ARRAY => array(reader, drop)?,
                scalar => _ = header.numbers.insert(key, reader.scalar(scalar)?),
            }
        }
        let mut last_offset = 0;
        for _ in 0..tensors {
            let _name = reader.string()?;
            let dimensions = reader.number(4)?;
            reader.bytes(dimensions * 8 + 4)?; // Its shape and type.
            last_offset = reader.number(8)?.max(last_offset);
        }
        header.last_tensor_start = reader.position()?.saturating_add(last_offset);
        Ok(header)
    }
}

fn array(reader: &mut Reader, mut each_string: impl FnMut(Vec<u8>)) -> io::Result<()> {
    match (reader.number(4)?, reader.number(8)?) {
        (Reader::STRING, count) => {
            for _ in 0..count {
                each_string(reader.string()?);
            }
            Ok(())
        }
        (scalar, count) => reader.scalars(scalar, count).map(drop),
    }
}
