//! An encoder's WordPiece or Unigram tokenizer as GGUF metadata.

use std::collections::HashMap;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use riposte_native::weights::{GgufHeader, GgufValue};
use serde::Deserialize;
use serde_json::Value;

use super::{AddedToken, MISMATCH, TokenType, unused_tokens, unzip_distinct};
use crate::ModelError;
use crate::import::read_json;

const UNSUPPORTED: &str =
    "its tokenizer is not BERT's WordPiece or XLM-R's Unigram; choose another model";

/// `tokenizer.json`.
#[derive(Deserialize)]
struct Tokenizer {
    model: Model,
    #[serde(default)]
    added_tokens: Vec<AddedToken>,
    #[serde(default)]
    normalizer: Value,
    #[serde(default)]
    pre_tokenizer: Value,
    #[serde(default)]
    post_processor: Value,
}

/// Told apart by their fields, since older files do not name their type.
#[derive(Deserialize)]
#[serde(untagged)]
enum Model {
    WordPiece {
        vocab: HashMap<String, usize>,
        unk_token: String,
        continuing_subword_prefix: String,
        #[serde(rename = "max_input_chars_per_word")]
        _longest_word: u64,
    },
    Unigram {
        vocab: Vec<(String, f32)>,
        unk_id: usize,
        #[serde(default)]
        byte_fallback: bool,
    },
    Other {},
}

/// Adds the tokenizer in `folder` to `header`, padded to the `rows` of the model's embedding.
/// `lowercase` says that text is lowered before the tokenizer sees it.
pub(in crate::import) fn describe(
    folder: &Path,
    rows: usize,
    lowercase: bool,
    header: &mut GgufHeader,
) -> Result<(), ModelError> {
    let tokenizer: Tokenizer = read_json(folder, "tokenizer.json")?;
    tokenizer.describe(rows, lowercase, header).map_err(|cause| ModelError::import(folder, cause))
}

impl Tokenizer {
    fn describe(
        &self,
        rows: usize,
        lowercase: bool,
        header: &mut GgufHeader,
    ) -> Result<(), &'static str> {
        let mut add =
            |key: &str, value: GgufValue| header.add(&format!("tokenizer.ggml.{key}"), value);
        let mut list = unused_tokens(rows);
        let unknown = match &self.model {
            Model::WordPiece { vocab, unk_token, continuing_subword_prefix, .. } => {
                let (lowers, strips_accents) = self.bert_normalizer().ok_or(UNSUPPORTED)?;
                add("model", GgufValue::String("bert"));
                add("normalizer.lowercase", GgufValue::Bool(lowers || lowercase));
                add("normalizer.strip_accents", GgufValue::Bool(strips_accents));
                for (text, &id) in vocab {
                    // GGUF marks the pieces that start a word, and not those that continue one.
                    let rest = text.strip_prefix(continuing_subword_prefix);
                    let piece = rest.map_or_else(|| format!("▁{text}"), String::from);
                    *list.get_mut(id).ok_or(MISMATCH)? = (piece, TokenType::Normal);
                }
                *vocab.get(unk_token).ok_or(MISMATCH)?
            }
            Model::Unigram { vocab, unk_id, byte_fallback: false } if !lowercase => {
                let map = self.character_map().ok_or(UNSUPPORTED)?;
                let mut scores = vec![0.0; rows];
                for (id, (text, score)) in vocab.iter().enumerate() {
                    *list.get_mut(id).ok_or(MISMATCH)? = (text.clone(), TokenType::Normal);
                    scores[id] = *score;
                }
                add("model", GgufValue::String("t5"));
                add("scores", GgufValue::F32s(&scores));
                add("precompiled_charsmap", GgufValue::Bytes(&map));
                add("add_space_prefix", GgufValue::Bool(true));
                add("remove_extra_whitespaces", GgufValue::Bool(true));
                *unk_id
            }
            _ => return Err(UNSUPPORTED),
        };
        for AddedToken { id, content, special } in &self.added_tokens {
            if !special {
                return Err("its tokenizer has words added to it; choose another model");
            }
            *list.get_mut(*id).ok_or(MISMATCH)? = (content.clone(), TokenType::Control);
        }
        list.get_mut(unknown).ok_or(MISMATCH)?.1 = TokenType::Unknown;
        let (first, last) = self.brackets().ok_or(UNSUPPORTED)?;
        if first.unwrap_or(0).max(last) >= rows {
            return Err(MISMATCH);
        }

        let (tokens, types) = unzip_distinct(list)?;
        add("tokens", GgufValue::Strings(&tokens));
        add("token_type", GgufValue::I32s(&Vec::from_iter(types.iter().map(|&kind| kind as i32))));
        // The misspelling is llama.cpp's.
        let others = [("eos", last), ("seperator", last), ("unknown", unknown)];
        for (role, id) in first.map(|id| ("bos", id)).into_iter().chain(others) {
            add(&format!("{role}_token_id"), GgufValue::U32(id as u32));
        }
        add("add_bos_token", GgufValue::Bool(first.is_some()));
        add("add_eos_token", GgufValue::Bool(true));
        Ok(())
    }

    /// Whether it lowers case and whether it strips accents, if it otherwise does as BERT's does.
    fn bert_normalizer(&self) -> Option<(bool, bool)> {
        let normalizer = &self.normalizer;
        let usual = normalizer["type"] == "BertNormalizer"
            && normalizer["handle_chinese_chars"] == true
            && self.pre_tokenizer["type"] == "BertPreTokenizer";
        let lowers = normalizer["lowercase"] == true;
        usual.then(|| (lowers, normalizer["strip_accents"].as_bool().unwrap_or(lowers)))
    }

    /// SentencePiece's table of replacements, if all else that is done is to split at spaces.
    fn character_map(&self) -> Option<Vec<u8>> {
        let [splits @ .., marking] = steps(&self.pre_tokenizer, "pretokenizers") else {
            return None;
        };
        let [mapping, tidying @ ..] = steps(&self.normalizer, "normalizers") else { return None };
        let usual = splits.iter().all(|step| step["type"] == "WhitespaceSplit")
            && marking["type"] == "Metaspace"
            && marking["replacement"] == "▁"
            && marking["add_prefix_space"] != false
            && marking["prepend_scheme"] != "never"
            && (tidying.iter())
                .all(|step| step["type"] == "Strip" || step["pattern"]["Regex"] == " {2,}");
        BASE64_STANDARD.decode(mapping["precompiled_charsmap"].as_str()?).ok().filter(|_| usual)
    }

    /// The ids that go before and after a text. T5 has none before.
    fn brackets(&self) -> Option<(Option<usize>, usize)> {
        let processor = &self.post_processor;
        let id = |item: &Value| {
            processor["special_tokens"][item["SpecialToken"]["id"].as_str()?]["ids"][0].as_u64()
        };
        let (first, last) = match processor["single"].as_array().map(Vec::as_slice) {
            Some([first, _, last]) => (Some(id(first)?), id(last)?),
            Some([_, last]) => (None, id(last)?),
            _ => (Some(processor["cls"][1].as_u64()?), processor["sep"][1].as_u64()?),
        };
        Some((first.map(|id| id as usize), last as usize))
    }
}

/// The members of a sequence, which are listed under `key`, or else the one step.
fn steps<'a>(stage: &'a Value, key: &str) -> &'a [Value] {
    stage[key].as_array().map_or(std::slice::from_ref(stage), Vec::as_slice)
}
