//! `riposte run` on files.

use riposte_testkit::{RATE, pink_noise, silence};

use crate::harness::{Home, speech, texts};

#[test]
fn the_output_is_aligned_with_the_input_and_the_turn_is_logged_without_its_words() {
    let home = Home::new();
    let question = [silence(1.0), speech("What is the capital of France?")].concat();
    let events = home.converse(&question, &[]);
    assert_eq!(texts(&events, "transcript"), ["what is the capital of france"]);
    home.assert_names_paris("out.wav");

    let (mut file, mut output) =
        (riposte_audio::AudioFile::open(&home.path("out.wav")).unwrap(), Vec::new());
    while file.read(&mut output).unwrap() {}
    let first_sound_ms = output.iter().position(|sample| sample.abs() > 0.01).unwrap() as f64
        * 1000.0
        / f64::from(RATE);
    let started = events.iter().find(|event| event["type"] == "reply_started").unwrap();
    let gap_ms = first_sound_ms - question.len() as f64 * 1000.0 / f64::from(RATE);
    assert!(
        (first_sound_ms - started["time_ms"].as_f64().unwrap()).abs() < 100.0,
        "{first_sound_ms} {started}"
    );
    assert!(
        (gap_ms - started["latency"]["gap_ms"].as_f64().unwrap()).abs() < 150.0,
        "{gap_ms} {started}"
    );

    let stats: serde_json::Value = serde_json::from_str(&home.ok(&["stats", "--json"])).unwrap();
    assert_eq!(stats["turns"], 1);
    assert_eq!(stats["gap"]["p50_ms"], started["latency"]["gap_ms"].as_f64().unwrap().round());
    let log =
        std::fs::read_to_string(home.path("state/riposte/latency.jsonl")).unwrap().to_lowercase();
    assert!(!log.contains("france") && !log.contains("paris"));
}

#[test]
fn hallucination_noise_silence_and_noise_are_no_turn_but_a_real_thank_you_is() {
    let audio =
        [silence(10.0), pink_noise(10.0, -35.0), silence(1.0), speech("Thank you."), silence(0.5)]
            .concat();
    let events = Home::new().converse(&audio, &[]);
    assert_eq!(texts(&events, "transcript"), ["thank you"]);
    assert_eq!(texts(&events, "reply_finished").len(), 1);
}

#[test]
fn short_utterance_dropped_a_180_ms_no_is_a_turn() {
    let no = riposte_testkit::lasting(&riposte_testkit::speech("No."), 0.18);
    for engine in ["stt.engine=short-window", "stt.engine=whisper-cpp"] {
        let events = Home::new()
            .converse(&[silence(1.0), no.clone(), silence(1.0)].concat(), &["--set", engine]);
        assert_eq!(texts(&events, "transcript"), ["no"], "{engine}");
    }
}

#[test]
fn first_syllable_clipped_a_soft_first_word_is_heard() {
    let mut words = riposte_testkit::speech("Fifty five.");
    words[..RATE as usize * 150 / 1000].iter_mut().for_each(|sample| *sample *= 0.1);
    let heard = texts(
        &Home::new().converse(&[silence(1.0), words, silence(0.5)].concat(), &[]),
        "transcript",
    );
    assert!(heard == ["55"] || heard == ["fifty five"], "{heard:?}");
}

#[test]
fn cut_off_mid_sentence_a_pause_for_thought_leaves_one_request() {
    let speech = |text| riposte_testkit::speech_in("en-gb", text);
    let audio = [
        silence(0.5),
        speech("Set a timer for"),
        silence(0.9),
        speech("ten minutes."),
        silence(0.5),
    ]
    .concat();
    let heard = texts(&Home::new().converse(&audio, &[]), "transcript");
    assert!(
        matches!(&heard[..], [words] if words.contains("timer") && words.ends_with("minutes")),
        "{heard:?}"
    );
}

#[test]
fn two_ggml_copies_transcription_is_unchanged_by_generation() {
    let (home, mut daemon) = crate::daemon::Daemon::start(&["--set", "stt.engine=whisper-cpp"]);
    for replies in 1..=2 {
        daemon.ask(&home, "What is the capital of France?", replies);
    }
    assert_eq!(texts(&home.events(), "transcript"), ["what is the capital of france"; 2]);
    daemon.stop("TERM");
}
