//! Checks a model file from end to end, so that no native code ever meets a malformed one.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use riposte_native::ggml::DataType;

use super::{Shape, Vocabulary};
use crate::SttError;

/// Frequency bins of Whisper's 400-sample Fourier transform.
const BINS: usize = 201;
/// Far above the longest token and the longest tensor name, in bytes.
const MAX_STRING: usize = 1024;

/// An open model file in which every tensor is present, whole and of the right shape.
pub(crate) struct ModelFile {
    pub shape: Shape,
    pub vocabulary: Vocabulary,
    /// The mel filters in F32: a row for each band, a column for each frequency bin.
    pub filters: Vec<u8>,
    path: PathBuf,
    file: File,
    tensors: HashMap<String, Entry>,
}

struct Entry {
    data_type: DataType,
    dimensions: [usize; 3],
    offset: u64,
    bytes: usize,
}

enum Fault {
    Io(io::Error),
    WrongKind(&'static str),
    Damaged(String),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => damaged("it is cut short"),
            _ => Self::Io(error),
        }
    }
}

impl Fault {
    fn about(self, path: &Path) -> SttError {
        let path = path.to_owned();
        match self {
            Self::Io(cause) => SttError::Unreadable { path, cause },
            Self::WrongKind(found) => SttError::WrongKind { path, found },
            Self::Damaged(fault) => SttError::Damaged { path, fault },
        }
    }
}

fn damaged(fault: impl Into<String>) -> Fault {
    Fault::Damaged(fault.into())
}

impl ModelFile {
    pub fn open(path: &Path) -> Result<Self, SttError> {
        Self::parse(path).map_err(|fault| fault.about(path))
    }

    /// Appends a tensor's bytes to `onto`, and returns its type and dimensions. `name` must be one
    /// of [`Shape::tensors`].
    pub fn read(&self, name: &str, onto: &mut Vec<u8>) -> Result<(DataType, [usize; 3]), SttError> {
        let (entry, start) = (&self.tensors[name], onto.len());
        onto.resize(start + entry.bytes, 0);
        let read = self.file.read_exact_at(&mut onto[start..], entry.offset);
        read.map_err(|error| Fault::from(error).about(&self.path))?;
        Ok((entry.data_type, entry.dimensions))
    }

    /// The error for a fault found in this file's contents.
    pub fn damaged(&self, fault: String) -> SttError {
        Fault::Damaged(fault).about(&self.path)
    }

    fn parse(path: &Path) -> Result<Self, Fault> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(Fault::WrongKind(if metadata.is_dir() {
                "a folder"
            } else {
                "a device or pipe"
            }));
        }
        let mut reader = Reader(BufReader::new(File::open(path)?));
        match reader.bytes(4)?.as_slice() {
            b"lmgg" => {}
            b"GGUF" => return Err(Fault::WrongKind("a GGUF file")),
            _ => return Err(Fault::WrongKind("some other kind of file")),
        }
        let shape = Shape::from_header(reader.numbers()?)
            .ok_or_else(|| damaged("its header holds sizes that no Whisper has"))?;
        let [_weight_type, mels, bins] = reader.numbers()?;
        if (mels, bins) != (shape.mels, BINS) {
            return Err(damaged("its mel filters do not match its header"));
        }
        let filters = reader.bytes(mels * bins * 4)?;
        let vocabulary = reader.vocabulary(&shape)?;
        let tensors = reader.tensors(&shape, metadata.len())?;
        Ok(Self {
            shape,
            vocabulary,
            filters,
            path: path.into(),
            file: reader.0.into_inner(),
            tensors,
        })
    }
}

struct Reader(BufReader<File>);

impl Reader {
    fn bytes(&mut self, count: usize) -> Result<Vec<u8>, Fault> {
        let mut bytes = vec![0; count];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn numbers<const N: usize>(&mut self) -> Result<[usize; N], Fault> {
        let mut words = [[0; 4]; N];
        self.0.read_exact(words.as_flattened_mut())?;
        Ok(words.map(|word| u32::from_le_bytes(word) as usize))
    }

    fn string(&mut self, length: usize) -> Result<Vec<u8>, Fault> {
        if length > MAX_STRING {
            return Err(damaged("a token or a tensor's name is impossibly long"));
        }
        self.bytes(length)
    }

    fn vocabulary(&mut self, shape: &Shape) -> Result<Vocabulary, Fault> {
        let [count] = self.numbers()?;
        let pieces = (0..count.min(shape.tokens))
            .map(|_| self.numbers().and_then(|[length]| self.string(length)))
            .collect::<Result<_, _>>()?;
        Vocabulary::new(pieces, shape.tokens).ok_or_else(|| damaged("its vocabulary is incomplete"))
    }

    fn tensors(&mut self, shape: &Shape, file_size: u64) -> Result<HashMap<String, Entry>, Fault> {
        let mut found = HashMap::new();
        let mut expected: HashMap<_, _> = shape.tensors().into_iter().collect();
        while !expected.is_empty() {
            let [rank, name_length, type_id] = self.numbers()?;
            let mut dimensions = [1; 3];
            let listed =
                dimensions.get_mut(..rank).ok_or_else(|| damaged("a tensor is garbled"))?;
            for dimension in listed {
                [*dimension] = self.numbers()?;
            }
            let name = String::from_utf8_lossy(&self.string(name_length)?).into_owned();
            if expected.remove(&name) != Some(dimensions) {
                return Err(damaged(format!("the tensor {name:?} does not fit its header")));
            }
            let (data_type, row_bytes) = DataType::of_weights(type_id as u32)
                .and_then(|data_type| Some((data_type, data_type.row_bytes(dimensions[0])?)))
                .ok_or_else(|| damaged(format!("the tensor {name:?} has an unknown type")))?;
            let (offset, bytes) =
                (self.0.stream_position()?, row_bytes * dimensions[1] * dimensions[2]);
            self.0.seek_relative(bytes as i64)?;
            found.insert(name, Entry { data_type, dimensions, offset, bytes });
        }
        match self.0.stream_position()?.cmp(&file_size) {
            std::cmp::Ordering::Equal => Ok(found),
            std::cmp::Ordering::Greater => Err(damaged("it is cut short")),
            std::cmp::Ordering::Less => Err(damaged("it goes on after its last tensor")),
        }
    }
}
