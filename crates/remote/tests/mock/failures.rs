//! Servers that are busy, broken, slow or set up wrongly.

use riposte_core::Budget;
use serde_json::json;

use crate::server::{content, event, opening, says, status};
use crate::*;

fn error_in_stream() -> Act {
    event(json!({ "error": { "code": 500, "message": QUESTION } }))
}

#[test]
fn transient_failures_are_retried_within_the_turn() {
    let half_an_event = Act::Send("data: {\"cho".into());
    for failure in [
        status(429, "", QUESTION),
        status(503, "retry-after: soon\r\n", ""),
        vec![Act::HangUp],
        opening([half_an_event, Act::HangUp]),
        opening([Act::EndStream]),
        opening([content("<think>Hmm"), error_in_stream()]),
    ] {
        let mut rig = Rig::new([failure, says("Up.")]);
        assert_eq!(rig.ask(Task::Chat), "Up.");
        assert_eq!((rig.local_calls().len(), rig.warnings().len()), (0, 0));
    }
}

#[test]
fn retry_after_is_sat_out_even_by_the_attempt_that_replaces_a_cancelled_one() {
    let busy = vec![Act::Respond(429, "retry-after: 1\r\nconnection: close\r\n".into(), "".into())];
    let mut rig = Rig::new([busy, says("Up."), says("Up.")]);
    let start = Instant::now();
    let cancel = rig.begin(Task::Chat);
    eventually(|| rig.server.seen().closed == 1);
    sleep(SHORT);
    cancel.cancel();
    assert_eq!(rig.ask(Task::Chat), "Up.");
    assert!(start.elapsed() >= Duration::from_secs(1));
}

#[test]
fn a_retry_after_beyond_the_time_out_keeps_later_turns_local() {
    let dates =
        "date: Sun, 06 Nov 1994 08:00:00 GMT\r\nretry-after: Sun, 06 Nov 1994 08:30:00 GMT\r\n";
    for headers in ["retry-after: 1800\r\n", dates] {
        let mut rig = Rig::new([status(429, headers, "")]);
        assert_eq!([rig.ask(Task::Chat), rig.ask(Task::Chat)], [LOCAL; 2]);
        let seen = rig.server.seen();
        assert_eq!((seen.requests.len(), seen.probes), (1, 0));
    }
}

#[test]
fn failure_retry_storm_is_three_tries_then_probes_until_the_server_is_back() {
    let failing = vec![status(500, "", QUESTION); 3];
    let mut rig = Rig::new(failing.into_iter().chain([says("Back.")]));
    for _ in 0..20 {
        assert_eq!(rig.ask(Task::Chat), LOCAL);
    }
    assert_eq!((rig.server.seen().requests.len(), rig.warnings().len()), (3, 1));

    let prepares_locally = |rig: &mut Rig| {
        rig.local_calls();
        rig.remote.anticipate(ME, "Where", &Cancel::new()).unwrap();
        rig.remote.tidy(ME, &Cancel::new()).unwrap();
        rig.local_calls() == ["anticipate", "tidy"]
    };
    eventually(|| rig.server.seen().probes >= 1);
    assert!(prepares_locally(&mut rig));
    rig.server.seen().answers_probes = true;
    eventually(|| !prepares_locally(&mut rig));
    assert_eq!(rig.ask(Task::Chat), "Back.");
}

#[test]
fn silence_before_the_first_token_times_out_to_the_local_model() {
    let keep_alives = opening([Act::Repeat(": ping\n\n".into())]);
    for silence in [vec![Act::Stall], opening([Act::Stall]), keep_alives] {
        let mut rig = Rig::with([silence], |options| options.timeout = SHORT);
        assert_eq!(rig.ask(Task::Think(Budget { tokens: 9, time: NEVER })), LOCAL);
        let taken_over = &rig.local_calls()[0];
        assert!(taken_over.contains(QUESTION) && taken_over.contains("tokens: 9"));
        assert!(!taken_over.contains("600s"), "the wait comes out of the budget");
        eventually(|| {
            let seen = rig.server.seen();
            seen.closed >= seen.requests.len()
        });
    }
}

#[test]
fn text_that_was_given_out_is_never_repeated() {
    for failure in [Act::HangUp, Act::EndStream, error_in_stream(), Act::Stall] {
        let (go, gate) = crossbeam_channel::bounded(1);
        let timeout = if matches!(failure, Act::Stall) { 10 * SHORT } else { NEVER };
        let script = [opening([content("It is"), Act::Await(gate), failure]), says("It is up.")];
        let mut rig = Rig::with(script, |options| options.timeout = timeout);
        rig.begin(Task::Chat);
        let first = rig.step(Slot::Quick).unwrap();
        go.send(()).unwrap();
        assert_eq!(first, Step::Text("It is".into()));
        let error = rig.step(Slot::Quick).unwrap_err().to_string();
        assert!(error.contains("broke off") && !error.contains("zeppelin"), "{error}");
        assert_eq!((rig.server.seen().requests.len(), rig.local_calls().len()), (1, 0));
    }
}

#[test]
fn text_that_was_not_yet_given_out_is_taken_back() {
    let mut rig = Rig::new([opening([content("It is"), error_in_stream()]), says("It is up.")]);
    rig.begin(Task::Chat);
    eventually(|| rig.server.seen().requests.len() == 2);
    assert_eq!(rig.text(Slot::Quick), "It is up.");
}

#[test]
fn a_refusal_is_logged_once_with_its_fix_and_without_the_body() {
    for (code, body, fix) in [
        (401, "Invalid API Key", "remote.api_key_file"),
        (404, "File Not Found", "/v1"),
        (404, "model \"big\" not found, try pulling it first", "remote.model"),
        (400, "big does not support tools", "--jinja"),
        (400, "This model's maximum context length is 8 tokens", "context"),
        (422, "No.", "HTTP 422"),
        (200, "<html>Welcome</html>", "remote.url"),
    ] {
        let mut rig = Rig::new(vec![status(code, "", &format!("{body}: {QUESTION}")); 9]);
        assert_eq!([rig.ask(Task::Chat), rig.ask(Task::Chat), rig.ask(Task::Chat)], [LOCAL; 3]);
        let warnings = rig.warnings();
        assert!(warnings.len() == 1 && warnings[0].contains(fix), "{warnings:?}");
    }
}

#[test]
fn thinking_switches_that_a_server_refuses_are_left_out_from_then_on() {
    let mut rig = Rig::new([status(400, "", "Input should be 'low'"), says("Up."), says("Up.")]);
    assert_eq!([rig.ask(Task::Chat), rig.ask(Task::Chat)], ["Up."; 2]);
    let request = rig.server.request(2);
    assert!(request["reasoning_effort"].is_null() && request["chat_template_kwargs"].is_object());
}

#[test]
fn an_endless_line_is_not_kept() {
    let mut rig = Rig::new([opening([Act::Repeat("x".repeat(1 << 16))])]);
    assert_eq!(rig.ask(Task::Chat), LOCAL);
    eventually(|| rig.server.seen().closed >= 1);
}
