//! Kokoro, voices by name and `riposte voices`, against a hub on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::Command;

use riposte_testkit::{kokoro_voice, model_file};
use serde_json::json;

use crate::harness::{Home, assert_has_all, refusal, succeeded};
use crate::selection::stock;

const GERMAN: &str =
    "/rhasspy/piper-voices/resolve/main/de/de_DE/thorsten/medium/de_DE-thorsten-medium";

/// A hub that has the files whose paths end so. As on the real one, JSON has no SHA-256.
fn hub(files: Vec<(String, PathBuf)>) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let path = request[0].split(' ').nth(1).unwrap();
            let Some((_, file)) = files.iter().find(|(end, _)| path.ends_with(end)) else {
                _ = stream
                    .write_all(b"HTTP/1.1 404 -\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
                continue;
            };
            let body = std::fs::read(file).unwrap();
            let digest = succeeded(Command::new("sha256sum").arg(file).output().unwrap()).0;
            let etag = &digest[..if path.ends_with(".json") { 40 } else { 64 }];
            let head = format!("etag: \"{etag}\"\r\ncontent-length: {}", body.len());
            _ = write!(stream, "HTTP/1.1 200 -\r\nconnection: close\r\n{head}\r\n\r\n");
            if request[0].starts_with("GET") {
                _ = stream.write_all(&body);
            }
        }
    });
    address
}

/// Its German voice is the English one with German phonemes.
fn hub_with_german(home: &Home) -> SocketAddr {
    let voice = model_file("en_US-ljspeech-medium", "voice.onnx");
    let json = std::fs::read(voice.with_added_extension("json")).unwrap();
    let mut config: serde_json::Value = serde_json::from_slice(&json).unwrap();
    config["espeak"]["voice"] = "de".into();
    home.write("de.json", config.to_string().as_bytes());
    let entry =
        |name, speakers| format!(r#""{name}": {{"key": "{name}", "num_speakers": {speakers}}}"#);
    let entries = [("de_DE-mls-medium", 236), ("de_DE-thorsten-medium", 1), ("da_DK-ida-low", 1)];
    let index = format!("{{{}}}", entries.map(|(name, speakers)| entry(name, speakers)).join(","));
    home.write("index.json", index.as_bytes());
    hub(vec![
        (format!("{GERMAN}.onnx"), voice),
        (format!("{GERMAN}.onnx.json"), home.path("de.json")),
        ("/voices.json".into(), home.path("index.json")),
    ])
}

#[test]
fn a_kokoro_voice_is_fetched_by_name_and_is_understood() {
    let home = Home::with("[tts]\nvoice = \"af_heart\"");
    stock(&home, &["onnxruntime", "kokoro-82m"]);
    let hub = hub(vec![("/voices/af_heart.bin".into(), kokoro_voice("af_heart"))]);
    let run = |args: &[&str]| home.command_with_hub(hub, args).output().unwrap();
    succeeded(run(&["say", "The capital of France is Paris.", "--output", "out.wav"]));
    let heard = home.ok(&["transcribe", "out.wav"]);
    assert_eq!(crate::harness::plain(&heard), "the capital of france is paris");

    let listing = succeeded(run(&["voices"])).0;
    let state = |name: &str| listing.lines().find(|line| line.starts_with(name)).unwrap();
    assert!(state("af_heart").ends_with("in use") && state("bf_emma").ends_with('-'), "{listing}");
    assert_has_all(&refusal(run(&["voices", "--play", "bf_emma", "--output", "x.wav"])), &["404"]);
    let unknown = run(&["voices", "--play", "kokoro-82m", "--output", "x.wav"]);
    assert_has_all(&refusal(unknown), &["riposte voices"]);
}

#[test]
fn a_language_gets_a_voice_from_the_hub_or_else_espeak() {
    let home = Home::new();
    stock(&home, &["onnxruntime", "en_US-ljspeech-medium"]);
    let hub = hub_with_german(&home);
    let say = |language: &str| {
        let language = format!("language={language}");
        let args =
            ["--profile", "lite", "--set", &language, "say", "1, 2, 3.", "--output", "out.wav"];
        succeeded(home.command_with_hub(hub, &args).output().unwrap()).1
    };
    let log = say("de");
    assert!(log.contains("thorsten/medium/MODEL_CARD") && !log.contains("robotic"), "{log}");
    assert_has_all(&say("fr"), &["fr_FR-siwis-medium", "robotic"]);
    assert!(!home.replies().is_empty());
}

#[test]
fn the_hubs_voices_are_listed_by_language_and_played_by_name() {
    let home = Home::new();
    stock(&home, &["onnxruntime"]);
    let hub = hub_with_german(&home);
    let run = |args: &[&str]| home.command_with_hub(hub, args).output().unwrap();
    succeeded(run(&["voices", "--play", "de_DE-thorsten-medium", "--output", "out.wav"]));
    assert!(home.replies().len() > 22_050);
    let listing = succeeded(run(&["voices", "de"])).0;
    assert_has_all(&listing, &["236 speakers", "installed"]);
    assert!(!listing.contains("da_DK") && !listing.contains("af_heart"), "{listing}");
    assert_has_all(&refusal(run(&["voices", "German"])), &["such as de"]);
    assert_has_all(&succeeded(run(&["models", "verify"])).0, &["de_DE-thorsten-medium: ok"]);
}

#[test]
fn auto_speaks_with_kokoro_only_beside_the_pair_that_it_passed_with() {
    let home = Home::new();
    let models = ["whisper-base", "smollm2-135m", "en_US-ljspeech-medium", "kokoro-82m"];
    stock(&home, &[&["onnxruntime"], &models[..]].concat());
    let hub = hub(vec![("/voices/af_heart.bin".into(), kokoro_voice("af_heart"))]);
    let run = |args: &[&str]| {
        let args = [&["--profile", "auto", "--set", "threads=2"], args].concat();
        succeeded(home.command_with_hub(hub, &args).output().unwrap()).0
    };
    run(&["models", "pull", "af_heart"]);
    // The trial's outcome depends on this machine's speed, so it is given.
    let voice_after = |verdict: serde_json::Value, more: &[&str]| {
        let models = json!({ "whisper-base+smollm2-135m+kokoro-82m": verdict });
        let setup = "2 threads, gpu false, ShortWindow";
        let stored = json!({ "version": 1, "setup": setup, "models": models });
        home.write("state/riposte/model-verdicts.json", stored.to_string().as_bytes());
        let listing = run(&[more, &["models", "list"]].concat());
        listing.trim_end().rsplit(' ').next().unwrap().to_owned()
    };
    assert_eq!(voice_after(json!("passed"), &[]), "af_heart");
    assert!(
        run(&["voices"]).lines().any(|it| it.starts_with("af_heart") && it.ends_with("in use"))
    );
    assert_eq!(voice_after(json!({ "failed": "slow" }), &[]), "en_US-ljspeech-medium");
    for other in ["stt.model=whisper-small", "language=de"] {
        assert_eq!(voice_after(json!("passed"), &["--set", other]), "en_US-ljspeech-medium");
    }
}
