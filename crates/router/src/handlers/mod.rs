//! Everything that can take a request, in the order in which it is asked. No handler runs a
//! language model or changes anything.

mod about;
mod chat;
mod documents;
mod facts;
mod limits;
mod safety;
mod skills;
mod tools;

use riposte_core::EngineError;

use crate::choice::Choice;
use crate::turn::Turn;
pub(crate) use safety::help_for;

/// A handler's answer: `None` passes the request on.
type Handled = Result<Option<Choice>, EngineError>;

trait Handler {
    fn handle(&self, turn: &Turn) -> Handled;
}

/// These account for every word of a request. The user's own phrases come before the built-in
/// ones, so that they can replace them.
const EXACT: &[&dyn Handler] =
    &[&tools::Consent, &tools::Phrases, &skills::Phrases, &tools::SpelledOut, &chat::GoOn];

/// These go by its meaning, before the model is offered any tool.
const BEFORE_TOOLS: &[&dyn Handler] =
    &[&documents::Faq, &facts::Recall, &safety::Safety, &tools::Offering];

/// These have what no tool takes.
const AFTER_TOOLS: &[&dyn Handler] = &[
    &documents::Passages,
    &about::About,
    &skills::Loosely,
    &documents::Strict,
    &chat::Deep,
    &skills::AskAgain,
    &limits::Limits,
];

fn first_of(handlers: &[&dyn Handler], turn: &Turn) -> Handled {
    for handler in handlers {
        if let Some(choice) = handler.handle(turn)? {
            return Ok(Some(choice));
        }
    }
    Ok(None)
}

pub(crate) fn exactly(turn: &Turn) -> Handled {
    first_of(EXACT, turn)
}

pub(crate) fn by_meaning(turn: &Turn) -> Result<Choice, EngineError> {
    first_of(BEFORE_TOOLS, turn)?.map_or_else(|| without_tools(turn), Ok)
}

fn without_tools(turn: &Turn) -> Result<Choice, EngineError> {
    first_of(AFTER_TOOLS, turn)?.map_or_else(|| chat::answer(turn), Ok)
}

/// `choice`, once the model has passed over the client's tools. They hide the device's tools of
/// the same names.
pub(crate) fn after_clients_tools(turn: &Turn, choice: Choice) -> Choice {
    let own = &turn.terms.tools;
    let (mut others, otherwise) = match choice {
        _ if own.is_empty() => return choice,
        Choice::Consent(_) | Choice::AskAgain(_) => return choice,
        Choice::Refuse(kind, _) if kind.is_safety() => return choice,
        Choice::Tools { offered, otherwise, .. } => (offered, otherwise),
        _ => (Vec::new(), Box::new(choice)),
    };
    others.retain(|other| own.iter().all(|tool| tool.name != other.name));
    Choice::Tools { offered: [own.clone(), others].concat(), clients: own.len(), otherwise }
}
