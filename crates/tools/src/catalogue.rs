//! The tools known so far. The `tools` thread adds to them as servers connect.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use riposte_core::{Embedder, EngineError, ToolSpec};

use crate::config::CommandConfig;
use crate::log::Log;
use crate::mcp::Server;
use crate::pattern::{plain, speakable};
use crate::phrases;
use crate::shortlist::{Likeness, Passages, SMALL_TALK};

pub(crate) struct Tool {
    pub spec: ToolSpec,
    pub runner: Runner,
    pub likeness: Likeness,
}

pub(crate) enum Runner {
    Command(Arc<CommandConfig>),
    /// With the name that the server knows it by.
    Mcp {
        server: Arc<Server>,
        name: String,
        read_only: bool,
    },
}

impl Tool {
    pub fn new(spec: ToolSpec, samples: Vec<String>, runner: Runner) -> Arc<Self> {
        let likeness = Likeness::new(&spec, samples);
        Arc::new(Self { spec, runner, likeness })
    }

    pub fn command(config: Arc<CommandConfig>) -> Arc<Self> {
        let samples =
            config.phrases.iter().map(|phrase| phrases::sample(phrase, &config.parameters));
        Self::new(config.spec(), samples.collect(), Runner::Command(Arc::clone(&config)))
    }

    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        let properties = self.spec.parameters["properties"].as_object();
        properties.into_iter().flat_map(|all| all.keys().map(String::as_str))
    }

    pub fn required(&self) -> impl Iterator<Item = &str> {
        let names = self.spec.parameters["required"].as_array();
        names.into_iter().flatten().filter_map(|name| name.as_str())
    }

    pub fn is_numeric(&self, parameter: &str) -> bool {
        let kind = &self.spec.parameters["properties"][parameter]["type"];
        kind == "integer" || kind == "number"
    }

    /// Each text that `parameter` may be, with the ways to say it.
    pub fn choices(&self, parameter: &str) -> Vec<(String, Vec<String>)> {
        if let Runner::Command(command) = &self.runner {
            let choices = command.parameters.get(parameter).map(|it| it.choices());
            return choices.into_iter().flatten().map(|(value, all)| (value.into(), all)).collect();
        }
        let values = self.spec.parameters["properties"][parameter]["enum"].as_array();
        let texts = values.into_iter().flatten().filter(|value| value.is_string()).map(plain);
        texts.map(|value| (value.clone(), vec![speakable(&value)])).collect()
    }

    /// The words of its name, its parameters' names and its description's first paragraph.
    pub fn own_words(&self) -> String {
        let names = self.parameters().map(speakable).collect::<Vec<_>>().join(" ");
        format!("{} {} {names}", self.taught_words(), summary(&self.spec))
    }

    /// The words of its name and of its phrases, less those that stand for a value.
    pub fn taught_words(&self) -> String {
        let mut words = speakable(&self.spec.name);
        if let Runner::Command(command) = &self.runner {
            for phrase in command.phrases.iter().filter(|phrase| !phrase.contains('=')) {
                let outside_slots = phrase.split(['{', '}', '<', '>']).step_by(2);
                words.extend(outside_slots.flat_map(|literal| [" ", literal]));
            }
        }
        words
    }
}

/// A server's description often goes on to document each argument.
pub(crate) fn summary(spec: &ToolSpec) -> &str {
    spec.description.split("\n\n").next().unwrap_or_default()
}

/// What a tool does, in few enough words to say.
pub fn purpose(spec: &ToolSpec) -> String {
    const MAX_BYTES: usize = 80;
    let first = summary(spec).split(". ").next().unwrap_or_default().trim().trim_end_matches('.');
    if (1..=MAX_BYTES).contains(&first.len()) { first.into() } else { speakable(&spec.name) }
}

struct State {
    commands: Vec<Arc<Tool>>,
    commands_embedded: bool,
    /// For each server: nothing until it has first connected or failed.
    served: Vec<Option<Vec<Arc<Tool>>>>,
}

pub(crate) struct ToolCatalogue {
    /// Held only to copy or swap handles.
    state: Mutex<State>,
    changed: Condvar,
    embedder: Option<Arc<dyn Embedder>>,
    pub small_talk: Arc<Passages>,
    pub log: Log,
}

impl ToolCatalogue {
    pub fn new(
        commands: Vec<Arc<Tool>>,
        servers: usize,
        embedder: Option<Arc<dyn Embedder>>,
        log: Log,
    ) -> Self {
        let state = State { commands, commands_embedded: false, served: vec![None; servers] };
        let small_talk = Passages::new(SMALL_TALK.map(String::from).into());
        Self { state: Mutex::new(state), changed: Condvar::new(), embedder, small_talk, log }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn tools(&self) -> Vec<Arc<Tool>> {
        let state = self.state();
        state.commands.iter().chain(state.served.iter().flatten().flatten()).cloned().collect()
    }

    pub fn wait_until_settled(&self, limit: Duration) -> bool {
        let unsettled = |state: &mut State| {
            !state.commands_embedded || state.served.iter().any(Option::is_none)
        };
        let waited = self.changed.wait_timeout_while(self.state(), limit, unsettled);
        waited.is_ok_and(|(_, result)| !result.timed_out())
    }

    pub async fn embed_commands(self: Arc<Self>) {
        let commands = self.state().commands.clone();
        self.embed(&commands).await;
        self.state().commands_embedded = true;
        self.changed.notify_all();
    }

    /// Replaces a server's tools.
    pub async fn publish(&self, server: usize, tools: Vec<Arc<Tool>>) {
        self.embed(&tools).await;
        self.state().served[server] = Some(tools);
        self.changed.notify_all();
    }

    /// Notes that a server is down. Tools that it had stay on offer, so that a request for one is
    /// told of the failure.
    pub fn give_up_waiting_for(&self, server: usize) {
        self.state().served[server].get_or_insert_default();
        self.changed.notify_all();
    }

    /// On another thread, so that no call's time limit is missed meanwhile.
    async fn embed(&self, tools: &[Arc<Tool>]) {
        let Some(embedder) = self.embedder.as_ref().filter(|_| !tools.is_empty()) else { return };
        let each = tools.iter().map(|tool| Arc::clone(&tool.likeness.passages));
        let wanted: Vec<_> = std::iter::once(Arc::clone(&self.small_talk)).chain(each).collect();
        let embedder = Arc::clone(embedder);
        let embed = move || {
            for passages in wanted.iter().filter(|passages| passages.vectors.get().is_none()) {
                let vectors = passages.texts.iter().map(|text| embedder.embed_passage(text));
                drop(passages.vectors.set(vectors.collect::<Result<_, _>>()?));
            }
            Ok::<_, EngineError>(())
        };
        if let Ok(Err(error)) = tokio::task::spawn_blocking(embed).await {
            self.log.warn(&format!("some tools will be found by keywords alone: {error}"));
        }
    }
}
