//! What needs the live world or an action, when nothing else has taken it.

use riposte_core::EngineError;
use riposte_skills::{Cue, FixedSentence};
use riposte_tools::keywords;
use riposte_triage::Kind;

use super::{Handled, Handler};
use crate::choice::Choice;
use crate::query::Query;

/// A sentence of the operator's prompt that is this like a request may hold its answer.
const RELATED: f32 = 0.25;
/// Bounds the embedding that a long prompt costs.
const MAX_SENTENCES: usize = 12;

pub(super) struct Limits;

impl Handler for Limits {
    fn handle(&self, query: &Query) -> Handled {
        // A client's application may be meant to translate such a request, or to play along.
        if query.options.instructions.is_some() {
            return Ok(None);
        }
        let is_listed = query.setup.wording.languages.asks_for_action(query.text, query.language);
        let (kind, line) = match query.kind()? {
            Kind::Live if !query.has_usual_prompt() && is_in_prompt(query)? => return Ok(None),
            // The skills are off, or do not speak this language.
            Kind::Live | Kind::Clock => (Kind::Live, FixedSentence::NoLiveData),
            _ if !query.has_usual_prompt() => return Ok(None),
            Kind::Action | Kind::Timer | Kind::List | Kind::Fact => {
                (Kind::Action, FixedSentence::NoAction)
            }
            _ if is_listed => (Kind::Action, FixedSentence::NoAction),
            _ => return Ok(None),
        };
        if kind == Kind::Action && query.words().cue_at(Cue::Denial, 0).is_some() {
            return Ok(Some(query.say(FixedSentence::NothingDone)));
        }
        Ok(Some(Choice::Refuse(kind, query.line(line))))
    }
}

/// Whether the operator's prompt is about what is asked, as a shop's is about its prices.
fn is_in_prompt(query: &Query) -> Result<bool, EngineError> {
    let prompt = &query.setup.wording.prompt;
    if !keywords(prompt).is_disjoint(&keywords(query.text)) {
        return Ok(true);
    }
    let sentences = prompt.split_inclusive(['.', '\n']).filter(|it| !it.trim().is_empty());
    let sentences: Vec<_> = sentences.take(MAX_SENTENCES).collect();
    Ok(query.setup.triage.likeness(query.text, &sentences)?.into_iter().any(|it| it >= RELATED))
}
