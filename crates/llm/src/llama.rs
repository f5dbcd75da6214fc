//! The language model: conversations, and the generations under way in them.

use std::collections::HashMap;
use std::sync::Arc;

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use riposte_core::{Cancel, ConversationId, EngineError, LanguageModel, Slot, Step, Task};

use crate::cache::Landmark;
use crate::generation::{Engine, Generation};
use crate::lanes::Lanes;
use crate::prompt::{MESSAGE_ROOM, Prompter};
use crate::sampler::Sampler;
use crate::template::{CHATML, Dialogue, Exchange, Template};
use crate::tools::Syntax;
use crate::vocabulary::Vocabulary;
use crate::{LlmError, Options, header};

/// Bounds a history that is never tidied, and the template's work however large the context.
const MAX_EXCHANGES: usize = 256;

/// A chat model on llama.cpp.
pub struct Llama {
    pub(crate) engine: Engine,
    pub(crate) dialogues: Dialogues,
    generations: HashMap<(ConversationId, Slot), Generation>,
}

/// What has been said in each conversation.
#[derive(Default)]
pub(crate) struct Dialogues {
    configured_prompt: String,
    system_prompts: HashMap<ConversationId, String>,
    histories: HashMap<ConversationId, Vec<Exchange>>,
}

impl Dialogues {
    pub(crate) fn of(&self, conversation: ConversationId) -> Dialogue<'_> {
        Dialogue {
            system_prompt: self
                .system_prompts
                .get(&conversation)
                .unwrap_or(&self.configured_prompt),
            history: self.histories.get(&conversation).map_or(&[], Vec::as_slice),
        }
    }
}

impl Llama {
    /// Loads the model, evaluates the system prompt, and checks that the model gives an answer.
    pub fn load(options: &Options) -> Result<Self, LlmError> {
        options.check()?;
        let path = || options.model.clone();
        let architecture = header::inspect(&options.model)?;
        let gpu = options.gpu && riposte_native::gpu_name().is_some();
        // Mapped weights would be resident twice once repacked, and could be paged out while idle.
        let params = LlamaModelParams::default().with_use_mmap(false);
        let params = if gpu { params } else { params.with_n_gpu_layers(0) };
        let model =
            LlamaModel::load_from_file(riposte_native::llama_backend(), &options.model, &params);
        let model = Arc::new(model.map_err(|_| LlmError::Refused { path: path(), architecture })?);

        let vocabulary = Vocabulary::new(model.clone());
        let source = match model.chat_template(None) {
            Ok(template) => template.as_c_str().to_string_lossy().into_owned(),
            Err(_) if vocabulary.markers.find("<|im_start|>").is_some() => CHATML.into(),
            Err(_) => {
                return Err(LlmError::WrongKind {
                    path: path(),
                    reason: "it has no chat template",
                });
            }
        };
        let template = Template::new(&source, vocabulary.bos_and_eos())
            .map_err(|error| LlmError::Template { path: path(), reason: error.to_string() })?;

        let context_tokens = options.context_tokens.min(model.n_ctx_train()) as usize;
        let max_reply_tokens = options.max_reply_tokens as usize;
        let room = context_tokens.saturating_sub(max_reply_tokens);
        let prompter = Prompter { vocabulary, template, room, history_budget: context_tokens / 4 };
        let cannot_start = |reason: String| LlmError::Start { path: path(), reason };
        let configured_prompt = options.system_prompt.trim().to_owned();
        let bare = prompter
            .bare_length(&configured_prompt)
            .map_err(|error| cannot_start(error.to_string()))?;
        if bare + MESSAGE_ROOM > room {
            return Err(LlmError::NoRoom {
                needed: bare + MESSAGE_ROOM + max_reply_tokens,
                context: context_tokens,
            });
        }

        let lanes = Lanes::new(model, context_tokens, options.threads, gpu)
            .ok_or_else(|| cannot_start("llama.cpp could not make its context".into()))?;
        let (sampler, syntax) = (Sampler::new(options.temperature), Syntax::of(&prompter));
        let mut llama = Self {
            engine: Engine { lanes, prompter, sampler, syntax, max_reply_tokens },
            dialogues: Dialogues { configured_prompt, ..Dialogues::default() },
            generations: HashMap::new(),
        };
        let logits = llama.warm_up().map_err(|error| cannot_start(error.to_string()))?;
        if logits.iter().any(|logit| logit.is_nan()) {
            return Err(LlmError::Damaged { path: path(), reason: "its output is not numbers" });
        }
        Ok(llama)
    }

    /// Caches the system prompt, then goes on to a first token's logits so that every weight is used.
    fn warm_up(&mut self) -> Result<&[f32], EngineError> {
        let (Engine { lanes, prompter, .. }, never) = (&mut self.engine, Cancel::new());
        let dialogue = self.dialogues.of(ConversationId::default());
        lanes.chat.prefill(&prompter.opening(dialogue, "")?, Landmark::SystemPrompt, &never)?;
        lanes.chat.logits(&prompter.ask(dialogue, "Hello")?, &never)
    }

    /// Evaluates what every chat prompt that goes on with `words` starts with.
    fn read_ahead(
        &mut self,
        conversation: ConversationId,
        words: &str,
        landmark: Landmark,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        let Engine { lanes, prompter, .. } = &mut self.engine;
        let opening = prompter.opening(self.dialogues.of(conversation), &prompter.clean(words))?;
        lanes.chat.switch_to(conversation);
        lanes.chat.prefill(&opening, landmark, cancel)
    }
}

impl LanguageModel for Llama {
    fn instruct(&mut self, conversation: ConversationId, system_prompt: &str) {
        self.dialogues.system_prompts.insert(conversation, system_prompt.trim().into());
    }

    fn anticipate(
        &mut self,
        conversation: ConversationId,
        words: &str,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        cancel.check()?;
        self.read_ahead(conversation, words, Landmark::Words, cancel)
    }

    fn begin(
        &mut self,
        conversation: ConversationId,
        message: &str,
        task: Task<'_>,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        let key = (conversation, task.slot());
        self.generations.remove(&key);
        cancel.check()?;
        let (mut dialogue, message) =
            (self.dialogues.of(conversation), self.engine.prompter.clean(message));
        if let [earlier @ .., last] = dialogue.history
            && last.is_retried_by(&message)
        {
            dialogue.history = earlier;
        }
        let generation = self.engine.begin(conversation, dialogue, &message, task, cancel)?;
        self.generations.insert(key, generation);
        Ok(())
    }

    fn next(
        &mut self,
        conversation: ConversationId,
        slot: Slot,
        cancel: &Cancel,
    ) -> Result<Step, EngineError> {
        cancel.check()?;
        let Some(generation) = self.generations.get_mut(&(conversation, slot)) else {
            return Ok(Step::End);
        };
        let step = self.engine.step(conversation, generation, cancel);
        if matches!(step, Ok(Step::End) | Err(EngineError::Failed(_))) {
            self.generations.remove(&(conversation, slot));
        }
        step
    }

    fn commit(&mut self, conversation: ConversationId, message: &str, reply: &str) {
        let prompter = &self.engine.prompter;
        let exchange = Exchange { message: prompter.clean(message), reply: prompter.clean(reply) };
        if exchange.is_fragment() {
            return;
        }
        let history = self.dialogues.histories.entry(conversation).or_default();
        history.pop_if(|last| last.is_retried_by(&exchange.message));
        if history.len() == MAX_EXCHANGES {
            history.drain(..MAX_EXCHANGES / 2);
        }
        history.push(exchange);
    }

    fn tidy(&mut self, conversation: ConversationId, cancel: &Cancel) -> Result<(), EngineError> {
        cancel.check()?;
        let surplus = self.engine.prompter.surplus(self.dialogues.of(conversation))?;
        if let Some(history) = self.dialogues.histories.get_mut(&conversation) {
            history.drain(..surplus);
        }
        self.read_ahead(conversation, "", Landmark::History, cancel)
    }

    fn forget(&mut self, conversation: ConversationId) {
        self.dialogues.histories.remove(&conversation);
        self.dialogues.system_prompts.remove(&conversation);
        self.generations.retain(|(owner, _), _| *owner != conversation);
        self.engine.lanes.forget(conversation);
    }
}
