//! The model's state, as a prefix cache over tokens.

use std::collections::VecDeque;
use std::num::NonZeroU32;

use std::sync::Arc;

use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;
use llama_cpp_2::{LlamaContextLoadError, LlamaStateSeqFlags, SeqState};
use riposte_core::{Cancel, ConversationId, EngineError};

use crate::context::OwnedContext;

/// The CPU's repacked kernels take this many rows at once, and any left over one by one.
const ROWS: usize = 4;
/// Tokens per batch while reading ahead on a CPU. Something urgent may be waiting for the cores.
const IDLE_BATCH: usize = 2 * ROWS;
/// Tokens per batch on a CPU while a reply is awaited.
const URGENT_BATCH: usize = 4 * ROWS;
const GPU_BATCH: usize = 128;
/// How many conversations besides the current one keep their state in memory.
const MAX_PARKED: usize = 3;
const SEQUENCE: i32 = 0;

/// A place that later prompts are likely to branch from, in the order in which they occur.
#[derive(Clone, Copy)]
pub enum Landmark {
    SystemPrompt,
    History,
    Words,
}

/// A recurrent model's state after `length` tokens. Such state cannot be wound back, only restored.
struct Snapshot {
    length: usize,
    state: SeqState,
}

/// What a context holds.
#[derive(Clone, Default)]
struct Contents {
    conversation: ConversationId,
    tokens: Vec<LlamaToken>,
    /// By [`Landmark`]. Each is of a prefix of `tokens`.
    snapshots: [Option<Arc<Snapshot>>; 3],
}

pub struct Cache {
    context: OwnedContext,
    batch: LlamaBatch<'static>,
    recurrent: bool,
    gpu: bool,
    held: Contents,
    /// Other conversations, least recently used first. Copying one back beats evaluating it again.
    parked: VecDeque<(Contents, SeqState)>,
    /// The row of the last batch that has the logits after the held tokens, if one does.
    logits_row: Option<i32>,
    evaluated: usize,
}

impl Cache {
    pub fn new(
        model: Arc<LlamaModel>,
        tokens: usize,
        threads: usize,
        gpu: bool,
    ) -> Result<Self, LlamaContextLoadError> {
        let largest_batch = if gpu { GPU_BATCH } else { URGENT_BATCH } + ROWS;
        let params = LlamaContextParams::default()
            .with_n_ctx(NonZeroU32::new(tokens as u32))
            .with_n_batch(largest_batch as u32)
            .with_n_ubatch(largest_batch as u32)
            .with_n_threads(threads as i32)
            .with_n_threads_batch(threads as i32)
            .with_offload_kqv(gpu)
            .with_op_offload(gpu)
            // Otherwise a sliding window discards positions that a rollback would need.
            .with_swa_full(true);
        Ok(Self {
            recurrent: model.is_recurrent() || model.is_hybrid(),
            context: OwnedContext::new(model, params)?,
            batch: LlamaBatch::new(largest_batch, 1),
            gpu,
            held: Contents::default(),
            parked: VecDeque::new(),
            logits_row: None,
            evaluated: 0,
        })
    }

    /// How many tokens have gone through the model since it was loaded.
    pub fn evaluated(&self) -> usize {
        self.evaluated
    }

    /// Makes sure that `prefix` is evaluated, and that returning to its end will be cheap.
    pub fn prefill(
        &mut self,
        prefix: &[LlamaToken],
        landmark: Landmark,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        let shared = shared_length(&self.held.tokens, prefix);
        let lasting = &self.held.snapshots[..=landmark as usize];
        let has_snapshot = lasting.iter().flatten().any(|snapshot| snapshot.length == prefix.len());
        if shared == prefix.len() && (has_snapshot || !self.recurrent) {
            return Ok(());
        }
        self.rewind(shared);
        let batch = if self.gpu { GPU_BATCH } else { IDLE_BATCH };
        self.extend(prefix, batch, false, cancel)?;
        if self.recurrent {
            let state = self.context.state_seq_get(SEQUENCE, LlamaStateSeqFlags::PARTIAL_ONLY);
            let snapshot =
                Snapshot { length: prefix.len(), state: state.map_err(EngineError::failed)? };
            self.held.snapshots[landmark as usize] = Some(Arc::new(snapshot));
        }
        Ok(())
    }

    /// The logits of the token that follows `tokens`.
    pub fn logits(
        &mut self,
        tokens: &[LlamaToken],
        cancel: &Cancel,
    ) -> Result<&[f32], EngineError> {
        let last = tokens
            .len()
            .checked_sub(1)
            .ok_or_else(|| EngineError::failed("the prompt is empty"))?;
        let shared = shared_length(&self.held.tokens, tokens);
        if self.held.tokens != tokens || self.logits_row.is_none() {
            self.rewind(shared.min(last));
            let batch = if self.gpu { GPU_BATCH } else { URGENT_BATCH };
            self.extend(tokens, batch, true, cancel)?;
        }
        let row = self.logits_row.ok_or_else(|| EngineError::failed("the model gave no logits"))?;
        Ok(self.context.get_logits_ith(row))
    }

    /// Turns to `conversation`. A new one starts from what is held, and so shares the system prompt.
    pub fn switch_to(&mut self, conversation: ConversationId) {
        if self.held.conversation == conversation {
            return;
        }
        let returning = self.unpark(conversation);
        if let Ok(state) = self.context.state_seq_get(SEQUENCE, LlamaStateSeqFlags::empty()) {
            if self.parked.len() == MAX_PARKED {
                self.parked.pop_front();
            }
            self.parked.push_back((self.held.clone(), state));
        }
        if let Some((contents, state)) = returning {
            self.clear();
            match self.context.state_seq_set(&state, SEQUENCE) {
                Ok(()) => self.held = contents,
                Err(_) => self.clear(),
            }
        }
        self.held.conversation = conversation;
    }

    /// Frees the state that was set aside for `conversation`.
    pub fn forget(&mut self, conversation: ConversationId) {
        self.unpark(conversation);
    }

    fn unpark(&mut self, conversation: ConversationId) -> Option<(Contents, SeqState)> {
        let index =
            self.parked.iter().position(|(contents, _)| contents.conversation == conversation)?;
        self.parked.remove(index)
    }

    /// Keeps at most `length` tokens: fewer where the model cannot return to exactly that place.
    fn rewind(&mut self, mut length: usize) {
        if length == self.held.tokens.len() {
            return;
        }
        if self.recurrent {
            for slot in &mut self.held.snapshots {
                slot.take_if(|snapshot| snapshot.length > length);
            }
            match self.held.snapshots.iter().flatten().max_by_key(|snapshot| snapshot.length) {
                Some(latest) if self.context.state_seq_set(&latest.state, SEQUENCE).is_ok() => {
                    length = latest.length
                }
                _ => return self.clear(),
            }
        }
        if self.context.kv_cache_seq_rm(SEQUENCE, Some(length as u32), None).is_err() {
            return self.clear();
        }
        self.held.tokens.truncate(length);
        self.logits_row = None;
    }

    fn clear(&mut self) {
        self.context.clear_kv_cache();
        self.held = Contents { conversation: self.held.conversation, ..Contents::default() };
        self.logits_row = None;
    }

    /// Evaluates the part of `tokens` past what is held, with the logits after them if wanted.
    fn extend(
        &mut self,
        tokens: &[LlamaToken],
        batch: usize,
        wants_logits: bool,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        while self.held.tokens.len() < tokens.len() {
            cancel.check()?;
            let start = self.held.tokens.len();
            // A few rows left over cost less here than in a pass of their own over the weights.
            let end =
                if tokens.len() - start < batch + ROWS { tokens.len() } else { start + batch };
            let scored = wants_logits && end == tokens.len();
            self.batch.clear();
            for (position, &token) in (start..end).zip(&tokens[start..]) {
                let added = self.batch.add(
                    token,
                    position as i32,
                    &[SEQUENCE],
                    scored && position + 1 == end,
                );
                added.map_err(EngineError::failed)?;
            }
            if let Err(error) = self.context.decode(&mut self.batch) {
                self.clear();
                return Err(EngineError::Failed(format!("the language model failed: {error}")));
            }
            self.held.tokens.extend(&tokens[start..end]);
            self.logits_row = scored.then_some((end - start - 1) as i32);
            self.evaluated += end - start;
        }
        Ok(())
    }
}

/// How many tokens `a` and `b` start with in common.
pub fn shared_length(a: &[LlamaToken], b: &[LlamaToken]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
