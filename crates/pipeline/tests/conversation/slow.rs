//! Replies that think or run a tool.

use std::time::Duration;

use riposte_pipeline::Settings;

use crate::fakes::{quiet, word};
use crate::script::Step::{Announce, Await, Say};
use crate::script::{Step, converse, settings};

fn with_no_rejoining() -> Settings {
    let mut settings = settings(200);
    settings.turn.resume_window = Duration::ZERO;
    settings.turn.working_after = Some(Duration::from_millis(400));
    settings
}

fn while_thinking(more: impl IntoIterator<Item = Step>) -> impl Iterator<Item = Step> {
    [Say(word("think", 0.4)), Await("working"), Say(quiet(0.4))].into_iter().chain(more)
}

#[test]
fn a_quick_request_overtakes_a_deep_one_whose_answer_follows_introduced() {
    let outcome = converse(with_no_rejoining(), while_thinking([Say(word("time", 0.4))]));
    let replies = [("time", "Heard time."), ("think", "As to that. It is four.")];
    assert_eq!(outcome.calls.history, replies.map(|(asked, said)| (asked.into(), said.into())));
    assert_eq!(outcome.counts(["transcript", "started", "interrupted"]), [2, 2, 0]);
}

#[test]
fn stop_cancels_a_deep_answer_and_a_cough_does_not() {
    let cough = [Say(word("[cough]", 0.3)), Say(quiet(1.0))];
    let steps = while_thinking(cough.into_iter().chain([Say(word("stop", 0.3))]));
    let outcome = converse(with_no_rejoining(), steps);
    assert_eq!(outcome.counts(["transcript", "started", "interrupted", "paused"]), [2, 0, 1, 0]);
    assert!(outcome.times("interrupted")[0] > outcome.times("transcript")[1]);
}

#[test]
fn a_tool_runs_once_and_only_when_its_turn_is_final() {
    let outcome = converse(settings(200), [Say(word("light", 0.4))]);
    assert_eq!(outcome.calls.permitted, ["light"]);
    assert!(outcome.times("transcript")[0] < outcome.times("called")[0]);
    assert_eq!(outcome.calls.history, [("light".into(), "Lit.".into())]);

    let goes_on = [word("light", 0.4), quiet(0.5), word("ten", 0.4)].concat();
    let outcome = converse(settings(1500), [Say(goes_on)]);
    assert_eq!((outcome.messages(), outcome.calls.permitted.len()), (vec!["light ten"], 0));
}

#[test]
fn a_tool_that_is_overtaken_still_has_its_outcome_told() {
    let slow_tool = Say([word("think", 0.3), word("light", 0.3)].concat());
    let steps = [slow_tool, Await("working"), Say(quiet(0.4)), Say(word("time", 0.4))];
    let outcome = converse(with_no_rejoining(), steps);
    assert_eq!(outcome.calls.history[1], ("think light".into(), "As to that. Failed.".into()));
    assert_eq!((outcome.calls.permitted.len(), outcome.counts(["called"])), (1, [1]));
}

#[test]
fn a_timer_rings_while_a_reply_is_still_thinking() {
    let ring = [Announce("Ring."), Await("finished"), Say(word("time", 0.4))];
    let outcome = converse(with_no_rejoining(), while_thinking(ring));
    assert_eq!(outcome.messages(), ["time", "think"]);
}
