//! The decoder's graph: from tokens to logits.

use riposte_native::ggml::{DataType, Graph, Node, Tensor};

use super::layers::{Attention, FeedForward, Memory, Norm};
use super::padding::Window;
use super::reuse::{Bank, Banks};
use super::weights::Loader;
use crate::SttError;
use crate::model::TEXT_POSITIONS;

/// The text that attention sees grows in steps of this, so one graph serves as many tokens.
const HISTORY_STEP: usize = 32;

struct Layer {
    attention: Attention,
    text: Memory,
    cross_attention: Attention,
    audio: Banks,
    feed_forward: FeedForward,
}

pub(super) struct Decoder {
    embedding: Tensor,
    scores: Tensor,
    positions: Tensor,
    layers: Vec<Layer>,
    norm: Norm,
}

/// The sizes that fix a decoder graph. It is reused for as long as they stay the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Batch {
    tokens: usize,
    outputs: usize,
    history: usize,
}

impl Batch {
    /// For `tokens` that follow `past` others, with logits for `outputs` of them.
    pub fn new(past: usize, tokens: usize, outputs: usize) -> Self {
        Self { tokens, outputs, history: (past + tokens).next_multiple_of(HISTORY_STEP) }
    }

    /// The attention bias that hides from each token those after it.
    pub fn causal_bias(self, past: usize) -> Vec<f32> {
        let mut bias = vec![f32::NEG_INFINITY; self.history * self.tokens];
        for (index, row) in bias.chunks_mut(self.history).enumerate() {
            row[..=past + index].fill(0.0);
        }
        bias
    }
}

impl Decoder {
    /// `audio` is where the encoder leaves its keys and values for each layer.
    pub fn load(loader: &mut Loader, audio: Vec<Banks>) -> Result<Self, SttError> {
        let mut layers = Vec::new();
        for (layer, audio) in audio.into_iter().enumerate() {
            let block = format!("decoder.blocks.{layer}");
            layers.push(Layer {
                attention: loader
                    .attention(&format!("{block}.attn"), &["query", "key", "value"])?,
                text: loader.zeroed_memory(TEXT_POSITIONS)?,
                cross_attention: loader.attention(&format!("{block}.cross_attn"), &["query"])?,
                audio,
                feed_forward: loader.feed_forward(&format!("{block}.mlp"))?,
            });
        }
        let [embedding, scores] = loader.embedding()?;
        Ok(Self {
            embedding,
            scores,
            positions: loader.table("decoder.positional_embedding")?,
            layers,
            norm: loader.norm("decoder.ln")?,
        })
    }

    /// Describes a run. Its inputs are the tokens, their positions, the indices of those whose
    /// logits are wanted, the causal bias and the window's bias.
    pub fn describe<'g>(
        &self,
        graph: &'g Graph,
        batch: Batch,
        window: Window,
        bank: Bank,
    ) -> Node<'g> {
        let tokens = graph.input(DataType::I32, [batch.tokens, 1]);
        let positions = graph.input(DataType::I32, [batch.tokens, 1]);
        let wanted = graph.input(DataType::I32, [batch.outputs, 1]);
        let causal_bias = graph.input(DataType::F16, [batch.history, batch.tokens]);
        let window_bias = graph.input(DataType::F16, [window.keys(), batch.tokens]);

        let mut x =
            graph.get(self.embedding).pick(tokens) + graph.get(self.positions).pick(positions);
        for layer in &self.layers {
            let [query, key, value] = layer.attention.before(graph, x).split();
            layer.text.write(graph, positions, [key, value]);
            let [keys, values] = layer.text.rows(graph, 0..batch.history);
            let attended = query.attend(keys, values, Some(causal_bias));
            x = layer.attention.after(graph, x, attended);

            let query = layer.cross_attention.before(graph, x);
            let [keys, values] = layer.audio[bank].rows(graph, 0..window.keys());
            let attended = query.attend(keys, values, Some(window_bias));
            x = layer.feed_forward.apply(graph, layer.cross_attention.after(graph, x, attended));
        }
        self.norm.apply(graph, x.pick(wanted)).project(self.scores)
    }
}
