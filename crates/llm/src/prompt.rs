//! Turns a conversation into tokens that fit the context.

use llama_cpp_2::token::LlamaToken;
use riposte_core::EngineError;

use crate::cache::shared_length;
use crate::template::{Dialogue, PromptMode, Template};
use crate::vocabulary::Vocabulary;

/// The fewest tokens that are always left for a message.
pub const MESSAGE_ROOM: usize = 32;
/// What a tidied history leaves for the next message, unless the context is small.
const USUAL_MESSAGE: usize = 128;
/// Twice what English averages, so text longer than this for each token of room cannot fit.
pub const MAX_BYTES_PER_TOKEN: usize = 8;

pub struct Prompter {
    pub vocabulary: Vocabulary,
    pub template: Template,
    /// The longest prompt that leaves room for a whole reply, in tokens.
    pub room: usize,
}

/// What is left of a dialogue and a message once their plain prompt fits.
pub struct Fitted<'a> {
    pub dialogue: Dialogue<'a>,
    pub message: String,
    pub tokens: Vec<LlamaToken>,
}

impl Prompter {
    /// `text` as it may enter a prompt: of bounded length, and holding nothing but text.
    pub fn clean(&self, text: &str) -> String {
        self.clean_within(text, self.room * MAX_BYTES_PER_TOKEN)
    }

    pub fn clean_within(&self, text: &str, bytes: usize) -> String {
        let text = shorten(text.trim(), bytes);
        let text = text.replace(|c: char| c.is_control() && c != '\n', " ");
        self.vocabulary.markers.defuse(&text).trim().into()
    }

    /// The plain prompt for a cleaned `message`, made to fit.
    pub fn ask(&self, dialogue: Dialogue, message: &str) -> Result<Vec<LlamaToken>, EngineError> {
        Ok(self.fit(dialogue, message)?.tokens)
    }

    /// To fit, a prompt loses old turns, then the middle of the cleaned `message`.
    pub fn fit<'a>(
        &self,
        mut dialogue: Dialogue<'a>,
        message: &str,
    ) -> Result<Fitted<'a>, EngineError> {
        let mut message = message.to_owned();
        let room = self.room + dialogue.spare;
        loop {
            let tokens = self.tokens(dialogue, &message, PromptMode::Plain)?;
            if tokens.len() <= room {
                return Ok(Fitted { dialogue, message, tokens });
            } else if !dialogue.history.is_empty() {
                dialogue.history = &dialogue.history[dialogue.history.len().div_ceil(4)..];
            } else if message.len() > MESSAGE_ROOM / 2 {
                let bytes = message.len() * room / tokens.len() * 9 / 10;
                message = self.clean(&shorten(&message, bytes));
            } else {
                return Err(EngineError::failed(
                    "the system prompt fills the context; raise context_tokens",
                ));
            }
        }
    }

    /// The tokens shared by the prompts of all messages that start with the cleaned `words`.
    pub fn opening(&self, dialogue: Dialogue, words: &str) -> Result<Vec<LlamaToken>, EngineError> {
        common_start(words, |message| self.ask(dialogue, message))
    }

    /// The prompt that goes on with the last reply, which stays open. With none, it is `message`'s.
    pub fn resume(
        &self,
        dialogue: Dialogue,
        message: &str,
    ) -> Result<Vec<LlamaToken>, EngineError> {
        let [history @ .., last] = dialogue.history else { return self.ask(dialogue, message) };
        let mut dialogue = Dialogue { history, ..dialogue };
        let mut reply = last.reply.as_str();
        loop {
            let text = self.text(dialogue, &last.message, PromptMode::Plain)? + reply;
            let tokens = self.vocabulary.tokenize(&text);
            if tokens.len() <= self.room + dialogue.spare {
                return Ok(tokens);
            } else if !dialogue.history.is_empty() {
                dialogue.history = &dialogue.history[dialogue.history.len().div_ceil(4)..];
            } else if reply.is_empty() {
                return self.ask(dialogue, message);
            } else {
                reply = &reply[reply.ceil_char_boundary(reply.len().div_ceil(4))..];
            }
        }
    }

    /// How many of the oldest exchanges to drop, so that at most `most` are left and a message
    /// fits after them. A sixth more go at once, as each change to the history's start has a cost.
    /// The latest stays if the context can hold it.
    pub fn surplus(&self, dialogue: Dialogue, most: usize) -> Result<usize, EngineError> {
        let history = dialogue.history;
        let bare = self.bare_length(dialogue.system_prompt)?;
        let cost = |from: usize| {
            self.tokens(Dialogue { history: &history[from..], ..dialogue }, "", PromptMode::Plain)
                .map(|all| all.len().saturating_sub(bare))
        };
        let free = (self.room + dialogue.spare).saturating_sub(bare);
        let budget = free.saturating_sub(USUAL_MESSAGE.min(free / 4).max(MESSAGE_ROOM));
        if history.len() <= most && cost(0)? <= budget {
            return Ok(0);
        }
        let mut from = history.len().saturating_sub(most - most / 6);
        while from + 1 < history.len() && cost(from)? > budget - budget / 6 {
            from += 1;
        }
        let is_too_long = from < history.len() && cost(from)? > free.saturating_sub(MESSAGE_ROOM);
        Ok(from + usize::from(is_too_long))
    }

    /// How many tokens a prompt takes with no history and an empty message.
    pub fn bare_length(&self, system_prompt: &str) -> Result<usize, EngineError> {
        Ok(self
            .tokens(Dialogue { system_prompt, ..Dialogue::default() }, "", PromptMode::Plain)?
            .len())
    }

    /// The prompt as it comes, whether or not it fits.
    pub fn tokens(
        &self,
        dialogue: Dialogue,
        message: &str,
        mode: PromptMode,
    ) -> Result<Vec<LlamaToken>, EngineError> {
        Ok(self.vocabulary.tokenize(&self.text(dialogue, message, mode)?))
    }

    pub fn text(
        &self,
        dialogue: Dialogue,
        message: &str,
        mode: PromptMode,
    ) -> Result<String, EngineError> {
        // The error's detail is left out, since a template may quote the message in it.
        self.template.render(dialogue, message, mode).map_err(|error| {
            EngineError::Failed(format!("the chat template failed: {}", error.kind()))
        })
    }
}

/// The tokens that `prompt` gives for every text that starts with `words`.
pub fn common_start(
    words: &str,
    prompt: impl Fn(&str) -> Result<Vec<LlamaToken>, EngineError>,
) -> Result<Vec<LlamaToken>, EngineError> {
    // Only the template knows what surrounds a message, so see where two of them part.
    let (one, other) =
        if words.is_empty() { ("A", "z".into()) } else { (words, format!("{words} z")) };
    let mut tokens = prompt(one)?;
    tokens.truncate(shared_length(&tokens, &prompt(&other)?));
    Ok(tokens)
}

/// `text` in at most `bytes`. A long request says what it wants at its start or, more often, its end.
pub fn shorten(text: &str, bytes: usize) -> String {
    const GAP: &str = " ... ";
    if text.len() <= bytes {
        return text.into();
    }
    let Some(kept) = bytes.checked_sub(GAP.len()) else { return String::new() };
    let head = &text[..text.floor_char_boundary(kept / 3)];
    let tail = &text[text.ceil_char_boundary(text.len() - kept * 2 / 3)..];
    [head, GAP, tail].concat()
}
