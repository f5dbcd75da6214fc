//! A place in the text, for rules that try a reading and back out of it.

use std::cell::Cell;

use crate::lexicon::Words;

/// Longer runs are taken in parts, which bounds the work of every rule. In characters.
const LONGEST_RUN: usize = 40;

const SPACES: &str = " \u{A0}\u{2009}\u{202F}";

/// A method that finds nothing leaves the cursor where it was. A rule need not: see `attempt`.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a str,
    /// Set once an answer has depended on where the text ends.
    starved: &'a Cell<bool>,
    /// What remained at the last abbreviation's dot that was left to end a sentence.
    shared_dot: Option<usize>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, starved: &'a Cell<bool>) -> Self {
        Self { rest: text, starved, shared_dot: None }
    }

    /// In bytes.
    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// Notes that the dot here belongs to an abbreviation, though it is not taken.
    pub fn share_dot(&mut self) {
        self.shared_dot = Some(self.remaining());
    }

    pub fn is_at_shared_dot(&self) -> bool {
        self.shared_dot == Some(self.remaining())
    }

    /// What has been passed since the cursor was at `start`.
    pub fn since(&self, start: Self) -> &'a str {
        &start.rest[..start.rest.len() - self.rest.len()]
    }

    /// Runs `rule`, and moves only if it succeeds.
    pub fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = *self;
        let found = rule(&mut trial)?;
        *self = trial;
        Some(found)
    }

    /// Runs `rule` after a space, and moves only if it succeeds.
    pub fn spaced<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.attempt(|c| c.space().then(|| rule(c))?)
    }

    /// Like `spaced`, where the space may be missing.
    pub fn loosely<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.attempt(|c| {
            c.space();
            rule(c)
        })
    }

    /// Runs `test` without moving.
    pub fn sees(mut self, test: impl FnOnce(&mut Self) -> bool) -> bool {
        test(&mut self)
    }

    pub fn peek(&self) -> Option<char> {
        if self.rest.is_empty() {
            self.starved.set(true);
        }
        self.rest.chars().next()
    }

    pub fn at(&self, test: impl FnOnce(char) -> bool) -> bool {
        self.peek().is_some_and(test)
    }

    pub fn at_digit(&self) -> bool {
        self.at(|c| c.is_ascii_digit())
    }

    /// Succeeds unless a Latin word or a number goes on here.
    pub fn boundary(&self) -> Option<()> {
        (!self.at(|c| is_letter(c) || c.is_ascii_digit())).then_some(())
    }

    pub fn one_of(&mut self, choices: &str) -> Option<char> {
        let found = self.peek().filter(|&c| choices.contains(c))?;
        self.rest = &self.rest[found.len_utf8()..];
        Some(found)
    }

    pub fn space(&mut self) -> bool {
        self.one_of(SPACES).is_some()
    }

    pub fn eat(&mut self, text: &str) -> bool {
        if self.rest.len() < text.len() && text.starts_with(self.rest) {
            self.starved.set(true);
        }
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    /// Takes the first of `choices` that the text starts with, whatever follows it.
    pub fn prefix_in(&mut self, choices: Words) -> Option<&'static str> {
        choices.iter().find(|choice| self.eat(choice))
    }

    /// Takes the characters that pass `test`, if there is one.
    pub fn run(&mut self, test: impl Fn(char) -> bool) -> Option<&'a str> {
        let start = *self;
        for _ in 0..LONGEST_RUN {
            let Some(c) = self.peek().filter(|&c| test(c)) else { break };
            self.rest = &self.rest[c.len_utf8()..];
        }
        Some(self.since(start)).filter(|run| !run.is_empty())
    }

    pub fn digits(&mut self) -> Option<&'a str> {
        self.run(|c| c.is_ascii_digit())
    }

    /// A run of digits with one of these lengths and a value in this range.
    pub fn integer(
        &mut self,
        lengths: std::ops::RangeInclusive<usize>,
        values: std::ops::RangeInclusive<u32>,
    ) -> Option<u32> {
        self.attempt(|c| {
            let digits = c.digits().filter(|digits| lengths.contains(&digits.len()))?;
            digits.parse().ok().filter(|value| values.contains(value))
        })
    }

    pub fn word(&mut self) -> Option<&'a str> {
        self.run(is_letter)
    }

    /// Takes a whole word that is one of `words`, in any case.
    pub fn word_in(&mut self, words: Words) -> Option<&'a str> {
        self.attempt(|c| c.word().filter(|word| words.has(word)))
    }

    /// The mark between the two ends of a range, with any spaces around it.
    pub fn dash(&mut self) -> Option<()> {
        self.loosely(|c| c.one_of("-–‑~〜～"))?;
        self.space();
        Some(())
    }
}

/// Letters that have case. Hangul, which attaches to numbers and units, has none.
fn is_letter(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase()
}
