//! Echo, interruptions, wake phrases and the buttons, on the real models.

use riposte_testkit::silence;
use serde_json::Value;

use crate::daemon::Daemon;
use crate::harness::{Home, speech, texts, wait_until};

const FRANCE: &str = "What is the capital of France?";

fn count(home: &Home, kind: &str) -> usize {
    home.events().iter().filter(|event| event["type"] == kind).count()
}

#[test]
fn hears_itself_not_in_a_simulated_room_from_the_first_reply_on() {
    let report = Home::new().ok(&["bench", "--turns", "2", "--echo", "-10", "--json"]);
    let report: Value = serde_json::from_str(&report).unwrap();
    for figure in ["unanswered", "false_turns", "false_pauses"] {
        assert_eq!(report[figure], 0, "{report}");
    }
}

#[test]
fn gap_after_wake_word_only_what_starts_with_a_phrase_is_heard() {
    let audio = [
        silence(0.5),
        speech("The computer is on the kitchen table."),
        silence(1.5),
        speech("Computer"),
        speech("name three rivers."),
        silence(0.5),
    ];
    let phrases = r#"wake.phrase=["jarvis", "computer"]"#;
    let home = Home::new();
    let events = home.converse(&audio.concat(), &["--set", phrases]);
    assert_eq!(texts(&events, "transcript").join("|").replace('3', "three"), "name three rivers");
    assert_eq!((&events[1]["type"], &events[1]["phrase"]), (&"woke".into(), &"computer".into()));
    assert!(!format!("{events:?}").contains("kitchen"));
}

#[test]
fn a_service_awaits_its_phrase_with_a_cue() {
    let audio = [silence(0.5), speech(FRANCE), silence(1.0), speech("Computer."), silence(3.0)];
    let home = Home::new();
    home.converse(&audio.concat(), &["--service", "--set", "wake.cue=true"]);
    assert_eq!((count(&home, "woke"), count(&home, "transcript")), (1, 0));
    let mut file = riposte_audio::AudioFile::open(&home.path("out.wav")).unwrap();
    let mut output = Vec::new();
    while file.read(&mut output).unwrap() {}
    let audible = output.iter().filter(|sample| sample.abs() > 0.01).count();
    assert!((1000..3000).contains(&audible), "{audible}");
}

#[test]
fn an_interruption_is_answered_and_the_reply_is_not_finished() {
    let (home, mut daemon) = Daemon::start(&[
        "--set",
        "llm.system_prompt=Explain things fully.",
        "--set",
        "turn.resume_window_ms=0",
    ]);
    daemon.room.say(&[silence(0.7), speech("Tell me about the history of Rome.")].concat());
    home.await_event("reply_started");
    daemon.ask(&home, FRANCE, 2);
    daemon.stop("TERM");
    assert_eq!(texts(&home.events(), "transcript")[1..], ["what is the capital of france"]);
    assert_eq!(count(&home, "interrupted"), 1);
}

#[test]
fn stop_stops_a_reply_that_has_that_word_in_it() {
    let (home, mut daemon) = Daemon::start(&["--set", "audio.echo=off"]);
    let text = "The bus stop is next to the stop sign, so stop there. ".repeat(6);
    let mut saying = home.command(&["ctl", "say", &text]).spawn().unwrap();
    home.await_event("reply_text");
    daemon.room.say(&[silence(1.5), speech("Stop."), silence(0.5)].concat());
    home.await_event("reply_finished");
    saying.wait().unwrap();
    daemon.stop("TERM");
    assert_eq!((count(&home, "interrupted"), count(&home, "reply_resumed")), (1, 0));
    assert_eq!(count(&home, "reply_started"), 0);
}

#[test]
fn signals_work_the_button_and_idle_streams_are_closed() {
    let (home, mut daemon) =
        Daemon::start(&["--set", "mode=push-to-talk", "--set", "audio.release_after_s=1"]);
    daemon.room.say(&[silence(0.7), speech("Is anybody there?"), silence(0.5)].concat());
    daemon.signal("USR2");
    home.await_event("muted");
    wait_until("both streams to close", || {
        (daemon.room.recording_streams(), daemon.room.playing_streams()) == (0, 0)
    });
    daemon.signal("USR2");
    home.await_event("unmuted");
    daemon.signal("USR1");
    home.await_event("woke");
    daemon.ask(&home, FRANCE, 1);
    home.record("speaker.wav", &daemon.room.recording());
    daemon.stop("TERM");
    assert_eq!(texts(&home.events(), "transcript"), ["what is the capital of france"]);
    home.assert_names_paris("speaker.wav");
}
