//! `riposte service`: has the user's service manager start the daemon at each login.

mod job;
mod launchd;
mod systemd;

use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use riposte_text::printable;

use super::args::Cli;
use job::Job;

/// Near the top of each file that may be replaced or removed.
const MARK: &str = "Written by `riposte service install`";

#[derive(clap::Args)]
pub(super) struct Service {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Starts Riposte now and at each login, with this command's --config, --profile and --set
    Install {
        /// What it wakes at; may be repeated [default: the config's wake.phrase, or "computer"]
        #[arg(long, value_name = "PHRASE")]
        wake: Vec<String>,
    },
    /// Stops the service and removes it, leaving the config, models and timers
    Uninstall,
}

/// systemd or launchd.
trait Manager {
    /// Where the service's definition goes.
    fn file(&self) -> Result<PathBuf>;

    fn define(&self, job: &Job) -> Result<String>;

    /// Fails if there is no manager to talk to.
    fn reach(&self) -> Result<()>;

    /// Also replaces a daemon that was started from an earlier definition.
    fn start(&self, file: &Path) -> Result<()>;

    /// Stops the service, has `remove` delete its definition, and forgets it.
    fn retire(&self, remove: &dyn Fn() -> Result<()>) -> Result<()>;

    /// The command that follows its log.
    fn log(&self) -> &'static str;
}

pub(super) fn service(cli: &Cli, args: &Service) -> Result<()> {
    let manager: &dyn Manager =
        if cfg!(target_os = "macos") { &launchd::Launchd } else { &systemd::Systemd };
    let outcome = match &args.verb {
        Verb::Install { wake } => install(manager, &Job::new(cli, wake)?)?,
        Verb::Uninstall => uninstall(manager)?,
    };
    for line in outcome {
        writeln!(std::io::stdout(), "{}", printable(&line))?;
    }
    Ok(())
}

fn install(manager: &dyn Manager, job: &Job) -> Result<Vec<String>> {
    let file = manager.file()?;
    let definition = manager.define(job)?;
    is_installed(&file)?;
    manager.reach()?;
    // The manager may run as another user, whatever our umask is.
    riposte_os::file::write_public(&file, definition.as_bytes())
        .and_then(|()| std::fs::set_permissions(&file, PermissionsExt::from_mode(0o644)))
        .with_context(|| format!("cannot write {}", file.display()))?;
    manager.start(&file).with_context(|| {
        format!("{} is written but not started; try again, or uninstall it", file.display())
    })?;
    Ok(vec![
        format!("wrote {}", file.display()),
        format!("Riposte is starting, and will at each login. {}", job.how_to_talk()),
        format!("`riposte ctl status` says when it is ready, and `{}` what it does", manager.log()),
    ])
}

fn uninstall(manager: &dyn Manager) -> Result<Vec<String>> {
    let file = manager.file()?;
    if !is_installed(&file)? {
        return Ok(vec![format!("nothing to remove: there is no {}", file.display())]);
    }
    manager.reach()?;
    let cannot = || format!("cannot remove {}", file.display());
    manager.retire(&|| std::fs::remove_file(&file).with_context(cannot))?;
    Ok(vec![format!("stopped Riposte and removed {}", file.display())])
}

/// Anybody else's file or link in that place is an error.
fn is_installed(file: &Path) -> Result<bool> {
    let cannot = || format!("cannot read {}", file.display());
    let found = match file.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        found => found.with_context(cannot)?,
    };
    let text = if found.is_file() { std::fs::read(file).with_context(cannot)? } else { Vec::new() };
    ensure!(
        String::from_utf8_lossy(&text).lines().take(2).any(|line| line.contains(MARK)),
        "{} is not one that Riposte wrote, so it is left alone; move it away and try again",
        file.display()
    );
    Ok(true)
}

/// Runs a manager's own tool, and makes its complaint the error.
fn call(program: &str, args: &[&str]) -> Result<()> {
    let output = Command::new(program).args(args).stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("cannot run {program}"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        bail!("`{program} {}` failed: {}", args.join(" "), complaint.trim());
    }
    Ok(())
}
