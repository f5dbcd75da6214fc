//! Internal to Riposte: one ggml and one ONNX Runtime, behind safe wrappers. No stability promise.

mod backend;
pub mod ggml;
pub mod machine;
pub mod onnx;
pub mod weights;

pub use backend::{gpu_name, llama_backend};
