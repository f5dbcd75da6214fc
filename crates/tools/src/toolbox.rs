//! The tools that are configured, and the way from a request to an outcome.

use std::sync::Arc;
use std::time::Duration;

use riposte_core::{Embedder, ToolCall, ToolSpec};
use riposte_skills::{Cue, Languages};

use crate::account::Account;
use crate::call::{Checked, Refusal};
use crate::catalogue::{Catalogue, Runner, Tool};
use crate::config::{CommandConfig, ConfigError, McpConfig, public_names};
use crate::describe::describe;
use crate::log::Log;
use crate::mcp::Server;
use crate::outcome::Running;
use crate::phrases::{self, Phrasebook};
use crate::reading::{self, Audit, Reading};
use crate::shortlist::shortlist;
use crate::worker::Worker;

/// What a [`Toolbox`] is made from.
pub struct Setup<'a> {
    pub commands: &'a [CommandConfig],
    pub servers: &'a [McpConfig],
    pub languages: &'a Languages,
    /// Without one, tools are shortlisted by keywords alone.
    pub embedder: Option<Arc<dyn Embedder>>,
}

/// Why there is no [`Toolbox`]. A missing program or server is never the reason.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("cannot start the thread that runs tools: {0}")]
    Thread(#[from] std::io::Error),
}

/// Shared by all conversations. Dropping it ends every process that it started.
pub struct Toolbox {
    catalogue: Arc<Catalogue>,
    phrasebook: Phrasebook,
    worker: Worker,
    languages: Languages,
    embedder: Option<Arc<dyn Embedder>>,
}

impl Toolbox {
    /// Checks the config and returns. Servers connect, and descriptions are embedded, in the
    /// background.
    pub fn open(setup: Setup<'_>) -> Result<Self, OpenError> {
        setup.commands.iter().try_for_each(CommandConfig::check)?;
        setup.servers.iter().try_for_each(McpConfig::check)?;
        let names = public_names(setup.commands, setup.servers)?;
        let commands: Vec<_> = setup.commands.iter().cloned().map(Arc::new).collect();
        let phrasebook = Phrasebook::compile(&commands, setup.languages)?;
        let servers = (setup.servers.iter().zip(names).enumerate())
            .map(|(index, (config, names))| Arc::new(Server::new(config.clone(), names, index)))
            .collect();
        let tools = commands.into_iter().map(Tool::command).collect();
        let log = Log::current();
        let catalogue = Arc::new(Catalogue::new(
            tools,
            setup.servers.len(),
            setup.embedder.clone(),
            log.clone(),
        ));
        let worker = Worker::start(Arc::clone(&catalogue), servers, log)?;
        let (languages, embedder) = (setup.languages.clone(), setup.embedder);
        Ok(Self { catalogue, phrasebook, worker, languages, embedder })
    }

    /// Waits up to `limit` until each server has connected or failed once, and every description
    /// is embedded. Says whether that happened. For a caller whose first request comes at once.
    pub fn wait_until_ready(&self, limit: Duration) -> bool {
        self.catalogue.wait_until_settled(limit)
    }

    /// Every tool, in the config's order. A server's tools are here once it has first connected.
    pub fn all(&self) -> Vec<ToolSpec> {
        self.catalogue.tools().iter().map(|tool| tool.spec.clone()).collect()
    }

    /// The call, if the whole of `text` is one of a command's phrases. A language with no file
    /// borrows English's numbers and politeness.
    pub fn by_phrase(&self, text: &str, language: &str) -> Option<ToolCall> {
        self.phrasebook.find(text, language)
    }

    /// What `text` asks, if just one tool accounts for all its words.
    pub fn by_words(&self, text: &str, language: &str) -> Option<Reading> {
        if !self.languages.is_order(text, language) {
            return None;
        }
        let (words, tools) = (self.languages.words(text, language), self.catalogue.tools());
        let read = |tool: &Arc<Tool>| reading::read(tool, &words, &[], self.embedder.as_deref());
        let mut readings: Vec<_> = tools.iter().filter_map(read).collect();
        if readings.iter().any(|reading| matches!(reading, Reading::Calls(_))) {
            readings.retain(|reading| matches!(reading, Reading::Calls(_)));
        }
        readings.pop().filter(|_| readings.is_empty())
    }

    /// The `earlier` calls of one tool, changed as `text` asks: "turn them off", "the hall too".
    pub fn follow_up(&self, text: &str, language: &str, earlier: &[ToolCall]) -> Option<Reading> {
        let name = &earlier.first()?.name;
        let tool = self.catalogue.tools().into_iter().find(|tool| tool.spec.name == *name)?;
        let words = self.languages.words(text, language);
        // "What about the hall?" is an order here, and "Is it on?" is not.
        let lead = words.cue_at(Cue::Reference, 0).unwrap_or(0);
        if !self.languages.is_order(&text[words.byte(lead)..], language) {
            return None;
        }
        reading::read(&tool, &words, earlier, self.embedder.as_deref())
    }

    /// Whether `text` has one of the choices of any tool's parameter.
    pub fn names_a_choice(&self, text: &str, language: &str) -> bool {
        let words = self.languages.words(text, language);
        self.catalogue.tools().iter().any(|tool| !Account::of(tool, &words).mentions.is_empty())
    }

    /// Compares a model's call with the `request`. `given` names the arguments that it wrote.
    pub fn audit(&self, call: &Checked, given: &[String], request: &str, language: &str) -> Audit {
        let words = self.languages.words(request, language);
        reading::audit(call, given, &words, self.embedder.as_deref())
    }

    /// The call as a sentence: one of its command's phrases if any gives this very call, and
    /// otherwise what the tool does, with each value.
    pub fn describe(&self, call: &Checked, language: &str) -> String {
        let gives_call = |sentence: &String| {
            let found = self.by_phrase(sentence, language).and_then(|it| self.check(it).ok());
            found.is_some_and(|found| found.to_call() == call.to_call())
        };
        let own = match &call.tool.runner {
            Runner::Command(command) => &command.phrases[..],
            Runner::Mcp { .. } => &[],
        };
        let mut filled = own.iter().map(|phrase| phrases::fill(phrase, |name| call.spoken(name)));
        let sentence =
            filled.find(gives_call).unwrap_or_else(|| describe(call, &self.languages, language));
        let mut letters = sentence.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    }

    /// The at most three tools that `text` resembles, likeliest first. `query_vector` is its
    /// vector from the setup's embedder.
    pub fn shortlist(&self, text: &str, query_vector: Option<&[f32]>) -> Vec<ToolSpec> {
        shortlist(&self.catalogue.tools(), &self.catalogue.small_talk, text, query_vector)
    }

    /// Checks a call's name, types and bounds, and fills in defaults. Nothing is run.
    pub fn check(&self, call: ToolCall) -> Result<Checked, Refusal> {
        let tool = self.catalogue.tools().into_iter().find(|tool| tool.spec.name == call.name);
        Checked::new(tool.ok_or(Refusal::UnknownTool)?, call.arguments)
    }

    /// Runs the call, once. Never blocks. Getting any yes that it needs is the caller's duty.
    pub fn start(&self, call: Checked) -> Running {
        self.worker.submit(call)
    }
}
