//! Internal to Riposte: one ggml and one ONNX Runtime, behind safe wrappers. No stability promise.

mod backend;
pub mod context;
pub mod cpu;
pub mod ggml;
pub mod kernels;
pub mod machine;
pub mod onnx;
mod pages;
mod pool;
mod repacking;
pub mod weights;

pub use backend::{Gpu, gpu, llama_backend};
