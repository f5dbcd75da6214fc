//! Sorts a completion's chunks into reasoning, a tool call, and text that may be given out.

use riposte_core::ToolCall;
use serde_json::Value;

use crate::call::PartialCall;
use crate::length::LengthLimit;
use crate::reasoning::{Segment, ThinkBlocks};
use crate::request::Request;
use crate::server_error::ServerError;

/// For reasoning, text and arguments together.
const MAX_BYTES: usize = 1 << 20;
/// A chunk is usually one token. Where several share one, no language averages more than this.
const BYTES_PER_TOKEN: usize = 6;
/// It reaches the text when the server does not parse its model's calls.
const CALL_TAG: &str = "<tool_call>";

pub enum Ending {
    Whole,
    /// The text reached its length.
    Cut,
    Call(ToolCall),
    /// The budget ran out, with this reasoning and no answer.
    Unconcluded(String),
}

pub struct Completion<'a> {
    request: &'a Request,
    blocks: ThinkBlocks,
    reasoning: String,
    /// Text that may yet prove to be reasoning, or part of a call.
    held: String,
    /// Thinking is on and none has been seen. Some templates open the block in the prompt, and
    /// then only its closing tag shows what the text before it was.
    may_be_reasoning: bool,
    call: Option<PartialCall>,
    text: LengthLimit,
    chunks: usize,
    /// How many bytes the model has written, of any kind.
    pub written: usize,
    pub has_ended: bool,
    was_cut: bool,
}

impl<'a> Completion<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self {
            request,
            blocks: ThinkBlocks::default(),
            reasoning: String::new(),
            held: String::new(),
            may_be_reasoning: request.budget.is_some(),
            call: None,
            text: LengthLimit::new(request.max_reply_tokens),
            chunks: 0,
            written: 0,
            has_ended: false,
            was_cut: false,
        }
    }

    /// Takes a chunk, and returns the text that is now certain.
    pub fn push(&mut self, chunk: &Value) -> Result<&str, ServerError> {
        if !chunk["error"].is_null() {
            return Err(ServerError::of_error_object(&chunk["error"]));
        }
        let choice = &chunk["choices"][0];
        self.push_delta(&choice["delta"]);
        if self.written > MAX_BYTES {
            return Err(ServerError::Garbled);
        }
        if self.call.is_some() && self.text.has_begun() {
            return Err(ServerError::LateCall);
        }
        let reason = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty());
        if matches!(reason, Some("error" | "abort")) {
            return Err(ServerError::Disconnected);
        }
        self.was_cut = reason == Some("length");
        self.has_ended = reason.is_some();
        if self.has_ended || self.must_hold_text() {
            return Ok("");
        }
        self.text.push(&std::mem::take(&mut self.held));
        Ok(self.text.release())
    }

    fn push_delta(&mut self, delta: &Value) {
        let text = |name: &str| delta[name].as_str().filter(|text| !text.is_empty());
        let before = self.written;
        // llama-server uses the first name, and Ollama and vLLM the second.
        if let Some(reasoning) = text("reasoning_content").or(text("reasoning")) {
            self.written += reasoning.len();
            self.reasoning += reasoning;
            self.may_be_reasoning = false;
        }
        if let Some(content) = text("content") {
            self.written += content.len();
            for segment in self.blocks.push(content) {
                self.sort(segment);
            }
        }
        for fragment in delta["tool_calls"].as_array().into_iter().flatten() {
            let call = self.call.get_or_insert_with(|| PartialCall::new(fragment));
            self.written += call.push(fragment);
        }
        if self.written > before {
            self.chunks += 1;
        }
    }

    /// With tools on offer, the first content decides between a call and text.
    fn must_hold_text(&self) -> bool {
        if self.request.tools.is_empty() {
            return self.may_be_reasoning;
        }
        let may_open_tag =
            self.held.rfind('<').is_some_and(|at| CALL_TAG.starts_with(&self.held[at..]));
        self.request.must_call
            || self.request.expects_preamble
            || self.call.is_some()
            || self.holds_unparsed_call()
            || may_open_tag
    }

    fn holds_unparsed_call(&self) -> bool {
        self.held.contains(CALL_TAG)
            || !self.text.has_begun() && self.held.trim_start().starts_with('{')
    }

    /// Whether the model is past its reasoning.
    pub fn has_begun(&self) -> bool {
        let holds_text = !self.may_be_reasoning && !self.held.trim().is_empty();
        self.text.has_begun() || self.call.is_some() || holds_text
    }

    pub fn is_long_enough(&self) -> bool {
        self.text.is_reached()
    }

    pub fn is_over_budget(&self) -> bool {
        let tokens = self.chunks.max(self.written / BYTES_PER_TOKEN);
        !self.has_begun() && self.request.budget.is_some_and(|it| tokens > it.tokens as usize)
    }

    /// For a model that was stopped before it answered.
    pub fn interrupt(self) -> Result<Ending, ServerError> {
        match self.request.budget {
            Some(_) => Ok(Ending::Unconcluded(self.reasoning + &self.held)),
            None => Err(ServerError::NoAnswer),
        }
    }

    /// How it ended, and the last of the text.
    pub fn finish(mut self) -> Result<(Ending, String), ServerError> {
        let segment = self.blocks.finish();
        self.sort(segment);
        if !self.request.tools.is_empty() {
            if let Some(call) = self.call {
                let call = call.finish(&self.request.tools, self.was_cut)?;
                return Ok((Ending::Call(call), String::new()));
            } else if self.holds_unparsed_call() {
                return Err(ServerError::Tools);
            } else if self.request.must_call {
                return Err(ServerError::BadCall);
            }
        }
        if !(self.may_be_reasoning && self.was_cut) {
            self.text.push(&self.held);
        }
        if !self.text.has_begun() {
            return Ok((self.interrupt()?, String::new()));
        }
        let is_cut = self.was_cut || self.text.is_reached();
        let ending = if is_cut { Ending::Cut } else { Ending::Whole };
        Ok((ending, self.text.finish(is_cut).to_owned()))
    }

    fn sort(&mut self, segment: Segment) {
        match segment {
            Segment::Outside(text) => self.held += &text,
            Segment::Inside(text) => self.reasoning += &text,
            Segment::Opened => self.may_be_reasoning = false,
            Segment::ClosedUnopened => {
                self.reasoning += &std::mem::take(&mut self.held);
                self.may_be_reasoning = false;
            }
        }
    }
}
