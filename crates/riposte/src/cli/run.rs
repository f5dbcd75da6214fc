//! `riposte run`: the daemon.

mod daemon;
mod reloads;
pub(super) mod servers;
mod watchdog;

use std::fs::File;
use std::io::{IsTerminal, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use riposte_audio::{AudioFile, Microphone, PacedInput, PacedOutput, Speaker};
use riposte_core::{Capture, EndpointError, Event, Playback};
use riposte_models::Kind;
use riposte_pipeline::Notice;
use riposte_server::{Handles, MuteFile, MuteSwitch, ServerState, Visits};
use serde::Serialize;

use super::args::Run;
use super::buttons::{self, Buttons};
use super::signals::Signals;
use super::terminal::View;
use crate::assistant::Endpoint;
use crate::config::keys::{Keys, Mode};
use crate::config::server::{Listen, Server};
use crate::latency_log::{self, Recorder};
use crate::settings::{device_options, unless_zero};
use crate::{Assistant, paths};
use daemon::RunningDaemon;
use reloads::{ReloadThread, Reread};
use servers::Servers;
use watchdog::Notifier;

pub(super) fn run(keys: &Keys, args: &Run, reread: Reread) -> Result<()> {
    let signals = Signals::watch()?;
    let buttons = Buttons::watch()?;
    for written in [&args.output, &args.events].into_iter().flatten() {
        let is_input = args.input.as_deref().is_some_and(|input| same_file(input, written));
        ensure!(
            !is_input,
            "{} is the input too, and would be lost; write to another file",
            written.display()
        );
    }
    riposte_os::process::raise_open_file_limit();
    let servers = Servers::open(&keys.server, args.input.is_some())?;
    let mut events = args.events.as_deref().map(EventFile::open).transpose()?;
    if let (Some(output), Some(events)) = (&args.output, &args.events) {
        ensure!(!same_file(output, events), "--output and --events need a file each");
    }
    let recording = args.input.as_deref().map(AudioFile::open).transpose()?;
    let mut selector = watchdog::selector(keys)?;
    let (mut assistant, ()) = Assistant::load_with(&mut selector, |_| Ok(()))?;
    let stop = signals.defer();
    watchdog::guard(stop, &assistant)?;
    let reloading = ReloadThread::start(assistant.reloader(), reread)?;
    // Bound again, to be dropped before the engines that their clients use.
    let servers = servers.with_wyoming(keys, assistant.clients(), &selector.file(Kind::Stt)?)?;
    let mute = MuteSwitch::restore(assistant.controls(), mute_file(&keys.server, args)?);
    buttons.attach(&assistant.controls(), &mute, keys.mode)?;

    let devices = device_options(keys);
    // A daemon waits for a missing device, but a recording would be over before it came.
    let open_speaker = if recording.is_some() { Speaker::open } else { Speaker::await_device };
    let mut speaker = args.output.is_none().then(|| open_speaker(&devices)).transpose()?;
    let played = speaker.as_mut().filter(|_| recording.is_none()).map(Speaker::played);
    let start = Instant::now();
    let mut microphone_health = None;
    let capture: Box<dyn Capture> = match recording {
        Some(mut file) => Box::new(PacedInput::new(
            move |into| file.read(into).map_err(|error| EndpointError(error.to_string())),
            start,
        )),
        None => {
            let open =
                if mute.is_muted() { Microphone::deferred } else { Microphone::await_device };
            let microphone = open(&devices)?;
            microphone_health = Some(microphone.health());
            Box::new(microphone)
        }
    };
    let speaker_health = speaker.as_ref().map(Speaker::health);
    let healths = microphone_health.iter().chain(&speaker_health).cloned().collect();
    let state = ServerState::new(Handles {
        device: assistant.device(),
        controls: assistant.controls(),
        mute: mute.clone(),
        clients: assistant.clients(),
        microphone: microphone_health,
        speaker: speaker_health.clone(),
        visits: Visits::new(unless_zero(keys.visit_idle_s())),
        daemon: Box::new(RunningDaemon::new(keys, assistant.reloader(), reloading.reloads())),
    });
    let notifier = Notifier::start(&state, healths, assistant.controls())?;
    let mut playback: Box<dyn Playback> = match speaker {
        Some(speaker) => Box::new(speaker),
        None => Box::new(PacedOutput::new(args.output.as_deref(), assistant.sample_rate(), start)?),
    };
    events.as_mut().map(EventFile::empty).transpose().context("cannot empty the events file")?;
    let mut recorder =
        keys.log.latency.then(latency_log::usual_path).transpose()?.map(Recorder::new);
    let mut view = std::io::stdout().is_terminal().then(|| View::new(std::io::stdout(), true));

    let speaker = speaker_health.unwrap_or_default();
    let endpoint = Endpoint { capture, playback: &mut *playback, played, speaker };
    assistant.converse(endpoint, stop, |notice| {
        let Notice::Event(at, event) = notice else { return };
        let time_ms = at.saturating_duration_since(start).as_millis() as u64;
        state.observe(time_ms, &event);
        match &event {
            Event::Ready => {
                servers.attach(&state);
                notifier.ready();
                let profile = selector.profile().name;
                let state = if mute.is_muted() { "muted" } else { "listening" };
                let how = how_to_talk(keys, mute.is_muted());
                let end = if args.service { "" } else { "; Ctrl-C stops" };
                tracing::info!("{state}, with profile {profile}; {how}{end}");
            }
            Event::Muted => tracing::info!("muted: the microphone is closed"),
            Event::Unmuted => tracing::info!("unmuted"),
            Event::Error { message, .. } => tracing::error!("{message}"),
            _ => {}
        }
        if let Some(view) = &mut view {
            view.show(&event);
        }
        if let Some(recorder) = &mut recorder {
            recorder.observe(&event);
        }
        if let Some(Err(error)) = events.as_mut().map(|file| file.write(time_ms, &event)) {
            tracing::warn!("no more events will be written: {error}");
            events = None;
        }
    })?;
    Ok(())
}

/// A run on a recording neither obeys nor changes the microphone's mute. It has one of its own only
/// if it serves a socket or a port, as a daemon that is fed through a pipe does.
fn mute_file(server: &Server, args: &Run) -> Result<Option<MuteFile>> {
    let is_served = server.socket.is_some() || matches!(server.listen, Some(Listen::At(_)));
    let name = match args.input {
        None => "mute.json",
        Some(_) if is_served => "mute-input.json",
        Some(_) => return Ok(None),
    };
    Ok(Some(MuteFile::new(paths::state_dir()?.join(name), server.socket.as_deref())))
}

fn how_to_talk(keys: &Keys, is_muted: bool) -> String {
    let phrases: Vec<String> =
        keys.wake_phrases().iter().map(|phrase| format!("{phrase:?}")).collect();
    match (keys.mode, buttons::has_keys(keys.mode)) {
        (_, true) if is_muted => "m and Enter unmutes".into(),
        (_, false) if is_muted => "`riposte ctl unmute` unmutes".into(),
        (Mode::PushToTalk, true) => "press Enter, then speak".into(),
        (Mode::PushToTalk, false) => "tap the page or run `riposte ctl listen`, then speak".into(),
        _ if phrases.is_empty() => {
            "the microphone is open, so all speech is answered (wake.phrase changes that)".into()
        }
        _ => format!("start with {}", phrases.join(" or ")),
    }
}

fn same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(one).is_some_and(|one| identity(other) == Some(one))
}

/// A new one is readable only by its owner, as it holds what was said.
struct EventFile(File);

impl EventFile {
    /// Leaves what is in it alone, in case the run never starts.
    fn open(path: &Path) -> Result<Self> {
        let file = riposte_os::file::append_private(path);
        Ok(Self(file.with_context(|| format!("cannot write events to {}", path.display()))?))
    }

    /// A pipe or a terminal has nothing to empty.
    fn empty(&mut self) -> std::io::Result<()> {
        if self.0.metadata()?.is_file() { self.0.set_len(0) } else { Ok(()) }
    }

    fn write(&mut self, time_ms: u64, event: &Event) -> std::io::Result<()> {
        #[derive(Serialize)]
        struct Line<'a> {
            #[serde(flatten)]
            event: &'a Event,
            time_ms: u64,
        }
        self.0
            .write_all(format!("{}\n", serde_json::to_string(&Line { event, time_ms })?).as_bytes())
    }
}
