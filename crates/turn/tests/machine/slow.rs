//! Replies that think, run a tool, or are simply late.

use riposte_core::{AttemptId, ActionKind};
use riposte_turn::{Action, Input, Settings};

use crate::world::{DONE, Reads, SETTINGS, Said, Stage, answered, converse, ms, steady};

const THINK: Said = Said(0, 1000, Reads::Slow { deed: None });
const ACT: Said = Said(0, 1000, Reads::Slow { deed: Some(ActionKind::Plain) });
const HALF_A_SECOND: Settings = Settings { resume_window: ms(500), ..SETTINGS };

fn slow(stage: Stage) -> u64 {
    if let Stage::Respond = stage { 2000 } else { steady(stage) }
}

#[test]
fn a_late_reply_is_said_to_be_coming_once_and_a_prompt_one_never() {
    for said in [Said(0, 1000, DONE), THINK, ACT] {
        assert_eq!(converse(SETTINGS, &[said], &[], slow).times_of(Action::Working), [1800]);
        assert_eq!(converse(SETTINGS, &[said], &[], steady).times_of(Action::Working), [0; 0]);
    }
}

#[test]
fn nobody_is_told_to_wait_while_they_speak() {
    let world = converse(SETTINGS, &[THINK, Said(1500, 3000, DONE)], &[], slow);
    assert_eq!(world.times_of(Action::Working), [3850]);
}

#[test]
fn a_reply_that_thinks_takes_the_floor_when_due_and_yields_it_to_a_request() {
    let world = converse(SETTINGS, &[THINK, Said(2500, 2800, DONE)], &[], slow);
    assert_eq!(world.turns[0], answered(0, 1000, &[1200]));
    assert_eq!(world.times_of(Action::Yield)[0], 2964);
}

#[test]
fn a_tool_waits_until_no_speech_can_join_its_turn() {
    let plays = |from| {
        let script = [ACT, Said(from, 2500, DONE)];
        let world = converse(HALF_A_SECOND, &script, &[], steady);
        world.turns.into_iter().map(|turn| turn.plays).collect::<Vec<_>>()
    };
    assert_eq!(plays(1600).len(), 1);
    assert_eq!(plays(1600)[0].len(), 1);
    // Joining this to the first turn would run the tool again.
    assert_eq!(plays(1750)[0], [1700]);
    assert_eq!(plays(1750).len(), 2);
}

#[test]
fn dictation_gets_the_longest_silence() {
    let note = Said(0, 1000, Reads::Slow { deed: Some(ActionKind::Dictated) });
    assert_eq!(converse(HALF_A_SECOND, &[note], &[], steady).turns, [answered(0, 1000, &[2400])]);
}

#[test]
fn a_revived_reply_waits_for_a_free_floor() {
    const ATTEMPT: AttemptId = AttemptId(77);
    let revive: fn(_) -> _ = |_| Input::Revive { attempt: ATTEMPT };
    let offers = [500, 2000, 5000].map(|at| (at, revive));
    let world = converse(SETTINGS, &[Said(0, 1000, DONE)], &offers, steady);
    assert_eq!(world.times_of(Action::Revive { attempt: ATTEMPT }), [5000]);
}
