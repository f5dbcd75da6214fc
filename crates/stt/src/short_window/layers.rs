//! The parts that the encoder and the decoder are both made of.

use std::ops::Range;

use riposte_native::ggml::{Graph, Node, Tensor};

use crate::model::HEAD_SIZE;

pub(super) struct Linear {
    pub weights: Tensor,
    pub bias: Tensor,
}

impl Linear {
    pub fn apply<'g>(&self, graph: &'g Graph, x: Node<'g>) -> Node<'g> {
        x.project(self.weights) + graph.get(self.bias)
    }
}

pub(super) struct Norm {
    pub scale: Tensor,
    pub shift: Tensor,
}

impl Norm {
    pub fn apply<'g>(&self, graph: &'g Graph, x: Node<'g>) -> Node<'g> {
        x.normalize(1e-5) * graph.get(self.scale) + graph.get(self.shift)
    }
}

/// The weights on either side of an attention step.
pub(super) struct Attention {
    pub norm: Norm,
    /// Queries, keys and values side by side; in cross-attention, only queries.
    pub input: Linear,
    pub output: Linear,
}

impl Attention {
    pub fn before<'g>(&self, graph: &'g Graph, x: Node<'g>) -> Node<'g> {
        self.input.apply(graph, self.norm.apply(graph, x))
    }

    pub fn after<'g>(&self, graph: &'g Graph, x: Node<'g>, attended: Node<'g>) -> Node<'g> {
        self.output.apply(graph, attended) + x
    }
}

pub(super) struct FeedForward {
    pub norm: Norm,
    pub up: Linear,
    pub down: Linear,
}

impl FeedForward {
    pub fn apply<'g>(&self, graph: &'g Graph, x: Node<'g>) -> Node<'g> {
        self.down.apply(graph, self.up.apply(graph, self.norm.apply(graph, x)).gelu()) + x
    }
}

/// Keys and values in F16, a row for each position. Each head's rows lie together, so that
/// attention reads memory in order.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub tensors: [Tensor; 2],
    pub heads: usize,
}

impl Memory {
    /// Some of the keys, and their values.
    pub fn rows<'g>(self, graph: &'g Graph, range: Range<usize>) -> [Node<'g>; 2] {
        self.whole(graph).map(|whole| whole.rows(range.clone()))
    }

    /// Stores freshly computed keys and values at `positions`.
    pub fn write<'g>(self, graph: &'g Graph, positions: Node<'g>, rows: [Node<'g>; 2]) {
        for (whole, rows) in self.whole(graph).into_iter().zip(rows) {
            rows.stack_columns(HEAD_SIZE).scatter_to(whole, positions);
        }
    }

    /// Stores another memory's `rows`, from row `start` on.
    pub fn copy<'g>(self, graph: &'g Graph, start: usize, rows: [Node<'g>; 2]) {
        for (whole, rows) in self.whole(graph).into_iter().zip(rows) {
            rows.write_to(whole.rows(start..start + rows.shape()[1]));
        }
    }

    fn whole<'g>(self, graph: &'g Graph) -> [Node<'g>; 2] {
        self.tensors.map(|tensor| graph.get(tensor).stack_rows(self.heads))
    }
}
