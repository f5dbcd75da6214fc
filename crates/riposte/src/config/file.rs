//! Reads a TOML file, however it was saved, as a list of dotted keys.

use std::io::Read;
use std::path::Path;

use serde_json::Value;

const MAX_BYTES: u64 = 1 << 20;

/// The file's settings, `version` first so that a newer file is refused for being newer.
pub(super) fn read(path: &Path) -> Result<Vec<(String, Value)>, String> {
    let table: toml::Table =
        read_text(path)?.parse().map_err(|error: toml::de::Error| error.to_string())?;
    let mut settings = flatten(serde_json::to_value(table).map_err(|error| error.to_string())?);
    settings.sort_by_key(|(key, _)| key != "version");
    Ok(settings)
}

/// `text` as a TOML number, boolean, list or quoted string, if it is one.
pub(super) fn parse_value(text: &str) -> Option<Value> {
    serde_json::to_value(text.parse::<toml::Value>().ok()?).ok().filter(|value| !value.is_null())
}

pub(super) fn flatten(tree: Value) -> Vec<(String, Value)> {
    let Value::Object(table) = tree else { return Vec::new() };
    let leaves = |(name, value): (String, Value)| match value {
        Value::Object(_) => {
            flatten(value).into_iter().map(|(key, leaf)| (format!("{name}.{key}"), leaf)).collect()
        }
        leaf => vec![(name, leaf)],
    };
    table.into_iter().flat_map(leaves).collect()
}

fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| format!("cannot read the config file: {error}"))? as u64 > MAX_BYTES {
        return Err("a config file may be 1 MiB at most; is this the right file?".into());
    }
    riposte_text::decode_file(&bytes)
        .ok_or_else(|| "it is not UTF-8 or UTF-16 text; save it as UTF-8".into())
}
