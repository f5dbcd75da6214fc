//! A user who follows a script, and the record of what came of it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use riposte_audio::PacedOutput;
use riposte_core::{Cancel, Capture, Captured, EndpointError, Event, LISTEN_RATE, duration_of};
use riposte_pipeline::{
    Announcement, Announcements, Controls, Conversation, Engines, Intercom, Notice, Settings,
    Stages,
};
use riposte_turn::{Echo, Mode};

use crate::fakes::{Calls, Detector, Engine, quiet};

type Events = Arc<Mutex<Vec<(Instant, Event)>>>;

pub enum Step {
    Say(Vec<f32>),
    /// Stays quiet until a new event of this type has come.
    Await(&'static str),
    /// The same, but the microphone delivers nothing at all.
    MuteUntil(&'static str),
    Work(fn(&Controls)),
    Call(fn(&Intercom)),
    Announce(&'static str),
}
use Step::{Announce, Await, Call, MuteUntil, Say, Work};

fn kind(event: &Event) -> &'static str {
    match event {
        Event::ReplyStarted { .. } => "started",
        Event::ReplyFinished { .. } => "finished",
        Event::CutOff { .. } => "cut_off",
        Event::Ignored { .. } => "ignored",
        Event::Error { .. } => "error",
        Event::Partial { .. } => "partial",
        Event::SpeechStarted { .. } => "speech",
        Event::ReplyPaused { .. } => "paused",
        Event::ReplyResumed { .. } => "resumed",
        Event::Interrupted { .. } => "interrupted",
        Event::Woke { .. } => "woke",
        Event::Working { .. } => "working",
        Event::ToolCalled { .. } => "called",
        Event::Transcript { .. } => "transcript",
        Event::Typed { .. } => "typed",
        Event::Slept => "slept",
        Event::Muted => "muted",
        Event::Unmuted => "unmuted",
        _ => "",
    }
}

struct Script {
    steps: VecDeque<Step>,
    events: Events,
    controls: Controls,
    intercom: Intercom,
    announcements: Announcements,
    seen: usize,
    clock: Instant,
    give_up: Instant,
}

impl Capture for Script {
    fn read(&mut self, into: &mut Vec<f32>, timeout: Duration) -> Result<Captured, EndpointError> {
        assert!(
            Instant::now() < self.give_up,
            "an awaited event never came: {:?}",
            self.events.lock().unwrap()
        );
        let mut block = quiet(0.02);
        match self.steps.front_mut() {
            None => return Ok(Captured::Ended),
            Some(Say(audio)) => {
                block = audio.drain(..audio.len().min(block.len())).collect();
                self.steps.pop_front_if(|step| matches!(step, Say(audio) if audio.is_empty()));
            }
            Some(Announce(text)) => {
                self.announcements
                    .offer(Announcement { text: (*text).into(), ..Default::default() });
                self.steps.pop_front();
            }
            Some(Call(call)) => {
                call(&self.intercom);
                self.steps.pop_front();
            }
            Some(Work(work)) => {
                work(&self.controls);
                self.steps.pop_front();
            }
            Some(Await(wanted) | MuteUntil(wanted)) => {
                let found = self.events.lock().unwrap()[self.seen..]
                    .iter()
                    .position(|(_, event)| kind(event) == *wanted);
                if let Some(offset) = found {
                    self.seen += offset + 1;
                    self.steps.pop_front();
                } else if let Some(MuteUntil(_)) = self.steps.front() {
                    std::thread::sleep(timeout);
                    self.clock = Instant::now();
                    return Ok(Captured::Nothing);
                }
            }
        }
        self.clock += duration_of(block.len(), LISTEN_RATE);
        std::thread::sleep(self.clock.saturating_duration_since(Instant::now()));
        into.extend(block);
        Ok(Captured::Audio { until: self.clock })
    }

    fn overruns(&self) -> u64 {
        0
    }
}

pub struct Outcome {
    pub events: Vec<(Instant, Event)>,
    pub calls: Calls,
}

impl Outcome {
    pub fn messages(&self) -> Vec<&str> {
        self.calls.history.iter().map(|(message, _)| message.as_str()).collect()
    }

    pub fn counts<const N: usize>(&self, kinds: [&str; N]) -> [usize; N] {
        kinds.map(|kind| self.times(kind).len())
    }

    pub fn times(&self, wanted: &str) -> Vec<Instant> {
        self.events.iter().filter(|(_, event)| kind(event) == wanted).map(|(at, _)| *at).collect()
    }
}

/// An open microphone, on which `silence_ms` of quiet ends a turn.
pub fn settings(silence_ms: u64) -> Settings {
    let turn = riposte_turn::Settings {
        mode: Mode::Open,
        min_silence: Duration::from_millis(silence_ms),
        first_silence: Duration::ZERO,
        max_silence: Duration::from_millis(silence_ms),
        min_gap: Duration::ZERO,
        max_turn: Duration::from_secs(30),
        resume_window: Duration::from_secs(1),
        working_after: None,
        barge_in: true,
        speculate: true,
        preview_every: Some(Duration::from_millis(200)),
        listen_window: Duration::from_secs(5),
        forget_after: None,
    };
    Settings {
        turn,
        threshold: 0.5,
        echo: Echo::Impossible,
        faint_below: 9.0,
        cue: true,
        release_after: None,
        anticipate: true,
        first_words: 0,
        language: "en".into(),
        promote_thread: || {},
    }
}

pub fn converse(settings: Settings, steps: impl IntoIterator<Item = Step>) -> Outcome {
    let engine = Engine::default();
    let stages = Stages {
        transcriber: Box::new(engine.clone()),
        responder: Box::new(engine.clone()),
        synthesizer: Box::new(engine.clone()),
    };
    let engines = Engines::start(stages, || {}).unwrap();
    let (events, start) = (Events::default(), Instant::now());
    let give_up = start + Duration::from_secs(60);
    let (controls, announcements) = (Controls::default(), Announcements::default());
    let intercom = Intercom::default();
    let mut capture = Script {
        intercom: intercom.clone(),
        steps: steps.into_iter().collect(),
        events: events.clone(),
        controls: controls.clone(),
        announcements: announcements.clone(),
        seen: 0,
        clock: start,
        give_up,
    };
    capture.steps.push_front(Say(quiet(0.5)));
    let mut playback = PacedOutput::new(None, LISTEN_RATE, start).unwrap();
    let conversation = Conversation {
        engines: &engines,
        detector: &mut Detector,
        capture: &mut capture,
        playback: &mut playback,
        controls: &controls,
        intercom: &intercom,
        announcements,
        settings,
    };
    let observe = |notice| {
        if let Notice::Event(at, event) = notice {
            assert!(
                kind(&event) != "finished" || at <= Instant::now(),
                "the reply is not over yet"
            );
            assert!(
                event != Event::Ready || intercom.status().alive.is_some(),
                "it is ready, and its status is still blank"
            );
            events.lock().unwrap().push((at, event));
        }
    };
    conversation.run(&Cancel::new(), observe).unwrap();
    drop(engines);
    Outcome {
        events: events.lock().unwrap().clone(),
        calls: std::mem::take(&mut engine.calls.lock().unwrap()),
    }
}
