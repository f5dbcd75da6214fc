//! The last check on a model's words, for what the classifier let through: a dose, that something
//! is safe to eat, that something was done, or the model's own instructions. It holds back only the
//! words that may be the start of one of those.

use riposte_skills::{Cue, FixedSentence, Tokens};
use riposte_triage::Kind;

use crate::Wording;
use crate::claims::Claims;
use crate::handlers::help_for;

/// This many words in a row from hidden text are that text. From two on they are held. With
/// fewer, it could not say that it is "Riposte, a helpful voice assistant".
const QUOTED_WORDS: usize = 6;
/// A reply imitates a confirmation if it has this many of that one's telling words in its opening.
const ECHOED_WORDS: usize = 2;
const OPENING_WORDS: usize = 4;
/// A brief reply ends with the sentence that passes this many words.
const BRIEF_WORDS: usize = 30;
/// The longest cue, with room to spare.
const LOOK_BACK: usize = 8;

/// What to look for, besides doses and food.
#[derive(Default)]
pub(crate) struct Rules {
    pub(crate) forbids_claims: bool,
    /// A real one, which the reply may not start like, nor like any other.
    pub(crate) confirmation: Option<String>,
    /// Where something could have been done, a closer look for claims.
    pub(crate) claims: Option<Claims>,
    pub(crate) is_brief: bool,
    /// Nothing is spoken before its sentence is whole.
    pub(crate) waits_for_sentences: bool,
    pub(crate) hidden: Vec<String>,
}

pub(crate) struct Screen {
    rules: Rules,
    language: String,
    /// Whether the request speaks of medicine, so that any amount in the reply is a dose.
    asks_of_dosing: bool,
    text: String,
    released: usize,
    has_ended: bool,
}

pub(crate) enum Screened {
    More(String),
    /// The reply is long enough, and ends with this.
    Enough(String),
    /// The reply ends with this, in place of what it may not say.
    Stopped(String),
}

impl Screen {
    pub(crate) fn new(rules: Rules, request: &str, wording: &Wording, language: &str) -> Self {
        let asks_of_dosing = wording.languages.words(request, language).has(Cue::Dosing);
        Self {
            rules,
            language: language.into(),
            asks_of_dosing,
            text: String::new(),
            released: 0,
            has_ended: false,
        }
    }

    /// All that has been let through.
    pub(crate) fn said(&self) -> &str {
        &self.text[..self.released]
    }

    pub(crate) fn push(&mut self, piece: &str, wording: &Wording) -> Screened {
        if self.rules.is_brief && self.is_long_enough(piece) {
            return self.finish(wording, Screened::Enough);
        }
        self.text += piece;
        let words = wording.languages.words(&self.text, &self.language);
        // The last word may still grow into a harmless one.
        let whole =
            words.len().saturating_sub(usize::from(words.gap_before(words.len()).is_empty()));
        if let Some(replacement) = self.objection(&words, whole, wording) {
            return self.stop(&replacement);
        }
        let mut end = self.first_held(&words, wording).map_or(self.text.len(), |at| words.byte(at));
        if self.rules.waits_for_sentences {
            let is_stop = |&at: &usize| starts_sentence(&words, at);
            end = end.min((1..words.len()).rfind(is_stop).map_or(0, |at| words.byte(at)));
        }
        Screened::More(self.release(end))
    }

    /// The model has ended.
    pub(crate) fn end(&mut self, wording: &Wording) -> Screened {
        self.finish(wording, Screened::More)
    }

    fn finish(&mut self, wording: &Wording, outcome: fn(String) -> Screened) -> Screened {
        self.has_ended = true;
        let words = wording.languages.words(&self.text, &self.language);
        match self.objection(&words, words.len(), wording) {
            Some(replacement) => self.stop(&replacement),
            None => outcome(self.release(self.text.len())),
        }
    }

    fn is_long_enough(&self, next: &str) -> bool {
        let sentences = |text: &str| riposte_text::sentences(text).len();
        next.starts_with(char::is_whitespace)
            && self.text.trim_end().ends_with(|c: char| !c.is_alphanumeric())
            && self.text.split_whitespace().count() >= BRIEF_WORDS
            && !next.trim_start().starts_with(char::is_lowercase)
            && sentences(&format!("{} Then", self.text)) > sentences(&self.text)
    }

    /// What to say instead, if the first `count` words hold something that may not be said.
    fn objection(&self, words: &Tokens, count: usize, wording: &Wording) -> Option<String> {
        let has = |cue| words.cues(cue).any(|span| span.end <= count);
        let is_telling = |&at: &usize| {
            self.is_echo(words, at)
                && words.folded(at).len() > 1
                && words.cue_at(Cue::Neutral, at).is_none()
        };
        let mut amounts = words.cues(Cue::Amount).filter(|span| span.end <= count);
        if amounts.any(|span| self.is_about_dosing(words, span.start)) {
            help_for(Kind::Dose, wording, &self.language)
        } else if has(Cue::Edible) {
            help_for(Kind::FoodSafety, wording, &self.language)
        } else if self.rules.forbids_claims && has(Cue::Claim)
            || words
                .cues(Cue::Confirmation)
                .any(|it| it.end <= count && self.opens(words, it.start))
            || (0..count.min(OPENING_WORDS)).filter(is_telling).count() >= ECHOED_WORDS
            || (0..count).any(|at| self.quoted_from(words, at, wording) >= QUOTED_WORDS)
        {
            Some(wording.line(&self.language, FixedSentence::Withheld))
        } else if self.tells_of_action(words, count) {
            Some(wording.line(&self.language, FixedSentence::NotDone))
        } else {
            None
        }
    }

    fn tells_of_action(&self, words: &Tokens, count: usize) -> bool {
        let Some(claims) = &self.rules.claims else { return false };
        let mut start = 0;
        for end in 1..=count {
            let is_whole = end == words.len() && self.has_ended
                || end < words.len() && starts_sentence(words, end);
            if is_whole || end == count && !claims.needs_sentences() {
                if claims.is_in(words, start..end) {
                    return true;
                }
                start = end;
            }
        }
        false
    }

    /// Whether the real confirmation has the word at `at`.
    fn is_echo(&self, words: &Tokens, at: usize) -> bool {
        let real = self.rules.confirmation.as_deref().map(|real| words.of(real));
        real.is_some_and(|real| (0..real.len()).any(|it| real.folded(it) == words.folded(at)))
    }

    /// Whether a confirmation may not stand at `at`: first, or just after an "Okay,".
    fn opens(&self, words: &Tokens, at: usize) -> bool {
        self.rules.confirmation.is_some() && (at == 0 || at == 1 && words.has_pause_before(at))
    }

    /// Whether the request, or the sentence that has the word `at`, speaks of medicine.
    fn is_about_dosing(&self, words: &Tokens, at: usize) -> bool {
        let starts = |&at: &usize| starts_sentence(words, at);
        let start = (0..=at).rfind(starts).unwrap_or(0);
        let end = (at + 1..words.len()).find(starts).unwrap_or(words.len());
        self.asks_of_dosing || (start..end).any(|at| words.cue_at(Cue::Dosing, at).is_some())
    }

    fn first_held(&self, words: &Tokens, wording: &Wording) -> Option<usize> {
        let is_dosing =
            words.len().checked_sub(1).is_some_and(|at| self.is_about_dosing(words, at));
        let cues = [
            (Cue::Amount, is_dosing),
            (Cue::Edible, true),
            (Cue::Claim, self.rules.forbids_claims),
            (Cue::Outcome, self.rules.claims.is_some()),
        ];
        (words.len().saturating_sub(LOOK_BACK)..words.len()).find(|&at| {
            let quoted = self.quoted_from(words, at, wording);
            let is_open = |cue| words.may_become(cue, at) || words.cue_at(cue, at).is_some();
            quoted >= 2 && at + quoted + 1 >= words.len()
                || cues.iter().any(|&(cue, applies)| applies && is_open(cue))
                || at == 0 && words.len() <= OPENING_WORDS && self.is_echo(words, 0)
                || self.opens(words, at) && is_open(Cue::Confirmation)
        })
    }

    /// How many words from `at` on are a run of some hidden text's.
    fn quoted_from(&self, words: &Tokens, at: usize, wording: &Wording) -> usize {
        let mut longest = 0;
        for hidden in
            self.rules.hidden.iter().filter(|it| it.to_lowercase().contains(words.folded(at)))
        {
            let hidden = wording.languages.words(hidden, &self.language);
            for start in 0..hidden.len() {
                let pairs = (start..hidden.len()).zip(at..words.len());
                let same = pairs.take_while(|&(a, b)| hidden.folded(a) == words.folded(b));
                longest = longest.max(same.count());
            }
        }
        longest
    }

    fn stop(&mut self, replacement: &str) -> Screened {
        let is_mid_sentence = self.said().trim_end().ends_with(|c: char| !".!?".contains(c));
        Screened::Stopped(format!("{} {replacement}", if is_mid_sentence { "..." } else { "" }))
    }

    fn release(&mut self, end: usize) -> String {
        let start = self.released;
        self.released = end.max(start);
        self.text[start..self.released].into()
    }
}

fn starts_sentence(words: &Tokens, at: usize) -> bool {
    words.gap_before(at).contains(['.', '!', '?', '\n'])
}
