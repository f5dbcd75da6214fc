//! Supervision of the whisper.cpp helper.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use riposte_core::Cancel;
use riposte_stt::{PassRequest, WhisperEngine};
use riposte_stt::{WhisperCpp, find_helper};

use crate::{hear, options, spoken, words};

/// Written by a shell, since a file that this process had open could be busy when it is run.
fn script(folder: &Path, body: &str) -> PathBuf {
    let path = folder.join("helper");
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
    assert!(
        Command::new("sh").args(["-c", write]).arg(&path).arg(body).status().unwrap().success()
    );
    path
}

fn signal(name: &str, target: &str) -> bool {
    let kill = Command::new("sh").args(["-c", r#"kill -s "$0" -- "$1""#, name, target]).output();
    kill.unwrap().status.success()
}

#[test]
fn the_helper_is_replaced_after_a_crash_or_a_hang_and_ends_with_the_engine() {
    let folder = tempfile::tempdir().unwrap();
    let body = format!(r#"echo $$ > "$0.pid"; exec '{}' "$@""#, find_helper().unwrap().display());
    let mut engine = WhisperCpp::load(&options(), &script(folder.path(), &body)).unwrap();
    let pid =
        || std::fs::read_to_string(folder.path().join("helper.pid")).unwrap().trim().to_owned();
    let audio = spoken("Where is the library?");
    assert!(signal("0", &format!("-{}", pid())), "it leads its own group, out of Ctrl-C's reach");

    assert!(signal("KILL", &pid()));
    assert_eq!(words(&hear(&mut engine, &audio)), "where is the library");

    assert!(signal("STOP", &pid()));
    engine.set_time_limit(Duration::from_millis(200));
    let error = engine.transcribe(PassRequest::of(&audio), &Cancel::new()).unwrap_err();
    assert!(error.to_string().contains("took too long"), "{error}");
    assert!(!signal("0", &pid()));

    engine.set_time_limit(Duration::from_secs(600));
    assert_eq!(words(&hear(&mut engine, &audio)), "where is the library");
    drop(engine);
    assert!(!signal("0", &pid()));
}

#[test]
fn a_helper_that_cannot_start_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    let error = |helper: &Path| WhisperCpp::load(&options(), helper).err().unwrap().to_string();
    assert!(error(&folder.path().join("absent")).contains("No such file"));
    assert!(error(&script(folder.path(), "echo no libgomp >&2; exit 127")).contains("no libgomp"));
    assert!(error(&script(folder.path(), "ulimit -c 0; kill -s ILL $$")).contains("another CPU"));
    assert!(error(&script(folder.path(), "echo not a reply")).contains("reinstall"));
}
