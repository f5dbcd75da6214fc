//! From written text to the words that a person would say.
//!
//! A language is one function, which tries to read something at a [`Cursor`]. It may look ahead,
//! but of what came before it sees one character, so a word that changes how a number is read
//! ("March 3", "a $5 bill") starts the reading. The cursor notes when a rule wanted more text than
//! there is. The same rules can therefore tell the chunker where a growing text may be cut.

mod cursor;
mod english;
mod korean;
mod numeral;

use std::cell::Cell;
use std::ops::Range;

use cursor::Cursor;

/// Reads what starts at the cursor, given the character before it.
type Language = fn(&mut Cursor, Option<char>) -> Option<String>;

const LANGUAGES: [(&str, Language); 2] = [("en", english::read), ("ko", korean::read)];

/// Writes out the numbers, dates, units and symbols of `chunk` as a person would say them.
///
/// `language` is Whisper's code, such as "en". Text in a language with no rules is returned
/// unchanged. Time and output are linear in the length of `chunk`.
///
/// An abbreviation that ends the text goes with its dot: "5 p.m." is "five PM".
pub fn speakable(chunk: &str, language: &str) -> String {
    word(chunk, language).0
}

/// [`speakable`] for a voice, which needs to know that a sentence is over. So a last abbreviation's
/// dot stays as the full stop: "Come at 5 p.m." is "Come at five PM.".
pub fn for_voice(chunk: &str, language: &str) -> String {
    let (words, stop) = word(chunk, language);
    words + stop
}

/// The words, and apart from them the dot of an abbreviation that ends `chunk`.
fn word<'a>(chunk: &'a str, language: &str) -> (String, &'a str) {
    let Some(&(_, language)) = LANGUAGES.iter().find(|(code, _)| *code == language) else {
        return (chunk.to_owned(), "");
    };
    let mut spoken = String::with_capacity(chunk.len());
    let mut copied = 0;
    for reading in readings(chunk, chunk.len(), language, &Cell::default()) {
        let Spelling { span, words, shares_dot } = reading;
        spoken.push_str(&chunk[copied..span.start]);
        if spoken.ends_with('A') {
            // Before a space, espeak-ng takes the letter of "A4" for the article.
            spoken.push('-');
        } else if spoken.ends_with(char::is_alphanumeric) {
            spoken.push(' ');
        }
        spoken.push_str(&words);
        copied = span.end;
        if shares_dot && chunk[copied..].trim_end() == "." {
            return (spoken, &chunk[copied..]);
        }
        // Korean particles, which have no case, stay attached.
        if chunk[copied..].starts_with(|c: char| c.is_lowercase() || c.is_uppercase()) {
            spoken.push(' ');
        }
    }
    (spoken + &chunk[copied..], "")
}

/// Whether `text` can be cut at the byte `at` and be read the same, in every language and however
/// it continues.
pub(crate) fn can_cut(text: &str, at: usize) -> bool {
    LANGUAGES.iter().all(|&(_, language)| {
        let starved = Cell::default();
        let in_context = readings(text, at, language, &starved);
        !starved.get() && in_context == readings(&text[..at], at, language, &starved)
    })
}

#[derive(PartialEq)]
struct Spelling {
    span: Range<usize>,
    words: String,
    /// It ends in an abbreviation, whose dot comes next and may also be a full stop.
    shares_dot: bool,
}

/// The readings that start before the byte `end`.
fn readings(text: &str, end: usize, language: Language, starved: &Cell<bool>) -> Vec<Spelling> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..end.max(at)].chars().next() {
        let mut cursor = Cursor::new(&text[at..], starved);
        if let Some(words) = language(&mut cursor, text[..at].chars().next_back()) {
            let span = at..text.len() - cursor.remaining();
            at = span.end;
            found.push(Spelling { span, words, shares_dot: cursor.is_at_shared_dot() });
        } else {
            at += first.len_utf8();
        }
    }
    found
}
