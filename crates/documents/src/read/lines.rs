//! Tidies lines, and joins them into running text.

use riposte_text::is_question;
use unicode_normalization::UnicodeNormalization;

/// `text` on one line, with single spaces, no control characters, and Hangul in whole syllables.
pub(super) fn tidy(text: &str) -> String {
    let text: String = riposte_text::printable(text).nfc().collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether `text` ends as a sentence or a clause does.
pub(super) fn is_punctuated(text: &str) -> bool {
    let text = text.trim_end_matches(['"', '\'', '”', '’', ')', '」']);
    is_question(text) || text.ends_with(['.', '!', '。', '！', '…', '।', ':', ';', ','])
}

/// `lines` as one text. A line that was not merely wrapped gets a full stop, for the voice's pause.
pub(super) fn joined<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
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
pub(super) fn is_wrapped(line: &str, next: &str) -> bool {
    /// In bytes, so that wide scripts count for more. Editors wrap at 60 columns or later.
    const FULL_LINE: usize = 55;
    line.len() >= FULL_LINE || line.ends_with(',') || next.starts_with(char::is_lowercase)
}
