//! A reply's audio, and which words are where in it.

use std::ops::Range;
use std::time::Duration;

use riposte_core::{duration_of, samples_in};

/// A paused reply goes back to the start of its clause, if that is no further than this.
const LONGEST_REPEAT: Duration = Duration::from_secs(4);
/// Punctuation leaves a longer silence than this, and no consonant does.
const CLAUSE_GAP: Duration = Duration::from_millis(100);
const SILENT: f32 = 0.005;
/// In a longer clause it goes back to the quietest moment of the last few words.
const LAST_WORDS: Duration = Duration::from_millis(1200);
const WORD_GAP: Duration = Duration::from_millis(30);

pub struct Track {
    rate: u32,
    audio: Vec<f32>,
    /// Each chunk of text, and the sample at which it starts.
    chunks: Vec<(usize, String)>,
    /// No more will be added.
    pub(crate) complete: bool,
}

impl Track {
    pub fn new(rate: u32) -> Self {
        Self { rate, audio: Vec::new(), chunks: Vec::new(), complete: false }
    }

    /// Starts a chunk, whose audio follows.
    pub fn push_text(&mut self, text: String) {
        self.chunks.push((self.audio.len(), text));
    }

    pub fn push_audio(&mut self, audio: &[f32]) {
        self.audio.extend_from_slice(audio);
    }

    pub fn length(&self) -> Duration {
        duration_of(self.audio.len(), self.rate)
    }

    pub fn chunks(&self) -> impl Iterator<Item = &str> {
        self.chunks.iter().map(|(_, text)| text.as_str())
    }

    pub(crate) fn audio_from(&self, position: Duration) -> Vec<f32> {
        self.audio[self.index(position)..].to_vec()
    }

    /// The words that end within `span`, taking each chunk's characters to be evenly spread.
    pub fn words(&self, span: Range<Duration>) -> String {
        let ends = self.chunks.iter().skip(1).map(|&(start, _)| start).chain([self.audio.len()]);
        let parts = self.chunks.iter().zip(ends).map(|((start, text), end)| {
            let said_by = |position| {
                let played = self.index(position).saturating_sub(*start);
                said(text, played as f32 / (end - start).max(1) as f32)
            };
            text[said_by(span.start)..said_by(span.end.max(span.start))].trim()
        });
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// Where to take it up again after a pause at `position`.
    pub(crate) fn resume_point(&self, position: Duration) -> Duration {
        let end = self.index(position);
        let earliest = self.index(position.saturating_sub(LONGEST_REPEAT));
        let (gap, mut silent) = (samples_in(CLAUSE_GAP, self.rate), 0);
        let clause = self.audio[earliest..end].iter().rposition(|sample| {
            silent = if sample.abs() < SILENT { silent + 1 } else { 0 };
            silent == gap
        });
        let point = match clause {
            Some(at) => earliest + at + gap / 2,
            None if earliest == 0 => 0,
            None => self.quietest(self.index(position.saturating_sub(LAST_WORDS))..end),
        };
        duration_of(point, self.rate)
    }

    fn quietest(&self, within: Range<usize>) -> usize {
        let length = samples_in(WORD_GAP, self.rate);
        let energy = |block: &[f32]| block.iter().map(|sample| sample * sample).sum::<f32>();
        let blocks = self.audio[within.clone()].chunks_exact(length).map(energy).enumerate();
        let quietest = blocks.min_by(|(_, one), (_, other)| one.total_cmp(other));
        within.start + quietest.map_or(0, |(block, _)| block * length + length / 2)
    }

    fn index(&self, position: Duration) -> usize {
        samples_in(position, self.rate).min(self.audio.len())
    }
}

/// How many bytes of `text` have been said once this `fraction` of it has: whole words, in scripts
/// that have spaces.
fn said(text: &str, fraction: f32) -> usize {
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

    const RATE: u32 = 1000;

    fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    /// Each chunk sounds for that many milliseconds, and is followed by 200 of silence.
    fn track(chunks: &[(&str, usize)]) -> Track {
        let mut track = Track::new(RATE);
        for &(text, length) in chunks {
            track.push_text(text.into());
            track.push_audio(&[vec![0.5; length], vec![0.0; 200]].concat());
        }
        track
    }

    #[test]
    fn history_after_barge_in_only_whole_words_that_were_played_count() {
        let track = track(&[("One two.", 800), ("Three four five.", 1400), ("六七八九", 800)]);
        let heard = |until| track.words(ms(0)..ms(until));
        assert_eq!(heard(100), "");
        assert_eq!(heard(1700), "One two. Three");
        assert_eq!(heard(3100), "One two. Three four five. 六七");
        assert_eq!(track.words(ms(1700)..ms(9000)), "four five. 六七八九");
    }

    #[test]
    fn it_resumes_at_the_clause_or_in_a_long_one_between_words() {
        let mut track = track(&[("Well,", 800), ("a long clause", 6000)]);
        track.audio[6000..6060].fill(0.1);
        assert_eq!(track.resume_point(ms(700)), ms(0));
        assert_eq!(track.resume_point(ms(3000)), ms(950));
        assert!((ms(6000)..ms(6060)).contains(&track.resume_point(ms(6500))));
    }
}
