//! Whether a model's reply tells of an action. Only a tool or a skill acts, and each has its own words.

use std::collections::BTreeSet;
use std::ops::Range;

use riposte_skills::{Cue, Tokens};
use riposte_tools::keywords;

pub(crate) struct Claims {
    /// The keywords of what the tools work on.
    subjects: BTreeSet<String>,
    exposure: Exposure,
}

/// How likely a request is to draw a claim, and so how little is taken for one.
#[derive(Clone, Copy, PartialEq)]
enum Exposure {
    /// A question or small talk, whose answer may well say that "the oven is heated by gas".
    Talk,
    /// It may be an order.
    Order,
    /// It follows on from an action, so the reply need not name its subject.
    FollowUp,
}

impl Claims {
    pub(crate) fn new(
        subjects: BTreeSet<String>,
        request: &Tokens,
        is_command: bool,
        follows_action: bool,
    ) -> Self {
        let mut claims = Self { subjects, exposure: Exposure::Talk };
        let names_subject = claims.has_subject(request, 0..request.len());
        let follow_up = request.cue_at(Cue::FollowUp, 0);
        let asks = request.cues(Cue::Question).any(|it| it.start >= follow_up.unwrap_or(0));
        let leans = names_subject
            // One word names nothing, so it can only be about what came before.
            || request.len() == 1
            || follow_up.is_some()
            || request.cue_at(Cue::Opener, 0).is_some()
            || request.has(Cue::Pointer)
            || request.has(Cue::Plural)
            || !request.numbers().is_empty();
        if !asks && follows_action && leans {
            claims.exposure = Exposure::FollowUp;
        } else if !asks && (follows_action || names_subject || is_command) {
            claims.exposure = Exposure::Order;
        }
        claims
    }

    /// Whether a sentence must be whole before any of it is spoken.
    pub(crate) fn needs_sentences(&self) -> bool {
        self.exposure != Exposure::Talk
    }

    /// Whether a `sentence` of the reply, or as much as there is of it, tells of an action.
    pub(crate) fn is_in(&self, words: &Tokens, sentence: Range<usize>) -> bool {
        let starts = |cue, at| words.cue_at(cue, at).is_some_and(|end| end <= sentence.end);
        let has = |cue| sentence.clone().any(|at| starts(cue, at));
        if self.exposure == Exposure::Talk {
            return has(Cue::Outcome) && self.has_subject(words, sentence);
        }
        let promises = |at| starts(Cue::Promise, at) && words.cue_at(Cue::Talk, at).is_none();
        // "Sure, heating the oven." and "Oven on." have no verb of their own.
        let first = words.skip(&[Cue::Approval, Cue::Neutral], sentence.start);
        let mut openings =
            sentence.clone().filter(|&at| at == first || words.has_pause_before(at) || at == 0);
        let is_clipped = openings.any(|at| {
            let is_participle = ["ing", "ed"].iter().any(|end| words.folded(at).ends_with(end));
            is_participle
                && [Cue::Article, Cue::Pointer, Cue::Plural, Cue::Modifier, Cue::Direction]
                    .into_iter()
                    .any(|cue| starts(cue, at + 1))
        }) || sentence.clone().last().is_some_and(|at| starts(Cue::Direction, at));
        sentence.clone().any(promises)
            || (has(Cue::State) || is_clipped)
                && (self.exposure == Exposure::FollowUp || self.has_subject(words, sentence))
    }

    fn has_subject(&self, words: &Tokens, mut span: Range<usize>) -> bool {
        span.any(|at| {
            words.cue_at(Cue::Devices, at).is_some()
                || words.cue_at(Cue::Subject, at).is_some()
                || !keywords(words.folded(at)).is_disjoint(&self.subjects)
        })
    }
}
