//! The clients' KV cache: a sequence for each conversation's lane, in one bounded pool of cells.

use std::ops::Range;
use std::sync::Arc;

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;
use riposte_core::{ConversationId, EngineError};
use riposte_native::context::{Row, Sequences, Size};

use crate::cache::{dropped_span, shared_length};
use crate::lanes::Lane;

/// An empty sequence costs nothing, except on a recurrent model, which gets one.
const SEQUENCES: usize = 32;

pub type Owner = (ConversationId, Lane);

/// One sequence, as a prefix cache over tokens.
#[derive(Default)]
struct Seat {
    owner: Option<Owner>,
    tokens: Vec<LlamaToken>,
    /// When it was last wanted, by [`Seats::clock`].
    used: u64,
}

/// One seat's part in a batch.
pub struct Part<'a> {
    pub seat: usize,
    /// These follow what it holds.
    pub tokens: &'a [LlamaToken],
    pub wants_logits: bool,
}

pub struct Seats {
    sequences: Sequences,
    seats: Vec<Seat>,
    clock: u64,
    /// How many tokens have gone through the model, and in how many batches.
    pub evaluated: usize,
    pub batches: usize,
}

impl Seats {
    pub fn new(
        model: Arc<LlamaModel>,
        cells: usize,
        largest_batch: usize,
        threads: usize,
        gpu: bool,
    ) -> Option<Self> {
        let count = if model.is_recurrent() || model.is_hybrid() { 1 } else { SEQUENCES };
        let size = Size { tokens: cells, sequences: count, largest_batch };
        let sequences = Sequences::new(model, size, threads, gpu)?;
        let seats = std::iter::repeat_with(Seat::default).take(count).collect();
        Some(Self { sequences, seats, clock: 0, evaluated: 0, batches: 0 })
    }

    pub fn held(&self, seat: usize) -> &[LlamaToken] {
        &self.seats[seat].tokens
    }

    /// The seat that `owner` has, or else the least recently used. `None` if that one is `busy`,
    /// or all are.
    pub fn take(&mut self, owner: Owner, busy: &[usize]) -> Option<usize> {
        let own = self.all().find(|&seat| self.seats[seat].owner == Some(owner));
        let seat = own.or_else(|| self.idle(busy).min_by_key(|&seat| self.seats[seat].used));
        let seat = seat.filter(|seat| !busy.contains(seat))?;
        if own.is_none() {
            self.truncate(seat, 0);
        }
        self.clock += 1;
        (self.seats[seat].owner, self.seats[seat].used) = (Some(owner), self.clock);
        Some(seat)
    }

    /// Leaves `seat` with as much of `tokens` as can be had without evaluating any. Only the first
    /// `shareable` may come from another seat, so that nobody's speed tells of another's words.
    pub fn align(&mut self, seat: usize, tokens: &[LlamaToken], shareable: usize) {
        self.truncate(seat, shared_length(self.held(seat), tokens));
        let shareable = &tokens[..shareable.min(tokens.len())];
        if self.held(seat).len() >= shareable.len() {
            return;
        }
        let lenders = self.all().filter(|&other| self.sequences.is_whole(other));
        let best = lenders.map(|other| (shared_length(self.held(other), shareable), other)).max();
        if let Some((length, other)) = best.filter(|&(length, _)| length > self.held(seat).len()) {
            self.sequences.share(other, seat, length);
            self.seats[seat].tokens = tokens[..length].into();
        }
    }

    /// As [`crate::cache::Cache::drop_turns`], if `owner` has a seat that is not `busy`.
    pub fn drop_turns(
        &mut self,
        owner: Owner,
        [before, after]: [&[LlamaToken]; 2],
        busy: &[usize],
    ) {
        let Some(seat) = self.idle(busy).find(|&seat| self.seats[seat].owner == Some(owner)) else {
            return;
        };
        // Only the system prompt's cells are ever shared, and they come before the span.
        if let Some(span) = dropped_span(self.held(seat), before, after)
            && self.sequences.excise(seat, span.clone())
        {
            self.seats[seat].tokens.drain(span);
        }
    }

    /// Evaluates one batch. Seats that are neither in it nor `busy` give up their cells if need be.
    pub fn evaluate(&mut self, parts: &[Part], busy: &[usize]) -> Result<(), EngineError> {
        let mut rows = Vec::new();
        for &Part { seat, tokens, wants_logits } in parts {
            rows.extend(tokens.iter().enumerate().map(|(index, &token)| Row {
                sequence: seat,
                position: self.held(seat).len() + index,
                token,
                wants_logits: wants_logits && index + 1 == tokens.len(),
            }));
        }
        while let Err(error) = self.sequences.evaluate(&rows) {
            let is_spare = |&seat: &usize| {
                !self.held(seat).is_empty() && parts.iter().all(|part| part.seat != seat)
            };
            match self.idle(busy).filter(is_spare).min_by_key(|&seat| self.seats[seat].used) {
                Some(oldest) if error.is_lack_of_room() => self.vacate(oldest, 0),
                _ => {
                    parts.iter().for_each(|part| self.truncate_to(part.seat, 0));
                    return Err(EngineError::Failed(format!("the language model failed: {error}")));
                }
            }
        }
        parts.iter().for_each(|part| self.seats[part.seat].tokens.extend(part.tokens));
        self.evaluated += rows.len();
        self.batches += 1;
        Ok(())
    }

    /// The logits after this row of the last batch.
    pub fn logits(&mut self, row: usize) -> Result<&[f32], EngineError> {
        self.sequences.logits(row).ok_or_else(|| EngineError::failed("the model gave no logits"))
    }

    /// Frees the conversation's cells. One copy stays of each of the `common` prefixes, which hold
    /// nobody's words, for the next client to start from.
    pub fn forget(&mut self, conversation: ConversationId, common: &[Vec<LlamaToken>]) {
        for seat in self.all() {
            if self.seats[seat].owner.is_some_and(|(owner, _)| owner == conversation) {
                let shared = common.iter().map(|prefix| shared_length(prefix, self.held(seat)));
                let kept = &self.held(seat)[..shared.max().unwrap_or(0)];
                let has_it = |other: &Seat| other.owner.is_none() && other.tokens.starts_with(kept);
                self.vacate(seat, if self.seats.iter().any(has_it) { 0 } else { kept.len() });
            }
        }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.seats.len()
    }

    fn idle(&self, busy: &[usize]) -> impl Iterator<Item = usize> {
        self.all().filter(|seat| !busy.contains(seat))
    }

    fn vacate(&mut self, seat: usize, kept: usize) {
        self.truncate(seat, kept);
        let Seat { owner, tokens, used } = &mut self.seats[seat];
        (*owner, *used) = (None, if tokens.is_empty() { 0 } else { self.clock });
    }

    fn truncate(&mut self, seat: usize, length: usize) {
        if length < self.held(seat).len() {
            self.truncate_to(seat, length);
        }
    }

    fn truncate_to(&mut self, seat: usize, length: usize) {
        let left = self.sequences.truncate(seat, length);
        self.seats[seat].tokens.truncate(left);
    }
}
