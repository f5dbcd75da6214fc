//! The responder: conversations, and the replies under way in them.

use std::collections::HashMap;
use std::sync::Arc;

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use llama_cpp_2::token::LlamaToken;
use riposte_core::{Cancel, ConversationId, EngineError, Responder};

use crate::cache::{Cache, Landmark};
use crate::echo::Echo;
use crate::prompt::{MESSAGE_ROOM, Prompter};
use crate::reply::Reply;
use crate::sampler::Sampler;
use crate::template::{CHATML, Exchange, THINK_CLOSE, Template};
use crate::vocabulary::Vocabulary;
use crate::{LlmError, Options, header};

/// Bounds a history that is never tidied, and the template's work however large the context.
const MAX_EXCHANGES: usize = 256;

/// A chat model on llama.cpp.
pub struct Llama {
    pub(crate) cache: Cache,
    pub(crate) prompter: Prompter,
    sampler: Sampler,
    context_tokens: usize,
    max_reply_tokens: usize,
    histories: HashMap<ConversationId, Vec<Exchange>>,
    generations: HashMap<ConversationId, Generation>,
}

/// A reply under way. It owns its tokens, so any other call may come between two of its steps.
struct Generation {
    /// The prompt and the reply so far. The newest token is evaluated only when another is wanted.
    tokens: Vec<LlamaToken>,
    reply: Reply,
    echo: Echo,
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
        let template = Template::new(&source, vocabulary.bos_and_eos(), &options.system_prompt)
            .map_err(|error| LlmError::Template { path: path(), reason: error.to_string() })?;

        let context_tokens = options.context_tokens.min(model.n_ctx_train()) as usize;
        let max_reply_tokens = options.max_reply_tokens as usize;
        let room = context_tokens.saturating_sub(max_reply_tokens);
        let prompter = Prompter { vocabulary, template, room, history_budget: context_tokens / 4 };
        let cannot_start = |reason: String| LlmError::Start { path: path(), reason };
        let bare = prompter.tokens(&[], "").map_err(|error| cannot_start(error.to_string()))?.len();
        if bare + MESSAGE_ROOM > room {
            return Err(LlmError::NoRoom {
                needed: bare + MESSAGE_ROOM + max_reply_tokens,
                context: context_tokens,
            });
        }

        let cache = Cache::new(model, context_tokens, options.threads, gpu)
            .ok_or_else(|| cannot_start("llama.cpp could not make its context".into()))?;
        let mut llama = Self {
            cache,
            prompter,
            sampler: Sampler::new(options.temperature),
            context_tokens,
            max_reply_tokens,
            histories: HashMap::new(),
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
        let never = Cancel::new();
        self.cache.prefill(&self.prompter.opening(&[], "")?, Landmark::SystemPrompt, &never)?;
        self.cache.logits(&self.prompter.ask(&[], "Hello")?, &never)
    }

    pub(crate) fn history(&self, conversation: ConversationId) -> &[Exchange] {
        self.histories.get(&conversation).map_or(&[], Vec::as_slice)
    }
}

impl Responder for Llama {
    fn anticipate(
        &mut self,
        conversation: ConversationId,
        words: &str,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        cancel.check()?;
        let opening =
            self.prompter.opening(self.history(conversation), &self.prompter.clean(words))?;
        self.cache.switch_to(conversation);
        self.cache.prefill(&opening, Landmark::Words, cancel)
    }

    fn begin(
        &mut self,
        conversation: ConversationId,
        message: &str,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        self.generations.remove(&conversation);
        cancel.check()?;
        let (history, message) = (self.history(conversation), self.prompter.clean(message));
        let tokens = self.prompter.ask(history, &message)?;
        let echo = Echo::new(&self.prompter.vocabulary, history, &message);
        let before = self.cache.evaluated();
        self.cache.switch_to(conversation);
        self.cache.logits(&tokens, cancel)?;
        tracing::debug!(
            prompt = tokens.len(),
            evaluated = self.cache.evaluated() - before,
            "began a reply"
        );
        self.generations.insert(
            conversation,
            Generation { tokens, reply: Reply::new(self.max_reply_tokens), echo },
        );
        Ok(())
    }

    fn next(
        &mut self,
        conversation: ConversationId,
        cancel: &Cancel,
    ) -> Result<Option<String>, EngineError> {
        cancel.check()?;
        let Some(Generation { tokens, reply, echo }) = self.generations.get_mut(&conversation)
        else {
            return Ok(None);
        };
        let vocabulary = &self.prompter.vocabulary;
        self.cache.switch_to(conversation);
        let logits = self.cache.logits(tokens, cancel)?;
        // Silence would look like a fault, so a reply may not end before it has said something.
        let banned = if reply.has_words() { &[][..] } else { &vocabulary.stops };
        let penalties = banned.iter().map(|&stop| (stop, f32::INFINITY)).chain(echo.penalties());
        let token = self.sampler.pick(logits, penalties).ok_or_else(|| {
            EngineError::failed(
                "the language model's output is not numbers; run `riposte models verify`",
            )
        })?;
        tokens.push(token);
        echo.push(token);

        let mut piece = if vocabulary.stops.binary_search(&token).is_ok() {
            reply.finish()
        } else if vocabulary.think == Some(token) {
            tokens.extend(vocabulary.tokenize_fragment(THINK_CLOSE));
            reply.push(&[], &vocabulary.stop_markers)
        } else {
            reply.push(&vocabulary.bytes(token), &vocabulary.stop_markers)
        };
        if tokens.len() > self.context_tokens && !reply.has_ended() {
            piece += &reply.finish();
        }
        if !reply.has_ended() {
            return Ok(Some(piece));
        }
        self.generations.remove(&conversation);
        Ok(Some(piece).filter(|piece| !piece.is_empty()))
    }

    fn commit(&mut self, conversation: ConversationId, message: &str, reply: &str) {
        let history = self.histories.entry(conversation).or_default();
        if history.len() == MAX_EXCHANGES {
            history.drain(..MAX_EXCHANGES / 2);
        }
        history.push(Exchange {
            message: self.prompter.clean(message),
            reply: self.prompter.clean(reply),
        });
    }

    fn tidy(&mut self, conversation: ConversationId, cancel: &Cancel) -> Result<(), EngineError> {
        cancel.check()?;
        if let Some(history) = self.histories.get_mut(&conversation) {
            history.drain(..self.prompter.surplus(history)?);
        }
        let opening = self.prompter.opening(self.history(conversation), "")?;
        self.cache.switch_to(conversation);
        self.cache.prefill(&opening, Landmark::History, cancel)
    }

    fn forget(&mut self, conversation: ConversationId) {
        self.histories.remove(&conversation);
        self.generations.remove(&conversation);
        self.cache.forget(conversation);
    }
}
