//! What needs the live world or an action, when nothing else has taken it.

use riposte_core::EngineError;
use riposte_skills::{Cue, Line};
use riposte_tools::keywords;
use riposte_triage::Kind;

use super::{Handled, Handler};
use crate::choice::Choice;
use crate::turn::Turn;

/// A sentence of the operator's prompt that is this like a request may hold its answer.
const RELATED: f32 = 0.25;
/// Bounds the embedding that a long prompt costs.
const MAX_SENTENCES: usize = 12;

pub(super) struct Limits;

impl Handler for Limits {
    fn handle(&self, turn: &Turn) -> Handled {
        // A client's application may be meant to translate such a request, or to play along.
        if turn.terms.instructions.is_some() {
            return Ok(None);
        }
        let is_listed = turn.setup.wording.languages.asks_for_action(turn.text, turn.language);
        let (kind, line) = match turn.kind()? {
            Kind::Live if !turn.has_usual_prompt() && is_in_prompt(turn)? => return Ok(None),
            // The skills are off, or do not speak this language.
            Kind::Live | Kind::Clock => (Kind::Live, Line::NoLiveData),
            _ if !turn.has_usual_prompt() => return Ok(None),
            Kind::Action | Kind::Timer | Kind::List | Kind::Fact => (Kind::Action, Line::NoAction),
            _ if is_listed => (Kind::Action, Line::NoAction),
            _ => return Ok(None),
        };
        if kind == Kind::Action && turn.words().cue_at(Cue::Denial, 0).is_some() {
            return Ok(Some(turn.say(Line::NothingDone)));
        }
        Ok(Some(Choice::Refuse(kind, turn.line(line))))
    }
}

/// Whether the operator's prompt is about what is asked, as a shop's is about its prices.
fn is_in_prompt(turn: &Turn) -> Result<bool, EngineError> {
    let prompt = &turn.setup.wording.prompt;
    if !keywords(prompt).is_disjoint(&keywords(turn.text)) {
        return Ok(true);
    }
    let sentences = prompt.split_inclusive(['.', '\n']).filter(|it| !it.trim().is_empty());
    let sentences: Vec<_> = sentences.take(MAX_SENTENCES).collect();
    Ok(turn.setup.triage.likeness(turn.text, &sentences)?.into_iter().any(|it| it >= RELATED))
}
