//! Decides who answers a request. It runs no language model, and changes nothing.

use riposte_core::{Budget, ConversationId, EngineError, Standing, Terms, ToolCall, ToolSpec};
use riposte_documents::{Evidence, Finding};
use riposte_skills::{Intent, Line, Now, Plan, Skills};

use crate::{Offer, Setup, Tools, Wording};

pub(crate) enum Choice {
    /// The answer to a tool's question.
    Consent(bool),
    /// That question, which was not heard to its end.
    AskAgain(String),
    Skill(Plan),
    /// One of the assistant's own sentences, and nothing more.
    Line(Line<'static>),
    Phrase(ToolCall),
    Faq {
        answer: String,
        source: String,
    },
    /// The model is offered these, and if it takes none, the request goes `otherwise`.
    Tools {
        offered: Vec<ToolSpec>,
        /// How many of them, from the first, the client runs itself.
        clients: usize,
        otherwise: Box<Choice>,
    },
    /// The model must call one of the client's tools.
    MustCall(Vec<ToolSpec>),
    /// The model words what the client's tools gave.
    Outputs(Vec<String>),
    Passages(Evidence),
    Decline,
    Deep(Budget),
    /// It asks for an action, so the model is told that it cannot act.
    CannotAct,
    Chat,
}

/// A request, and whose it is.
pub(crate) struct Asking<'a> {
    pub(crate) setup: &'a Setup,
    pub(crate) conversation: ConversationId,
    pub(crate) terms: &'a Terms,
    pub(crate) message: &'a str,
    /// A tool awaits a yes.
    pub(crate) asked: bool,
}

impl Asking<'_> {
    /// Gives the choice and the language of its reply, for a message `heard` as in that language.
    pub(crate) fn choose(&self, heard: &str) -> Result<(Choice, String), EngineError> {
        let wording = &self.setup.wording;
        let by_phrase = wording
            .readings(self.terms, heard)
            .find_map(|language| Some((self.by_phrase(language)?, language)));
        let (choice, language) = match by_phrase {
            Some(found) => found,
            None => {
                let language = wording.language_of(self.terms, heard);
                (self.by_meaning(language)?, language)
            }
        };
        Ok((self.after_clients_tools(choice), language.to_owned()))
    }

    fn is_guest(&self) -> bool {
        self.terms.standing == Standing::Guest
    }

    /// Whether the client has its own plans for the model.
    fn is_directed(&self) -> bool {
        self.terms.instructions.is_some() || !self.terms.tools.is_empty()
    }

    fn device_tools(&self) -> Option<&Tools> {
        self.setup.tools.as_ref().filter(|_| !self.is_guest())
    }

    /// The user's own phrases come before the built-in ones, so that they can replace them.
    fn by_phrase(&self, language: &str) -> Option<Choice> {
        let languages = &self.setup.wording.languages;
        let consent = || languages.consent(self.message, language).filter(|_| self.asked);
        let call = || self.device_tools()?.toolbox.by_phrase(self.message, language);
        (consent().map(Choice::Consent))
            .or_else(|| call().map(Choice::Phrase))
            .or_else(|| self.by_skill(language))
    }

    fn by_skill(&self, language: &str) -> Option<Choice> {
        // An application that is to translate, say, wants "What time is it?" translated.
        let skills = self.setup.skills.as_ref().filter(|_| self.terms.instructions.is_none())?;
        let now = Now::system();
        let understand =
            |skills: &Skills| skills.understand_in(self.conversation, self.message, language, &now);
        // Even whether a phrase is understood depends on the timers, so a guest's meets none.
        let plan = match self.is_guest() {
            true => understand(&Skills::open(self.setup.wording.languages.clone(), None, &now)),
            false => understand(&skills.lock()),
        }?;
        let refusal = match plan.intent() {
            Intent::Time | Intent::Date | Intent::Calculate => None,
            Intent::Repeat | Intent::StartOver | Intent::NeverMind if self.is_directed() => {
                return None;
            }
            Intent::Repeat | Intent::StartOver | Intent::NeverMind => None,
            Intent::Louder | Intent::Quieter | Intent::Faster | Intent::Slower => {
                Some(Line::NoAdjusting)
            }
            _ => Some(Line::NoTimers),
        };
        Some(refusal.filter(|_| self.is_guest()).map_or(Choice::Skill(plan), Choice::Line))
    }

    fn by_meaning(&self, language: &str) -> Result<Choice, EngineError> {
        let Self { setup, message, .. } = *self;
        let is_needed = setup.documents.is_some() || self.device_tools().is_some();
        let embedder = setup.embedder.as_ref().filter(|_| is_needed);
        let vector = embedder.map(|embedder| embedder.embed_query(message)).transpose()?;
        // A bare "yes" asks nothing, but is like every answer that starts with one.
        let asks = setup.wording.languages.consent(message, language).is_none();
        let finding = match (&setup.documents, &vector) {
            (Some(documents), Some(vector)) if asks => {
                documents.library.find_with(message, vector)?
            }
            _ => Finding::Nothing,
        };
        let strict = setup.documents.as_ref().is_some_and(|documents| documents.strict);
        let otherwise = match finding {
            Finding::Faq { answer, source } => return Ok(Choice::Faq { answer, source }),
            Finding::Passages(evidence) => Choice::Passages(evidence),
            Finding::Nothing if strict => Choice::Decline,
            Finding::Nothing => {
                let Wording { languages, has_usual_prompt, .. } = &setup.wording;
                let admits_limits = *has_usual_prompt && !self.is_directed();
                match setup.budget.filter(|_| languages.needs_thought(message, language)) {
                    Some(budget) => Choice::Deep(budget),
                    None if admits_limits && languages.asks_for_action(message, language) => {
                        Choice::CannotAct
                    }
                    None => Choice::Chat,
                }
            }
        };
        let offered = match self.device_tools() {
            _ if matches!(otherwise, Choice::Deep(_)) => Vec::new(),
            Some(Tools { toolbox, offer: Offer::All, .. }) => toolbox.all(),
            Some(Tools { toolbox, offer: Offer::Likely, .. }) => {
                toolbox.shortlist(message, vector.as_deref())
            }
            Some(_) | None => Vec::new(),
        };
        Ok(match offered.is_empty() {
            true => otherwise,
            false => Choice::Tools { offered, clients: 0, otherwise: Box::new(otherwise) },
        })
    }

    /// `choice`, once the model has passed over the client's tools. They hide the device's tools
    /// of the same names.
    fn after_clients_tools(&self, choice: Choice) -> Choice {
        let own = &self.terms.tools;
        let (mut others, otherwise) = match choice {
            _ if own.is_empty() => return choice,
            Choice::Consent(_) => return choice,
            Choice::Tools { offered, otherwise, .. } => (offered, otherwise),
            _ => (Vec::new(), Box::new(choice)),
        };
        others.retain(|other| own.iter().all(|tool| tool.name != other.name));
        Choice::Tools { offered: [own.clone(), others].concat(), clients: own.len(), otherwise }
    }
}
