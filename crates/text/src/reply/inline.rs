//! Tells Markdown's marks from the same characters used as symbols.
//!
//! Symbols stay symbols, for `speakable` or the voice to word in the reply's language. espeak-ng 1.51
//! reads `*` as "asterisk" and `~` as "tilde", so those become the signs that they stand for.

use super::Filter;
use super::east_asian::is_east_asian;

/// In characters. A link that has not closed by then was not one.
const LONGEST_LINK: usize = 2048;

#[derive(Debug, Default)]
pub(super) struct Inline {
    /// A mark and how often it came, until the next character shows what it means.
    run: Option<(char, usize)>,
    /// The last character on this line other than a space.
    last: Option<char>,
    after_space: bool,
    /// The length of the last word, in characters.
    word_length: usize,
    link: Option<LinkTarget>,
}

#[derive(Debug)]
struct LinkTarget {
    depth: usize,
    length: usize,
}

impl Inline {
    fn is_mark(&self, c: char) -> bool {
        // After a word, "!" cannot open an image, and holding it would delay the first chunk.
        "*_`~#$^<>[]|\\".contains(c) || (c == '!' && (self.after_space || self.last.is_none()))
    }

    /// What to keep of `count` of `mark` before `next`.
    fn reading(&self, mark: char, count: usize, next: char) -> &'static str {
        let after_operand = self.last.is_some_and(|c| c.is_alphanumeric() || ")%°".contains(c));
        let before_operand = next.is_alphanumeric() || next == '(';
        let attached = after_operand && !self.after_space;
        let tight = attached && before_operand;
        let spaced = after_operand && self.after_space && next == ' ';
        let before_digit = next.is_ascii_digit();
        let after_digit = attached && self.last.is_some_and(|c| c.is_ascii_digit());
        let after_note = attached && self.word_length == 1 && matches!(self.last, Some('A'..='G'));
        // With no spaces between words, emphasis opens and closes next to anything.
        let in_prose = is_east_asian(next) || self.last.is_some_and(is_east_asian);
        let between_terms =
            tight && !in_prose && (after_digit || before_digit || self.word_length == 1);

        match (mark, count) {
            ('*', 1) if spaced || between_terms => " × ",
            ('*', 2) if after_digit && before_digit => "^",
            ('^', 1) if spaced || tight || (attached && next == '-') => "^",
            ('_', _) if tight && !in_prose => "_",
            ('~', 1) if attached && (before_digit || next == '$') => "–",
            ('~', 1) if spaced => "–",
            ('~', 1) if before_digit || next == '$' => "≈",
            ('#', 1) if after_note || spaced || before_digit => "#",
            ('$', 1) => "$",
            ('<', 1) if next == '=' => " ≤ ",
            ('>', 1) if next == '=' => " ≥ ",
            ('<', 1) if spaced || before_digit || (tight && !next.is_uppercase()) => " < ",
            ('>', 1) if spaced || tight || (before_digit && self.last.is_some()) => " > ",
            ('<' | '[', _) if tight => " ",
            ('|', _) if self.last.is_some_and(|c| c != ',') => ", ",
            ('!', _) if next != '[' => "!",
            _ => "",
        }
    }

    fn emit(&mut self, c: char, out: &mut String) {
        match c {
            '\n' => *self = Self::default(),
            ' ' => self.after_space = true,
            _ => {
                let continues = !self.after_space && self.last.is_some_and(char::is_alphanumeric);
                self.word_length = if continues { self.word_length + 1 } else { 1 };
                self.last = Some(c);
                self.after_space = false;
            }
        }
        out.push(c);
    }

    fn end_run(&mut self, next: char, out: &mut String) {
        if let Some((mark, count)) = self.run.take() {
            for c in self.reading(mark, count, next).chars() {
                self.emit(c, out);
            }
        }
    }
}

impl Filter for Inline {
    fn push(&mut self, c: char, out: &mut String) {
        if let Some(link) = self.link.as_mut().filter(|_| c != '\n') {
            link.depth = link.depth + usize::from(c == '(') - usize::from(c == ')');
            link.length += 1;
            if link.depth == 0 || link.length > LONGEST_LINK {
                self.link = None;
            }
            return;
        }
        let held = self.run.map(|(mark, _)| mark);
        if let Some((_, count)) = self.run.as_mut().filter(|_| held == Some(c)) {
            *count += 1;
            return;
        }
        self.end_run(c, out);
        match (held, c) {
            (Some(']'), '(') => self.link = Some(LinkTarget { depth: 1, length: 0 }),
            (Some('<' | '>'), '=') => {}
            (_, '•' | '⁃' | '‣') => self.emit('\n', out),
            _ if self.is_mark(c) => self.run = Some((c, 1)),
            _ => self.emit(c, out),
        }
    }

    fn finish(&mut self, out: &mut String) {
        self.end_run('\n', out);
    }
}
