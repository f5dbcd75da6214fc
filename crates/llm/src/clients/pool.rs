//! The clients' KV cache: one bounded pool of cells, with a sequence for each conversation and kind.

use std::ops::Range;
use std::sync::Arc;

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;
use riposte_core::{ConversationId, EngineError};
use riposte_native::context::{Row, Sequences, Size};

use crate::cache::{dropped_span, shared_length};
use crate::caches::CacheKind;

/// An empty sequence costs nothing, except on a recurrent model, which gets one.
const SEQUENCES: usize = 32;

pub type Owner = (ConversationId, CacheKind);

/// One sequence, as a prefix cache over tokens.
#[derive(Default)]
struct CachedSequence {
    owner: Option<Owner>,
    tokens: Vec<LlamaToken>,
    /// When it was last wanted, by [`SequencePool::clock`].
    used: u64,
}

/// One sequence's part in a batch.
pub struct BatchPart<'a> {
    pub sequence: usize,
    /// These follow what it holds.
    pub tokens: &'a [LlamaToken],
    pub wants_logits: bool,
}

pub struct SequencePool {
    context: Sequences,
    sequences: Vec<CachedSequence>,
    clock: u64,
    /// How many tokens have gone through the model, and in how many batches.
    pub evaluated: usize,
    pub batches: usize,
}

impl SequencePool {
    pub fn new(
        model: Arc<LlamaModel>,
        cells: usize,
        largest_batch: usize,
        threads: usize,
        gpu: bool,
    ) -> Option<Self> {
        let count = if model.is_recurrent() || model.is_hybrid() { 1 } else { SEQUENCES };
        let size = Size { tokens: cells, sequences: count, largest_batch };
        let context = Sequences::new(model, size, threads, gpu)?;
        let sequences = std::iter::repeat_with(CachedSequence::default).take(count).collect();
        Some(Self { context, sequences, clock: 0, evaluated: 0, batches: 0 })
    }

    pub fn held(&self, sequence: usize) -> &[LlamaToken] {
        &self.sequences[sequence].tokens
    }

    /// The sequence that `owner` has, or else the least recently used. `None` if that one is
    /// `busy`, or all are.
    pub fn take(&mut self, owner: Owner, busy: &[usize]) -> Option<usize> {
        let own = self.all().find(|&sequence| self.sequences[sequence].owner == Some(owner));
        let sequence =
            own.or_else(|| self.idle(busy).min_by_key(|&sequence| self.sequences[sequence].used));
        let sequence = sequence.filter(|sequence| !busy.contains(sequence))?;
        if own.is_none() {
            self.truncate(sequence, 0);
        }
        self.clock += 1;
        self.sequences[sequence].owner = Some(owner);
        self.sequences[sequence].used = self.clock;
        Some(sequence)
    }

    /// Leaves `sequence` with as much of `tokens` as can be had without evaluating any. Only the
    /// first `shareable` may come from another, so that nobody's speed tells of another's words.
    pub fn align(&mut self, sequence: usize, tokens: &[LlamaToken], shareable: usize) {
        self.truncate(sequence, shared_length(self.held(sequence), tokens));
        let shareable = &tokens[..shareable.min(tokens.len())];
        if self.held(sequence).len() >= shareable.len() {
            return;
        }
        let sources = self.all().filter(|&other| self.context.is_whole(other));
        let best = sources.map(|other| (shared_length(self.held(other), shareable), other)).max();
        if let Some((length, other)) =
            best.filter(|&(length, _)| length > self.held(sequence).len())
        {
            self.context.share(other, sequence, length);
            self.sequences[sequence].tokens = tokens[..length].into();
        }
    }

    /// As [`crate::cache::Cache::drop_turns`], if `owner` has a sequence that is not `busy`.
    pub fn drop_turns(
        &mut self,
        owner: Owner,
        [before, after]: [&[LlamaToken]; 2],
        busy: &[usize],
    ) {
        let Some(sequence) =
            self.idle(busy).find(|&sequence| self.sequences[sequence].owner == Some(owner))
        else {
            return;
        };
        // Only the system prompt's cells are ever shared, and they come before the span.
        if let Some(span) = dropped_span(self.held(sequence), before, after)
            && self.context.excise(sequence, span.clone())
        {
            self.sequences[sequence].tokens.drain(span);
        }
    }

    /// Evaluates one batch. Sequences that are neither in it nor `busy` are evicted if need be.
    pub fn evaluate(&mut self, parts: &[BatchPart], busy: &[usize]) -> Result<(), EngineError> {
        let mut rows = Vec::new();
        for &BatchPart { sequence, tokens, wants_logits } in parts {
            rows.extend(tokens.iter().enumerate().map(|(index, &token)| Row {
                sequence,
                position: self.held(sequence).len() + index,
                token,
                wants_logits: wants_logits && index + 1 == tokens.len(),
            }));
        }
        while let Err(error) = self.context.evaluate(&rows) {
            let is_spare = |&sequence: &usize| {
                !self.held(sequence).is_empty()
                    && parts.iter().all(|part| part.sequence != sequence)
            };
            match self
                .idle(busy)
                .filter(is_spare)
                .min_by_key(|&sequence| self.sequences[sequence].used)
            {
                Some(oldest) if error.is_lack_of_room() => self.evict(oldest, 0),
                _ => {
                    for part in parts {
                        self.truncate_to(part.sequence, 0);
                    }
                    return Err(EngineError::Failed(format!("the language model failed: {error}")));
                }
            }
        }
        for part in parts {
            self.sequences[part.sequence].tokens.extend(part.tokens);
        }
        self.evaluated += rows.len();
        self.batches += 1;
        Ok(())
    }

    /// The logits after this row of the last batch.
    pub fn logits(&mut self, row: usize) -> Result<&[f32], EngineError> {
        self.context.logits(row).ok_or_else(|| EngineError::failed("the model gave no logits"))
    }

    /// Frees the conversation's cells. One copy stays of each of the `common` prefixes, which hold
    /// nobody's words, for the next client to start from.
    pub fn forget(&mut self, conversation: ConversationId, common: &[Vec<LlamaToken>]) {
        for sequence in self.all() {
            if self.sequences[sequence].owner.is_some_and(|(owner, _)| owner == conversation) {
                let shared = common.iter().map(|prefix| shared_length(prefix, self.held(sequence)));
                let kept = &self.held(sequence)[..shared.max().unwrap_or(0)];
                let has_it = |other: &CachedSequence| {
                    other.owner.is_none() && other.tokens.starts_with(kept)
                };
                self.evict(
                    sequence,
                    if self.sequences.iter().any(has_it) { 0 } else { kept.len() },
                );
            }
        }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.sequences.len()
    }

    fn idle(&self, busy: &[usize]) -> impl Iterator<Item = usize> {
        self.all().filter(|sequence| !busy.contains(sequence))
    }

    fn evict(&mut self, sequence: usize, kept: usize) {
        self.truncate(sequence, kept);
        let CachedSequence { owner, tokens, used } = &mut self.sequences[sequence];
        *owner = None;
        *used = if tokens.is_empty() { 0 } else { self.clock };
    }

    fn truncate(&mut self, sequence: usize, length: usize) {
        if length < self.held(sequence).len() {
            self.truncate_to(sequence, length);
        }
    }

    fn truncate_to(&mut self, sequence: usize, length: usize) {
        let left = self.context.truncate(sequence, length);
        self.sequences[sequence].tokens.truncate(left);
    }
}
