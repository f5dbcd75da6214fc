//! What the assistant says for itself, outside the skills.

use std::collections::BTreeMap;

use super::load::Fault;

const SYSTEM_PROMPT: &str = "system_prompt";
const DESCRIPTION: &str = "{description}";
const MINIMUM: &str = "{minimum}";
const MAXIMUM: &str = "{maximum}";

/// A sentence from a language file's `[lines]`.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    /// A tool's number is outside these bounds: the minimum and the maximum.
    ToolBetween(f64, f64),
    ToolAtLeast(f64),
    ToolAtMost(f64),
    /// Not spoken: tells the model that it has no tool for the request.
    CannotAct,
    /// A guest asked about timers or alarms.
    NoTimers,
    /// A guest asked for another volume or speed.
    NoAdjusting,
    /// Not spoken: stands for the user when the model is to speak first.
    Opening,
    /// Not spoken: stands for the user when the model is to speak twice in a row.
    GoOn,
    /// Opens a conversation whose client has not said how.
    Greeting,
}

impl Line<'_> {
    const ALL: [Self; 19] = [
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
        Self::ToolBetween(0.0, 0.0),
        Self::ToolAtLeast(0.0),
        Self::ToolAtMost(0.0),
        Self::CannotAct,
        Self::NoTimers,
        Self::NoAdjusting,
        Self::Opening,
        Self::GoOn,
        Self::Greeting,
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
            Self::ToolBetween(..) => "tool_between",
            Self::ToolAtLeast(_) => "tool_at_least",
            Self::ToolAtMost(_) => "tool_at_most",
            Self::CannotAct => "cannot_act",
            Self::NoTimers => "no_timers",
            Self::NoAdjusting => "no_adjusting",
            Self::Opening => "opening",
            Self::GoOn => "go_on",
            Self::Greeting => "greeting",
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
        let has_bounds =
            matches!(line, Line::ToolBetween(..) | Line::ToolAtLeast(_) | Line::ToolAtMost(_));
        // A vaguer sentence in the language is better than an exact one in English.
        let vaguer = || self.0.get(Line::ToolArguments.key()).filter(|_| has_bounds);
        let text = self.0.get(line.key()).or_else(vaguer)?;
        let fill = |text: &str, blank, bound: f64| text.replace(blank, &bound.to_string());
        Some(match line {
            Line::Confirm(description) => {
                let description = description.trim().trim_end_matches(['.', '!', '?', '。']);
                text.replace(DESCRIPTION, description)
            }
            Line::ToolBetween(least, most) => fill(&fill(text, MINIMUM, least), MAXIMUM, most),
            Line::ToolAtLeast(least) => fill(text, MINIMUM, least),
            Line::ToolAtMost(most) => fill(text, MAXIMUM, most),
            _ => text.clone(),
        })
    }
}
