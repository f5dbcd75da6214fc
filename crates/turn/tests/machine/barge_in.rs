//! Speech over a reply. The first reply of each script plays from 1,364 to 4,364 ms.

use riposte_turn::{Action, Outcome, Settings};

use crate::world::{DONE, Reads, SETTINGS, Said, Turn, answered, converse, ms, steady};

const QUESTION: Said = Said(0, 1000, DONE);

#[test]
fn speech_just_after_a_reply_began_stops_it_and_joins_the_turn() {
    let world = converse(SETTINGS, &[QUESTION, Said(1600, 2500, DONE)], &[], steady);
    let [turn] = &world.turns[..] else { panic!("{:?}", world.turns) };
    assert_eq!((turn.from, turn.until, turn.plays.len()), (0, 2500, 2));
    assert_eq!(world.times_of(Action::Hush), [1664]);
}

#[test]
fn after_the_resume_window_it_is_a_new_request() {
    let script = [QUESTION, Said(2000, 3000, DONE)];
    let world = converse(Settings { resume_window: ms(500), ..SETTINGS }, &script, &[], steady);
    assert_eq!(world.turns, [answered(0, 1000, &[1364]), answered(2000, 3000, &[3364])]);
}

#[test]
fn later_speech_pauses_the_reply_at_once_and_is_the_next_turn() {
    let world = converse(SETTINGS, &[QUESTION, Said(2500, 3000, DONE)], &[], steady);
    assert_eq!(world.turns, [answered(0, 1000, &[1364]), answered(2500, 3000, &[3364])]);
    assert_eq!(world.times_of(Action::Hush), [2564]);
}

#[test]
fn without_barge_in_it_waits_for_the_reply_to_end() {
    let settings = Settings { barge_in: false, ..SETTINGS };
    let world = converse(settings, &[QUESTION, Said(2500, 3000, DONE)], &[], steady);
    assert_eq!(world.turns, [answered(0, 1000, &[1364]), answered(2500, 3000, &[4664])]);
    assert_eq!(world.times_of(Action::Hush), [0; 0]);
}

#[test]
fn false_interruption_the_reply_resumes_and_there_is_no_new_turn() {
    for from in [1500, 2500] {
        let script = [QUESTION, Said(from, from + 300, Reads::Cough)];
        let world = converse(SETTINGS, &script, &[], steady);
        assert_eq!(world.turns, [answered(0, 1000, &[1364])]);
        assert_eq!(world.times_of(Action::Continue), [from + 750]);
    }
}

#[test]
fn a_noisy_room_cannot_pause_a_reply_for_ever_and_words_still_stop_it() {
    let coughs = (2..7).map(|second| Said(second * 1000, second * 1000 + 200, Reads::Cough));
    let script: Vec<Said> =
        [QUESTION].into_iter().chain(coughs).chain([Said(7000, 7400, DONE)]).collect();
    let world = converse(SETTINGS, &script, &[], steady);
    assert_eq!(world.times_of(Action::Hush).len(), 3);
    assert_eq!(world.times_of(Action::Yield)[0], 7564);
}

#[test]
fn stop_ends_the_reply_with_no_answer_however_soon_it_comes() {
    for from in [1500, 2500] {
        let script = [QUESTION, Said(from, from + 300, Reads::Stop)];
        let world = converse(SETTINGS, &script, &[], steady);
        let unanswered = Some(Outcome::Dismissed);
        assert_eq!(world.turns[1..], [Turn { from, until: from + 300, plays: vec![], unanswered }]);
        assert_eq!(world.times_of(Action::Continue), [0; 0]);
    }
}
