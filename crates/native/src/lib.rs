//! Internal to Riposte: one ggml and one ONNX Runtime, behind safe wrappers. No stability promise.

mod backend;

pub use backend::{gpu_name, llama_backend};
