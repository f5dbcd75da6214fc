//! The wake phrase, the talk button, muting and forgetting.

use std::time::Duration;

use riposte_pipeline::{Controls, Settings};
use riposte_turn::{Echo, Mode};

use crate::fakes::{STORY, quiet, word};
use crate::script::Step::{Announce, Await, Say, Work};
use crate::script::{converse, settings};

fn waking(follow_up_s: u64) -> Settings {
    let mut settings = settings(200);
    let (span, follow_up) = (Duration::from_millis(800), Duration::from_secs(follow_up_s));
    settings.turn.mode = Mode::Wake { span, follow_up };
    settings
}

fn called(request: &str) -> Vec<f32> {
    [word("computer", 0.3), word(request, 0.8)].concat()
}

#[test]
fn speech_that_did_not_wake_it_leaves_no_trace() {
    let talk = [word("what", 0.4), quiet(0.6), word("time", 1.5), word("computer", 0.4)].concat();
    let outcome = converse(waking(5), [Say(talk), Say(quiet(0.5))]);
    assert_eq!(outcome.events.len(), 1, "only `Ready`: {:?}", outcome.events);
    assert!(outcome.calls.anticipated.is_empty() && outcome.calls.history.is_empty());
}

#[test]
fn gap_after_wake_word_the_phrase_is_removed_and_a_follow_up_needs_none() {
    let steps = [
        Say(called("time")),
        Await("finished"),
        Say(word("story", 0.4)),
        Await("started"),
        Say(word("stop", 0.4)),
        Await("slept"),
        Say(word("set", 0.4)),
    ];
    assert_eq!(converse(waking(3), steps).messages(), ["time", "story"]);
}

#[test]
fn an_announcement_lets_only_a_bare_stop_past_the_wake_phrase() {
    let steps = [
        Announce(STORY),
        Say([quiet(0.5), word("what", 0.4), quiet(0.8), word("stop", 0.4)].concat()),
        Await("ignored"),
        Say(word("time", 0.4)),
    ];
    let outcome = converse(waking(5), steps);
    assert_eq!(outcome.counts(["speech", "paused", "interrupted", "started"]), [1, 0, 1, 0]);
}

#[test]
fn the_phrase_alone_awaits_a_request_from_the_same_distance() {
    let steps = [
        Say(word("computer", 0.4)),
        Await("woke"),
        Say([quiet(1.0), word("television", 1.5), quiet(0.8), word("mute", 0.4)].concat()),
    ];
    let outcome = converse(waking(5), steps);
    assert_eq!((outcome.messages(), outcome.counts(["speech"])), (vec!["mute"], [1]));
}

#[test]
fn wakes_itself_not_even_with_no_canceller() {
    let echo = Say(word("computer", 0.3));
    let steps = [Say(called("ten")), Await("started"), Say(quiet(0.3)), echo, Await("slept")];
    let outcome = converse(Settings { echo: Echo::Cancelled, ..waking(0) }, steps);
    assert_eq!(outcome.calls.history, [("ten".into(), "Say computer.".into())]);
    assert_eq!(outcome.counts(["woke"]), [1]);
}

#[test]
fn push_to_talk_hears_only_what_is_said_with_the_button_down() {
    let mut settings = settings(200);
    settings.turn.mode = Mode::PushToTalk;
    let steps = [
        Say([word("what", 0.4), quiet(0.8)].concat()),
        Work(Controls::press),
        Await("woke"),
        Say([word("set", 0.4), quiet(0.8), word("ten", 0.4), quiet(0.3)].concat()),
        Work(Controls::release),
        Await("started"),
        Say(word("time", 0.4)),
    ];
    let outcome = converse(settings, steps);
    assert_eq!((outcome.messages(), outcome.counts(["paused"])), (vec!["set ten"], [0]));
}

#[test]
fn nothing_is_heard_while_muted() {
    let steps = [
        Work(|controls| controls.set_muted(true)),
        Await("muted"),
        Say(word("what", 0.5)),
        Work(|controls| controls.set_muted(false)),
        Await("unmuted"),
        Say([quiet(0.2), word("time", 0.4)].concat()),
    ];
    assert_eq!(converse(settings(200), steps).messages(), ["time"]);
}

#[test]
fn an_idle_conversation_is_forgotten() {
    let mut settings = settings(200);
    settings.turn.forget_after = Some(Duration::from_millis(100));
    let outcome = converse(settings, [Say(word("what", 0.4)), Await("finished"), Say(quiet(1.0))]);
    assert_eq!(outcome.calls.forgotten, 2, "once when idle, and once at the end");
}
