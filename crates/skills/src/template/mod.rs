//! Sentence templates, and matching a transcript against them.
//!
//! | syntax | matches |
//! |---|---|
//! | `(a\|b)`, `[a\|b]` | one of them; one or none |
//! | `(a)*` | any number of times |
//! | `<rule>` | a named template |
//! | `{slot:number}`, `{slot:name}`, `{slot:text}` | a number; a short name; any words |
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

use std::sync::Arc;

pub(crate) use matcher::{Lexicon, Matcher};
pub(crate) use numbers::NumberWords;
pub(crate) use parse::Rules;
pub use parse::TemplateError;
pub(crate) use sentence::{Sentence, fold};
pub use slots::Slots;
pub(crate) use slots::Value;

/// A compiled template.
#[derive(Debug)]
pub(crate) enum Node {
    Literal(Vec<char>),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Repeat(Box<Node>),
    Rule(Arc<Node>),
    Group(String, Arc<Node>),
    Constant(String, f64),
    Number(String),
    Clock(String),
    Name(String),
    Text(String),
}
