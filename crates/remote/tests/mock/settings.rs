//! Lanes, limits and the API key.

use riposte_core::Budget;

use crate::server::{says, status};
use crate::*;

#[test]
fn a_slot_that_is_not_served_goes_straight_to_the_local_model() {
    let think = Task::Think(Budget { tokens: 99, time: NEVER });
    let mut rig = Rig::with([says("Up.")], |options| options.slots = vec![Slot::Deep]);
    rig.remote.anticipate(ME, "Where", &Cancel::new()).unwrap();
    assert_eq!([rig.ask(Task::Chat), rig.ask(think)], [LOCAL, "Up."]);
    assert_eq!(rig.local_calls(), ["anticipate".into(), format!("begin {QUESTION} Chat")]);

    let mut rig = Rig::with([says("Up.")], |options| options.slots = vec![Slot::Quick]);
    assert_eq!([rig.ask(think), rig.ask(Task::Chat)], [LOCAL, "Up."]);
}

#[test]
fn a_key_file_is_read_however_it_was_saved() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let utf16 = "\u{FEFF}sk-123\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in ["sk-123\n".into(), "\u{FEFF}Bearer sk-123\r\n".into(), utf16] {
        std::fs::write::<_, Vec<u8>>(&file, saved).unwrap();
        let mut rig = Rig::with([says("Up.")], |it| it.api_key_file = Some(file.path().into()));
        rig.ask(Task::Chat);
        assert!(rig.server.seen().heads[0].contains("authorization: Bearer sk-123\r\n"));
    }
}

#[test]
fn a_key_comes_from_the_named_variable_if_that_is_set() {
    let head = |name: &str| {
        let mut rig = Rig::with([says("Up.")], |it| it.api_key_variable = Some(name.into()));
        rig.ask(Task::Chat);
        rig.server.seen().heads.remove(0)
    };
    // Cargo sets this one for the tests that it runs.
    assert!(head("CARGO_PKG_NAME").contains("authorization: Bearer riposte-remote\r\n"));
    assert!(!head("RIPOSTE_NO_SUCH_VARIABLE").contains("authorization"));
}

#[test]
fn neither_key_nor_words_follow_a_redirect() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "sk-123").unwrap();
    let elsewhere = Server::start([says("Elsewhere.")]);
    let moved = status(307, &format!("location: http://{}/\r\n", elsewhere.address), "");
    let mut rig = Rig::with([moved], |options| options.api_key_file = Some(file.path().into()));
    assert_eq!(rig.ask(Task::Chat), LOCAL);
    assert_eq!(elsewhere.seen().connections, 0);
    assert!(rig.warnings()[0].contains("redirects"));
}

#[test]
fn a_bad_setting_is_named_and_a_key_is_not_quoted() {
    let server = Server::start([]);
    let refuses = |name: &str, change: &dyn Fn(&mut Options)| {
        let mut options = options(&server.address);
        change(&mut options);
        let error = Remote::new(options, Box::new(Local::default())).err().unwrap().to_string();
        assert!(error.contains(name) && !error.contains("sk-"), "{error}");
    };
    refuses("remote.lanes", &|it| it.slots.clear());
    refuses("remote.timeout_ms", &|it| it.timeout = Duration::MAX);
    refuses("max_reply_tokens", &|it| it.max_reply_tokens = 0);
    refuses("temperature", &|it| it.temperature = Some(f32::NAN));
    refuses("remote.api_key_file", &|it| it.api_key_file = Some("sk-pasted-as-a-path".into()));
    let file = tempfile::NamedTempFile::new().unwrap();
    for saved in ["", "sk-1\nsk-2", "sk-é", &"sk-".repeat(9999)] {
        std::fs::write(&file, saved).unwrap();
        refuses("remote.api_key_file", &|it| it.api_key_file = Some(file.path().into()));
    }
}
