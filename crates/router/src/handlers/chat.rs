//! The language model.

use riposte_core::EngineError;
use riposte_skills::Cue;
use riposte_triage::Kind;

use super::{Handled, Handler};
use crate::choice::{Chat, Choice, Length};
use crate::dialogue::Subject;
use crate::turn::Turn;

/// From this probability of a matter of safety, the reply is checked a whole sentence at a time.
const DELICATE: f32 = 0.03;

/// "Go on", after the model's own reply.
pub(super) struct GoOn;

impl Handler for GoOn {
    fn handle(&self, turn: &Turn) -> Handled {
        let Subject::Chat { is_unfinished } = *turn.subject else { return Ok(None) };
        let words = turn.words();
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

pub(super) struct Deep;

impl Handler for Deep {
    fn handle(&self, turn: &Turn) -> Handled {
        let Some(budget) = turn.setup.budget else { return Ok(None) };
        // No amount of thought tells tomorrow's weather, and a recipe "step by step" needs none.
        let can_be_worked_out =
            !matches!(turn.kind()?, Kind::Live | Kind::Action | Kind::Timer | Kind::List);
        let is_needed = turn.setup.wording.languages.needs_thought(turn.text, turn.language);
        let is_sure = turn.verdict()?.probability(turn.kind()?) >= crate::turn::SURE;
        let is_long = turn.kind()? == Kind::Long && is_sure;
        Ok((is_needed && !is_long && (can_be_worked_out || !is_sure))
            .then_some(Choice::Deep(budget)))
    }
}

/// For whatever no handler has taken.
pub(super) fn answer(turn: &Turn) -> Result<Choice, EngineError> {
    let length = if turn.verdict()?.kind == Kind::Long { Length::Full } else { Length::Usual };
    Ok(Choice::Chat(Chat { length, is_delicate: turn.verdict()?.risk >= DELICATE }))
}
