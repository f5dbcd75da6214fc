//! Whole conversations on the real threads, with fake models and a user who follows a script.

mod fakes;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fakes::{Calls, Detector, Engine, REPLY_SECONDS, quiet, word};
use riposte_audio::PacedOutput;
use riposte_core::{Cancel, Capture, Captured, EndpointError, Event, LISTEN_RATE, duration_of};
use riposte_pipeline::{Conversation, Engines, Notice, ReplyStyle, Scribe, Settings};

type Events = Arc<Mutex<Vec<(Instant, Event)>>>;

enum Step {
    Say(Vec<f32>),
    /// Stays quiet until a new event of this type has come.
    Await(&'static str),
    /// The same, but the microphone delivers nothing at all.
    MuteUntil(&'static str),
}
use Step::{Await, MuteUntil, Say};

fn kind(event: &Event) -> &'static str {
    match event {
        Event::ReplyStarted { .. } => "started",
        Event::ReplyFinished { .. } => "finished",
        Event::CutOff { .. } => "cut_off",
        Event::Ignored { .. } => "ignored",
        Event::Error { .. } => "error",
        Event::Partial { .. } => "partial",
        _ => "",
    }
}

struct Script {
    steps: VecDeque<Step>,
    events: Events,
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

struct Outcome {
    events: Vec<(Instant, Event)>,
    calls: Calls,
}

impl Outcome {
    fn messages(&self) -> Vec<&str> {
        self.calls.history.iter().map(|(message, _)| message.as_str()).collect()
    }

    fn times(&self, wanted: &str) -> Vec<Instant> {
        self.events.iter().filter(|(_, event)| kind(event) == wanted).map(|(at, _)| *at).collect()
    }
}

/// Holds a conversation in which `silence_ms` of quiet ends a turn.
fn converse(silence_ms: u64, may_echo: bool, steps: impl Into<VecDeque<Step>>) -> Outcome {
    let engine = Engine::default();
    let engines = Engines::start(
        Box::new(engine.clone()),
        Box::new(engine.clone()),
        Box::new(engine.clone()),
    )
    .unwrap();
    let turn = riposte_turn::Settings {
        min_silence: Duration::from_millis(silence_ms),
        max_silence: Duration::from_millis(silence_ms),
        min_gap: Duration::ZERO,
        max_turn: Duration::from_secs(30),
        resume_window: Duration::from_secs(1),
        speculate: true,
        preview_every: Some(Duration::from_millis(200)),
    };
    let reply = ReplyStyle { first_words: 0, fallback: "No idea.".into() };
    let settings =
        Settings { turn, threshold: 0.5, may_echo, anticipate: true, reply, promote_thread: || {} };
    let (events, start) = (Events::default(), Instant::now());
    let give_up = start + Duration::from_secs(60);
    let mut capture =
        Script { steps: steps.into(), events: events.clone(), seen: 0, clock: start, give_up };
    capture.steps.push_front(Say(quiet(0.5)));
    let mut playback = PacedOutput::new(None, LISTEN_RATE, start).unwrap();
    let conversation = Conversation {
        engines: &engines,
        detector: &mut Detector,
        capture: &mut capture,
        playback: &mut playback,
        settings,
    };
    let observe = |notice| {
        if let Notice::Event(at, event) = notice {
            assert!(
                kind(&event) != "finished" || at <= Instant::now(),
                "the reply is not over yet"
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

#[test]
fn done_event_early_replies_come_in_order_and_finish_when_they_have_been_played() {
    let outcome =
        converse(200, false, [Say(word("what", 0.4)), Await("finished"), Say(word("time", 0.4))]);
    let history = [("what".into(), "Heard what.".into()), ("time".into(), "Heard time.".into())];
    assert_eq!(outcome.calls.history, history);
    for (started, finished) in outcome.times("started").into_iter().zip(outcome.times("finished")) {
        assert!((finished - started).as_secs_f32() > REPLY_SECONDS - 0.01);
    }
}

#[test]
fn first_syllable_clipped_the_engine_hears_what_came_before_the_trigger() {
    let soft_onset = [0.005, -0.005].repeat(1200);
    let outcome = converse(200, false, [Say([soft_onset.clone(), word("ten", 0.4)].concat())]);
    let heard = outcome.calls.heard.last().unwrap();
    assert_eq!(
        (heard[0], heard.iter().filter(|sample| sample.abs() == 0.005).count()),
        (0.0, soft_onset.len())
    );
}

#[test]
fn a_reply_prepared_in_a_pause_is_never_heard_or_stored_if_the_user_goes_on() {
    let outcome =
        converse(2000, false, [Say([word("set", 0.4), quiet(0.6), word("ten", 0.4)].concat())]);
    assert_eq!((outcome.messages(), outcome.times("started").len()), (vec!["set ten"], 1));
}

#[test]
fn a_user_who_goes_on_as_the_reply_begins_stops_it_and_loses_no_words() {
    let outcome =
        converse(200, false, [Say(word("set", 0.4)), Await("started"), Say(word("ten", 0.4))]);
    assert_eq!((outcome.messages(), outcome.times("cut_off").len()), (vec!["set ten"], 1));
}

#[test]
fn cough_kills_reply_the_question_is_still_answered() {
    let outcome = converse(
        1000,
        false,
        [Say([word("what", 0.5), quiet(0.4), word("[cough]", 0.2)].concat())],
    );
    assert_eq!(outcome.messages(), ["what"]);
}

#[test]
fn no_speech_score_broken_a_sound_tag_reaches_no_model() {
    let outcome = converse(200, false, [Say(word("[cough]", 0.9)), Await("ignored")]);
    assert_eq!(
        (outcome.messages().len(), outcome.calls.anticipated.len(), outcome.times("started").len()),
        (0, 0, 0)
    );
}

#[test]
fn mute_mid_speech_the_turn_closes_and_later_speech_works() {
    let outcome = converse(
        200,
        false,
        [Say(word("what", 1.0)), MuteUntil("finished"), Say(quiet(0.3)), Say(word("time", 0.4))],
    );
    assert_eq!(outcome.messages(), ["what", "time"]);
}

#[test]
fn its_own_voice_is_not_a_turn() {
    let echo = Say(word("assistant", REPLY_SECONDS));
    let steps = [
        Say(word("what", 0.4)),
        Await("started"),
        echo,
        Await("finished"),
        Say(quiet(1.0)),
        Say(word("time", 0.4)),
    ];
    let outcome = converse(200, true, steps);
    assert_eq!((outcome.messages(), outcome.times("cut_off").len()), (vec!["what", "time"], 0));
}

#[test]
fn a_failed_stage_and_an_empty_reply_both_get_the_fallback() {
    let outcome = converse(
        200,
        false,
        [
            Say(word("crash", 0.4)),
            Await("error"),
            Await("finished"),
            Say(quiet(0.5)),
            Say(word("mute", 0.4)),
        ],
    );
    assert_eq!(outcome.calls.history, [("mute".into(), "No idea.".into())]);
    assert_eq!(outcome.times("finished").len(), 2);
}

#[test]
fn a_long_turn_is_settled_at_its_pauses_and_read_ahead() {
    let speech = [word("set", 2.0), word("for", 2.5), quiet(0.6), word("ten", 1.0)].concat();
    let outcome = converse(2000, false, [Say(speech)]);
    assert_eq!(outcome.messages(), ["set for ten"]);
    assert!(
        outcome.calls.heard.last().unwrap().len() < 2 * LISTEN_RATE as usize,
        "the start was transcribed again"
    );
    assert!(
        outcome.calls.anticipated.iter().any(|words| words.starts_with("set"))
            && !outcome.times("partial").is_empty()
    );
}

#[test]
fn a_long_recording_is_transcribed_whole_in_bounded_pieces() {
    let (mut detector, mut engine) = (Detector, Engine::default());
    let mut scribe = Scribe::new(&mut detector, &mut engine, 0.5);
    for name in ["what", "time", "set", "ten"].repeat(10) {
        scribe.push(&[quiet(0.4), word(name, 3.0)].concat()).unwrap();
    }
    assert_eq!(scribe.finish().unwrap(), ["what time set ten"; 10].join(" "));
    assert!(
        engine
            .calls
            .lock()
            .unwrap()
            .heard
            .iter()
            .all(|audio| audio.len() < 30 * LISTEN_RATE as usize)
    );
}
