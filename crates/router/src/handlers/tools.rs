//! The device's commands and MCP tools.

use riposte_core::{EngineError, ToolSpec};
use riposte_skills::{Cue, Line};
use riposte_tools::{Reading, purpose};

use super::{Handled, Handler, without_tools};
use crate::Offer;
use crate::choice::Choice;
use crate::turn::Turn;

/// A yes or a no to a tool's question.
pub(super) struct Consent;

impl Handler for Consent {
    fn handle(&self, turn: &Turn) -> Handled {
        let Some(offer) = turn.offer else { return Ok(None) };
        let answer = turn.setup.wording.languages.consent(turn.text, turn.language);
        Ok(answer.map(|is_yes| match &offer.unheard {
            Some(question) if is_yes => Choice::AskAgain(question.clone()),
            _ => Choice::Consent(is_yes),
        }))
    }
}

pub(super) struct Phrases;

impl Handler for Phrases {
    fn handle(&self, turn: &Turn) -> Handled {
        let call =
            turn.device_tools().and_then(|it| it.toolbox.by_phrase(turn.text, turn.language));
        Ok(call.map(|call| Choice::Calls(vec![call])))
    }
}

/// A request whose every word is one tool's, or that changes the last calls.
pub(super) struct SpelledOut;

impl Handler for SpelledOut {
    fn handle(&self, turn: &Turn) -> Handled {
        let Some(tools) = turn.device_tools() else { return Ok(None) };
        let alone = match tools.offer {
            Offer::Likely | Offer::All => tools.toolbox.by_words(turn.text, turn.language),
            Offer::None => None,
        };
        let earlier = match turn.words().has(Cue::Plural) {
            true => turn.subject.run_of_calls(),
            false => turn.subject.calls().to_vec(),
        };
        let reading = match alone {
            Some(Reading::Calls(_)) => alone,
            _ => tools.toolbox.follow_up(turn.text, turn.language, &earlier).or(alone),
        };
        Ok(reading.map(|reading| match reading {
            Reading::Calls(calls) => Choice::Calls(calls),
            Reading::Lacks(lack) => Choice::Which(lack),
        }))
    }
}

/// Offers the model the tools that the request resembles.
pub(super) struct Offering;

impl Handler for Offering {
    fn handle(&self, turn: &Turn) -> Handled {
        if turn.device_tools().is_none() {
            return Ok(None);
        }
        let offered = on_offer(turn)?;
        // The model is not left to make up what became of "and the garage too".
        let leans_on_calls = !turn.subject.calls().is_empty() && turn.is_follow_up()?;
        let otherwise = if turn.words().cue_at(Cue::Denial, 0).is_some() && !offered.is_empty() {
            turn.say(Line::NothingDone)
        } else if leans_on_calls {
            turn.say(Line::ToolArguments)
        } else {
            without_tools(turn)?
        };
        if offered.is_empty() || matches!(otherwise, Choice::Deep(_)) {
            return Ok(Some(otherwise));
        }
        Ok(Some(Choice::Tools { offered, clients: 0, otherwise: Box::new(otherwise) }))
    }
}

fn on_offer(turn: &Turn) -> Result<Vec<ToolSpec>, EngineError> {
    let Some(tools) = turn.device_tools() else { return Ok(Vec::new()) };
    Ok(match tools.offer {
        Offer::All => tools.toolbox.all(),
        Offer::Likely => tools.toolbox.shortlist(turn.text, turn.search_vector()?.as_deref()),
        Offer::None => Vec::new(),
    })
}

/// The user's own tools for lists and notes, which come before the notebook.
pub(super) fn that_keep_notes(turn: &Turn) -> Result<Vec<ToolSpec>, EngineError> {
    let languages = &turn.setup.wording.languages;
    let mut offered = on_offer(turn)?;
    offered.retain(|tool| languages.words(&purpose(tool), turn.language).has(Cue::Notes));
    Ok(offered)
}
