//! A call whose arguments have been checked.

use std::sync::Arc;

use riposte_core::ToolCall;
use riposte_skills::FixedSentence;
use serde_json::{Map, Value};

use crate::catalogue::{Runner, Tool};
use crate::config::Confirm;
use crate::outcome::{CallOutcome, Running};
use crate::pattern::plain;
use crate::schema;

/// Why a call is not run. It names only what the tool declares, so it may be logged.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ArgumentError {
    #[error("there is no such tool")]
    UnknownTool,
    #[error("the tool has no such parameter")]
    UnknownParameter,
    #[error("`{parameter}` was not given")]
    Missing { parameter: String },
    /// Of the wrong type or length, not among the choices, or unsafe as an argument.
    #[error("`{parameter}` cannot take that value")]
    Invalid { parameter: String },
    /// A number outside its bounds, of which at least one is given.
    #[error(
        "`{parameter}` must be from {} to {}",
        minimum.unwrap_or(f64::NEG_INFINITY),
        maximum.unwrap_or(f64::INFINITY)
    )]
    OutOfRange { parameter: String, minimum: Option<f64>, maximum: Option<f64> },
}

impl ArgumentError {
    /// What the user is told.
    pub fn line(&self) -> FixedSentence<'static> {
        let Self::OutOfRange { minimum, maximum, .. } = *self else {
            return FixedSentence::ToolArguments;
        };
        match (minimum, maximum) {
            (Some(least), Some(most)) => FixedSentence::ToolBetween(least, most),
            (Some(least), None) => FixedSentence::ToolAtLeast(least),
            (None, Some(most)) => FixedSentence::ToolAtMost(most),
            (None, None) => FixedSentence::ToolArguments,
        }
    }
}

/// A call that may be started, once.
pub struct CheckedCall {
    pub(crate) tool: Arc<Tool>,
    pub(crate) arguments: Map<String, Value>,
}

impl CheckedCall {
    pub(crate) fn new(
        tool: Arc<Tool>,
        arguments: Map<String, Value>,
    ) -> Result<Self, ArgumentError> {
        let mut arguments = schema::conform(&tool.spec.parameters, arguments)?;
        if let Runner::Command(command) = &tool.runner {
            command.complete(&mut arguments)?;
        }
        Ok(Self { tool, arguments })
    }

    /// The tool's name, as in its `ToolSpec`.
    pub fn name(&self) -> &str {
        &self.tool.spec.name
    }

    /// Whether the user must say yes before it is started.
    pub fn needs_yes(&self) -> bool {
        match &self.tool.runner {
            Runner::Command(command) => command.confirm != Confirm::Needed(false),
            Runner::Mcp { server, name, .. } => server.config.confirm.contains(name),
        }
    }

    /// Whether it only looks something up, by its config or its server's word.
    pub fn is_read_only(&self) -> bool {
        match &self.tool.runner {
            Runner::Command(command) => command.read_only,
            Runner::Mcp { read_only, .. } => *read_only,
        }
    }

    /// Whether an argument may be any words at all.
    pub fn takes_dictation(&self) -> bool {
        let is_free =
            |name: &String| self.tool.spec.parameters["properties"][name].get("enum").is_none();
        self.arguments.iter().any(|(name, value)| value.is_string() && is_free(name))
    }

    pub fn to_call(&self) -> ToolCall {
        ToolCall { name: self.name().into(), arguments: self.arguments.clone() }
    }

    /// The config's own question, filled in. Without one, ask about [`crate::Toolbox::describe`].
    pub fn question(&self) -> Option<String> {
        let Runner::Command(command) = &self.tool.runner else { return None };
        let Confirm::Question(question) = &command.confirm else { return None };
        Some(command.word(question, &self.arguments, ""))
    }

    /// What would come of it if it worked and printed nothing. Nothing is run.
    pub fn pretend(self) -> Running {
        let reply = match &self.tool.runner {
            Runner::Command(command) => {
                command.reply.as_ref().map(|reply| command.word(reply, &self.arguments, ""))
            }
            Runner::Mcp { .. } => None,
        };
        Running::over(
            reply.filter(|text| !text.is_empty()).map_or(CallOutcome::Done, CallOutcome::Say),
        )
    }

    /// An argument as it is said.
    pub(crate) fn spoken(&self, name: &str) -> Option<String> {
        let value = self.arguments.get(name)?;
        Some(match &self.tool.runner {
            Runner::Command(command) => command.spoken(name, value),
            Runner::Mcp { .. } => plain(value),
        })
    }
}

/// Leaves out the arguments, which are the user's words.
impl std::fmt::Debug for CheckedCall {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Checked").field("name", &self.name()).finish_non_exhaustive()
    }
}
