//! How each task starts, and how the device's own conversation takes a step.

use riposte_core::{Budget, Cancel, ConversationId, EngineError, Step, Task, ToolSpec};

use crate::answer::Answer;
use crate::cache::Landmark;
use crate::echo::Echo;
use crate::lanes::{Lane, Lanes};
use crate::notes;
use crate::phase::{Generation, Phase, SILENCE};
use crate::prompt::Prompter;
use crate::reply::Reply;
use crate::sampler::Sampler;
use crate::template::Dialogue;
use crate::thought::Thought;
use crate::tools::{Call, MAX_CALL_TOKENS, Offer, Syntax};

/// What all generations share.
pub struct Engine {
    pub lanes: Lanes,
    pub prompter: Prompter,
    pub sampler: Sampler,
    /// As the user has set it.
    pub temperature: Option<f32>,
    pub syntax: Syntax,
    pub max_reply_tokens: usize,
}

impl Engine {
    /// The start of `task` for a cleaned `message`, in a context of `largest` tokens at most.
    /// Nothing is evaluated.
    pub fn plan(
        &self,
        dialogue: Dialogue,
        message: &str,
        task: Task,
        largest: usize,
    ) -> Result<Generation, EngineError> {
        match task {
            Task::Think(budget) => self.think(dialogue, message, budget, largest),
            Task::Chat | Task::UseTools([]) | Task::MustCall([]) | Task::AnswerFrom([]) => {
                self.chat(dialogue, message)
            }
            Task::Continue => self.resume(dialogue, message),
            Task::AnswerFrom(notes) => self.answer_from(dialogue, message, notes),
            Task::UseTools(tools) => self.use_tools(dialogue, message, tools, true, largest),
            Task::MustCall(tools) => self.use_tools(dialogue, message, tools, false, largest),
        }
    }

    /// Starts `task` for a cleaned `message`. A quick task's prompt is read at once.
    pub fn begin(
        &mut self,
        conversation: ConversationId,
        dialogue: Dialogue,
        message: &str,
        task: Task,
        cancel: &Cancel,
    ) -> Result<Generation, EngineError> {
        let generation = self.plan(dialogue, message, task, self.lanes.largest())?;
        if generation.lane == Lane::Deep {
            return Ok(generation);
        }
        let cache = self.lanes.open(generation.lane, conversation, generation.limit)?;
        if let Task::UseTools(tools @ [_, ..]) | Task::MustCall(tools @ [_, ..]) = task
            && cache.needs_landmarks()
        {
            let offer = Offer::new(&self.prompter, self.syntax, dialogue, tools);
            cache.prefill(&offer.opening()?, Landmark::History, cancel)?;
        }
        let before = cache.evaluated();
        cache.logits(&generation.tokens, cancel)?;
        tracing::debug!(
            prompt = generation.tokens.len(),
            evaluated = cache.evaluated() - before,
            "began a reply"
        );
        Ok(generation)
    }

    fn chat(&self, dialogue: Dialogue, message: &str) -> Result<Generation, EngineError> {
        let tokens = self.prompter.ask(dialogue, message)?;
        Ok(Generation {
            lane: Lane::Chat,
            limit: tokens.len() + self.max_reply_tokens,
            tokens,
            phase: Phase::Answering,
            answer: Answer {
                reply: Reply::new(self.max_reply_tokens),
                echo: Echo::new(&self.prompter.vocabulary, dialogue.history, message),
                doubt: None,
            },
        })
    }

    fn resume(&self, dialogue: Dialogue, message: &str) -> Result<Generation, EngineError> {
        let mut generation = self.chat(dialogue, message)?;
        generation.tokens = self.prompter.resume(dialogue, message)?;
        generation.limit = generation.tokens.len() + self.max_reply_tokens;
        generation.answer.reply = generation.answer.reply.continuing();
        Ok(generation)
    }

    fn answer_from(
        &self,
        dialogue: Dialogue,
        question: &str,
        notes: &[String],
    ) -> Result<Generation, EngineError> {
        // A small model would take facts from earlier replies as readily as from the notes.
        let dialogue = Dialogue { history: &[], ..dialogue };
        let message = notes::message(&self.prompter, dialogue, question, notes)?;
        let mut generation = self.chat(dialogue, &message)?;
        generation.answer.reply = generation.answer.reply.quoting(&message);
        generation.answer.doubt = notes::doubt(&self.prompter.vocabulary);
        Ok(generation)
    }

    fn think(
        &self,
        dialogue: Dialogue,
        message: &str,
        budget: Budget,
        largest: usize,
    ) -> Result<Generation, EngineError> {
        let room = largest.saturating_sub(self.max_reply_tokens);
        let (tokens, thought) =
            Thought::new(&self.prompter, dialogue, message, budget, room, self.temperature)?;
        Ok(Generation {
            lane: Lane::Deep,
            tokens,
            limit: thought.longest() + self.max_reply_tokens,
            phase: Phase::Thinking(thought),
            answer: Answer {
                reply: Reply::new(self.max_reply_tokens),
                echo: Echo::none(),
                doubt: None,
            },
        })
    }

    fn use_tools(
        &self,
        dialogue: Dialogue,
        message: &str,
        tools: &[ToolSpec],
        may_decline: bool,
        largest: usize,
    ) -> Result<Generation, EngineError> {
        // Words come from this, if it comes to words.
        let chat = self.chat(dialogue, message)?;
        let mut tokens =
            Offer::new(&self.prompter, self.syntax, dialogue, tools).prompt(message)?;
        let limit = tokens.len() + self.max_reply_tokens + MAX_CALL_TOKENS;
        if limit > largest {
            return Err(EngineError::failed(
                "the tools' descriptions do not fit the language model's context; offer fewer",
            ));
        }
        let call = Call::new(self.syntax, tools, may_decline);
        let phase = match self.syntax {
            Syntax::Generic => Phase::Calling { call, declined: chat.tokens },
            _ if may_decline => Phase::Considering(call),
            Syntax::Json | Syntax::Xml => {
                tokens.extend(self.prompter.vocabulary.call);
                Phase::Calling { call, declined: Vec::new() }
            }
        };
        Ok(Generation { lane: Lane::Tools, tokens, limit, phase, answer: chat.answer })
    }

    /// Evaluates one token or one short batch.
    pub fn step(
        &mut self,
        conversation: ConversationId,
        generation: &mut Generation,
        cancel: &Cancel,
    ) -> Result<Step, EngineError> {
        if generation.has_ended() {
            return Ok(Step::End);
        }
        generation.close_spent_thought();
        let cache = self.lanes.open(generation.lane, conversation, generation.limit)?;
        if generation.lane == Lane::Deep && !cache.approach(&generation.tokens, cancel)? {
            return Ok(SILENCE);
        }
        let logits = cache.logits(&generation.tokens, cancel)?;
        generation.choose(logits, &mut self.sampler, &self.prompter.vocabulary)
    }
}
