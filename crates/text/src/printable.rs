//! Text that is safe to show on a terminal.

use crate::lexicon::is_invisible;

/// `text` on one line, with nothing that a terminal would obey or that would reorder what it shows.
pub fn printable(text: &str) -> String {
    let mut escapes = Escapes::default();
    text.chars()
        .filter(|&c| !escapes.swallows(c))
        .map(|c| if c.is_whitespace() { ' ' } else { c })
        .filter(|&c| !c.is_control() && !is_invisible(c))
        .collect()
}

/// Follows ECMA-48 control sequences, so that a colour code leaves no "[31m" behind.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) enum Escapes {
    #[default]
    Outside,
    AfterEscape,
    InSequence,
}

impl Escapes {
    pub fn swallows(&mut self, c: char) -> bool {
        let (next, swallowed) = match (*self, c) {
            (_, '\u{1B}') => (Self::AfterEscape, true),
            (Self::AfterEscape, '[') | (_, '\u{9B}') => (Self::InSequence, true),
            (Self::InSequence, '0'..='?') => (Self::InSequence, true),
            (Self::InSequence, '@'..='~') => (Self::Outside, true),
            _ => (Self::Outside, false),
        };
        *self = next;
        swallowed
    }
}
