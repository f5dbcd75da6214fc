//! The device's commands and MCP tools.

use riposte_core::{EngineError, ToolSpec};
use riposte_skills::{Cue, FixedSentence};
use riposte_tools::{Scope, ToolRequest, Toolbox, purpose};
use riposte_triage::Kind;

use super::{Handled, Handler, without_tools};
use crate::ToolOffer;
use crate::choice::Choice;
use crate::query::Query;

/// A yes or a no to a tool's question.
pub(super) struct Consent;

impl Handler for Consent {
    fn handle(&self, query: &Query) -> Handled {
        let Some(offer) = query.offer else { return Ok(None) };
        let answer = query.setup.wording.languages.consent(query.text, query.language);
        Ok(answer.map(|is_yes| match &offer.unheard {
            Some(question) if is_yes => Choice::AskAgain(question.clone()),
            _ => Choice::Consent(is_yes),
        }))
    }
}

pub(super) struct Phrases;

impl Handler for Phrases {
    fn handle(&self, query: &Query) -> Handled {
        let call =
            query.device_tools().and_then(|it| it.toolbox.by_phrase(query.text, query.language));
        Ok(call.map(|call| Choice::Calls(vec![call])))
    }
}

/// A request whose every word is one tool's, or that changes the last calls.
pub(super) struct SpelledOut;

impl Handler for SpelledOut {
    fn handle(&self, query: &Query) -> Handled {
        Ok(read(query, Toolbox::by_words))
    }
}

/// A command in the speaker's own words. The tagger was fitted on whole sentences and clauses, so
/// this must not be given a guess at what was meant.
pub(crate) fn as_command(query: &Query) -> Option<Choice> {
    read(query, Toolbox::by_tags)
}

fn read(
    query: &Query,
    reader: fn(&Toolbox, &str, &str, Scope) -> Option<ToolRequest>,
) -> Option<Choice> {
    let tools = query.device_tools()?;
    let earlier = if query.words().has(Cue::Plural) {
        query.focus.run_of_calls()
    } else {
        query.focus.calls().to_vec()
    };
    let scope = Scope { any_tool: tools.offer != ToolOffer::None, earlier: &earlier };
    Some(match reader(&tools.toolbox, query.text, query.language, scope)? {
        ToolRequest::Calls(calls) => Choice::Calls(calls),
        ToolRequest::Lacks(missing) => Choice::Which(missing),
    })
}

/// Offers the model the tools that the request resembles.
pub(super) struct Offering;

impl Handler for Offering {
    fn handle(&self, query: &Query) -> Handled {
        if query.device_tools().is_none() {
            return Ok(None);
        }
        let offered = on_offer(query)?;
        // The model is not left to make up what became of "and the garage too".
        let leans_on_calls = !query.focus.calls().is_empty() && query.is_follow_up()?;
        let otherwise = if query.words().cue_at(Cue::Denial, 0).is_some() && !offered.is_empty() {
            query.say(FixedSentence::NothingDone)
        } else if leans_on_calls {
            query.say(FixedSentence::ToolArguments)
        } else {
            without_tools(query)?
        };
        let guess = || {
            let tools = query.device_tools().filter(|it| it.offer != ToolOffer::None)?;
            tools.toolbox.guess(query.text, query.language)
        };
        let otherwise = match otherwise {
            Choice::Refuse(Kind::Action, _) => guess().map_or(otherwise, Choice::Guess),
            _ => otherwise,
        };
        if offered.is_empty() || matches!(otherwise, Choice::Deep(_)) {
            return Ok(Some(otherwise));
        }
        Ok(Some(Choice::Tools { offered, clients: 0, otherwise: Box::new(otherwise) }))
    }
}

fn on_offer(query: &Query) -> Result<Vec<ToolSpec>, EngineError> {
    let Some(tools) = query.device_tools() else { return Ok(Vec::new()) };
    Ok(match tools.offer {
        ToolOffer::All => tools.toolbox.all(),
        ToolOffer::Likely => tools.toolbox.shortlist(query.text, query.search_vector()?.as_deref()),
        ToolOffer::None => Vec::new(),
    })
}

/// The user's own tools for lists and notes, which come before the notebook.
pub(super) fn that_keep_notes(query: &Query) -> Result<Vec<ToolSpec>, EngineError> {
    let languages = &query.setup.wording.languages;
    let mut offered = on_offer(query)?;
    offered.retain(|tool| languages.words(&purpose(tool), query.language).has(Cue::Notes));
    Ok(offered)
}
