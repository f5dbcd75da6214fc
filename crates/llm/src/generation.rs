//! How each task starts, and the phases that it goes through.

use llama_cpp_2::token::LlamaToken;
use riposte_core::{Budget, Cancel, ConversationId, EngineError, Step, Task, ToolSpec};

use crate::answer::{Answer, not_numbers};
use crate::cache::Landmark;
use crate::echo::Echo;
use crate::lanes::{Lane, Lanes};
use crate::notes;
use crate::prompt::Prompter;
use crate::reply::Reply;
use crate::sampler::Sampler;
use crate::template::Dialogue;
use crate::thought::Thought;
use crate::tools::{Call, MAX_CALL_TOKENS, Offer, Progress, Syntax};

/// What all generations share.
pub struct Engine {
    pub lanes: Lanes,
    pub prompter: Prompter,
    pub sampler: Sampler,
    pub syntax: Syntax,
    pub max_reply_tokens: usize,
}

/// A task under way. It owns its tokens, so any other call may come between two of its steps.
pub struct Generation {
    lane: Lane,
    /// The prompt and all since. The newest token is evaluated only when another is wanted.
    tokens: Vec<LlamaToken>,
    /// The most tokens that may be evaluated.
    limit: usize,
    phase: Phase,
    /// How it speaks, when it does.
    answer: Answer,
}

enum Phase {
    Thinking(Thought),
    /// A model that knows tools may announce a call in words, so they are held until it has none.
    Considering {
        call: Call,
        held: String,
    },
    /// `declined` is the chat prompt, for a syntax in which the model can say that no tool fits.
    Calling {
        call: Call,
        declined: Vec<LlamaToken>,
    },
    Answering,
    Ended,
}

impl Engine {
    /// Starts `task` for a cleaned `message`. A quick task's prompt is read at once.
    pub fn begin(
        &mut self,
        conversation: ConversationId,
        dialogue: Dialogue,
        message: &str,
        task: Task,
        cancel: &Cancel,
    ) -> Result<Generation, EngineError> {
        let generation = match task {
            Task::Think(budget) => return self.think(dialogue, message, budget),
            Task::Chat | Task::UseTools([]) | Task::AnswerFrom([]) => {
                self.chat(dialogue, message)?
            }
            Task::AnswerFrom(notes) => self.answer_from(dialogue, message, notes)?,
            Task::UseTools(tools) => {
                let chat = self.chat(dialogue, message)?;
                self.use_tools(conversation, dialogue, message, tools, chat, cancel)?
            }
        };
        let cache = self.lanes.open(generation.lane, conversation, generation.limit)?;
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
        Ok(Generation {
            lane: Lane::Chat,
            tokens: self.prompter.ask(dialogue, message)?,
            limit: self.lanes.chat.capacity(),
            phase: Phase::Answering,
            answer: Answer {
                reply: Reply::new(self.max_reply_tokens),
                echo: Echo::new(&self.prompter.vocabulary, dialogue.history, message),
                doubt: None,
            },
        })
    }

    fn answer_from(
        &self,
        dialogue: Dialogue,
        question: &str,
        notes: &[String],
    ) -> Result<Generation, EngineError> {
        // A small model would take facts from earlier replies as readily as from the notes.
        let dialogue = Dialogue { history: &[], ..dialogue };
        let message = notes::message(&self.prompter, dialogue.system_prompt, question, notes)?;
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
    ) -> Result<Generation, EngineError> {
        let room = self.lanes.largest().saturating_sub(self.max_reply_tokens);
        let (tokens, thought) = Thought::new(&self.prompter, dialogue, message, budget, room)?;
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

    /// Words come from `chat`, if it comes to words.
    fn use_tools(
        &mut self,
        conversation: ConversationId,
        dialogue: Dialogue,
        message: &str,
        tools: &[ToolSpec],
        chat: Generation,
        cancel: &Cancel,
    ) -> Result<Generation, EngineError> {
        let offer = Offer::new(&self.prompter, self.syntax, dialogue, tools);
        let tokens = offer.prompt(message)?;
        let limit = tokens.len() + self.max_reply_tokens + MAX_CALL_TOKENS;
        if limit > self.lanes.largest() {
            return Err(EngineError::failed(
                "the tools' descriptions do not fit the language model's context; offer fewer",
            ));
        }
        let cache = self.lanes.open(Lane::Tools, conversation, limit)?;
        if cache.needs_landmarks() {
            cache.prefill(&offer.opening()?, Landmark::SystemPrompt, cancel)?;
        }
        let call = Call::new(self.syntax, tools);
        let phase = match self.syntax {
            Syntax::Generic => Phase::Calling { call, declined: chat.tokens },
            Syntax::Json | Syntax::Xml => Phase::Considering { call, held: String::new() },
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
        const SILENCE: Step = Step::Text(String::new());
        let Generation { lane, tokens, limit, phase, answer } = generation;
        match phase {
            Phase::Ended => return Ok(Step::End),
            Phase::Thinking(thought) if thought.is_spent(tokens) => {
                thought.cut_short(tokens);
                *phase = Phase::Answering;
            }
            _ => {}
        }
        let cache = self.lanes.open(*lane, conversation, *limit)?;
        if *lane == Lane::Deep && !cache.approach(tokens, cancel)? {
            return Ok(SILENCE);
        }
        let logits = cache.logits(tokens, cancel)?;
        let (sampler, vocabulary) = (&mut self.sampler, &self.prompter.vocabulary);

        let (following, step) = match std::mem::replace(phase, Phase::Ended) {
            Phase::Thinking(mut thought) => {
                let token = sampler.pick(logits, []).ok_or_else(not_numbers)?;
                let goes_on = thought.push(token, tokens, vocabulary);
                (if goes_on { Phase::Thinking(thought) } else { Phase::Answering }, SILENCE)
            }
            Phase::Considering { mut call, mut held } => {
                let token = answer.pick(logits, sampler, vocabulary)?;
                if vocabulary.call == Some(token) {
                    tokens.push(token);
                    match call.advance(tokens, *limit, vocabulary)? {
                        Progress::Written(call) => (Phase::Ended, Step::Call(call)),
                        _ => (Phase::Calling { call, declined: Vec::new() }, SILENCE),
                    }
                } else {
                    held += &answer.push(token, tokens, *limit, vocabulary);
                    if answer.reply.has_ended() {
                        (Phase::Ended, Step::Text(held))
                    } else {
                        (Phase::Considering { call, held }, SILENCE)
                    }
                }
            }
            Phase::Calling { mut call, declined } => {
                call.pick(logits, tokens, vocabulary)?;
                match call.advance(tokens, *limit, vocabulary)? {
                    Progress::Writing => (Phase::Calling { call, declined }, SILENCE),
                    Progress::Written(call) => (Phase::Ended, Step::Call(call)),
                    Progress::Declined => {
                        (*lane, *tokens, *limit) =
                            (Lane::Chat, declined, self.lanes.chat.capacity());
                        (Phase::Answering, SILENCE)
                    }
                }
            }
            Phase::Answering => {
                let token = answer.pick(logits, sampler, vocabulary)?;
                let piece = answer.push(token, tokens, *limit, vocabulary);
                match answer.reply.has_ended() {
                    true if piece.is_empty() => (Phase::Ended, Step::End),
                    true => (Phase::Ended, Step::Text(piece)),
                    false => (Phase::Answering, Step::Text(piece)),
                }
            }
            Phase::Ended => (Phase::Ended, Step::End),
        };
        *phase = following;
        Ok(step)
    }
}
