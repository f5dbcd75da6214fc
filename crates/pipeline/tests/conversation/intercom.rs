//! Texts and commands from other threads.

use riposte_core::Event;
use riposte_pipeline::{Declined, Intercom};

use crate::converse;
use crate::fakes::{quiet, word};
use crate::script::Step::{Await, Call, Say};
use crate::script::{Outcome, settings};

fn finished(outcome: &Outcome) -> Vec<&str> {
    let texts = outcome.events.iter().filter_map(|(_, event)| match event {
        Event::ReplyFinished { text, .. } => Some(text.as_str()),
        _ => None,
    });
    texts.collect()
}

#[test]
fn texts_wait_for_the_user_and_the_reply_and_keep_their_order() {
    let give = |intercom: &Intercom| drop((intercom.say("First."), intercom.ask("light")));
    let outcome = converse(
        200,
        [
            Say(word("what", 0.5)),
            Await("speech"),
            Call(give),
            Say(word("time", 0.8)),
            Await("called"),
        ],
    );
    assert_eq!(finished(&outcome)[1..], ["First.", "Lit."]);
    assert_eq!(
        (outcome.messages().len(), &outcome.calls.permitted[..]),
        (2, &["light".into()][..])
    );
    assert_eq!(outcome.counts(["transcript", "typed", "interrupted"]), [1, 1, 0]);
}

#[test]
fn a_stop_ends_the_reply_and_what_was_waiting_but_not_what_comes_after() {
    let stop = |intercom: &Intercom| {
        let dropped = intercom.say("Never.");
        intercom.stop();
        assert_eq!(dropped.recv(), Ok(Err(Declined::Stopped)));
        intercom.ask("time");
    };
    let outcome =
        converse(200, [Say(word("story", 0.4)), Await("started"), Call(stop), Await("typed")]);
    assert_eq!(outcome.counts(["interrupted", "finished"]), [1, 2]);
    assert_eq!(finished(&outcome)[1], "Heard time.");
}

#[test]
fn a_reset_forgets_and_too_many_texts_are_refused() {
    let flood = |intercom: &Intercom| {
        let receipts: Vec<_> = (0..40).map(|_| intercom.say("Again.")).collect();
        assert_eq!(receipts[39].recv(), Ok(Err(Declined::Full)));
        intercom.reset();
    };
    let outcome = converse(
        200,
        [Say(word("what", 0.4)), Await("started"), Call(flood), Await("finished"), Say(quiet(0.3))],
    );
    // The end of a conversation forgets it too.
    assert_eq!((outcome.calls.forgotten, finished(&outcome).len()), (2, 1));
}

#[test]
fn new_settings_apply_from_the_next_turn_and_turns_go_on_counting() {
    let patient = |intercom: &Intercom| intercom.retune(settings(3000));
    let speech = [quiet(0.5), word("set", 0.4), quiet(1.8), word("ten", 0.4)].concat();
    let outcome = converse(
        200,
        [Say(word("what", 0.4)), Await("started"), Call(patient), Await("finished"), Say(speech)],
    );
    assert_eq!((outcome.messages(), outcome.counts(["cut_off"])), (vec!["what", "set ten"], [0]));
    assert!(
        matches!(outcome.events.last().unwrap().1, Event::ReplyFinished { turn, .. } if turn.0 == 2)
    );
}

#[test]
fn a_voice_that_crashes_apologises_and_the_next_turn_works() {
    let ask = |intercom: &Intercom| drop((intercom.ask("for for"), intercom.ask("time")));
    let outcome = converse(200, [Call(ask), Await("error"), Await("finished"), Await("finished")]);
    assert!(finished(&outcome)[0].ends_with("No idea."));
    assert_eq!(finished(&outcome)[1], "Heard time.");
}

#[test]
fn a_typed_stop_is_a_stop_and_reaches_no_model() {
    let stop = |intercom: &Intercom| drop(intercom.ask("Stop!"));
    let steps = [Say(word("story", 0.4)), Await("started"), Call(stop), Await("typed")];
    let outcome = converse(200, steps);
    assert_eq!((outcome.counts(["interrupted"]), finished(&outcome)[1]), ([1], ""));
    assert_eq!(outcome.messages(), ["story"]);
}
