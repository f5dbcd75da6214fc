//! Replies that think or run a tool, each of which takes three seconds.

use riposte_conversation::{Announcement, Input, Policy};

use crate::world::{Script, device, ms};

fn asking(request: &str) -> Script {
    Script::new(Policy { working_after: Some(ms(800)), ..device() }).say(320, 1024, request)
}

#[test]
fn a_late_reply_is_said_to_be_coming_once_and_never_over_the_user() {
    assert_eq!(asking("think").run().times("Working"), [1024 + 800]);
    assert_eq!(asking("light").run().times("Working"), [1024 + 800]);
    assert_eq!(asking("hello").run().times("Working"), [0; 0]);
    let working = asking("think").say(1500, 3008, "hard").run().times("Working");
    assert!(matches!(working[..], [at] if at >= 3008 + 800), "{working:?}");
}

#[test]
fn a_quick_request_overtakes_a_slow_one_whose_answer_follows_introduced() {
    for (request, answer) in [("think", "Heard think."), ("light", "Done.")] {
        let outcome = asking(request).say(2500, 2900, "time").run();
        assert_eq!(outcome.answered(), ["time", request]);
        assert_eq!(outcome.replies()[1], format!("Introduction. {answer}"));
        assert_eq!(outcome.counts(["Interrupted"]), [0]);
    }
}

#[test]
fn stop_cancels_a_slow_answer_and_a_cough_does_not() {
    let coughing = || asking("think").say(2200, 2400, "[cough]");
    assert_eq!(coughing().run().replies(), ["Heard think."]);
    let outcome = coughing().say(3200, 3500, "stop").run();
    assert_eq!((outcome.replies(), outcome.plays.len()), (vec![""], 0));
}

#[test]
fn a_tool_waits_until_no_speech_can_join_its_turn_and_never_runs_again() {
    assert_eq!(asking("light").run().record.actions, [("light".into(), 1024 + 360 + 504)]);
    assert_eq!(asking("light").say(1700, 2500, "off").run().actions(), ["light off"]);
    for sound in ["off", "[cough]", "okay"] {
        assert_eq!(asking("light").say(1950, 2500, sound).run().actions(), ["light"]);
    }
}

#[test]
fn dictation_gets_the_longest_silence() {
    assert_eq!(asking("note").run().record.actions, [("note".into(), 1024 + 1400)]);
    assert_eq!(asking("note").say(2200, 2800, "on Friday").run().actions(), ["note on Friday"]);
}

#[test]
fn an_announcement_does_not_wait_for_a_reply_that_is_still_thinking() {
    let ring = Input::Ring(Announcement { text: "Ring.".into(), ..Announcement::default() });
    let outcome = asking("think").at(2504, ring).run();
    assert_eq!(outcome.times("Announcement"), [2504]);
    assert_eq!(outcome.replies(), ["Ring.", "Introduction. Heard think."]);
}
