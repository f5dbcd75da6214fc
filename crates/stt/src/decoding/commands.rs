//! A second opinion on a few doubtful words.
//!
//! Two words give Whisper no context, and it mishears them far more often than a sentence. A hint
//! helps, but as a standing vocabulary it would slow and sway every request. So only a brief,
//! doubtful result is decoded again with the expected commands as its hint, and the new result
//! stands only if it is exactly one of them, and sure.

use super::search::Pass;
use crate::model::{Language, Token, Vocabulary};

/// A result with more tokens than this is no short command.
const MOST_TOKENS: usize = 8;
/// On whisper-base, the mean log-probability of a command heard rightly is seldom under this.
const DOUBTFUL: f32 = -0.7;
/// With the hint, true commands score over -0.15, and sounds that it has swayed under -0.55.
const SURE: f32 = -0.3;

/// The commands to expect in one language.
pub(super) struct Commands {
    pub language: Language,
    pub hint: Vec<Token>,
    letters: Vec<String>,
}

impl Commands {
    pub fn new(vocabulary: &Vocabulary, language: Language, commands: &[String]) -> Self {
        let hint = vocabulary.encode(&commands.join(" "));
        Self { language, hint, letters: commands.iter().map(|command| letters(command)).collect() }
    }

    pub fn might_be(&self, pass: &Pass, vocabulary: &Vocabulary) -> bool {
        pass.language == self.language
            && pass.is_speech()
            && pass.tokens.len() <= MOST_TOKENS
            && pass.mean_logprob < DOUBTFUL
            && !self.has(pass, vocabulary)
    }

    /// Whether the pass that had the hint should replace the first.
    pub fn confirms(&self, second: &Pass, vocabulary: &Vocabulary) -> bool {
        second.mean_logprob > SURE && self.has(second, vocabulary)
    }

    fn has(&self, pass: &Pass, vocabulary: &Vocabulary) -> bool {
        self.letters.contains(&letters(&vocabulary.text(&pass.tokens)))
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
