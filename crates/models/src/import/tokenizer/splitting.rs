//! Recognising how a tokenizer cuts text up before merging.
//!
//! llama.cpp has these rules built in and picks one by name. The wrong one loads without complaint and
//! makes the model worse, so anything that is not an exact match is refused.

use serde_json::Value;

use super::Tokenizer;

const LLAMA3: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
const QWEN2: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
const TEKKEN: &str = r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+";

pub(super) enum Splitting {
    /// `name` is the GGUF's `tokenizer.ggml.pre`.
    ByteLevel { name: &'static str },
    /// Spaces become `▁`, and with `space_prefix` the text is given one first.
    SentencePiece { space_prefix: bool },
}

impl Splitting {
    pub fn of(tokenizer: &Tokenizer) -> Option<Self> {
        let normalizers = steps(&tokenizer.normalizer, "normalizers");
        let splitters = steps(&tokenizer.pre_tokenizer, "pretokenizers");
        if tokenizer.model.byte_fallback {
            return sentence_piece(&[normalizers, splitters].concat());
        }
        // llama.cpp does not normalise; transcripts and typed text are nearly always NFC already.
        if normalizers.iter().any(|step| step["type"] != "NFC") {
            return None;
        }
        let (bytes, before) = splitters.split_last()?;
        if bytes["type"] != "ByteLevel" || bytes["add_prefix_space"] == true {
            return None;
        }
        let name = match (before, bytes["use_regex"] != false) {
            ([], true) => "gpt-2",
            ([digits], true)
                if digits["type"] == "Digits" && digits["individual_digits"] == true =>
            {
                "smollm"
            }
            ([split], false) if keeps_matches(split) => {
                match split["pattern"]["Regex"].as_str()? {
                    LLAMA3 if tokenizer.model.ignore_merges => "llama-bpe",
                    // The same rule, without the shortcut for words that are in the vocabulary whole.
                    LLAMA3 => "smaug-bpe",
                    QWEN2 => "qwen2",
                    TEKKEN => "tekken",
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(Self::ByteLevel { name })
    }
}

/// Whether each match of the step's pattern becomes a piece. The known patterns match all text, so
/// removing what they do not match is the same.
fn keeps_matches(split: &Value) -> bool {
    let removes_the_rest = split["behavior"] == "Removed" && split["invert"] == true;
    split["type"] == "Split" && (split["behavior"] == "Isolated" || removes_the_rest)
}

fn sentence_piece(steps: &[&Value]) -> Option<Splitting> {
    let mut marks_spaces = false;
    let mut space_prefix = false;
    for step in steps {
        match step["type"].as_str()? {
            "Prepend" if step["prepend"] == "▁" => space_prefix = true,
            "Replace" if step["pattern"]["String"] == " " && step["content"] == "▁" => {
                marks_spaces = true
            }
            "Metaspace" if step["replacement"] == "▁" => {
                marks_spaces = true;
                space_prefix |=
                    step["prepend_scheme"] != "never" && step["add_prefix_space"] != false;
            }
            _ => return None,
        }
    }
    marks_spaces.then_some(Splitting::SentencePiece { space_prefix })
}

/// Whether the tokenizer puts a special token before every text.
pub(super) fn starts_with_special(tokenizer: &Tokenizer) -> bool {
    steps(&tokenizer.post_processor, "processors")
        .iter()
        .any(|step| step["single"][0]["SpecialToken"].is_object())
}

/// A stage is absent, one step, or a sequence of them under `list`.
fn steps<'a>(stage: &'a Value, list: &str) -> Vec<&'a Value> {
    match stage[list].as_array() {
        Some(sequence) => sequence.iter().flat_map(|step| steps(step, list)).collect(),
        None if stage.is_null() => Vec::new(),
        None => vec![stage],
    }
}
