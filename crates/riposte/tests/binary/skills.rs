//! Built-in skills, spoken.

use riposte_testkit::silence;

use crate::daemon::Daemon;
use crate::harness::{Home, speech, texts, wait_until};

#[test]
fn a_timer_rings_until_it_is_told_to_stop() {
    let (home, mut daemon) = Daemon::start(&[]);
    daemon.ask(&home, "Set a timer for three seconds.", 1);
    wait_until("a ring", || texts(&home.events(), "reply_finished").len() >= 2);
    daemon.room.say(&[speech("Stop it."), silence(0.5)].concat());
    wait_until("the timer to go", || {
        !std::fs::read_to_string(home.path("state/riposte/timers.json"))
            .unwrap()
            .contains("length_ms")
    });
    daemon.stop("TERM");
    let said = texts(&home.events(), "reply_finished");
    assert_eq!(said[..2], ["timer set for 3 seconds", "your 3 second timer is done"]);
}

#[test]
fn a_timer_survives_a_restart() {
    let home = Home::new();
    let ask = |request| {
        let events = home.converse(&[silence(0.5), speech(request), silence(0.5)].concat(), &[]);
        texts(&events, "reply_finished").concat()
    };
    assert_eq!(ask("Set a timer for two hours."), "timer set for 2 hours");
    let status = ask("How much time is left on my timer?");
    assert!(status.contains("1 hour") || status.contains("2 hours"), "{status}");
    assert!(!ask("Cancel all timers.").contains("no timers"));
}

#[test]
fn a_typed_question_reaches_the_skills_unless_they_are_off() {
    let home = Home::new();
    let answer = home.ok(&["ask", "What is 1234 times 56?"]);
    assert!(answer.contains("69104"), "{answer}");
    assert_ne!(
        home.ok(&["ask", "What is 1234 times 56?", "--set", "skills.enabled=false"]),
        answer
    );
}
