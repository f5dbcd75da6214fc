//! Judgements on what the speech recogniser wrote.

mod gist;
mod invented;
mod numbers;
mod spoken;
mod stable;
mod unfinished;
mod word_errors;

pub use gist::{Gist, gist};
pub use spoken::{Evidence, spoken_words};
pub use stable::stable_prefix;
pub use unfinished::unfinished;
pub use word_errors::{WordErrors, word_errors};
