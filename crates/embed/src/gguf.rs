//! Reading a GGUF file. Nothing in it is trusted, since ggml aborts on sizes that disagree.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use riposte_native::ggml::{DataType, Role, Store, Tensor};
use riposte_native::weights::GgufReader as Reader;

use crate::error::BertError;

const DEFAULT_ALIGNMENT: usize = 32;

/// Strings laid end to end, which takes far less memory than allocating each.
#[derive(Clone, Default)]
pub struct Strings {
    pub bytes: Vec<u8>,
    pub spans: Vec<Range<u32>>,
}

enum Value {
    /// The bits of a number or a flag.
    Scalar(u64),
    /// A string, or an array of numbers.
    Bytes(Vec<u8>),
    Strings(Strings),
}

struct Description {
    /// Innermost first.
    shape: Vec<u64>,
    data_type: u32,
    offset: u64,
}

/// A tensor that is known to lie within the file.
#[derive(Clone, Copy)]
pub struct StoredTensor {
    pub data_type: DataType,
    /// `[columns, rows]`.
    pub shape: [usize; 2],
    start: u64,
    row_bytes: usize,
}

impl StoredTensor {
    pub fn read(&self, file: &File, rows: Range<usize>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; rows.len() * self.row_bytes];
        file.read_exact_at(&mut bytes, self.start + (rows.start * self.row_bytes) as u64)?;
        Ok(bytes)
    }

    pub fn floats(&self, file: &File, rows: Range<usize>) -> io::Result<Vec<f32>> {
        Ok(self.data_type.dequantize(&self.read(file, rows)?))
    }
}

pub struct Gguf {
    pub file: File,
    values: HashMap<Vec<u8>, Value>,
    tensors: HashMap<Vec<u8>, Description>,
    /// Where the tensors' bytes lie in the file.
    data: Range<u64>,
}

impl Gguf {
    pub fn open(path: &Path) -> Result<Self, BertError> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(BertError::WrongKind("it is not a file"));
        }
        let file = File::open(path)?;
        let mut reader = Reader::new(&file);
        if reader.bytes(4)? != b"GGUF" || !matches!(reader.number(4)?, 2 | 3) {
            return Err(BertError::WrongKind("it is not in version 2 or 3 of the GGUF format"));
        }
        let tensors = reader.number(8)?;
        let keys = reader.number(8)?;
        let values: io::Result<_> =
            (0..keys).map(|_| Ok((reader.string()?, value(&mut reader)?))).collect();
        let values = values?;
        let tensors: io::Result<_> =
            (0..tensors).map(|_| Ok((reader.string()?, description(&mut reader)?))).collect();
        let data = reader.position()?..metadata.len();

        let mut gguf = Self { file, values, tensors: tensors?, data };
        let alignment = gguf.number("general.alignment").unwrap_or(DEFAULT_ALIGNMENT);
        let aligned = gguf.data.start.checked_next_multiple_of(alignment as u64);
        gguf.data.start = aligned.ok_or_else(|| BertError::invalid("general.alignment"))?;
        Ok(gguf)
    }

    pub fn is_t5(&self) -> bool {
        self.bytes("general.architecture") == Some(b"t5")
    }

    /// A whole number, or 0 or 1 for a flag.
    pub fn number(&self, key: &str) -> Option<usize> {
        match self.values.get(key.as_bytes())? {
            Value::Scalar(bits) => u32::try_from(*bits).ok().map(|number| number as usize),
            _ => None,
        }
    }

    /// A whole number that must be there, and above zero.
    pub fn size(&self, key: &str) -> Result<usize, BertError> {
        self.number(key).filter(|&size| size > 0).ok_or_else(|| BertError::invalid(key))
    }

    pub fn float(&self, key: &str) -> Option<f32> {
        self.number(key).map(|bits| f32::from_bits(bits as u32))
    }

    /// A string, or the little-endian elements of an array.
    pub fn bytes(&self, key: &str) -> Option<&[u8]> {
        match self.values.get(key.as_bytes())? {
            Value::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn strings(&self, key: &str) -> Option<&Strings> {
        match self.values.get(key.as_bytes())? {
            Value::Strings(strings) => Some(strings),
            _ => None,
        }
    }

    /// Copies the matrix `name`, of `[inputs, outputs]`, into a session.
    pub fn projection(
        &self,
        name: &str,
        shape: [usize; 2],
        store: &mut Store,
    ) -> Result<Tensor, BertError> {
        let stored = self.tensor(name, shape)?;
        let tensor = store.add(stored.data_type, shape, Role::Projection)?;
        store.write(tensor, &stored.read(&self.file, 0..shape[1])?);
        Ok(tensor)
    }

    /// Copies the vector `name` into a session.
    pub fn vector(
        &self,
        name: &str,
        length: usize,
        store: &mut Store,
    ) -> Result<Tensor, BertError> {
        let values = self.tensor(name, [length, 1])?.floats(&self.file, 0..1)?;
        let tensor = store.add(DataType::F32, [length, 1], Role::General)?;
        store.write_floats(tensor, &values);
        Ok(tensor)
    }

    pub fn has_tensor(&self, name: &str) -> bool {
        self.tensors.contains_key(name.as_bytes())
    }

    /// The tensor `name`, which must have `shape`. A vector is one row.
    pub fn tensor(&self, name: &str, shape: [usize; 2]) -> Result<StoredTensor, BertError> {
        let invalid = || BertError::invalid(name);
        let found = self.tensors.get(name.as_bytes()).ok_or_else(invalid)?;
        let [columns, rows] = shape.map(|length| length as u64);
        if found.shape != [columns, rows] && (found.shape != [columns] || rows != 1) {
            return Err(invalid());
        }
        let data_type = DataType::of_weights(found.data_type)
            .ok_or(BertError::WrongKind("its weights are not F32, F16, Q4 to Q8 or K-quants"))?;
        let row_bytes = data_type.row_bytes(shape[0]).ok_or_else(invalid)?;
        let start = self.data.start.saturating_add(found.offset);
        if start.saturating_add(rows.saturating_mul(row_bytes as u64)) > self.data.end {
            return Err(io::Error::from(ErrorKind::UnexpectedEof).into());
        }
        Ok(StoredTensor { data_type, shape, start, row_bytes })
    }
}

fn value(reader: &mut Reader) -> io::Result<Value> {
    Ok(match reader.number(4)? {
        Reader::STRING => Value::Bytes(reader.string()?),
        Reader::ARRAY => match (reader.number(4)?, reader.number(8)?) {
            (Reader::STRING, count) => Value::Strings(strings(reader, count)?),
            (scalar, count) => Value::Bytes(reader.scalars(scalar, count)?),
        },
        scalar => Value::Scalar(reader.scalar(scalar)?),
    })
}

fn description(reader: &mut Reader) -> io::Result<Description> {
    let shape = (0..reader.number(4)?).map(|_| reader.number(8)).collect::<io::Result<_>>()?;
    Ok(Description { shape, data_type: reader.number(4)? as u32, offset: reader.number(8)? })
}

fn strings(reader: &mut Reader, count: u64) -> io::Result<Strings> {
    let mut strings = Strings::default();
    for _ in 0..count {
        let start = strings.bytes.len() as u32;
        strings.bytes.extend(reader.string()?);
        strings.spans.push(start..strings.bytes.len() as u32);
    }
    Ok(strings)
}
