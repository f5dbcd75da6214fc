//! Quantizing, and reading and writing GGUF.

mod gguf;
mod reader;
mod tensor_type;

pub use gguf::{GgufHeader, GgufValue};
pub use reader::GgufReader;
pub use tensor_type::TensorType;
