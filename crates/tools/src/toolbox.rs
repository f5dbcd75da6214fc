//! The tools that are configured, and the way from a request to an outcome.

use std::sync::Arc;
use std::time::Duration;

use riposte_core::{Embedder, ToolCall, ToolSpec};
use riposte_skills::Languages;

use crate::call::{Checked, Refusal};
use crate::catalogue::{Catalogue, Tool};
use crate::config::{CommandConfig, ConfigError, McpConfig, public_names};
use crate::log::Log;
use crate::mcp::Server;
use crate::outcome::Running;
use crate::phrases::Phrasebook;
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
        let catalogue =
            Arc::new(Catalogue::new(tools, setup.servers.len(), setup.embedder, log.clone()));
        let worker = Worker::start(Arc::clone(&catalogue), servers, log)?;
        Ok(Self { catalogue, phrasebook, worker })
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
