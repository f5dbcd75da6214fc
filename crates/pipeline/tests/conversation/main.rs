//! Whole conversations on the real threads, with fake models and a user who follows a script.

mod attention;
mod barge_in;
mod clients;
mod fakes;
mod intercom;
mod script;
mod slow;

use fakes::{Detector, Engine, REPLY_SECONDS, quiet, word};
use riposte_core::LISTEN_RATE;
use riposte_pipeline::Scribe;
use script::Step::{Await, MuteUntil, Say};
use script::{Outcome, Step, settings};

/// Holds a conversation in which `silence_ms` of quiet ends a turn.
fn converse(silence_ms: u64, steps: impl IntoIterator<Item = Step>) -> Outcome {
    script::converse(settings(silence_ms), steps)
}

#[test]
fn done_event_early_replies_come_in_order_and_finish_when_they_have_been_played() {
    let outcome =
        converse(200, [Say(word("what", 0.4)), Await("finished"), Say(word("time", 0.4))]);
    let history = [("what".into(), "Heard what.".into()), ("time".into(), "Heard time.".into())];
    assert_eq!(outcome.calls.history, history);
    for (started, finished) in outcome.times("started").into_iter().zip(outcome.times("finished")) {
        assert!((finished - started).as_secs_f32() > REPLY_SECONDS - 0.01);
    }
}

#[test]
fn first_syllable_clipped_the_engine_hears_what_came_before_the_trigger() {
    let soft_onset = [0.005, -0.005].repeat(1200);
    let outcome = converse(200, [Say([soft_onset.clone(), word("ten", 0.4)].concat())]);
    let heard = outcome.calls.heard.last().unwrap();
    assert_eq!(
        (heard[0], heard.iter().filter(|sample| sample.abs() == 0.005).count()),
        (0.0, soft_onset.len())
    );
}

#[test]
fn a_reply_prepared_in_a_pause_is_never_heard_or_stored_if_the_user_goes_on() {
    let outcome = converse(2000, [Say([word("set", 0.4), quiet(0.6), word("ten", 0.4)].concat())]);
    assert_eq!((outcome.messages(), outcome.times("started").len()), (vec!["set ten"], 1));
}

#[test]
fn a_user_who_goes_on_as_the_reply_begins_stops_it_and_loses_no_words() {
    let outcome = converse(200, [Say(word("set", 0.4)), Await("started"), Say(word("ten", 0.4))]);
    assert_eq!((outcome.messages(), outcome.times("cut_off").len()), (vec!["set ten"], 1));
}

#[test]
fn cough_kills_reply_the_question_is_still_answered() {
    let outcome =
        converse(1000, [Say([word("what", 0.5), quiet(0.4), word("[cough]", 0.2)].concat())]);
    assert_eq!(outcome.messages(), ["what"]);
}

#[test]
fn no_speech_score_broken_a_sound_tag_reaches_no_model() {
    let outcome = converse(200, [Say(word("[cough]", 0.9)), Await("ignored")]);
    assert_eq!(
        (outcome.messages().len(), outcome.calls.anticipated.len(), outcome.times("started").len()),
        (0, 0, 0)
    );
}

#[test]
fn mute_mid_speech_the_turn_closes_and_later_speech_works() {
    let outcome = converse(
        200,
        [Say(word("what", 1.0)), MuteUntil("finished"), Say(quiet(0.3)), Say(word("time", 0.4))],
    );
    assert_eq!(outcome.messages(), ["what", "time"]);
}

#[test]
fn a_failed_stage_and_an_empty_reply_both_get_the_fallback() {
    let outcome = converse(
        200,
        [
            Say(word("crash", 0.4)),
            Await("error"),
            Await("finished"),
            Say(quiet(0.5)),
            Say(word("mute", 0.4)),
        ],
    );
    assert_eq!(outcome.calls.history, [("mute".into(), "No idea.".into())]);
    assert_eq!(outcome.times("finished").len(), 2);
}

#[test]
fn a_long_turn_is_settled_at_its_pauses_and_read_ahead() {
    let speech = [word("set", 2.0), word("for", 2.5), quiet(0.6), word("ten", 1.0)].concat();
    let outcome = converse(2000, [Say(speech)]);
    assert_eq!(outcome.messages(), ["set for ten"]);
    assert!(
        outcome.calls.heard.last().unwrap().len() < 2 * LISTEN_RATE as usize,
        "the start was transcribed again"
    );
    assert!(
        outcome.calls.anticipated.iter().any(|words| words.starts_with("set"))
            && !outcome.times("partial").is_empty()
    );
}

#[test]
fn a_long_recording_is_transcribed_whole_in_bounded_pieces() {
    let (mut detector, mut engine) = (Detector, Engine::default());
    let mut scribe = Scribe::new(&mut detector, &mut engine, 0.5);
    for name in ["what", "time", "set", "ten"].repeat(10) {
        scribe.push(&[quiet(0.4), word(name, 3.0)].concat()).unwrap();
    }
    assert_eq!(scribe.finish().unwrap(), ["what time set ten"; 10].join(" "));
    assert!(
        engine
            .calls
            .lock()
            .unwrap()
            .heard
            .iter()
            .all(|audio| audio.len() < 30 * LISTEN_RATE as usize)
    );
}
