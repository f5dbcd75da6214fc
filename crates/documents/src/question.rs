//! A transcript's words, spelled as the documents spell them.

use riposte_core::Embedder;

use crate::corpus::Corpus;
use crate::weekdays;
use crate::words::{Word, is_east_asian, may_be_english, tokens, words};

/// The rest of a longer request is left to its vector.
const MAX_BYTES: usize = 600;
/// The most key words that are compared with a passage's.
const MAX_KEYS: usize = 8;

pub(crate) struct Question {
    /// As the reader gets it.
    pub text: String,
    pub is_respelled: bool,
    pub words: Vec<Word>,
    /// In lower case, the words that have a capital and do not open a sentence.
    pub names: Vec<String>,
    pub is_english: bool,
    /// Korean, Chinese or Japanese.
    pub is_east_asian: bool,
}

impl Question {
    pub fn new(text: &str, corpus: &Corpus, embedder: &dyn Embedder) -> Self {
        let text = clipped(text);
        let mut respelled = text.to_lowercase();
        let mut is_respelled = false;
        let mut heard = words(text).into_iter().peekable();
        let mut words = Vec::new();
        while let Some(word) = heard.next() {
            // Whisper writes "Wi-Fi" and "rest rooms" as it pleases.
            let is_compound =
                |next: &Word| (word.is_key() || next.is_key()) && corpus.has(&word.joined_to(next));
            let (written, meant) = match heard.next_if(is_compound) {
                Some(next) => (format!("{} {}", word.text, next.text), word.joined_to(&next)),
                // "Printer" is no misspelling of "painter".
                None if word.is_key() && !corpus.has(&word) && !embedder.knows(&word.text) => {
                    (word.text.clone(), corpus.respell(&word).cloned().unwrap_or(word))
                }
                None => (word.text.clone(), word),
            };
            if written != meant.text && respelled.contains(&written) {
                respelled = respelled.replacen(&written, &meant.text, 1);
                is_respelled = true;
            }
            words.push(meant);
        }
        let is_shouted = !text.contains(char::is_lowercase);
        Self {
            text: if is_respelled || is_shouted { respelled } else { text.into() },
            is_respelled,
            words,
            names: names_in(text),
            is_english: may_be_english(text),
            is_east_asian: text.contains(is_east_asian),
        }
    }

    /// For the keyword index, each once.
    pub fn terms(&self) -> Vec<String> {
        let words = self.words.iter().filter(|word| word.is_searched());
        let mut terms: Vec<_> = words.flat_map(Word::terms).collect();
        terms.sort();
        terms.dedup();
        terms
    }

    pub fn keys(&self) -> impl Iterator<Item = &Word> {
        self.words.iter().filter(|word| word.is_key()).take(MAX_KEYS)
    }

    /// Whether it names what the documents never do: "Christmas", "Tokyo".
    pub fn has_strange_name(&self, corpus: &Corpus) -> bool {
        self.keys().any(|word| self.names.contains(&word.text) && !corpus.has(word))
    }
}

pub(crate) fn clipped(question: &str) -> &str {
    question[..question.floor_char_boundary(MAX_BYTES)].trim()
}

/// In lower case, the words that have a capital and do not open a sentence, but for days.
fn names_in(text: &str) -> Vec<String> {
    let written: Vec<_> = text.split_whitespace().collect();
    // Where Every Word Has One, capitals say nothing.
    if !written.iter().any(|word| word.starts_with(char::is_lowercase)) {
        return Vec::new();
    }
    let is_name = |word: &str| {
        word.starts_with(char::is_uppercase)
            && word.contains(char::is_lowercase)
            && !weekdays::are_in(word)
    };
    let pairs = written.windows(2);
    let names = pairs.filter(|pair| !pair[0].ends_with(['.', '?', '!', ':']) && is_name(pair[1]));
    names.flat_map(|pair| tokens(pair[1])).collect()
}
