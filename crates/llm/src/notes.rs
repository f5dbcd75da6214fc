//! Puts notes and a question into one short message.

use llama_cpp_2::token::LlamaToken;
use riposte_core::EngineError;
use serde_json::Value;

use crate::prompt::{MAX_BYTES_PER_TOKEN, Prompter};
use crate::template::Dialogue;
use crate::vocabulary::Vocabulary;

/// The user waits while every token of the notes is read.
const MAX_TOKENS: usize = 192;
/// Notes get this much even beside a question that fills the context.
const MIN_TOKENS: usize = 16;

fn compose(notes: &str, question: &str) -> String {
    format!("{notes}\n\nQuestion: {question}")
}

/// The message for a cleaned `question`, with as many of the first notes as are worth reading,
/// and whether any of them was cut or left out.
pub fn message(
    prompter: &Prompter,
    dialogue: Dialogue,
    question: &str,
    notes: &[String],
) -> Result<(String, bool), EngineError> {
    let length = |text: &str| prompter.vocabulary.tokenize_fragment(text).len();
    let taken = prompter.bare_length(dialogue.system_prompt)? + length(&compose("", question));
    let budget =
        (prompter.room + dialogue.spare).saturating_sub(taken).clamp(MIN_TOKENS, MAX_TOKENS);
    let mut kept = Vec::new();
    let mut left = budget;
    let mut is_cut = false;
    for note in notes {
        let note = readable(note);
        is_cut |= note.len() > budget * MAX_BYTES_PER_TOKEN;
        let mut note = prompter.clean(start_of(&note, budget * MAX_BYTES_PER_TOKEN));
        let mut cost = length(&note) + 1;
        is_cut |= cost > left;
        // Part of a sentence can mislead, so only the first note is ever cut.
        if cost > left && !kept.is_empty() {
            break;
        }
        while cost > left {
            note.truncate(start_of(&note, note.len() * left / cost).len());
            cost = length(&note) + 1;
        }
        if !note.is_empty() {
            kept.push(note);
            left -= cost;
        }
    }
    Ok((compose(&kept.join("\n"), question), is_cut))
}

/// At most `bytes` of `text`, ending with a whole word where there are words.
fn start_of(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    let start = &text[..text.floor_char_boundary(bytes)];
    start
        .rfind(char::is_whitespace)
        .filter(|&end| end > bytes / 2)
        .map_or(start, |end| &start[..end])
}

/// JSON loses its punctuation, which costs tokens and which a small model would read out.
fn readable(note: &str) -> String {
    match serde_json::from_str(note) {
        Ok(value @ (Value::Object(_) | Value::Array(_))) => flatten(&value),
        _ => note.trim().into(),
    }
}

fn flatten(value: &Value) -> String {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let fields = fields
                .iter()
                .map(|(key, value)| format!("{}: {}", key.replace('_', " "), flatten(value)));
            fields.collect::<Vec<_>>().join(", ")
        }
        Value::Array(items) if !items.is_empty() => {
            let separator = if items.iter().any(Value::is_object) { "\n" } else { ", " };
            items.iter().map(flatten).collect::<Vec<_>>().join(separator)
        }
        Value::String(text) => text.clone(),
        Value::Bool(flag) => if *flag { "yes" } else { "no" }.into(),
        Value::Number(number) => number.to_string(),
        _ => "none".into(),
    }
}

/// A penalty on opening with an apology, as small models do even with the answer before them.
pub fn doubt(vocabulary: &Vocabulary) -> Option<(LlamaToken, f32)> {
    Some((*vocabulary.tokenize_fragment("I'm sorry").first()?, 2.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_flattened_and_other_text_is_kept() {
        let json = r#"{"alerts": [], "days": [{"high": 21.5}, {"high": 9}], "is_open": true}"#;
        assert_eq!(readable(json), "alerts: none, days: high: 21.5\nhigh: 9, is open: yes");
        assert_eq!(readable("[1] See {this}."), "[1] See {this}.");
    }
}
