//! How far the edge of a window is felt inside it.

use std::collections::HashMap;

use super::Unsplittable;
use super::onnx::{Graph, Node};

const IRREGULAR: Unsplittable = Unsplittable("its vocoder has an irregular convolution");

/// Operators whose every output step depends on the same step of their inputs alone.
const POINTWISE: [&str; 11] = [
    "Add",
    "Sub",
    "Mul",
    "Div",
    "LeakyRelu",
    "Relu",
    "Tanh",
    "Sigmoid",
    "Identity",
    "Cast",
    "Unsqueeze",
];

/// How a tensor relates to the window that it was computed from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reach {
    /// Its steps for each step of the window.
    pub stretch: usize,
    /// How many of its steps at either end differ from those computed without a window.
    spoiled: usize,
}

impl Reach {
    /// Follows `window` through every node of `graph` to its output.
    pub fn through(graph: &Graph, window: &str) -> Result<Self, Unsplittable> {
        let mut known = HashMap::from([(window, Self { stretch: 1, spoiled: 0 })]);
        for node in &graph.nodes {
            let inputs = node.inputs.iter().filter_map(|name| known.get(name));
            // Constants and the speaker's embedding do not vary in time.
            let Some(widest) = inputs.max_by_key(|reach| reach.spoiled) else { continue };
            let reach = widest.after(node)?;
            known.extend(node.outputs.iter().map(|name| (*name, reach)));
        }
        known.get(graph.outputs[0]).copied().ok_or(Unsplittable("its output bypasses the vocoder"))
    }

    /// The steps to add at each side of a window to make all of its output exact.
    pub fn margin(self) -> usize {
        self.spoiled.div_ceil(self.stretch)
    }

    fn after(self, node: &Node) -> Result<Self, Unsplittable> {
        if POINTWISE.contains(&node.op) {
            return Ok(self);
        }
        if !matches!(node.op, "Conv" | "ConvTranspose") {
            return Err(Unsplittable("its vocoder has an operator that may see the whole chunk"));
        }
        let taps = uniform(node, "kernel_shape", 0)?;
        let stride = uniform(node, "strides", 1)?;
        let pad = uniform(node, "pads", 0)?;
        let span = taps.checked_sub(1).ok_or(IRREGULAR)? * uniform(node, "dilations", 1)? + 1;
        // Only then is the output exactly `stride` times as long as the input, and centred on it.
        let centred = stride > 0 && span == stride + 2 * pad;
        if !centred || (node.op == "Conv" && stride > 1) || uniform(node, "output_padding", 0)? > 0
        {
            return Err(IRREGULAR);
        }
        let stretch = self.stretch.checked_mul(stride).ok_or(IRREGULAR)?;
        Ok(Self { stretch, spoiled: self.spoiled.saturating_mul(stride).saturating_add(pad) })
    }
}

/// The one small value that an attribute has for every axis and side.
fn uniform(node: &Node, attribute: &str, default: usize) -> Result<usize, Unsplittable> {
    match node.integers(attribute)?.as_slice() {
        [] => Ok(default),
        [first, rest @ ..] if *first < 4096 && rest.iter().all(|other| other == first) => {
            Ok(*first as usize)
        }
        _ => Err(IRREGULAR),
    }
}
