//! whisper.cpp's model files: a header, mel filters, a vocabulary, and then named tensors.

mod file;
mod shape;
mod vocabulary;

pub(crate) use file::ModelFile;
pub(crate) use shape::{AUDIO_POSITIONS, HEAD_SIZE, SAMPLES_PER_POSITION, Shape, TEXT_POSITIONS};
pub(crate) use vocabulary::{Language, Token, Vocabulary};
