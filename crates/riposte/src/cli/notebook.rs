//! `riposte notebook`: shows and erases the lists and the remembered facts.

use std::io::Write;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args, Subcommand};
use riposte_skills::Erase;
use riposte_text::printable;
use serde_json::json;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(super) struct Notebook {
    /// Prints JSON instead of text
    #[arg(long)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Erases a list, a fact, or more
    #[command(group = ArgGroup::new("what").required(true))]
    Erase {
        /// The list with this name
        #[arg(long, group = "what", value_name = "NAME")]
        list: Option<String>,
        /// The fact with this number
        #[arg(long, group = "what", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        fact: Option<u32>,
        /// Every fact
        #[arg(long, group = "what")]
        facts: bool,
        /// Every list and fact
        #[arg(long, group = "what")]
        all: bool,
    },
}

pub(super) fn notebook(args: Notebook) -> Result<()> {
    let notebook = crate::answering::notebook()?;
    if let Some(Command::Erase { list, fact, facts, all }) = args.command {
        let what = match (list, fact) {
            (Some(name), _) => Erase::List(name),
            (_, Some(number)) => Erase::Fact(number as usize - 1),
            _ if facts => Erase::Facts,
            _ => Erase::All,
        };
        let found = notebook.erase(what)?;
        ensure!(
            found || facts || all,
            "there is no such list or fact; `riposte notebook` shows them"
        );
        return Ok(());
    }
    let contents = notebook.read()?;
    let mut out = std::io::stdout();
    if args.json {
        return Ok(writeln!(out, "{}", json!({"lists": contents.lists, "facts": contents.facts}))?);
    }
    if contents.lists.is_empty() && contents.facts.is_empty() {
        tracing::info!("the notebook is empty");
    }
    for (name, items) in &contents.lists {
        writeln!(out, "list {}: {}", printable(name), printable(&items.join(", ")))?;
    }
    for (number, fact) in (1..).zip(&contents.facts) {
        writeln!(out, "fact {number}: {}", printable(fact))?;
    }
    Ok(())
}
