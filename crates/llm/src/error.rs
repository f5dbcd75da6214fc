//! Why a model could not be loaded.

use std::path::PathBuf;

/// Why [`crate::Llama::load`] failed. Each message names the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub enum LlmError {
    /// An option is outside its limits.
    #[error("the language model's {name} must be {allowed}")]
    Setting { name: &'static str, allowed: &'static str },
    /// The file is missing or may not be read.
    #[error(
        "cannot read the language model {path}: {cause}; correct the path, or run `riposte models pull`"
    )]
    Unreadable { path: PathBuf, cause: std::io::Error },
    /// The file is something other than a chat model.
    #[error(
        "{path} is not a chat model: {reason}; choose the GGUF file of a chat or instruct model"
    )]
    WrongKind { path: PathBuf, reason: &'static str },
    /// The file is cut short or corrupt.
    #[error("the language model {path} is damaged: {reason}; delete it and download it again")]
    Damaged { path: PathBuf, reason: &'static str },
    /// llama.cpp would not load it, and gives its reason only in the log.
    #[error(
        "llama.cpp cannot load {path}: it is incomplete or damaged, too large for the free memory, or its \
         architecture `{architecture}` is unsupported; download it again or choose another model"
    )]
    Refused { path: PathBuf, architecture: String },
    /// The chat template does not compile or render.
    #[error(
        "the chat template in {path} does not work: {reason}; choose another GGUF file of this model"
    )]
    Template { path: PathBuf, reason: String },
    /// The system prompt and the reply leave no room for a message.
    #[error(
        "the system prompt, a short message and the reply need {needed} tokens, and the context holds {context}; \
         shorten system_prompt, lower max_reply_tokens or raise context_tokens"
    )]
    NoRoom { needed: usize, context: usize },
    /// The context could not be made, or the first evaluation failed.
    #[error(
        "cannot run the language model {path}: {reason}; lower context_tokens or choose a smaller model"
    )]
    Start { path: PathBuf, reason: String },
}
