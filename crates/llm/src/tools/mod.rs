//! Offers tools to the model, and holds its call to their schemas.
//!
//! The grammar is matched here and not by llama.cpp's sampler, which cannot say what text must
//! come next, has no numeric ranges, and reports a dead end with a C++ exception.

mod call;
mod grammar;
mod number;
mod prompt;
mod schema;
mod syntax;

pub use call::{CallDecoder, CallProgress, MAX_CALL_TOKENS};
pub use prompt::ToolPrompt;
pub use syntax::Syntax;
