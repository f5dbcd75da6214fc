//! Settings: the defaults, then one TOML file, then single keys over it.

mod by_language;
mod file;
pub(crate) mod keys;
pub(crate) mod server;
#[cfg(test)]
mod tests;
mod tools;
mod value;
pub(crate) mod wyoming;

use std::path::Path;

use keys::Keys;
use serde_json::Value;
use value::Setting;

use crate::{Error, paths};

/// Keys whose value is a path, and keys whose value is either a path or a model's name.
const PATH_KEYS: [&str; 7] = [
    "server.socket",
    "models.dir",
    "models.onnxruntime",
    "skills.languages_dir",
    "documents.dir",
    "remote.api_key_file",
    "home.token_file",
];
const MODEL_KEYS: [&str; 6] =
    ["stt.model", "llm.model", "deep.model", "documents.model", "tts.voice", "tts.voices"];

/// Riposte's settings. Every value in it has been checked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub(crate) keys: Keys,
}

impl Config {
    /// Reads `file`. With `None`, reads `$XDG_CONFIG_HOME/riposte/config.toml` if there is one.
    pub fn load(file: Option<&Path>) -> Result<Self, Error> {
        Self::load_with(file, file::read)
    }

    /// Only the file's `server.socket`, so that the daemon can be reached while the rest is broken.
    pub(crate) fn load_socket(file: Option<&Path>) -> Result<Self, Error> {
        Self::load_with(file, file::read_socket)
    }

    fn load_with(
        file: Option<&Path>,
        read: fn(&Path) -> Result<file::Entries, String>,
    ) -> Result<Self, Error> {
        let mut config = Self::default();
        let usual = paths::present_config_file();
        let Some(path) = file.or(usual.as_deref()) else { return Ok(config) };
        let folder = path.parent().unwrap_or(Path::new(""));
        let in_file = |problem: String| Error::Config(format!("{}: {problem}", path.display()));
        for (key, value) in read(path).map_err(in_file)? {
            config.assign(&key, value, None, folder).map_err(in_file)?;
        }
        Ok(config)
    }

    /// Sets one key, as `--set KEY=VALUE` does. Text needs no quotes. After an error nothing has changed.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Error> {
        self.assign(key, file::parse_value(value), Some(value), Path::new(""))
            .map_err(Error::Config)
    }

    /// `typed` is the text of `value`, if it came from a flag. A relative path starts at `folder`.
    fn assign(
        &mut self,
        key: &str,
        value: Value,
        typed: Option<&str>,
        folder: &Path,
    ) -> Result<(), String> {
        if tools::assign(&mut self.keys.tools, key, &value, folder)? {
            return Ok(());
        }
        let refuse = |problem: String| format!("`{key}` cannot be {value}: {problem}");
        let path: Vec<&str> = key.split('.').collect();
        let setting = Setting { value: resolve_paths(key, &value, folder), typed };
        let mut keys = self.keys.clone();
        if !keys.set(&path, setting).map_err(|error| refuse(plain(&error.to_string())))? {
            return Err(unknown_key(key));
        }
        keys.check().map_err(refuse)?;
        self.keys = keys;
        Ok(())
    }
}

fn resolve_paths(key: &str, value: &Value, folder: &Path) -> Value {
    match value {
        Value::String(text) if is_path(key, text, folder) => {
            paths::resolve(Path::new(text), folder).to_string_lossy().into()
        }
        Value::Array(items) => items.iter().map(|item| resolve_paths(key, item, folder)).collect(),
        other => other.clone(),
    }
}

fn is_path(key: &str, value: &str, folder: &Path) -> bool {
    let names_a_file = || {
        value.contains('/')
            || (riposte_models::find(value).is_none() && folder.join(value).exists())
    };
    !value.is_empty() && (PATH_KEYS.contains(&key) || (MODEL_KEYS.contains(&key) && names_a_file()))
}

fn key_names() -> Vec<String> {
    file::flatten(serde_json::json!(Keys::default())).into_iter().map(|(key, _)| key).collect()
}

fn unknown_key(key: &str) -> String {
    let last_part = |key: &str| key.rsplit('.').next().unwrap_or(key).to_lowercase();
    let likeness = |other: &&String| {
        let whole = strsim::normalized_damerau_levenshtein(&key.to_lowercase(), other);
        // A right name under the wrong table is the other common slip.
        (100.0 * if last_part(key) == last_part(other) { whole.max(0.8) } else { whole }) as u32
    };
    let key = key.escape_debug();
    match key_names().iter().max_by_key(likeness).filter(|closest| likeness(closest) >= 60) {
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
