//! Which lane, and which language.

use riposte_core::{Cancel, Lane, ReplyStep, Responder};
use riposte_router::Setup;

use crate::{User, setup};

const HARD: &str = "Think carefully: which is heavier, ice or water?";

#[test]
fn each_kind_of_request_has_its_lane() {
    let mut user = User::of(setup());
    let lanes = ["What time is it?", "Who wrote Emma?", HARD].map(|asked| user.begin(asked).1.lane);
    assert_eq!(lanes, [Lane::Instant, Lane::Chat, Lane::Deep]);
    assert_eq!(User::of(Setup { budget: None, ..setup() }).begin(HARD).1.lane, Lane::Chat);
}

#[test]
fn a_deep_reply_outlasts_quick_ones_and_another_waits_for_it() {
    let mut user = User::of(setup());
    let (first, _) = user.begin(HARD);
    user.router.next(first, &Cancel::new()).unwrap();
    user.prepare("Who wrote");
    assert_eq!(user.ask("Who wrote Emma?"), "I remember 0.");
    let (second, _) = user.begin(HARD);
    assert_eq!(user.router.next(second, &Cancel::new()).unwrap(), ReplyStep::Waiting);
    assert_eq!([first, second].map(|id| user.read(id, true)), ["I thought for 64."; 2]);
}

#[test]
fn the_prompt_and_the_voice_follow_the_speaker() {
    let mut user = User::of(setup());
    for (language, prompt) in [("en", "Bebrief."), ("fr", "inFrench"), ("en", "Bebrief.")] {
        user.language = language;
        assert!(user.ask("Your briefing").contains(prompt));
        assert_eq!(user.begin("Hello").1.language, language);
    }
    // A skill's own words settle what detection got wrong.
    assert_eq!(user.begin("타이머 3분 맞춰 줘").1.language, "ko");
}
