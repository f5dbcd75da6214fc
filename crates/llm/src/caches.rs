//! The model's contexts. They share its weights, and none disturbs what another has cached.

use std::sync::Arc;

use llama_cpp_2::model::LlamaModel;
use riposte_core::{ConversationId, EngineError};

use crate::cache::Cache;

/// The most that tools or thinking may take, in tokens.
const MAX_TOKENS: usize = 16_384;
/// A context grows by this many tokens at once, since growing empties it.
const GROWTH: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum CacheKind {
    Chat,
    Tools,
    Deep,
}

pub struct Caches {
    pub chat: Cache,
    /// Made when first needed, like `deep`, so that neither costs memory unless it is used.
    pub tools: Option<Cache>,
    pub deep: Option<Cache>,
    model: Arc<LlamaModel>,
    threads: usize,
    gpu: bool,
}

impl Caches {
    pub fn new(
        model: Arc<LlamaModel>,
        chat_tokens: usize,
        threads: usize,
        gpu: bool,
    ) -> Option<Self> {
        let chat = Cache::new(model.clone(), chat_tokens, threads, gpu)?;
        Some(Self { chat, tools: None, deep: None, model, threads, gpu })
    }

    /// The most tokens that [`Self::open`] may be asked for.
    pub fn largest(&self) -> usize {
        MAX_TOKENS.max(self.chat.capacity()).min(self.model.n_ctx_train() as usize)
    }

    /// The cache of that kind, turned to `conversation`. Any but the chat's grows to hold `tokens`.
    pub fn open(
        &mut self,
        cache_kind: CacheKind,
        conversation: ConversationId,
        tokens: usize,
    ) -> Result<&mut Cache, EngineError> {
        let place = match cache_kind {
            CacheKind::Chat => {
                self.chat.switch_to(conversation);
                return Ok(&mut self.chat);
            }
            CacheKind::Tools => &mut self.tools,
            CacheKind::Deep => &mut self.deep,
        };
        place.take_if(|cache| cache.capacity() < tokens);
        if place.is_none() {
            let capacity = tokens.next_multiple_of(GROWTH);
            *place = Cache::new(self.model.clone(), capacity, self.threads, self.gpu);
        }
        let cache = place.as_mut().ok_or_else(|| {
            EngineError::failed(
                "the language model is out of memory; offer fewer tools or lower the thinking budget",
            )
        })?;
        cache.switch_to(conversation);
        Ok(cache)
    }

    pub fn forget(&mut self, conversation: ConversationId) {
        for cache in [&mut self.chat].into_iter().chain(&mut self.tools).chain(&mut self.deep) {
            cache.forget(conversation);
        }
    }
}
