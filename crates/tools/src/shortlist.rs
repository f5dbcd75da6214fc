//! Choosing the few tools that a request resembles, since each one offered costs prefill.
//!
//! The constants were chosen on the SLURP requests, with two sets of tools, for both of the
//! catalogue's embedding models at once.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use riposte_core::{ToolSpec, cosine};

use crate::catalogue::{Tool, summary};
use crate::keywords::keywords;
use crate::pattern::speakable;

const MAX_TOOLS: usize = 3;
/// Added to a tool's cosine for each keyword that it shares with the request, up to two.
const KEYWORD_BONUS: f32 = 0.15;
const MAX_KEYWORDS: usize = 2;
/// A tool's score must pass this, plus a share of the request's cosine with small talk. The share
/// evens out the models, as the multilingual one finds all short sentences somewhat alike.
const THRESHOLD: f32 = 0.40;
const SMALL_TALK_SHARE: f32 = 0.25;

/// A request that is more like one of these than like a tool is not offered that tool. A
/// multilingual model carries them over to other languages.
pub(crate) const SMALL_TALK: [&str; 14] = [
    "Hello, how are you today?",
    "Good morning",
    "Good night",
    "Goodbye",
    "Thank you",
    "How was your day?",
    "I had a nice day",
    "Who are you?",
    "What can you do?",
    "Tell me a joke",
    "Tell me a story",
    "Who invented it?",
    "Explain how it works",
    "What does this word mean?",
];

/// Texts that a request is compared with, and their vectors once those are made.
pub(crate) struct Passages {
    pub texts: Vec<String>,
    pub vectors: OnceLock<Vec<Vec<f32>>>,
}

impl Passages {
    pub fn new(texts: Vec<String>) -> Arc<Self> {
        Arc::new(Self { texts, vectors: OnceLock::new() })
    }

    /// The highest cosine, if there are vectors to compare.
    fn nearest(&self, query: Option<&[f32]>) -> Option<f32> {
        let query = query?;
        let comparable = self.vectors.get()?.iter().filter(|vector| vector.len() == query.len());
        comparable.map(|vector| cosine(vector, query)).reduce(f32::max)
    }
}

/// What a request for one tool looks like.
pub(crate) struct Likeness {
    pub passages: Arc<Passages>,
    keywords: BTreeSet<String>,
}

impl Likeness {
    /// `samples` are sentences that ask for it.
    pub fn new(spec: &ToolSpec, samples: Vec<String>) -> Self {
        let mut texts = vec![speakable(&spec.name), summary(spec).into()];
        texts.extend(samples);
        texts.retain(|text| !text.trim().is_empty());
        Self { keywords: keywords(&texts.join(" ")), passages: Passages::new(texts) }
    }
}

pub(crate) fn shortlist(
    tools: &[Arc<Tool>],
    small_talk: &Passages,
    text: &str,
    query: Option<&[f32]>,
) -> Vec<ToolSpec> {
    let asked = keywords(text);
    let chat = small_talk.nearest(query).unwrap_or(0.0);
    let bar = chat.max(THRESHOLD + SMALL_TALK_SHARE * chat);
    let score = |Likeness { passages, keywords }: &Likeness| {
        let shared = keywords.intersection(&asked).count();
        match passages.nearest(query) {
            Some(cosine) => Some(cosine + KEYWORD_BONUS * shared.min(MAX_KEYWORDS) as f32)
                .filter(|&score| score > bar),
            None => (shared > 0).then_some(KEYWORD_BONUS * shared as f32),
        }
    };
    let mut likely: Vec<_> =
        tools.iter().filter_map(|tool| Some((score(&tool.likeness)?, &tool.spec))).collect();
    likely.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    likely.into_iter().take(MAX_TOOLS).map(|(_, spec)| spec.clone()).collect()
}
