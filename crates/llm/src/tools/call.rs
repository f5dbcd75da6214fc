//! Writes one call. The model chooses only where the grammar leaves a choice.

use std::collections::HashSet;

use llama_cpp_2::token::LlamaToken;
use riposte_core::{EngineError, ToolCall, ToolSpec};

use super::grammar::{Fit, Rule};
use super::syntax::{NO_CALL, Syntax};
use crate::answer::not_numbers;
use crate::sampler::Sampler;
use crate::vocabulary::Vocabulary;

/// The room kept for a call. A small model can loop inside a string.
pub const MAX_CALL_TOKENS: usize = 128;
/// The most text that is added at once with no choice by the model.
const MAX_FORCED_BYTES: usize = 256;
/// How much likelier than declining a doubted call must be, in logits. SmolLM2-135M is seldom
/// this sure of a call that has nothing to do with the request.
const DOUBT: f32 = 2.0;

pub struct CallDecoder {
    syntax: Syntax,
    tools: Vec<ToolSpec>,
    may_decline: bool,
    rule: Rule,
    text: Vec<u8>,
    is_doubted: bool,
    /// Arguments are never left to chance, whatever the temperature.
    greedy: Sampler,
}

pub enum CallProgress {
    Writing,
    Written(ToolCall),
    /// The model said that no tool fits.
    Declined,
}

impl CallDecoder {
    pub fn new(syntax: Syntax, tools: &[ToolSpec], may_decline: bool) -> Self {
        let rule = choice(syntax, tools, may_decline);
        let greedy = Sampler::new(0.0);
        let tools = tools.into();
        let text = Vec::new();
        Self { syntax, tools, may_decline, rule, text, is_doubted: false, greedy }
    }

    /// For tools that were not chosen for their likeness to `message`. A model that is taught by
    /// example calls one for most requests, and often the wrong one. So it may call only those that
    /// share a word with the request, and leans toward declining if none does.
    pub fn keep_to_the_mentioned(&mut self, message: &str) {
        let asked = stems(message);
        let is_mentioned = |tool: &ToolSpec| {
            [&tool.name, &tool.description].iter().any(|text| !stems(text).is_disjoint(&asked))
        };
        self.is_doubted = !self.tools.iter().any(is_mentioned);
        if !self.is_doubted && self.syntax == Syntax::Generic {
            self.tools.retain(is_mentioned);
            self.rule = choice(self.syntax, &self.tools, self.may_decline);
        }
    }

    /// Adds the likeliest token that the grammar allows.
    pub fn pick(
        &mut self,
        logits: &[f32],
        tokens: &mut Vec<LlamaToken>,
        vocabulary: &Vocabulary,
    ) -> Result<(), EngineError> {
        let best = self.greedy.pick(logits, []).ok_or_else(not_numbers)?;
        let fits = |token: &LlamaToken| {
            vocabulary.is_text(*token) && self.allows(&vocabulary.bytes(*token))
        };
        let token = Some(best)
            .filter(fits)
            .or_else(|| self.candidates(logits, vocabulary).into_iter().find(fits))
            .ok_or_else(|| {
                EngineError::failed("no arguments fit the tool's schema; correct its limits")
            })?;
        let logit = |token: &LlamaToken| logits[token.0 as usize];
        let decline = (self.is_doubted && self.text.is_empty())
            .then(|| vocabulary.tokenize_fragment(NO_CALL))
            .and_then(|tokens| tokens.first().copied());
        let token =
            decline.filter(|it| fits(it) && logit(it) + DOUBT > logit(&token)).unwrap_or(token);
        self.text.extend(vocabulary.bytes(token));
        tokens.push(token);
        Ok(())
    }

    /// Adds whatever must come next, to be evaluated in one batch, or not at all if it ends the call.
    pub fn advance(
        &mut self,
        tokens: &mut Vec<LlamaToken>,
        limit: usize,
        vocabulary: &Vocabulary,
    ) -> Result<CallProgress, EngineError> {
        let mut text = self.text.clone();
        while text.len() < self.text.len() + MAX_FORCED_BYTES {
            match self.rule.fit(&text) {
                Fit::Whole => return self.finish(&text),
                Fit::Partial([]) | Fit::Wrong => break,
                Fit::Partial(next) => text.extend(next),
            }
        }
        for token in spell(&text[self.text.len()..], vocabulary) {
            self.text.extend(vocabulary.bytes(token));
            tokens.push(token);
        }
        if tokens.len() > limit {
            return Err(EngineError::failed(
                "the language model did not finish its call to a tool",
            ));
        }
        Ok(CallProgress::Writing)
    }

    fn finish(&self, text: &[u8]) -> Result<CallProgress, EngineError> {
        let is_called = |tool: &&ToolSpec| self.syntax.rule(tool).fit(text) == Fit::Whole;
        let Some(tool) = self.tools.iter().find(is_called) else {
            return Ok(CallProgress::Declined);
        };
        let call = self.syntax.parse(tool, &String::from_utf8_lossy(text));
        call.map(CallProgress::Written).ok_or_else(|| {
            EngineError::failed("the language model's call to a tool cannot be read")
        })
    }

    fn allows(&self, bytes: &[u8]) -> bool {
        self.rule.fit(&[&self.text, bytes].concat()) != Fit::Wrong
    }

    /// The tokens whose first byte is allowed, the likeliest first.
    fn candidates(&self, logits: &[f32], vocabulary: &Vocabulary) -> Vec<LlamaToken> {
        let allowed: [bool; 256] = std::array::from_fn(|byte| self.allows(&[byte as u8]));
        let mut candidates: Vec<_> = (0..)
            .zip(&vocabulary.initials)
            .filter(|(_, initial)| initial.is_some_and(|byte| allowed[usize::from(byte)]))
            .map(|(id, _)| LlamaToken(id))
            .collect();
        candidates.sort_by(|a, b| logits[b.0 as usize].total_cmp(&logits[a.0 as usize]));
        candidates
    }
}

fn choice(syntax: Syntax, tools: &[ToolSpec], may_decline: bool) -> Rule {
    let decline = (may_decline && syntax == Syntax::Generic).then(|| Rule::literal(NO_CALL));
    Rule::Choice(tools.iter().map(|tool| syntax.rule(tool)).chain(decline).collect())
}

/// The first five letters of each word that has at least four.
fn stems(text: &str) -> HashSet<String> {
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.chars().count() >= 4);
    words.map(|word| word.to_lowercase().chars().take(5).collect()).collect()
}

/// Ordinary tokens for as much of `forced` as the model would not have joined to what follows.
fn spell(forced: &[u8], vocabulary: &Vocabulary) -> Vec<LlamaToken> {
    let text = forced.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let mut tokens = vocabulary.tokenize_fragment(text);
    // A space or part of a word belongs to the same token as the choice after it.
    if !text.ends_with(['"', '\n']) {
        tokens.pop();
    }
    // Some tokenizers put a space first, and a name may spell a special token.
    let mut rest = forced;
    let is_next = |token: &LlamaToken| {
        let after = rest.strip_prefix(vocabulary.bytes(*token).as_slice());
        rest = after.unwrap_or(rest);
        after.is_some() && vocabulary.is_text(*token)
    };
    tokens.into_iter().take_while(is_next).collect()
}
