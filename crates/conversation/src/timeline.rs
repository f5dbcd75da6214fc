//! When each word of a reply is spoken.

use std::ops::Range;
use std::time::Duration;

#[derive(Debug, Default)]
pub struct Timeline {
    /// Each chunk of text, and when it starts.
    chunks: Vec<(Duration, String)>,
    length: Duration,
    cut: Option<Duration>,
}

impl Timeline {
    /// Starts a chunk, whose sound follows.
    pub fn push_text(&mut self, text: String) {
        self.chunks.push((self.length, text));
    }

    pub fn push_sound(&mut self, length: Duration) {
        self.length += length;
    }

    pub fn length(&self) -> Duration {
        self.cut.unwrap_or(self.length)
    }

    /// Drops the sound and the words after `end`.
    pub fn truncate(&mut self, end: Duration) {
        self.cut = Some(end.min(self.length()));
    }

    pub(crate) fn chunks(&self) -> impl Iterator<Item = &str> {
        self.chunks.iter().map(|(_, text)| text.as_str())
    }

    pub(crate) fn text(&self) -> String {
        self.chunks().collect::<Vec<_>>().join(" ")
    }

    /// The words that end within `span`, taking each chunk's characters to be evenly spread.
    pub fn words(&self, span: Range<Duration>) -> String {
        let ends = self.chunks.iter().skip(1).map(|&(start, _)| start).chain([self.length]);
        let mut parts = Vec::new();
        for ((start, text), end) in self.chunks.iter().zip(ends).filter(|((at, _), end)| at < end) {
            let said_by = |position: Duration| {
                let played = position.min(self.length()).saturating_sub(*start);
                bytes_said(text, played.div_duration_f32(end - *start))
            };
            parts.push(text[said_by(span.start)..said_by(span.end.max(span.start))].trim());
        }
        parts.retain(|part| !part.is_empty());
        parts.join(" ")
    }
}

/// How many bytes of `text` have been said once this `fraction` of it has: whole words, in scripts
/// that have spaces.
fn bytes_said(text: &str, fraction: f32) -> usize {
    let characters = (text.chars().count() as f32 * fraction) as usize;
    match text.char_indices().nth(characters) {
        None => text.len(),
        Some((at, ' ')) => at,
        Some((at, _)) if text.contains(' ') || text.is_ascii() => {
            text[..at].rfind(' ').unwrap_or(0)
        }
        Some((at, _)) => at,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_that_were_played_count() {
        let (ms, mut timeline) = (Duration::from_millis, Timeline::default());
        for (text, length) in [("One two.", 1000), ("Three four five.", 1600), ("六七八九", 1000)]
        {
            timeline.push_text(text.into());
            timeline.push_sound(ms(length));
        }
        timeline.push_text("Unspoken.".into());
        let heard = |until| timeline.words(ms(0)..ms(until));
        assert_eq!(heard(100), "");
        assert_eq!(heard(1700), "One two. Three");
        assert_eq!(heard(3100), "One two. Three four five. 六七");
        assert_eq!(timeline.words(ms(1700)..ms(9000)), "four five. 六七八九");
    }
}
