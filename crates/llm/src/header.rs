//! Looks over a GGUF file before llama.cpp does.
//!
//! llama.cpp reports every refusal as a null pointer, and meets some damage with an assertion that
//! would end the process.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek};
use std::path::Path;

use crate::LlmError;

/// `LLAMA_MAX_LAYERS`, which llama.cpp asserts.
const MAX_LAYERS: u64 = 512;
/// Far above the longest chat templates, so that a damaged length allocates little.
const MAX_STRING_BYTES: u64 = 1 << 26;
const STRING: u64 = 8;
const ARRAY: u64 = 9;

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
    let mut reader = Reader(BufReader::new(File::open(path).map_err(failed)?));
    match &reader.bytes(4).map_err(failed)?[..] {
        b"GGUF" => {}
        b"lmgg" => return Err(wrong_kind("it is a ggml file, such as a Whisper model")),
        _ => return Err(wrong_kind("it is not in the GGUF format")),
    }
    if !matches!(reader.number(4).map_err(failed)?, 2 | 3) {
        return Err(wrong_kind("its GGUF version is neither 2 nor 3"));
    }
    let header = reader.header().map_err(failed)?;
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

struct Reader(BufReader<File>);

impl Reader {
    fn header(&mut self) -> io::Result<Header> {
        let mut header = Header::default();
        let (tensors, keys) = (self.number(8)?, self.number(8)?);
        for _ in 0..keys {
            let key = String::from_utf8(self.string()?).map_err(|_| ErrorKind::InvalidData)?;
            match self.number(4)? {
                STRING => {
                    _ = header.texts.insert(key, String::from_utf8_lossy(&self.string()?).into())
                }
                ARRAY if key == "tokenizer.ggml.tokens" => {
                    self.array(|token| header.tokens.push(token))?
                }
                ARRAY => self.array(drop)?,
                scalar => _ = header.numbers.insert(key, self.number(width(scalar)?)?),
            }
        }
        let mut last_offset = 0;
        for _ in 0..tensors {
            let (_name, dimensions) = (self.string()?, self.number(4)?);
            self.skip(dimensions * 8 + 4)?; // Its shape and type.
            last_offset = self.number(8)?.max(last_offset);
        }
        header.last_tensor_start = self.0.stream_position()?.saturating_add(last_offset);
        Ok(header)
    }

    fn array(&mut self, mut each_string: impl FnMut(Vec<u8>)) -> io::Result<()> {
        match (self.number(4)?, self.number(8)?) {
            (STRING, count) if count < MAX_STRING_BYTES => {
                (0..count).try_for_each(|_| self.string().map(&mut each_string))
            }
            (scalar, count) => self.skip(count.saturating_mul(width(scalar)? as u64)),
        }
    }

    fn string(&mut self) -> io::Result<Vec<u8>> {
        match self.number(8)? {
            length @ ..MAX_STRING_BYTES => self.bytes(length as usize),
            _ => Err(ErrorKind::InvalidData.into()),
        }
    }

    fn bytes(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; count];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn number(&mut self, width: usize) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.0.read_exact(&mut bytes[..width])?;
        Ok(u64::from_le_bytes(bytes))
    }

    fn skip(&mut self, bytes: u64) -> io::Result<()> {
        self.0.seek_relative(u32::try_from(bytes).map_err(|_| ErrorKind::InvalidData)?.into())
    }
}

/// The size in bytes of one of GGUF's scalar types.
fn width(scalar: u64) -> io::Result<usize> {
    match scalar {
        0 | 1 | 7 => Ok(1),
        2 | 3 => Ok(2),
        4..=6 => Ok(4),
        10..=12 => Ok(8),
        _ => Err(ErrorKind::InvalidData.into()),
    }
}
