//! Wake phrases, the talk button, and forgetting.

use riposte_conversation::{Announcement, Echo, Input, Mode, Policy};

use crate::engines::{STORY, Stage, steady};
use crate::world::{Script, device, ms};

pub fn waking() -> Policy {
    let mode = Mode::Wake { span: ms(1300), follow_up: ms(5000) };
    Policy { mode, listening_cue: true, ..device() }
}

fn called(policy: Policy, request: &str) -> Script {
    Script::new(policy).say(320, 800, "computer").say(800, 1600, request)
}

fn push_to_talk() -> Script {
    Script::new(Policy { mode: Mode::PushToTalk, ..device() })
}

#[test]
fn talk_without_the_phrase_leaves_no_trace_and_is_checked_once() {
    let script = Script::new(waking()).say(320, 5000, "news").say(5100, 9000, "computer");
    let outcome = script.run();
    assert_eq!((outcome.events.len(), outcome.record.passes.len()), (0, 1));
}

#[test]
fn a_follow_up_needs_no_phrase_until_its_window_closes_and_is_marked_as_having_none() {
    let script = called(waking(), "time").say(5000, 5600, "light").say(30_000, 30_600, "news");
    let outcome = script.run();
    assert_eq!(outcome.answered(), ["time", "light"]);
    let marks = outcome.record.requests.iter().map(|it| (it.message.as_str(), it.is_unaddressed));
    assert_eq!(marks.collect::<Vec<_>>(), [("time", false), ("light", true)]);
    assert_eq!(outcome.times("Slept"), [outcome.times("ReplyFinished")[1] + 5000]);
}

#[test]
fn the_phrase_or_the_button_addresses_a_turn_in_the_follow_up_window() {
    let again = called(waking(), "time").say(5000, 5400, "computer").say(5400, 6000, "light");
    let pressed = called(waking(), "time").at(4500, Input::Press).at(4600, Input::Release);
    let cut_off = called(waking(), "story").say(2100, 2800, "light");
    for script in [again, pressed.say(5000, 5600, "light"), cut_off] {
        assert!(script.run().record.requests.iter().all(|request| !request.is_unaddressed));
    }
}

#[test]
fn the_phrase_alone_awaits_a_request_from_the_same_distance() {
    let alone = || Script::new(waking()).say(320, 800, "computer");
    let outcome = alone().say_far_off(2000, 3500, "news").say(4500, 5000, "time").run();
    assert_eq!((outcome.answered(), outcome.cues), (vec!["time"], 1));
    assert!(!outcome.record.requests[0].is_unaddressed);
    let slept = alone().run().times("Slept");
    assert_eq!(alone().say(4000, 4200, "[cough]").run().times("Slept"), slept);
}

#[test]
fn a_slow_verdict_on_other_talk_does_not_hide_the_phrase_after_it() {
    let script = Script::new(waking()).say(320, 800, "news").say(1200, 1700, "computer");
    let slow = |stage| if stage == Stage::Recognize { 800 } else { steady(stage) };
    assert_eq!(script.say(1700, 3000, "time").delays(slow).run().answered(), ["time"]);
}

#[test]
fn a_nearer_voice_is_checked_though_a_television_never_pauses() {
    let script = Script::new(waking()).say(9000, 9500, "computer").say(9500, 10_500, "time");
    let script = script.say_far_off(320, 20_000, "news");
    assert_eq!(script.run().answered(), ["time"]);
}

#[test]
fn an_announcement_lets_only_a_bare_stop_past_the_phrase() {
    let ring = Input::Ring(Announcement { text: STORY.join(" "), ..Announcement::default() });
    let script = Script::new(waking()).at(8, ring).say(200, 500, "what").say(1000, 1300, "stop");
    let outcome = script.say(1600, 2100, "time").run();
    assert_eq!(outcome.counts(["SpeechStarted", "ReplyPaused", "Interrupted"]), [1, 0, 1]);
    assert_eq!((outcome.dismissals, outcome.answered().len()), (1, 0));
}

#[test]
fn its_own_voice_does_not_wake_it() {
    let script = called(Policy { echo: Echo::Cancelled, ..waking() }, "a computer");
    let outcome = script.say(2500, 2750, "computer").run();
    assert_eq!((outcome.answered(), outcome.counts(["Woke"])), (vec!["a computer"], [1]));
}

#[test]
fn a_held_button_outlasts_any_pause_and_only_what_it_covers_is_heard() {
    let script = push_to_talk().say(320, 900, "news").say(2100, 3000, "set").say(6000, 6500, "ten");
    let outcome =
        script.at(2000, Input::Press).at(6904, Input::Release).say(7200, 7600, "news").run();
    assert_eq!((outcome.answered(), outcome.first_play()), (vec!["set ten"], 6904));
    assert_eq!(outcome.counts(["ReplyPaused"]), [0]);
}

#[test]
fn a_button_let_go_on_the_last_syllable_does_not_repeat_the_request() {
    let script = Script::new(device()).at(8, Input::Press).say(640, 1100, "light");
    assert_eq!(script.at(1000, Input::Release).run().actions(), ["light"]);
}

#[test]
fn a_tap_takes_one_request_and_stops_a_reply() {
    let mut script = push_to_talk().say(1000, 2000, "story").say(4000, 5000, "time");
    for at in [8, 3000] {
        script = script.at(at, Input::Press).at(at + 100, Input::Release);
    }
    let outcome = script.say(9000, 10_000, "news").run();
    assert_eq!(
        (outcome.answered(), outcome.times("Interrupted")),
        (vec!["story", "time"], vec![3000])
    );
}

#[test]
fn the_history_is_forgotten_once_after_each_long_silence() {
    let script = Script::new(Policy { forget_after: Some(ms(10_000)), ..device() });
    let outcome =
        script.say(320, 1024, "one").say(9000, 9600, "two").say(40_000, 40_600, "three").run();
    let ends = outcome.times("ReplyFinished");
    assert_eq!(outcome.record.forgotten, [ends[1] + 10_000, ends[2] + 10_000]);
}
