//! The responder: each conversation's replies under way, and what lasts of them.

use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

use riposte_core::{
    Cancel, ConversationId, EngineError, Piece, ReplyId, Request, Responder, Route, Stock,
};
use riposte_skills::{Action, Line, Now};
use riposte_tools::Checked;

use crate::Setup;
use crate::choose::{Choice, choose};
use crate::draft::{Draft, Effect};

/// How long a tool's question waits for its yes.
const OFFER_LASTS: Duration = Duration::from_secs(30);

/// Gives each request to a skill, a tool, the documents or a language model.
pub struct Router {
    setup: Setup,
    talks: HashMap<ConversationId, Talk>,
}

#[derive(Default)]
struct Talk {
    /// The latest reply, after any that are still thinking or running a tool.
    drafts: Vec<Draft>,
    offer: Option<Offer>,
    last_reply: Option<String>,
    /// The language whose prompt the model has been given.
    language: Option<String>,
}

/// A call that waits for a yes.
struct Offer {
    call: Checked,
    /// Its question, until that has been heard to the end.
    unheard: Option<String>,
    lapses: Instant,
}

impl Talk {
    fn draft(&mut self, id: ReplyId) -> Option<&mut Draft> {
        self.drafts.iter_mut().find(|draft| draft.id == id)
    }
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
    fn anticipate(
        &mut self,
        conversation: ConversationId,
        words: &str,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        self.setup.model.anticipate(conversation, words, cancel)
    }

    fn begin(
        &mut self,
        id: ReplyId,
        request: &Request,
        cancel: &Cancel,
    ) -> Result<Route, EngineError> {
        let (talk, began) = (self.talks.entry(id.conversation).or_default(), Instant::now());
        let offer = talk.offer.as_ref().filter(|offer| began < offer.lapses);
        let (choice, language) = choose(&self.setup, request, offer.is_some())?;
        let choice = match (choice, offer.and_then(|offer| offer.unheard.clone())) {
            (Choice::Consent(true), Some(question)) => Choice::AskAgain(question),
            (choice, _) => choice,
        };
        tracing::debug!(microseconds = began.elapsed().as_micros(), "chose a route");
        if talk.language.replace(language.clone()).as_ref() != Some(&language)
            && let Some(prompt) = self.setup.wording.prompt(&language)
        {
            self.setup.model.instruct(id.conversation, &prompt);
        }
        let mut draft = Draft::new(id, request.message.clone(), language, cancel.clone());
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
        match draft.effect {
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
            Effect::Declined => self.note_declined(&draft.message),
            Effect::Skill(plan) => {
                let skills = self.setup.skills.as_ref();
                match skills.and_then(|skills| skills.lock().apply(plan, &Now::system())) {
                    None | Some(Action::Repeat) => {}
                    Some(Action::StartOver) => self.forget(id.conversation),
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
        self.setup.model.tidy(conversation, cancel)
    }

    fn forget(&mut self, conversation: ConversationId) {
        self.talks.remove(&conversation);
        self.setup.model.forget(conversation);
    }
}
