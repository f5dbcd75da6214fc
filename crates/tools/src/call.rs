//! A call whose arguments have been checked.

use std::sync::Arc;

use riposte_skills::Line;
use serde_json::{Map, Value};

use crate::catalogue::{Runner, Tool};
use crate::config::Confirm;
use crate::pattern::{plain, speakable};
use crate::schema;

/// Why a call is not run. It names only what the tool declares, so it may be logged.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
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

impl Refusal {
    /// What the user is told.
    pub fn line(&self) -> Line<'static> {
        let Self::OutOfRange { minimum, maximum, .. } = *self else { return Line::ToolArguments };
        match (minimum, maximum) {
            (Some(least), Some(most)) => Line::ToolBetween(least, most),
            (Some(least), None) => Line::ToolAtLeast(least),
            (None, Some(most)) => Line::ToolAtMost(most),
            (None, None) => Line::ToolArguments,
        }
    }
}

/// A call that may be started, once.
pub struct Checked {
    pub(crate) tool: Arc<Tool>,
    pub(crate) arguments: Map<String, Value>,
}

impl Checked {
    pub(crate) fn new(tool: Arc<Tool>, arguments: Map<String, Value>) -> Result<Self, Refusal> {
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

    /// Whether each argument that a model `gave` is there to be heard in the `request`, and no
    /// default stands where the request names another choice.
    pub fn was_said(&self, gave: &[String], request: &str) -> bool {
        let request = spaced(request);
        let is_heard = |wording: &String| {
            // Korean joins particles to a word, and other scripts have no spaces at all.
            let wording = spaced(wording);
            request.contains(if wording.is_ascii() { &wording } else { wording.trim() })
        };
        self.arguments.iter().all(|(name, value)| {
            let choices = match &self.tool.runner {
                Runner::Command(command) => command.parameters.get(name).map(|p| p.choices()),
                Runner::Mcp { .. } => None,
            };
            let (choices, value) = (choices.unwrap_or_default(), plain(value));
            let named = choices.iter().filter(|(_, wordings)| wordings.iter().any(is_heard));
            match named.map(|(choice, _)| *choice).collect::<Vec<_>>()[..] {
                [] => !gave.contains(name) || is_heard(&value),
                ref named => named.contains(&value.as_str()),
            }
        })
    }

    /// The config's own question, filled in. Without one, ask about [`Checked::description`].
    pub fn question(&self) -> Option<String> {
        let Runner::Command(command) = &self.tool.runner else { return None };
        let Confirm::Question(question) = &command.confirm else { return None };
        Some(command.word(question, &self.arguments, ""))
    }

    /// The name and every argument, for speaking: "set light: room kitchen, state on".
    pub fn description(&self) -> String {
        let said = |(name, value): (&String, &Value)| {
            let value = match &self.tool.runner {
                Runner::Command(command) => command.spoken(name, value),
                Runner::Mcp { .. } => plain(value),
            };
            format!("{} {value}", speakable(name))
        };
        let arguments: Vec<_> = self.arguments.iter().map(said).collect();
        let name = speakable(self.name());
        if arguments.is_empty() { name } else { format!("{name}: {}", arguments.join(", ")) }
    }
}

/// The words of `text` in lower case, with a space around each.
fn spaced(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(" ".to_owned(), |all, word| all + &word.to_lowercase() + " ")
}

/// Leaves out the arguments, which are the user's words.
impl std::fmt::Debug for Checked {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Checked").field("name", &self.name()).finish_non_exhaustive()
    }
}
