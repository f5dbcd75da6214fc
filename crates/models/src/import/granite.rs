//! What Granite adds to Llama's layout: four multipliers.

use std::num::NonZeroU32;
use std::path::Path;

use riposte_native::weights::{GgufHeader, GgufValue};
use serde::Deserialize;

use super::read_json;
use crate::ModelError;

#[derive(Deserialize)]
pub(super) struct Granite {
    attention_multiplier: f32,
    embedding_multiplier: f32,
    residual_multiplier: f32,
    logits_scaling: f32,
    /// Granite 4's width of its one feed-forward network.
    pub shared_intermediate_size: Option<NonZeroU32>,
    #[serde(default)]
    layer_types: Vec<String>,
    #[serde(default)]
    num_local_experts: u32,
    position_embedding_type: Option<String>,
}

impl Granite {
    /// Granite 4 calls all its models `granitemoehybrid`, also those with no experts or Mamba layers.
    pub fn read(folder: &Path) -> Result<Self, ModelError> {
        let granite: Self = read_json(folder, "config.json")?;
        let is_plain = granite.num_local_experts == 0
            && granite.layer_types.iter().all(|kind| kind == "attention")
            && granite.position_embedding_type.as_deref().is_none_or(|kind| kind == "rope");
        if !is_plain {
            return Err(ModelError::import(
                folder,
                "only a Granite with rotary attention in every layer and no experts is converted; \
                 use a GGUF file of it instead",
            ));
        }
        Ok(granite)
    }

    pub fn describe(&self, header: &mut GgufHeader) {
        header.add("granite.attention.scale", GgufValue::F32(self.attention_multiplier));
        header.add("granite.embedding_scale", GgufValue::F32(self.embedding_multiplier));
        header.add("granite.residual_scale", GgufValue::F32(self.residual_multiplier));
        header.add("granite.logit_scale", GgufValue::F32(self.logits_scaling));
    }
}
