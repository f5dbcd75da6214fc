//! Clients' generations. They have a context apart from the device's own conversation, which so
//! keeps its cache and its speed. One batch advances several of them, and each keeps what it has
//! written until it is asked.

mod chunk_size;
pub mod pool;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;
use riposte_core::{Cancel, ConversationId, EngineError, Slot, Step, ToolSpec};

use crate::cache::{GPU_BATCH, ROWS};
use crate::caches::CacheKind;
use crate::generation::Generator;
use crate::phase::{Generation, NO_TEXT};
use crate::prompt::MAX_BYTES_PER_TOKEN;
use chunk_size::ChunkSize;
use pool::{BatchPart, SequencePool};

/// The most generations that one batch may advance.
pub const MAX_BATCH: usize = 16;
/// The pool holds this many tokens more than one conversation's context: 4,096 in all by default.
const MORE_CELLS: usize = 2048;
const LEAST_CELLS: usize = 4096;
const CPU_BATCH: usize = 8 * ROWS;

/// How many tokens at the start of a generation's prompts hold none of its conversation.
#[derive(Clone, Copy)]
pub struct Shareable {
    pub chat: usize,
    pub tools: usize,
}

struct ClientJob {
    key: (ConversationId, Slot),
    generation: Generation,
    shareable: Shareable,
    /// While it has one, cells are reserved for it up to its limit.
    sequence: Option<usize>,
    written: VecDeque<Result<Step, EngineError>>,
    cancel: Cancel,
}

impl ClientJob {
    /// Brings its sequence into line with its tokens, and says how many are left to evaluate.
    fn align(&mut self, sequence: usize, pool: &mut SequencePool) -> usize {
        self.generation.close_spent_reasoning();
        let Generation { cache_kind, tokens, .. } = &self.generation;
        let Shareable { chat, tools } = self.shareable;
        // Logits are not kept, so the last token is always evaluated.
        let known = &tokens[..tokens.len().saturating_sub(1)];
        pool.align(sequence, known, if *cache_kind == CacheKind::Tools { tools } else { chat });
        tokens.len() - pool.held(sequence).len()
    }
}

pub struct Clients {
    /// Made when first needed, so that it costs no memory without clients.
    pub pool: Option<SequencePool>,
    /// The oldest first.
    jobs: Vec<ClientJob>,
    pub batch: usize,
    pub cells: usize,
    /// Prefixes that are worth keeping after a client has gone.
    pub common: Vec<Vec<LlamaToken>>,
    chunk_size: ChunkSize,
    model: Arc<LlamaModel>,
    threads: usize,
    gpu: bool,
}

impl Clients {
    pub fn new(model: Arc<LlamaModel>, context_tokens: usize, threads: usize, gpu: bool) -> Self {
        Self {
            pool: None,
            jobs: Vec::new(),
            batch: 1,
            cells: LEAST_CELLS.max(context_tokens + MORE_CELLS),
            common: Vec::new(),
            chunk_size: ChunkSize::up_to(largest_batch(gpu)),
            model,
            threads,
            gpu,
        }
    }

    /// Refuses tools that could not fit the pool, whose prompt would take long even to spell out.
    pub fn check_size(&self, tools: &[ToolSpec]) -> Result<(), EngineError> {
        let size =
            |it: &ToolSpec| it.name.len() + it.description.len() + it.parameters.to_string().len();
        let most = self.cells * MAX_BYTES_PER_TOKEN;
        if tools.iter().map(size).sum::<usize>() > most {
            let kibibytes = most >> 10;
            return Err(EngineError::Failed(format!(
                "the tools' descriptions are over {kibibytes} KiB; offer fewer"
            )));
        }
        Ok(())
    }

    /// Nothing is evaluated yet. The generation's limit must be within the pool's cells.
    pub fn begin(
        &mut self,
        key: (ConversationId, Slot),
        generation: Generation,
        shareable: Shareable,
        cancel: &Cancel,
    ) {
        let written = VecDeque::new();
        let cancel = cancel.clone();
        self.jobs.push(ClientJob { key, generation, shareable, sequence: None, written, cancel });
    }

    pub fn abandon(&mut self, key: (ConversationId, Slot)) {
        self.jobs.retain(|job| job.key != key);
    }

    pub fn forget(&mut self, conversation: ConversationId) {
        self.jobs.retain(|job| job.key.0 != conversation);
        if let Some(pool) = &mut self.pool {
            pool.forget(conversation, &self.common);
        }
    }

    pub fn drop_turns(&mut self, conversation: ConversationId, prompts: [&[LlamaToken]; 2]) {
        let busy = self.busy();
        if let Some(pool) = &mut self.pool {
            pool.drop_turns((conversation, CacheKind::Chat), prompts, &busy);
        }
    }

    /// Evaluates one step's worth toward `prefix`, unless a generation would have to make way.
    pub fn read_ahead(
        &mut self,
        owner: (ConversationId, CacheKind),
        prefix: &[LlamaToken],
        shareable: usize,
    ) -> Result<(), EngineError> {
        self.jobs.retain(|job| !job.cancel.is_cancelled());
        let busy = self.busy();
        let chunk_size = self.chunk_size.tokens();
        if prefix.len() > self.unreserved() {
            return Ok(());
        }
        let pool = self.open()?;
        let Some(sequence) = pool.take(owner, &busy) else { return Ok(()) };
        if pool.held(sequence).starts_with(prefix) {
            return Ok(());
        }
        pool.align(sequence, prefix, shareable);
        let rest = &prefix[pool.held(sequence).len()..];
        let began = Instant::now();
        let tokens = &rest[..rest.len().min(chunk_size)];
        if !tokens.is_empty() {
            pool.evaluate(&[BatchPart { sequence, tokens, wants_logits: false }], &busy)?;
            self.chunk_size.note(tokens.len(), began.elapsed());
        }
        Ok(())
    }

    /// Gives what the generation has already written, or else evaluates one batch for it.
    pub fn next(
        &mut self,
        key: (ConversationId, Slot),
        generator: &mut Generator,
    ) -> Result<Step, EngineError> {
        self.jobs.retain(|job| !job.cancel.is_cancelled());
        let Some(index) = self.jobs.iter().position(|job| job.key == key) else {
            return Ok(Step::End);
        };
        let job = &self.jobs[index];
        if job.written.is_empty() && !job.generation.has_ended() {
            if !self.assign_sequence(index)? {
                // It works for the oldest in its way, whose own reader may be in no hurry.
                if let Some(oldest) = self.jobs.iter().position(|job| job.sequence.is_some()) {
                    self.advance(oldest, generator);
                }
                return Ok(Step::Waiting);
            }
            self.advance(index, generator);
        }
        let job = &mut self.jobs[index];
        match job.written.pop_front() {
            Some(step) => step,
            None if job.generation.has_ended() => {
                self.jobs.remove(index);
                Ok(Step::End)
            }
            None => Ok(NO_TEXT),
        }
    }

    fn open(&mut self) -> Result<&mut SequencePool, EngineError> {
        let Self { pool, cells, model, threads, gpu, .. } = self;
        if pool.is_none() {
            *pool = SequencePool::new(model.clone(), *cells, largest_batch(*gpu), *threads, *gpu);
        }
        pool.as_mut().ok_or_else(|| {
            EngineError::failed(
                "the language model has no memory for clients; lower context_tokens",
            )
        })
    }

    fn busy(&self) -> Vec<usize> {
        self.jobs.iter().filter_map(|job| job.sequence).collect()
    }

    fn unreserved(&self) -> usize {
        let running = self.jobs.iter().filter(|job| job.sequence.is_some());
        self.cells - running.map(|job| job.generation.limit).sum::<usize>()
    }

    /// Whether the job has a sequence, and cells enough to finish.
    fn assign_sequence(&mut self, index: usize) -> Result<bool, EngineError> {
        let ClientJob { key, generation, sequence, .. } = &self.jobs[index];
        if sequence.is_none() && generation.limit <= self.unreserved() {
            let owner = (key.0, generation.cache_kind);
            let busy = self.busy();
            self.jobs[index].sequence = self.open()?.take(owner, &busy);
        }
        Ok(self.jobs[index].sequence.is_some())
    }

    /// Evaluates one batch for a running job: more of its prompt, or else its next token and
    /// those of as many others as the batch may have.
    fn advance(&mut self, leader: usize, generator: &mut Generator) {
        let busy = self.busy();
        let chunk_size = self.chunk_size.tokens();
        let Self { pool: Some(pool), jobs, .. } = self else { return };
        let mut order =
            Vec::from_iter((0..jobs.len()).filter_map(|i| Some((i, jobs[i].sequence?))));
        // Those with the least in hand will be asked soonest.
        order.sort_by_key(|&(index, _)| {
            (
                index != leader,
                jobs[index].generation.cache_kind == CacheKind::Deep,
                jobs[index].written.len(),
            )
        });
        let mut members = Vec::new();
        let mut rows = 0;
        for (index, sequence) in order {
            if members.len() == self.batch {
                break;
            }
            let left = jobs[index].align(sequence, pool);
            let count = if index == leader { left.min(chunk_size) } else { left };
            // Two rows cost hardly more than one, but a prompt would slow everybody.
            if index == leader || count <= ROWS && rows + count <= chunk_size.max(self.batch) {
                members.push((index, sequence, count));
                rows += count;
            }
        }
        let part = |&(index, sequence, count): &(usize, usize, usize)| {
            let rest = &jobs[index].generation.tokens[pool.held(sequence).len()..];
            BatchPart { sequence, tokens: &rest[..count], wants_logits: count == rest.len() }
        };
        let parts = Vec::from_iter(members.iter().map(part));
        let began = Instant::now();
        if let Err(error) = pool.evaluate(&parts, &busy) {
            // The others read their prompts again, and so fail only if the fault is theirs too.
            jobs[leader].generation.end();
            jobs[leader].written.push_back(Err(error));
            jobs[leader].sequence = None;
            return;
        }
        if matches!(parts[..], [BatchPart { wants_logits: false, .. }]) {
            self.chunk_size.note(rows, began.elapsed());
        }
        let mut end = 0;
        for (index, sequence, count) in members {
            end += count;
            let job = &mut jobs[index];
            if pool.held(sequence).len() < job.generation.tokens.len() {
                continue;
            }
            let cache_kind = job.generation.cache_kind;
            let step = pool.logits(end - 1).and_then(|logits| {
                job.generation.choose(
                    logits,
                    &mut generator.sampler,
                    &generator.prompter.vocabulary,
                )
            });
            match step {
                Ok(step) if step == NO_TEXT || step == Step::End => {}
                Ok(step) => job.written.push_back(Ok(step)),
                Err(error) => {
                    job.generation.end();
                    job.written.push_back(Err(error));
                }
            }
            job.sequence
                .take_if(|_| job.generation.has_ended() || job.generation.cache_kind != cache_kind);
        }
    }
}

fn largest_batch(gpu: bool) -> usize {
    if gpu { GPU_BATCH } else { CPU_BATCH }
}
