//! Quantizing, and writing GGUF.

mod gguf;
mod tensor_type;

pub use gguf::{GgufHeader, GgufValue};
pub use tensor_type::TensorType;
