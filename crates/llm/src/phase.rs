//! A generation, and the phases that it goes through. It is given logits, and runs no model.

use llama_cpp_2::token::LlamaToken;
use riposte_core::{EngineError, Step};

use crate::answer::AnswerDecoder;
use crate::caches::CacheKind;
use crate::reasoning::Reasoning;
use crate::sampler::Sampler;
use crate::tools::{CallDecoder, CallProgress};
use crate::vocabulary::Vocabulary;

pub const NO_TEXT: Step = Step::Text(String::new());

/// A task under way. It owns its tokens, so any other call may come between two of its steps.
pub struct Generation {
    pub cache_kind: CacheKind,
    /// The prompt and all since. The newest token is evaluated only when another is wanted.
    pub tokens: Vec<LlamaToken>,
    /// The most tokens that may be evaluated.
    pub limit: usize,
    pub phase: Phase,
    /// How it speaks, when it does.
    pub answer: AnswerDecoder,
}

pub enum Phase {
    Thinking(Reasoning),
    /// A model that knows tools opens a call with its first token, or else answers in words.
    Considering(CallDecoder),
    /// `declined` is the chat prompt, for a syntax in which the model can say that no tool fits.
    Calling {
        call: CallDecoder,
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
    pub fn close_spent_reasoning(&mut self) {
        if let Phase::Thinking(reasoning) = &self.phase
            && reasoning.is_spent(&self.tokens)
        {
            reasoning.cut_short(&mut self.tokens);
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
        let Self { cache_kind, tokens, limit, phase, answer } = self;
        let (following, step) = match std::mem::replace(phase, Phase::Ended) {
            Phase::Thinking(mut reasoning) => {
                let token = reasoning.pick(logits)?;
                let goes_on = reasoning.push(token, tokens, vocabulary);
                (if goes_on { Phase::Thinking(reasoning) } else { Phase::Answering }, NO_TEXT)
            }
            Phase::Considering(mut call) => {
                let token = answer.pick(logits, sampler, vocabulary)?;
                if vocabulary.call == Some(token) {
                    tokens.push(token);
                    match call.advance(tokens, *limit, vocabulary)? {
                        CallProgress::Written(call) => (Phase::Ended, Step::Call(call)),
                        _ => (Phase::Calling { call, declined: Vec::new() }, NO_TEXT),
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
                    CallProgress::Writing => (Phase::Calling { call, declined }, NO_TEXT),
                    CallProgress::Written(call) => (Phase::Ended, Step::Call(call)),
                    CallProgress::Declined => {
                        *limit = declined.len() + answer.reply.max_tokens();
                        *cache_kind = CacheKind::Chat;
                        *tokens = declined;
                        (Phase::Answering, NO_TEXT)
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
    answer: &mut AnswerDecoder,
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
