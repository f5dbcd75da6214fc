//! Talk in the follow-up window, with neither the wake phrase nor the button.

use riposte_skills::Now;

use crate::tools::{house, lights};
use crate::{User, setup};

#[test]
fn a_whole_command_an_answer_and_a_follow_up_need_no_yes() {
    let (user, runs) = lights();
    User { is_unaddressed: true, ..user }.talk(
        "Could you knock the hall light off? => hall off.
         And the porch too. => porch off.
         It's too dark now, turn it back on. => porch on.
         Who wrote Emma? => I remember 3.
         Turn on the light. => Which room: hall, porch or guest room?
         The porch. => porch on.
         Set the boiler to 50 and set a timer for 5 minutes. => Boiler 50. Timer set for 5 minutes.",
    );
    assert_eq!(runs(), 5);
}

#[test]
fn a_command_amid_other_talk_waits_for_a_yes() {
    let (user, runs) = lights();
    let mut user = User { is_unaddressed: true, ..user };
    let talk = "My brother is asleep, so turn off the hall light.";
    assert_eq!(user.ask(talk), "Turn off the hall light. Is that what you want?");
    user.ask("Who wrote Emma?");
    user.ask("Yes.");
    assert_eq!(runs(), 0);
    user.ask(talk);
    assert_eq!((user.ask("Yes."), runs()), ("hall off.".into(), 1));
    // The last call was of another tool.
    assert!(user.ask("I'm freezing, set the boiler to 60.").ends_with("Is that what you want?"));
    user.is_unaddressed = false;
    assert_eq!(user.ask("I'm freezing, set the boiler to 60."), "Boiler 60.");
}

#[test]
fn so_does_a_call_that_the_model_makes() {
    let (user, runs) = house();
    let reply = User { is_unaddressed: true, ..user }.ask("She was his biggest fan.");
    assert_eq!(runs(), 0, "{reply}");
}

#[test]
fn so_does_a_change_to_what_is_stored() {
    let setup = setup();
    let skills = setup.skills.clone().unwrap();
    let timers = || skills.lock().listing(&Now::system()).len();
    let mut user = User { is_unaddressed: true, ..User::of(setup) };
    assert_eq!(user.ask("Set a timer for 5 hours."), "Timer set for 5 hours.");
    let talk = "I'm tired of waiting, cancel the timer.";
    assert_eq!(user.ask(talk), "Cancel the timer. Is that what you want?");
    user.ask("No.");
    user.ask(talk);
    user.prepare("Yes.");
    assert_eq!(timers(), 1);
    user.ask("Yes.");
    assert_eq!(timers(), 0);
}

#[test]
fn so_does_dictation_which_any_sentence_with_the_right_opening_passes_for() {
    let (user, runs) = lights();
    let mut user = User { is_unaddressed: true, ..user };
    for talk in [
        "Note that the suspect fled the scene.",
        "Remind me in an hour that our sale ends on Sunday.",
    ] {
        let reply = user.ask(talk);
        assert!(reply.ends_with("Is that what you want?"), "{reply}");
    }
    assert_eq!(runs(), 0);
}
