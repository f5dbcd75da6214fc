//! The reasoning before a deep answer: how it is opened, and when and how it is closed.

use std::time::{Duration, Instant};

use llama_cpp_2::token::LlamaToken;
use riposte_core::{Budget, EngineError};

use crate::answer::not_numbers;
use crate::prompt::Prompter;
use crate::repetition::Repetition;
use crate::sampler::Sampler;
use crate::template::{Dialogue, Exchange, PromptMode, THINK_END, THINK_OPEN};
use crate::vocabulary::Vocabulary;

/// Ends a think block early. After a bare tag, a model may go on reasoning aloud.
const OUT_OF_TIME: &str = "\n\nI have no more time, so I will give my best answer now.\n</think>";
/// A model with no think block is started on a reply of working, and then asked for its result.
const WORKING: &str = "Let's work it out step by step.\n";
const CONCLUDE: &str = "So what is the answer? Say it in one short sentence.";
/// What Qwen's makers advise for a think block, in which taking the likeliest token leads to loops.
const THINKING_TEMPERATURE: f32 = 0.6;

pub struct Reasoning {
    sampler: Sampler,
    began: Instant,
    time: Duration,
    /// The number of tokens, with the prompt's, at which the budget is spent.
    end: usize,
    /// What leads on to the answer, unless the model closes its own think block.
    closing: Vec<LlamaToken>,
    in_block: bool,
    text: String,
    repetition: Repetition,
}

impl Reasoning {
    /// The prompt for a cleaned `message`, and reasoning that ends within `room` tokens of its start.
    pub fn new(
        prompter: &Prompter,
        dialogue: Dialogue,
        message: &str,
        budget: Budget,
        room: usize,
        temperature: Option<f32>,
    ) -> Result<(Vec<LlamaToken>, Self), EngineError> {
        let began = Instant::now();
        let vocabulary = &prompter.vocabulary;
        let fitted = prompter.fit(dialogue, message)?;
        let render = |mode| prompter.text(fitted.dialogue, &fitted.message, mode);
        let in_block = has_think_block(prompter)?;
        let usual = if in_block { THINKING_TEMPERATURE } else { 0.0 };
        let (prompt, closing) = if in_block {
            let prompt = render(PromptMode::Thinking)?;
            let is_open = prompt.trim_end().ends_with(THINK_OPEN);
            (if is_open { prompt } else { format!("{prompt}{THINK_OPEN}\n") }, OUT_OF_TIME.into())
        } else {
            (render(PromptMode::Plain)? + WORKING, turn_to_conclude(prompter)?)
        };
        let tokens = vocabulary.tokenize(&prompt);
        let closing = vocabulary.tokenize_fragment(&closing);
        let end = (tokens.len() + budget.tokens as usize).min(room.saturating_sub(closing.len()));
        let reasoning = Self {
            sampler: Sampler::new(temperature.unwrap_or(usual)),
            began,
            time: budget.time,
            end: end.max(tokens.len()),
            closing,
            in_block,
            text: String::new(),
            repetition: Repetition::new(),
        };
        Ok((tokens, reasoning))
    }

    /// The most tokens that can come before the answer.
    pub fn longest(&self) -> usize {
        self.end + self.closing.len()
    }

    pub fn is_spent(&self, tokens: &[LlamaToken]) -> bool {
        tokens.len() >= self.end
            || self.began.elapsed() >= self.time
            || self.repetition.is_circling()
    }

    pub fn cut_short(&self, tokens: &mut Vec<LlamaToken>) {
        tokens.extend(&self.closing);
    }

    pub fn pick(&mut self, logits: &[f32]) -> Result<LlamaToken, EngineError> {
        self.sampler.pick(logits, []).ok_or_else(not_numbers)
    }

    /// Takes the model's next token. False if the reasoning is over, and `tokens` lead to the answer.
    pub fn push(
        &mut self,
        token: LlamaToken,
        tokens: &mut Vec<LlamaToken>,
        vocabulary: &Vocabulary,
    ) -> bool {
        if vocabulary.is_stop(token) {
            self.cut_short(tokens);
            return false;
        }
        tokens.push(token);
        let bytes = vocabulary.bytes(token);
        let piece = String::from_utf8_lossy(&bytes);
        self.repetition.push(&piece);
        self.text += &piece;
        let is_closed =
            vocabulary.think_end == Some(token) || self.text.trim_end().ends_with(THINK_END);
        !(self.in_block && is_closed)
    }
}

/// Whether the template has a thinking mode. A token for the block is not enough: models that were
/// never taught to think, such as Granite 4, share a vocabulary with those that were.
fn has_think_block(prompter: &Prompter) -> Result<bool, EngineError> {
    let render = |mode| prompter.text(Dialogue::default(), "Hello.", mode);
    Ok(render(PromptMode::Plain)?.contains(THINK_OPEN)
        || render(PromptMode::Thinking)?.contains(THINK_OPEN))
}

/// What the template puts between a reply of working and the first word of its conclusion.
fn turn_to_conclude(prompter: &Prompter) -> Result<String, EngineError> {
    const PROBE: &str = "REPLY-PROBE";
    let history = [Exchange { message: "Hello.".into(), reply: PROBE.into() }];
    let text = prompter.text(
        Dialogue { history: &history, ..Dialogue::default() },
        CONCLUDE,
        PromptMode::Plain,
    )?;
    let (_, turn) = text.split_once(PROBE).ok_or_else(|| {
        EngineError::failed("the chat template leaves out earlier replies; choose another model")
    })?;
    Ok(turn.into())
}
