//! Sorts a completion's chunks into reasoning, a tool call, and text that may be given out.

use riposte_core::ToolCall;
use serde_json::Value;

use crate::call::CallDraft;
use crate::fault::Fault;
use crate::length::Length;
use crate::reasoning::{Part, ThinkBlocks};
use crate::request::Request;

/// For reasoning, text and arguments together.
const MAX_BYTES: usize = 1 << 20;
/// A chunk is usually one token. Where several share one, no language averages more than this.
const BYTES_PER_TOKEN: usize = 6;

pub enum Outcome {
    Text,
    Call(ToolCall),
    /// The budget ran out, with this reasoning and no answer.
    Unconcluded(String),
}

pub struct Answer<'a> {
    request: &'a Request,
    blocks: ThinkBlocks,
    reasoning: String,
    /// Text that may yet prove to be reasoning, or the preamble to a call.
    held: String,
    /// Thinking is on and none has been seen. Some templates open the block in the prompt, and
    /// then only its closing tag shows what the text before it was.
    may_be_reasoning: bool,
    call: Option<CallDraft>,
    length: Length,
    chunks: usize,
    /// How many bytes the model has written, of any kind.
    pub written: usize,
    pub has_ended: bool,
    was_cut: bool,
}

impl<'a> Answer<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self {
            request,
            blocks: ThinkBlocks::default(),
            reasoning: String::new(),
            held: String::new(),
            may_be_reasoning: request.budget.is_some(),
            call: None,
            length: Length::new(request.max_reply_tokens),
            chunks: 0,
            written: 0,
            has_ended: false,
            was_cut: false,
        }
    }

    /// Takes a chunk, or a whole completion, and returns the text that is now certain.
    pub fn push(&mut self, object: &Value) -> Result<&str, Fault> {
        if !object["error"].is_null() {
            return Err(Fault::of_error_object(&object["error"]));
        } else if object["object"] == "error" {
            return Err(Fault::of_error_object(object));
        }
        let choice = &object["choices"][0];
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        let text = |name: &str| delta[name].as_str().filter(|text| !text.is_empty());

        let before = self.written;
        // For a while vLLM sent the same reasoning under both names.
        if let Some(reasoning) = text("reasoning_content").or(text("reasoning")) {
            self.written += reasoning.len();
            self.reasoning += reasoning;
            self.may_be_reasoning = false;
        }
        if let Some(content) = text("content") {
            self.written += content.len();
            self.blocks.push(content).into_iter().for_each(|part| self.sort(part));
        }
        for fragment in delta["tool_calls"].as_array().into_iter().flatten() {
            self.written +=
                self.call.get_or_insert_with(|| CallDraft::new(fragment)).push(fragment);
        }
        self.chunks += usize::from(self.written > before);
        if self.written > MAX_BYTES {
            return Err(Fault::Garbled);
        }

        let reason = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty());
        if matches!(reason, Some("error" | "abort")) {
            return Err(Fault::Disconnected);
        }
        self.was_cut = reason == Some("length");
        self.has_ended = reason.is_some() || choice["message"].is_object();
        if self.may_be_reasoning || !self.request.tools.is_empty() {
            return Ok("");
        }
        Ok(self.length.admit(&std::mem::take(&mut self.held)))
    }

    /// Whether the model is past its reasoning.
    pub fn has_begun(&self) -> bool {
        let holds_text = !self.may_be_reasoning && !self.held.trim().is_empty();
        self.length.has_begun() || self.call.is_some() || holds_text
    }

    pub fn is_long_enough(&self) -> bool {
        self.length.is_reached
    }

    pub fn is_over_budget(&self) -> bool {
        let tokens = self.chunks.max(self.written / BYTES_PER_TOKEN);
        !self.has_begun() && self.request.budget.is_some_and(|it| tokens > it.tokens as usize)
    }

    /// For a model that was stopped before it answered.
    pub fn interrupt(self) -> Result<Outcome, Fault> {
        let reasoning = self.reasoning + &self.held;
        self.request.budget.map(|_| Outcome::Unconcluded(reasoning)).ok_or(Fault::NoAnswer)
    }

    /// The outcome, and the last of the text.
    pub fn finish(mut self) -> Result<(Outcome, String), Fault> {
        let part = self.blocks.finish();
        self.sort(part);
        if !self.request.tools.is_empty() {
            if let Some(call) = self.call {
                let call = call.finish(&self.request.tools, self.was_cut)?;
                return Ok((Outcome::Call(call), String::new()));
            } else if self.held.contains("<tool_call>") || self.held.trim_start().starts_with('{') {
                return Err(Fault::Tools);
            } else if self.request.must_call {
                return Err(Fault::BadCall);
            }
        }
        let is_cut_reasoning = self.may_be_reasoning && self.was_cut;
        let text = self.length.admit(if is_cut_reasoning { "" } else { &self.held }).to_owned();
        let outcome = if self.length.has_begun() { Outcome::Text } else { self.interrupt()? };
        Ok((outcome, text))
    }

    fn sort(&mut self, part: Part) {
        match part {
            Part::Outside(text) => self.held += &text,
            Part::Inside(text) => self.reasoning += &text,
            Part::Opened => self.may_be_reasoning = false,
            Part::ClosedUnopened => {
                self.reasoning += &std::mem::take(&mut self.held);
                self.may_be_reasoning = false;
            }
        }
    }
}
