//! The loaded models, wired into a conversation.

use riposte_audio::{Conditioned, Microphone, Played, Speaker};
use riposte_core::{Cancel, Capture, Event, Playback};
use riposte_models::Kind;
use riposte_pipeline::{Announcements, Controls, Conversation, Engines, Notice, PipelineError};
use riposte_skills::SharedSkills;
use riposte_tts::Voices;
use riposte_vad::Silero;

use crate::answering::Answering;
use crate::config::keys::{Echo, Keys, Mode};
use crate::manner::Manner;
use crate::select::Selector;
use crate::{Config, Error, bell, settings, stages};

/// A voice assistant with its models in memory.
pub struct Assistant {
    keys: Keys,
    engines: Engines,
    detector: Silero,
    controls: Controls,
    skills: Option<SharedSkills>,
}

/// Where a conversation's sound comes from and goes.
pub(crate) struct Endpoint<'a> {
    pub(crate) capture: Box<dyn Capture>,
    pub(crate) playback: &'a mut dyn Playback,
    /// What the speaker plays, if the microphone is in a room with it.
    pub(crate) played: Option<Played>,
}

impl Assistant {
    /// Loads the models, first downloading any that are missing.
    pub fn load(config: &Config) -> Result<Self, Error> {
        Self::load_with(&mut Selector::new(&config.keys)?, |_| Ok(()))
            .map(|(assistant, ())| assistant)
    }

    /// Its talk button and mute switch.
    pub fn controls(&self) -> Controls {
        self.controls.clone()
    }

    /// Converses on the configured microphone and speaker until `stop` is cancelled. Each call
    /// starts with an empty history. `on_event` runs on this thread and cannot hold up the audio.
    pub fn listen(&mut self, stop: &Cancel, mut on_event: impl FnMut(&Event)) -> Result<(), Error> {
        let options = settings::device_options(&self.keys);
        let mut speaker = Speaker::open(&options).map_err(Error::audio)?;
        let capture = Box::new(Microphone::open(&options).map_err(Error::audio)?);
        let played = Some(speaker.played());
        self.converse(Endpoint { capture, playback: &mut speaker, played }, stop, |notice| {
            if let Notice::Event(_, event) = notice {
                on_event(&event);
            }
        })
    }

    /// Loads the models side by side. `use_voice` may borrow the voice before the engines start.
    pub(crate) fn load_with<T>(
        selector: &mut Selector<'_>,
        use_voice: impl FnOnce(&mut Voices) -> Result<T, Error>,
    ) -> Result<(Self, T), Error> {
        let keys = selector.keys();
        let answering = Answering::choose(selector)?;
        selector.load(Kind::Runtime, stages::runtime)?;
        let (vad, stt) = (selector.file(Kind::Vad)?, selector.file(Kind::Stt)?);
        let (voices, manner) = (selector.voice_files()?, Manner::default());
        let loaded = std::thread::scope(|scope| {
            let voices = scope.spawn(|| stages::voices(keys, &voices));
            let (detector, router) =
                (stages::detector(&vad)?, answering.load(keys, manner.clone())?);
            let voices = voices.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            let skills = keys.skills.enabled.then_some(&answering.languages);
            let expected = stages::Expected { voiced: &voices.languages(), skills };
            Ok((detector, router, stages::transcriber(keys, &stt, expected)?, voices))
        });
        let (detector, router, transcriber, mut voices) =
            loaded.map_err(|error| selector.explain(error))?;
        let made = use_voice(&mut voices)?;
        let voice = Box::new(manner.of(voices, keys.tts.speed));
        let engines =
            Engines::start(transcriber, Box::new(router), voice).map_err(Error::engine)?;
        let controls = Controls::default();
        controls.set_muted(keys.mode == Mode::Muted);
        Ok((
            Self { keys: keys.clone(), engines, detector, controls, skills: answering.skills },
            made,
        ))
    }

    pub(crate) fn converse(
        &mut self,
        endpoint: Endpoint<'_>,
        stop: &Cancel,
        mut observe: impl FnMut(Notice),
    ) -> Result<(), Error> {
        let Endpoint { capture, playback, played } = endpoint;
        let settings = settings::conversation(&self.keys, played.is_some());
        let cancelled = played.filter(|_| self.keys.audio.echo() == Echo::Cancel);
        let mut capture = Conditioned::new(capture, cancelled, settings::conditioning(&self.keys))
            .map_err(Error::audio)?;
        let announcements = Announcements::default();
        let conversation = Conversation {
            engines: &self.engines,
            detector: &mut self.detector,
            capture: &mut capture,
            playback,
            controls: &self.controls,
            announcements: announcements.clone(),
            settings,
        };
        let ended = std::thread::scope(|scope| {
            // One dismissal that has not been seen says as much as two.
            let (dismiss, dismissals) = std::sync::mpsc::sync_channel(1);
            if let Some(skills) = &self.skills {
                let ring = move || bell::ring(skills, &announcements, &dismissals);
                std::thread::Builder::new().name("bell".into()).spawn_scoped(scope, ring)?;
            }
            conversation.run(stop, move |notice| match notice {
                Notice::Dismissed => _ = dismiss.try_send(()),
                other => observe(other),
            })
        });
        ended.map_err(|error| match error {
            PipelineError::Endpoint(error) => Error::audio(error),
            other => Error::engine(other),
        })
    }

    /// The rate of the voice, in hertz.
    pub(crate) fn sample_rate(&self) -> u32 {
        self.engines.sample_rate()
    }
}
