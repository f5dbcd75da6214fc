//! Finds the daemon's socket, even while the config file is broken.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use riposte_server::Client;

use crate::cli::args::Cli;
use crate::cli::{configure, with_flags};
use crate::{Config, paths};

#[derive(Debug, thiserror::Error)]
#[error(
    "no daemon is listening at {}: start one with `riposte run`, or pass the --config that it has",
    .0.display()
)]
pub(super) struct NotRunning(PathBuf);

pub(super) fn connect(cli: &Cli) -> Result<Client> {
    let sockets = match configured(cli)? {
        Some(socket) => vec![socket],
        None => paths::likely_control_sockets()?,
    };
    for socket in &sockets {
        match Client::connect(socket) {
            Ok(client) => return Ok(client),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::ConnectionRefused => {}
                ErrorKind::PermissionDenied => {
                    let socket = socket.display();
                    return Err(anyhow!("{socket} is another user's: run this as that user"));
                }
                _ => return Err(anyhow!("cannot connect to {}: {error}", socket.display())),
            },
        }
    }
    Err(NotRunning(sockets.into_iter().next().unwrap_or_default()).into())
}

fn configured(cli: &Cli) -> Result<Option<PathBuf>> {
    // A wrong flag is still an error.
    let flagged = with_flags(Config::default(), cli)?.keys.server.socket;
    if flagged.is_some() {
        return Ok(flagged);
    }
    configure(cli).map(|config| config.keys.server.socket).or_else(|error| {
        let file = cli.config.clone().map_or_else(paths::config_file, Ok)?;
        let Some(text) = read_start(&file) else { return Err(error) };
        let folder = file.parent().unwrap_or(Path::new(""));
        Ok(salvage(&text).map(|socket| paths::resolve(Path::new(&socket), folder)))
    })
}

fn read_start(file: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(file).ok()?.take(1 << 20).read_to_end(&mut bytes).ok()?;
    riposte_text::decode_file(&bytes).or_else(|| Some(String::from_utf8_lossy(&bytes).into()))
}

/// `server.socket`, from a file of which each line is read by itself under its table's heading.
fn salvage(text: &str) -> Option<String> {
    let mut heading = "";
    text.lines().find_map(|line| {
        if line.trim_start().starts_with('[') {
            heading = line;
        }
        let table: toml::Table = format!("{heading}\n{line}").parse().ok()?;
        let socket = table.get("server")?.get("socket")?.as_str()?;
        (!socket.is_empty()).then(|| socket.to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_socket_is_found_among_broken_lines() {
        for (text, socket) in [
            ("oops\n[server] # here\ntitle = \"open\nsocket = 'a b' # c\n[llm", Some("a b")),
            ("server.socket = \"/a\"\r\n= 3", Some("/a")),
            ("[llm\nx\n[server]\n socket=\"/a\"", Some("/a")),
            ("[server]\n# socket = \"/a\"\n[other]\nsocket = \"/b\"", None),
            ("[server]\nsocket = 3", None),
        ] {
            assert_eq!(salvage(text).as_deref(), socket, "{text}");
        }
    }
}
