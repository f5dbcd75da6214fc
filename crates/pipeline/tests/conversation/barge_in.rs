//! Sounds over a reply: the user's, and the assistant's own.

use std::time::Duration;

use riposte_pipeline::Settings;
use riposte_turn::Echo;

use crate::fakes::{REPLY_SECONDS, STORY, quiet, word};
use crate::script::Step::{Await, Say};
use crate::script::{Outcome, converse, settings};

/// Asks for the story, and makes a `sound` in the middle of its second sentence.
fn over_the_story(echo: Echo, sound: Vec<f32>) -> Outcome {
    let mut settings = Settings { echo, ..settings(200) };
    settings.turn.resume_window = Duration::ZERO;
    let wait = Say(quiet(1.4 * REPLY_SECONDS));
    converse(
        settings,
        [Say(word("story", 0.4)), Await("started"), wait, Say(sound), Say(quiet(0.2))],
    )
}

#[test]
fn history_after_barge_in_holds_what_was_heard_and_the_interruption_is_answered() {
    let outcome = over_the_story(Echo::Cancelled, [word("what", 0.3), word("time", 0.6)].concat());
    assert_eq!(outcome.messages(), ["story", "what time"]);
    let heard = &outcome.calls.history[0].1;
    assert!(heard.starts_with("Once an assistant woke.") && !heard.contains("Last"), "{heard}");
    assert_eq!(outcome.counts(["paused", "interrupted", "finished"]), [1, 1, 2]);
}

#[test]
fn false_interruption_a_murmur_a_cough_or_an_echo_lets_the_reply_resume() {
    for sound in ["mhm", "[cough]", "assistant"] {
        let outcome = over_the_story(Echo::Cancelled, word(sound, 0.3));
        assert_eq!(outcome.calls.history, [("story".into(), STORY.into())], "{sound}");
        assert_eq!(outcome.counts(["speech", "paused", "resumed", "interrupted"]), [1, 1, 1, 0]);
    }
}

#[test]
fn stop_ends_the_reply_and_gets_no_answer() {
    let outcome = over_the_story(Echo::Cancelled, word("stop", 0.3));
    assert_eq!(outcome.messages(), ["story"]);
    assert_eq!(outcome.counts(["started", "interrupted", "resumed"]), [1, 1, 0]);
}

#[test]
fn half_duplex_hears_nothing_during_a_reply() {
    let outcome = over_the_story(Echo::HalfDuplex, word("what", 0.5));
    assert_eq!(outcome.calls.history, [("story".into(), STORY.into())]);
    assert_eq!(outcome.counts(["speech", "paused"]), [1, 0]);
}
