//! A context whose sequences draw their cells from one pool, and are evaluated together.

use std::ops::Range;
use std::ptr::null_mut;
use std::sync::Arc;

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;
use llama_cpp_sys_2 as sys;

use super::{Context, DecodeError, Size};

/// One token of a batch.
pub struct Row {
    pub sequence: usize,
    /// It must follow on from the sequence's last.
    pub position: usize,
    pub token: LlamaToken,
    pub wants_logits: bool,
}

/// Every method panics on a sequence that it does not have, where llama.cpp would abort.
pub struct Sequences {
    context: Context,
    count: usize,
    /// Which rows of the last batch have logits.
    scored: Vec<i8>,
}

impl Sequences {
    /// `None` if llama.cpp cannot make it, which is usually for want of memory.
    pub fn new(model: Arc<LlamaModel>, size: Size, threads: usize, gpu: bool) -> Option<Self> {
        let context = Context::of_size(model, size, threads, gpu)?;
        Some(Self { context, count: size.sequences, scored: Vec::new() })
    }

    /// Panics on an empty or oversized batch.
    pub fn evaluate(&mut self, rows: &[Row]) -> Result<(), DecodeError> {
        let column = |get: &dyn Fn(&Row) -> i32| Vec::from_iter(rows.iter().map(get));
        let mut tokens = column(&|row| row.token.0);
        let mut positions = column(&|row| row.position as i32);
        let mut sequences = column(&|row| self.id(row.sequence));
        let mut lists = Vec::from_iter(sequences.iter_mut().map(std::ptr::from_mut));
        let mut lengths = vec![1; rows.len()];
        let mut scored = Vec::from_iter(rows.iter().map(|row| i8::from(row.wants_logits)));
        let batch = sys::llama_batch {
            n_tokens: rows.len() as i32,
            token: tokens.as_mut_ptr(),
            embd: null_mut(),
            pos: positions.as_mut_ptr(),
            n_seq_id: lengths.as_mut_ptr(),
            seq_id: lists.as_mut_ptr(),
            logits: scored.as_mut_ptr(),
        };
        self.scored.clear();
        // SAFETY: each array has an item for each row, each list has one id, and all outlive the call.
        unsafe { self.context.decode(batch) }?;
        self.scored = scored;
        Ok(())
    }

    /// The scores of the token after this row of the last batch, if it asked for them.
    pub fn logits(&mut self, row: usize) -> Option<&[f32]> {
        self.scored.get(row).filter(|&&scored| scored != 0)?;
        // SAFETY: that row was an output.
        unsafe { self.context.logits_of(row as i32) }
    }

    /// Whether it still has its first position. A recurrent model's has not, nor has one whose
    /// sliding window gave up cells. Such a sequence can only be added to or emptied.
    pub fn is_whole(&self, sequence: usize) -> bool {
        // SAFETY: the context is alive, and the id is in range.
        unsafe { sys::llama_memory_seq_pos_min(self.context.memory(), self.id(sequence)) <= 0 }
    }

    /// Keeps at most the first `length` tokens, and says how many are left.
    pub fn truncate(&mut self, sequence: usize, length: usize) -> usize {
        let memory = self.context.memory();
        let id = self.id(sequence);
        // SAFETY: the context is alive, and the id is in range.
        let remove_from = |start| unsafe { sys::llama_memory_seq_rm(memory, id, start, -1) };
        if length > 0 && self.is_whole(sequence) && remove_from(length as i32) {
            return length;
        }
        // Removing all of a sequence never fails.
        remove_from(-1);
        0
    }

    /// As [`Context::excise`]. No other sequence may share a cell that comes after the span.
    #[must_use]
    pub fn excise(&mut self, sequence: usize, span: Range<usize>) -> bool {
        self.context.excise_from(self.id(sequence), span)
    }

    /// Makes `to` the first `length` tokens of `from`, which must be whole. They share the cells.
    pub fn share(&mut self, from: usize, to: usize, length: usize) {
        self.truncate(to, 0);
        let from = self.id(from);
        let to = self.id(to);
        // SAFETY: the context is alive, the ids are in range, and both are in the one pool.
        unsafe { sys::llama_memory_seq_cp(self.context.memory(), from, to, 0, length as i32) }
    }

    fn id(&self, sequence: usize) -> i32 {
        assert!(sequence < self.count, "there is no such sequence");
        sequence as i32
    }
}
