//! Connections are closed when a reply is unwanted, and kept when it is complete.

use crate::server::{content, opening, says};
use crate::*;

#[test]
fn cancelling_hangs_up_at_any_stage_and_is_not_held_against_the_server() {
    for stage in [vec![Act::Stall], opening([]), opening([content("It is")])] {
        let mut rig = Rig::new([stage, says("Up.")]);
        let cancel = rig.begin(Task::Chat);
        eventually(|| rig.server.seen().requests.len() == 1);
        cancel.cancel();
        eventually(|| rig.server.seen().closed == 1);
        assert!(matches!(rig.step(Slot::Quick), Err(EngineError::Cancelled)));
        assert_eq!(rig.ask(Task::Chat), "Up.");
        assert_eq!((rig.local_calls().len(), rig.warnings().len()), (0, 0));
    }
}

#[test]
fn replacing_forgetting_and_dropping_hang_up_too() {
    let Rig { server, mut remote, .. } = Rig::new([]);
    let begin = |remote: &mut Remote, count: usize| {
        remote.begin(ME, QUESTION, Task::Chat, &Cancel::new()).unwrap();
        eventually(|| server.seen().requests.len() == count);
    };
    for count in 1..=30 {
        begin(&mut remote, count);
    }
    eventually(|| server.seen().closed == 29);
    remote.forget(ME);
    eventually(|| server.seen().closed == 30);
    begin(&mut remote, 31);
    drop(remote);
    eventually(|| server.seen().closed == 31);
}

#[test]
fn a_flood_opens_a_bounded_number_of_connections_and_the_rest_is_answered_locally() {
    let mut rig = Rig::new([]);
    for id in 0..200 {
        rig.remote.begin(ConversationId(id), QUESTION, Task::Chat, &Cancel::new()).unwrap();
    }
    eventually(|| rig.server.seen().requests.len() >= 8);
    assert_eq!(rig.server.seen().connections, 8);
    assert!(rig.local_calls().len() >= 200 - 8 - 64);
}

#[test]
fn a_finished_reply_leaves_its_connection_for_the_next() {
    let mut rig = Rig::new(std::iter::repeat_n(says("Up."), 500));
    // The end of a body is read after its reply has ended, so any one request may overtake it.
    eventually(|| {
        let connections = rig.server.seen().connections;
        assert_eq!(rig.ask(Task::Chat), "Up.");
        rig.server.seen().connections == connections
    });
}
