//! `riposte doctor`.

use anyhow::Result;

use super::args::Cli;

#[derive(clap::Args)]
pub(super) struct Doctor {}

pub(super) fn doctor(_cli: &Cli, _args: &Doctor) -> Result<()> {
    Ok(())
}
