//! What files are read into.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::FileError;
use crate::weekdays;
use crate::words::is_east_asian;

/// The unit that is searched for: an FAQ entry, a table row, a list item, or a sentence with
/// those after it that lean on it ("It was built in 1911").
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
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
    pub fn faq(file: &Arc<str>, question: &str, answer: String) -> Self {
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

    pub fn is_beside(&self, other: &Self) -> bool {
        self.file == other.file && self.section == other.section
    }

    /// Korean, Chinese or Japanese.
    pub fn is_east_asian(&self) -> bool {
        self.text.contains(is_east_asian)
    }

    /// What it is about, to be put before it. It may be empty.
    pub fn label(&self) -> String {
        match &*self.topic {
            topic if topic.is_empty() || riposte_text::is_question(topic) => topic.into(),
            topic => format!("{topic}:"),
        }
    }

    /// The text with the days that it implies.
    fn with_days(&self) -> String {
        match &weekdays::implied(&self.text)[..] {
            [] => self.text.clone(),
            days => format!("{} ({})", self.text, days.join(", ")),
        }
    }

    pub fn in_context(&self) -> String {
        format!("{} {}", self.label(), self.with_days()).trim_start().into()
    }

    /// The texts that stand for it among the vectors. The nearer one counts.
    pub fn views(&self) -> [String; 2] {
        [self.in_context(), if self.is_faq { self.topic.to_string() } else { self.text.clone() }]
    }
}

/// A file's passages, and why some or all are missing.
#[derive(Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct ParsedFile {
    pub passages: Vec<Passage>,
    pub error: Option<FileError>,
}

impl From<FileError> for ParsedFile {
    fn from(cause: FileError) -> Self {
        Self { passages: Vec::new(), error: Some(cause) }
    }
}
