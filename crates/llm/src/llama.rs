//! The language model: conversations, and the generations under way in them.

use std::collections::HashMap;
use std::sync::Arc;

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use riposte_core::{
    Cancel, ConversationId, EngineError, LanguageModel, Overflow, Slot, Step, Task, ToolSpec,
};

use crate::cache::SnapshotPoint;
use crate::caches::{CacheKind, Caches};
use crate::clients::{Clients, MAX_BATCH, Shareable};
use crate::dialogues::{Dialogues, MAX_SPARE_TOKENS};
use crate::generation::Generator;
use crate::phase::{Generation, Phase};
use crate::prompt::{MESSAGE_ROOM, Prompter, common_start};
use crate::sampler::Sampler;
use crate::template::{CHATML, Dialogue, PromptMode, Template};
use crate::tools::{Syntax, ToolPrompt};
use crate::vocabulary::Vocabulary;
use crate::{LlmError, Options, header};

/// Kept free behind the lesson on tools, so that the first offer need not move to a larger context.
const OFFER_ROOM: usize = 512;
/// The device's own conversation keeps an exchange for each of this many tokens of context, which
/// by default is 20 to 24. More would slow every reply for turns that seldom matter.
const TOKENS_AN_EXCHANGE: usize = 85;
const FEWEST_EXCHANGES: usize = 6;

/// A chat model on llama.cpp.
pub struct Llama {
    pub(crate) generator: Generator,
    pub(crate) dialogues: Dialogues,
    pub(crate) clients: Clients,
    /// Those of conversations that are not clients'.
    generations: HashMap<(ConversationId, Slot), Generation>,
}

impl Llama {
    /// Loads the model, evaluates the system prompt, and checks that the model gives an answer.
    pub fn load(options: &Options) -> Result<Self, LlmError> {
        options.check()?;
        let Some(gpu) = riposte_native::gpu().filter(|_| options.gpu) else {
            return Self::load_on(options, false);
        };
        // Only trying shows whether the weights and the cache fit beside what else is there.
        Self::load_on(options, true).or_else(|error| {
            let loaded = Self::load_on(options, false)?;
            tracing::warn!(
                "the language model runs on the CPU, as it did not load on the {} with its {} MB; \
                 free its memory or choose a smaller llm.model: {error}",
                gpu.name,
                gpu.memory_bytes / 1_000_000
            );
            Ok(loaded)
        })
    }

    fn load_on(options: &Options, gpu: bool) -> Result<Self, LlmError> {
        let path = || options.model.clone();
        let architecture = header::inspect(&options.model)?;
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
        let prompter = Prompter { vocabulary, template, room };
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

        let most_spare = MAX_SPARE_TOKENS.min(model.n_ctx_train() as usize - context_tokens);
        let dialogues = Dialogues::new(configured_prompt, most_spare);
        let mut clients = Clients::new(model.clone(), context_tokens, options.threads, gpu);
        let caches = Caches::new(model, context_tokens, options.threads, gpu)
            .ok_or_else(|| cannot_start("llama.cpp could not make its context".into()))?;
        let temperature = options.temperature;
        let syntax = Syntax::of(&prompter);
        let sampler = Sampler::new(temperature.unwrap_or(0.0));
        let fresh = dialogues.fresh();
        let common = [prompter.opening(fresh, ""), ToolPrompt::lesson(&prompter, syntax, fresh)];
        clients.common = common.into_iter().flatten().collect();
        let mut llama = Self {
            generator: Generator {
                caches,
                prompter,
                sampler,
                temperature,
                syntax,
                max_reply_tokens,
            },
            dialogues,
            clients,
            generations: HashMap::new(),
        };
        let logits = llama.warm_up().map_err(|error| cannot_start(error.to_string()))?;
        if logits.iter().any(|logit| logit.is_nan()) {
            return Err(LlmError::Damaged { path: path(), reason: "its output is not numbers" });
        }
        Ok(llama)
    }

    /// Lets one pass over the weights advance this many clients' generations, from 1 to 16. More
    /// get more done, and make each step longer.
    pub fn set_batch(&mut self, generations: usize) {
        self.clients.batch = generations.clamp(1, MAX_BATCH);
    }

    /// Caches the system prompt, then goes on to a first token's logits so that every weight is used.
    fn warm_up(&mut self) -> Result<&[f32], EngineError> {
        let Generator { caches, prompter, .. } = &mut self.generator;
        let never = Cancel::new();
        let dialogue = self.dialogues.fresh();
        caches.chat.prefill(
            &prompter.opening(dialogue, "")?,
            SnapshotPoint::SystemPrompt,
            &never,
        )?;
        caches.chat.logits(&prompter.ask(dialogue, "Hello")?, &never)
    }

    /// Evaluates what every chat prompt that goes on with `words` starts with.
    fn read_ahead(
        &mut self,
        conversation: ConversationId,
        words: &str,
        snapshot_point: SnapshotPoint,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        let Generator { caches, prompter, .. } = &mut self.generator;
        let dialogue = self.dialogues.of(conversation);
        let opening = prompter.opening(dialogue, &prompter.clean(words))?;
        if self.dialogues.is_client(conversation) {
            let shareable = prompter.opening(Dialogue { history: &[], ..dialogue }, "")?.len();
            return self.clients.read_ahead((conversation, CacheKind::Chat), &opening, shareable);
        }
        caches.chat.switch_to(conversation);
        caches.chat.prefill(&opening, snapshot_point, cancel)
    }

    /// Drops the oldest exchanges if there are too many, from the cache too.
    fn make_room(&mut self, conversation: ConversationId) -> Result<(), EngineError> {
        let Generator { caches, prompter, .. } = &mut self.generator;
        let is_client = self.dialogues.is_client(conversation);
        // A client's history is its own choice, so as much of it is read as fits.
        let most = if is_client {
            usize::MAX
        } else {
            FEWEST_EXCHANGES.max(caches.chat.capacity() / TOKENS_AN_EXCHANGE)
        };
        let dialogue = self.dialogues.of(conversation);
        let surplus = prompter.surplus(dialogue, most)?;
        if surplus == 0 {
            return Ok(());
        }
        let opening = |dialogue| {
            common_start("", |message| prompter.tokens(dialogue, message, PromptMode::Plain))
        };
        let before = opening(dialogue)?;
        let after = opening(Dialogue { history: &dialogue.history[surplus..], ..dialogue })?;
        if is_client {
            self.clients.drop_turns(conversation, [&before, &after]);
        } else {
            caches.chat.switch_to(conversation);
            caches.chat.drop_turns(&before, &after);
        }
        self.dialogues.trim(conversation, surplus);
        Ok(())
    }

    /// Starts a client's `task`, whose prompt is read in its steps.
    fn begin_for_client(
        &mut self,
        conversation: ConversationId,
        message: &str,
        task: Task<'_>,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        let Generator { caches, prompter, syntax, .. } = &self.generator;
        let tools =
            if let Task::UseTools(tools) | Task::MustCall(tools) = task { tools } else { &[] };
        self.clients.check_size(tools)?;
        let dialogue = self.dialogues.of(conversation).before(message);
        // Thinking leaves room for others.
        let share = if task.slot() == Slot::Deep { 2 } else { 1 };
        let largest = caches.largest().min(self.clients.cells / share);
        let mut generation = self.generator.plan(dialogue, message, task, largest)?;
        if let Phase::Calling { call, .. } = &mut generation.phase {
            call.keep_to_the_mentioned(message);
        }
        let shareable = Shareable {
            chat: prompter.opening(Dialogue { history: &[], ..dialogue }, "")?.len(),
            tools: match tools {
                [] => 0,
                _ => ToolPrompt::new(prompter, *syntax, dialogue, tools).opening()?.len(),
            },
        };
        self.clients.begin((conversation, task.slot()), generation, shareable, cancel);
        Ok(())
    }
}

impl LanguageModel for Llama {
    fn admit(&mut self, conversation: ConversationId) {
        self.dialogues.admit(conversation);
    }

    fn instruct(&mut self, conversation: ConversationId, system_prompt: &str) {
        self.dialogues.instruct(conversation, system_prompt, &self.generator.prompter);
    }

    fn anticipate(
        &mut self,
        conversation: ConversationId,
        words: &str,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        cancel.check()?;
        let Generator { caches, prompter, .. } = &mut self.generator;
        let may_be_all = words.ends_with(['.', '?', '!', '。', '？', '！']);
        if !may_be_all || self.dialogues.is_client(conversation) || caches.chat.needs_snapshots() {
            return self.read_ahead(conversation, words, SnapshotPoint::Words, cancel);
        }
        // If that is the message, its reply starts with no pass at all.
        let prompt = prompter.ask(self.dialogues.of(conversation), &prompter.clean(words))?;
        caches.chat.switch_to(conversation);
        caches.chat.logits(&prompt, cancel).map(drop)
    }

    fn anticipate_offer(
        &mut self,
        conversation: ConversationId,
        words: &str,
        tools: &[ToolSpec],
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        cancel.check()?;
        let is_client = self.dialogues.is_client(conversation);
        if is_client && self.clients.check_size(tools).is_err() {
            return Ok(());
        }
        let Generator { caches, prompter, syntax, .. } = &mut self.generator;
        let dialogue = self.dialogues.of(conversation);
        let offer = ToolPrompt::new(prompter, *syntax, dialogue, tools);
        let (prefix, snapshot_point) = match tools {
            [] => (ToolPrompt::lesson(prompter, *syntax, dialogue)?, SnapshotPoint::SystemPrompt),
            _ => (offer.reading(&prompter.clean(words))?, SnapshotPoint::Words),
        };
        if prefix.len() + OFFER_ROOM > caches.largest() {
            Ok(())
        } else if is_client {
            self.clients.read_ahead(
                (conversation, CacheKind::Tools),
                &prefix,
                offer.opening()?.len(),
            )
        } else {
            let cache = caches.open(CacheKind::Tools, conversation, prefix.len() + OFFER_ROOM)?;
            cache.prefill(&prefix, snapshot_point, cancel)
        }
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
        self.clients.abandon(key);
        cancel.check()?;
        let message = self.generator.prompter.clean(message);
        // A busy machine never gets to tidy, and a history that is cut anew each turn is read anew.
        let dialogue = self.dialogues.of(conversation);
        if self.generator.prompter.fit(dialogue, &message)?.dialogue.history.len()
            < dialogue.history.len()
        {
            self.make_room(conversation)?;
        }
        let (prompter, dialogue) = (&self.generator.prompter, self.dialogues.of(conversation));
        let is_cut = match task {
            Task::AnswerFrom(notes) => {
                crate::notes::message(prompter, dialogue, &message, notes)?.1
            }
            _ => false,
        };
        self.dialogues.set_notes_cut(conversation, is_cut);
        if self.dialogues.is_client(conversation) {
            return self.begin_for_client(conversation, &message, task, cancel);
        }
        let dialogue = self.dialogues.of(conversation).before(&message);
        let generation = self.generator.begin(conversation, dialogue, &message, task, cancel)?;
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
            return self.clients.next((conversation, slot), &mut self.generator);
        };
        let step = self.generator.step(conversation, generation, cancel);
        if matches!(step, Ok(Step::End) | Err(EngineError::Failed(_))) {
            self.generations.remove(&(conversation, slot));
        }
        step
    }

    fn overflow(&self, conversation: ConversationId) -> Overflow {
        self.dialogues.overflow(conversation)
    }

    fn commit(&mut self, conversation: ConversationId, message: &str, reply: &str) {
        self.dialogues.commit(conversation, message, reply, &self.generator.prompter);
    }

    fn recall(&mut self, conversation: ConversationId, exchanges: &[(String, String)]) {
        self.dialogues.recall(conversation, exchanges, &self.generator.prompter);
    }

    fn tidy(&mut self, conversation: ConversationId, cancel: &Cancel) -> Result<(), EngineError> {
        cancel.check()?;
        self.make_room(conversation)?;
        self.read_ahead(conversation, "", SnapshotPoint::History, cancel)
    }

    fn forget(&mut self, conversation: ConversationId) {
        self.dialogues.forget(conversation);
        self.generations.retain(|(owner, _), _| *owner != conversation);
        self.generator.caches.forget(conversation);
        self.clients.forget(conversation);
    }
}
