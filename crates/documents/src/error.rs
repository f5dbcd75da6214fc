//! What can go wrong with a folder, and with each file in it.

use std::path::PathBuf;
use std::{fmt, io};

use riposte_core::EngineError;
use serde::{Deserialize, Serialize};

use crate::limits::{
    MAX_ANSWER_CHARS, MAX_DEPTH, MAX_ENTRIES, MAX_PAGES, MAX_PASSAGES, MAX_UNPACKED_BYTES,
};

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

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Deserialize, Serialize)]
pub(crate) enum FileError {
    #[error("cannot be read: {0}; check that it exists and that this user may read it")]
    #[serde(skip)]
    Unreadable(io::ErrorKind),
    #[error(
        "is left out, as it does not hold text; save it as UTF-8, or in Excel as \"CSV UTF-8\""
    )]
    NotText,
    #[error(
        "is left out, as this kind of file is not read; save it as PDF, .docx, .xlsx, .odt, .ods, .html, .md, .txt or .csv"
    )]
    Format,
    #[error("is left out, as .doc, .xls and .rtf files are not read; save it as .docx or .xlsx")]
    OldFormat,
    #[error("is left out, as it is locked with a password; save a copy without one")]
    Locked,
    #[error(
        "is left out, as it is damaged or incomplete; copy it again, or open it and save a new copy"
    )]
    Damaged,
    #[error(
        "is left out, as it is not the kind of file that its name says; if it was renamed, give it back its ending, such as .csv, and if not, it is damaged, so copy it again"
    )]
    Misnamed,
    #[error("is partly damaged, so some of its text may be missing; export it again")]
    PartlyDamaged,
    #[error(
        "is left out, as it is a scan or a picture with no text; use the original document, or run text recognition (OCR) on it"
    )]
    Scan,
    #[error(
        "has {count} page(s) left out, the first being page {page}, as they are scans or pictures with no text; run text recognition (OCR) on it if they matter"
    )]
    ScannedPages { count: usize, page: usize },
    #[error(
        "has {count} page(s) left out, the first being page {page}, as their fonts do not say which letters they show; use the original document, or export it again"
    )]
    UnmappedPages { count: usize, page: usize },
    #[error(
        "has formulas with no saved result, the first in row {0}; open it in a spreadsheet program and save it"
    )]
    Uncalculated(u64),
    #[error(
        "is left out, as it is an editor's lock or backup file; close the editor, or delete it"
    )]
    EditorFile,
    #[error("is left out, as it is over {} MB; split it", .0 >> 20)]
    Oversized(u64),
    #[error("is left out, as it unpacks to over {} MB, pictures aside; split it", MAX_UNPACKED_BYTES >> 20)]
    Unpacked,
    #[error("is left out, as it has over {MAX_PAGES} pages; split it")]
    TooManyPages,
    #[error(
        "is left out, as it takes too much time or memory to read; export it again, or split it"
    )]
    TooComplex,
    #[error("is left out, as the process that reads PDFs cannot start: {0}; restart Riposte")]
    NoParser(String),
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
    #[error("has no documents to answer from; add PDF, Word, Excel or text files")]
    EmptyFolder,
    #[error(
        "has a quotation mark on line {0} that is never closed, so the rest is left out; close it"
    )]
    OpenQuote(u64),
    #[error(
        "has {count} row(s) left out, the first on line {line}; give each a question, and an answer of up to {MAX_ANSWER_CHARS} characters"
    )]
    Rows { count: usize, line: u64 },
}
