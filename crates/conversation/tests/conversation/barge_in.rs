//! Sounds over a reply. The story plays for four seconds from 1,384 ms.

use riposte_conversation::{BargeIn, Echo, Policy};

use crate::engines::STORY;
use crate::world::{Script, device};

fn story(policy: Policy) -> Script {
    Script::new(policy).say(320, 1024, "story")
}

fn in_a_room() -> Policy {
    Policy { echo: Echo::Cancelled, ..device() }
}

#[test]
fn words_just_after_a_reply_began_join_its_turn() {
    for barge_in in [BargeIn::Pause, BargeIn::Wait] {
        let outcome = story(Policy { barge_in, ..device() }).say(1600, 2400, "of cats").run();
        assert_eq!(outcome.answered(), ["story of cats"]);
        assert_eq!(outcome.counts(["SpeechStarted", "CutOff", "ReplyFinished"]), [1, 1, 1]);
    }
}

#[test]
fn later_words_pause_it_at_once_and_the_history_holds_what_was_heard() {
    let outcome = story(in_a_room()).say(2784, 3700, "what time").run();
    assert_eq!(outcome.times("ReplyPaused"), [2784 + 64]);
    assert_eq!(outcome.answered(), ["story", "what time"]);
    assert_eq!(outcome.replies()[0], "Once a bus woke. The bus stop");
    assert_eq!(outcome.counts(["Interrupted", "CutOff"]), [1, 0]);
}

#[test]
fn without_barge_in_they_wait_for_its_end() {
    let outcome =
        story(Policy { barge_in: BargeIn::Wait, ..device() }).say(2784, 3300, "what").run();
    assert_eq!(outcome.replies(), [STORY.join(" ").as_str(), "Heard what."]);
    assert_eq!(outcome.counts(["ReplyPaused"]), [0]);
}

#[test]
fn after_a_cough_a_murmur_or_an_echo_it_resumes_at_the_clause() {
    for sound in ["[cough]", "okay", "mumble", "the bus"] {
        let outcome = story(in_a_room()).say(2784, 3100, sound).run();
        assert_eq!(outcome.record.history, [("story".into(), STORY.join(" "))], "{sound}");
        assert_eq!(outcome.counts(["SpeechStarted", "ReplyPaused", "ReplyResumed"]), [1, 1, 1]);
        assert!((850..1000).contains(&outcome.plays[1].1), "{:?}", outcome.plays);
    }
}

#[test]
fn a_noisy_room_cannot_pause_it_for_ever_and_words_still_stop_it() {
    let mut script = story(device());
    for from in (2000..5500).step_by(800) {
        script = script.say(from, from + 200, "[cough]");
    }
    let outcome = script.say(6000, 6400, "what").run();
    assert_eq!(outcome.counts(["ReplyPaused", "Interrupted"]), [3, 1]);
}

#[test]
fn stop_always_stops_though_the_reply_has_that_word() {
    for policy in [device(), in_a_room()] {
        for from in [1500, 2500, 2900, 3200] {
            let outcome = story(policy).say(from, from + 300, "Stop.").run();
            assert_eq!(outcome.answered(), ["story"], "at {from}");
            assert_eq!(outcome.counts(["Interrupted", "ReplyResumed", "ReplyStarted"]), [1, 0, 1]);
            assert_eq!(outcome.dismissals, 1);
        }
    }
}

#[test]
fn half_duplex_hears_nothing_during_a_reply() {
    let outcome =
        story(Policy { echo: Echo::HalfDuplex, ..device() }).say(2784, 3300, "what").run();
    assert_eq!((outcome.answered(), outcome.counts(["ReplyPaused"])), (vec!["story"], [0]));
}
