//! From a file's bytes to its passages.

mod faq;
mod markdown;
mod outline;
mod plain;

use std::path::Path;
use std::sync::Arc;

use crate::error::Cause;

/// About a minute of speech.
pub(crate) const MAX_ANSWER_CHARS: usize = 1000;
/// A longer line is not a heading or a question that anyone would ask.
const MAX_HEADING_CHARS: usize = 300;

/// The unit that is searched for: an FAQ entry, a table row, a list item, or a sentence with
/// those after it that lean on it ("It was built in 1911").
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Passage {
    /// Its path inside the folder.
    pub file: Arc<str>,
    /// The document's title, if it has one.
    pub title: Arc<str>,
    /// The nearest heading, or an FAQ entry's question. It may be empty.
    pub section: Arc<str>,
    /// The headings above it without the document's title, or an FAQ entry's question.
    pub topic: Arc<str>,
    pub text: String,
    pub is_faq: bool,
}

impl Passage {
    fn faq(file: &Arc<str>, question: &str, answer: String) -> Self {
        let section: Arc<str> = question.into();
        Self {
            file: file.clone(),
            title: Arc::default(),
            topic: section.clone(),
            section,
            text: answer,
            is_faq: true,
        }
    }

    pub fn source(&self) -> String {
        match &*self.section {
            "" => self.file.to_string(),
            section => format!("{}#{section}", self.file),
        }
    }

    /// The text with what it is about.
    pub fn in_context(&self) -> String {
        match &*self.topic {
            "" => self.text.clone(),
            topic if topic.ends_with('?') => format!("{topic} {}", self.text),
            topic => format!("{topic}: {}", self.text),
        }
    }

    /// The texts that stand for it among the vectors. The nearer one counts.
    pub fn views(&self) -> [String; 2] {
        [self.in_context(), if self.is_faq { self.topic.to_string() } else { self.text.clone() }]
    }
}

/// A file's passages, and why some or all are missing.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Reading {
    pub passages: Vec<Passage>,
    pub trouble: Option<Cause>,
}

impl From<Cause> for Reading {
    fn from(cause: Cause) -> Self {
        Self { passages: Vec::new(), trouble: Some(cause) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Markdown,
    Plain,
    Table,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self, Cause> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "md" | "markdown" => Ok(Self::Markdown),
            "txt" | "text" => Ok(Self::Plain),
            "csv" | "tsv" => Ok(Self::Table),
            "xlsx" | "xls" | "ods" | "numbers" => Err(Cause::Spreadsheet),
            _ => Err(Cause::Format),
        }
    }

    pub fn read(self, file: &str, bytes: &[u8]) -> Reading {
        const DOCUMENTS: [&[u8]; 4] = [b"%PDF-", b"PK\x03\x04", b"\xD0\xCF\x11\xE0", b"{\\rtf"];
        if DOCUMENTS.iter().any(|magic| bytes.starts_with(magic)) {
            return Cause::Renamed.into();
        }
        let Some(text) = riposte_text::decode_file(bytes) else { return Cause::Encoding.into() };
        let file = tidy(file).into();
        let reading = match self {
            _ if text.trim().is_empty() => Reading::default(),
            Self::Markdown => Reading { passages: markdown::read(file, &text), trouble: None },
            // Excel's "Unicode Text" is a table named .txt.
            Self::Plain => faq::read_if_headed(&file, &text)
                .unwrap_or_else(|| Reading { passages: plain::read(file, &text), trouble: None }),
            Self::Table => faq::read(&file, &text),
        };
        if reading == Reading::default() { Cause::Empty.into() } else { reading }
    }
}

/// `text` on one line, with single spaces, no control characters, and Hangul in whole syllables.
fn tidy(text: &str) -> String {
    use unicode_normalization::UnicodeNormalization;
    let text: String = riposte_text::printable(text).nfc().collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_question(text: &str) -> bool {
    text.ends_with(['?', '？', '؟'])
}

/// Whether `text` ends as a sentence or a clause does.
fn is_punctuated(text: &str) -> bool {
    let text = text.trim_end_matches(['"', '\'', '”', '’', ')', '」']);
    is_question(text) || text.ends_with(['.', '!', '。', '！', '…', '।', ':', ';', ','])
}

/// `lines` as one text. A line that was not merely wrapped gets a full stop, for the voice's pause.
fn joined<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let mut text = String::new();
    let mut previous = String::new();
    for line in lines.into_iter().map(tidy).filter(|line| !line.is_empty()) {
        if !text.is_empty() {
            text +=
                if is_punctuated(&previous) || is_wrapped(&previous, &line) { " " } else { ". " };
        }
        text += &line;
        previous = line;
    }
    text
}

/// Whether `next` carries on `line` because an editor ran out of width.
fn is_wrapped(line: &str, next: &str) -> bool {
    /// In bytes, so that wide scripts count for more. Editors wrap at 60 columns or later.
    const FULL_LINE: usize = 55;
    line.len() >= FULL_LINE || line.ends_with(',') || next.starts_with(char::is_lowercase)
}

#[cfg(test)]
mod tests;
