//! Cuts clean text into chunks: a short first one for latency, then sentences for natural speech.

use super::clause::{clause_ends, closes_clause, ends_in_full_stop, is_safe_cut};
use super::east_asian::phrase_ends;
use super::sentence::{FULL_STOPS, gaps, sentence_ends};
use crate::hangul::is_hangul;
use crate::lexicon::{CLOSERS, has_words, is_unspaced};
use crate::speakable::can_cut;

/// Lengths are in Latin letters, of which a voice speaks about 15 a second.
/// A sentence longer than this leaves clause by clause.
const LONG_SENTENCE: usize = 140;
/// No chunk is longer, with or without punctuation.
const LONGEST_CHUNK: usize = 240;
/// A long sentence is not cut after an opener such as "However,".
const SHORTEST_CLAUSE: usize = 24;
/// A Han or kana character takes about as long to say as this many letters.
const UNSPACED_LENGTH: usize = 3;
/// Less for a Korean syllable, as the spaces count too.
const HANGUL_LENGTH: usize = 2;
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
        let closed = (closes_clause(held) || ends_in_full_stop(held)).then_some(held.len());
        let cuts = self.safe_cuts(FEWEST_HURRIED_WORDS).chain(clause_ends(held)).chain(closed);
        let end = self.latest(cuts)?;
        has_words(&held[..end]).then(|| self.release(end))?
    }

    /// A heading, list item or table row gets a full stop, so that the voice falls and pauses.
    fn end_line(&mut self, chunks: &mut Vec<String>) {
        self.held.truncate(self.held.trim_end_matches([' ', ',', '，', '、']).len());
        if self.held.ends_with(char::is_alphanumeric) && length(&self.held) < LONGEST_CHUNK {
            self.held.push(if self.held.ends_with(is_unspaced) { '。' } else { '.' });
        }
        self.finish(chunks);
    }

    fn next_cut(&self) -> Option<usize> {
        let opening = if self.started { None } else { self.opening_end() };
        let sentence = self.earliest(sentence_ends(&self.held));
        opening.into_iter().chain(sentence).min().or_else(|| self.overlong_end())
    }

    fn opening_end(&self) -> Option<usize> {
        let words = (self.first_words > 0).then(|| self.safe_cuts(self.first_words));
        let closed = closes_clause(&self.held).then_some(self.held.len());
        self.earliest(clause_ends(&self.held).chain(words.into_iter().flatten()).chain(closed))
    }

    fn overlong_end(&self) -> Option<usize> {
        let held = self.held.as_str();
        let total = length(held);
        if total <= LONG_SENTENCE {
            return None;
        }
        let clause =
            self.latest(clause_ends(held).filter(|&end| length(&held[..end]) >= SHORTEST_CLAUSE));
        if total <= LONGEST_CHUNK {
            return clause;
        }
        let characters = || held.char_indices().skip(1).map(|(at, _)| at);
        clause
            .or_else(|| self.latest(self.safe_cuts(1)))
            .or_else(|| self.latest(gaps(held).map(|gap| gap.before.len())))
            .or_else(|| self.latest(characters()))
            .or_else(|| characters().last())
    }

    /// The first of `cuts` that parts nothing which is read as one, such as a date or a price.
    fn earliest(&self, cuts: impl Iterator<Item = usize>) -> Option<usize> {
        cuts.filter(|&end| can_cut(&self.held, end)).min()
    }

    /// The last such cut.
    fn latest(&self, cuts: impl Iterator<Item = usize>) -> Option<usize> {
        let mut cuts: Vec<usize> = cuts.collect();
        cuts.sort_unstable();
        cuts.into_iter().rfind(|&end| can_cut(&self.held, end))
    }

    /// Byte offsets of the safe cuts that have at least `words` words before them.
    fn safe_cuts(&self, words: usize) -> impl Iterator<Item = usize> {
        gaps(&self.held)
            .filter(|gap| has_words(gap.word))
            .skip(words - 1)
            .filter(is_safe_cut)
            .map(|gap| gap.before.len())
            .chain(phrase_ends(&self.held, words))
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
    let length = |c| match c {
        c if is_unspaced(c) => UNSPACED_LENGTH,
        c if is_hangul(c) => HANGUL_LENGTH,
        _ => 1,
    };
    text.chars().map(length).sum()
}
