//! Everything that can take a request, in the order in which it is asked. No handler runs a
//! language model or changes anything.

mod about;
mod chat;
mod documents;
mod facts;
mod home;
mod limits;
mod safety;
mod skills;
mod tools;

use riposte_core::EngineError;

use crate::choice::Choice;
use crate::query::Query;
pub(crate) use chat::is_acknowledgement;
pub(crate) use home::{apology_for, is_plainly_for_home, may_mean_this_room};
pub(crate) use safety::help_for;
pub(crate) use tools::as_command;

/// A handler's answer: `None` passes the request on.
type Handled = Result<Option<Choice>, EngineError>;

trait Handler {
    fn handle(&self, query: &Query) -> Handled;
}

/// These account for every word of a request. The user's own phrases come before the built-in
/// ones, so that they can replace them.
const EXACT: &[&dyn Handler] = &[
    &tools::Consent,
    &home::Reply,
    &tools::Phrases,
    &skills::Phrases,
    &tools::SpelledOut,
    &chat::GoOn,
];

/// These go by its meaning, before the model is offered any tool.
const BEFORE_TOOLS: &[&dyn Handler] =
    &[&chat::Thanks, &documents::Faq, &facts::Recall, &safety::Safety, &tools::Offering];

/// These have what no tool takes.
const AFTER_TOOLS: &[&dyn Handler] = &[
    &documents::Passages,
    &home::Home,
    &about::About,
    &skills::Loosely,
    &documents::Decline,
    &chat::Deep,
    &skills::AskAgain,
    &limits::Limits,
];

fn first_of(handlers: &[&dyn Handler], query: &Query) -> Handled {
    for handler in handlers {
        if let Some(choice) = handler.handle(query)? {
            return Ok(Some(choice));
        }
    }
    Ok(None)
}

pub(crate) fn exactly(query: &Query) -> Handled {
    first_of(EXACT, query)
}

pub(crate) fn by_meaning(query: &Query) -> Result<Choice, EngineError> {
    first_of(BEFORE_TOOLS, query)?.map_or_else(|| without_tools(query), Ok)
}

fn without_tools(query: &Query) -> Result<Choice, EngineError> {
    first_of(AFTER_TOOLS, query)?.map_or_else(|| chat::answer(query), Ok)
}

/// `choice`, once the model has passed over the client's tools. They hide the device's tools of
/// the same names.
pub(crate) fn after_clients_tools(query: &Query, choice: Choice) -> Choice {
    let own = &query.options.tools;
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
