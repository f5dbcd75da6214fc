//! A history that a client keeps, as a language model takes it.

use riposte_core::HistoryItem;
use serde_json::Value;

/// A longer history loses half this many entries at once, so that its start seldom moves.
const MAX_ENTRIES: usize = 512;
/// Of one message, reply or output.
const MAX_TEXT_BYTES: usize = 16 << 10;

/// What has come since the last reply in words.
#[derive(Default)]
pub(crate) struct Tail {
    /// The user's messages before the `latest`.
    earlier: String,
    pub(crate) latest: String,
    /// What tools have given for them.
    pub(crate) outputs: Vec<String>,
    /// Whether a tool was called for them, so that another message is a new request.
    is_dealt_with: bool,
}

impl Tail {
    /// What the model is to answer, if the user goes on with `message`, which may be empty.
    pub(crate) fn with(&self, message: &str) -> String {
        let mut all = String::new();
        if message.is_empty() || !self.is_dealt_with {
            append(&mut all, &self.earlier);
            // A client may have put the message in the history as well.
            append(&mut all, if self.latest == message { "" } else { &self.latest });
        }
        append(&mut all, message);
        all
    }
}

pub(crate) struct History {
    pub(crate) exchanges: Vec<(String, String)>,
    pub(crate) tail: Tail,
}

impl History {
    /// Chat templates want the two sides to alternate, so neighbours of one side are joined, and
    /// `opening` stands before a first reply that nobody asked for. Calls and their outputs are
    /// left out once they have been put into words.
    pub(crate) fn of(entries: &[HistoryItem], opening: &str) -> Self {
        let start = entries.len().saturating_sub(MAX_ENTRIES).next_multiple_of(MAX_ENTRIES / 2);
        let (mut exchanges, mut tail) = (Vec::<(String, String)>::new(), Tail::default());
        for entry in &entries[start..] {
            match entry {
                HistoryItem::User(text) | HistoryItem::Assistant(text)
                    if text.trim().is_empty() => {}
                HistoryItem::User(text) => {
                    let earlier = if tail.is_dealt_with { String::new() } else { tail.with("") };
                    tail = Tail { earlier, latest: bounded(text).into(), ..Tail::default() };
                }
                HistoryItem::Assistant(text) => {
                    match (std::mem::take(&mut tail).with(""), &mut *exchanges) {
                        (message, [.., (_, reply)]) if message.is_empty() => append(reply, text),
                        (message, _) => {
                            let message = if message.is_empty() { opening.into() } else { message };
                            exchanges.push((message, bounded(text).into()));
                        }
                    }
                }
                HistoryItem::Call(_) | HistoryItem::Output { .. } => {
                    // "Let me look" was not yet the answer.
                    if tail.latest.is_empty()
                        && let Some((message, _)) = exchanges.pop()
                    {
                        tail.latest = message;
                    }
                    tail.is_dealt_with = true;
                    if let HistoryItem::Output { text, .. } = entry {
                        tail.outputs.insert(0, bounded(text).into());
                    }
                }
            }
        }
        Self { exchanges, tail }
    }
}

/// Whether a tool's output says only that it worked, which leaves a model nothing to word.
pub(crate) fn is_mere_receipt(output: &str) -> bool {
    let is_good = |word: &str| {
        let word = word.trim_end_matches('.');
        ["", "ok", "done", "success"].iter().any(|good| word.eq_ignore_ascii_case(good))
    };
    match serde_json::from_str(output) {
        Ok(Value::Object(fields)) => fields.iter().all(|(key, value)| match value {
            Value::String(word) => ["status", "result"].contains(&key.as_str()) && is_good(word),
            _ => is_good(key) && value == true,
        }),
        Ok(Value::String(word)) => is_good(&word),
        _ => is_good(output),
    }
}

/// The start of `text`, if it is too long.
fn bounded(text: &str) -> &str {
    let text = text.trim();
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

/// If `all` grows too long, it loses its start.
fn append(all: &mut String, more: &str) {
    let more = more.trim();
    if !all.is_empty() && !more.is_empty() {
        all.push(' ');
    }
    all.push_str(more);
    all.drain(..all.ceil_char_boundary(all.len().saturating_sub(MAX_TEXT_BYTES)));
}
