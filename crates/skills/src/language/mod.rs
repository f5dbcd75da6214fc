//! Languages: what can be said in each, and how it is answered.

mod load;
mod mishearing;
mod wording;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub use load::LanguageError;
pub(crate) use mishearing::sound_alike;
pub(crate) use wording::{Reply, Wording};

use crate::intent::Intent;
use crate::template::{Lexicon, Matcher, Node, Rules, Sentence, Slots, TemplateError};
use mishearing::Mishearing;

/// A longer transcript is never a command.
const MAX_SENTENCE_CHARS: usize = 240;

/// The languages that the skills speak.
#[derive(Clone, Debug)]
pub struct Languages(BTreeMap<String, Arc<Language>>);

impl Languages {
    /// English and Korean, and then each `CODE.toml` in `folder`, which adds a language or
    /// overrides keys of a built-in one.
    pub fn load(folder: Option<&Path>) -> Result<Self, LanguageError> {
        load::all(folder).map(Self)
    }

    pub(crate) fn codes(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Compiles a template of the user's own. It may use the language's rules, and is heard
    /// through the same politeness as the built-in phrases.
    pub fn phrase(&self, language: &str, template: &str) -> Result<Phrase, TemplateError> {
        let language =
            self.get(language).ok_or_else(|| TemplateError::UnknownLanguage(language.into()))?;
        let template = language.rules.template(template, None)?;
        Ok(Phrase { language: Arc::clone(language), template })
    }

    /// By a code such as `en`, `en-GB` or `ko_KR`.
    pub(crate) fn get(&self, code: &str) -> Option<&Arc<Language>> {
        let code = code.to_ascii_lowercase().replace('_', "-");
        self.0.get(&code).or_else(|| self.0.get(code.split('-').next()?))
    }
}

/// A compiled template, from [`Languages::phrase`].
#[derive(Debug)]
pub struct Phrase {
    language: Arc<Language>,
    template: Node,
}

impl Phrase {
    /// The slots, if the whole of `text` is this phrase.
    pub fn matches(&self, text: &str) -> Option<Slots> {
        let sentence = self.language.sentence(text)?;
        Matcher::new(&self.language.lexicon, &sentence).best(&self.template).map(|(_, slots)| slots)
    }
}

#[derive(Debug)]
pub(crate) struct Language {
    pub code: String,
    pub wording: Wording,
    lexicon: Lexicon,
    rules: Rules,
    fillers: Vec<Vec<char>>,
    mishearing: Mishearing,
    phrases: BTreeMap<Intent, Node>,
}

impl Language {
    /// The first reading of `text` that `accept` takes, trying the likeliest first, and then
    /// readings in which one key word was misheard.
    pub fn read<T>(&self, text: &str, accept: impl Fn(Intent, Slots) -> Option<T>) -> Option<T> {
        let read = |sentence: &Sentence| {
            let mut matcher = Matcher::new(&self.lexicon, sentence);
            let mut readings: Vec<_> = (self.phrases.iter())
                .filter_map(|(&intent, template)| Some((intent, matcher.best(template)?)))
                .collect();
            readings.sort_by_key(|(_, (free_letters, _))| *free_letters);
            readings.into_iter().find_map(|(intent, (_, slots))| accept(intent, slots))
        };
        let sentence = self.sentence(text)?;
        read(&sentence).or_else(|| {
            self.mishearing.repairs(&sentence, self.lexicon.spaced).iter().find_map(read)
        })
    }

    fn sentence(&self, text: &str) -> Option<Sentence> {
        if text.chars().nth(MAX_SENTENCE_CHARS).is_some() {
            return None;
        }
        let mut sentence = Sentence::new(text);
        for word in sentence.words().collect::<Vec<_>>().into_iter().rev() {
            if self.fillers.iter().any(|filler| *filler == sentence.letters[word.clone()]) {
                sentence.replace(word, &[]);
            }
        }
        Some(sentence)
    }
}
