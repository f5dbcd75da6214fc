//! Text to tokens and back, and which tokens are not text.

use std::sync::Arc;

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;
use llama_cpp_2::token_type::LlamaTokenAttr;

use crate::markers::Markers;
use crate::template::{THINK_END, THINK_OPEN};

pub const CALL_OPEN: &str = "<tool_call>";

pub struct Vocabulary {
    model: Arc<LlamaModel>,
    /// The tokens that end a reply, in order: end-of-generation and control tokens.
    pub stops: Vec<LlamaToken>,
    /// Their spellings, which a model may also write out in ordinary tokens.
    pub stop_markers: Markers,
    /// The spellings of every token that means something other than its text.
    pub markers: Markers,
    /// The token that opens a block of reasoning, in models that have one.
    pub think: Option<LlamaToken>,
    /// The one that closes it.
    pub think_end: Option<LlamaToken>,
    /// The token that opens a call to a tool, in models that have one.
    pub call: Option<LlamaToken>,
    /// By token, the first byte of its text. A special token has none.
    pub initials: Vec<Option<u8>>,
}

impl Vocabulary {
    pub fn new(model: Arc<LlamaModel>) -> Self {
        let vocab = model.vocab();
        let mut stops = Vec::new();
        let mut stop_spellings = Vec::new();
        let mut spellings = Vec::new();
        let mut think = None;
        let mut think_end = None;
        let mut call = None;
        let initial = |token| vocab.token_to_piece(token, false, None).first().copied();
        let mut initials: Vec<_> = vocab.tokens().map(initial).collect();
        for token in vocab.tokens() {
            let kind = vocab.attr(token);
            let ends = vocab.is_eog(token)
                || kind.intersects(LlamaTokenAttr::Control | LlamaTokenAttr::Unknown);
            if !ends && !kind.contains(LlamaTokenAttr::UserDefined) {
                continue;
            }
            let spelling = spelling(&model, token);
            if spelling == THINK_OPEN {
                think = Some(token);
            } else if spelling == THINK_END {
                think_end = Some(token);
            } else if spelling == CALL_OPEN {
                call = Some(token);
            } else if ends {
                stops.push(token);
                stop_spellings.push(spelling.clone());
            }
            // Some vocabularies add plain words and runs of spaces as user-defined tokens.
            if ends || spelling.contains(|c: char| c.is_ascii_punctuation()) && spelling.len() > 2 {
                spellings.push(spelling);
                initials[token.0 as usize] = None;
            }
        }
        Self {
            stops,
            stop_markers: Markers::new(stop_spellings),
            markers: Markers::new(spellings),
            think,
            think_end,
            call,
            initials,
            model,
        }
    }

    /// The spellings of the beginning and end of sequence, empty where the model has none.
    pub fn bos_and_eos(&self) -> [String; 2] {
        let vocab = self.model.vocab();
        [vocab.bos(), vocab.eos()].map(|token| spelling(&self.model, token))
    }

    /// The tokens of a rendered prompt, with one BOS if either the template or the model wants it.
    pub fn tokenize(&self, prompt: &str) -> Vec<LlamaToken> {
        let vocab = self.model.vocab();
        let mut tokens = self.tokenize_fragment(prompt);
        if vocab.should_add_bos() && vocab.bos().0 >= 0 && tokens.first() != Some(&vocab.bos()) {
            tokens.insert(0, vocab.bos());
        }
        tokens
    }

    /// The tokens of a stretch of text inside a prompt.
    pub fn tokenize_fragment(&self, text: &str) -> Vec<LlamaToken> {
        self.model.vocab().tokenize(text.as_bytes(), false, true)
    }

    pub fn is_stop(&self, token: LlamaToken) -> bool {
        self.stops.binary_search(&token).is_ok()
    }

    /// Whether `token` stands for its bytes and nothing else.
    pub fn is_text(&self, token: LlamaToken) -> bool {
        self.initials[token.0 as usize].is_some()
    }

    /// The bytes of an ordinary token, which need not be whole characters.
    pub fn bytes(&self, token: LlamaToken) -> Vec<u8> {
        self.model.vocab().token_to_piece(token, false, None)
    }
}

fn spelling(model: &LlamaModel, token: LlamaToken) -> String {
    let vocab = model.vocab();
    let text = (0..vocab.n_tokens()).contains(&token.0).then(|| vocab.text(token)).flatten();
    text.map(|text| text.to_string_lossy().into()).unwrap_or_default()
}
