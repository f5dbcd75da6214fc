//! T5's encoder, and the first step of its decoder, as one graph on ggml.

use riposte_core::Cancel;
use riposte_native::ggml::{DataType, Graph, Input, Node, Session, Store, Tensor};

use crate::error::BertError;
use crate::gguf::Gguf;

/// Over twice what the largest T5 has, in its encoder and its decoder together.
const MAX_BLOCKS: usize = 128;
/// A decoder block's weights, views and operations come to under 60.
const TENSORS_PER_BLOCK: usize = 64;

struct Attention {
    norm: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    output: Tensor,
}

/// What self-attention comes to for a token that is alone.
struct LoneAttention {
    norm: Tensor,
    value: Tensor,
    output: Tensor,
}

struct FeedForward {
    norm: Tensor,
    gate: Tensor,
    up: Tensor,
    down: Tensor,
}

struct Network {
    encoder: Vec<(Attention, FeedForward)>,
    encoder_norm: Tensor,
    decoder: Vec<(LoneAttention, Attention, FeedForward)>,
    decoder_norm: Tensor,
    sizes: Sizes,
    epsilon: f32,
}

#[derive(Clone, Copy)]
struct Sizes {
    width: usize,
    inner: usize,
    heads: usize,
    head_width: usize,
}

/// What each head adds to its logits for the distance between a query and a key.
struct Positions {
    /// A row of heads for each bucket. Keys after the query have the second half.
    table: Vec<f32>,
    buckets: usize,
    farthest: usize,
}

/// The weights, and the threads that compute with them.
pub struct T5 {
    session: Session,
    network: Network,
    positions: Positions,
}

impl T5 {
    pub fn load(gguf: &Gguf, threads: usize) -> Result<Self, BertError> {
        let blocks = [gguf.size("t5.block_count")?, gguf.size("t5.decoder_block_count")?];
        let total = blocks[0] + blocks[1];
        if total > MAX_BLOCKS {
            return Err(BertError::invalid("t5.block_count"));
        }
        let mut session = Session::new(threads, false, (total + 1) * TENSORS_PER_BLOCK)?;
        let network = Network::load(gguf, blocks, session.store())?;
        let positions = Positions::load(gguf, network.sizes.heads)?;
        Ok(Self { session, network, positions })
    }

    /// The decoder's last state for its `start` row, after the encoder has read `rows`.
    pub fn first_state(&mut self, rows: &[f32], start: &[f32]) -> Result<Vec<f32>, BertError> {
        let tokens = rows.len() / self.network.sizes.width;
        self.session.build(|graph| Some(self.network.describe(graph, tokens)))?;
        let biases = self.positions.biases(tokens);
        let inputs = [rows, &biases, start].map(Input::Floats);
        let mut state = Vec::new();
        let outcome = self.session.run(&inputs, &mut state, &Cancel::default());
        self.session.rest();
        Ok(outcome.map(|()| state)?)
    }
}

impl Positions {
    fn load(gguf: &Gguf, heads: usize) -> Result<Self, BertError> {
        const BUCKETS: &str = "t5.attention.relative_buckets_count";
        let buckets = gguf.size(BUCKETS)?;
        let farthest = gguf.size("t5.attention.relative_max_distance")?;
        if buckets < 4 || farthest < buckets {
            return Err(BertError::invalid(BUCKETS));
        }
        let table = gguf.tensor("enc.blk.0.attn_rel_b.weight", [heads, buckets])?;
        Ok(Self { table: table.floats(&gguf.file, 0..buckets)?, buckets, farthest })
    }

    /// In each direction, half of the buckets are for exact distances and half grow geometrically.
    fn bucket(&self, query: usize, key: usize) -> usize {
        let (half, exact, distance) = (self.buckets / 2, self.buckets / 4, query.abs_diff(key));
        let share = (distance as f32 / exact as f32).log(self.farthest as f32 / exact as f32);
        let far = exact + (share * (half - exact) as f32) as usize;
        usize::from(key > query) * half
            + if distance < exact { distance } else { far.min(half - 1) }
    }

    /// For each head, a row for each query with a column for each key.
    fn biases(&self, tokens: usize) -> Vec<f32> {
        let heads = self.table.len() / self.buckets;
        // By how far the key is after the query, from the least.
        let buckets = Vec::from_iter((0..2 * tokens - 1).map(|key| self.bucket(tokens - 1, key)));
        let mut biases = Vec::with_capacity(heads * tokens * tokens);
        for head in 0..heads {
            let row = Vec::from_iter(buckets.iter().map(|at| self.table[at * heads + head]));
            row.windows(tokens).rev().for_each(|keys| biases.extend(keys));
        }
        biases
    }
}

impl Network {
    fn load(gguf: &Gguf, blocks: [usize; 2], store: &mut Store) -> Result<Self, BertError> {
        const EPSILON: &str = "t5.attention.layer_norm_rms_epsilon";
        let epsilon = gguf.float(EPSILON).filter(|epsilon| (0.0..1.0).contains(epsilon));
        let sizes = Sizes {
            width: gguf.size("t5.embedding_length")?,
            inner: gguf.size("t5.feed_forward_length")?,
            heads: gguf.size("t5.attention.head_count")?,
            head_width: gguf.size("t5.attention.key_length")?,
        };
        let mut load = Loader { gguf, store, sizes };
        let encoder = (0..blocks[0]).map(|index| {
            let block = format!("enc.blk.{index}");
            Ok((load.attention(&format!("{block}.attn"))?, load.feed_forward(&block)?))
        });
        let encoder = encoder.collect::<Result<_, BertError>>()?;
        let decoder = (0..blocks[1]).map(|index| {
            let block = format!("dec.blk.{index}");
            Ok((
                load.lone_attention(&format!("{block}.attn"))?,
                load.attention(&format!("{block}.cross_attn"))?,
                load.feed_forward(&block)?,
            ))
        });
        Ok(Self {
            encoder,
            decoder: decoder.collect::<Result<_, BertError>>()?,
            encoder_norm: load.norm("enc.output")?,
            decoder_norm: load.norm("dec.output")?,
            sizes,
            epsilon: epsilon.ok_or_else(|| BertError::invalid(EPSILON))?,
        })
    }

    fn describe<'g>(&self, graph: &'g Graph<'g>, tokens: usize) -> Node<'g> {
        let Sizes { width, heads, head_width, .. } = self.sizes;
        let norm = |x: Node<'g>, gains| x.normalize_rms(self.epsilon) * graph.get(gains);
        let attend = |queries: Node<'g>, source: Node<'g>, by: &Attention, biases| {
            let [keys, values] =
                [by.key, by.value].map(|it| source.project(it).stack_columns(head_width));
            queries.project(by.query).attend_unscaled(keys, values, biases).project(by.output)
        };
        let feed_forward = |state: Node<'g>, by: &FeedForward| {
            let x = norm(state, by.norm);
            state + (x.project(by.gate).gelu() * x.project(by.up)).project(by.down)
        };
        let input = graph.input(DataType::F32, [width, tokens]);
        let biases = graph.input(DataType::F32, [tokens, tokens * heads]).stack_rows(heads);
        let start = graph.input(DataType::F32, [width, 1]);

        let read = self.encoder.iter().fold(input, |state, (attention, forward)| {
            let x = norm(state, attention.norm);
            feed_forward(state + attend(x, x, attention, Some(biases)), forward)
        });
        let read = norm(read, self.encoder_norm);
        let last = self.decoder.iter().fold(start, |state, (lone, cross, forward)| {
            let state = state + norm(state, lone.norm).project(lone.value).project(lone.output);
            feed_forward(state + attend(norm(state, cross.norm), read, cross, None), forward)
        });
        norm(last, self.decoder_norm)
    }
}

/// Copies tensors from the file into a session.
struct Loader<'a> {
    gguf: &'a Gguf,
    store: &'a mut Store,
    sizes: Sizes,
}

impl Loader<'_> {
    fn attention(&mut self, name: &str) -> Result<Attention, BertError> {
        let LoneAttention { norm, value, output } = self.lone_attention(name)?;
        let shape = [self.sizes.width, self.sizes.heads * self.sizes.head_width];
        let (query, key) = (self.matrix(name, "q", shape)?, self.matrix(name, "k", shape)?);
        Ok(Attention { norm, query, key, value, output })
    }

    fn lone_attention(&mut self, name: &str) -> Result<LoneAttention, BertError> {
        let (width, all_heads) = (self.sizes.width, self.sizes.heads * self.sizes.head_width);
        Ok(LoneAttention {
            norm: self.norm(name)?,
            value: self.matrix(name, "v", [width, all_heads])?,
            output: self.matrix(name, "o", [all_heads, width])?,
        })
    }

    fn feed_forward(&mut self, block: &str) -> Result<FeedForward, BertError> {
        let (name, Sizes { width, inner, .. }) = (&format!("{block}.ffn"), self.sizes);
        Ok(FeedForward {
            norm: self.norm(name)?,
            gate: self.matrix(name, "gate", [width, inner])?,
            up: self.matrix(name, "up", [width, inner])?,
            down: self.matrix(name, "down", [inner, width])?,
        })
    }

    fn matrix(&mut self, name: &str, part: &str, shape: [usize; 2]) -> Result<Tensor, BertError> {
        self.gguf.projection(&format!("{name}_{part}.weight"), shape, self.store)
    }

    fn norm(&mut self, name: &str) -> Result<Tensor, BertError> {
        self.gguf.vector(&format!("{name}_norm.weight"), self.sizes.width, self.store)
    }
}
