//! The responder: each conversation's replies under way, and what lasts of them.

use std::collections::HashMap;
use std::time::{Instant, SystemTime};

use riposte_core::{
    Cancel, ConversationId, EngineError, Piece, ReplyId, Request, Responder, Route, Said, Standing,
    Stock, Terms,
};
use riposte_skills::Line;

use crate::talk::Talk;
use crate::{Setup, Tools};

/// Gives each request to a skill, a tool, the documents or a language model.
pub struct Router {
    setup: Setup,
    talks: HashMap<ConversationId, Talk>,
}

impl Router {
    pub fn new(setup: Setup) -> Self {
        Self { setup, talks: HashMap::new() }
    }

    /// The fixed sentences with which it declines a request in `language`.
    pub fn refusals(&self, language: &str) -> Vec<String> {
        let all = [
            Line::NotInDocuments,
            Line::NoLiveData,
            Line::NoAction,
            Line::NoNotebook,
            Line::NoInstructions,
            Line::ToolQualified,
            Line::Withheld,
            Line::Fallback,
        ];
        all.map(|line| self.setup.wording.line(language, line)).into()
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
        draft.start(&mut self.setup, choice, cancel)?;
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
        let offered = talk.dialogue.offer.take().map(|offer| offer.calls).unwrap_or_default();
        if let Some(draft) = talk.draft(id) {
            draft.permit(&self.setup, offered);
        }
    }

    fn commit(&mut self, id: ReplyId, heard: &str, whole: bool) {
        let Some(talk) = self.talks.get_mut(&id.conversation) else { return };
        let Some(draft) = talk.drafts.extract_if(.., |draft| draft.id == id).next() else {
            talk.dialogue.offer = None;
            return;
        };
        let unanswered = draft.effects.is_unanswered.then(|| draft.words.clone());
        talk.commit(&mut self.setup, draft, heard, whole);
        if let Some(question) = unanswered {
            self.note_declined(&question);
        }
    }

    fn dismiss(&mut self, conversation: ConversationId) {
        self.talks.entry(conversation).and_modify(|talk| talk.dialogue.offer = None);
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
