//! The built-in skills, in front of the model.

use riposte_router::Setup;
use riposte_skills::{Action, Now};

use crate::{User, setup};

#[test]
fn a_reply_that_is_dropped_sets_no_timer() {
    let setup = setup();
    let (skills, mut user) = (setup.skills.clone().unwrap(), User::of(setup));
    assert_eq!(user.prepare("Set a timer for 5 minutes."), "Timer set for 5 minutes.");
    assert_eq!(user.ask("Who invented the egg timer?"), "I remember 0.");
    assert_eq!(skills.lock().next_due(&Now::system()), None);
    user.ask("라면 타이머 3분 맞춰 줘");
    assert!(skills.lock().next_due(&Now::system()).is_some());
}

#[test]
fn it_repeats_adjusts_and_starts_over() {
    let (changed, changes) = std::sync::mpsc::channel();
    let adjust = Box::new(move |action| changed.send(action).unwrap());
    let mut user = User::of(Setup { adjust, ..setup() });
    user.ask("Who wrote Hamlet?");
    user.ask("Louder.");
    assert_eq!(changes.try_iter().collect::<Vec<_>>(), [Action::Louder]);
    assert_eq!(user.ask("Say that again."), "I remember 0.");
    assert_eq!(user.ask("Who wrote Emma?"), "I remember 1.");
    user.ask("Start over.");
    assert_eq!(user.ask("Who wrote Ulysses?"), "I remember 0.");
}
