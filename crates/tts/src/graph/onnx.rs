//! An ONNX graph as a list of nodes that can be cut up and written out again.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::Unsplittable;
use super::wire::{self, Message};

/// Field numbers from `onnx.proto`.
pub mod field {
    pub const MODEL_GRAPH: u64 = 7;
    pub const GRAPH_NODE: u64 = 1;
    pub const GRAPH_NAME: u64 = 2;
    pub const GRAPH_WEIGHT: u64 = 5;
    pub const GRAPH_INPUT: u64 = 11;
    pub const GRAPH_OUTPUT: u64 = 12;
    pub const NODE_INPUT: u64 = 1;
    pub const NODE_OUTPUT: u64 = 2;
    pub const NODE_OP: u64 = 4;
    pub const NODE_ATTRIBUTE: u64 = 5;
    pub const NODE_DOMAIN: u64 = 7;
    pub const ATTRIBUTE_NAME: u64 = 1;
    pub const ATTRIBUTE_INTEGERS: u64 = 8;
    pub const TENSOR_SHAPE: u64 = 1;
    pub const TENSOR_NAME: u64 = 8;
    pub const VALUE_NAME: u64 = 1;
    pub const VALUE_TYPE: u64 = 2;
    pub const TYPE_TENSOR: u64 = 1;
    pub const TENSOR_TYPE_ELEMENT: u64 = 1;
}
use field::*;

/// ONNX's code for 32-bit floats.
pub const FLOAT: u64 = 1;

#[derive(Clone)]
pub struct Node<'a> {
    pub op: &'a str,
    domain: &'a str,
    pub inputs: Vec<&'a str>,
    pub outputs: Vec<&'a str>,
    attributes: Vec<Cow<'a, [u8]>>,
}

/// A named tensor or declaration, still encoded.
type Named<'a> = (&'a str, Cow<'a, [u8]>);

pub struct Graph<'a> {
    /// The model's other fields, such as its operator set.
    preamble: Vec<u8>,
    /// Every node comes after those that it reads from.
    pub nodes: Vec<Node<'a>>,
    weights: Vec<Named<'a>>,
    pub inputs: Vec<Named<'a>>,
    /// Never empty.
    pub outputs: Vec<&'a str>,
}

impl<'a> Node<'a> {
    fn parse(encoded: &'a [u8]) -> Result<Self, Unsplittable> {
        let node = Message::parse(encoded)?;
        Ok(Self {
            op: node.string(NODE_OP)?,
            domain: node.string(NODE_DOMAIN)?,
            inputs: node.strings(NODE_INPUT)?,
            outputs: node.strings(NODE_OUTPUT)?,
            attributes: node.all(NODE_ATTRIBUTE).map(Cow::from).collect(),
        })
    }

    /// An attribute that is a list of integers, empty if it is absent.
    pub fn integers(&self, name: &str) -> Result<Vec<u64>, Unsplittable> {
        for attribute in &self.attributes {
            let attribute = Message::parse(attribute)?;
            if attribute.string(ATTRIBUTE_NAME)? == name {
                return attribute.integers(ATTRIBUTE_INTEGERS);
            }
        }
        Ok(Vec::new())
    }

    fn is_convolution(&self) -> bool {
        matches!(self.op, "Conv" | "ConvTranspose")
    }

    fn encode(&self) -> Vec<u8> {
        let mut fields = vec![wire::bytes(NODE_OP, self.op), wire::bytes(NODE_DOMAIN, self.domain)];
        fields.extend(self.inputs.iter().map(|name| wire::bytes(NODE_INPUT, name)));
        fields.extend(self.outputs.iter().map(|name| wire::bytes(NODE_OUTPUT, name)));
        fields.extend(self.attributes.iter().map(|value| wire::bytes(NODE_ATTRIBUTE, value)));
        fields.concat()
    }
}

impl<'a> Graph<'a> {
    pub fn parse(model: &'a [u8]) -> Result<Self, Unsplittable> {
        let model = Message::parse(model)?;
        let graph = Message::parse(model.all(MODEL_GRAPH).next().unwrap_or_default())?;
        let named = |list, name| -> Result<Vec<Named<'a>>, Unsplittable> {
            graph
                .all(list)
                .map(|item| Ok((Message::parse(item)?.string(name)?, item.into())))
                .collect()
        };
        let others = model.0.iter().filter(|field| field.number != MODEL_GRAPH);
        let outputs = named(GRAPH_OUTPUT, VALUE_NAME)?;
        // Any others, such as phoneme durations, are not needed.
        let (output, _) = outputs.first().ok_or(Unsplittable("it has no output"))?;
        Ok(Self {
            preamble: others.flat_map(|field| field.whole).copied().collect(),
            nodes: graph.all(GRAPH_NODE).map(Node::parse).collect::<Result<_, _>>()?,
            weights: named(GRAPH_WEIGHT, TENSOR_NAME)?,
            inputs: named(GRAPH_INPUT, VALUE_NAME)?,
            outputs: vec![*output],
        })
    }

    /// What it takes to compute the float tensors `outputs`, given the float tensors `given`.
    pub fn part(&self, given: &[&'a str], outputs: &[&'a str]) -> Self {
        let mut needed: HashSet<&str> = outputs.iter().copied().collect();
        let mut nodes = Vec::new();
        for node in self.nodes.iter().rev() {
            if node.outputs.iter().any(|name| needed.contains(name) && !given.contains(name)) {
                // An empty name stands for an optional tensor that is left out.
                needed.extend(node.inputs.iter().filter(|name| !name.is_empty()));
                nodes.push(node.clone());
            }
        }
        nodes.reverse();
        let keep = |all: &[Named<'a>]| -> Vec<Named<'a>> {
            all.iter().filter(|(name, _)| needed.contains(name)).cloned().collect()
        };
        let mut inputs = keep(&self.inputs);
        let used = given.iter().filter(|name| needed.contains(*name));
        inputs.extend(used.map(|name| (*name, declare(name, FLOAT).into())));
        let weights = keep(&self.weights);
        Self { preamble: self.preamble.clone(), nodes, weights, inputs, outputs: outputs.to_vec() }
    }

    /// Drops nodes that repeat an earlier one. Half of an exported voice's nodes do, and the
    /// runtime takes longer to find that out.
    pub fn merge_duplicates(&mut self) {
        let mut first_outputs = HashMap::new();
        let mut renamed: HashMap<&str, &str> = HashMap::new();
        self.nodes.retain_mut(|node| {
            for input in &mut node.inputs {
                *input = renamed.get(input).unwrap_or(input);
            }
            let &[output] = node.outputs.as_slice() else { return true };
            if node.op.starts_with("Random") || self.outputs.contains(&output) {
                return true;
            }
            let work = (node.domain, node.op, node.inputs.clone(), node.attributes.clone());
            let first = *first_outputs.entry(work).or_insert(output);
            renamed.insert(output, first);
            first == output
        });
    }

    /// Turns a graph of 1-D convolutions into one of 2-D convolutions over a single row, which is
    /// the only kind that the runtime has direct SIMD kernels for. Returns whether it could.
    pub fn lift_to_rows(&mut self) -> Result<bool, Unsplittable> {
        let is_stored = |name: &&str| self.weights.iter().any(|(weight, _)| weight == name);
        let mut convolutions = self.nodes.iter().filter(|node| node.is_convolution());
        if !convolutions.all(|node| node.inputs.get(1).is_some_and(is_stored)) {
            return Ok(false);
        }
        for (_, weight) in &mut self.weights {
            let tensor = Message::parse(weight)?;
            if let [outputs, inputs, taps] = tensor.integers(TENSOR_SHAPE)?[..] {
                *weight = tensor.with_integers(TENSOR_SHAPE, &[outputs, inputs, 1, taps]).into();
            }
        }
        let convolutions = self.nodes.iter_mut().filter(|node| node.is_convolution());
        for encoded in convolutions.flat_map(|node| &mut node.attributes) {
            let attribute = Message::parse(encoded)?;
            let values = attribute.integers(ATTRIBUTE_INTEGERS)?;
            let lifted = match (attribute.string(ATTRIBUTE_NAME)?, values.as_slice()) {
                ("kernel_shape" | "dilations" | "strides", &[value]) => vec![1, value],
                ("output_padding", &[value]) => vec![0, value],
                ("pads", &[before, after]) => vec![0, before, 0, after],
                _ => continue,
            };
            *encoded = attribute.with_integers(ATTRIBUTE_INTEGERS, &lifted).into();
        }
        Ok(true)
    }

    /// The graph as a model file. The weights are copied once.
    pub fn encode(&self) -> Vec<u8> {
        let mut pieces: Vec<Cow<[u8]>> = vec![wire::bytes(GRAPH_NAME, "part").into()];
        let outputs = self.outputs.iter().map(|name| declare(name, FLOAT));
        pieces.extend(outputs.map(|output| wire::bytes(GRAPH_OUTPUT, output).into()));
        pieces.extend(self.nodes.iter().map(|node| wire::bytes(GRAPH_NODE, node.encode()).into()));
        pieces.extend(self.inputs.iter().map(|(_, input)| wire::bytes(GRAPH_INPUT, input).into()));
        for (_, weight) in &self.weights {
            pieces.extend([wire::header(GRAPH_WEIGHT, weight.len()).into(), Cow::from(&**weight)]);
        }
        let header = wire::header(MODEL_GRAPH, pieces.iter().map(|piece| piece.len()).sum());
        pieces.splice(..0, [Cow::from(&self.preamble), header.into()]);
        pieces.concat()
    }
}

/// Declares a tensor of any shape.
pub fn declare(name: &str, element: u64) -> Vec<u8> {
    let tensor = wire::bytes(TYPE_TENSOR, wire::integer(TENSOR_TYPE_ELEMENT, element));
    [wire::bytes(VALUE_NAME, name), wire::bytes(VALUE_TYPE, tensor)].concat()
}
