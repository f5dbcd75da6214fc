//! What the assistant says for itself, outside the skills.

use std::collections::BTreeMap;

use super::load::Fault;

const SYSTEM_PROMPT: &str = "system_prompt";
const DESCRIPTION: &str = "{description}";

/// A sentence from a language file's `[lines]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    /// A stage failed, or the model said nothing.
    Fallback,
    /// Introduces a deep answer that a quicker one overtook.
    LateAnswer,
    /// Strict mode found nothing in the documents.
    NotInDocuments,
    /// Asks whether to run the tool with this description.
    Confirm(&'a str),
    Done,
    Cancelled,
    ToolTimedOut,
    ToolFailed,
    ToolUnavailable,
    /// A tool's arguments were not understood.
    ToolArguments,
    /// Not spoken: tells the model that it has no tool for the request.
    CannotAct,
}

impl Line<'_> {
    const ALL: [Self; 11] = [
        Self::Fallback,
        Self::LateAnswer,
        Self::NotInDocuments,
        Self::Confirm(""),
        Self::Done,
        Self::Cancelled,
        Self::ToolTimedOut,
        Self::ToolFailed,
        Self::ToolUnavailable,
        Self::ToolArguments,
        Self::CannotAct,
    ];

    fn key(self) -> &'static str {
        match self {
            Self::Fallback => "fallback",
            Self::LateAnswer => "late_answer",
            Self::NotInDocuments => "not_in_documents",
            Self::Confirm(_) => "confirm",
            Self::Done => "done",
            Self::Cancelled => "cancelled",
            Self::ToolTimedOut => "tool_timed_out",
            Self::ToolFailed => "tool_failed",
            Self::ToolUnavailable => "tool_unavailable",
            Self::ToolArguments => "tool_arguments",
            Self::CannotAct => "cannot_act",
        }
    }
}

/// The lines that one language has, which need not be all.
#[derive(Debug)]
pub(super) struct Lines(BTreeMap<String, String>);

impl Lines {
    pub fn new(texts: BTreeMap<String, String>) -> Result<Self, Fault> {
        for (key, text) in &texts {
            let cause = match Line::ALL.iter().find(|line| line.key() == key) {
                None if key != SYSTEM_PROMPT => "there is no such line",
                Some(Line::Confirm(_)) if !text.contains(DESCRIPTION) => {
                    "add {description}, so that the question says what it is about"
                }
                _ => continue,
            };
            return Err((format!("lines.{key}"), cause.into()));
        }
        Ok(Self(texts))
    }

    pub fn system_prompt(&self) -> Option<String> {
        self.0.get(SYSTEM_PROMPT).cloned()
    }

    pub fn say(&self, line: Line<'_>) -> Option<String> {
        let text = self.0.get(line.key())?;
        Some(match line {
            Line::Confirm(description) => {
                let description = description.trim().trim_end_matches(['.', '!', '?', '。']);
                text.replace(DESCRIPTION, description)
            }
            _ => text.clone(),
        })
    }
}
