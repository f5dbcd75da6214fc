//! Decides who answers a request. It runs no language model, and changes nothing.

use riposte_core::{Budget, EngineError, Request, ToolCall, ToolSpec};
use riposte_documents::{Evidence, Finding};
use riposte_skills::{Now, Plan};

use crate::{Offer, Setup, Tools, Wording};

pub(crate) enum Choice {
    /// The answer to a tool's question.
    Consent(bool),
    /// That question, which was not heard to its end.
    AskAgain(String),
    Skill(Plan),
    Phrase(ToolCall),
    Faq {
        answer: String,
        source: String,
    },
    /// The model is offered these, and if it takes none, the request goes `otherwise`.
    Tools {
        offered: Vec<ToolSpec>,
        otherwise: Box<Choice>,
    },
    Passages(Evidence),
    Decline,
    Deep(Budget),
    /// It asks for an action, so the model is told that it cannot act.
    CannotAct,
    Chat,
}

/// Gives the choice and the language of its reply. `asked` says that a tool awaits a yes.
pub(crate) fn choose(
    setup: &Setup,
    request: &Request,
    asked: bool,
) -> Result<(Choice, String), EngineError> {
    let by_phrase = setup.wording.readings(&request.language).find_map(|language| {
        Some((by_phrase(setup, &request.message, language, asked)?, language))
    });
    let (choice, language) = match by_phrase {
        Some(found) => found,
        None => {
            let language = setup.wording.language_of(&request.language);
            (by_meaning(setup, &request.message, language)?, language)
        }
    };
    Ok((choice, language.to_owned()))
}

/// The user's own phrases come before the built-in ones, so that they can replace them.
fn by_phrase(setup: &Setup, message: &str, language: &str, asked: bool) -> Option<Choice> {
    let consent = || setup.wording.languages.consent(message, language).filter(|_| asked);
    let call = || setup.tools.as_ref()?.toolbox.by_phrase(message, language);
    let plan = || setup.skills.as_ref()?.lock().understand(message, language, &Now::system());
    (consent().map(Choice::Consent))
        .or_else(|| call().map(Choice::Phrase))
        .or_else(|| plan().map(Choice::Skill))
}

fn by_meaning(setup: &Setup, message: &str, language: &str) -> Result<Choice, EngineError> {
    let vector = setup.embedder.as_ref().map(|embedder| embedder.embed_query(message));
    let vector = vector.transpose()?;
    let finding = match (&setup.documents, &vector) {
        (Some(documents), Some(vector)) => documents.library.find_with(message, vector)?,
        _ => Finding::Nothing,
    };
    let strict = setup.documents.as_ref().is_some_and(|documents| documents.strict);
    let otherwise = match finding {
        Finding::Faq { answer, source } => return Ok(Choice::Faq { answer, source }),
        Finding::Passages(evidence) => Choice::Passages(evidence),
        Finding::Nothing if strict => Choice::Decline,
        Finding::Nothing => {
            let needs_thought =
                |_: &Budget| setup.wording.languages.needs_thought(message, language);
            let Wording { languages, admits_limits, .. } = &setup.wording;
            match setup.budget.filter(needs_thought) {
                Some(budget) => Choice::Deep(budget),
                None if *admits_limits && languages.asks_for_action(message, language) => {
                    Choice::CannotAct
                }
                None => Choice::Chat,
            }
        }
    };
    let offered = match &setup.tools {
        _ if matches!(otherwise, Choice::Deep(_)) => Vec::new(),
        Some(Tools { toolbox, offer: Offer::All, .. }) => toolbox.all(),
        Some(Tools { toolbox, offer: Offer::Likely, .. }) => {
            toolbox.shortlist(message, vector.as_deref())
        }
        Some(_) | None => Vec::new(),
    };
    Ok(match offered.is_empty() {
        true => otherwise,
        false => Choice::Tools { offered, otherwise: Box::new(otherwise) },
    })
}
