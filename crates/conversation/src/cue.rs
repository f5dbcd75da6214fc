//! The sounds that are not speech.

use std::f32::consts::{PI, TAU};
use std::time::Duration;

use riposte_core::samples_in;

/// A fifth, in hertz, high enough for the smallest speakers.
const LOW: f32 = 660.0;
const HIGH: f32 = 990.0;
const REST: f32 = 0.0;

/// Says that a request is awaited. At -26 dBFS, its echo does not mask a quick start.
pub(crate) fn listening(rate: u32) -> Vec<f32> {
    tune(&[LOW, HIGH], Duration::from_millis(70), 0.05, rate)
}

/// Says that a reply is coming: two taps on one note, where a rising pair would ask for speech.
pub(crate) fn working(rate: u32) -> Vec<f32> {
    tune(&[LOW, REST, LOW], Duration::from_millis(60), 0.05, rate)
}

/// Stands for an apology when the voice itself has failed: a falling pair.
pub(crate) fn failed(rate: u32) -> Vec<f32> {
    tune(&[HIGH, LOW], Duration::from_millis(200), 0.2, rate)
}

/// Comes before an announcement, and lasts long enough for that to be synthesised.
pub(crate) fn chime(rate: u32) -> Vec<f32> {
    tune(&[HIGH, LOW, HIGH, LOW, REST], Duration::from_millis(160), 0.4, rate)
}

fn tune(pitches: &[f32], note_length: Duration, peak: f32, rate: u32) -> Vec<f32> {
    let length = samples_in(note_length, rate);
    let note = |&pitch: &f32| {
        (0..length).map(move |at| {
            let swell = (PI * at as f32 / length as f32).sin();
            peak * swell * (TAU * pitch * at as f32 / rate as f32).sin()
        })
    };
    pitches.iter().flat_map(note).collect()
}
