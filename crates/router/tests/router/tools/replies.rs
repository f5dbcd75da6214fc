//! What is said of a call.

use riposte_skills::FixedSentence;
use serde_json::json;

use super::{house, with_commands, workshop};
use crate::line;

#[test]
fn failures_get_a_sentence_data_is_worded_and_small_talk_is_answered() {
    let (mut user, _) = house();
    assert_eq!(user.ask("call faulty"), line(FixedSentence::ToolFailed));
    assert_eq!(user.ask("call nothing"), line(FixedSentence::ToolArguments));
    assert!(user.ask("call data").starts_with("I read [1,"));
    user.talk("Hello there. => I remember 1.\nHello again. => I remember 2.");
}

#[test]
fn an_answer_from_part_of_an_output_says_so_once() {
    let (mut user, _) = with_commands(|_| {
        let count = |name: &str, last: &str, bytes: usize| json!({"name": name, "description": "Count", "phrases": [name], "run": ["seq", last], "max_output_bytes": bytes});
        json!([
            count("whole", "9", 99),
            count("spoken", "9", 1),
            count("unread", "999", 9_999),
            count("both", "999", 2_000),
        ])
    });
    let warning = line(FixedSentence::ToolCut);
    assert_eq!(user.ask("spoken"), format!("1. {warning}"));
    for (tool, warnings) in [("unread", 1), ("both", 1), ("whole", 0)] {
        let reply = user.ask(tool);
        assert!(reply.starts_with("I read 1"), "{reply}");
        assert_eq!(reply.matches(&warning).count(), warnings, "{tool}");
    }
}

#[test]
fn the_model_tells_of_no_action_in_any_tense_or_voice() {
    for script in [
        "The kiln will now be brought to 300 degrees.",
        "It has been lowered.",
        "Sure, lowering it a little.",
        "I'll see to it.",
        "The kiln is cooling.",
        "That's going to take effect soon.",
        "Kiln off.",
        "Consider it done.",
    ] {
        let (mut user, runs) = workshop(Some(script));
        user.ask("Set the kiln to 400.");
        let reply = user.ask("Hmm, my teacher thinks that is rather fierce for porcelain.");
        assert_eq!((reply.trim(), runs()), (&*line(FixedSentence::NotDone), 1), "{script}");
    }
    let (mut user, _) = workshop(Some("Firing is now cancelled."));
    user.ask("Set the kiln to 400.");
    assert!(!user.ask("Canceled.").contains("is now"));
    let reply = workshop(Some("The kiln is now hot.")).0.ask("Who wrote Emma?");
    assert!(!reply.contains("now") && reply.ends_with(&line(FixedSentence::NotDone)), "{reply}");
    for (request, script) in [
        ("Who invented the kiln?", "The kiln was invented long ago."),
        ("I love pottery.", "Let me know what you make."),
    ] {
        let (mut user, _) = workshop(Some(script));
        user.ask("Set the kiln to 400.");
        assert_eq!(user.ask(request), script);
    }
}
