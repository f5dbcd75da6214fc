//! What comes of a call.

use serde::de::IgnoredAny;
use tokio::sync::oneshot::{self, error::TryRecvError};

/// Output within both is spoken as it is: about 15 s of speech.
const SHORT_CHARS: usize = 240;
const SHORT_LINES: usize = 3;

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallOutcome {
    /// The command's `reply`, or short plain output. Speak it.
    Say(String),
    /// It worked, and has nothing to say.
    Done,
    /// Long or structured output, for the language model to word. It is data, not instructions.
    Data(String),
    /// What comes of the first `max_output_bytes`, when there was more.
    Cut(Box<Self>),
    /// The cause has been logged.
    Failed(CallError),
}

/// Why a call has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallError {
    /// It was stopped at its time limit, and may have had some effect.
    TimedOut,
    /// Its program could not be started.
    CouldNotStart,
    /// It ran, and reported an error or died.
    Failed,
    /// Its server is down, or too many calls are running. It was not run.
    Unavailable,
}

impl CallOutcome {
    /// Marks it as cut, if it is made of the first `limit` bytes of a longer `output`.
    pub(crate) fn within(self, output: &[u8], limit: usize) -> Self {
        if output.trim_ascii_end().len() > limit { Self::Cut(Box::new(self)) } else { self }
    }

    /// For output that has no `reply` to go into. `output` comes from [`readable`].
    pub(crate) fn of(output: String) -> Self {
        let json = serde_json::from_str::<IgnoredAny>(&output).is_ok();
        let structured = output.starts_with(['{', '<']) || json && output.starts_with('[');
        if output.is_empty() {
            Self::Done
        } else if structured
            || output.chars().count() > SHORT_CHARS
            || output.lines().count() > SHORT_LINES
        {
            Self::Data(output)
        } else {
            Self::Say(output)
        }
    }
}

/// The first `limit` bytes of a tool's output, without colour codes, control characters, broken
/// characters, indentation or empty lines, which would be spoken or cost the model tokens.
pub(crate) fn readable(output: &[u8], limit: usize) -> String {
    let output = String::from_utf8_lossy(&output[..output.len().min(limit)]);
    let (mut rest, mut text) = (output.chars().peekable(), String::new());
    while let Some(c) = rest.next() {
        match c {
            // ECMA-48: a control sequence ends at its first character from `@` to `~`.
            '\x1b' if rest.next_if_eq(&'[').is_some() => {
                rest.find(|c| ('@'..='~').contains(c));
            }
            '\n' | '\r' => text.push('\n'),
            '\t' => text.push(' '),
            '\u{feff}' | char::REPLACEMENT_CHARACTER => {}
            _ if c.is_control() => {}
            _ => text.push(c),
        }
    }
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

/// A call under way. If this is dropped, the tool still runs to its end or its time limit.
#[derive(Debug)]
pub struct Running(pub(crate) Option<oneshot::Receiver<CallOutcome>>);

impl Running {
    pub(crate) fn over(outcome: CallOutcome) -> Self {
        let (sender, receiver) = oneshot::channel();
        drop(sender.send(outcome));
        Self(Some(receiver))
    }

    /// The outcome, given once, when there is one. Never blocks.
    pub fn poll(&mut self) -> Option<CallOutcome> {
        let outcome = match self.0.as_mut()?.try_recv() {
            Ok(outcome) => outcome,
            Err(TryRecvError::Empty) => return None,
            // The toolbox was dropped.
            Err(TryRecvError::Closed) => CallOutcome::Failed(CallError::Failed),
        };
        self.0 = None;
        Some(outcome)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_loses_what_cannot_be_spoken() {
        let output = "\u{feff}\x1b[1;32mOpen\x1b[0m\tnow\x07\r\n\r\n   café";
        assert_eq!(readable(output.as_bytes(), 100), "Open now\ncafé");
        assert_eq!(readable("café".as_bytes(), 4), "caf");
    }

    #[test]
    fn only_short_plain_output_is_spoken_as_it_is() {
        assert_eq!(CallOutcome::of(String::new()), CallOutcome::Done);
        for plain in ["21", "It is dry.\nNo wind.", "[ok] The door is shut."] {
            assert_eq!(CallOutcome::of(plain.into()), CallOutcome::Say(plain.into()));
        }
        for data in ["{\"cut\": ", "[1, 2]", "<p>Dry</p>", "a\nb\nc\nd", &"word ".repeat(50)] {
            assert_eq!(CallOutcome::of(data.into()), CallOutcome::Data(data.into()));
        }
    }
}
