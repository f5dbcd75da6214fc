//! From a sentence as it was spoken to the requests in it.
//!
//! A self-correction or a second request is resolved by rewriting the words, and a rewriting counts
//! only if an exact handler then takes all of it.

mod corrections;
mod parts;

use riposte_core::EngineError;

use crate::choice::Choice;
use crate::handlers::exactly;
use crate::turn::Turn;

/// A longer sentence is not rewritten, which bounds the time that it takes.
const MAX_WORDS: usize = 40;

/// What the exact handlers make of the sentence, if they take it or a request in it.
pub(crate) fn resolve(turn: &Turn) -> Result<Option<Choice>, EngineError> {
    let whole = exactly(turn)?;
    // Only free text can have swallowed a correction or a second request.
    if whole.as_ref().is_some_and(|it| it.free_letters() == 0) || turn.words().len() > MAX_WORDS {
        return Ok(whole);
    }
    if let Some(choice) = corrections::resolve(turn, whole.as_ref())? {
        return Ok(Some(choice));
    }
    Ok(parts::resolve(turn, whole.as_ref())?.or(whole))
}

fn joined(pieces: &[&str]) -> String {
    pieces.iter().copied().filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(" ")
}
