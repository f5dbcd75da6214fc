//! The commands besides `run`, and what they do with bad input.

use riposte_testkit::{model_file, silence};

use crate::harness::{CONFIG_FILE, FRANCE, Home, assert_has_all, plain, refusal, speech};

#[test]
fn demo_without_a_speaker_saves_the_answer_and_overwrites_nothing() {
    let home = Home::new();
    home.write("riposte-demo.wav", b"mine");
    let shown = home.ok(&["demo"]);
    assert_has_all(&shown, &["Paris", "reply gap", "first token"]);
    home.assert_names_paris("riposte-demo-2.wav");
    assert_eq!(std::fs::read(home.path("riposte-demo.wav")).unwrap(), b"mine");
}

#[test]
fn transcribe_keeps_one_line_for_each_file() {
    let home = Home::new();
    home.record("quiet.wav", &silence(3.0));
    home.write("broken.wav", b"not audio");
    home.ok(&["say", "**Good** morning, everyone 😀", "--output", "said.wav"]);
    let output =
        home.command(&["transcribe", "quiet.wav", "broken.wav", "said.wav"]).output().unwrap();
    let lines: Vec<String> = String::from_utf8_lossy(&output.stdout).lines().map(plain).collect();
    assert_eq!(lines, ["", "", "good morning everyone"]);
    assert!(refusal(output).contains("broken.wav"));
}

#[test]
fn ask_prints_the_answer() {
    assert!(Home::new().ok(&["ask", "What is the capital of Italy?"]).contains("Rome"));
}

#[test]
fn bench_scores_a_manifest_and_draws_it() {
    let home = Home::new();
    home.record("set/a.wav", &speech(FRANCE));
    home.record("set/b.wav", &silence(0.5));
    home.write(
        "set/list.tsv",
        b"\xEF\xBB\xBFfile\ttranscript\r\na.wav\tWhat is the capital of France\r\n\r\nb.wav\t\r\n",
    );
    let printed = home.ok(&["bench", "set/list.tsv", "--turns", "2", "--json", "--svg", "charts"]);
    let report: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!([&report["turns"], &report["unanswered"], &report["cut_offs"]], [2, 1, 0]);
    assert_eq!(report["word_error_rate"], 0.0);
    let chart = home.read("charts/stages.svg");
    assert!(chart.contains(&format!("gap {} ms", report["gap"]["p50_ms"].as_f64().unwrap())));
    assert!(home.path("charts/cut-offs.svg").exists());
}

#[test]
fn missing_runtime_hang_a_missing_or_false_library_is_one_clear_error() {
    let home = Home::new();
    home.write("false.so", b"not a library");
    for library in ["missing.so", "false.so"] {
        let message = home.refused(&["demo", "--set", &format!("models.onnxruntime={library}")]);
        assert_has_all(&message, &[library, "riposte models pull onnxruntime"]);
        assert_eq!(message.lines().count(), 1, "{message}");
    }
}

#[test]
fn a_truncated_model_is_one_clear_error_at_every_stage() {
    let home = Home::new();
    let voice_config =
        std::fs::read(model_file("en_US-ljspeech-medium", "voice.onnx.json")).unwrap();
    home.write("voice.onnx.json", &voice_config);
    for (key, id, file) in [
        ("stt.model", "whisper-base", "model.bin"),
        ("llm.model", "smollm2-135m", "model.gguf"),
        ("tts.voice", "en_US-ljspeech-medium", "voice.onnx"),
    ] {
        home.write(file, &std::fs::read(model_file(id, file)).unwrap()[..5_000_000]);
        let message =
            home.refused(&["demo", "--set", "log.level=warn", "--set", &format!("{key}={file}")]);
        assert!(message.contains(file) && message.lines().count() == 1, "{message}");
    }
}

#[test]
fn a_run_that_cannot_start_leaves_existing_files_alone() {
    let home = Home::new();
    home.record("in.wav", &silence(0.1));
    home.write("keep.wav", b"mine");
    for events in ["absent/events.jsonl", "./keep.wav"] {
        home.refused(&["run", "--input", "in.wav", "--output", "keep.wav", "--events", events]);
        assert_eq!(std::fs::read(home.path("keep.wav")).unwrap(), b"mine");
    }
}

#[test]
fn mistakes_on_the_command_line_are_named() {
    let home = Home::new();
    home.record("in.wav", &silence(0.1));
    home.write("stick/models/bundle.json", b"{}");
    for (args, expected) in [
        (&["--set", "llm.sytem_prompt=x", "stats"][..], "did you mean `llm.system_prompt`"),
        (&["--set", "threads", "stats"], "KEY=VALUE"),
        (&["--config", "absent.toml", "stats"], "absent.toml"),
        (&["--set", "llm.model=whisper-base", "ask", "Hi"], "riposte models list"),
        (&["--set", "llm.model=nonesuch", "ask", "Hi"], "neither a model nor a file"),
        (&["--set", "tts.voice=bf_ema", "say", "Hi", "--output", "out.wav"], "mean `bf_emma`?"),
        (&["run", "--input", "in.wav", "--output", "./in.wav"], "would be lost"),
        (&["say", "***", "--output", "out.wav"], "no words"),
        (&["bench", "in.wav"], "tab-separated"),
        (&["--set", "documents.dir=nope", "--set", "llm.model=x", "ask", "Hi"], "documents.dir"),
        (&["models", "import", "stick"], "import the bundle stick/models"),
    ] {
        let message = home.refused(args);
        assert!(message.contains(expected), "{args:?}: {message}");
    }
}

#[test]
fn a_first_sentence_that_sounds_like_thank_you_does_not_end_the_transcript() {
    let home = Home::new();
    let request = speech("Think carefully. If I have five apples and eat two, how many are left?");
    home.record("in.wav", &[silence(0.5), request, silence(0.5)].concat());
    let heard = home.ok(&["transcribe", "in.wav"]);
    assert!(heard.contains("how many"), "{heard}");
}

#[test]
fn every_set_counts_wherever_it_stands_and_the_last_wins() {
    let home = Home::new();
    for place in [0, 2, 3] {
        let mut args = vec!["--set", "language=en", "models", "list", "--set", "gpu=false"];
        args.splice(place..place, ["--set", "bogus=1"]);
        assert!(home.refused(&args).contains("bogus"), "{args:?}");
    }
    let [empty, store] = [home.path("empty"), riposte_testkit::model_store()]
        .map(|folder| format!("models.dir={}", folder.display()));
    assert!(home.ok(&["--set", &empty, "models", "list", "--set", &store]).contains("installed"));
    assert!(!home.ok(&["--set", &store, "models", "list", "--set", &empty]).contains("installed"));
}

#[test]
fn a_config_file_that_cannot_be_reached_does_not_pass_for_the_defaults() {
    let home = Home::new();
    let file = home.path(CONFIG_FILE);
    std::fs::remove_file(&file).unwrap();
    home.ok(&["models", "list"]);
    std::os::unix::fs::symlink("on-a-disk-that-is-gone.toml", &file).unwrap();
    assert!(home.refused(&["models", "list"]).contains("config.toml"));
}
