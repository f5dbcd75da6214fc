//! A text as a row of words, in which to look for cues and numbers.

use std::ops::Range;

use super::Language;
use super::cues::{Cue, Pattern};
use crate::template::Sentence;

/// "Two hundred and twenty one point five".
const MAX_NUMBER_WORDS: usize = 8;

#[derive(Clone, Debug)]
struct Word {
    /// In lower case, with no apostrophe.
    folded: String,
    bytes: Range<usize>,
    is_number: bool,
}

/// From [`super::Languages::words`]. Every position and range counts words.
#[derive(Clone, Debug)]
pub struct Tokens<'a> {
    text: &'a str,
    words: Vec<Word>,
    language: &'a Language,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str, language: &'a Language) -> Self {
        let word = |bytes: Range<usize>| {
            let folded = text[bytes.clone()].to_lowercase().replace(['\'', '’'], "");
            let is_number = folded.starts_with(|c: char| c.is_ascii_digit())
                // Most of a spaceless language's number words are other words too.
                || language.lexicon.spaced && number(&folded, language).is_some();
            Word { folded, bytes, is_number }
        };
        Self { text, words: spans(text).into_iter().map(word).collect(), language }
    }

    /// Another text of the same language.
    pub fn of<'b>(&self, text: &'b str) -> Tokens<'b>
    where
        'a: 'b,
    {
        Tokens::new(text, self.language)
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Whether spaces lie between all words. Otherwise a word may end in a particle.
    pub fn is_spaced(&self) -> bool {
        self.language.lexicon.spaced
    }

    /// In lower case, with no apostrophe.
    pub fn folded(&self, at: usize) -> &str {
        &self.words[at].folded
    }

    pub fn is_number(&self, at: usize) -> bool {
        self.words.get(at).is_some_and(|word| word.is_number)
    }

    /// Where in the text a word starts, or the text's length after the last.
    pub fn byte(&self, at: usize) -> usize {
        self.words.get(at).map_or(self.text.len(), |word| word.bytes.start)
    }

    /// The words as they were written, with a sign such as `$` or `%` that is joined to them.
    pub fn written(&self, span: Range<usize>) -> &'a str {
        if span.is_empty() {
            return "";
        }
        let is_sign = |c: char| "$€£₩%°".contains(c);
        let start = self.text[..self.byte(span.start)].trim_end_matches(is_sign).len();
        let after = self.text[self.words[span.end - 1].bytes.end..].trim_start_matches(is_sign);
        &self.text[start..self.text.len() - after.len()]
    }

    /// What lies between a word and the one before it, or after the last word.
    pub fn gap_before(&self, at: usize) -> &'a str {
        let start = at.checked_sub(1).map_or(0, |before| self.words[before].bytes.end);
        &self.text[start..self.byte(at)]
    }

    /// Whether a comma, a full stop or the like comes before a word.
    pub fn has_pause_before(&self, at: usize) -> bool {
        let gap = self.gap_before(at);
        gap.contains([',', '.', ';', '?', '!', '…', '—']) || gap.contains(" - ")
    }

    /// The end of the longest `cue` that starts at `at`.
    pub fn cue_at(&self, cue: Cue, at: usize) -> Option<usize> {
        let fits = |pattern: &&Pattern| {
            at + pattern.len() <= self.len() && self.agree(pattern, at, pattern.len())
        };
        self.patterns(cue).filter(fits).map(|pattern| at + pattern.len()).max()
    }

    /// Each place where `cue` is.
    pub fn cues(&self, cue: Cue) -> impl Iterator<Item = Range<usize>> {
        (0..self.len()).filter_map(move |at| Some(at..self.cue_at(cue, at)?))
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.cues(cue).next().is_some()
    }

    /// Where the run of any of `cues` that starts at `at` ends.
    pub fn skip(&self, cues: &[Cue], mut at: usize) -> usize {
        while let Some(end) = cues.iter().filter_map(|&cue| self.cue_at(cue, at)).max() {
            at = end;
        }
        at
    }

    /// The text with no `cue` in it.
    pub fn without(&self, cue: Cue) -> String {
        let mut text = String::new();
        let mut from = 0;
        for span in self.cues(cue) {
            text += &self.text[from..self.byte(span.start).max(from)];
            from = self.byte(span.end).max(from);
        }
        text + &self.text[from..]
    }

    /// Whether one entry of `cue` lists both of two folded words.
    pub fn are_listed_together(&self, cue: Cue, a: &str, b: &str) -> bool {
        self.patterns(cue).any(|entry| entry.takes(0, a, false) && entry.takes(0, b, false))
    }

    /// Whether more text could make the words from `at` on into `cue`.
    pub fn may_become(&self, cue: Cue, at: usize) -> bool {
        let count = self.len() - at;
        let last_may_grow = self.gap_before(self.len()).chars().all(|c| "'’".contains(c));
        self.patterns(cue).any(|pattern| {
            count < pattern.len() && self.agree(pattern, at, count)
                || (1..=pattern.len()).contains(&count)
                    && last_may_grow
                    && self.agree(pattern, at, count - 1)
                    && pattern.could_take(count - 1, self.folded(self.len() - 1))
        })
    }

    /// Each number, in digits or words, with its sign. It is NaN for the likes of "7:30".
    pub fn numbers(&self) -> Vec<(Range<usize>, f64)> {
        let mut found = Vec::new();
        let mut at = 0;
        while at < self.len() {
            if !self.is_number(at) {
                at += 1;
                continue;
            }
            let read = |end: usize| Some((end, number(self.written(at..end), self.language)?));
            let longest = (at + 1..=self.len().min(at + MAX_NUMBER_WORDS)).rev().find_map(read);
            let (end, size) = longest.unwrap_or((at + 1, f64::NAN));
            let gap = self.gap_before(at);
            if at > 0 && self.cue_at(Cue::Minus, at - 1).is_some() {
                found.push((at - 1..end, -size));
            } else if gap.ends_with(['-', '−']) && (at == 0 || gap.contains(' ')) {
                found.push((at..end, -size));
            } else {
                found.push((at..end, size));
            }
            at = end;
        }
        found
    }

    fn patterns(&self, cue: Cue) -> impl Iterator<Item = &'a Pattern> + use<'a> {
        self.language.cues.get(&cue).into_iter().flatten().filter(|pattern| pattern.len() > 0)
    }

    /// Whether `count` words from `at` on are the pattern's first.
    fn agree(&self, pattern: &Pattern, at: usize, count: usize) -> bool {
        let mut words = self.words[at..at + count].iter().enumerate();
        words.all(|(place, word)| pattern.takes(place, &word.folded, word.is_number))
    }
}

/// The value, if the whole of `text` is one number.
fn number(text: &str, language: &Language) -> Option<f64> {
    let sentence = Sentence::new(text.trim_end_matches('%'));
    let (end, value) = language.lexicon.numbers.read(&sentence, 0).pop()?;
    (end == sentence.len()).then_some(value)
}

/// Runs of letters and runs of digits. "Don't", "21.5" and "7:30" are one each.
fn spans(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut was_digit = false;
    for (at, c) in text.char_indices().filter(|(_, c)| c.is_alphanumeric()) {
        let is_digit = c.is_ascii_digit();
        let joiners: &[&str] = if is_digit { &["", ".", ",", ":", "/"] } else { &["", "'", "’"] };
        match spans.last_mut() {
            Some(last) if is_digit == was_digit && joiners.contains(&&text[last.end..at]) => {
                last.end = at + c.len_utf8();
            }
            _ => spans.push(at..at + c.len_utf8()),
        }
        was_digit = is_digit;
    }
    spans
}
