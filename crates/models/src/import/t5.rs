//! Flan-T5 as the reader: a GGUF file under llama.cpp's names, with the adapter added, and with only
//! what the first token of its reply depends on.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::Path;

use riposte_native::weights::{GgufHeader, GgufValue, TensorType};
use serde::Deserialize;

use super::adapter::Adapter;
use super::checkpoint::Checkpoint;
use super::tensor::{Tensor, Values};
use super::{Conversion, Quantization, read_json, tokenizer};
use crate::{Kind, ModelError};

const ANOTHER_T5: &str = "the only T5 that is run is the reader; import google/flan-t5-base";

#[derive(Deserialize)]
struct Config {
    vocab_size: NonZeroU32,
    d_model: NonZeroU32,
    d_kv: NonZeroU32,
    d_ff: NonZeroU32,
    num_heads: NonZeroU32,
    num_layers: NonZeroU16,
    num_decoder_layers: NonZeroU16,
    relative_attention_num_buckets: NonZeroU32,
    relative_attention_max_distance: NonZeroU32,
    layer_norm_epsilon: f32,
    decoder_start_token_id: u32,
    feed_forward_proj: String,
}

pub(super) fn plan(folder: &Path, quantization: Quantization) -> Result<Conversion, ModelError> {
    let config: Config = read_json(folder, "config.json")?;
    if config.feed_forward_proj != "gated-gelu" {
        return Err(ModelError::import(folder, ANOTHER_T5));
    }
    let tensors = tensors(folder, &config, quantization.tensor_type())?;

    let mut header = GgufHeader::default();
    header.add("general.architecture", GgufValue::String("t5"));
    for (key, value) in [
        ("general.file_type", quantization.file_type()),
        ("general.quantization_version", Quantization::LAYOUT_VERSION),
        ("t5.block_count", config.num_layers.get().into()),
        ("t5.decoder_block_count", config.num_decoder_layers.get().into()),
        ("t5.embedding_length", config.d_model.get()),
        ("t5.feed_forward_length", config.d_ff.get()),
        ("t5.attention.head_count", config.num_heads.get()),
        ("t5.attention.key_length", config.d_kv.get()),
        ("t5.attention.relative_buckets_count", config.relative_attention_num_buckets.get()),
        ("t5.attention.relative_max_distance", config.relative_attention_max_distance.get()),
        ("t5.decoder_start_token_id", config.decoder_start_token_id),
    ] {
        header.add(key, GgufValue::U32(value));
    }
    header.add("t5.attention.layer_norm_rms_epsilon", GgufValue::F32(config.layer_norm_epsilon));
    tokenizer::encoder::describe(folder, config.vocab_size.get() as usize, false, &mut header)?;
    for tensor in &tensors {
        header.add_tensor(&tensor.name, &tensor.shape, tensor.stored_as);
    }
    Ok(Conversion { kind: Kind::Reader, header: header.to_bytes(), tensors })
}

fn tensors(folder: &Path, config: &Config, matrix: TensorType) -> Result<Vec<Tensor>, ModelError> {
    let [words, width, head, inner, heads, buckets] = [
        config.vocab_size,
        config.d_model,
        config.d_kv,
        config.d_ff,
        config.num_heads,
        config.relative_attention_num_buckets,
    ]
    .map(|size| size.get() as usize);
    let mut checkpoint = Checkpoint::open(folder)?;
    let adapter = Adapter::reader();
    let mut tensors = Vec::new();
    let mut add = |from: &str, to: &str, shape: &[usize], wanted: TensorType| {
        let weights = checkpoint.take(&format!("{from}.weight"), shape)?;
        let values = match adapter.change_to(from) {
            Some(change) if change.shape == shape => Values::Adapted(weights, change),
            Some(_) => return Err(ModelError::import(folder, ANOTHER_T5)),
            None => Values::Stored(weights),
        };
        let fits = shape.last().is_some_and(|&len| wanted.fits(len));
        // F16 weights would have its activations rounded to F16, which they overflow.
        let stored_as = if fits && wanted != TensorType::F16 { wanted } else { TensorType::F32 };
        tensors.push(Tensor {
            name: format!("{to}.weight"),
            shape: shape.into(),
            stored_as,
            values,
        });
        Ok::<_, ModelError>(())
    };

    let float = TensorType::F32;
    add("shared", "token_embd", &[words, width], TensorType::Q8_0)?;
    add("lm_head", "output", &[words, width], TensorType::Q8_0)?;
    add("encoder.final_layer_norm", "enc.output_norm", &[width], float)?;
    add("decoder.final_layer_norm", "dec.output_norm", &[width], float)?;
    let bias = "encoder.block.0.layer.0.SelfAttention.relative_attention_bias";
    add(bias, "enc.blk.0.attn_rel_b", &[buckets, heads], float)?;

    // A block's sublayers, each with its name in the file and the projections that are kept. A
    // first token attends only to itself, whatever its query and key.
    let forward = ("DenseReluDense", "ffn", "wi_0 wi_1 wo");
    let encoder = [("SelfAttention", "attn", "q k v o"), forward];
    let decoder =
        [("SelfAttention", "attn", "v o"), ("EncDecAttention", "cross_attn", "q k v o"), forward];
    for (stack, blocks, sublayers) in [
        ("encoder", config.num_layers, &encoder[..]),
        ("decoder", config.num_decoder_layers, &decoder[..]),
    ] {
        for block in 0..blocks.get() {
            for (number, (module, name, projections)) in sublayers.iter().enumerate() {
                let from = format!("{stack}.block.{block}.layer.{number}");
                let to = format!("{}.blk.{block}.{name}", &stack[..3]);
                add(&format!("{from}.layer_norm"), &format!("{to}_norm"), &[width], float)?;
                for projection in projections.split(' ') {
                    let (suffix, shape) = match projection {
                        "wi_0" => ("gate", [inner, width]),
                        "wi_1" => ("up", [inner, width]),
                        "wo" => ("down", [width, inner]),
                        "o" => ("o", [width, heads * head]),
                        _ => (projection, [heads * head, width]),
                    };
                    let from = format!("{from}.{module}.{projection}");
                    add(&from, &format!("{to}_{suffix}"), &shape, matrix)?;
                }
            }
        }
    }
    checkpoint.finish(|name| {
        name.starts_with("decoder.") && name.contains(".SelfAttention.")
            || name.ends_with(".embed_tokens.weight")
    })?;
    Ok(tensors)
}
