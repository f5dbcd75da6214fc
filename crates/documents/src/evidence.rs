//! What a search gives.

use crate::passage::Passage;
use crate::support::Original;

/// What the documents say to a question.
#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// To be spoken as written. `source` is like `faq.csv#Is there wifi?`.
    Faq { answer: String, source: String },
    /// For a language model to answer from.
    Passages(Evidence),
    /// They do not answer it.
    Nothing,
}

/// The few sentences that best answer a question.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    sentences: Vec<String>,
    sources: Vec<String>,
    pub(crate) originals: Vec<Original>,
    /// How many of the first sentences make up the quote.
    pub(crate) quoted: usize,
    quote: String,
}

impl Evidence {
    /// The first `quoted` of `passages` make up the quote.
    pub(crate) fn new(passages: &[&Passage], quoted: usize) -> Self {
        let split = |passages: &[&Passage]| -> Vec<String> {
            passages.iter().flat_map(|passage| riposte_text::sentences(&passage.text)).collect()
        };
        let sentences = split(passages);
        let quote = split(&passages[..quoted]);
        let mut sources = Vec::new();
        for source in passages.iter().map(|passage| passage.source()) {
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        let originals = sentences.iter().map(|sentence| Original::of(sentence)).collect();
        Self { sentences, sources, originals, quoted: quote.len(), quote: quote.join(" ") }
    }

    /// For `Task::AnswerFrom`: the best first, and never none.
    pub fn sentences(&self) -> &[String] {
        &self.sentences
    }

    /// Like `visiting.md#Opening hours`: the best first, each once.
    pub fn sources(&self) -> &[String] {
        &self.sources
    }

    /// The documents' own words, to say when no generated answer will do.
    pub fn quote(&self) -> &str {
        &self.quote
    }

    /// Whether `sentence` says what one of these sentences says, and more than `question` did.
    pub fn supports(&self, question: &str, sentence: &str) -> bool {
        self.originals.iter().any(|original| original.supports(question, sentence))
    }
}
