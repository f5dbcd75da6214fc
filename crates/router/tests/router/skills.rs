//! The built-in skills, in front of the model.

use std::path::Path;

use riposte_core::{Cancel, ReplyStep, Responder};
use riposte_router::Setup;
use riposte_skills::{Action, FixedSentence, Now, SharedSkills, Skills};

use crate::{User, line, setup};

fn keeping_timers_in(file: &Path) -> User {
    let setup = setup();
    let skills = Skills::open(setup.wording.languages.clone(), Some(file), &Now::system());
    User::of(Setup { skills: Some(SharedSkills::new(skills)), ..setup })
}

/// The hours left on each timer that a restart would find.
fn after_a_restart(file: &Path) -> Vec<u64> {
    let copy = file.with_extension("copy");
    std::fs::copy(file, &copy).unwrap();
    let skills = Skills::open(setup().wording.languages, Some(&copy), &Now::system());
    skills.listing(&Now::system()).iter().map(|it| it.left.as_secs().div_ceil(3600)).collect()
}

#[test]
fn a_timer_is_saved_once_and_before_it_is_confirmed() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("timers.json");
    let mut user = keeping_timers_in(&file);
    for (request, hours) in [
        ("Set a timer for 5 hours.", &[5][..]),
        ("Add 2 hours to the timer.", &[7]),
        ("Make it 12 hours.", &[12]),
        ("Cancel the timer.", &[]),
    ] {
        let before = std::fs::read(&file).ok();
        assert_eq!(user.prepare(request), "");
        assert_eq!(std::fs::read(&file).ok(), before, "{request}");
        let (id, _) = user.begin(request);
        let reply = user.read(id, true);
        assert_eq!(after_a_restart(&file), hours, "{request}: {reply}");
        user.router.permit(id);
        user.router.commit(id, &reply, true);
    }
    user.ask("Set a timer for 3 hours.");
    assert_eq!(after_a_restart(&file), [3]);
}

#[test]
fn a_timer_that_cannot_be_saved_runs_and_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("timers.json");
    let mut user = keeping_timers_in(&file);
    let obstacle = file.with_added_extension("new");
    std::fs::create_dir(&obstacle).unwrap();
    let warned = format!("Timer set for 5 hours. {}", line(FixedSentence::NotKept));
    assert_eq!(user.ask("Set a timer for 5 hours."), warned);
    assert!(user.prepare("How long is left on my timer?").starts_with("The 5 hour timer has"));
    assert_eq!(keeping_timers_in(&file).ask("Set a timer for 5 hours."), warned);

    std::fs::remove_dir(&obstacle).unwrap();
    assert_eq!(user.ask("Set a timer for 6 hours."), "Timer set for 6 hours.");
    assert_eq!(after_a_restart(&file), [5, 6]);
}

#[test]
fn a_stalled_disk_holds_up_only_the_confirmation() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = keeping_timers_in(&folder.path().join("timers.json"));
    // A writer waits for this lock.
    let stall = std::fs::File::open(folder.path()).unwrap();
    stall.lock().unwrap();
    let (id, _) = user.begin("Set a timer for 5 hours.");
    assert_eq!(user.read(id, false), "");
    user.router.permit(id);
    let mut step = || user.router.next(id, &Cancel::new()).unwrap();
    assert_eq!([step(), step()], [ReplyStep::Text(String::new()), ReplyStep::Waiting]);
    assert!(user.prepare("How long is left on my timer?").starts_with("The 5 hour timer has"));
    assert_eq!(user.router.next(id, &Cancel::new()).unwrap(), ReplyStep::Waiting);
    drop(stall);
    assert_eq!(user.read(id, true), "Timer set for 5 hours.");
}

#[test]
fn a_reply_that_is_dropped_sets_no_timer() {
    let setup = setup();
    let (skills, mut user) = (setup.skills.clone().unwrap(), User::of(setup));
    assert_eq!(user.prepare("Set a timer for 5 minutes."), "");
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

#[test]
fn the_owners_turn_brings_back_a_missed_reminder() {
    let setup = setup();
    let skills = setup.skills.clone().unwrap();
    let mut user = User::of(setup);
    user.ask("Remind me in ten minutes to call the dentist.");
    let mut later = Now::system();
    later.uptime += std::time::Duration::from_secs(3600);
    let ring = || skills.lock().ring(&later).is_some();
    assert!(ring() && !ring());
    user.is_visitor = true;
    user.ask("Who wrote Emma?");
    assert!(!ring());
    user.is_visitor = false;
    user.ask("Who wrote Emma?");
    assert!(ring() && !ring());
    assert_eq!(skills.lock().listing(&later), []);
}
