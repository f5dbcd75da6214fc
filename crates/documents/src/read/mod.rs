//! From a file's bytes to its passages.

mod blocks;
mod delimited;
mod excel;
mod html;
mod isolated;
mod lines;
mod markdown;
mod opendocument;
mod outline;
mod package;
mod pdf;
mod plain;
mod table;
mod text;
mod word;

use std::panic::catch_unwind;
use std::path::Path;

use crate::error::FileError;
use crate::limits::{MAX_FILE_BYTES, MAX_TEXT_BYTES};
use crate::passage::ParsedFile;
pub use isolated::isolate_pdf_parser;
use lines::tidy;
use outline::Outline;
use package::Package;

/// The PDF parser recurses, up to limits of its own that assume a main thread's stack.
pub(crate) const STACK_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Markdown,
    Plain,
    Delimited,
    Html,
    Pdf,
    /// Word, Excel or OpenDocument, which are told apart by what is in them.
    Office,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self, FileError> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "md" | "markdown" => Ok(Self::Markdown),
            "txt" | "text" => Ok(Self::Plain),
            "csv" | "tsv" => Ok(Self::Delimited),
            "html" | "htm" | "xhtml" => Ok(Self::Html),
            "pdf" => Ok(Self::Pdf),
            "docx" | "docm" | "xlsx" | "xlsm" | "odt" | "ods" => Ok(Self::Office),
            "doc" | "xls" | "rtf" => Err(FileError::OldFormat),
            "jpg" | "jpeg" | "png" | "tif" | "tiff" | "heic" => Err(FileError::Scan),
            _ => Err(FileError::Format),
        }
    }

    pub fn max_bytes(self) -> u64 {
        if matches!(self, Self::Pdf | Self::Office) { MAX_FILE_BYTES } else { MAX_TEXT_BYTES }
    }

    #[cfg(test)]
    pub fn read(self, file: &str, bytes: &[u8]) -> ParsedFile {
        self.read_until(file, bytes, &|| false)
    }

    /// A PDF is given up once `stopped`.
    pub fn read_until(self, file: &str, bytes: &[u8], stopped: &dyn Fn() -> bool) -> ParsedFile {
        if self == Self::Pdf || bytes.starts_with(b"%PDF-") {
            isolated::read(file, bytes, stopped)
        } else {
            self.parse(file, bytes)
        }
    }

    fn parse(self, file: &str, bytes: &[u8]) -> ParsedFile {
        // A parser's panic must cost one file, not the thread that follows the folder.
        let parsed = catch_unwind(|| {
            let mut outline = Outline::new(tidy(file).into());
            self.read_into(&mut outline, file, bytes).map(|()| outline.finish())
        });
        match parsed.unwrap_or(Err(FileError::Damaged)) {
            Ok(parsed) if parsed == ParsedFile::default() => FileError::Empty.into(),
            Ok(parsed) => parsed,
            Err(cause) => cause.into(),
        }
    }

    fn read_into(self, outline: &mut Outline, file: &str, bytes: &[u8]) -> Result<(), FileError> {
        let name = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
        // People rename a file to change its kind, so a signature outranks the name.
        match (bytes, self) {
            ([], _) => {}
            ([b'P', b'K', 3, 4, ..], _) => read_package(bytes, &name, outline)?,
            ([0xD0, 0xCF, 0x11, 0xE0, ..], _) => return Err(compound_file_error(bytes)),
            ([b'{', b'\\', b'r', b't', b'f', ..], _) => return Err(FileError::OldFormat),
            (_, Self::Pdf) => pdf::read(bytes, outline)?,
            (_, Self::Office) => return Err(FileError::Misnamed),
            (_, Self::Markdown) => markdown::read(&text::decode(bytes)?, outline),
            (_, Self::Html) => blocks::read(&html::blocks(&text::decode(bytes)?)?, outline),
            (_, Self::Delimited) => delimited::read(&text::decode(bytes)?, &name, outline),
            (_, Self::Plain) => match text::decode(bytes)? {
                // Excel's "Unicode Text" is a table named .txt.
                text if delimited::is_table(&text) => delimited::read(&text, &name, outline),
                text => plain::read(&text, outline),
            },
        }
        Ok(())
    }
}

fn read_package(bytes: &[u8], name: &str, outline: &mut Outline) -> Result<(), FileError> {
    let mut package = Package::open(bytes)?;
    if package.has(opendocument::MANIFEST) {
        return opendocument::read(&mut package, name, outline);
    }
    let main = package.related("", "officeDocument")?.ok_or(FileError::Format)?;
    let xml = package.part(&main)?;
    let document = package::parse(&xml)?;
    let root = document.root_element();
    match root.tag_name().name() {
        "document" => word::read(&mut package, &main, root, outline),
        "workbook" => excel::read(&mut package, &main, root, name, outline),
        _ => Err(FileError::Format),
    }
}

/// Office keeps an encrypted .docx or .xlsx in the container of .doc and .xls, under this name.
fn compound_file_error(bytes: &[u8]) -> FileError {
    let name: Vec<_> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let is_locked = bytes.windows(name.len()).any(|window| window == name);
    if is_locked { FileError::Locked } else { FileError::OldFormat }
}

#[cfg(test)]
mod tests;
