//! Text on both sides of the language model: transcripts going in, speakable chunks coming out.
//!
//! Everything here is pure: no clock, thread, model or I/O.

mod file;
mod hangul;
mod lexicon;
mod printable;
mod reply;
mod speakable;
mod transcript;
mod words;

pub use file::decode_file;
pub use printable::printable;
pub use reply::{ReplyStream, sentences};
pub use speakable::{for_voice, speakable};
pub use transcript::{
    Confidence, SpeechAct, WordErrors, has_credit, join_as_sentence, join_at_ellipses,
    join_at_pause, speech_act, spoken_parts, spoken_words, stable_prefix, word_errors,
};
pub use words::{is_question, words};
