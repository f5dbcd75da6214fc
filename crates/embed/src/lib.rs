//! Internal to Riposte: the models that embed and read text. No stability promise.
//!
//! BERT and T5 are read from llama.cpp's GGUF layout and run on its ggml, but not by llama.cpp. That
//! keeps every word's vector in memory, and clears a row of logits for each token even though an
//! encoder has none: with a vocabulary of 250,000, hundreds of megabytes that nothing reads.

mod bert;
mod encoder;
mod error;
mod gguf;
mod reader;
mod t5;
mod tables;
mod tokenizer;

pub use bert::Bert;
pub use error::EmbedError;
pub use reader::T5Reader;
