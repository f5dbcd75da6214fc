//! A generation, and the phases that it goes through. It is given logits, and runs no model.

use llama_cpp_2::token::LlamaToken;
use riposte_core::{EngineError, Step};

use crate::answer::Answer;
use crate::lanes::Lane;
use crate::sampler::Sampler;
use crate::thought::Thought;
use crate::tools::{Call, Progress};
use crate::vocabulary::Vocabulary;

pub const SILENCE: Step = Step::Text(String::new());

/// A task under way. It owns its tokens, so any other call may come between two of its steps.
pub struct Generation {
    pub lane: Lane,
    /// The prompt and all since. The newest token is evaluated only when another is wanted.
    pub tokens: Vec<LlamaToken>,
    /// The most tokens that may be evaluated.
    pub limit: usize,
    pub phase: Phase,
    /// How it speaks, when it does.
    pub answer: Answer,
}

pub enum Phase {
    Thinking(Thought),
    /// A model that knows tools opens a call with its first token, or else answers in words.
    Considering(Call),
    /// `declined` is the chat prompt, for a syntax in which the model can say that no tool fits.
    Calling {
        call: Call,
        declined: Vec<LlamaToken>,
    },
    Answering,
    /// It has yet to say that the answer was too long.
    Cut,
    Ended,
}

impl Generation {
    pub fn has_ended(&self) -> bool {
        matches!(self.phase, Phase::Ended)
    }

    pub fn end(&mut self) {
        self.phase = Phase::Ended;
    }

    /// Comes before its tokens are evaluated, since it may add to them.
    pub fn close_spent_thought(&mut self) {
        if let Phase::Thinking(thought) = &self.phase
            && thought.is_spent(&self.tokens)
        {
            thought.cut_short(&mut self.tokens);
            self.phase = Phase::Answering;
        }
    }

    /// Goes on by the `logits` that follow its tokens. An error ends it.
    pub fn choose(
        &mut self,
        logits: &[f32],
        sampler: &mut Sampler,
        vocabulary: &Vocabulary,
    ) -> Result<Step, EngineError> {
        let Self { lane, tokens, limit, phase, answer } = self;
        let (following, step) = match std::mem::replace(phase, Phase::Ended) {
            Phase::Thinking(mut thought) => {
                let token = thought.pick(logits)?;
                let goes_on = thought.push(token, tokens, vocabulary);
                (if goes_on { Phase::Thinking(thought) } else { Phase::Answering }, SILENCE)
            }
            Phase::Considering(mut call) => {
                let token = answer.pick(logits, sampler, vocabulary)?;
                if vocabulary.call == Some(token) {
                    tokens.push(token);
                    match call.advance(tokens, *limit, vocabulary)? {
                        Progress::Written(call) => (Phase::Ended, Step::Call(call)),
                        _ => (Phase::Calling { call, declined: Vec::new() }, SILENCE),
                    }
                } else {
                    match speak(answer, token, tokens, *limit, vocabulary) {
                        // Some models put a line break before a call.
                        (Phase::Answering, step) if answer.reply.is_blank() => {
                            (Phase::Considering(call), step)
                        }
                        spoken => spoken,
                    }
                }
            }
            Phase::Calling { mut call, declined } => {
                call.pick(logits, tokens, vocabulary)?;
                match call.advance(tokens, *limit, vocabulary)? {
                    Progress::Writing => (Phase::Calling { call, declined }, SILENCE),
                    Progress::Written(call) => (Phase::Ended, Step::Call(call)),
                    Progress::Declined => {
                        *limit = declined.len() + answer.reply.max_tokens();
                        (*lane, *tokens) = (Lane::Chat, declined);
                        (Phase::Answering, SILENCE)
                    }
                }
            }
            Phase::Answering => {
                let token = answer.pick(logits, sampler, vocabulary)?;
                speak(answer, token, tokens, *limit, vocabulary)
            }
            Phase::Cut => (Phase::Ended, Step::Cut),
            Phase::Ended => (Phase::Ended, Step::End),
        };
        *phase = following;
        Ok(step)
    }
}

fn speak(
    answer: &mut Answer,
    token: LlamaToken,
    tokens: &mut Vec<LlamaToken>,
    limit: usize,
    vocabulary: &Vocabulary,
) -> (Phase, Step) {
    let piece = answer.push(token, tokens, limit, vocabulary);
    if !answer.reply.has_ended() {
        (Phase::Answering, Step::Text(piece))
    } else if answer.reply.is_cut() && piece.is_empty() {
        (Phase::Ended, Step::Cut)
    } else if answer.reply.is_cut() {
        (Phase::Cut, Step::Text(piece))
    } else if piece.is_empty() {
        (Phase::Ended, Step::End)
    } else {
        (Phase::Ended, Step::Text(piece))
    }
}
