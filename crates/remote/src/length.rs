//! Keeps a reply within its length, and ends a longer one with its last whole sentence.

/// Far more than text averages, so it only stops a server that ignores `max_tokens`.
const MAX_BYTES_PER_TOKEN: usize = 32;
/// After this many tokens, several seconds of speech are queued. A later sentence can then wait
/// until it is whole without causing a pause.
const STREAMED_TOKENS: usize = 24;

pub struct LengthLimit {
    max_tokens: usize,
    tokens: usize,
    text: String,
    /// How much of `text` has been given out.
    released: usize,
    sentence_start: usize,
    /// Whether the latest sentence is kept back until it is whole.
    holds_sentence: bool,
    is_reached: bool,
}

impl LengthLimit {
    pub fn new(max_tokens: u32) -> Self {
        Self {
            max_tokens: max_tokens as usize,
            tokens: 0,
            text: String::new(),
            released: 0,
            sentence_start: 0,
            holds_sentence: false,
            is_reached: false,
        }
    }

    pub fn has_begun(&self) -> bool {
        !self.text.is_empty()
    }

    pub fn is_reached(&self) -> bool {
        self.is_reached
    }

    /// Servers stream a token at a time. Of a longer text, each word counts as one.
    pub fn push(&mut self, text: &str) {
        let mut rest = if self.has_begun() { text } else { text.trim_start() };
        while !rest.is_empty() && !self.is_reached {
            let next_word = rest.char_indices().skip(1).find(|(_, c)| c.is_whitespace());
            let (token, after) = rest.split_at(next_word.map_or(rest.len(), |(at, _)| at));
            if self.starts_sentence(token) {
                self.sentence_start = self.text.len();
                self.holds_sentence = self.tokens >= STREAMED_TOKENS.min(self.max_tokens / 4);
            }
            let room = if self.tokens < self.max_tokens {
                self.max_tokens * MAX_BYTES_PER_TOKEN - self.text.len()
            } else {
                0
            };
            self.text += &token[..token.floor_char_boundary(room)];
            self.tokens += 1;
            self.is_reached = token.len() > room;
            rest = after;
        }
    }

    /// The text that is certain to be said, and has not been given out yet.
    pub fn release(&mut self) -> &str {
        let start = self.released;
        self.released = if self.holds_sentence { self.sentence_start } else { self.text.len() };
        &self.text[start..self.released]
    }

    /// The last of the text. If the reply `is_cut`, an unfinished sentence is left out.
    pub fn finish(&mut self, is_cut: bool) -> &str {
        let can_be_dropped = self.sentence_start > 0 && self.sentence_start >= self.released;
        self.holds_sentence = is_cut && can_be_dropped && !self.starts_sentence(" Then");
        self.release()
    }

    fn starts_sentence(&self, token: &str) -> bool {
        let sentence = &self.text[self.sentence_start..];
        let count = |text: &str| riposte_text::sentences(text).len();
        // A list's number is no sentence, and its item often has no full stop.
        if !sentence.contains(char::is_alphabetic) {
            return false;
        }
        if token.starts_with('\n') || sentence.ends_with('\n') {
            return true;
        }
        sentence.trim_end().ends_with(|c: char| !c.is_alphanumeric())
            && count(&[sentence, token].concat()) > count(sentence).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(max_tokens: u32, text: &str) -> String {
        let mut limit = LengthLimit::new(max_tokens);
        limit.push(text);
        limit.finish(limit.is_reached()).to_owned()
    }

    #[test]
    fn a_long_reply_ends_with_its_last_whole_sentence() {
        let text = "\nSure. We can ask Dr. Okoro about 3.5 kilos. Then we go home.";
        assert_eq!(said(7, text), "Sure.");
        assert_eq!(said(9, text), "Sure. We can ask Dr. Okoro about 3.5 kilos.");
        assert_eq!(said(12, text), "Sure. We can ask Dr. Okoro about 3.5 kilos.");
        assert_eq!(said(13, text), text.trim());
        assert_eq!(said(7, "Mix:\n1. one cup flour\n2. two eggs"), "Mix:\n1. one cup flour");
    }

    #[test]
    fn a_first_sentence_that_is_too_long_ends_at_the_limit() {
        assert_eq!(said(3, "one two three four"), "one two three");
        assert_eq!(said(1, &"한".repeat(99)), "한".repeat(10));
    }
}
