//! A transcript reduced to what was said: lower-case letters, digits and arithmetic signs.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The letters of a transcript, without spaces, and where its words began.
#[derive(Clone, Debug)]
pub(crate) struct Sentence {
    source: Vec<char>,
    pub letters: Vec<char>,
    /// For each letter, its index in `source` and whether it starts a word.
    origins: Vec<(usize, bool)>,
}

/// The letters of `text`, as matching sees them.
pub(crate) fn fold(text: &str) -> Vec<char> {
    Sentence::new(text).letters
}

impl Sentence {
    pub fn new(text: &str) -> Self {
        // NFKC alone would run these into the digit before them.
        let signs = [("½", " 1/2"), ("¼", " 1/4"), ("¾", " 3/4"), ("²", "^2"), ("³", "^3")];
        let text = signs.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
        let source: Vec<char> = text.nfkc().collect();
        let (mut letters, mut origins) = (Vec::new(), Vec::new());
        let mut previous = Class::Gap;
        for index in 0..source.len() {
            if matches!(source[index], '\'' | '’') {
                continue;
            }
            let (class, letter) = classify(&source, index);
            if class != Class::Gap {
                let mut starts = class != previous || class == Class::Sign;
                for lower in letter.to_lowercase() {
                    letters.push(lower);
                    origins.push((index, std::mem::take(&mut starts)));
                }
            }
            previous = class;
        }
        Self { source, letters, origins }
    }

    pub fn len(&self) -> usize {
        self.letters.len()
    }

    /// Whether a word starts or ends at `position`.
    pub fn is_edge(&self, position: usize) -> bool {
        self.origins.get(position).is_none_or(|&(_, starts)| starts)
    }

    /// Whether an apostrophe comes just before `position`, as in "London's".
    pub fn follows_apostrophe(&self, position: usize) -> bool {
        let before = self.origins.get(position).and_then(|&(index, _)| index.checked_sub(1));
        before.is_some_and(|index| matches!(self.source[index], '\'' | '’'))
    }

    /// The end of the word that holds `position`, which must be inside the sentence.
    pub fn word_end(&self, position: usize) -> usize {
        (position + 1..self.len()).find(|&end| self.is_edge(end)).unwrap_or(self.len())
    }

    pub fn words(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.len()).filter(|&at| self.is_edge(at)).map(|at| at..self.word_end(at))
    }

    /// A non-empty `span` as it was written, less the punctuation that marks a pause.
    pub fn written(&self, span: Range<usize>) -> String {
        self.trimmed(span, &['.', ',', '?', '!', '"'])
    }

    /// The same, with its commas.
    pub fn series(&self, span: Range<usize>) -> String {
        self.trimmed(span, &['.', '?', '!', '"'])
    }

    fn trimmed(&self, span: Range<usize>, marks: &[char]) -> String {
        let mut first = self.origins[span.start].0;
        // A currency sign is no letter, but belongs to its amount.
        if first > 0 && matches!(self.source[first - 1], '$' | '€' | '£' | '₩') {
            first -= 1;
        }
        let source = &self.source[first..=self.origins[span.end - 1].0];
        let text: String = source.iter().map(|&c| if c.is_control() { ' ' } else { c }).collect();
        let words = text.split_whitespace().map(|word| word.trim_matches(marks));
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// Puts `word` in place of a non-empty `span`.
    pub fn replace(&mut self, span: Range<usize>, word: &[char]) {
        let (first, last) = (self.origins[span.start], (self.origins[span.end - 1].0, false));
        self.letters.splice(span.clone(), word.iter().copied());
        self.origins.splice(span, (0..word.len()).map(|i| if i == 0 { first } else { last }));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Gap,
    Letter,
    Digit,
    Sign,
}

fn classify(source: &[char], index: usize) -> (Class, char) {
    let (before, after) = (&source[..index], &source[index + 1..]);
    let digit = |c: Option<&char>| c.is_some_and(char::is_ascii_digit);
    let inside = || digit(before.last()) && digit(after.first());
    let between =
        || digit(before.iter().rfind(|&&c| c != ' ')) && digit(after.iter().find(|&&c| c != ' '));
    let leads = || digit(after.first()) && before.last().is_none_or(|&c| c == ' ');
    match source[index] {
        c @ '0'..='9' => (Class::Digit, c),
        c @ ('.' | ',' | ':' | '/') if inside() => (Class::Digit, c),
        '.' if leads() => (Class::Digit, '.'),
        '/' if between() => (Class::Sign, '÷'),
        '-' | '–' if between() || leads() => (Class::Sign, '−'),
        '*' if between() => (Class::Sign, '×'),
        c @ ('+' | '−' | '×' | '÷' | '%' | '^' | '=' | '√') => (Class::Sign, c),
        c if c.is_alphanumeric() || is_combining_mark(c) => (Class::Letter, c),
        c => (Class::Gap, c),
    }
}
