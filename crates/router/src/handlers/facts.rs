//! Answers a plain question from what the user asked to have remembered.

use riposte_skills::Cue;
use riposte_tools::keywords;

use super::{Handled, Handler};
use crate::choice::Choice;
use crate::query::Query;

/// A fact this like the question answers it, if they also share a keyword.
const ALIKE: f32 = 0.6;

pub(super) struct Recall;

impl Handler for Recall {
    fn handle(&self, query: &Query) -> Handled {
        let asks = riposte_text::is_question(query.text) || query.words().has(Cue::Question);
        let may_recall = asks && query.has_notebook() && query.options.instructions.is_none();
        let Some(skills) = query.setup.skills.as_ref().filter(|_| may_recall) else {
            return Ok(None);
        };
        if query.focus.home_request().is_some() && query.is_follow_up()? {
            return Ok(None);
        }
        let facts = skills.lock().facts();
        let likeness = query.setup.triage.likeness_to_facts(&query.meaning()?.vector, &facts)?;
        let asked = keywords(query.text);
        // "What is Sam allergic to?" may be answered, but not with a fact that only comes close.
        // Nor may "And the back door?", which has too few words of its own to tell.
        let must_be_whole = query.kind()?.is_safety() || query.is_follow_up()?;
        let mut best: Option<(f32, &String)> = None;
        for (fact, likeness) in facts.iter().zip(likeness) {
            let shared = keywords(fact).intersection(&asked).count();
            let share = shared as f32 / asked.len().max(1) as f32;
            let is_close = !must_be_whole && likeness >= ALIKE && share >= 0.5;
            let is_answer = shared > 0 && (shared == asked.len() || is_close);
            let own = if shared == asked.len() { f32::MAX } else { share + likeness };
            // Of two equally good, the later is likelier to be true still.
            if is_answer && best.is_none_or(|(score, _)| own >= score) {
                best = Some((own, fact));
            }
        }
        Ok(best.map(|(_, fact)| Choice::Skill(skills.lock().recall(fact, query.language))))
    }
}
