//! What the user may choose, with its defaults and limits.

use std::path::PathBuf;

use crate::LlmError;

/// Asks for answers that suit being spoken. It is short because every later token attends to it.
pub const DEFAULT_SYSTEM_PROMPT: &str = "You are Riposte, a helpful voice assistant talking with a user. \
    Answer the user's latest question correctly, in one or two short sentences.";

/// The default for [`Options::context_tokens`].
pub const DEFAULT_CONTEXT_TOKENS: u32 = 2048;

/// The default for [`Options::max_reply_tokens`]: enough for a recipe, if the context allows.
pub fn default_max_reply_tokens(context_tokens: u32) -> u32 {
    (context_tokens / 4).min(400)
}

/// How to load and run a model.
#[derive(Clone, Debug)]
pub struct Options {
    /// A chat model's GGUF file.
    pub model: PathBuf,
    /// Compute threads, from 1 to 512.
    pub threads: usize,
    /// Whether to use a GPU, if this build finds one.
    pub gpu: bool,
    /// Room for the system prompt, history, message and reply, from 128 to 131,072. Each
    /// remembered token slows every later one a little.
    pub context_tokens: u32,
    /// The longest reply, up to half the context. Near this, a reply ends with its sentence.
    pub max_reply_tokens: u32,
    /// From 0, which always takes the likeliest token, to 2. With `None`, answers take the
    /// likeliest, since small models get facts wrong when they sample, and only thinking samples.
    pub temperature: Option<f32>,
    /// Instructions that come before every conversation. May be empty.
    pub system_prompt: String,
}

impl Options {
    pub(crate) fn check(&self) -> Result<(), LlmError> {
        let require = |holds: bool, name, allowed| {
            holds.then_some(()).ok_or(LlmError::Setting { name, allowed })
        };
        require((1..=512).contains(&self.threads), "threads", "from 1 to 512")?;
        require(
            (128..=131_072).contains(&self.context_tokens),
            "context_tokens",
            "from 128 to 131072",
        )?;
        require(
            (1..=self.context_tokens / 2).contains(&self.max_reply_tokens),
            "max_reply_tokens",
            "from 1 to half of context_tokens",
        )?;
        require(
            (0.0..=2.0).contains(&self.temperature.unwrap_or(0.0)),
            "temperature",
            "from 0 to 2",
        )
    }
}
