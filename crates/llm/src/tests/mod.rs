//! Tests on whole models. They are inside the crate so that they can read logits and count tokens.

mod clients;
mod conversation;
mod files;
mod generated;
mod kernels;
mod notes;
mod rollback;
mod scripted;
mod thinking;
mod tools;

use std::path::Path;

use riposte_core::{Cancel, ConversationId, LanguageModel, Slot, Step, Task};

use crate::template::PromptMode;
use crate::{Llama, Options};

const ONE: ConversationId = ConversationId(1);

fn options(model: &Path) -> Options {
    Options {
        model: model.into(),
        threads: 1,
        gpu: false,
        context_tokens: 512,
        max_reply_tokens: 72,
        temperature: Some(0.0),
        system_prompt: "You are a helpful voice assistant. Answer in one short sentence.".into(),
    }
}

fn smollm() -> Llama {
    Llama::load(&options(&riposte_testkit::model_file("smollm2-135m", "model.gguf"))).unwrap()
}

fn plain_prompt(llama: &Llama, message: &str) -> String {
    llama.generator.prompter.text(llama.dialogues.of(ONE), message, PromptMode::Plain).unwrap()
}

/// The steps that are left in `slot`, without the end.
fn steps(llama: &mut Llama, conversation: ConversationId, slot: Slot) -> Vec<Step> {
    std::iter::repeat_with(|| llama.next(conversation, slot, &Cancel::new()).unwrap())
        .take_while(|step| *step != Step::End)
        .collect()
}

fn text_of(steps: &[Step]) -> String {
    steps.iter().map(|step| if let Step::Text(text) = step { text.as_str() } else { "" }).collect()
}

/// The rest of the reply under way.
fn rest(llama: &mut Llama, conversation: ConversationId) -> String {
    text_of(&steps(llama, conversation, Slot::Quick))
}

fn perform(llama: &mut Llama, message: &str, task: Task) -> Vec<Step> {
    llama.begin(ONE, message, task, &Cancel::new()).unwrap();
    steps(llama, ONE, task.slot())
}

fn ask(llama: &mut Llama, message: &str) -> String {
    llama.begin(ONE, message, Task::Chat, &Cancel::new()).unwrap();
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
    let before = llama.generator.caches.chat.evaluated();
    llama.begin(conversation, message, Task::Chat, &Cancel::new()).unwrap();
    llama.generator.caches.chat.evaluated() - before
}
