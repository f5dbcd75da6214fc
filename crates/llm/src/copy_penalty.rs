//! Discourages a reply from copying earlier ones, or itself.
//!
//! A small model that has said "I'm sorry, but" once says it to everything, for as long as it is
//! in the history. The penalty is bounded, so a model that is sure, as when asked to repeat itself
//! or to recall a name, still gets its way.

use llama_cpp_2::token::LlamaToken;

use crate::template::Exchange;
use crate::vocabulary::Vocabulary;

/// Taken from a token's logit for each token of an earlier reply that it would go on copying.
/// At 1, SmolLM2-135M still got stuck on an apology in a run of twelve commands.
const STEP: f32 = 1.5;
/// A longer copy is penalised as one of this many tokens.
const MAX_STEPS: usize = 3;
/// Taken from the logit of ending in mid-sentence, as an interrupted reply in the history seems to.
/// Bounded, because some scripts end a sentence with no mark.
const BREAKING_OFF: f32 = 10.0;
/// How many of the latest replies are compared.
const REPLIES: usize = 8;
/// Stands before every reply, so that opening alike counts as copying.
const START: LlamaToken = LlamaToken(-1);

pub struct CopyPenalty {
    /// Each token of the earlier replies, and whether it may be penalised.
    earlier: Vec<(LlamaToken, bool)>,
    /// The same for this reply.
    said: Vec<(LlamaToken, bool)>,
    follows_cut: bool,
}

impl CopyPenalty {
    pub fn new(vocabulary: &Vocabulary, history: &[Exchange], message: &str) -> Self {
        let message = message.to_lowercase();
        let asked = |word: &str| {
            message.split(|c: char| !c.is_alphanumeric()).any(|asked| asked.starts_with(word))
        };
        let mut earlier = Vec::new();
        for exchange in history.iter().rev().take(REPLIES) {
            earlier.push((START, false));
            for (index, token) in
                vocabulary.tokenize_fragment(&exchange.reply).into_iter().enumerate()
            {
                // Only a choice of word is steered: never spelling, digits, punctuation,
                // or the user's own words. Nor the first word, whose runners-up are often nonsense.
                let text = String::from_utf8_lossy(&vocabulary.bytes(token)).to_lowercase();
                let word = text.trim_start();
                earlier.push((token, index > 0 && opens_word(&text) && !asked(word)));
            }
        }
        Self {
            earlier,
            said: vec![(START, false)],
            follows_cut: history.iter().any(Exchange::was_cut_off),
        }
    }

    /// Penalises nothing.
    pub fn none() -> Self {
        Self { earlier: Vec::new(), said: Vec::new(), follows_cut: false }
    }

    pub fn push(&mut self, token: LlamaToken, vocabulary: &Vocabulary) {
        let text = String::from_utf8_lossy(&vocabulary.bytes(token)).into_owned();
        if !self.said.is_empty() {
            self.said.push((token, opens_word(&text)));
        }
    }

    /// What to take from the logit of a token that would end the reply in mid-sentence.
    pub fn breaking_off(&self) -> Option<f32> {
        self.follows_cut.then_some(BREAKING_OFF)
    }

    /// The tokens that would go on copying, each with what to take from its logit. One may recur.
    pub fn penalties(&self) -> impl Iterator<Item = (LlamaToken, f32)> {
        // A reply often repeats a word or two of its own. More starts a loop, which would end it.
        self.copying(&self.earlier, 1).chain(self.copying(&self.said, MAX_STEPS))
    }

    /// The penalties for going on with a copy from `source` that is at least `shortest` tokens.
    fn copying(
        &self,
        source: &[(LlamaToken, bool)],
        shortest: usize,
    ) -> impl Iterator<Item = (LlamaToken, f32)> {
        let steered = source.iter().enumerate().filter(|(_, (_, steered))| *steered);
        steered.filter_map(move |(index, &(token, _))| {
            let before = source[..index].iter().rev().zip(self.said.iter().rev());
            let copied =
                before.take(MAX_STEPS).take_while(|(earlier, said)| earlier.0 == said.0).count();
            (copied >= shortest).then_some((token, STEP * copied as f32))
        })
    }
}

fn opens_word(text: &str) -> bool {
    text.starts_with(char::is_whitespace) && text.trim_start().starts_with(char::is_alphabetic)
}
