//! The user unit, which is the packaged one with this program and its flags put in.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::{Job, MARK, Manager, call};
use crate::paths;

const UNIT: &str = "riposte.service";
const PACKAGED: &str = include_str!("../../../../../packaging/systemd/user/riposte.service");

pub(super) struct Systemd;

impl Manager for Systemd {
    fn file(&self) -> Result<PathBuf> {
        let config = paths::config_file()?;
        let config_home = config.ancestors().nth(2).context("there is no config folder")?;
        Ok(config_home.join("systemd/user").join(UNIT))
    }

    fn define(&self, job: &Job) -> Result<String> {
        ensure!(
            !job.program.contains(['"', '\'', '\\']),
            "systemd runs no program with a quote or a backslash in its path; move {} elsewhere",
            job.program
        );
        // Variables are expanded in the arguments, but not in the program's path.
        let command = |command| {
            let arguments = job.arguments(command).map(|word| quoted(&word.replace('$', "$$")));
            [quoted(&job.program)].into_iter().chain(arguments).collect::<Vec<_>>().join(" ")
        };
        let mut lines = vec![
            format!("# {MARK}, which may replace or remove it."),
            "# Make your changes with `systemctl --user edit riposte`.".into(),
        ];
        for line in PACKAGED.lines() {
            if line.starts_with("ExecStart=") {
                let variable = |(name, value): &(&str, String)| {
                    format!("Environment={}", quoted(&format!("{name}={value}")))
                };
                lines.extend(job.environment.iter().map(variable));
                // This key takes no quotes. The slash guards a last space or backslash, and the
                // dash lets the service start after the folder has gone.
                let folder = job.folder.as_ref().map(|folder| folder.replace('%', "%%"));
                lines.extend(folder.map(|folder| format!("WorkingDirectory=-{folder}/")));
                lines.push(format!("ExecStart={}", command(["run", "--service"])));
            } else if line.starts_with("ExecReload=") {
                lines.push(format!("ExecReload={}", command(["ctl", "reload"])));
            } else {
                lines.push(line.into());
            }
        }
        Ok(lines.join("\n") + "\n")
    }

    fn reach(&self) -> Result<()> {
        systemctl(&["show-environment"]).map_err(|error| {
            anyhow!(
                "there is no systemd user manager here ({error:#}). Run this from your own login, \
                 not under sudo or su. With no login, use the system unit in docs/raspberry-pi.md; \
                 with no systemd, have your desktop start `riposte run --service`"
            )
        })
    }

    fn start(&self, _file: &Path) -> Result<()> {
        systemctl(&["daemon-reload"])?;
        systemctl(&["enable", UNIT])?;
        // It is not ready until it has its models, which may take hours.
        systemctl(&["restart", "--no-block", UNIT])
    }

    fn retire(&self, remove: &dyn Fn() -> Result<()>) -> Result<()> {
        systemctl(&["disable", "--now", UNIT])?;
        remove()?;
        systemctl(&["daemon-reload"])
    }

    fn log(&self) -> &'static str {
        "journalctl --user -fu riposte"
    }
}

fn systemctl(args: &[&str]) -> Result<()> {
    call("systemctl", &[&["--user"], args].concat())
}

/// One word, by the rules of systemd.syntax(7).
fn quoted(word: &str) -> String {
    let escaped = word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%");
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=:,".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) { escaped } else { format!("\"{escaped}\"") }
}
