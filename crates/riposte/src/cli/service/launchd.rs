//! The launch agent, for macOS. Its calls to `launchctl` have never been run.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Job, Manager, call};

const LABEL: &str = "local.riposte";
const TEMPLATE: &str = include_str!("../../../../../packaging/launchd/local.riposte.plist");

pub(super) struct Launchd;

impl Manager for Launchd {
    fn file(&self) -> Result<PathBuf> {
        Ok(home()?.join(format!("Library/LaunchAgents/{LABEL}.plist")))
    }

    fn define(&self, job: &Job) -> Result<String> {
        let entry = |key: &str, value: &str| format!("<key>{key}</key>{}", string(value));
        let words = [job.program.as_str()].into_iter().chain(job.arguments(["run", "--service"]));
        let words: String = words.map(string).collect();
        let variables: String =
            job.environment.iter().map(|(name, value)| entry(name, value)).collect();
        let log = home()?.join("Library/Logs/riposte.log");
        let mut entries = vec![
            format!("<key>ProgramArguments</key><array>{words}</array>"),
            format!("<key>EnvironmentVariables</key><dict>{variables}</dict>"),
            entry("StandardErrorPath", &log.to_string_lossy()),
        ];
        entries.extend(job.folder.iter().map(|folder| entry("WorkingDirectory", folder)));
        Ok(TEMPLATE.replace("<!-- The command -->", &entries.join("\n  ")))
    }

    fn reach(&self) -> Result<()> {
        call("launchctl", &["print", &domain()?])
            .context("this user has no desktop session; log in at the Mac itself and try again")
    }

    fn start(&self, file: &Path) -> Result<()> {
        stop()?;
        call("launchctl", &["bootstrap", &domain()?, &file.to_string_lossy()])
    }

    fn retire(&self, remove: &dyn Fn() -> Result<()>) -> Result<()> {
        stop()?;
        remove()
    }

    fn log(&self) -> &'static str {
        "tail -f ~/Library/Logs/riposte.log"
    }
}

fn stop() -> Result<()> {
    let agent = format!("{}/{LABEL}", domain()?);
    let is_loaded = call("launchctl", &["print", &agent]).is_ok();
    if is_loaded { call("launchctl", &["bootout", &agent]) } else { Ok(()) }
}

fn home() -> Result<PathBuf> {
    std::env::home_dir().context("there is no home folder: set HOME")
}

fn domain() -> Result<String> {
    Ok(format!("gui/{}", home()?.metadata().context("cannot read the home folder")?.uid()))
}

fn string(text: &str) -> String {
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<string>{escaped}</string>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_agent_is_a_property_list_that_holds_each_word_as_it_was() {
        let job = Job {
            program: "/Apps & <more>/riposte".into(),
            flags: vec!["--set".into(), "server.title=\"]]> é &amp;".into()],
            environment: vec![("PATH", "/a&b".into())],
            folder: Some("/a b".into()),
            wake_phrases: Vec::new(),
        };
        let agent = Launchd.define(&job).unwrap();
        assert!(agent.lines().nth(1).unwrap().contains(super::super::MARK));
        let read =
            "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.argv[1].encode())))";
        let output = std::process::Command::new("python3").args(["-c", read, &agent]).output();
        let agent: serde_json::Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
        let words = serde_json::json!([job.program, "run", "--service", "--set", job.flags[1]]);
        assert_eq!(agent["ProgramArguments"], words);
        assert_eq!(agent["Label"], LABEL);
        assert_eq!(agent["EnvironmentVariables"]["PATH"], "/a&b");
        assert_eq!(agent["WorkingDirectory"], "/a b");
    }
}
