//! Wake phrases, the talk button, and forgetting.

use std::time::Instant;

use riposte_turn::{Action, Input, Mode, Outcome, Settings};

use crate::world::{DONE, Reads, SETTINGS, Said, answered, converse, ms, steady};

const WAKE: Settings =
    Settings { mode: Mode::Wake { span: ms(1300), follow_up: ms(5000) }, ..SETTINGS };
const PUSH: Settings = Settings { mode: Mode::PushToTalk, ..SETTINGS };
const PRESS: fn(Instant) -> Input = |_| Input::Press;
const RELEASE: fn(Instant) -> Input = |_| Input::Release;

#[test]
fn a_follow_up_needs_no_phrase_until_its_window_closes() {
    let script = [
        Said(0, 2000, DONE),
        Said(3000, 5000, Reads::PhraseAndRequest),
        Said(12_000, 13_000, DONE),
        Said(22_000, 23_000, DONE),
    ];
    let world = converse(WAKE, &script, &[], steady);
    assert_eq!(world.turns, [answered(3000, 5000, &[5364]), answered(12_000, 13_000, &[13_364])]);
    assert_eq!(world.times_of(Action::Sleep), [21_364]);
}

#[test]
fn the_phrase_alone_opens_a_window_that_a_cough_does_not_extend() {
    let world = converse(WAKE, &[Said(0, 600, Reads::Phrase), Said(4000, 5000, DONE)], &[], steady);
    assert_eq!(world.times_of(Action::Close { outcome: Outcome::Summoned }), [1050]);
    assert_eq!(world.turns, [answered(4000, 5000, &[5364])]);

    let script = [Said(0, 600, Reads::Phrase), Said(4000, 4200, Reads::Cough)];
    let world = converse(WAKE, &script, &[], steady);
    assert_eq!((world.times_of(Action::Sleep), world.turns), (vec![9050], vec![]));
}

#[test]
fn a_slow_verdict_on_other_talk_does_not_hide_the_phrase_after_it() {
    let script = [Said(0, 500, DONE), Said(900, 3000, Reads::PhraseAndRequest)];
    assert_eq!(converse(WAKE, &script, &[], |_| 800).turns, [answered(900, 3000, &[4664])]);
}

#[test]
fn long_talk_is_checked_once_and_again_for_a_nearer_voice() {
    let talk = [Said(0, 5000, DONE), Said(5100, 20_000, DONE)];
    assert_eq!(converse(WAKE, &talk, &[], steady).times_of(Action::Preview), [1300]);
    let world = converse(WAKE, &talk, &[(9000, |since| Input::Louder { since })], steady);
    assert_eq!((world.times_of(Action::Preview), world.turns), (vec![1300, 10_300], vec![]));
}

#[test]
fn a_held_button_outlasts_any_pause_and_its_release_ends_the_turn() {
    let script = [
        Said(0, 900, DONE),
        Said(2100, 3000, DONE),
        Said(6000, 7000, DONE),
        Said(8000, 9000, DONE),
    ];
    let world = converse(PUSH, &script, &[(2000, PRESS), (6900, RELEASE)], steady);
    assert_eq!(world.turns, [answered(2100, 6900, &[7200])]);
    assert_eq!(world.times_of(Action::Hush), [0; 0]);
}

#[test]
fn a_tap_takes_one_request_and_stops_a_reply() {
    let taps = [(0, PRESS), (100, RELEASE), (3000, PRESS), (3000, RELEASE)];
    let script = [Said(1000, 2000, DONE), Said(4000, 5000, DONE), Said(9000, 10_000, DONE)];
    let world = converse(PUSH, &script, &taps, steady);
    assert_eq!(world.turns, [answered(1000, 2000, &[2364]), answered(4000, 5000, &[5364])]);
    assert_eq!(world.times_of(Action::Yield), [3000, 8364]);
}

#[test]
fn the_history_is_forgotten_once_after_each_long_silence() {
    let settings = Settings { forget_after: Some(ms(10_000)), ..SETTINGS };
    let script = [Said(0, 1000, DONE), Said(9000, 10_000, DONE), Said(60_000, 61_000, DONE)];
    assert_eq!(converse(settings, &script, &[], steady).times_of(Action::Forget), [23_364, 74_364]);
}
