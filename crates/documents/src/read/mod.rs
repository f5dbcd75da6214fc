//! From a file's bytes to its passages.

mod faq;
mod lines;
mod markdown;
mod outline;
mod plain;

use std::path::Path;

use crate::error::FileError;
use crate::passage::ParsedFile;
use lines::tidy;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Markdown,
    Plain,
    Table,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self, FileError> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "md" | "markdown" => Ok(Self::Markdown),
            "txt" | "text" => Ok(Self::Plain),
            "csv" | "tsv" => Ok(Self::Table),
            "xlsx" | "xls" | "ods" | "numbers" => Err(FileError::Spreadsheet),
            _ => Err(FileError::Format),
        }
    }

    pub fn read(self, file: &str, bytes: &[u8]) -> ParsedFile {
        const DOCUMENTS: [&[u8]; 4] = [b"%PDF-", b"PK\x03\x04", b"\xD0\xCF\x11\xE0", b"{\\rtf"];
        if DOCUMENTS.iter().any(|magic| bytes.starts_with(magic)) {
            return FileError::Renamed.into();
        }
        let Some(text) = riposte_text::decode_file(bytes) else {
            return FileError::Encoding.into();
        };
        let file = tidy(file).into();
        let parsed = match self {
            _ if text.trim().is_empty() => ParsedFile::default(),
            Self::Markdown => ParsedFile { passages: markdown::read(file, &text), error: None },
            // Excel's "Unicode Text" is a table named .txt.
            Self::Plain => faq::read_if_headed(&file, &text)
                .unwrap_or_else(|| ParsedFile { passages: plain::read(file, &text), error: None }),
            Self::Table => faq::read(&file, &text),
        };
        if parsed == ParsedFile::default() { FileError::Empty.into() } else { parsed }
    }
}

#[cfg(test)]
mod tests;
