//! The events that carry one item of a response.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use riposte_core::ToolCall;
use serde_json::{Value, json};

use crate::outbox::Outbox;
use crate::protocol::{Body, Item, Status, new_id};
use riposte_conversation::Timeline;

/// A second of PCM. Common clients refuse messages over a megabyte.
const DELTA_BYTES: usize = 48_000;

pub(super) struct OutputItem {
    pub item: Item,
    response_id: String,
    index: usize,
}

impl OutputItem {
    pub fn message(is_spoken: bool, response_id: &str, index: usize) -> Self {
        Self::new(
            Body::Assistant(String::new(), is_spoken.then(Timeline::default)),
            response_id,
            index,
        )
    }

    pub fn call(call: ToolCall, response_id: &str, index: usize) -> Self {
        Self::new(Body::Call { call_id: new_id("call"), call }, response_id, index)
    }

    fn new(body: Body, response_id: &str, index: usize) -> Self {
        let item = Item::new(new_id("item"), Status::InProgress, body);
        Self { item, response_id: response_id.into(), index }
    }

    /// An item that looks as this one does while it is in progress.
    pub fn stand_in(&self) -> Item {
        let body = match &self.item.body {
            Body::Call { call_id, call } => {
                Body::Call { call_id: call_id.clone(), call: call.clone() }
            }
            _ => Body::Assistant(String::new(), None),
        };
        Item::new(self.item.id.clone(), Status::InProgress, body)
    }

    pub fn announce(&self, kind: &str, out: &Outbox) {
        let item = self.item.to_json();
        out.send(
            kind,
            json!({"response_id": self.response_id, "output_index": self.index, "item": item}),
        );
    }

    pub fn open_content(&self, out: &Outbox) {
        match &self.item.body {
            Body::Call { .. } => {
                self.send("function_call_arguments.delta", json!({"delta": self.item.text()}), out);
            }
            _ => self.send("content_part.added", json!({"part": self.part()}), out),
        }
    }

    pub fn push_text(&mut self, chunk: String, out: &Outbox) {
        let Body::Assistant(text, timeline) = &mut self.item.body else { return };
        let delta = if text.is_empty() { chunk.clone() } else { format!(" {chunk}") };
        text.push_str(&delta);
        let kind = match timeline {
            Some(timeline) => {
                timeline.push_text(chunk);
                "output_audio_transcript.delta"
            }
            None => "output_text.delta",
        };
        self.send(kind, json!({"delta": delta}), out);
    }

    pub fn push_audio(&mut self, bytes: &[u8], length: Duration, out: &Outbox) {
        if let Body::Assistant(_, Some(timeline)) = &mut self.item.body {
            timeline.push_sound(length);
        }
        for piece in bytes.chunks(DELTA_BYTES) {
            self.send("output_audio.delta", json!({"delta": STANDARD.encode(piece)}), out);
        }
    }

    pub fn close_content(&mut self, status: Status, out: &Outbox) {
        self.item.status = status;
        if let (Status::Incomplete, Body::Assistant(text, Some(timeline))) =
            (status, &mut self.item.body)
        {
            *text = timeline.words(Duration::ZERO..timeline.length());
        }
        match &self.item.body {
            Body::Call { call, .. } => {
                let fields = json!({"name": call.name, "arguments": self.item.text()});
                return self.send("function_call_arguments.done", fields, out);
            }
            Body::Assistant(text, Some(_)) => {
                self.send("output_audio.done", json!({}), out);
                self.send("output_audio_transcript.done", json!({"transcript": text}), out);
            }
            _ => self.send("output_text.done", json!({"text": self.item.text()}), out),
        }
        self.send("content_part.done", json!({"part": self.part()}), out);
    }

    fn part(&self) -> Value {
        match &self.item.body {
            Body::Assistant(text, Some(_)) => json!({"type": "audio", "transcript": text}),
            _ => json!({"type": "text", "text": self.item.text()}),
        }
    }

    fn send(&self, kind: &str, mut fields: Value, out: &Outbox) {
        fields["response_id"] = json!(self.response_id);
        fields["item_id"] = json!(self.item.id);
        fields["output_index"] = json!(self.index);
        match &self.item.body {
            Body::Call { call_id, .. } => fields["call_id"] = json!(call_id),
            _ => fields["content_index"] = json!(0),
        }
        out.send(&format!("response.{kind}"), fields);
    }
}
