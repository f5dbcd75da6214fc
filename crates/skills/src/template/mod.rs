//! Sentence templates, and matching a transcript against them.
//!
//! | syntax | matches |
//! |---|---|
//! | `(a\|b)`, `[a\|b]` | one of them; one or none |
//! | `(a)*` | any number of times |
//! | `<rule>` | a named template |
//! | `{slot:number}`, `{slot:name}`, `{slot:text}` | a number; a short name; any words |
//! | `{slot:one_word}`, `{slot:series}` | any one word; any words, keeping their commas |
//! | `{slot:known_unit}`, and `_ingredient`, `_holiday`, `_place` | a name from that table |
//! | `{slot:padding_word}`, `{slot:aside_word}` | a word that a loose reading skips |
//! | `{slot:clock}` | `7:30`, `7.30` or `730`, as `slot.hour` and `slot.minute` |
//! | `{slot:rule}` | a rule, as text, and its slots as `slot.…` |
//! | `{slot=2}`, `{slot}` | nothing, and fills the slot with 2, or 1 |
//!
//! Case, punctuation and spaces do not count, so `timer[s]` works and `never mind` matches
//! "Nevermind."

mod matcher;
mod numbers;
mod parse;
mod sentence;
mod slots;
mod vocabulary;

use std::sync::Arc;

pub(crate) use matcher::{Lexicon, Matcher};
pub(crate) use numbers::NumberWords;
pub(crate) use parse::Rules;
pub use parse::TemplateError;
pub(crate) use sentence::{Sentence, fold};
pub use slots::Slots;
pub(crate) use slots::Value;
pub(crate) use vocabulary::Vocabulary;

/// A compiled template.
#[derive(Debug)]
pub(crate) enum Node {
    Literal(Vec<char>),
    Sequence(Vec<Node>),
    Choice(Vec<(Start, Node)>),
    Repeat(Box<Node>),
    Rule(Arc<Node>),
    Group(String, Arc<Node>),
    Constant(String, f64),
    Number(String),
    Clock(String),
    Name(String),
    Text(String),
    /// Text that keeps its commas.
    Series(String),
    Word(String),
    Known(String, Known),
    /// A word that a loose reading may skip.
    Padding,
    /// Any word that is neither a number nor weighty.
    Aside,
}

/// One of the [`Lexicon`]'s vocabularies.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Known {
    Unit,
    Ingredient,
    Holiday,
    Place,
}

/// How a template can begin, which lets a choice pass over most of its options untried.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Start {
    /// A bit for each first letter. Letters may share one.
    letters: u64,
    may_be_empty: bool,
}

impl Start {
    fn bit(letter: Option<&char>) -> u64 {
        letter.map_or(0, |&letter| 1 << (u32::from(letter) % 64))
    }

    fn allows(self, bit: u64) -> bool {
        self.may_be_empty || self.letters & bit != 0
    }
}

impl Node {
    pub fn choice(options: Vec<Self>) -> Self {
        Self::Choice(options.into_iter().map(|option| (option.start(), option)).collect())
    }

    fn start(&self) -> Start {
        let mut start = Start { letters: 0, may_be_empty: false };
        match self {
            Self::Literal(letters) => start.letters = Start::bit(letters.first()),
            Self::Sequence(items) => {
                start.may_be_empty = true;
                for item in items {
                    let next = item.start();
                    start.letters |= next.letters;
                    if !next.may_be_empty {
                        start.may_be_empty = false;
                        break;
                    }
                }
            }
            Self::Choice(options) => {
                for (option, _) in options {
                    start.letters |= option.letters;
                    start.may_be_empty |= option.may_be_empty;
                }
            }
            Self::Repeat(item) => start = Start { may_be_empty: true, ..item.start() },
            Self::Rule(rule) | Self::Group(_, rule) => start = rule.start(),
            Self::Constant(..) => start.may_be_empty = true,
            _ => start.letters = u64::MAX,
        }
        start
    }
}
