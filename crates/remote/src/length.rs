//! Ends a long reply as the local model does: with its sentence once near the limit.

/// Far more than text averages, so it only stops a server that ignores `max_tokens`.
const MAX_BYTES_PER_TOKEN: usize = 32;
/// How much before a full stop shows whether it ends a sentence.
const CONTEXT_BYTES: usize = 48;
/// Near is within this many tokens, or past half the limit.
const LONG_SENTENCE: usize = 80;

pub struct Length {
    max_tokens: usize,
    tokens: usize,
    said: String,
    pub is_reached: bool,
}

impl Length {
    pub fn new(max_tokens: u32) -> Self {
        Self { max_tokens: max_tokens as usize, tokens: 0, said: String::new(), is_reached: false }
    }

    pub fn has_begun(&self) -> bool {
        !self.said.is_empty()
    }

    /// The part of `text` that may be said. Servers stream a token at a time; of a longer text
    /// each word counts as one.
    pub fn admit(&mut self, text: &str) -> &str {
        let start = self.said.len();
        let mut rest = if self.has_begun() { text } else { text.trim_start() };
        while !rest.is_empty() && !self.is_reached {
            let next_word = rest.char_indices().skip(1).find(|(_, c)| c.is_whitespace());
            let (token, after) = rest.split_at(next_word.map_or(rest.len(), |(at, _)| at));
            let room = self.max_tokens * MAX_BYTES_PER_TOKEN - self.said.len();
            let is_near = self.tokens + LONG_SENTENCE.min(self.max_tokens / 2) >= self.max_tokens;
            self.is_reached =
                self.tokens >= self.max_tokens || is_near && self.starts_sentence(token);
            if !self.is_reached {
                self.said += &token[..token.floor_char_boundary(room)];
                self.tokens += 1;
                self.is_reached = token.len() > room;
            }
            rest = after;
        }
        &self.said[start..]
    }

    fn starts_sentence(&self, token: &str) -> bool {
        let from = self.said.floor_char_boundary(self.said.len().saturating_sub(CONTEXT_BYTES));
        let tail = &self.said[from..];
        let count = |text: &str| riposte_text::sentences(text).len();
        tail.trim_end().ends_with(|c: char| !c.is_alphanumeric())
            && count(&[tail, token].concat()) > count(tail).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_reply_ends_with_a_sentence_or_at_the_limit() {
        let said = |max_tokens, text: &str| Length::new(max_tokens).admit(text).to_owned();
        let text = "\nSure. We can ask Dr. Okoro about 3.5 kilos. Then we go home.";
        assert_eq!(said(10, text), "Sure. We can ask Dr. Okoro about 3.5 kilos.");
        assert_eq!(said(99, text), text.trim());
        assert_eq!(said(3, "one two three four"), "one two three");
        assert_eq!(said(1, &"한".repeat(99)), "한".repeat(10));
    }
}
