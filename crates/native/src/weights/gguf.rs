//! The header of a GGUF version 3 file. Tensor data is streamed after it, so no model is held in memory.

use super::TensorType;

/// GGUF's default alignment of tensor data, in bytes.
const ALIGNMENT: usize = 32;

const U8: u32 = 0;
const U32: u32 = 4;
const I32: u32 = 5;
const F32: u32 = 6;
const BOOL: u32 = 7;
const STRING: u32 = 8;
const ARRAY: u32 = 9;

/// A metadata value.
#[derive(Clone, Copy, Debug)]
pub enum GgufValue<'a> {
    U32(u32),
    F32(f32),
    Bool(bool),
    String(&'a str),
    Bytes(&'a [u8]),
    I32s(&'a [i32]),
    F32s(&'a [f32]),
    Strings(&'a [String]),
}

/// Metadata and tensor descriptions. Keys and tensor names must each be unique.
///
/// A file is [`to_bytes`](Self::to_bytes), then each tensor's data and its [`padding`](Self::padding), in order.
#[derive(Debug, Default)]
pub struct GgufHeader {
    key_count: u64,
    metadata: Vec<u8>,
    tensor_count: u64,
    tensors: Vec<u8>,
    data_bytes: u64,
}

impl GgufHeader {
    /// Adds a metadata entry.
    pub fn add(&mut self, key: &str, value: GgufValue) {
        self.key_count += 1;
        let out = &mut self.metadata;
        put_string(out, key);
        match value {
            GgufValue::U32(value) => put_tagged(out, U32, &value.to_le_bytes()),
            GgufValue::F32(value) => put_tagged(out, F32, &value.to_le_bytes()),
            GgufValue::Bool(value) => put_tagged(out, BOOL, &[u8::from(value)]),
            GgufValue::String(value) => {
                out.extend(STRING.to_le_bytes());
                put_string(out, value);
            }
            GgufValue::Bytes(values) => {
                start_array(out, U8, values.len());
                out.extend(values);
            }
            GgufValue::I32s(values) => {
                start_array(out, I32, values.len());
                out.extend(values.iter().flat_map(|value| value.to_le_bytes()));
            }
            GgufValue::F32s(values) => {
                start_array(out, F32, values.len());
                out.extend(values.iter().flat_map(|value| value.to_le_bytes()));
            }
            GgufValue::Strings(values) => {
                start_array(out, STRING, values.len());
                for value in values.iter() {
                    put_string(out, value);
                }
            }
        }
    }

    /// Describes the next tensor. `shape` is outermost first, as in safetensors.
    ///
    /// # Panics
    /// If its rows do not [fit](TensorType::fits) `stored_as`.
    pub fn add_tensor(&mut self, name: &str, shape: &[usize], stored_as: TensorType) {
        self.tensor_count += 1;
        let out = &mut self.tensors;
        put_string(out, name);
        out.extend((shape.len() as u32).to_le_bytes());
        out.extend(shape.iter().rev().flat_map(|&len| (len as u64).to_le_bytes()));
        put_tagged(out, stored_as as u32, &self.data_bytes.to_le_bytes());
        let (&row_len, outer) = shape.split_last().unwrap_or((&1, &[]));
        let bytes = stored_as.row_bytes(row_len) * outer.iter().product::<usize>();
        self.data_bytes += bytes.next_multiple_of(ALIGNMENT) as u64;
    }

    /// Everything that comes before the first tensor's data.
    pub fn to_bytes(&self) -> Vec<u8> {
        let counts = [self.tensor_count.to_le_bytes(), self.key_count.to_le_bytes()];
        let mut out =
            [b"GGUF", &3u32.to_le_bytes(), counts.as_flattened(), &self.metadata, &self.tensors]
                .concat();
        out.extend(Self::padding(out.len()));
        out
    }

    /// The zeros that follow a tensor of `bytes` bytes.
    pub fn padding(bytes: usize) -> &'static [u8] {
        &[0; ALIGNMENT][..bytes.next_multiple_of(ALIGNMENT) - bytes]
    }
}

fn put_tagged(out: &mut Vec<u8>, tag: u32, value: &[u8]) {
    out.extend(tag.to_le_bytes());
    out.extend(value);
}

fn put_string(out: &mut Vec<u8>, text: &str) {
    out.extend((text.len() as u64).to_le_bytes());
    out.extend(text.as_bytes());
}

fn start_array(out: &mut Vec<u8>, element: u32, len: usize) {
    out.extend(ARRAY.to_le_bytes());
    put_tagged(out, element, &(len as u64).to_le_bytes());
}
