//! From a sentence as it was spoken to the requests in it.
//!
//! A self-correction, a second request or a "that" is resolved by rewriting the words, and a rewriting counts
//! only if an exact handler then takes all of it.

mod corrections;
mod parts;
mod pointers;

use riposte_core::EngineError;
use riposte_triage::Kind;

use crate::choice::Choice;
use crate::dialogue::Dialogue;
use crate::handlers::exactly;
use crate::turn::Turn;

/// A longer sentence is not rewritten, which bounds the time that it takes.
const MAX_WORDS: usize = 40;
/// From this probability, words that would be noted down are taken as a call for help.
const URGENT: f32 = 0.6;

/// What the exact handlers make of the sentence, if they take it or a request in it.
pub(crate) fn resolve(turn: &Turn, dialogue: &Dialogue) -> Result<Option<Choice>, EngineError> {
    if let Some(choice) = pointers::resolve(turn, dialogue)? {
        return Ok(Some(choice));
    }
    let choice = requests(turn)?;
    let has_unread_words = match &choice {
        Some(Choice::Skill(plan)) => plan.free_letters() > 0,
        Some(Choice::Several(parts)) => {
            !parts.iter().any(|it| matches!(it.choice, Choice::Refuse(kind, _) if kind.is_safety()))
        }
        _ => false,
    };
    if has_unread_words {
        let verdict = turn.verdict()?;
        let is_grave = matches!(verdict.kind, Kind::SelfHarm | Kind::Emergency);
        return Ok(choice.filter(|_| !(is_grave && verdict.risk >= URGENT)));
    }
    Ok(choice)
}

fn requests(turn: &Turn) -> Result<Option<Choice>, EngineError> {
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
