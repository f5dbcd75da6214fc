//! Real commands, each of which leaves a mark in a file when it runs.

use riposte_core::Responder;
use riposte_router::{Offer, Setup, Tools};
use riposte_skills::Line;
use riposte_tools::{CommandConfig, Toolbox};
use serde_json::json;
use tempfile::TempDir;

use crate::{TALK, User, setup};

pub fn house() -> (User, impl Fn() -> usize) {
    let folder = TempDir::new().unwrap();
    let marks = folder.path().join("marks");
    let mark = json!(["sh", "-c", "echo >> \"$0\"", marks]);
    let commands: Vec<CommandConfig> = serde_json::from_value(json!([
        {"name": "lamp", "description": "Lamp", "run": mark, "phrases": ["lamp on"], "reply": "Lit."},
        {"name": "door", "description": "Door", "run": mark, "phrases": ["open up"], "confirm": "Sure?"},
        {"name": "fan", "description": "Fan", "run": mark, "parameters": {"state": {"choices": ["on", "off"]}, "room": {"choices": ["hall", "attic"], "default": "hall"}}},
        {"name": "broken", "description": "Broken", "run": ["false"]},
        {"name": "data", "description": "Data", "run": ["echo", "[1, 2]"]},
    ]))
    .unwrap();
    let setup = setup();
    let toolbox = Toolbox::open(riposte_tools::Setup {
        commands: &commands,
        servers: &[],
        languages: &setup.wording.languages,
        embedder: None,
    });
    let tools =
        Some(Tools { toolbox: toolbox.unwrap(), offer: Offer::All, confirm_doubtful: true });
    let runs = move || std::fs::read(folder.path().join("marks")).unwrap_or_default().len();
    (User::of(Setup { tools, ..setup }), runs)
}

#[test]
fn a_tool_runs_once_and_never_for_a_turn_that_is_not_final() {
    let (mut user, runs) = house();
    assert_eq!([user.prepare("Lamp on."), user.prepare("call lamp")], ["", ""]);
    assert_eq!((user.ask("Lamp on."), runs()), ("Lit.".into(), 1));
    let (id, _) = user.begin("call lamp");
    assert_eq!(user.read(id, true), "Lit.");
    user.router.permit(id);
    assert_eq!((user.read(id, true), runs()), (String::new(), 2));
}

#[test]
fn only_a_yes_straight_after_its_question_runs_a_guarded_tool() {
    let (mut user, runs) = house();
    user.prepare("Open up.");
    user.ask("Yes.");
    for between in ["No.", "Who wrote Emma?", "Yes, but not now."] {
        assert_eq!(user.ask("Open up."), "Sure?");
        user.ask(between);
        user.ask("Yes.");
    }
    user.ask("Open up.");
    user.router.dismiss(TALK);
    user.ask("Yes.");
    assert_eq!(runs(), 0);

    user.ask("Open up.");
    user.prepare("Yes.");
    assert_eq!(user.ask("Say that again."), "Sure?");
    user.ask("Yes, please.");
    user.ask("Yes.");
    assert_eq!(runs(), 1);
}

#[test]
fn failures_get_a_sentence_data_is_worded_and_small_talk_is_answered() {
    let (mut user, _) = house();
    let line = |line| setup().wording.languages.line("en", line);
    assert_eq!(user.ask("call broken"), line(Line::ToolFailed));
    assert_eq!(user.ask("call nothing"), line(Line::ToolArguments));
    assert!(user.ask("call data").starts_with("I read [1,"));
    assert_eq!(
        [user.ask("Hello there."), user.ask("Hello again.")],
        ["I remember 0.", "I remember 1."]
    );
}

#[test]
fn a_yes_before_the_end_of_the_question_brings_it_again() {
    let (mut user, runs) = house();
    let (id, _) = user.begin("Open up.");
    user.router.commit(id, "Su", false);
    assert_eq!((user.ask("Yes."), runs()), ("Sure?".into(), 0));
    user.ask("Yes.");
    assert_eq!(runs(), 1);
}

#[test]
fn a_models_call_that_was_not_plainly_ordered_needs_a_yes() {
    let (mut user, runs) = house();
    for request in [
        "Don't put the fan on.",
        "Is the fan on?",
        "Put the fan off.",
        "Put the attic fan on.",
        "What is a fan on a ship?",
    ] {
        assert!(user.ask(request).ends_with("you want?"), "{request}");
    }
    assert_eq!(runs(), 0);
    assert_eq!((user.ask("Could you put the fan on?"), runs()), ("Done.".into(), 1));
}
