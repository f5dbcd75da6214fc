//! The spoken part of a generation, a token at a time.

use llama_cpp_2::token::LlamaToken;
use riposte_core::EngineError;

use crate::copy_penalty::CopyPenalty;
use crate::sampler::Sampler;
use crate::template::THINK_CLOSE;
use crate::text_stream::TextStream;
use crate::vocabulary::Vocabulary;

pub struct AnswerDecoder {
    pub reply: TextStream,
    pub copy_penalty: CopyPenalty,
    /// A penalty on the first word.
    pub doubt: Option<(LlamaToken, f32)>,
}

impl AnswerDecoder {
    pub fn pick(
        &self,
        logits: &[f32],
        sampler: &mut Sampler,
        vocabulary: &Vocabulary,
    ) -> Result<LlamaToken, EngineError> {
        let ending = if self.reply.has_words() {
            self.copy_penalty.breaking_off().filter(|_| self.reply.is_mid_sentence())
        } else {
            // Silence would look like a fault, so a reply may not end before it has said something.
            Some(f32::INFINITY)
        };
        let stops = ending
            .into_iter()
            .flat_map(|penalty| vocabulary.stops.iter().map(move |&stop| (stop, penalty)));
        let stray_tag = vocabulary.think_end.map(|tag| (tag, f32::INFINITY));
        let doubt = self.doubt.filter(|_| !self.reply.has_words());
        sampler
            .pick(logits, stops.chain(stray_tag).chain(doubt).chain(self.copy_penalty.penalties()))
            .ok_or_else(not_numbers)
    }

    /// Adds `token` to `tokens`, and returns the text that is now certain. The answer ends once
    /// there are more than `limit` of them.
    pub fn push(
        &mut self,
        token: LlamaToken,
        tokens: &mut Vec<LlamaToken>,
        limit: usize,
        vocabulary: &Vocabulary,
    ) -> String {
        tokens.push(token);
        self.copy_penalty.push(token, vocabulary);
        let mut piece = if vocabulary.is_stop(token) || vocabulary.call == Some(token) {
            self.reply.finish()
        } else if vocabulary.think == Some(token) {
            tokens.extend(vocabulary.tokenize_fragment(THINK_CLOSE));
            self.reply.push(&[], &vocabulary.stop_markers)
        } else {
            self.reply.push(&vocabulary.bytes(token), &vocabulary.stop_markers)
        };
        if tokens.len() > limit && !self.reply.has_ended() {
            piece += &self.reply.finish();
        }
        piece
    }
}

pub fn not_numbers() -> EngineError {
    EngineError::failed("the language model's output is not numbers; run `riposte models verify`")
}
