//! The operator's documents.

use riposte_documents::Finding;

use super::{Handled, Handler};
use crate::choice::Choice;
use crate::dialogue::Focus;
use crate::query::Query;

pub(super) struct Faq;

impl Handler for Faq {
    fn handle(&self, query: &Query) -> Handled {
        let Finding::Faq { answer, source } = query.finding()? else { return Ok(None) };
        Ok(Some(Choice::Faq { answer: answer.clone(), source: source.clone() }))
    }
}

pub(super) struct Passages;

impl Handler for Passages {
    fn handle(&self, query: &Query) -> Handled {
        if let Finding::Passages(evidence) = query.finding()? {
            return Ok(Some(Choice::Passages(evidence.clone(), query.text.into())));
        }
        let Focus::Documents(earlier) = query.focus else { return Ok(None) };
        if !query.is_follow_up()? {
            return Ok(None);
        }
        // An FAQ's entry for both would be the earlier question's own.
        let both = format!("{earlier} {}", query.text);
        Ok(match query.saying(&both).finding()? {
            Finding::Passages(evidence) => Some(Choice::Passages(evidence.clone(), both.clone())),
            Finding::Faq { .. } | Finding::Nothing => None,
        })
    }
}

pub(super) struct Strict;

impl Handler for Strict {
    fn handle(&self, query: &Query) -> Handled {
        let is_strict = query.setup.documents.as_ref().is_some_and(|documents| documents.strict);
        Ok(is_strict.then_some(Choice::Decline))
    }
}
