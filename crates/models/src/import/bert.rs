//! Sentence-embedding BERT models as GGUF, in llama.cpp's layout.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::Path;

use riposte_native::weights::{GgufHeader, GgufValue, TensorType};
use serde::Deserialize;
use serde_json::Value;

use super::checkpoint::Checkpoint;
use super::tensor::{Tensor, Values};
use super::{Conversion, Quantization, read_json, read_optional_json, tokenizer};
use crate::{Kind, ModelError};

#[derive(Deserialize)]
struct Config {
    vocab_size: NonZeroU32,
    type_vocab_size: NonZeroU32,
    hidden_size: NonZeroU32,
    intermediate_size: NonZeroU32,
    num_hidden_layers: NonZeroU16,
    num_attention_heads: NonZeroU32,
    max_position_embeddings: NonZeroU32,
    layer_norm_eps: f32,
    hidden_act: String,
    position_embedding_type: Option<String>,
}

/// `sentence_bert_config.json`.
#[derive(Default, Deserialize)]
struct Training {
    /// The longest text that the model was trained to embed, in tokens.
    max_seq_length: Option<NonZeroU32>,
    #[serde(default)]
    do_lower_case: bool,
}

/// llama.cpp's `llama_pooling_type`.
enum Pooling {
    Mean = 1,
    First = 2,
}

pub(super) fn plan(folder: &Path, quantization: Quantization) -> Result<Conversion, ModelError> {
    let refuse = |cause| Err(ModelError::import(folder, cause));
    let config: Config = read_json(folder, "config.json")?;
    if !config.hidden_size.get().is_multiple_of(config.num_attention_heads.get()) {
        return refuse("its attention sizes disagree; compare config.json with its repository");
    }
    if !["gelu", "gelu_new", "gelu_pytorch_tanh"].contains(&config.hidden_act.as_str())
        || config.position_embedding_type.as_ref().is_some_and(|kind| kind != "absolute")
    {
        return refuse("only BERT with GELU and absolute positions is run; choose another model");
    }
    let training: Training =
        read_optional_json(folder, "sentence_bert_config.json")?.unwrap_or_default();
    let context_len =
        config.max_position_embeddings.min(training.max_seq_length.unwrap_or(NonZeroU32::MAX));
    let pooling = pooling(folder)?;
    let tensors = tensors(folder, &config, context_len, quantization.tensor_type())?;

    let mut header = GgufHeader::default();
    header.add("general.architecture", GgufValue::String("bert"));
    for (key, value) in [
        ("general.file_type", quantization.file_type()),
        ("general.quantization_version", Quantization::LAYOUT_VERSION),
        ("bert.block_count", config.num_hidden_layers.get().into()),
        ("bert.context_length", context_len.get()),
        ("bert.embedding_length", config.hidden_size.get()),
        ("bert.feed_forward_length", config.intermediate_size.get()),
        ("bert.attention.head_count", config.num_attention_heads.get()),
        ("bert.pooling_type", pooling as u32),
        ("tokenizer.ggml.token_type_count", config.type_vocab_size.get()),
    ] {
        header.add(key, GgufValue::U32(value));
    }
    header.add("bert.attention.layer_norm_epsilon", GgufValue::F32(config.layer_norm_eps));
    header.add("bert.attention.causal", GgufValue::Bool(false));
    let rows = config.vocab_size.get() as usize;
    tokenizer::encoder::describe(folder, rows, training.do_lower_case, &mut header)?;
    for tensor in &tensors {
        header.add_tensor(&tensor.name, &tensor.shape, tensor.stored_as);
    }
    Ok(Conversion { kind: Kind::Embedder, header: header.to_bytes(), tensors })
}

/// How the tokens' vectors become one. Sentence Transformers takes the mean unless it is told.
fn pooling(folder: &Path) -> Result<Pooling, ModelError> {
    #[derive(Deserialize)]
    struct Module {
        r#type: String,
    }
    let refuse = |cause| Err(ModelError::import(folder, cause));
    let modules: Vec<Module> = read_optional_json(folder, "modules.json")?.unwrap_or_default();
    let known = |name: &str| {
        [".Transformer", ".Pooling", ".Normalize"].iter().any(|ending| name.ends_with(ending))
    };
    if !modules.iter().all(|module| known(&module.r#type)) {
        return refuse(
            "its modules.json has more than an encoder and pooling; choose another model",
        );
    }
    let settings: Option<BTreeMap<String, Value>> = if modules.is_empty() {
        read_optional_json(folder, "1_Pooling/config.json")?
    } else {
        Some(read_json(folder, "1_Pooling/config.json")?)
    };
    let Some(settings) = settings else { return Ok(Pooling::Mean) };
    let modes = settings.iter().filter_map(|(key, value)| match value {
        Value::Bool(true) => key.strip_prefix("pooling_mode_"),
        Value::String(mode) if key == "pooling_mode" => Some(mode),
        _ => None,
    });
    match modes.collect::<Vec<_>>()[..] {
        ["mean_tokens" | "mean"] => Ok(Pooling::Mean),
        ["cls_token" | "cls"] => Ok(Pooling::First),
        _ => refuse("it pools by neither the mean nor the first token; choose another model"),
    }
}

fn tensors(
    folder: &Path,
    config: &Config,
    context_len: NonZeroU32,
    matrix: TensorType,
) -> Result<Vec<Tensor>, ModelError> {
    let [words, types, width, inner, positions, context_len] = [
        config.vocab_size,
        config.type_vocab_size,
        config.hidden_size,
        config.intermediate_size,
        config.max_position_embeddings,
        context_len,
    ]
    .map(|size| size.get() as usize);
    let mut checkpoint = Checkpoint::open(folder)?;
    let position_table =
        checkpoint.take("embeddings.position_embeddings.weight", &[positions, width])?;
    let mut tensors = vec![Tensor {
        name: "position_embd.weight".into(),
        shape: vec![context_len, width],
        stored_as: TensorType::F32,
        values: Values::Computed(position_table.read(0..context_len * width)?),
    }];
    let mut add = |from: &str, to: &str, shape: &[usize], wanted: TensorType| {
        let values = Values::Stored(checkpoint.take(from, shape)?);
        let fits = shape.last().is_some_and(|&len| wanted.fits(len));
        let stored_as = if fits { wanted } else { TensorType::F16 };
        tensors.push(Tensor { name: to.into(), shape: shape.into(), stored_as, values });
        Ok::<_, ModelError>(())
    };

    // Words are only looked up, so fewer bits would cost accuracy and gain no speed.
    let table = if matrix == TensorType::F16 { matrix } else { TensorType::Q8_0 };
    let float = TensorType::F32;
    add("embeddings.word_embeddings.weight", "token_embd.weight", &[words, width], table)?;
    add("embeddings.token_type_embeddings.weight", "token_types.weight", &[types, width], float)?;
    let mut add_with_bias = |from: &str, to: &str, shape: &[usize], wanted| {
        add(&format!("{from}.weight"), &format!("{to}.weight"), shape, wanted)?;
        add(&format!("{from}.bias"), &format!("{to}.bias"), &shape[..1], float)
    };
    add_with_bias("embeddings.LayerNorm", "token_embd_norm", &[width], float)?;
    let parts: [(_, _, &[usize], _); 8] = [
        ("attention.self.query", "attn_q", &[width, width], matrix),
        ("attention.self.key", "attn_k", &[width, width], matrix),
        ("attention.self.value", "attn_v", &[width, width], matrix),
        ("attention.output.dense", "attn_output", &[width, width], matrix),
        ("attention.output.LayerNorm", "attn_output_norm", &[width], float),
        ("intermediate.dense", "ffn_up", &[inner, width], matrix),
        ("output.dense", "ffn_down", &[width, inner], matrix),
        ("output.LayerNorm", "layer_output_norm", &[width], float),
    ];
    for layer in 0..config.num_hidden_layers.get() {
        for (from, to, shape, wanted) in parts {
            let from = format!("encoder.layer.{layer}.{from}");
            let to = format!("blk.{layer}.{to}");
            add_with_bias(&from, &to, shape, wanted)?;
        }
    }
    checkpoint.finish(|name| name == "embeddings.position_ids" || name.starts_with("pooler."))?;
    Ok(tensors)
}
