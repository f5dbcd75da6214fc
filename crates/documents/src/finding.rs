//! What a search gives.

use crate::passage::Passage;
use crate::words::{has, tokens};

const YES_OR_NO: &str = "yes no 네 예 아니요 아니오";

/// What the documents say to a question.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The question, with what a follow-up left out put in.
    pub question: String,
    pub answer: Option<Answer>,
    /// Whether only the documents could answer it, and general knowledge could not.
    pub is_about_the_place: bool,
}

impl Finding {
    /// For words that ask the documents nothing.
    pub fn nothing(question: &str) -> Self {
        Self { question: question.into(), answer: None, is_about_the_place: false }
    }
}

/// The documents' own words.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub text: String,
    /// Like `visiting.md#Opening hours` or `faq.csv#Is there wifi?`: the best first, each once.
    pub sources: Vec<String>,
    pub is_faq: bool,
}

impl Answer {
    /// `passages` has the best first.
    pub(crate) fn quoting(passages: &[&Passage], asked: &str) -> Option<Self> {
        let best = passages.first()?;
        let is_faq = best.is_faq;
        // "Yes" is true of the entry's own question, and may be false of one that is like it.
        let is_bare = is_faq && tokens(&best.text).first().is_some_and(|it| has(YES_OR_NO, it));
        let needs_question = is_bare && tokens(asked) != tokens(&best.topic);
        let question = needs_question.then(|| with_question_mark(&best.topic));
        let mut texts = Vec::from_iter(question.as_deref());
        let mut sources = Vec::new();
        for passage in passages {
            if !texts.contains(&&passage.text[..]) {
                texts.push(&passage.text[..]);
            }
            if !sources.contains(&passage.source()) {
                sources.push(passage.source());
            }
        }
        Some(Self { text: texts.join(" "), sources, is_faq })
    }
}

fn with_question_mark(question: &str) -> String {
    format!("{}?", question.trim_end_matches(['?', '？', '.', ':']))
}
