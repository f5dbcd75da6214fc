//! BERT's layers, as a graph on ggml.

use std::iter::repeat_n;

use riposte_core::Cancel;
use riposte_native::ggml::{DataType, Graph, Input, Node, Session, Store, Tensor};

use crate::error::BertError;
use crate::gguf::Gguf;
use crate::tables::add;

/// Over twice what the largest BERT has.
const MAX_LAYERS: usize = 64;
/// A layer's weights, views and operations come to 46.
const TENSORS_PER_LAYER: usize = 64;

/// A projection, or the gains that follow a normalization.
#[derive(Clone, Copy)]
struct Affine {
    weight: Tensor,
    bias: Tensor,
}

struct Layer {
    query: Affine,
    key: Affine,
    value: Affine,
    attention_output: Affine,
    attention_norm: Affine,
    up: Affine,
    down: Affine,
    output_norm: Affine,
}

struct Network {
    input_norm: Affine,
    layers: Vec<Layer>,
    width: usize,
    head_width: usize,
    epsilon: f32,
}

/// How the tokens' vectors become one.
enum Pooling {
    Mean,
    First,
}

/// The weights, and the threads that compute with them.
pub struct Encoder {
    session: Session,
    network: Network,
    pooling: Pooling,
}

impl Encoder {
    pub fn load(gguf: &Gguf, threads: usize) -> Result<Self, BertError> {
        // The numbers are llama.cpp's `llama_pooling_type`, in which 0 leaves the choice open.
        let pooling = match gguf.number("bert.pooling_type") {
            None | Some(0 | 1) => Pooling::Mean,
            Some(2) => Pooling::First,
            _ => {
                return Err(BertError::WrongKind(
                    "it pools by neither the mean nor the first token",
                ));
            }
        };
        let layers = gguf.size("bert.block_count")?;
        if layers > MAX_LAYERS {
            return Err(BertError::invalid("bert.block_count"));
        }
        // On the CPU even beside a GPU: the work is too small to repay the journey.
        let mut session = Session::new(threads, false, (layers + 1) * TENSORS_PER_LAYER)?;
        let network = Network::load(gguf, layers, session.store())?;
        Ok(Self { session, network, pooling })
    }

    /// The unit vector of each text, given a row for each of its tokens. The texts share one pass
    /// over the weights, and none sees another.
    pub fn encode(&mut self, texts: &[Vec<f32>]) -> Result<Vec<Vec<f32>>, BertError> {
        let network = &self.network;
        let rows = texts.concat();
        let tokens = rows.len() / network.width;
        let walls = (texts.len() > 1).then(|| walls(texts, network.width));
        self.session.build(|graph| Some(network.describe(graph, tokens, walls.is_some())))?;
        let inputs = Vec::from_iter([&rows].into_iter().chain(&walls).map(|x| Input::Floats(x)));
        let mut states = Vec::new();
        let outcome = self.session.run(&inputs, &mut states, &Cancel::default());
        self.session.rest();
        outcome?;

        let mut rest = &mut states[..];
        let own = texts.iter().map_while(|text| rest.split_off_mut(..text.len()));
        own.map(|states| self.pool(states)).collect()
    }

    fn pool(&self, states: &mut [f32]) -> Result<Vec<f32>, BertError> {
        let width = self.network.width;
        let (vector, others) = states.split_at_mut(width);
        if matches!(self.pooling, Pooling::Mean) {
            for state in others.chunks(width) {
                add(vector, state);
            }
        }
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
        if !length.is_normal() {
            return Err(BertError::Damaged("its weights give no vector".into()));
        }
        Ok(vector.iter().map(|value| value / length).collect())
    }
}

/// The bias on attention that hides each text's tokens from those of the others.
fn walls(texts: &[Vec<f32>], width: usize) -> Vec<f32> {
    let owners = texts.iter().enumerate().flat_map(|(at, text)| repeat_n(at, text.len() / width));
    let bias = |query, key| if query == key { 0.0 } else { f32::NEG_INFINITY };
    owners.clone().flat_map(|query| owners.clone().map(move |key| bias(query, key))).collect()
}

impl Network {
    fn load(gguf: &Gguf, layers: usize, store: &mut Store) -> Result<Self, BertError> {
        const HEADS: &str = "bert.attention.head_count";
        const EPSILON: &str = "bert.attention.layer_norm_epsilon";
        let width = gguf.size("bert.embedding_length")?;
        let heads = gguf.size(HEADS)?;
        let inner = gguf.size("bert.feed_forward_length")?;
        if !width.is_multiple_of(heads) {
            return Err(BertError::invalid(HEADS));
        }
        let epsilon = gguf.float(EPSILON).filter(|epsilon| (0.0..1.0).contains(epsilon));
        let epsilon = epsilon.ok_or_else(|| BertError::invalid(EPSILON))?;

        let mut loader = Loader { gguf, store };
        let input_norm = loader.norm("token_embd_norm", width)?;
        let layer = |index| {
            let name = |part| format!("blk.{index}.{part}");
            Ok(Layer {
                query: loader.linear(&name("attn_q"), [width, width])?,
                key: loader.linear(&name("attn_k"), [width, width])?,
                value: loader.linear(&name("attn_v"), [width, width])?,
                attention_output: loader.linear(&name("attn_output"), [width, width])?,
                attention_norm: loader.norm(&name("attn_output_norm"), width)?,
                up: loader.linear(&name("ffn_up"), [width, inner])?,
                down: loader.linear(&name("ffn_down"), [inner, width])?,
                output_norm: loader.norm(&name("layer_output_norm"), width)?,
            })
        };
        let layers = (0..layers).map(layer).collect::<Result<_, BertError>>()?;
        Ok(Self { input_norm, layers, width, head_width: width / heads, epsilon })
    }

    fn describe<'g>(&self, graph: &'g Graph<'g>, tokens: usize, has_walls: bool) -> Node<'g> {
        let linear = |x: Node<'g>, by: Affine| x.project(by.weight) + graph.get(by.bias);
        let norm = |x: Node<'g>, by: Affine| {
            x.normalize(self.epsilon) * graph.get(by.weight) + graph.get(by.bias)
        };
        let input = norm(graph.input(DataType::F32, [self.width, tokens]), self.input_norm);
        let walls = has_walls.then(|| graph.input(DataType::F16, [tokens, tokens]));
        self.layers.iter().fold(input, |state, layer| {
            let heads = |by| linear(state, by).stack_columns(self.head_width);
            let mixed =
                linear(state, layer.query).attend(heads(layer.key), heads(layer.value), walls);
            let state = norm(linear(mixed, layer.attention_output) + state, layer.attention_norm);
            norm(linear(linear(state, layer.up).gelu(), layer.down) + state, layer.output_norm)
        })
    }
}

/// Copies tensors from the file into a session.
struct Loader<'a> {
    gguf: &'a Gguf,
    store: &'a mut Store,
}

impl Loader<'_> {
    /// `shape` is `[inputs, outputs]`.
    fn linear(&mut self, name: &str, shape: [usize; 2]) -> Result<Affine, BertError> {
        let weight = self.gguf.projection(&format!("{name}.weight"), shape, self.store)?;
        Ok(Affine {
            weight,
            bias: self.gguf.vector(&format!("{name}.bias"), shape[1], self.store)?,
        })
    }

    fn norm(&mut self, name: &str, width: usize) -> Result<Affine, BertError> {
        let weight = self.gguf.vector(&format!("{name}.weight"), width, self.store)?;
        Ok(Affine { weight, bias: self.gguf.vector(&format!("{name}.bias"), width, self.store)? })
    }
}
