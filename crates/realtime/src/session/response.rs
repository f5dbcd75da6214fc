//! One response, from `response.created` to `response.done`.

use std::collections::BTreeMap;
use std::time::Instant;

use riposte_audio::Resampler;
use riposte_core::{Overflow, duration_of};
use riposte_pipeline::{Line, Output, Stream};
use serde_json::{Value, json};

use super::Outbox;
use super::output::OutputItem;
use crate::fault::Fault;
use crate::history::History;
use crate::protocol::{Item, ReplyConfig, Status, new_id};

/// Where in the conversation a response's items go. Later turns may overtake its first word.
pub(super) struct Place {
    pub conversation_id: String,
    pub after: Option<String>,
}

pub(super) enum Ending {
    Completed,
    OutOfTokens,
    /// With the protocol's reason.
    Cancelled(&'static str),
    Failed(Fault),
}

pub(super) struct Response {
    pub id: String,
    pub config: ReplyConfig,
    pub metadata: Option<BTreeMap<String, String>>,
    /// The id of the client's event that asked for it.
    pub cause: Option<String>,
    /// When a client that plays each sound at once comes to the end of it.
    pub played_out: Instant,
    /// `None` out of band.
    place: Option<Place>,
    stream: Option<Stream>,
    /// With the rate of the engines' audio.
    resampler: Option<(Resampler, u32)>,
    message: Option<OutputItem>,
    /// The items that are done.
    output: Vec<Value>,
    /// What went wrong, if it went on to apologise.
    trouble: Option<Fault>,
    /// Last, so that it outlives its stream.
    pub own_line: Option<Line>,
}

impl Response {
    pub fn new(config: ReplyConfig, place: Option<Place>) -> Self {
        Self {
            id: new_id("resp"),
            config,
            metadata: None,
            cause: None,
            played_out: Instant::now(),
            place,
            stream: None,
            resampler: None,
            message: None,
            output: Vec::new(),
            trouble: None,
            own_line: None,
        }
    }

    pub fn is_in_band(&self) -> bool {
        self.place.is_some()
    }

    pub fn writes(&self, item_id: &str) -> bool {
        self.message.as_ref().is_some_and(|message| message.item.id == item_id)
    }

    pub fn open(
        &mut self,
        stream: Result<Stream, Fault>,
        rate: u32,
        out: &Outbox,
    ) -> Result<(), Fault> {
        out.send("response.created", json!({"response": self.to_json("in_progress")}));
        self.stream.insert(stream?).permit();
        if self.config.spoken().is_some() {
            self.resampler = Some((Resampler::new(rate, self.config.format.rate())?, rate));
        }
        Ok(())
    }

    /// Sends what has been made, and gives the ending if it has come.
    pub fn pump(&mut self, history: &mut History, out: &Outbox) -> Option<Ending> {
        while !out.is_closed() {
            match self.stream.as_mut()?.poll()? {
                Output::Text(_) if self.is_out_of_tokens() => return Some(Ending::OutOfTokens),
                Output::Text(text) => self.message(history, out).push_text(text, out),
                Output::Audio(audio) => {
                    if let Err(fault) = self.push_audio(&audio, out) {
                        return Some(Ending::Failed(fault));
                    }
                }
                Output::Call(call) => {
                    self.close_message(Status::Completed, history, out);
                    let call = OutputItem::call(call, &self.id, self.output.len());
                    self.open_item(&call, history, out);
                    self.close_item(call, Status::Completed, history, out);
                }
                Output::Trouble(cause) => self.trouble = Some(Fault::internal(cause)),
                Output::End(Ok(())) => {
                    return Some(self.trouble.take().map_or(Ending::Completed, Ending::Failed));
                }
                Output::End(Err(refusal)) => return Some(Ending::Failed(refusal.into())),
            }
        }
        None
    }

    /// A word is at least one token, so this is never early.
    fn is_out_of_tokens(&self) -> bool {
        let words = |message: &OutputItem| message.item.text().split_whitespace().count();
        self.config.most_tokens.is_some_and(|most| self.message.as_ref().map_or(0, words) >= most)
    }

    fn message(&mut self, history: &mut History, out: &Outbox) -> &mut OutputItem {
        let message = self.message.take().unwrap_or_else(|| {
            let is_spoken = self.config.spoken().is_some();
            let message = OutputItem::message(is_spoken, &self.id, self.output.len());
            self.open_item(&message, history, out);
            message
        });
        self.message.insert(message)
    }

    fn push_audio(&mut self, audio: &[f32], out: &Outbox) -> Result<(), Fault> {
        if let (Some((resampler, rate)), Some(message)) = (&mut self.resampler, &mut self.message) {
            let (mut samples, length) = (Vec::new(), duration_of(audio.len(), *rate));
            resampler.push(audio, &mut samples)?;
            message.push_audio(&self.config.format.encode(&samples), length, out);
            self.played_out = self.played_out.max(Instant::now()) + length;
        }
        Ok(())
    }

    /// The history holds an empty stand-in until the item is done.
    fn open_item(&mut self, output: &OutputItem, history: &mut History, out: &Outbox) {
        output.announce("response.output_item.added", out);
        if let Some(Place { after, .. }) = &mut self.place {
            let index = after.replace(output.item.id.clone()).map_or(0, |id| {
                history.index_of(&id).map_or(history.items().len(), |index| index + 1)
            });
            history.insert(index, output.stand_in());
            history.announce("conversation.item.added", index, out);
        }
        output.open_content(out);
    }

    fn close_message(&mut self, status: Status, history: &mut History, out: &Outbox) -> String {
        let Some(message) = self.message.take() else { return String::new() };
        self.close_item(message, status, history, out)
    }

    /// Gives its text.
    fn close_item(
        &mut self,
        mut output: OutputItem,
        status: Status,
        history: &mut History,
        out: &Outbox,
    ) -> String {
        output.close_content(status, out);
        output.announce("response.output_item.done", out);
        let item: Item = output.item;
        let text = item.text();
        self.output.push(item.to_json());
        if let Ok(index) = history.index_of(&item.id) {
            *history.at(index) = item;
            history.announce("conversation.item.done", index, out);
        }
        text
    }

    pub fn close(mut self, ending: Ending, history: &mut History, out: &Outbox) {
        let (status, details) = match &ending {
            Ending::Completed => ("completed", Value::Null),
            Ending::OutOfTokens => {
                ("incomplete", json!({"type": "incomplete", "reason": "max_output_tokens"}))
            }
            Ending::Cancelled(reason) => {
                ("cancelled", json!({"type": "cancelled", "reason": reason}))
            }
            Ending::Failed(fault) => {
                ("failed", json!({"type": "failed", "error": fault.to_json()}))
            }
        };
        let is_whole = matches!(ending, Ending::Completed);
        let item_status = if is_whole { Status::Completed } else { Status::Incomplete };
        let sent = self.close_message(item_status, history, out);
        let overflow = self.stream.as_ref().map(|stream| stream.route().overflow);
        // A request of whose answer nothing was sent is asked again, so it must have no effect now.
        if let Some(stream) = self.stream.take().filter(|_| is_whole || !sent.is_empty()) {
            stream.commit(&sent, is_whole);
        }
        if let Ending::Failed(fault) = &ending {
            out.error(fault, self.cause.as_deref());
        }
        let mut response = self.to_json(status);
        (response["status_details"], response["usage"]) = (details, nothing_billed());
        if let Some(overflow) = overflow.filter(|&overflow| overflow != Overflow::default()) {
            response["warnings"] = warnings(overflow);
        }
        out.send("response.done", json!({"response": response}));
    }

    fn to_json(&self, status: &str) -> Value {
        json!({
            "object": "realtime.response",
            "id": self.id,
            "status": status,
            "status_details": null,
            "output": self.output,
            "conversation_id": self.place.as_ref().map(|place| &place.conversation_id),
            "output_modalities": [self.config.modality],
            "max_output_tokens": self.config.max_output_tokens(),
            "audio": {"output": {"format": self.config.format, "voice": self.config.voice}},
            "usage": null,
            "metadata": self.metadata,
        })
    }
}

/// Tokens are not counted, but clients add these up without looking whether they are there.
fn nothing_billed() -> Value {
    let kinds = json!({"text_tokens": 0, "audio_tokens": 0});
    let mut input = kinds.clone();
    (input["cached_tokens"], input["cached_tokens_details"]) = (json!(0), kinds.clone());
    json!({
        "total_tokens": 0,
        "input_tokens": 0,
        "output_tokens": 0,
        "input_token_details": input,
        "output_token_details": kinds,
    })
}

/// They are part of the response, as some clients hang up on an `error` event or an unknown one.
fn warnings(overflow: Overflow) -> Value {
    let all = [
        (overflow.instructions, "instructions_truncated", "the middle of the instructions"),
        (overflow.history, "conversation_truncated", "the conversation's oldest items"),
    ];
    let warn = |(_, code, what)| {
        let message = format!(
            "The language model had no room for {what}. Send less, or raise llm.context_tokens."
        );
        json!({"code": code, "message": message})
    };
    all.into_iter().filter(|(applies, ..)| *applies).map(warn).collect()
}
