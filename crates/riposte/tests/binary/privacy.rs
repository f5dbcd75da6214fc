//! What a conversation leaves behind, whom it calls, and what it can do without.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use riposte_testkit::{silence, wav};
use serde_json::Value;

use crate::daemon::send;
use crate::harness::{Home, speech, succeeded, wait_until};

const FRANCE: &str = "What is the capital of France?";

/// `command`, as the last arguments of `wrapper`.
fn under(wrapper: &[&str], command: &Command) -> Command {
    let mut whole = Command::new(wrapper[0]);
    whole.args(&wrapper[1..]).arg(command.get_program()).args(command.get_args());
    whole.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    whole.current_dir(command.get_current_dir().unwrap()).stdin(Stdio::null());
    whole
}

/// What gives a command namespaces of its own, where the machine allows that. Containers often do not.
fn unshare(flags: &'static str) -> Option<[&'static str; 2]> {
    let works = Command::new("unshare").args([flags, "true"]).output().unwrap().status.success();
    if !works {
        eprintln!("`unshare {flags}` is not allowed here, so this test does without its namespace");
    }
    works.then_some(["unshare", flags])
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] });
    files.filter(|path| path.is_file()).collect()
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn post(address: &str, path: &str, kind: &str, body: &[u8]) -> String {
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\
         Content-Type: {kind}\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), Vec::new());
    stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
    stream.read_to_end(&mut response).unwrap();
    let response = String::from_utf8_lossy(&response).to_lowercase();
    assert!(response.starts_with("http/1.1 200"), "{response}");
    response
}

/// One turn in a Realtime session, from speech to the end of the response.
fn call(address: &str, question: &[f32]) {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let audio = riposte_audio::resample(question, riposte_testkit::RATE, 24_000).unwrap();
    let pcm: Vec<u8> = audio.iter().flat_map(|it| ((it * 32767.0) as i16).to_le_bytes()).collect();
    let stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(std::time::Duration::from_secs(180))).unwrap();
    let mut socket = tungstenite::client(format!("ws://{address}/v1/realtime"), stream).unwrap().0;
    let append = serde_json::json!({"type": "input_audio_buffer.append", "audio": BASE64_STANDARD.encode(pcm)});
    socket.send(append.to_string().into()).unwrap();
    loop {
        let event = socket.read().unwrap().into_data();
        let event: Value = serde_json::from_slice(&event).unwrap_or_default();
        assert_ne!(event["type"], "error", "{event}");
        if event["type"] == "response.done" {
            return;
        }
    }
}

/// `trace` logs all that the other levels do.
#[test]
fn no_file_and_no_line_of_the_fullest_log_holds_words_or_audio() {
    let (home, outside) = (Home::new(), Home::new());
    let question = [silence(0.5), speech(FRANCE), silence(2.5)].concat();
    outside.record("in.wav", &[&question[..], &silence(600.0)].concat());
    fs::create_dir(home.path("tmp")).unwrap();
    let mut command =
        home.command(&["run", "--set", "log.level=trace", "--set", "audio.output=none"]);
    command.args(["--set", "server.listen=127.0.0.1:0", "--set", "queue.max_wait_ms=60000"]);
    command.arg("--input").arg(outside.path("in.wav"));
    command.env("HOME", home.path("")).env("TMPDIR", home.path("tmp"));
    command.env("XDG_CACHE_HOME", home.path("cache"));
    let log = File::create(home.path("log")).unwrap();
    let mut daemon = Running(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap());
    wait_until("a reply", || {
        assert!(
            daemon.0.try_wait().unwrap().is_none(),
            "{:?}",
            fs::read_to_string(home.path("log"))
        );
        home.path("state/riposte/latency.jsonl").exists()
    });
    let size =
        |files: &[PathBuf]| files.iter().map(|file| file.metadata().unwrap().len()).sum::<u64>();
    // Whisper's padding is made at the start, from the program's own phrase.
    let padding = files_in(&home.path("cache"));

    let status: Value = serde_json::from_str(&home.ok(&["ctl", "status", "--json"])).unwrap();
    let address = status["listen"].as_str().unwrap();
    home.ok(&["ctl", "ask", "Where do walruses live? Answer in one word."]);
    call(address, &question);
    let text =
        br#"{"model": "tts-1", "voice": "alloy", "input": "Marmalade.", "response_format": "wav"}"#;
    post(address, "/v1/audio/speech", "application/json", text);
    let part =
        b"--cut\r\nContent-Disposition: form-data; name=\"file\"; filename=\"gherkin.wav\"\r\n\r\n";
    let form = [part, &wav(&question)[..], b"\r\n--cut--\r\n"].concat();
    let heard =
        post(address, "/v1/audio/transcriptions", "multipart/form-data; boundary=cut", &form);
    assert!(heard.contains("capital"), "{heard}");
    send("TERM", &daemon.0);
    assert!(daemon.0.wait().unwrap().success());

    let mut files = files_in(&home.path(""));
    files.retain(|file| !padding.contains(file));
    for file in &files {
        let text = fs::read_to_string(file).unwrap_or_else(|_| panic!("{file:?} is not text"));
        for line in text.to_lowercase().lines() {
            let words = ["capital", "france", "paris", "walrus", "marmalade", "gherkin"];
            assert!(!words.iter().any(|word| line.contains(word)), "{file:?}: {line}");
            assert!(line.len() < 4000, "{file:?} has a line that is long enough to be audio");
        }
    }
    assert!(size(&files) > 5000, "the log is too short to be the fullest");
    assert_eq!(padding.len(), 1, "{padding:?}");
}

#[test]
fn hidden_telemetry_a_bundle_converses_with_no_route_and_calls_nobody() {
    let (maker, kiosk) = (Home::new(), Home::new());
    let stick = kiosk.path("stick");
    let mut export = maker.command(&["models", "export"]);
    succeeded(export.arg(&stick).env("PIP_NO_INDEX", "1").output().unwrap());
    kiosk.record("in.wav", &speech(FRANCE));

    let isolation = unshare("-rn")
        .map(|it| [&it[..], &["sh", "-c", r#"ip link set lo up && exec "$0" "$@""#]].concat());
    let strace =
        ["strace", "-f", "-qq", "--seccomp-bpf", "-A", "-o", "trace", "-v", "-s", "40", "-e"];
    let calls = ["trace=connect,sendto,sendmsg,sendmmsg,bind,execve"];
    let wrapper = [&isolation.unwrap_or_default()[..], &strace, &calls].concat();
    let run = ["run", "--input", "in.wav", "--output", "out.wav", "--events", "events.jsonl"];
    for args in [&["models", "import", "stick"][..], &run] {
        let mut command = kiosk.command(args);
        command.args(["--set", "server.listen=127.0.0.1:0"]);
        command.env("RIPOSTE_MODELS", kiosk.path("store"));
        succeeded(under(&wrapper, &command).env_remove("ORT_DISABLE_TELEMETRY").output().unwrap());
    }
    assert!(kiosk.events().iter().any(|event| event["type"] == "reply_finished"));

    let trace = fs::read_to_string(kiosk.path("trace")).unwrap();
    let addressed: Vec<_> =
        trace.lines().filter(|line| line.contains("sa_family=AF_INET")).collect();
    // The server's own port, which shows that the trace would have caught another.
    assert!(
        matches!(addressed[..], [line] if line.contains(" bind(") && line.contains("127.0.0.1")),
        "{addressed:#?}"
    );
    // A program that it starts inherits the variable, and so shows that it was set.
    let mut helpers = trace.lines().filter(|line| line.contains("/espeak-ng\"")).peekable();
    assert!(
        helpers.peek().is_some() && helpers.all(|line| line.contains("ORT_DISABLE_TELEMETRY=1"))
    );
}

#[test]
fn a_full_disk_does_not_stop_it_talking() {
    let home = Home::new();
    let timer = speech("Set a timer for ten minutes.");
    home.record("in.wav", &[silence(0.5), timer, silence(6.0), speech(FRANCE)].concat());
    fs::create_dir(home.path("full")).unwrap();
    let fill = r#"mount -t tmpfs -o size=4k full full && head -c 4096 /dev/zero >full/filler && exec "$0" "$@" 2>/dev/full"#;
    let wrapper = match unshare("-rm") {
        Some(unshare) => [&unshare[..], &["sh", "-c", fill]].concat(),
        // A limit of no bytes on every file fails each write too, with another error.
        None => vec!["sh", "-c", r#"trap "" XFSZ && ulimit -f 0 && exec "$0" "$@" 2>/dev/full"#],
    };
    let mut command = home.command(&["run", "--input", "in.wav", "--events", "/dev/full"]);
    command.args(["--set", "server.listen=127.0.0.1:0", "--set", "skills.enabled=true"]);
    command.args(["--set", "audio.buffer_ms=100", "--set", "turn.resume_window_ms=0"]);
    for variable in ["XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "TMPDIR"] {
        command.env(variable, home.path("full"));
    }
    let room = riposte_testkit::pulse::PulseServer::start();
    succeeded(under(&wrapper, command.envs(room.env())).output().unwrap());
    home.record("speaker.wav", &room.recording());
    let heard = home.ok(&["transcribe", "speaker.wav"]).to_lowercase();
    assert!(["capital", "france", "paris"].iter().any(|word| heard.contains(word)), "{heard}");
}
