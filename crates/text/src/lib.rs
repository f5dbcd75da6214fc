//! Text on both sides of the language model: transcripts going in, speakable chunks coming out.
//!
//! Everything here is pure: no clock, thread, model or I/O.

mod lexicon;
mod printable;
mod reply;
mod transcript;

pub use printable::printable;
pub use reply::{ReplyStream, sentences};
pub use transcript::{Evidence, WordErrors, spoken_words, stable_prefix, unfinished, word_errors};
