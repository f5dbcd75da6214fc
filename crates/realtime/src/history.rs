//! A session's items, and what the language model is given of them.

use riposte_core::HistoryItem;
use riposte_pipeline::Words;
use serde_json::json;

use crate::fault::Fault;
use crate::limits::{HISTORY_BYTES, HISTORY_ITEMS};
use crate::protocol::{Body, Item, Part};
use crate::session::Outbox;

#[derive(Default)]
pub(crate) struct History(Vec<Item>);

impl History {
    pub fn items(&self) -> &[Item] {
        &self.0
    }

    pub fn index_of(&self, id: &str) -> Result<usize, Fault> {
        self.0.iter().position(|item| item.id == id).ok_or_else(|| {
            Fault::request("item_not_found", format!("the conversation has no item {id:?}"))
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

    /// Takes out the oldest item if there are too many. System messages go last.
    pub fn shed(&mut self) -> Option<Item> {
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
    /// The system messages.
    pub notes: Vec<&'a str>,
    pub said: Vec<HistoryItem>,
    /// All that the user has said since the last answer that they heard.
    pub request: Words,
}

impl<'a> Context<'a> {
    pub fn of(items: impl IntoIterator<Item = &'a Item>) -> Self {
        let (mut context, mut calls) = (Self::default(), Vec::new());
        for item in items {
            match &item.body {
                Body::System(text) => context.notes.push(text),
                Body::User(parts) => parts.iter().for_each(|part| context.hear(part)),
                Body::Assistant(text, _) if text.trim().is_empty() => {}
                Body::Assistant(text, _) => context.push(HistoryItem::Assistant(text.clone())),
                Body::Call { call_id, call } => {
                    calls.push((call_id, &call.name));
                    context.push(HistoryItem::Call(call.clone()));
                }
                Body::Output { call_id, output } => {
                    // Its call may have been deleted, and a prompt cannot hold it alone.
                    if let Some((_, tool)) = calls.iter().rfind(|(id, _)| *id == call_id) {
                        context.push(HistoryItem::Output { tool: (*tool).clone(), text: output.clone() });
                    }
                }
            }
        }
        context
    }

    /// Ends the request with a turn that is not yet an item, whose timing it takes on.
    pub fn followed_by(mut self, turn: &Words) -> Self {
        self.hear(&Part::Heard { text: turn.text.clone(), language: turn.language.clone() });
        let text = std::mem::replace(&mut self.request, turn.clone()).text;
        self.request.text = text;
        self
    }

    fn hear(&mut self, part: &Part) {
        let (request, text) = (&mut self.request, part.text().trim());
        if text.is_empty() {
            return;
        }
        if !request.text.is_empty() {
            request.text.push(' ');
        }
        request.text.push_str(text);
        request.language = match part {
            Part::Heard { language, .. } => language.clone(),
            _ => String::new(),
        };
    }

    fn push(&mut self, said: HistoryItem) {
        let request = std::mem::take(&mut self.request).text;
        self.said.extend((!request.is_empty()).then_some(HistoryItem::User(request)));
        self.said.push(said);
    }
}
