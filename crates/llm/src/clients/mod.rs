//! Clients' generations. They have a context apart from the device's own conversation, which so
//! keeps its cache and its speed. One batch advances several of them, and each keeps what it has
//! written until it is asked.

pub mod seats;
mod stride;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;
use riposte_core::{Cancel, ConversationId, EngineError, Slot, Step, ToolSpec};

use crate::cache::{GPU_BATCH, ROWS};
use crate::generation::Engine;
use crate::lanes::Lane;
use crate::phase::{Generation, SILENCE};
use crate::prompt::MAX_BYTES_PER_TOKEN;
use seats::{Part, Seats};
use stride::Stride;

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

struct Ride {
    key: (ConversationId, Slot),
    generation: Generation,
    shareable: Shareable,
    /// While it has one, cells are reserved for it up to its limit.
    seat: Option<usize>,
    written: VecDeque<Result<Step, EngineError>>,
    cancel: Cancel,
}

impl Ride {
    /// Brings its seat into line with its tokens, and says how many are left to evaluate.
    fn align(&mut self, seat: usize, seats: &mut Seats) -> usize {
        self.generation.close_spent_thought();
        let Generation { lane, tokens, .. } = &self.generation;
        let Shareable { chat, tools } = self.shareable;
        // Logits are not kept, so the last token is always evaluated.
        let known = &tokens[..tokens.len().saturating_sub(1)];
        seats.align(seat, known, if *lane == Lane::Tools { tools } else { chat });
        tokens.len() - seats.held(seat).len()
    }
}

pub struct Clients {
    /// Made when first needed, so that it costs no memory without clients.
    pub seats: Option<Seats>,
    /// The oldest first.
    rides: Vec<Ride>,
    pub batch: usize,
    pub cells: usize,
    /// Prefixes that are worth keeping after a client has gone.
    pub common: Vec<Vec<LlamaToken>>,
    stride: Stride,
    model: Arc<LlamaModel>,
    threads: usize,
    gpu: bool,
}

impl Clients {
    pub fn new(model: Arc<LlamaModel>, context_tokens: usize, threads: usize, gpu: bool) -> Self {
        Self {
            seats: None,
            rides: Vec::new(),
            batch: 1,
            cells: LEAST_CELLS.max(context_tokens + MORE_CELLS),
            common: Vec::new(),
            stride: Stride::up_to(largest_batch(gpu)),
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
        let (written, cancel) = (VecDeque::new(), cancel.clone());
        self.rides.push(Ride { key, generation, shareable, seat: None, written, cancel });
    }

    pub fn abandon(&mut self, key: (ConversationId, Slot)) {
        self.rides.retain(|ride| ride.key != key);
    }

    pub fn forget(&mut self, conversation: ConversationId) {
        self.rides.retain(|ride| ride.key.0 != conversation);
        if let Some(seats) = &mut self.seats {
            seats.forget(conversation, &self.common);
        }
    }

    pub fn drop_turns(&mut self, conversation: ConversationId, prompts: [&[LlamaToken]; 2]) {
        let busy = self.busy();
        if let Some(seats) = &mut self.seats {
            seats.drop_turns((conversation, Lane::Chat), prompts, &busy);
        }
    }

    /// Evaluates one step's worth toward `prefix`, unless a generation would have to make way.
    pub fn read_ahead(
        &mut self,
        owner: (ConversationId, Lane),
        prefix: &[LlamaToken],
        shareable: usize,
    ) -> Result<(), EngineError> {
        self.rides.retain(|ride| !ride.cancel.is_cancelled());
        let (busy, stride) = (self.busy(), self.stride.tokens());
        if prefix.len() > self.unreserved() {
            return Ok(());
        }
        let seats = self.open()?;
        let Some(seat) = seats.take(owner, &busy) else { return Ok(()) };
        if seats.held(seat).starts_with(prefix) {
            return Ok(());
        }
        seats.align(seat, prefix, shareable);
        let (rest, began) = (&prefix[seats.held(seat).len()..], Instant::now());
        let tokens = &rest[..rest.len().min(stride)];
        if !tokens.is_empty() {
            seats.evaluate(&[Part { seat, tokens, wants_logits: false }], &busy)?;
            self.stride.note(tokens.len(), began.elapsed());
        }
        Ok(())
    }

    /// Gives what the generation has already written, or else evaluates one batch for it.
    pub fn next(
        &mut self,
        key: (ConversationId, Slot),
        engine: &mut Engine,
    ) -> Result<Step, EngineError> {
        self.rides.retain(|ride| !ride.cancel.is_cancelled());
        let Some(index) = self.rides.iter().position(|ride| ride.key == key) else {
            return Ok(Step::End);
        };
        let ride = &self.rides[index];
        if ride.written.is_empty() && !ride.generation.has_ended() {
            if !self.seat(index)? {
                // It works for the oldest in its way, whose own reader may be in no hurry.
                if let Some(oldest) = self.rides.iter().position(|ride| ride.seat.is_some()) {
                    self.advance(oldest, engine);
                }
                return Ok(Step::Waiting);
            }
            self.advance(index, engine);
        }
        let ride = &mut self.rides[index];
        match ride.written.pop_front() {
            Some(step) => step,
            None if ride.generation.has_ended() => {
                self.rides.remove(index);
                Ok(Step::End)
            }
            None => Ok(SILENCE),
        }
    }

    fn open(&mut self) -> Result<&mut Seats, EngineError> {
        let Self { seats, cells, model, threads, gpu, .. } = self;
        if seats.is_none() {
            *seats = Seats::new(model.clone(), *cells, largest_batch(*gpu), *threads, *gpu);
        }
        seats.as_mut().ok_or_else(|| {
            EngineError::failed(
                "the language model has no memory for clients; lower context_tokens",
            )
        })
    }

    fn busy(&self) -> Vec<usize> {
        self.rides.iter().filter_map(|ride| ride.seat).collect()
    }

    fn unreserved(&self) -> usize {
        let seated = self.rides.iter().filter(|ride| ride.seat.is_some());
        self.cells - seated.map(|ride| ride.generation.limit).sum::<usize>()
    }

    /// Whether the ride has a seat, and cells enough to finish.
    fn seat(&mut self, index: usize) -> Result<bool, EngineError> {
        let Ride { key, generation, seat, .. } = &self.rides[index];
        if seat.is_none() && generation.limit <= self.unreserved() {
            let (owner, busy) = ((key.0, generation.lane), self.busy());
            self.rides[index].seat = self.open()?.take(owner, &busy);
        }
        Ok(self.rides[index].seat.is_some())
    }

    /// Evaluates one batch for a seated ride: more of its prompt, or else its next token and
    /// those of as many others as the batch may have.
    fn advance(&mut self, leader: usize, engine: &mut Engine) {
        let (busy, stride) = (self.busy(), self.stride.tokens());
        let Self { seats: Some(seats), rides, .. } = self else { return };
        let mut order = Vec::from_iter((0..rides.len()).filter_map(|i| Some((i, rides[i].seat?))));
        // Those with the least in hand will be asked soonest.
        order.sort_by_key(|&(index, _)| {
            (
                index != leader,
                rides[index].generation.lane == Lane::Deep,
                rides[index].written.len(),
            )
        });
        let (mut members, mut rows) = (Vec::new(), 0);
        for (index, seat) in order {
            if members.len() == self.batch {
                break;
            }
            let left = rides[index].align(seat, seats);
            let count = if index == leader { left.min(stride) } else { left };
            // Two rows cost hardly more than one, but a prompt would slow everybody.
            if index == leader || count <= ROWS && rows + count <= stride.max(self.batch) {
                members.push((index, seat, count));
                rows += count;
            }
        }
        let part = |&(index, seat, count): &(usize, usize, usize)| {
            let rest = &rides[index].generation.tokens[seats.held(seat).len()..];
            Part { seat, tokens: &rest[..count], wants_logits: count == rest.len() }
        };
        let (parts, began) = (Vec::from_iter(members.iter().map(part)), Instant::now());
        if let Err(error) = seats.evaluate(&parts, &busy) {
            // The others read their prompts again, and so fail only if the fault is theirs too.
            rides[leader].generation.end();
            rides[leader].written.push_back(Err(error));
            rides[leader].seat = None;
            return;
        }
        if matches!(parts[..], [Part { wants_logits: false, .. }]) {
            self.stride.note(rows, began.elapsed());
        }
        let mut end = 0;
        for (index, seat, count) in members {
            end += count;
            let ride = &mut rides[index];
            if seats.held(seat).len() < ride.generation.tokens.len() {
                continue;
            }
            let lane = ride.generation.lane;
            let step = seats.logits(end - 1).and_then(|logits| {
                ride.generation.choose(logits, &mut engine.sampler, &engine.prompter.vocabulary)
            });
            match step {
                Ok(step) if step == SILENCE || step == Step::End => {}
                Ok(step) => ride.written.push_back(Ok(step)),
                Err(error) => {
                    ride.generation.end();
                    ride.written.push_back(Err(error));
                }
            }
            ride.seat.take_if(|_| ride.generation.has_ended() || ride.generation.lane != lane);
        }
    }
}

fn largest_batch(gpu: bool) -> usize {
    if gpu { GPU_BATCH } else { CPU_BATCH }
}
