//! A user's engines between the real voice detector and the real skills.

use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use riposte_audio::{PacedInput, PacedOutput};
use riposte_pipeline::Notice;
use riposte_testkit::{model_store, silence, speech};

use super::*;
use crate::assistant::Endpoint;
use crate::{Assistant, Cancel, Config};

/// It crashes on the first turn.
struct Fragile(bool);

impl SpeechToText for Fragile {
    fn transcribe(&mut self, _: &[f32]) -> Result<String, Failure> {
        assert!(std::mem::replace(&mut self.0, true), "the first turn");
        Ok(" What is two\nplus two? ".into())
    }
}

struct Notetaker(u32, Sender<String>);

impl TextToSpeech for Notetaker {
    fn sample_rate(&self) -> u32 {
        self.0
    }

    fn speak(&mut self, text: &str, language: &str) -> Result<Vec<f32>, Failure> {
        self.1.send(format!("{language}: {text}"))?;
        Ok(vec![f32::NAN; 800])
    }
}

fn config() -> Config {
    let mut config = Config::default();
    config.set("models.dir", model_store().to_str().unwrap()).unwrap();
    config.set("profile", "reference").unwrap();
    config.set("skills.keep_timers", "false").unwrap();
    config
}

#[test]
fn a_crash_brings_an_apology_and_a_restart_and_the_next_turn_works() {
    let (notes, said) = channel();
    let engines =
        Engines::new().speech_to_text(Fragile(false)).text_to_speech(Notetaker(8000, notes));
    let mut assistant = Assistant::load_with_engines(&config(), engines).unwrap();
    let (clients, start) = (assistant.clients(), Instant::now());
    let turn = [silence(0.5), speech("hello there"), silence(2.5)].concat();
    let mut turns = 0;
    let next = move |into: &mut Vec<f32>| {
        assert!(start.elapsed() < Duration::from_secs(300), "it was never restarted");
        let is_due = turns == 0 || clients.load().restarts == 1;
        into.extend(if is_due && turns < 2 { turn.clone() } else { silence(0.1) });
        turns += usize::from(is_due);
        Ok(turns <= 2)
    };
    let capture = Box::new(PacedInput::new(next, start));
    let playback = &mut PacedOutput::new(None, 8000, start).unwrap();
    let mut events = Vec::new();
    let observe = |notice| {
        if let Notice::Event(_, event) = notice {
            events.push(serde_json::to_value(event).unwrap());
        }
    };
    assistant.converse(Endpoint::new(capture, playback), &Cancel::new(), observe).unwrap();

    let of = |kind: &str, key: &str| -> Vec<String> {
        let events = events.iter().filter(|event| event["type"] == kind);
        events.map(|event| event[key].as_str().unwrap().to_owned()).collect()
    };
    assert!(of("error", "message")[0].contains("crashed"));
    assert_eq!(of("transcript", "text"), ["What is two plus two?"]);
    let said: Vec<String> = said.try_iter().collect();
    assert_eq!(said[0], "en: Sorry, I have no answer to that.");
    assert!(said.last().unwrap().contains("four"), "{said:?}");
}

#[test]
fn what_an_engine_cannot_do_is_refused_at_loading() {
    let refusal = |config, engines| Assistant::load_with_engines(config, engines).err().unwrap();
    let (plain, mut waking) = (config(), config());
    waking.set("wake.phrase", "computer").unwrap();
    let ears = Engines::new().speech_to_text(Fragile(true));
    assert!(refusal(&waking, ears).to_string().contains("wake"));
    let voice = Engines::new().text_to_speech(Notetaker(0, channel().0));
    assert!(refusal(&plain, voice).to_string().contains("8000"));
}
