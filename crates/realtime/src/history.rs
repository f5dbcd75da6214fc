//! A session's items, and what the language model is given of them.

use riposte_core::{HistoryItem, Request};
use serde_json::json;

use crate::error::ApiError;
use crate::limits::{HISTORY_BYTES, HISTORY_ITEMS};
use crate::outbox::Outbox;
use crate::protocol::{Body, Item, Part};

#[derive(Default)]
pub(crate) struct History(Vec<Item>);

impl History {
    pub fn items(&self) -> &[Item] {
        &self.0
    }

    pub fn index_of(&self, id: &str) -> Result<usize, ApiError> {
        self.0.iter().position(|item| item.id == id).ok_or_else(|| {
            ApiError::request("item_not_found", format!("the conversation has no item {id:?}"))
        })
    }

    pub fn at(&mut self, index: usize) -> &mut Item {
        &mut self.0[index]
    }

    fn id_before(&self, index: usize) -> Option<String> {
        self.0[..index].last().map(|item| item.id.clone())
    }

    pub fn last_id(&self) -> Option<String> {
        self.id_before(self.0.len())
    }

    pub fn insert(&mut self, index: usize, item: Item) {
        self.0.insert(index, item);
    }

    pub fn remove(&mut self, index: usize) -> Item {
        self.0.remove(index)
    }

    /// Sends an event that shows an item and its place.
    pub fn announce(&self, kind: &str, index: usize, out: &Outbox) {
        let (item, previous) = (self.0[index].to_json(), self.id_before(index));
        out.send(kind, json!({"item": item, "previous_item_id": previous}));
    }

    /// Keeps these user items from being asked again.
    pub fn consume(&mut self, ids: &[String]) {
        for item in &mut self.0 {
            item.is_consumed |= ids.contains(&item.id);
        }
    }

    /// Takes out the oldest item if there are too many. System messages go last.
    pub fn pop_excess(&mut self) -> Option<Item> {
        let bytes: usize = self.0.iter().map(|item| item.text().len()).sum();
        if self.0.len() <= HISTORY_ITEMS && bytes <= HISTORY_BYTES {
            return None;
        }
        let older = &self.0[..self.0.len() - 1];
        let oldest = older.iter().position(|item| !matches!(item.body, Body::System(_)));
        Some(self.0.remove(oldest.unwrap_or(0)))
    }
}

/// Items as the language model takes them.
#[derive(Default)]
pub(crate) struct Context<'a> {
    pub system_messages: Vec<&'a str>,
    pub history: Vec<HistoryItem>,
    /// All that the user has said since the last answer that they heard, and its items' ids.
    pub request: Request,
    pub request_ids: Vec<String>,
    /// Consumed words, which enter the history only if an answer follows them.
    consumed: Request,
}

impl<'a> Context<'a> {
    pub fn of(items: impl IntoIterator<Item = &'a Item>) -> Self {
        let mut context = Self::default();
        let mut calls = Vec::new();
        for item in items {
            match &item.body {
                Body::System(text) => context.system_messages.push(text),
                Body::User(parts) if item.is_consumed => append(&mut context.consumed, parts),
                Body::User(parts) => {
                    append(&mut context.request, parts);
                    context.request_ids.push(item.id.clone());
                }
                Body::Assistant(text, _) if text.trim().is_empty() => {}
                Body::Assistant(text, _) => context.push(HistoryItem::Assistant(text.clone())),
                Body::Call { call_id, call } => {
                    calls.push((call_id, &call.name));
                    context.push(HistoryItem::Call(call.clone()));
                }
                Body::Output { call_id, output } => {
                    // Its call may have been deleted, and a prompt cannot hold it alone.
                    if let Some((_, tool)) = calls.iter().rfind(|(id, _)| *id == call_id) {
                        let (tool, text) = ((*tool).clone(), output.clone());
                        context.push(HistoryItem::Output { tool, text });
                    }
                }
            }
        }
        context
    }

    fn push(&mut self, answer: HistoryItem) {
        let consumed = std::mem::take(&mut self.consumed).message;
        let request = std::mem::take(&mut self.request).message;
        self.request_ids.clear();
        let asked = if request.is_empty() { consumed } else { request };
        if !asked.is_empty() {
            self.history.push(HistoryItem::User(asked));
        }
        self.history.push(answer);
    }
}

fn append(request: &mut Request, parts: &[Part]) {
    for part in parts.iter().filter(|part| !part.text().trim().is_empty()) {
        if !request.message.is_empty() {
            request.message.push(' ');
        }
        request.message.push_str(part.text().trim());
        request.language = match part {
            Part::Transcribed { language, .. } => language.clone(),
            _ => String::new(),
        };
    }
}
