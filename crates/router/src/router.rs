//! The responder: each conversation's replies under way, and what lasts of them.

use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

use riposte_core::{
    Cancel, ConversationId, EngineError, Piece, ReplyId, Request, Responder, Route, Said, Standing,
    Stock, Terms,
};
use riposte_skills::{Action, Line, Now};

use crate::draft::Effect;
use crate::talk::{Offer, Talk};
use crate::{Setup, Tools};

/// How long a tool's question waits for its yes.
const OFFER_LASTS: Duration = Duration::from_secs(30);

/// Gives each request to a skill, a tool, the documents or a language model.
pub struct Router {
    setup: Setup,
    talks: HashMap<ConversationId, Talk>,
}

impl Router {
    pub fn new(setup: Setup) -> Self {
        Self { setup, talks: HashMap::new() }
    }

    fn note_declined(&self, question: &str) {
        let list =
            self.setup.documents.as_ref().and_then(|documents| documents.unanswered.as_ref());
        if let Some(Err(error)) = list.map(|list| list.append(question, SystemTime::now())) {
            tracing::warn!("{error}");
        }
    }
}

impl Responder for Router {
    fn set_terms(&mut self, conversation: ConversationId, terms: &Terms) {
        self.talks.entry(conversation).or_default().set_terms(&mut self.setup, conversation, terms);
    }

    fn set_history(&mut self, conversation: ConversationId, history: &[Said]) {
        let talk = self.talks.entry(conversation).or_default();
        talk.set_history(&mut self.setup, conversation, history);
    }

    fn anticipate(
        &mut self,
        conversation: ConversationId,
        words: &str,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        match self.talks.get(&conversation).map_or(&[][..], |talk| &talk.terms.tools) {
            [] => self.setup.model.anticipate(conversation, words, cancel),
            tools => self.setup.model.anticipate_offer(conversation, words, tools, cancel),
        }
    }

    fn begin(
        &mut self,
        id: ReplyId,
        request: &Request,
        cancel: &Cancel,
    ) -> Result<Route, EngineError> {
        let (talk, began) = (self.talks.entry(id.conversation).or_default(), Instant::now());
        let (choice, mut draft) = talk.choose(&mut self.setup, id, request)?;
        tracing::debug!(microseconds = began.elapsed().as_micros(), "chose a route");
        draft.cancel = cancel.clone();
        talk.drafts.retain(|earlier| !earlier.cancel.is_cancelled());
        talk.drafts.iter_mut().for_each(|earlier| earlier.overtake(&self.setup));
        draft.start(&mut self.setup, choice, talk.last_reply.as_deref(), cancel)?;
        let route = draft.route.clone();
        talk.drafts.push(draft);
        Ok(route)
    }

    fn next(&mut self, id: ReplyId, cancel: &Cancel) -> Result<Piece, EngineError> {
        let talk = self.talks.get_mut(&id.conversation).ok_or(EngineError::Cancelled)?;
        let may_think =
            talk.drafts.iter().all(|draft| !draft.is_thinking() || draft.cancel.is_cancelled());
        talk.draft(id).ok_or(EngineError::Cancelled)?.next(&mut self.setup, may_think, cancel)
    }

    fn permit(&mut self, id: ReplyId) {
        let Some(talk) = self.talks.get_mut(&id.conversation) else { return };
        let offered = talk.offer.take().map(|offer| offer.call);
        if let Some(draft) = talk.draft(id) {
            draft.permit(&self.setup, offered);
        }
    }

    fn commit(&mut self, id: ReplyId, heard: &str, whole: bool) {
        let Some(talk) = self.talks.get_mut(&id.conversation) else { return };
        let Some(draft) = talk.drafts.extract_if(.., |draft| draft.id == id).next() else {
            talk.offer = None;
            return;
        };
        // After "louder", it is the reply before that which was missed, and its question stands.
        let adjusts = matches!(&draft.effect, Effect::Skill(plan) if plan.action().is_some());
        if !adjusts && !heard.is_empty() {
            talk.last_reply = Some(heard.to_owned());
        }
        let (earlier, lapses) = (talk.offer.take_if(|_| !adjusts), Instant::now() + OFFER_LASTS);
        if !draft.is_superseded {
            talk.tail = Default::default();
        }
        match draft.effect {
            Effect::History if draft.is_superseded => {}
            Effect::Nothing => {}
            Effect::Offer { call, question } => {
                talk.offer = Some(Offer { call, unheard: (!whole).then_some(question), lapses });
            }
            Effect::AskedAgain => {
                talk.offer = earlier.map(|Offer { call, unheard, .. }| Offer {
                    call,
                    unheard: unheard.filter(|_| !whole),
                    lapses,
                });
            }
            Effect::History => self.setup.model.commit(id.conversation, &draft.message, heard),
            Effect::Declined => self.note_declined(&draft.words),
            Effect::Skill(plan) => {
                let action = match &self.setup.skills {
                    Some(skills) if talk.terms.standing != Standing::Guest => {
                        skills.lock().apply(plan, &Now::system())
                    }
                    _ => plan.action().filter(|&action| action == Action::StartOver),
                };
                match action {
                    None | Some(Action::Repeat) => {}
                    Some(Action::StartOver) => {
                        talk.start_over(&mut self.setup, id.conversation, draft.words)
                    }
                    Some(change) => (self.setup.adjust)(change),
                }
            }
        }
    }

    fn dismiss(&mut self, conversation: ConversationId) {
        self.talks.entry(conversation).and_modify(|talk| talk.offer = None);
    }

    fn stock(&self, sentence: Stock, language: &str) -> String {
        let line = match sentence {
            Stock::NoAnswer => Line::Fallback,
            Stock::Introduction => Line::LateAnswer,
        };
        self.setup.wording.line(language, line)
    }

    fn tidy(&mut self, conversation: ConversationId, cancel: &Cancel) -> Result<(), EngineError> {
        let Setup { model, tools, .. } = &mut self.setup;
        model.tidy(conversation, cancel)?;
        let terms = self.talks.get(&conversation).map(|talk| &talk.terms);
        let own = terms.map_or(&[][..], |terms| &terms.tools);
        let is_guest = terms.is_some_and(|terms| terms.standing == Standing::Guest);
        let offered = match tools.as_ref().filter(|_| !is_guest) {
            _ if !own.is_empty() => own,
            Some(Tools { toolbox, offer: crate::Offer::All, .. }) => &toolbox.all(),
            // Which are likely is not known yet.
            Some(Tools { offer: crate::Offer::Likely, .. }) => &[],
            Some(_) | None => return Ok(()),
        };
        model.anticipate_offer(conversation, "", offered, cancel)
    }

    fn forget(&mut self, conversation: ConversationId) {
        self.talks.remove(&conversation);
        self.setup.model.forget(conversation);
    }
}
