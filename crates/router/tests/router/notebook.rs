//! Lists and remembered facts: when they are written, and who may see them.

use riposte_core::{ReplyOptions, Responder, Trust};
use riposte_router::Setup;
use riposte_skills::{FixedSentence, Notebook, Now, SharedSkills, Skills};

use crate::{TALK, User, line, setup};

fn with(notebook: &Notebook) -> Setup {
    let setup = setup();
    let skills = Skills::open(setup.wording.languages.clone(), None, &Now::system());
    Setup { skills: Some(SharedSkills::new(skills.with_notebook(notebook.clone()))), ..setup }
}

#[test]
fn it_is_saved_once_the_turn_is_final_and_before_it_is_confirmed() {
    let notebook = Notebook::in_memory();
    let mut user = User::of(with(&notebook));
    assert_eq!(user.prepare("Add milk to my shopping list."), "");
    assert!(notebook.read().unwrap().lists.is_empty());
    let (id, _) = user.begin("Add milk and eggs to my shopping list.");
    assert!(user.read(id, true).contains("milk"));
    assert_eq!(notebook.read().unwrap().lists["shopping"], ["milk", "eggs"]);
}

#[test]
fn what_cannot_be_saved_is_not_confirmed() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("notebook.json");
    let mut user = User::of(with(&Notebook::at(&file)));
    let (id, _) = user.begin("Remember that the gate code is 4821.");
    std::fs::create_dir(&file).unwrap();
    assert_eq!(user.read(id, true), line(FixedSentence::NotSaved));
}

#[test]
fn a_plain_question_recalls_a_fact_until_it_is_forgotten() {
    let mut user = User::of(setup());
    user.ask("Remember that the bike pump is in the shed.");
    assert!(user.ask("Where is the bike pump?").contains("in the shed"));
    assert_eq!(user.ask("Who invented the bike?"), "I remember 0.");
    user.ask("Where is the bike pump?");
    user.ask("Forget that.");
    assert!(!user.ask("Where is the bike pump?").contains("shed"));
}

#[test]
fn guests_visitors_and_kiosks_have_none() {
    let notebook = Notebook::in_memory();
    User::of(with(&notebook)).ask("Remember that the bike pump is in the shed.");
    for (trust, has_notebook) in
        [(Trust::Guest, true), (Trust::Visitor, true), (Trust::Local, false)]
    {
        let mut user = User::of(Setup { has_notebook, ..with(&notebook) });
        user.router.set_options(TALK, &ReplyOptions { trust, ..ReplyOptions::default() });
        for request in ["Add milk to my shopping list.", "What did I tell you about the bike pump?"]
        {
            assert_eq!(user.ask(request), line(FixedSentence::NoNotebook), "{request}");
        }
        assert!(!user.ask("Where is the bike pump?").contains("shed"));
    }
    let mut typed_at_kiosk = User { is_visitor: true, ..User::of(with(&notebook)) };
    assert_eq!(typed_at_kiosk.ask("What do you remember?"), line(FixedSentence::NoNotebook));
    assert!(notebook.read().unwrap().lists.is_empty());
}

#[test]
fn a_visitor_cannot_follow_on_from_what_the_owner_heard_of_it() {
    for recall in ["Where is the bike pump?", "What's on my shopping list?"] {
        for request in ["Say that again.", "Spell that.", "What else?", "Who wrote Emma?"] {
            let mut setup = setup();
            // The model says its whole history.
            setup.wording.prompt = "Echo.".into();
            setup.wording.has_usual_prompt = false;
            let mut user = User::of(setup);
            user.ask("Remember that the bike pump is in the shed.");
            user.ask("Add shed paint to my shopping list.");
            assert!(user.ask(recall).contains("shed"));
            assert!(user.ask("Say that again.").contains("shed"));
            user.is_visitor = true;
            let reply = user.ask(request);
            assert!(!reply.contains("shed"), "{recall} {request} {reply}");
            let own = user.ask("What is 6 times 7?");
            assert_eq!(user.ask("Say that again."), own);
        }
    }
}

#[test]
fn a_request_sees_what_the_one_before_it_wrote() {
    let notebook = Notebook::in_memory();
    let mut user = User::of(with(&notebook));
    user.ask("Add milk and tea to my shopping list.");
    user.ask("Clear my shopping list and add milk to my shopping list.");
    assert_eq!(notebook.read().unwrap().lists["shopping"], ["milk"]);
}
