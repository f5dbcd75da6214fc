//! A network client's policies.

use riposte_conversation::{BargeIn, ClientEvent, Input, Policy};
use riposte_core::Request;

use crate::engines::{Stage, steady};
use crate::world::{Outcome, Script, device, ms};

pub fn client(barge_in: BargeIn) -> Policy {
    Policy { barge_in, ..device().for_client() }
}

/// Whether each reply was whole.
fn endings(outcome: &Outcome) -> Vec<bool> {
    let ends = outcome.client.iter().filter_map(|(_, event)| match event {
        ClientEvent::ReplyEnded(end) => Some(end.is_whole),
        _ => None,
    });
    ends.collect()
}

fn asking(barge_in: BargeIn, request: &str) -> Script {
    Script::new(client(barge_in)).say(320, 1024, request)
}

#[test]
fn a_turn_ends_by_its_silence_however_slow_the_reply_and_nothing_is_sent_before() {
    for request in ["hello", "think", "light"] {
        let outcome = asking(BargeIn::Cancel, request).run();
        assert!(matches!(outcome.client[1], (1384, ClientEvent::TurnEnded { .. })), "{request}");
        assert_eq!(
            (outcome.client[2].1.clone(), endings(&outcome)),
            (ClientEvent::ReplyBegan, vec![true])
        );
    }
}

#[test]
fn speech_cancels_a_reply_and_a_request_that_got_no_answer_is_asked_again() {
    let outcome = asking(BargeIn::Cancel, "think").say(2000, 2400, "hard").run();
    assert_eq!((outcome.answered(), endings(&outcome)), (vec!["think hard"], vec![false, true]));
    assert_eq!(
        asking(BargeIn::Cancel, "think").say(2000, 2300, "[cough]").run().answered(),
        ["think"]
    );
}

#[test]
fn a_tool_runs_once_whatever_is_heard_while_it_does_and_its_outcome_is_told() {
    for barge_in in [BargeIn::Cancel, BargeIn::Queue] {
        for (sound, answered) in [("[laughs]", 1), ("okay", 2), ("what", 2)] {
            let outcome = asking(barge_in, "light").say(2500, 2900, sound).run();
            assert_eq!((outcome.actions(), outcome.replies()[0]), (vec!["light"], "Done."));
            assert_eq!(endings(&outcome), vec![true; answered], "{sound}");
        }
    }
}

#[test]
fn a_tool_that_is_cancelled_as_it_runs_is_not_asked_for_again() {
    let script = asking(BargeIn::Cancel, "light").at(2500, Input::CancelReply);
    let outcome = script.say(3000, 3400, "time").run();
    assert_eq!((outcome.actions(), outcome.answered()), (vec!["light"], vec!["light", "time"]));
}

#[test]
fn dictation_is_whole_though_the_client_ends_turns_early_or_the_model_is_slow() {
    for barge_in in [BargeIn::Cancel, BargeIn::Queue] {
        for routing in [40, 4000] {
            let script = Script::new(client(barge_in).with_silence(ms(200))).say(320, 1024, "note");
            let delays = move |stage| if stage == Stage::Route { routing } else { steady(stage) };
            let outcome = script.say(1724, 2300, "on Friday").delays(delays).run();
            assert_eq!(outcome.actions(), ["note on Friday"], "{barge_in:?} {routing}");
        }
    }
}

#[test]
fn without_interruption_a_turn_is_answered_after_the_reply_under_way() {
    let outcome = asking(BargeIn::Queue, "think").say(2000, 2400, "time").run();
    assert_eq!((outcome.answered(), endings(&outcome)), (vec!["think", "time"], vec![true, true]));
}

#[test]
fn a_turn_that_could_not_be_transcribed_gets_a_failed_reply_also_behind_another() {
    let outcome = asking(BargeIn::Queue, "think").say(1500, 1900, "crash").run();
    let last = &outcome.client.last().unwrap().1;
    assert!(matches!(last, ClientEvent::ReplyEnded(end) if end.error.is_some()), "{last:?}");
    assert_eq!(endings(&outcome).len(), 2);
}

#[test]
fn stop_withdraws_the_request_and_gets_no_reply() {
    for request in ["think", "story"] {
        let outcome =
            asking(BargeIn::Cancel, request).say(3000, 3300, "stop").say(5000, 5400, "time").run();
        assert_eq!(outcome.record.requests.len(), 2);
        assert_eq!(outcome.answered().last(), Some(&"time"));
    }
}

#[test]
fn a_client_that_asks_for_each_reply_gets_no_other_and_its_tool_runs_at_once() {
    let respond = || Input::Respond(Request { message: "light".into(), ..Request::default() });
    let manual = Script::new(Policy { auto_respond: false, ..client(BargeIn::Cancel) });
    let committed = asking(BargeIn::Cancel, "light").at(1200, Input::Commit);
    for script in [manual.say(320, 1024, "light"), committed] {
        assert_eq!(script.at(4000, respond()).run().record.actions, [("light".into(), 4040)]);
    }
}

#[test]
fn a_reply_made_ahead_is_made_again_when_the_client_changes_its_history() {
    let outcome = asking(BargeIn::Cancel, "hello").at(1300, Input::ContextChanged).run();
    assert_eq!((outcome.record.requests.len(), outcome.answered()), (2, vec!["hello"]));
}
