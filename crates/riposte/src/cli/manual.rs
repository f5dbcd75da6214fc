//! `riposte manual`: the man pages and shell completions that a package installs.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use super::args::Cli;

/// Where each shell looks, under a `share` folder.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/riposte"),
    (Shell::Fish, "fish/vendor_completions.d/riposte.fish"),
    (Shell::Zsh, "zsh/site-functions/_riposte"),
];

#[derive(clap::Args)]
pub(super) struct Manual {
    /// The `share` folder to write them under, such as ~/.local/share
    folder: PathBuf,
}

pub(super) fn manual(Manual { folder }: &Manual) -> Result<()> {
    let write = || {
        let pages = folder.join("man/man1");
        fs::create_dir_all(&pages)?;
        clap_mangen::generate_to(Cli::command(), pages)?;
        for (shell, name) in COMPLETIONS {
            let path = folder.join(name);
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "riposte", &mut script);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, script)?;
        }
        std::io::Result::Ok(())
    };
    write().with_context(|| format!("cannot write under {}", folder.display()))
}
