//! What has been said in each conversation, within fixed sizes.

use std::collections::HashMap;

use riposte_core::{ConversationId, Overflow};

use crate::prompt::{MAX_BYTES_PER_TOKEN, Prompter};
use crate::template::{Dialogue, Exchange};

/// Bounds a history that is never tidied, and the template's work however large the context.
const MAX_EXCHANGES: usize = 256;
/// A client's system prompt may take this many tokens on top of the context.
pub const MAX_SPARE_TOKENS: usize = 1024;

#[derive(Default)]
struct Record {
    is_client: bool,
    system_prompt: Option<String>,
    spare: usize,
    history: Vec<Exchange>,
    /// Old exchanges have been dropped, which a client's history will still have.
    is_trimmed: bool,
    overflow: Overflow,
}

pub struct Dialogues {
    configured_prompt: String,
    /// What the model's own limit leaves of [`MAX_SPARE_TOKENS`].
    most_spare: usize,
    records: HashMap<ConversationId, Record>,
}

impl Dialogues {
    pub fn new(configured_prompt: String, most_spare: usize) -> Self {
        Self { configured_prompt, most_spare, records: HashMap::new() }
    }

    pub fn fresh(&self) -> Dialogue<'_> {
        Dialogue { system_prompt: &self.configured_prompt, ..Dialogue::default() }
    }

    pub fn of(&self, conversation: ConversationId) -> Dialogue<'_> {
        self.records.get(&conversation).map_or(self.fresh(), |record| Dialogue {
            system_prompt: record.system_prompt.as_ref().unwrap_or(&self.configured_prompt),
            history: &record.history,
            spare: record.spare,
        })
    }

    pub fn is_client(&self, conversation: ConversationId) -> bool {
        self.records.get(&conversation).is_some_and(|record| record.is_client)
    }

    pub fn overflow(&self, conversation: ConversationId) -> Overflow {
        self.records.get(&conversation).map(|record| record.overflow).unwrap_or_default()
    }

    pub fn set_notes_cut(&mut self, conversation: ConversationId, is_cut: bool) {
        self.records.entry(conversation).or_default().overflow.notes = is_cut;
    }

    pub fn admit(&mut self, conversation: ConversationId) {
        self.records.entry(conversation).or_default().is_client = true;
    }

    /// A client's prompt is only ever text, and loses its middle if it is too long.
    pub fn instruct(&mut self, conversation: ConversationId, prompt: &str, prompter: &Prompter) {
        let record = self.records.entry(conversation).or_default();
        let prompt = prompt.trim();
        record.overflow.instructions = false;
        if !record.is_client || prompt == self.configured_prompt {
            record.system_prompt = Some(prompt.into());
            record.spare = 0;
            return;
        }
        let most = self.most_spare + prompter.room / 2;
        let mut bytes = most * MAX_BYTES_PER_TOKEN;
        loop {
            record.overflow.instructions = bytes < prompt.len();
            let prompt = prompter.clean_within(prompt, bytes);
            let tokens = prompter.vocabulary.tokenize_fragment(&prompt).len();
            if tokens <= most {
                record.system_prompt = Some(prompt);
                record.spare = tokens.min(self.most_spare);
                return;
            }
            bytes = prompt.len() * most / tokens * 9 / 10;
        }
    }

    pub fn commit(
        &mut self,
        conversation: ConversationId,
        message: &str,
        reply: &str,
        prompter: &Prompter,
    ) {
        push(&mut self.records.entry(conversation).or_default().history, message, reply, prompter);
    }

    /// What was dropped before stays dropped, so that the prompt starts as the cached one does.
    pub fn recall(
        &mut self,
        conversation: ConversationId,
        exchanges: &[(String, String)],
        prompter: &Prompter,
    ) {
        let mut left = prompter.room * MAX_BYTES_PER_TOKEN;
        let may_fit = |(message, reply): &&(String, String)| {
            let before = left;
            left = left.saturating_sub(message.len() + reply.len());
            before > 0
        };
        let count = exchanges.iter().rev().take(MAX_EXCHANGES).take_while(may_fit).count();
        let mut history = Vec::new();
        for (message, reply) in &exchanges[exchanges.len() - count..] {
            push(&mut history, message, reply, prompter);
        }
        let record = self.records.entry(conversation).or_default();
        let agreement = |&start: &usize| {
            let pairs = history[start..].iter().zip(&record.history);
            pairs.take_while(|(new, old)| new.message == old.message).count()
        };
        let starts = (0..history.len()).rev().filter(|start| agreement(start) > 0);
        let start = starts.max_by_key(agreement).filter(|_| record.is_trimmed).unwrap_or(0);
        history.drain(..start);
        record.history = history;
        record.overflow.history = start > 0 || count < exchanges.len();
    }

    /// Drops the oldest `count` exchanges.
    pub fn trim(&mut self, conversation: ConversationId, count: usize) {
        if let Some(record) = self.records.get_mut(&conversation).filter(|_| count > 0) {
            record.history.drain(..count);
            record.is_trimmed = true;
            record.overflow.history = true;
        }
    }

    pub fn forget(&mut self, conversation: ConversationId) {
        self.records.remove(&conversation);
    }
}

fn push(history: &mut Vec<Exchange>, message: &str, reply: &str, prompter: &Prompter) {
    if message.is_empty() {
        if let Some(last) = history.last_mut() {
            let space = if reply.starts_with(char::is_whitespace) { "" } else { " " };
            last.reply = prompter.clean(&format!("{}{space}{reply}", last.reply));
        }
        return;
    }
    let exchange = Exchange { message: prompter.clean(message), reply: prompter.clean(reply) };
    if exchange.is_fragment() {
        return;
    }
    history.pop_if(|last| last.is_retried_by(&exchange.message));
    if history.len() == MAX_EXCHANGES {
        history.drain(..MAX_EXCHANGES / 2);
    }
    history.push(exchange);
}
