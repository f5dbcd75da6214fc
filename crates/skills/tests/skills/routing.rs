//! The router, in front of a model that says how many exchanges it remembers.

use riposte_core::{Cancel, ConversationId, EngineError, Responder};
use riposte_skills::{Action, Languages, Now, Router, SharedSkills, Skills};

const TALK: ConversationId = ConversationId(0);

#[derive(Default)]
struct Model {
    exchanges: usize,
    reply: Option<String>,
}

impl Responder for Model {
    fn anticipate(&mut self, _: ConversationId, _: &str, _: &Cancel) -> Result<(), EngineError> {
        Ok(())
    }

    fn begin(&mut self, _: ConversationId, _: &str, _: &Cancel) -> Result<(), EngineError> {
        self.reply = Some(format!("I remember {}.", self.exchanges));
        Ok(())
    }

    fn next(&mut self, _: ConversationId, _: &Cancel) -> Result<Option<String>, EngineError> {
        Ok(self.reply.take())
    }

    fn commit(&mut self, _: ConversationId, _: &str, _: &str) {
        self.exchanges += 1;
    }

    fn tidy(&mut self, _: ConversationId, _: &Cancel) -> Result<(), EngineError> {
        Ok(())
    }

    fn forget(&mut self, _: ConversationId) {
        self.exchanges = 0;
    }
}

fn router(adjust: impl FnMut(Action) + Send + 'static) -> (Router<Model>, SharedSkills) {
    let skills = Skills::open(Languages::load(None).unwrap(), None, &Now::system());
    let skills = SharedSkills::new(skills);
    (Router::new(Model::default(), skills.clone(), None, Box::new(adjust)), skills)
}

fn prepare(router: &mut Router<Model>, message: &str) -> String {
    router.begin(TALK, message, &Cancel::new()).unwrap();
    std::iter::from_fn(|| router.next(TALK, &Cancel::new()).unwrap()).collect()
}

fn ask(router: &mut Router<Model>, message: &str) -> String {
    let reply = prepare(router, message);
    router.commit(TALK, message, &reply);
    reply
}

#[test]
fn a_reply_that_is_dropped_sets_no_timer() {
    let (mut router, skills) = router(|_| {});
    assert_eq!(prepare(&mut router, "Set a timer for 5 minutes."), "Timer set for 5 minutes.");
    assert_eq!(ask(&mut router, "Set a timer for 5 minutes is a sentence."), "I remember 0.");
    assert_eq!(skills.lock().next_due(&Now::system()), None);
    ask(&mut router, "라면 타이머 3분 맞춰 줘");
    assert!(skills.lock().next_due(&Now::system()).is_some());
}

#[test]
fn it_repeats_adjusts_and_starts_over() {
    let (changed, changes) = std::sync::mpsc::channel();
    let (mut router, _) = router(move |action| changed.send(action).unwrap());
    ask(&mut router, "Who wrote Hamlet?");
    ask(&mut router, "Louder.");
    assert_eq!(changes.try_iter().collect::<Vec<_>>(), [Action::Louder]);
    assert_eq!(ask(&mut router, "Say that again."), "I remember 0.");
    assert_eq!(ask(&mut router, "Who wrote Emma?"), "I remember 1.");
    ask(&mut router, "Start over.");
    assert_eq!(ask(&mut router, "Who wrote Ulysses?"), "I remember 0.");
}
