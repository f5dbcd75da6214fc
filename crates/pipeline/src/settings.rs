//! What a reload can change about a conversation.

use riposte_conversation::Policy;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub policy: Policy,
    /// Speech starts after this many words if no clause has ended sooner. 0 waits for the clause.
    pub first_words: usize,
    /// The codes of the languages that there is a voice for, the usual one first.
    pub languages: Vec<String>,
}

impl Settings {
    pub(crate) fn usual_language(&self) -> String {
        self.languages.first().cloned().unwrap_or_default()
    }
}
