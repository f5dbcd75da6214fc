//! Cuts clean text into chunks: a short first one for latency, then sentences for natural speech.

use super::clause::{clause_ends, closes_clause, ends_in_full_stop, is_safe_cut};
use super::sentence::{CLOSERS, FULL_STOPS, gaps, sentence_end};
use crate::lexicon::{has_words, is_unspaced};

/// Lengths are in Latin letters, of which a voice speaks about 15 a second.
/// A sentence longer than this leaves clause by clause.
const LONG_SENTENCE: usize = 140;
/// No chunk is longer, with or without punctuation.
const LONGEST_CHUNK: usize = 240;
/// A long sentence is not cut after an opener such as "However,".
const SHORTEST_CLAUSE: usize = 24;
/// A Han or kana character takes about as long to say as this many letters.
const UNSPACED_LENGTH: usize = 3;
/// One word with no punctuation after it sounds worse than the pause that it would fill.
const FEWEST_HURRIED_WORDS: usize = 2;

const PUNCTUATION: &[char] = &['.', ',', ';', ':', '!', '?', '…'];

#[derive(Debug)]
pub(super) struct Chunker {
    /// Text not yet released, with single spaces between words and none in front.
    held: String,
    first_words: usize,
    started: bool,
}

impl Chunker {
    pub fn new(first_words: usize) -> Self {
        Self { held: String::new(), first_words, started: false }
    }

    pub fn push(&mut self, c: char, chunks: &mut Vec<String>) {
        match c {
            '\n' => return self.end_line(chunks),
            ' ' if self.held.ends_with(' ') => return,
            // What an early release left behind, such as a closing quote.
            ' ' if self.held.chars().all(is_trailing_mark) => return self.held.clear(),
            ',' | '!' | '?' if self.held.ends_with(' ') => {
                self.held.pop();
            }
            _ => {}
        }
        self.held.push(c);
        while let Some(end) = self.next_cut() {
            chunks.extend(self.release(end));
        }
    }

    pub fn finish(&mut self, chunks: &mut Vec<String>) {
        chunks.extend(self.release(self.held.len()));
    }

    pub fn hurry(&mut self) -> Option<String> {
        let held = self.held.as_str();
        let end = if closes_clause(held) || ends_in_full_stop(held) {
            held.len()
        } else {
            let words = self.safe_cuts(FEWEST_HURRIED_WORDS).last();
            words.max(clause_ends(held).max())?
        };
        has_words(&held[..end]).then(|| self.release(end))?
    }

    /// A heading, list item or table row gets a full stop, so that the voice falls and pauses.
    fn end_line(&mut self, chunks: &mut Vec<String>) {
        self.held.truncate(self.held.trim_end_matches([' ', ',']).len());
        if self.held.ends_with(char::is_alphanumeric) && length(&self.held) < LONGEST_CHUNK {
            self.held.push('.');
        }
        self.finish(chunks);
    }

    fn next_cut(&self) -> Option<usize> {
        let opening = if self.started { None } else { self.opening_end() };
        opening.into_iter().chain(sentence_end(&self.held)).min().or_else(|| self.overlong_end())
    }

    fn opening_end(&self) -> Option<usize> {
        let words = (self.first_words > 0).then(|| self.safe_cuts(self.first_words).next());
        let closed = closes_clause(&self.held).then_some(self.held.len());
        clause_ends(&self.held).chain(words.flatten()).chain(closed).min()
    }

    fn overlong_end(&self) -> Option<usize> {
        let held = self.held.as_str();
        let total = length(held);
        if total <= LONG_SENTENCE {
            return None;
        }
        let clause = clause_ends(held).filter(|&end| length(&held[..end]) >= SHORTEST_CLAUSE).max();
        if total <= LONGEST_CHUNK {
            return clause;
        }
        clause
            .or_else(|| self.safe_cuts(1).last())
            .or_else(|| held.rfind(' '))
            .or_else(|| held.char_indices().next_back().map(|(at, _)| at))
    }

    /// Byte offsets of the safe cuts that have at least `words` words before them.
    fn safe_cuts(&self, words: usize) -> impl Iterator<Item = usize> {
        gaps(&self.held)
            .filter(|gap| has_words(gap.word))
            .skip(words - 1)
            .filter(is_safe_cut)
            .map(|gap| gap.before.len())
    }

    /// Removes the first `end` bytes, and returns them unless they are only punctuation.
    fn release(&mut self, end: usize) -> Option<String> {
        let rest = self.held[end..].trim_start().to_owned();
        let mut chunk = std::mem::replace(&mut self.held, rest);
        chunk.truncate(chunk[..end].trim_end().len());
        let speakable = has_words(&chunk);
        self.started |= speakable;
        speakable.then_some(chunk)
    }
}

fn is_trailing_mark(c: char) -> bool {
    PUNCTUATION.contains(&c) || CLOSERS.contains(&c) || FULL_STOPS.contains(&c)
}

fn length(text: &str) -> usize {
    text.chars().map(|c| if is_unspaced(c) { UNSPACED_LENGTH } else { 1 }).sum()
}
