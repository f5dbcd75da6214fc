//! Every setting, with its default and its limits. docs/configuration.md explains them.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use riposte_router::ToolOffer;
use riposte_tools::{CommandConfig, McpConfig};
use serde::{Deserialize, Serialize};

use super::by_language::ByLanguage;
use super::server::Server;
use super::wyoming::Wyoming;

/// The version of the file format that this release reads and documents.
pub(crate) const VERSION: u32 = 1;

const USUAL_WAKE_PHRASE: &str = "computer";

/// Declares a table of settings, each with its default beside it, and then any tables inside it.
macro_rules! table {
    (
        $name:ident { $($key:ident: $type:ty = $default:expr),* $(,)? }
        $(tables { $($table:ident: $inner:ty),* $(,)? })?
    ) => {
        #[derive(Clone, Debug, PartialEq, serde::Serialize)]
        pub(crate) struct $name { $(pub(crate) $key: $type,)* $($(pub(crate) $table: $inner,)*)? }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* $($($table: Default::default(),)*)? }
            }
        }

        impl $name {
            /// Sets the key at `path`, and says whether there is one.
            pub(super) fn set(
                &mut self,
                path: &[&str],
                value: super::value::Setting<'_>,
            ) -> serde_json::Result<bool> {
                match path {
                    $([stringify!($key)] => self.$key = serde::Deserialize::deserialize(value)?,)*
                    $($([stringify!($table), rest @ ..] => return self.$table.set(rest, value),)*)?
                    _ => return Ok(false),
                }
                Ok(true)
            }
        }
    };
}
pub(super) use table;

table!(Keys {
    version: u32 = VERSION,
    profile: String = "auto".into(),
    language: String = "en".into(),
    languages: Vec<String> = Vec::new(),
    mode: Mode = Mode::Auto,
    threads: usize = 0,
    gpu: bool = true,
    custom_kernels: bool = true,
} tables {
    audio: Audio,
    vad: Vad,
    wake: Wake,
    turn: Turn,
    stt: Stt,
    llm: Llm,
    deep: Deep,
    remote: Remote,
    skills: Skills,
    safety: Safety,
    tools: Tools,
    home: Home,
    documents: Documents,
    tts: Tts,
    models: Models,
    log: Log,
    queue: Queue,
    server: Server,
    wyoming: Wyoming,
});

table!(Audio {
    input: Option<String> = None,
    output: Option<String> = None,
    input_channels: Vec<u16> = Vec::new(),
    buffer_ms: u64 = 20,
    echo: Echo = Echo::Cancel,
    noise_suppression: bool = false,
    auto_gain: bool = false,
    duck: bool = true,
    release_after_s: u64 = 0,
});

table!(Vad { threshold: f32 = 0.5 });

table!(Wake {
    phrase: Vec<String> = Vec::new(),
    sensitivity: f32 = 0.5,
    listen_s: u64 = 8,
    follow_up_s: u64 = 6,
    faint_below_db: f32 = 9.0,
    cue: Option<bool> = None,
});

table!(Turn {
    pace: Pace = Pace::Balanced,
    min_silence_ms: Option<u64> = None,
    max_silence_ms: Option<u64> = None,
    min_gap_ms: u64 = 0,
    max_length_s: u64 = 60,
    resume_window_ms: u64 = 800,
    working_after_ms: Option<u64> = None,
    barge_in: bool = true,
    speculate: bool = true,
    partials: bool = true,
});

table!(Stt {
    engine: SttEngine = SttEngine::ShortWindow,
    model: Option<String> = None,
    vocabulary: String = String::new(),
    full_window: bool = false,
    reuse_encoding: bool = true,
});

table!(Llm {
    model: Option<String> = None,
    system_prompt: String = riposte_llm::DEFAULT_SYSTEM_PROMPT.into(),
    context_tokens: u32 = riposte_llm::DEFAULT_CONTEXT_TOKENS,
    max_reply_tokens: Option<u32> = None,
    temperature: Option<f32> = None,
    read_ahead: bool = true,
    forget_after_s: u64 = 300,
    fallback_reply: String = "Sorry, I have no answer to that.".into(),
});

table!(Deep {
    enabled: bool = true,
    model: Option<String> = None,
    max_tokens: u32 = 256,
    max_s: u64 = 8,
});

table!(Remote {
    url: Option<String> = None,
    model: String = String::new(),
    api_key_file: Option<PathBuf> = None,
    lanes: Vec<RemoteLane> = vec![RemoteLane::Chat, RemoteLane::Deep],
    timeout_ms: u64 = riposte_remote::DEFAULT_TIMEOUT.as_millis() as u64,
});

table!(Tools {
    offer: ToolOffer = ToolOffer::Likely,
    confirm_doubtful: bool = true,
    command: Vec<CommandConfig> = Vec::new(),
    mcp: Vec<McpConfig> = Vec::new(),
});

table!(Home {
    url: Option<String> = None,
    token_file: Option<PathBuf> = None,
    room: Option<String> = None,
    timeout_ms: u64 = 8000,
    with_documents: bool = false,
});

table!(Documents {
    dir: Option<PathBuf> = None,
    model: Option<String> = None,
    strict: bool = false,
    keep_unanswered: bool = false,
} tables {
    decline: ByLanguage<String>,
});

table!(Skills {
    enabled: bool = true,
    keep_timers: bool = true,
    notebook: Option<bool> = None,
    languages_dir: Option<PathBuf> = None,
});

table!(Safety { emergency_number: Option<String> = None });

table!(Tts {
    voice: Option<String> = None,
    voices: Vec<String> = Vec::new(),
    speaker: Option<String> = None,
    speed: f32 = 1.0,
    first_words: usize = 2,
});

table!(Models {
    dir: Option<PathBuf> = None,
    onnxruntime: Option<PathBuf> = None,
});

table!(Queue {
    max_clients: usize = 32,
    max_depth: usize = 8,
    max_wait_ms: u64 = 3000,
    batch: usize = 4,
});

table!(Log { level: LogLevel = LogLevel::Info, latency: bool = true });

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Mode {
    /// `Wake` if there is a phrase, and otherwise `Open`.
    Auto,
    Open,
    Wake,
    PushToTalk,
    /// `Auto`, starting with the microphone closed.
    Muted,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Echo {
    Cancel,
    Off,
    HalfDuplex,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Pace {
    Fast,
    Balanced,
    Patient,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SttEngine {
    ShortWindow,
    WhisperCpp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RemoteLane {
    Chat,
    Deep,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
    Trace,
}

impl Turn {
    /// The least and the most silence that end a turn. A bound that is set moves the pace's other
    /// bound out of its way.
    pub(crate) fn silence_ms(&self) -> (u64, u64) {
        let (least, most) = match self.pace {
            Pace::Fast => (150, 1000),
            Pace::Balanced => (310, 1800),
            Pace::Patient => (600, 2600),
        };
        let least = self.min_silence_ms.unwrap_or(least.min(self.max_silence_ms.unwrap_or(least)));
        (least, self.max_silence_ms.unwrap_or(most.max(least)))
    }
}

impl Llm {
    /// A version 1 file may spell out the default prompt of the release that it was written for.
    pub(crate) fn has_usual_prompt(&self) -> bool {
        const EARLIER: &str = "You are a helpful voice assistant. Answer in one short sentence.";
        [riposte_llm::DEFAULT_SYSTEM_PROMPT, EARLIER].contains(&self.system_prompt.as_str())
    }

    /// The prompt for a model whose file has `model_bytes`. Given the default, one of under about a
    /// billion parameters talks about answering the question, and does not answer it.
    pub(crate) fn prompt_for(&self, model_bytes: u64) -> &str {
        const SMALL_MODEL_BYTES: u64 = 600 << 20;
        const PLAIN: &str =
            "You are a helpful voice assistant. Answer in one or two short sentences.";
        let is_default = self.system_prompt == riposte_llm::DEFAULT_SYSTEM_PROMPT;
        if is_default && model_bytes < SMALL_MODEL_BYTES { PLAIN } else { &self.system_prompt }
    }

    pub(crate) fn max_reply_tokens(&self) -> u32 {
        self.max_reply_tokens.unwrap_or(riposte_llm::default_max_reply_tokens(self.context_tokens))
    }
}

impl Tools {
    pub(crate) fn any(&self) -> bool {
        !self.command.is_empty() || !self.mcp.is_empty()
    }
}

impl Keys {
    pub(crate) fn usual_embedder(&self) -> &'static str {
        if self.is_english_only() { "all-minilm-l6-v2" } else { "multilingual-minilm-l12-v2" }
    }

    /// Another that the user has named for documents and tools.
    pub(crate) fn own_embedder(&self) -> Option<&str> {
        self.documents.model.as_deref().filter(|&name| name != self.usual_embedder())
    }

    /// The documents' second embedder, where English is one of several languages.
    pub(crate) fn english_embedder(&self) -> Option<&'static str> {
        let has_english = self.language == "en" || self.languages.iter().any(|code| code == "en");
        let is_usual = self.documents.dir.is_some() && self.documents.model.is_none();
        (has_english && is_usual && !self.is_english_only())
            .then(|| Self::default().usual_embedder())
    }

    pub(crate) fn has_fixed_profile(&self) -> bool {
        riposte_models::profile(&self.profile).is_some_and(|profile| profile.is_fixed)
    }

    /// A visitor can pick any of `languages`, whatever `language` is.
    pub(crate) fn is_english_only(&self) -> bool {
        match self.language.as_str() {
            "en" => self.languages.iter().all(|code| code == "en"),
            "auto" => self.languages == ["en"],
            _ => false,
        }
    }

    /// A device with documents may be a kiosk, whose microphone is anybody's.
    pub(crate) fn has_notebook(&self) -> bool {
        self.skills.notebook.unwrap_or(self.documents.dir.is_none())
    }

    /// After how many idle seconds a visit ends, or 0 if the device is no kiosk.
    pub(crate) fn visit_idle_s(&self) -> u64 {
        const USUAL: u64 = 120;
        self.server.visit_idle_s.unwrap_or(match self.llm.forget_after_s {
            _ if self.documents.dir.is_none() => 0,
            0 => USUAL,
            // A visit does not outlast its conversation.
            forget_after => forget_after.min(USUAL),
        })
    }

    pub(crate) fn deep_model(&self) -> Option<&str> {
        self.deep.model.as_deref().filter(|_| self.deep.enabled)
    }

    /// The phrases to listen for, which is none in a mode that needs none.
    pub(crate) fn wake_phrases(&self) -> Vec<String> {
        match self.mode {
            Mode::Open | Mode::PushToTalk => Vec::new(),
            Mode::Wake if self.wake.phrase.is_empty() => vec![USUAL_WAKE_PHRASE.into()],
            Mode::Auto | Mode::Wake | Mode::Muted => self.wake.phrase.clone(),
        }
    }

    /// For a service, which nobody has asked to listen to everything.
    pub(crate) fn with_a_wake_phrase(&self) -> Self {
        let mut keys = self.clone();
        if keys.wake.phrase.is_empty() {
            keys.wake.phrase.push(USUAL_WAKE_PHRASE.into());
        }
        keys
    }

    /// For a simulated user, who says no wake phrase and must not touch the real one's timers,
    /// notebook or tools.
    pub(crate) fn for_simulation(&self) -> Self {
        let skills = Skills { keep_timers: false, notebook: Some(false), ..self.skills.clone() };
        let documents = Documents { keep_unanswered: false, ..self.documents.clone() };
        let (tools, home) = Default::default();
        let audio = Audio { duck: false, ..self.audio.clone() };
        Self { mode: Mode::Open, audio, skills, documents, tools, home, ..self.clone() }
    }

    /// Checks each setting's own limits. The message does not name the key, which the caller knows.
    pub(super) fn check(&self) -> Result<(), String> {
        if self.version != VERSION {
            return Err(format!(
                "this release reads version {VERSION}; upgrade Riposte, or remove the line"
            ));
        }
        if self.profile != "auto" && riposte_models::profile(&self.profile).is_none() {
            let names: Vec<&str> =
                riposte_models::profiles().iter().map(|profile| profile.name).collect();
            return Err(format!("use auto, {}", names.join(", ")));
        }
        if self.languages.iter().any(|code| code.contains([',', '[', ' '])) {
            return Err(
                r#"write them as a list, quoted for a shell: 'languages=["en", "ko"]'"#.into()
            );
        }
        within(self.threads, 0..=256)?;
        for &channel in &self.audio.input_channels {
            within(channel, 1..=64)?;
        }
        within(self.audio.buffer_ms, 5..=200)?;
        within(self.audio.release_after_s, 0..=86_400)?;
        within(self.vad.threshold, 0.05..=0.95)?;
        let is_list = |phrase: &String| {
            phrase.contains(['[', ']']) || phrase.replace(", ", " ").contains(',')
        };
        if self.wake.phrase.iter().any(is_list) {
            let fix =
                r#"write several as a list, quoted for a shell: 'wake.phrase=["one", "two"]'"#;
            return Err(fix.into());
        }
        within(self.wake.sensitivity, 0.0..=1.0)?;
        within(self.wake.listen_s, 1..=600)?;
        within(self.wake.follow_up_s, 0..=600)?;
        within(self.wake.faint_below_db, 3.0..=100.0)?;
        within(self.llm.forget_after_s, 0..=604_800)?;
        for silence in [self.turn.min_silence_ms, self.turn.max_silence_ms].into_iter().flatten() {
            within(silence, 50..=10_000)?;
        }
        within(self.turn.min_gap_ms, 0..=10_000)?;
        within(self.turn.max_length_s, 2..=600)?;
        within(self.turn.resume_window_ms, 0..=10_000)?;
        within(self.llm.context_tokens, 256..=131_072)?;
        within(self.llm.max_reply_tokens.unwrap_or(8), 8..=4096)?;
        within(self.llm.temperature.unwrap_or(0.0), 0.0..=2.0)?;
        if let Some(number) = &self.safety.emergency_number
            && !(1..=60).contains(&number.trim().chars().count())
        {
            return Err(r#"give the number to call, such as "112", in up to 60 characters"#.into());
        }
        within(self.turn.working_after_ms.unwrap_or(0), 0..=60_000)?;
        within(self.deep.max_tokens, 16..=4096)?;
        within(self.deep.max_s, 1..=300)?;
        within(self.remote.timeout_ms, 100..=600_000)?;
        within(self.home.timeout_ms, 500..=60_000)?;
        within(self.queue.max_clients, 1..=256)?;
        within(self.queue.max_depth, 1..=256)?;
        within(self.queue.max_wait_ms, 100..=600_000)?;
        within(self.queue.batch, 1..=16)?;
        self.server.check()?;
        self.wyoming.check()?;
        within(self.tts.speed, 0.5..=2.0)?;
        within(self.tts.first_words, 0..=20)
    }
}

pub(super) fn within<T: PartialOrd + Display>(
    value: T,
    limits: RangeInclusive<T>,
) -> Result<(), String> {
    if limits.contains(&value) {
        return Ok(());
    }
    Err(format!("it must be from {} to {}", limits.start(), limits.end()))
}
