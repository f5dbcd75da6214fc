//! What lasts of one conversation between its replies.

use std::time::Instant;

use riposte_core::{ConversationId, EngineError, ReplyId, Request, Said, Standing, Terms};
use riposte_skills::Line;
use riposte_tools::Checked;
use serde_json::json;

use crate::Setup;
use crate::choose::{Asking, Choice};
use crate::draft::Draft;
use crate::history::{History, Tail};

#[derive(Default)]
pub(crate) struct Talk {
    /// The latest reply, after any that are still thinking or running a tool.
    pub(crate) drafts: Vec<Draft>,
    pub(crate) offer: Option<Offer>,
    pub(crate) last_reply: Option<String>,
    pub(crate) terms: Terms,
    /// The end of the client's history, until it has been answered.
    pub(crate) tail: Tail,
    /// The language of the latest reply, if there has been one.
    language: String,
    /// The prompt that the model has been given.
    prompt: Option<String>,
    /// The words that last asked to start over. A client's history counts only from after them.
    started_over: Option<String>,
}

/// A call that waits for a yes.
pub(crate) struct Offer {
    pub(crate) call: Checked,
    /// Its question, until that has been heard to the end.
    pub(crate) unheard: Option<String>,
    pub(crate) lapses: Instant,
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
            (self.offer, self.prompt) = (None, None);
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
        if let (None, Some((_, reply))) = (&self.last_reply, exchanges.last()) {
            self.last_reply = Some(reply.clone());
        }
        self.drafts.iter_mut().for_each(|draft| draft.is_superseded = true);
        (self.tail, self.prompt) = (tail, None);
        self.brief(setup, id);
    }

    /// Forgets all but the terms, as the user's `words` asked.
    pub(crate) fn start_over(&mut self, setup: &mut Setup, id: ConversationId, words: String) {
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
        let offer = self.offer.as_ref().filter(|offer| Instant::now() < offer.lapses);
        let (choice, language) = if terms.must_call && !terms.tools.is_empty() {
            (Choice::MustCall(terms.tools.clone()), language)
        } else if said.is_empty() && !tail.outputs.is_empty() {
            (Choice::Outputs(tail.outputs.clone()), language)
        } else if words.is_empty() && terms.instructions.is_none() && self.last_reply.is_none() {
            (Choice::Line(Line::Greeting), language)
        } else if words.is_empty() {
            (Choice::Chat, language)
        } else {
            let (conversation, asked) = (id.conversation, offer.is_some());
            Asking { setup, conversation, terms, message: words, asked }.choose(heard)?
        };
        let choice = match (choice, offer.and_then(|offer| offer.unheard.clone())) {
            (Choice::Consent(true), Some(question)) => Choice::AskAgain(question),
            (choice, _) => choice,
        };
        let mut message = tail.with(said);
        if message.is_empty() {
            let cue = if self.last_reply.is_some() { Line::GoOn } else { Line::Opening };
            message = setup.wording.line(&language, cue);
        }
        let draft = Draft::new(id, terms.standing, message, words.into(), language.clone());
        self.language = language;
        self.brief(setup, id.conversation);
        Ok((choice, draft))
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
