//! Plain text, whose headings and lists can only be told by their look.

use std::sync::Arc;

use riposte_text::is_question;

use super::lines::{is_punctuated, is_wrapped};
use super::outline::Outline;
use crate::passage::Passage;

const MAX_HEADING_WORDS: usize = 6;
/// As under a Markdown title, since plain text has just one level.
const LEVEL: usize = 2;

pub(super) fn read(file: Arc<str>, text: &str) -> Vec<Passage> {
    let mut outline = Outline::new(file);
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let lines = lines.split(|line| !line.contains(char::is_alphanumeric));
    let mut blocks = lines.filter(|block| !block.is_empty()).peekable();
    let mut under_heading = false;
    while let Some(mut block) = blocks.next() {
        let is_followed = block.len() > 1 || blocks.peek().is_some();
        // A short line alone under a heading is that section's text.
        let is_text = under_heading && block.len() == 1 && block[0].contains(char::is_numeric);
        under_heading = false;
        if is_followed && !is_text && is_heading(block[0], block.get(1).copied()) {
            outline.heading(LEVEL, block[0].trim_start_matches('#'));
            block = &block[1..];
            under_heading = block.is_empty();
        }
        let goes_on = |line: &&str, next: &&str| {
            item(next).is_none() && (item(line).is_none() || is_wrapped(line, next))
        };
        for lines in block.chunk_by(goes_on) {
            match item(lines[0]) {
                Some(first) => outline.item(&[&[first], &lines[1..]].concat().join(" ")),
                None => outline.paragraph(lines),
            }
        }
    }
    outline.finish()
}

fn is_heading(line: &str, next: Option<&str>) -> bool {
    let is_short = line.split_whitespace().count() <= MAX_HEADING_WORDS;
    // "Monday: 9 to 5" is a fact, and so is "Closed 25 December".
    let is_fact = line.contains(':') || line.contains(char::is_numeric);
    let is_name = is_short && !is_fact && !is_punctuated(line) && item(line).is_none();
    line.starts_with("# ")
        || line.starts_with("##")
        || is_question(line)
        || (is_name && !next.is_some_and(|next| is_wrapped(line, next)))
}

/// A list item without its bullet or number.
fn item(line: &str) -> Option<&str> {
    let (marker, rest) = line.split_once([' ', '\t'])?;
    let is_number = marker.strip_suffix(['.', ')']).is_some_and(|n| n.parse::<u8>().is_ok());
    (is_number || matches!(marker, "-" | "*" | "•" | "·" | "–")).then_some(rest)
}
