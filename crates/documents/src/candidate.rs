//! A passage on the shortlist, and how well it answers.

use serde::Serialize;

use crate::heads::Signs;
use crate::passage::Passage;

/// A passage that was considered.
#[derive(Debug, Serialize)]
pub struct Candidate {
    pub text: String,
    /// As the reader gets it.
    pub in_context: String,
    pub is_faq: bool,
    /// Above zero, it is taken to be an answer.
    pub log_odds: f32,
    /// What the log-odds were made from, where no reader gave them.
    pub signs: Signs,
    #[serde(skip)]
    pub(crate) number: usize,
}

impl Candidate {
    /// One that is passed over until it is given log-odds.
    pub(crate) fn new(number: usize, passage: &Passage) -> Self {
        Self {
            text: passage.text.clone(),
            in_context: passage.in_context(),
            is_faq: passage.is_faq,
            log_odds: f32::MIN,
            signs: Signs::new(),
            number,
        }
    }
}
