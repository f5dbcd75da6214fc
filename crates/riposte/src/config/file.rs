//! Reads a TOML file, however it was saved, as a list of dotted keys.

use std::io::Read;
use std::path::Path;

use serde_json::Value;
use toml::de::DeTable;

const MAX_BYTES: u64 = 1 << 20;

pub(super) type Entries = Vec<(String, Value)>;

/// The file's settings, `version` first so that a newer file is refused for being newer.
pub(super) fn read(path: &Path) -> Result<Entries, String> {
    let text = riposte_text::decode_file(&read_bytes(path)?)
        .ok_or("it is not UTF-8 or UTF-16 text; save it as UTF-8")?;
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| error.to_string())?;
    let mut tree = serde_json::to_value(table).map_err(|error| error.to_string())?;
    migrate(&mut tree);
    let mut settings = flatten(tree);
    settings.sort_by_key(|(key, _)| key != "version");
    Ok(settings)
}

/// A version 1 file may turn echo cancelling off with `audio.echo_guard = false`.
fn migrate(tree: &mut Value) {
    if let Some(Value::Object(audio)) = tree.get_mut("audio")
        && let Some(&Value::Bool(is_on)) = audio.get("echo_guard")
    {
        audio.remove("echo_guard");
        if !is_on && audio.get("echo").is_none_or(|echo| echo == "cancel") {
            audio.insert("echo".into(), "off".into());
        }
    }
}

/// `server.socket` if the file has it, read past any mistakes that the parser can recover from.
pub(super) fn read_socket(path: &Path) -> Result<Entries, String> {
    let bytes = read_bytes(path)?;
    let text = riposte_text::decode_file(&bytes).unwrap_or(String::from_utf8_lossy(&bytes).into());
    let (table, mistakes) = DeTable::parse_recoverable(&text);
    let server = table.get_ref().get("server");
    let socket = server.and_then(|server| server.get_ref().get("socket")?.get_ref().as_str());
    // A mistake may have hidden it, and the usual socket could be another daemon's.
    let names_one = |line: &str| line.split('#').next().is_some_and(|code| code.contains("socket"));
    if let Some(mistake) = mistakes.first()
        && socket.is_none()
        && text.lines().any(names_one)
    {
        return Err(format!("{mistake}\ncorrect that, or pass --set server.socket=PATH"));
    }
    Ok(socket.map(|socket| ("server.socket".into(), socket.into())).into_iter().collect())
}

/// `text` as a TOML number, boolean, list or quoted string if it is one, and otherwise as it is.
pub(super) fn parse_value(text: &str) -> Value {
    text.parse::<toml::Value>().map_or(text.into(), |value| serde_json::json!(value))
}

pub(super) fn flatten(tree: Value) -> Entries {
    let Value::Object(table) = tree else { return Vec::new() };
    let leaves = |(name, value): (String, Value)| match value {
        Value::Object(_) => {
            flatten(value).into_iter().map(|(key, leaf)| (format!("{name}.{key}"), leaf)).collect()
        }
        leaf => vec![(name, leaf)],
    };
    table.into_iter().flat_map(leaves).collect()
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| format!("cannot read the config file: {error}"))? as u64 > MAX_BYTES {
        return Err("a config file may be 1 MiB at most; is this the right file?".into());
    }
    Ok(bytes)
}
