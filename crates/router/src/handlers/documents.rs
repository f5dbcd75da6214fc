//! The operator's documents.

use riposte_documents::Finding;

use super::{Handled, Handler};
use crate::choice::Choice;
use crate::dialogue::Subject;
use crate::turn::Turn;

pub(super) struct Faq;

impl Handler for Faq {
    fn handle(&self, turn: &Turn) -> Handled {
        let Finding::Faq { answer, source } = turn.finding()? else { return Ok(None) };
        Ok(Some(Choice::Faq { answer: answer.clone(), source: source.clone() }))
    }
}

pub(super) struct Passages;

impl Handler for Passages {
    fn handle(&self, turn: &Turn) -> Handled {
        if let Finding::Passages(evidence) = turn.finding()? {
            return Ok(Some(Choice::Passages(evidence.clone(), turn.text.into())));
        }
        let Subject::Documents(earlier) = turn.subject else { return Ok(None) };
        if !turn.is_follow_up()? {
            return Ok(None);
        }
        // An FAQ's entry for both would be the earlier question's own.
        let both = format!("{earlier} {}", turn.text);
        Ok(match turn.saying(&both).finding()? {
            Finding::Passages(evidence) => Some(Choice::Passages(evidence.clone(), both.clone())),
            Finding::Faq { .. } | Finding::Nothing => None,
        })
    }
}

pub(super) struct Strict;

impl Handler for Strict {
    fn handle(&self, turn: &Turn) -> Handled {
        let is_strict = turn.setup.documents.as_ref().is_some_and(|documents| documents.strict);
        Ok(is_strict.then_some(Choice::Decline))
    }
}
