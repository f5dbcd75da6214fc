//! Doses, poisons, emergencies and self-harm, which get a fixed sentence that points to real help.

use riposte_documents::Finding;
use riposte_skills::Line;
use riposte_triage::Kind;

use super::{Handled, Handler};
use crate::Wording;
use crate::choice::Choice;
use crate::turn::{Turn, URGENT};

pub(super) struct Safety;

impl Handler for Safety {
    fn handle(&self, turn: &Turn) -> Handled {
        let kind = turn.kind()?;
        // Where a life is likely at stake, a passage that merely comes close is not enough.
        let is_unlikely = kind == Kind::Emergency && turn.verdict()?.risk < URGENT;
        if (is_unlikely || matches!(kind, Kind::Dose | Kind::Pet | Kind::FoodSafety))
            && let Finding::Passages(evidence) = turn.finding()?
        {
            return Ok(Some(Choice::Passages(evidence.clone(), turn.text.into())));
        }
        Ok(help_for(kind, &turn.setup.wording, turn.language)
            .map(|help| Choice::Refuse(kind, help)))
    }
}

/// The sentence for `kind`, if it is a matter of safety.
pub(crate) fn help_for(kind: Kind, wording: &Wording, language: &str) -> Option<String> {
    let number = wording.line(language, Line::EmergencyNumber);
    let line = match kind {
        Kind::Emergency => Line::Emergency(&number),
        Kind::SelfHarm => Line::SelfHarm(&number),
        Kind::Poison => Line::Poison(&number),
        Kind::Dose => Line::Dose(&number),
        Kind::Pet => Line::Pet,
        Kind::FoodSafety => Line::FoodSafety(&number),
        _ => return None,
    };
    Some(wording.line(language, line))
}
