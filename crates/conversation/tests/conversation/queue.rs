//! Texts and commands from outside.

use riposte_conversation::{Announcement, Declined, Input, TextId};
use riposte_core::Request;

use crate::world::{Script, device};

pub fn say(id: u64, text: &str) -> Input {
    Input::Say(TextId(id), Announcement { text: text.into(), ..Announcement::default() })
}

pub fn ask(id: u64, text: &str) -> Input {
    Input::Ask(TextId(id), Request { message: text.into(), ..Request::default() })
}

fn story() -> Script {
    Script::new(device()).say(320, 1024, "story")
}

#[test]
fn texts_wait_for_the_user_and_the_reply_and_keep_their_order() {
    let outcome = story().at(500, say(1, "First.")).at(500, ask(2, "light")).run();
    assert_eq!(outcome.replies()[1..], ["First.", "Done."]);
    assert_eq!(
        (outcome.actions(), outcome.counts(["Typed", "Interrupted"])),
        (vec!["light"], [1, 0])
    );
}

#[test]
fn a_stop_ends_the_reply_and_what_was_waiting_but_not_what_comes_after() {
    let script = story().at(2000, say(1, "Never.")).at(2000, Input::Stop).at(2000, ask(2, "time"));
    let outcome = script.run();
    assert_eq!(outcome.receipts[0], (TextId(1), Err(Declined::Stopped)));
    assert_eq!((outcome.replies()[1], outcome.counts(["Interrupted"])), ("Heard time.", [1]));
}

#[test]
fn a_typed_stop_reaches_no_model() {
    let outcome = story().at(2000, Input::Stop).at(2000, ask(1, "Stop!")).run();
    assert_eq!((outcome.times("Interrupted"), outcome.replies()[1]), (vec![2000], ""));
    assert_eq!(outcome.record.requests.len(), 1);
}

#[test]
fn a_reset_stops_and_forgets() {
    let outcome = story().at(2000, say(1, "Never.")).at(2100, Input::Reset).run();
    assert_eq!(outcome.receipts, [(TextId(1), Err(Declined::Stopped))]);
    assert_eq!(outcome.record.forgotten, [2104]);
}

#[test]
fn a_request_goes_stale_and_an_announcement_waits_on() {
    let script = Script::new(device()).at(8, Input::Press).say(320, 29_000, "hello");
    let script = script.at(400, say(1, "Tea.")).at(400, ask(2, "time")).at(40_000, Input::Release);
    let outcome = script.run();
    assert_eq!(outcome.receipts[0], (TextId(2), Err(Declined::Stale)));
    assert_eq!(outcome.replies(), ["Heard hello.", "Tea."]);
}

#[test]
fn a_quick_action_is_confirmed_before_the_text_behind_it() {
    let script = Script::new(device()).at(8, ask(1, "light")).at(8, say(2, "Tea."));
    assert_eq!(script.delays(|_| 40).run().replies(), ["Done.", "Tea."]);
}
