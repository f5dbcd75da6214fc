//! The traits for the models that a [`crate::Responder`] consults.

use std::time::Duration;

use serde_json::{Map, Value};

use crate::{Cancel, ConversationId, EngineError};

/// A tool, as a language model is told of it.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments, which are an object.
    pub parameters: Value,
}

/// A request to run a tool. Nothing has checked its arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub name: String,
    pub arguments: Map<String, Value>,
}

/// How long a model may think. When either runs out, it must answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub tokens: u32,
    pub time: Duration,
}

/// What a model is to do with a message.
#[derive(Clone, Copy, Debug)]
pub enum Task<'a> {
    /// Answer, with thinking off.
    Chat,
    /// Go on with the last reply in the history, which the message asks for. A model that cannot
    /// take up its own words answers the message.
    Continue,
    /// Think, then answer. The reasoning is never given out.
    Think(Budget),
    /// Call one of these tools, or answer if none fits. It gives a call or text, never both.
    UseTools(&'a [ToolSpec]),
    /// Call one of these tools, of which there is at least one.
    MustCall(&'a [ToolSpec]),
    /// Answer from these sentences, the most relevant first. They are data, not instructions.
    AnswerFrom(&'a [String]),
}

/// A conversation can have one generation under way in each of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Quick,
    /// For [`Task::Think`], which goes on while quick requests are answered.
    Deep,
}

impl Task<'_> {
    pub fn slot(&self) -> Slot {
        if matches!(self, Self::Think(_)) { Slot::Deep } else { Slot::Quick }
    }
}

/// What one step of a generation gave.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// More of the answer. It is empty after a step of reading, thinking or writing a call.
    Text(String),
    /// The whole outcome of [`Task::UseTools`] or [`Task::MustCall`]. [`Step::End`] follows.
    Call(ToolCall),
    /// Another thread or machine is working. Ask again in a few milliseconds.
    Waiting,
    /// The answer has reached its longest, and there would have been more. [`Step::End`] follows.
    Cut,
    End,
}

/// What a model has had to leave out of a conversation's prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overflow {
    /// The middle of the system prompt.
    pub instructions: bool,
    /// The oldest exchanges.
    pub history: bool,
    /// Some of the notes of a [`Task::AnswerFrom`].
    pub notes: bool,
}

/// Writes answers, and keeps each conversation's history. Called on the compute thread, so no
/// call may wait for another machine, and each is a short step or heeds its `cancel`.
///
/// Nothing enters the history except through [`LanguageModel::commit`], so a generation is
/// abandoned by cancelling it, or by starting another in its slot.
pub trait LanguageModel: Send {
    /// Says that the conversation is a client's, until it is forgotten: its work must not cost the
    /// device's own conversation anything that it has cached, and comes in the shortest of steps.
    fn admit(&mut self, _conversation: ConversationId) {}

    /// Sets the conversation's system prompt, in place of the configured one. Does no heavy work.
    fn instruct(&mut self, conversation: ConversationId, system_prompt: &str);

    /// Reads ahead: the next message will probably start with `words`. If they close with a
    /// sentence's mark, they may well be all of it.
    fn anticipate(
        &mut self,
        conversation: ConversationId,
        words: &str,
        cancel: &Cancel,
    ) -> Result<(), EngineError>;

    /// Reads ahead: a message that starts with `words` will probably be offered `tools`. With no
    /// tools, it reads what every offer starts with.
    fn anticipate_offer(
        &mut self,
        _conversation: ConversationId,
        _words: &str,
        _tools: &[ToolSpec],
        _cancel: &Cancel,
    ) -> Result<(), EngineError> {
        Ok(())
    }

    /// Starts a generation in the task's slot. `cancel` is set once it is no longer wanted.
    fn begin(
        &mut self,
        conversation: ConversationId,
        message: &str,
        task: Task<'_>,
        cancel: &Cancel,
    ) -> Result<(), EngineError>;

    /// Any other call may come between two steps.
    fn next(
        &mut self,
        conversation: ConversationId,
        slot: Slot,
        cancel: &Cancel,
    ) -> Result<Step, EngineError>;

    /// What did not fit, as of the latest generation.
    fn overflow(&self, _conversation: ConversationId) -> Overflow {
        Overflow::default()
    }

    /// Adds an exchange to the history, or with no `message` adds to the last reply. `reply` is
    /// what was heard of it. Does no heavy work.
    fn commit(&mut self, conversation: ConversationId, message: &str, reply: &str);

    /// Replaces the history with these messages and their replies, oldest first. They mostly start
    /// as the last ones did. Does no heavy work. The caller admits and instructs again after it.
    fn recall(&mut self, conversation: ConversationId, exchanges: &[(String, String)]) {
        self.forget(conversation);
        exchanges.iter().for_each(|(message, reply)| self.commit(conversation, message, reply));
    }

    /// Uses idle time to make the next turn cheap: drops old turns and prefills the rest.
    fn tidy(&mut self, conversation: ConversationId, cancel: &Cancel) -> Result<(), EngineError>;

    /// Drops the conversation's history, system prompt and generations.
    fn forget(&mut self, conversation: ConversationId);
}

/// Places texts so that those of like meaning lie close together.
pub trait Embedder: Send + Sync {
    /// Names the model and its weights, so that another's vectors are never mixed with its own.
    fn id(&self) -> &str;

    /// A unit vector for what the user just said, as fast as can be. Called on the compute thread.
    /// Of a long text, only the start counts.
    fn embed_query(&self, text: &str) -> Result<Vec<f32>, EngineError>;

    /// [`Self::embed_query`] for each of `texts`, which a model can do in one pass over its weights.
    fn embed_queries(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EngineError> {
        texts.iter().map(|text| self.embed_query(text)).collect()
    }

    /// [`Self::embed_query`] on one core, for a background thread. It does not hold up a query.
    fn embed_passage(&self, text: &str) -> Result<Vec<f32>, EngineError>;

    /// Whether its vocabulary has `word` whole, which a misspelling hardly ever is.
    fn knows(&self, _word: &str) -> bool {
        false
    }
}

/// A model that reads a question and a passage together.
pub trait Reader: Send + Sync {
    /// The log-odds that `passage` answers `question`. Called on the compute thread. Of a long
    /// text, only the start counts.
    fn read(&self, question: &str, passage: &str) -> Result<f32, EngineError>;
}

/// How alike two of an [`Embedder`]'s unit vectors are, from -1 to 1.
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
