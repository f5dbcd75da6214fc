//! From a language model's raw output to chunks that a voice can speak.
//!
//! Characters pass one at a time through four filters and the chunker, so the result cannot depend
//! on how the text was cut into tokens. Each stage holds back only what it cannot yet judge, and
//! only up to a limit.

mod abbreviations;
mod chunker;
mod clause;
mod east_asian;
mod emoji;
mod hidden;
mod inline;
mod lists;
mod sentence;

use chunker::Chunker;
use emoji::Emoji;
use hidden::Hidden;
use inline::Inline;
use lists::Lists;
pub use sentence::sentences;

/// One stage of cleaning. A line feed in its output ends a chunk.
trait Filter {
    fn push(&mut self, c: char, out: &mut String);

    /// The text has ended: judge whatever is held.
    fn finish(&mut self, out: &mut String);
}

/// Turns one streamed reply into chunks, in any language. They keep the written form, and are never
/// cut inside something that [`speakable`](crate::speakable) reads as one.
#[derive(Debug)]
pub struct ReplyStream {
    hidden: Hidden,
    emoji: Emoji,
    inline: Inline,
    lists: Lists,
    chunker: Chunker,
}

impl ReplyStream {
    /// The first chunk is the first clause, or the first `first_words` words if they come sooner.
    /// Zero sets no word limit.
    pub fn new(first_words: usize) -> Self {
        Self {
            hidden: Hidden::default(),
            emoji: Emoji::default(),
            inline: Inline::default(),
            lists: Lists::default(),
            chunker: Chunker::new(first_words),
        }
    }

    /// Takes the next piece of the reply and returns the chunks that are now ready. A piece that
    /// ends the turn (see [`Self::is_over`]) releases everything before the marker.
    pub fn push(&mut self, piece: &str) -> Vec<String> {
        self.advance(piece, false)
    }

    /// Ends the reply and returns the rest of it.
    pub fn finish(&mut self) -> Vec<String> {
        self.advance("", true)
    }

    /// Playback is about to run dry: gives up the complete words held, if they are worth speaking.
    pub fn hurry(&mut self) -> Option<String> {
        self.chunker.hurry()
    }

    /// Whether a control token or turn marker was seen. Generation should stop: the rest is ignored.
    pub fn is_over(&self) -> bool {
        self.hidden.is_over()
    }

    fn advance(&mut self, piece: &str, ended: bool) -> Vec<String> {
        let text = apply(&mut self.hidden, piece, ended);
        let ended = ended || self.is_over();
        let text = apply(&mut self.emoji, &text, ended);
        let text = apply(&mut self.inline, &text, ended);
        let text = apply(&mut self.lists, &text, ended);

        let mut chunks = Vec::new();
        for c in text.chars() {
            self.chunker.push(c, &mut chunks);
        }
        if ended {
            self.chunker.finish(&mut chunks);
        }
        chunks
    }
}

fn apply(filter: &mut impl Filter, text: &str, ended: bool) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        filter.push(c, &mut out);
    }
    if ended {
        filter.finish(&mut out);
    }
    out
}
