//! From a sentence as it was spoken to the requests in it.
//!
//! A self-correction, a second request or a "that" is resolved by rewriting the words, and a rewriting counts
//! only if an exact handler then takes all of it.

mod corrections;
mod parts;
mod pointers;

use riposte_core::EngineError;
use riposte_skills::Cue;
use riposte_triage::Kind;

use crate::Tools;
use crate::choice::Choice;
use crate::dialogue::Dialogue;
use crate::handlers::exactly;
use crate::turn::{Turn, URGENT};

/// A longer sentence is not rewritten, which bounds the time that it takes.
const MAX_WORDS: usize = 40;

/// What the exact handlers make of the sentence, if they take it or a request in it.
pub(crate) fn resolve(turn: &Turn, dialogue: &Dialogue) -> Result<Option<Choice>, EngineError> {
    if let Some(choice) = pointers::resolve(turn, dialogue)? {
        return Ok(Some(choice));
    }
    match requests(turn)? {
        Some(choice) if hides_call_for_help(turn, &choice)? => Ok(None),
        choice => Ok(choice),
    }
}

/// Whether words that `choice` would note down, or pass over, tell of an emergency or self-harm.
fn hides_call_for_help(turn: &Turn, choice: &Choice) -> Result<bool, EngineError> {
    let has_unread_words = match choice {
        Choice::Skill(plan) => plan.free_letters() > 0,
        // The user's own phrase may be the very way in which they call for help.
        Choice::Calls(_) => {
            let is_phrase =
                |tools: &Tools| tools.toolbox.by_phrase(turn.text, turn.language).is_some();
            (turn.words().has(Cue::Remark) || turn.words().has(Cue::Reason))
                && !turn.device_tools().is_some_and(is_phrase)
        }
        Choice::Several(parts) => {
            !parts.iter().any(|it| matches!(it.choice, Choice::Refuse(kind, _) if kind.is_safety()))
        }
        _ => false,
    };
    if !has_unread_words {
        return Ok(false);
    }
    let verdict = turn.verdict()?;
    Ok(matches!(verdict.kind, Kind::SelfHarm | Kind::Emergency) && verdict.risk >= URGENT)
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
