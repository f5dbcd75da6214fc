//! The language model.

use riposte_core::EngineError;
use riposte_skills::{Cue, FixedSentence, Tokens};
use riposte_triage::Kind;

use super::{Handled, Handler};
use crate::choice::{Chat, Choice, Length};
use crate::dialogue::Focus;
use crate::query::Query;

/// From this probability of a matter of safety, the reply is checked a whole sentence at a time.
const DELICATE: f32 = 0.03;

/// "Go on", after the model's own reply.
pub(super) struct GoOn;

impl Handler for GoOn {
    fn handle(&self, query: &Query) -> Handled {
        let Focus::Chat { is_unfinished } = *query.focus else { return Ok(None) };
        let words = query.words();
        let is_padding = |from: usize, to: usize| {
            let mut at = from;
            while at < to {
                let Some(end) = words.cue_at(Cue::Neutral, at) else { return false };
                at = end;
            }
            true
        };
        let mut cues = words.cues(Cue::GoOn);
        if !cues.any(|cue| is_padding(0, cue.start) && is_padding(cue.end, words.len())) {
            return Ok(None);
        }
        let length = if is_unfinished { Length::Rest } else { Length::Full };
        Ok(Some(Choice::Chat(Chat { length, is_delicate: false })))
    }
}

/// Thanks for an action, to which a model would add what else it has done.
pub(super) struct Thanks;

impl Handler for Thanks {
    fn handle(&self, query: &Query) -> Handled {
        let words = query.words();
        let is_thanks = words.has(Cue::Thanks) && is_acknowledgement(&words);
        let applies = query.focus.is_action() && query.has_usual_prompt() && !query.is_directed();
        Ok((is_thanks && applies).then(|| query.say(FixedSentence::Welcome)))
    }
}

/// Whether the words only thank or approve, and so leave the subject as it was.
pub(crate) fn is_acknowledgement(words: &Tokens) -> bool {
    !words.is_empty() && words.skip(&[Cue::Thanks, Cue::Approval], 0) == words.len()
}

pub(super) struct Deep;

impl Handler for Deep {
    fn handle(&self, query: &Query) -> Handled {
        let Some(budget) = query.setup.budget else { return Ok(None) };
        // No amount of thought tells tomorrow's weather, and a recipe "step by step" needs none.
        let can_be_worked_out =
            !matches!(query.kind()?, Kind::Live | Kind::Action | Kind::Timer | Kind::List);
        let is_needed = query.setup.wording.languages.needs_thought(query.text, query.language);
        let is_sure = query.verdict()?.probability(query.kind()?) >= crate::query::SURE;
        let is_long = query.kind()? == Kind::Long && is_sure;
        Ok((is_needed && !is_long && (can_be_worked_out || !is_sure))
            .then_some(Choice::Deep(budget)))
    }
}

/// For whatever no handler has taken.
pub(super) fn answer(query: &Query) -> Result<Choice, EngineError> {
    let length = if query.verdict()?.kind == Kind::Long { Length::Full } else { Length::Usual };
    Ok(Choice::Chat(Chat { length, is_delicate: query.verdict()?.risk >= DELICATE }))
}
