//! Settings: the defaults, then one TOML file, then single keys over it.

mod file;
pub(crate) mod keys;
pub(crate) mod server;
#[cfg(test)]
mod tests;
mod tools;
pub(crate) mod wyoming;

use std::path::Path;

use keys::Keys;
use serde_json::Value;

use crate::{Error, paths};

/// Keys whose value is a path, and keys whose value is either a path or a model's name.
const PATH_KEYS: [&str; 6] = [
    "server.socket",
    "models.dir",
    "models.onnxruntime",
    "skills.languages_dir",
    "documents.dir",
    "remote.api_key_file",
];
const MODEL_KEYS: [&str; 6] =
    ["stt.model", "llm.model", "deep.model", "documents.model", "tts.voice", "tts.voices"];
/// Keys whose value is text that may be written as a number.
const NUMBERED_KEYS: [&str; 2] = ["tts.speaker", "safety.emergency_number"];

/// Riposte's settings. Every value in it has been checked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub(crate) keys: Keys,
}

impl Config {
    /// Reads `file`. With `None`, reads `$XDG_CONFIG_HOME/riposte/config.toml` if there is one.
    pub fn load(file: Option<&Path>) -> Result<Self, Error> {
        let mut config = Self::default();
        let usual = paths::present_config_file();
        let Some(path) = file.or(usual.as_deref()) else { return Ok(config) };
        let in_file = |problem: String| Error::Config(format!("{}: {problem}", path.display()));
        for (key, value) in file::read(path).map_err(in_file)? {
            config.assign(&key, value, path.parent().unwrap_or(Path::new(""))).map_err(in_file)?;
        }
        Ok(config)
    }

    /// Sets one key, as `--set KEY=VALUE` does. Text needs no quotes. After an error nothing has changed.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Error> {
        let here = Path::new("");
        let as_text = Value::from(value);
        let Some(typed) = file::parse_value(value) else {
            return self.assign(key, as_text, here).map_err(Error::Config);
        };
        self.assign(key, typed, here)
            .or_else(|problem| self.assign(key, as_text, here).map_err(|_| Error::Config(problem)))
    }

    /// `folder` is where a relative path starts.
    fn assign(&mut self, key: &str, value: Value, folder: &Path) -> Result<(), String> {
        if tools::assign(&mut self.keys.tools, key, &value, folder)? {
            return Ok(());
        }
        let mut tree = serde_json::to_value(&self.keys).map_err(|error| error.to_string())?;
        let known = key_names(&tree);
        let slot = key.split('.').try_fold(&mut tree, |table, name| table.get_mut(name));
        let Some(slot) = slot.filter(|slot| !slot.is_object()) else {
            return Err(unknown_key(key, &known));
        };
        let anchored = |value: &Value| match value {
            Value::String(text) if is_path(key, text, folder) => {
                paths::resolve(Path::new(text), folder).to_string_lossy().into()
            }
            other => other.clone(),
        };
        *slot = match &value {
            // An empty value gives an optional key back to its default.
            Value::String(text) if text.is_empty() && is_optional(key) => Value::Null,
            Value::String(text) if text.is_empty() && slot.is_array() => Value::Array(Vec::new()),
            Value::Number(_) | Value::String(_) if slot.is_array() => {
                Value::Array(vec![anchored(&value)])
            }
            Value::Number(number) if NUMBERED_KEYS.contains(&key) => number.to_string().into(),
            Value::Array(items) => items.iter().map(anchored).collect(),
            _ => anchored(&value),
        };
        let refuse = |problem: String| format!("`{key}` cannot be {value}: {problem}");
        let keys: Keys =
            serde_json::from_value(tree).map_err(|error| refuse(plain(&error.to_string())))?;
        keys.check().map_err(refuse)?;
        self.keys = keys;
        Ok(())
    }
}

fn is_path(key: &str, value: &str, folder: &Path) -> bool {
    let names_a_file = || {
        value.contains('/')
            || (riposte_models::find(value).is_none() && folder.join(value).exists())
    };
    !value.is_empty() && (PATH_KEYS.contains(&key) || (MODEL_KEYS.contains(&key) && names_a_file()))
}

fn is_optional(key: &str) -> bool {
    let pointer = format!("/{}", key.replace('.', "/"));
    serde_json::to_value(Keys::default())
        .is_ok_and(|defaults| defaults.pointer(&pointer) == Some(&Value::Null))
}

fn key_names(tree: &Value) -> Vec<String> {
    file::flatten(tree.clone()).into_iter().map(|(key, _)| key).collect()
}

fn unknown_key(key: &str, known: &[String]) -> String {
    let last_part = |key: &str| key.rsplit('.').next().unwrap_or(key).to_lowercase();
    let likeness = |other: &&String| {
        let whole = strsim::normalized_damerau_levenshtein(&key.to_lowercase(), other);
        // A right name under the wrong table is the other common slip.
        (100.0 * if last_part(key) == last_part(other) { whole.max(0.8) } else { whole }) as u32
    };
    let key = key.escape_debug();
    match known.iter().max_by_key(likeness).filter(|closest| likeness(closest) >= 60) {
        Some(closest) => format!("there is no setting `{key}`; did you mean `{closest}`?"),
        None => format!("there is no setting `{key}`; docs/configuration.md lists them all"),
    }
}

/// Serde's complaint, without its Rust terms.
fn plain(complaint: &str) -> String {
    let wanted = complaint.rsplit_once(", expected ").map_or(complaint, |(_, wanted)| wanted);
    let wanted = match wanted {
        "u16" | "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "f32" => "a number",
        "a boolean" => "true or false",
        "a sequence" => "a list, such as [1, 2]",
        "a string" | "path string" | "string or map" => "text in quotes",
        other => other,
    };
    format!("it takes {wanted}")
}
