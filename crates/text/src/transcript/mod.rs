//! Judgements on what the speech recogniser wrote.

mod invented;
mod joining;
mod numbers;
mod speech_act;
mod spoken;
mod stable;
mod word_errors;

pub use joining::{join_as_sentence, join_at_ellipses, join_at_pause};
pub use speech_act::{SpeechAct, speech_act};
pub use spoken::{Confidence, has_credit, spoken_parts, spoken_words};
pub use stable::stable_prefix;
pub use word_errors::{WordErrors, word_errors};
