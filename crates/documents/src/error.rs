//! What can go wrong with a folder, and with each file in it.

use std::path::PathBuf;
use std::{fmt, io};

use riposte_core::EngineError;

use crate::limits::{MAX_ANSWER_CHARS, MAX_DEPTH, MAX_ENTRIES, MAX_FILE_BYTES, MAX_PASSAGES};

/// Trouble that stops a call.
#[derive(Debug, thiserror::Error)]
pub enum DocumentsError {
    #[error("cannot read the documents folder {}: {cause}; set documents.dir to a folder that this user can read", folder.display())]
    Folder { folder: PathBuf, cause: io::Error },
    #[error("the embedding model failed: {0}; check documents.model")]
    Embedder(EngineError),
    #[error("cannot start the thread that reads the documents: {0}")]
    Thread(io::Error),
    #[error("cannot use {}, the list of unanswered questions: {cause}", file.display())]
    List { file: PathBuf, cause: io::Error },
    #[error("{} is not a list of unanswered questions that this release can read; upgrade, or move it away", file.display())]
    ListFormat { file: PathBuf },
}

/// A file that is left out, wholly or in part. Its text names the file, the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub(crate) file: PathBuf,
    pub(crate) cause: FileError,
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", riposte_text::printable(&self.file.to_string_lossy()), self.cause)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum FileError {
    #[error("cannot be read: {0}; check that it exists and that this user may read it")]
    Unreadable(io::ErrorKind),
    #[error(
        "is left out, as it is not UTF-8 or UTF-16 text (Windows-1252 and CP949 are not read); save it as UTF-8, or in Excel as \"CSV UTF-8\""
    )]
    Encoding,
    #[error("is left out, as spreadsheets are not read; save it as \"CSV UTF-8\"")]
    Spreadsheet,
    #[error(
        "is left out, as only .md, .txt, .csv and .tsv files are read; save its text as one of those"
    )]
    Format,
    #[error(
        "is left out, as it holds a PDF, Office or RTF document under another name; export it as plain text or CSV"
    )]
    Renamed,
    #[error(
        "is left out, as it is an editor's lock or backup file; close the editor, or delete it"
    )]
    EditorFile,
    #[error("is left out, as it is over {} MB; split it", MAX_FILE_BYTES >> 20)]
    Oversized,
    #[error("is left out, as it is not an ordinary file; move it away")]
    Special,
    #[error(
        "is left out, as it is a link that loops, or leads to a folder already read; remove it"
    )]
    Loop,
    #[error("is left out, as it is over {MAX_DEPTH} folders deep; move it up")]
    TooDeep,
    #[error(
        "has over {MAX_ENTRIES} files and folders, and the rest are left out; give the documents a folder of their own"
    )]
    TooManyEntries,
    #[error(
        "is left out, as the folder would have over {MAX_PASSAGES} passages; remove some documents"
    )]
    TooManyPassages,
    #[error("has no text to answer from; add some, or delete it")]
    Empty,
    #[error("has no documents to answer from; add .md, .txt, .csv or .tsv files")]
    EmptyFolder,
    #[error(
        "is left out, as it has no columns of questions and answers; head them \"question\" and \"answer\""
    )]
    NoColumns,
    #[error(
        "has a quotation mark on line {0} that is never closed, so the rest is left out; close it"
    )]
    OpenQuote(u64),
    #[error(
        "has {count} row(s) left out, the first on line {line}; give each a question, and an answer of up to {MAX_ANSWER_CHARS} characters"
    )]
    Rows { count: usize, line: u64 },
}
