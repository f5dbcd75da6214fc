//! What the server is told of a conversation, within fixed sizes.

use std::collections::VecDeque;

use riposte_core::Overflow;

/// About 2,000 tokens of English: half of the context that Ollama gives a model by default.
const MAX_HISTORY_BYTES: usize = 8 << 10;
const MAX_EXCHANGES: usize = 40;
/// For one message, reply or retrieved passage.
pub const MAX_TEXT_BYTES: usize = 4 << 10;
/// For a conversation's own system prompt, which a client may have written.
pub const MAX_PROMPT_BYTES: usize = 64 << 10;

#[derive(Clone, Default)]
pub struct History {
    /// Replaces the configured one.
    pub system_prompt: Option<String>,
    /// Messages with their replies, the oldest first.
    pub exchanges: VecDeque<(String, String)>,
    pub overflow: Overflow,
}

impl History {
    pub fn commit(&mut self, message: &str, reply: &str) {
        match self.exchanges.back_mut().filter(|_| message.is_empty()) {
            Some((_, last)) => *last = clean(&format!("{last} {}", reply.trim()), MAX_TEXT_BYTES),
            None => self
                .exchanges
                .push_back((clean(message, MAX_TEXT_BYTES), clean(reply, MAX_TEXT_BYTES))),
        }
        // Half goes at once, because each change to the start costs the server its prompt cache.
        if self.exceeds(MAX_HISTORY_BYTES, MAX_EXCHANGES) {
            while self.exchanges.len() > 1 && self.exceeds(MAX_HISTORY_BYTES / 2, MAX_EXCHANGES / 2)
            {
                self.exchanges.pop_front();
                self.overflow.history = true;
            }
        }
    }

    fn exceeds(&self, bytes: usize, exchanges: usize) -> bool {
        let sizes = self.exchanges.iter().map(|(message, reply)| message.len() + reply.len());
        self.exchanges.len() > exchanges || sizes.sum::<usize>() > bytes
    }
}

/// `text` in about `bytes` at most, losing its middle. Servers turn the likes of `<|im_end|>` into
/// control tokens wherever they stand, so those are broken up.
pub fn clean(text: &str, bytes: usize) -> String {
    let text = text.trim().replace("<|", "< |").replace("<｜", "< ｜");
    if text.len() <= bytes {
        return text;
    }
    let head = &text[..text.floor_char_boundary(bytes / 3)];
    let tail = &text[text.ceil_char_boundary(text.len() - bytes * 2 / 3)..];
    format!("{head} ... {tail}")
}
