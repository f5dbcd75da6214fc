//! The loaded models, wired into a conversation.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use riposte_audio::{Conditioned, Ducker, Health, Microphone, Played, Speaker};
use riposte_core::{Cancel, Capture, EngineError, Event, Playback};
use riposte_pipeline::{
    Clients, Controls, Device, DeviceHandle, Notice, PipelineError, Rings, SchedulerThread,
};
use riposte_skills::SharedSkills;
use riposte_tts::Voices;
use riposte_vad::Silero;

use crate::config::keys::{Echo, Mode};
use crate::ducking::Talk;
use crate::loading::{self, Lasting, Loaded};
use crate::reload::Reloader;
use crate::select::Selector;
use crate::{Config, Error, engine, paths, ringer, settings, stages};

/// A voice assistant with its models in memory.
pub struct Assistant {
    compute: SchedulerThread,
    detector: Silero,
    controls: Controls,
    shared: Reloader,
    /// After `compute`, whose end it waits for.
    _supervisor: SupervisorThread,
}

/// Is waited for when dropped, as a process that exits while models are loading crashes.
struct SupervisorThread(Option<JoinHandle<()>>);

impl Drop for SupervisorThread {
    fn drop(&mut self) {
        drop(self.0.take().map(JoinHandle::join));
    }
}

/// Where a conversation's sound comes from and goes.
pub(crate) struct Endpoint<'a> {
    pub(crate) capture: Box<dyn Capture>,
    pub(crate) playback: &'a mut dyn Playback,
    /// What the speaker plays, if the microphone is in a room with it.
    pub(crate) played: Option<Played>,
    pub(crate) speaker: Health,
}

impl<'a> Endpoint<'a> {
    /// One whose microphone cannot hear its speaker, and whose speaker is never lost.
    pub(crate) fn new(capture: Box<dyn Capture>, playback: &'a mut dyn Playback) -> Self {
        Self { capture, playback, played: None, speaker: Health::default() }
    }
}

impl Assistant {
    /// Loads the models, first downloading any that are missing.
    pub fn load(config: &Config) -> Result<Self, Error> {
        Self::load_with_engines(config, engine::Engines::new())
    }

    /// The same with engines of your own, in place of the models that they stand for.
    pub fn load_with_engines(config: &Config, engines: engine::Engines) -> Result<Self, Error> {
        Self::start(&mut Selector::new(&config.keys)?, Lasting::with(engines), |_| Ok(()))
    }

    /// Its talk button and mute switch.
    pub fn controls(&self) -> Controls {
        self.controls.clone()
    }

    /// Converses on the configured microphone and speaker until `stop` is cancelled. Each call
    /// starts with an empty history. `on_event` runs on this thread and cannot hold up the audio.
    pub fn listen(&mut self, stop: &Cancel, mut on_event: impl FnMut(&Event)) -> Result<(), Error> {
        let options = settings::device_options(&self.shared.keys());
        let mut playback = Speaker::open(&options).map_err(Error::audio)?;
        let open = if self.controls.is_muted() { Microphone::deferred } else { Microphone::open };
        let capture = Box::new(open(&options).map_err(Error::audio)?);
        let (played, speaker) = (Some(playback.played()), playback.health());
        let endpoint = Endpoint { capture, playback: &mut playback, played, speaker };
        self.converse(endpoint, stop, |notice| {
            if let Notice::Event(_, event) = notice {
                on_event(&event);
            }
        })
    }

    /// `use_voice` may borrow the voice before the engines start.
    pub(crate) fn load_with<T>(
        selector: &mut Selector<'_>,
        use_voice: impl FnOnce(&mut Voices) -> Result<T, Error>,
    ) -> Result<(Self, T), Error> {
        let mut made = None;
        let assistant = Self::start(selector, Lasting::default(), |voice| {
            made = Some(use_voice(voice)?);
            Ok(())
        })?;
        Ok((assistant, made.ok_or_else(|| Error::engine("there is no built-in voice"))?))
    }

    fn start(
        selector: &mut Selector<'_>,
        lasting: Lasting,
        use_voice: impl FnOnce(&mut Voices) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let keys = selector.keys();
        let Loaded { engines, vad, languages, knowledge, lasting } =
            loading::load(selector, lasting, use_voice)?;
        let detector = stages::detector(&vad).map_err(|error| selector.explain(error))?;
        let compute = SchedulerThread::start(engines, riposte_os::memory::release_freed)
            .map_err(Error::engine)?;
        let scheduler = compute.scheduler().clone();
        let controls = Controls::default();
        controls.set_muted(keys.mode == Mode::Muted);
        let clients = Clients::new(
            scheduler.clone(),
            settings::for_clients(keys, languages),
            Box::new(move || Ok(Box::new(stages::detector(&vad).map_err(EngineError::failed)?))),
        );
        let (keys, device) = (Arc::new(Mutex::new(keys.clone())), DeviceHandle::default());
        let knowledge = Arc::new(Mutex::new(knowledge));
        let shared = Reloader { keys, knowledge, lasting, scheduler, device, clients };
        let (supervisor, reloader) = (compute.supervisor(), shared.clone());
        let supervise = move || supervisor.run(|| reloader.reload(&reloader.keys()).map(drop));
        let thread = std::thread::Builder::new().name("supervisor".into()).spawn(supervise);
        let _supervisor = SupervisorThread(Some(thread.map_err(Error::engine)?));
        Ok(Self { compute, detector, controls, shared, _supervisor })
    }

    /// The way to its conversation from other threads.
    pub(crate) fn device(&self) -> DeviceHandle {
        self.shared.device.clone()
    }

    /// The way to its engines for network clients.
    pub(crate) fn clients(&self) -> Clients {
        self.shared.clients.clone()
    }

    pub(crate) fn skills(&self) -> Option<SharedSkills> {
        self.shared.lasting.skills.clone()
    }

    pub(crate) fn reloader(&self) -> Reloader {
        self.shared.clone()
    }

    pub(crate) fn converse(
        &mut self,
        endpoint: Endpoint<'_>,
        stop: &Cancel,
        mut observe: impl FnMut(Notice),
    ) -> Result<(), Error> {
        let Endpoint { capture, playback, played, speaker } = endpoint;
        let (keys, skills) = (self.shared.keys(), self.skills());
        let mut settings = settings::conversation(&keys, self.shared.clients.languages());
        if played.is_none() {
            settings.policy.echo = riposte_conversation::Echo::Impossible;
        }
        let mut ducker = None;
        if keys.audio.duck && played.is_some() {
            ducker =
                Some(Ducker::start(paths::state_dir()?.join("ducked.json")).map_err(Error::audio)?);
        }
        let mut talk = Talk::default();
        let observe = |notice: Notice| {
            if let (Some(ducker), Notice::Event(_, event)) = (&ducker, &notice)
                && let Some(length) = talk.follow(event)
            {
                ducker.duck_for(length);
            }
            observe(notice);
        };
        let cancelled = played.filter(|_| keys.audio.echo == Echo::Cancel);
        let mut capture = Conditioned::new(capture, cancelled, settings::conditioning(&keys))
            .map_err(Error::audio)?;
        let rings = &Rings::default();
        let device = Device {
            scheduler: self.compute.scheduler(),
            detector: &mut self.detector,
            capture: &mut capture,
            playback,
            controls: &self.controls,
            handle: &self.shared.device,
            rings,
            voice_levels: self.shared.lasting.voice_levels.clone(),
            settings,
            release_after: settings::unless_zero(keys.audio.release_after_s),
            promote_thread: || {
                if !riposte_os::priority::promote_to_real_time() {
                    tracing::debug!("real-time priority is not allowed here");
                }
            },
        };
        let ended = std::thread::scope(|scope| {
            let (_running, stopped) = std::sync::mpsc::channel();
            if let Some(skills) = &skills {
                let ring = move || ringer::run(skills, rings, &speaker, &stopped);
                std::thread::Builder::new().name("ringer".into()).spawn_scoped(scope, ring)?;
            }
            device.run(stop, observe)
        });
        ended.map_err(|error| match error {
            PipelineError::Endpoint(error) => Error::audio(error),
            other => Error::engine(other),
        })
    }

    /// The rate of the voice, in hertz.
    pub(crate) fn sample_rate(&self) -> u32 {
        self.shared.scheduler.sample_rate()
    }
}
