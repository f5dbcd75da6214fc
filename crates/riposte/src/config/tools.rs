//! The lists of tools, whose entries have keys and complaints of their own.

use std::path::Path;

use riposte_tools::{CommandConfig, McpConfig};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::keys::Tools;

/// Sets `key` if it is one of the lists, and says whether it is. A value is never quoted in an
/// error, as it may hold a server's secrets. `folder` is where a relative path starts.
pub(super) fn assign(
    tools: &mut Tools,
    key: &str,
    value: &Value,
    folder: &Path,
) -> Result<bool, String> {
    match key.splitn(3, '.').collect::<Vec<_>>()[..] {
        ["tools", "command"] => {
            tools.command = entries(key, value, |command: &mut CommandConfig| {
                command.resolve(folder);
                command.check()
            })?;
        }
        ["tools", "mcp"] => {
            tools.mcp = entries(key, value, |server: &mut McpConfig| {
                server.resolve(folder);
                server.check()
            })?;
        }
        ["tools", list @ ("command" | "mcp"), _] => {
            return Err(not_a_list(&format!("tools.{list}")));
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn entries<T: DeserializeOwned, E: ToString>(
    key: &str,
    value: &Value,
    settle: impl Fn(&mut T) -> Result<(), E>,
) -> Result<Vec<T>, String> {
    let read = |(index, entry): (usize, &Value)| {
        let mut entry = T::deserialize(entry).map_err(|error| {
            format!("entry {} of `{key}`: {error}; see docs/tools.md", index + 1)
        })?;
        settle(&mut entry).map_err(|error| error.to_string())?;
        Ok(entry)
    };
    value.as_array().ok_or_else(|| not_a_list(key))?.iter().enumerate().map(read).collect()
}

fn not_a_list(key: &str) -> String {
    format!("`{key}` is a list: start each entry with [[{key}]], in double brackets")
}
