//! An engine of your own in place of Piper: this one whistles its answers, a note for each letter.
//!
//!     cargo run --release --example custom_engine

use std::f32::consts::{PI, TAU};

use anyhow::Result;
use riposte::engine::{Engines, Failure, TextToSpeech};
use riposte::{Assistant, Cancel, Config, Event};

const RATE: u32 = 16_000;
/// 60 ms.
const NOTE: usize = 960;

struct Whistle;

impl TextToSpeech for Whistle {
    fn sample_rate(&self) -> u32 {
        RATE
    }

    fn speak(&mut self, text: &str, _language: &str) -> Result<Vec<f32>, Failure> {
        Ok(text.chars().flat_map(note).collect())
    }
}

fn note(letter: char) -> impl Iterator<Item = f32> {
    let pitch = 600.0 * 2f32.powf((u32::from(letter) % 12) as f32 / 12.0);
    let peak = if letter.is_alphanumeric() { 0.3 } else { 0.0 };
    (0..NOTE).map(move |at| {
        let swell = (PI * at as f32 / NOTE as f32).sin();
        peak * swell * (TAU * pitch * at as f32 / RATE as f32).sin()
    })
}

fn main() -> Result<()> {
    let engines = Engines::new().text_to_speech(Whistle);
    let mut assistant = Assistant::load_with_engines(&Config::load(None)?, engines)?;
    assistant.listen(&Cancel::new(), |event| match event {
        Event::Ready => println!("Speak. Ctrl-C ends it."),
        Event::ReplyFinished { text, .. } => println!("whistled: {text:?}"),
        _ => {}
    })?;
    Ok(())
}
