//! Everything that can answer a request, and how the assistant words its own sentences.

use std::sync::Arc;

use riposte_core::{Budget, Embedder, LanguageModel};
use riposte_documents::{Library, Unanswered};
use riposte_skills::{Action, Languages, Line, SharedSkills};
use riposte_tools::Toolbox;
use serde::{Deserialize, Serialize};

pub struct Setup {
    pub model: Box<dyn LanguageModel>,
    /// Without one there is no deep lane.
    pub budget: Option<Budget>,
    pub skills: Option<SharedSkills>,
    /// Called for a change of volume or speed.
    pub adjust: Box<dyn FnMut(Action) + Send>,
    pub tools: Option<Tools>,
    pub documents: Option<Documents>,
    /// The one that the tools and the documents were opened with.
    pub embedder: Option<Arc<dyn Embedder>>,
    pub wording: Wording,
}

pub struct Tools {
    pub toolbox: Toolbox,
    pub offer: Offer,
    /// Whether a model's call that the request does not plainly order needs a yes.
    pub confirm_doubtful: bool,
}

/// Which tools the model is told of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Offer {
    Likely,
    All,
    None,
}

pub struct Documents {
    pub library: Library,
    /// Whether a request that they do not answer is declined.
    pub strict: bool,
    pub unanswered: Option<Unanswered>,
}

pub struct Wording {
    pub languages: Languages,
    /// `None` follows the speaker.
    pub language: Option<String>,
    /// The model's prompt, if a speaker's language may replace it with its own.
    pub replaceable_prompt: Option<String>,
    /// Whether the model is told when it has no tool for an action. The user's own prompt may
    /// well want it to play along.
    pub admits_limits: bool,
    /// The user's own sentences, in place of each language's.
    pub fallback: Option<String>,
    pub decline: Option<String>,
}

impl Wording {
    pub(crate) fn line(&self, language: &str, line: Line<'_>) -> String {
        let own = match line {
            Line::Fallback => self.fallback.clone(),
            Line::NotInDocuments => self.decline.clone(),
            _ => None,
        };
        own.unwrap_or_else(|| self.languages.line(self.language_of(language), line))
    }

    /// The language in which to answer a request that was `heard` as being in this one.
    pub(crate) fn language_of<'a>(&'a self, heard: &'a str) -> &'a str {
        self.language.as_deref().unwrap_or(if heard.is_empty() { "en" } else { heard })
    }

    /// The languages in which to try phrases, as a short request's is often detected wrongly.
    pub(crate) fn readings<'a>(&'a self, heard: &'a str) -> impl Iterator<Item = &'a str> {
        let first = self.language_of(heard);
        let others = self.languages.codes().filter(move |&code| code != first);
        std::iter::once(first).chain(others.filter(|_| self.language.is_none()))
    }

    pub(crate) fn prompt(&self, language: &str) -> Option<String> {
        let usual = self.replaceable_prompt.as_ref()?;
        Some(self.languages.system_prompt(language).unwrap_or_else(|| usual.clone()))
    }
}
