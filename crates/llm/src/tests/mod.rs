//! Tests on whole models. They are inside the crate so that they can read logits and count tokens.

mod conversation;
mod files;
mod generated;
mod rollback;
mod scripted;

use std::path::Path;

use riposte_core::{Cancel, ConversationId, Responder};

use crate::{
    DEFAULT_CONTEXT_TOKENS, DEFAULT_MAX_REPLY_TOKENS, DEFAULT_SYSTEM_PROMPT, Llama, Options,
};

const ONE: ConversationId = ConversationId(1);

fn options(model: &Path) -> Options {
    Options {
        model: model.into(),
        threads: 1,
        gpu: false,
        context_tokens: DEFAULT_CONTEXT_TOKENS,
        max_reply_tokens: DEFAULT_MAX_REPLY_TOKENS,
        temperature: 0.0,
        system_prompt: DEFAULT_SYSTEM_PROMPT.into(),
    }
}

/// The rest of the reply under way.
fn rest(llama: &mut Llama, conversation: ConversationId) -> String {
    std::iter::from_fn(|| llama.next(conversation, &Cancel::new()).unwrap()).collect()
}

fn ask(llama: &mut Llama, message: &str) -> String {
    llama.begin(ONE, message, &Cancel::new()).unwrap();
    rest(llama, ONE)
}

/// A whole turn, as the pipeline takes it.
fn turn(llama: &mut Llama, message: &str) -> String {
    let reply = ask(llama, message);
    llama.commit(ONE, message, &reply);
    llama.tidy(ONE, &Cancel::new()).unwrap();
    reply
}

/// How many tokens `begin` evaluates.
fn cost_of_beginning(llama: &mut Llama, conversation: ConversationId, message: &str) -> usize {
    let before = llama.cache.evaluated();
    llama.begin(conversation, message, &Cancel::new()).unwrap();
    llama.cache.evaluated() - before
}
