//! What lasts of one conversation between its replies.

use riposte_core::{ConversationId, EngineError, ReplyId, Request, Said, Standing, Terms};
use riposte_skills::{Action, Line, Now, Plan, Skill};
use serde_json::json;

use crate::choice::{Chat, Choice};
use crate::dialogue::{Dialogue, Offer, Subject};
use crate::draft::{Draft, Memory};
use crate::history::{History, Tail};
use crate::turn::Turn;
use crate::{Setup, handlers, sentence};

#[derive(Default)]
pub(crate) struct Talk {
    /// The latest reply, after any that are still thinking or running a tool.
    pub(crate) drafts: Vec<Draft>,
    pub(crate) dialogue: Dialogue,
    pub(crate) terms: Terms,
    /// The end of the client's history, until it has been answered.
    tail: Tail,
    /// The language of the latest reply, if there has been one.
    language: String,
    /// The prompt that the model has been given.
    prompt: Option<String>,
    /// The words that last asked to start over. A client's history counts only from after them.
    started_over: Option<String>,
}

impl Talk {
    pub(crate) fn draft(&mut self, id: ReplyId) -> Option<&mut Draft> {
        self.drafts.iter_mut().find(|draft| draft.id == id)
    }

    pub(crate) fn set_terms(&mut self, setup: &mut Setup, id: ConversationId, terms: &Terms) {
        let mut terms = terms.clone();
        terms.instructions.take_if(|instructions| instructions.trim().is_empty());
        terms.language.take_if(|language| language.is_empty());
        // With no schema at all, a model would be free to make arguments up.
        for tool in &mut terms.tools {
            if tool.parameters.as_object().is_none_or(|schema| schema.is_empty()) {
                tool.parameters = json!({"type": "object", "properties": {}});
            }
        }
        if terms.standing != self.terms.standing {
            self.dialogue = Dialogue::default();
            self.prompt = None;
        }
        self.terms = terms;
        self.brief(setup, id);
    }

    pub(crate) fn set_history(&mut self, setup: &mut Setup, id: ConversationId, mut all: &[Said]) {
        let started_over = |pair: &[Said]| match pair {
            [Said::User(text), Said::Assistant(_)] => {
                self.started_over.as_deref() == Some(text.trim())
            }
            _ => false,
        };
        if let Some(place) = all.windows(2).rposition(started_over) {
            all = &all[place + 2..];
        }
        let language = setup.wording.language_of(&self.terms, &self.language);
        let History { exchanges, tail } =
            History::of(all, &setup.wording.line(language, Line::Opening));
        setup.model.recall(id, &exchanges);
        if let (None, Some((_, reply))) = (&self.dialogue.last_reply, exchanges.last()) {
            self.dialogue.last_reply = Some(reply.clone());
        }
        self.drafts.iter_mut().for_each(|draft| draft.is_superseded = true);
        (self.tail, self.prompt) = (tail, None);
        self.brief(setup, id);
    }

    /// Forgets all but the terms, as the user's `words` asked.
    fn start_over(&mut self, setup: &mut Setup, id: ConversationId, words: String) {
        let terms = std::mem::take(&mut self.terms);
        *self = Self { terms, started_over: Some(words), ..Self::default() };
        setup.model.forget(id);
        self.brief(setup, id);
    }

    /// Who is to answer `request`, and the reply that they are to make.
    pub(crate) fn choose(
        &mut self,
        setup: &mut Setup,
        id: ReplyId,
        request: &Request,
    ) -> Result<(Choice, Draft), EngineError> {
        let Self { terms, tail, .. } = &*self;
        let said = request.message.trim();
        let words = if said.is_empty() { &tail.latest } else { said };
        // What follows on from a reply is in that reply's language.
        let follows_on = said.is_empty() && request.language.is_empty();
        let heard = if follows_on { &self.language } else { &request.language };
        let language = setup.wording.language_of(terms, heard).to_owned();
        let (choice, language) = if terms.must_call && !terms.tools.is_empty() {
            (Choice::MustCall(terms.tools.clone()), language)
        } else if said.is_empty() && !tail.outputs.is_empty() {
            (Choice::Outputs(tail.outputs.clone()), language)
        } else if words.is_empty()
            && terms.instructions.is_none()
            && self.dialogue.last_reply.is_none()
        {
            (Choice::Say(setup.wording.line(&language, Line::Greeting)), language)
        } else if words.is_empty() {
            (Choice::Chat(Chat::default()), language)
        } else {
            self.route(setup, words, heard, request.is_from_visitor)?
        };
        let mut message = tail.with(said);
        if message.is_empty() {
            let cue = if self.dialogue.last_reply.is_some() { Line::GoOn } else { Line::Opening };
            message = setup.wording.line(&language, cue);
        }
        let draft =
            Draft::new(id, terms.clone(), message, words.into(), language.clone(), &self.dialogue);
        self.language = language;
        self.brief(setup, id.conversation);
        Ok((choice, draft))
    }

    /// Gives the choice and the language of its reply, for `words` that were `heard` as in that one.
    fn route(
        &self,
        setup: &Setup,
        words: &str,
        heard: &str,
        is_from_visitor: bool,
    ) -> Result<(Choice, String), EngineError> {
        let (subject, offer) = (&self.dialogue.subject, self.dialogue.open_offer());
        let visitors =
            is_from_visitor.then(|| Terms { standing: Standing::Visitor, ..self.terms.clone() });
        let terms = visitors.as_ref().unwrap_or(&self.terms);
        let turn = |language| Turn::new(setup, terms, subject, offer, words, language);
        for language in setup.wording.readings(&self.terms, heard) {
            let turn = turn(language);
            if let Some(choice) = sentence::resolve(&turn, &self.dialogue)? {
                return Ok((handlers::after_clients_tools(&turn, choice), language.into()));
            }
        }
        let turn = turn(setup.wording.language_of(&self.terms, heard));
        let choice = handlers::by_meaning(&turn)?;
        Ok((handlers::after_clients_tools(&turn, choice), turn.language.into()))
    }

    /// Keeps what lasts of a reply, of which `heard` was heard, which may be the `whole`.
    pub(crate) fn commit(&mut self, setup: &mut Setup, draft: Draft, heard: &str, whole: bool) {
        let (effects, id) = (draft.effects, draft.id.conversation);
        if !draft.is_superseded {
            self.tail = Tail::default();
            // What is forgotten later must not live on in the model's history.
            let is_private = effects.plans.iter().any(|plan| plan.skill() == Some(Skill::Fact));
            match &effects.memory {
                _ if is_private => {}
                Memory::Nothing => {}
                Memory::Heard => setup.model.commit(id, &draft.message, heard),
                Memory::Own { message, reply } if whole => setup.model.commit(id, message, reply),
                Memory::Own { message, .. } => setup.model.commit(id, message, heard),
            }
        }
        // After "louder", it is the reply before that which was missed, and its question stands.
        let only_adjusts = matches!(&effects.plans[..], [plan] if plan.action().is_some());
        if !only_adjusts {
            let earlier = self.dialogue.offer.take();
            self.dialogue.offer = match earlier.filter(|_| effects.asks_again) {
                Some(offer) => Some(Offer::new(offer.calls, offer.unheard.filter(|_| !whole))),
                None if effects.question.is_empty() => None,
                None => Some(Offer::new(effects.offered, (!whole).then_some(effects.question))),
            };
            let mut subject = match effects.subject {
                Subject::Chat { .. } if !whole => Subject::Chat { is_unfinished: true },
                subject => subject,
            };
            subject.follow(&self.dialogue.subject);
            let keeps_state =
                |plan: &Plan| matches!(plan.skill(), Some(Skill::Timer | Skill::List));
            if !subject.calls().is_empty() || effects.plans.iter().any(keeps_state) {
                self.dialogue.confirmation = Some(heard.to_owned());
            }
            self.dialogue.subject = subject;
            self.dialogue.last_request.clone_from(&draft.words);
            if !heard.is_empty() {
                self.dialogue.last_reply = Some(heard.to_owned());
            }
        }
        for plan in effects.plans {
            self.apply(setup, id, plan, &draft.words);
        }
    }

    fn apply(&mut self, setup: &mut Setup, id: ConversationId, plan: Plan, words: &str) {
        let Some(skills) = setup.skills_for(&self.terms) else { return };
        let skill = plan.skill();
        let applied = skills.lock().apply(plan, &Now::system());
        if let Some(skill) = skill.filter(|_| self.dialogue.subject.calls().is_empty()) {
            self.dialogue.subject = Subject::Skill(skill, applied.topic);
        }
        match applied.action {
            None | Some(Action::Repeat) => {}
            Some(Action::StartOver) => self.start_over(setup, id, words.into()),
            Some(change) => (setup.adjust)(change),
        }
    }

    /// Tells the model whose conversation it is, and in what language.
    fn brief(&mut self, setup: &mut Setup, id: ConversationId) {
        let Setup { wording, model, .. } = setup;
        let prompt = wording.prompt(&self.terms, wording.language_of(&self.terms, &self.language));
        if self.prompt.as_ref() != Some(&prompt) {
            if self.terms.standing != Standing::Local {
                model.admit(id);
            }
            model.instruct(id, self.prompt.insert(prompt));
        }
    }
}
