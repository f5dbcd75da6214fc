//! Gives each request to a skill if one takes it, and otherwise to the language model.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use riposte_core::{Cancel, ConversationId, EngineError, Responder};

use crate::{Action, Now, Plan, Skills};

/// The skills, as the router and whatever rings their timers both hold them.
#[derive(Clone, Debug)]
pub struct SharedSkills(Arc<Mutex<Skills>>);

impl SharedSkills {
    pub fn new(skills: Skills) -> Self {
        Self(Arc::new(Mutex::new(skills)))
    }

    /// The holder may be writing the timer file, so no real-time thread may call this.
    pub fn lock(&self) -> MutexGuard<'_, Skills> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct Talk {
    /// What a skill will do if the reply under way is heard, and that reply until it is read.
    plan: Option<Plan>,
    unread: Option<String>,
    last_reply: Option<String>,
}

/// A [`Responder`] that puts the skills in front of another.
///
/// Their exchanges stay out of the model's history, from which it would learn to claim them.
pub struct Router<M> {
    model: M,
    skills: SharedSkills,
    /// `None` tries each of the skills' languages.
    language: Option<String>,
    /// Called for a change of volume or speed.
    adjust: Box<dyn FnMut(Action) + Send>,
    talks: HashMap<ConversationId, Talk>,
}

impl<M: Responder> Router<M> {
    pub fn new(
        model: M,
        skills: SharedSkills,
        language: Option<String>,
        adjust: Box<dyn FnMut(Action) + Send>,
    ) -> Self {
        Self { model, skills, language, adjust, talks: HashMap::new() }
    }

    fn understand(&self, message: &str) -> Option<Plan> {
        let (skills, now) = (self.skills.lock(), Now::system());
        match &self.language {
            Some(language) => skills.understand(message, language, &now),
            None => skills.languages().find_map(|code| skills.understand(message, code, &now)),
        }
    }
}

impl<M: Responder> Responder for Router<M> {
    fn anticipate(
        &mut self,
        conversation: ConversationId,
        words: &str,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        self.model.anticipate(conversation, words, cancel)
    }

    fn begin(
        &mut self,
        conversation: ConversationId,
        message: &str,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        let plan = self.understand(message);
        let talk = self.talks.entry(conversation).or_default();
        talk.unread = plan.as_ref().map(|plan| match (plan.action(), &talk.last_reply) {
            (Some(Action::Repeat), Some(last)) => last.clone(),
            _ => plan.reply().to_owned(),
        });
        talk.plan = plan;
        if talk.plan.is_some() { Ok(()) } else { self.model.begin(conversation, message, cancel) }
    }

    fn next(
        &mut self,
        conversation: ConversationId,
        cancel: &Cancel,
    ) -> Result<Option<String>, EngineError> {
        match self.talks.get_mut(&conversation).filter(|talk| talk.plan.is_some()) {
            Some(talk) => Ok(talk.unread.take()),
            None => self.model.next(conversation, cancel),
        }
    }

    fn commit(&mut self, conversation: ConversationId, message: &str, reply: &str) {
        let talk = self.talks.entry(conversation).or_default();
        let plan = talk.plan.take();
        // After "louder", it is the reply before that which was missed.
        if plan.as_ref().is_none_or(|plan| plan.action().is_none()) && !reply.is_empty() {
            talk.last_reply = Some(reply.to_owned());
        }
        let Some(plan) = plan else { return self.model.commit(conversation, message, reply) };
        let action = self.skills.lock().apply(plan, &Now::system());
        match action {
            None | Some(Action::Repeat) => {}
            Some(Action::StartOver) => self.forget(conversation),
            Some(change) => (self.adjust)(change),
        }
    }

    fn tidy(&mut self, conversation: ConversationId, cancel: &Cancel) -> Result<(), EngineError> {
        self.model.tidy(conversation, cancel)
    }

    fn forget(&mut self, conversation: ConversationId) {
        self.talks.remove(&conversation);
        self.model.forget(conversation);
    }
}
