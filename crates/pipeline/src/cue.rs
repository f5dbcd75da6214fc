//! The sound that says a request is awaited.

use std::f32::consts::{PI, TAU};
use std::time::Duration;

use riposte_core::samples_in;

/// A rising fifth, in hertz, high enough for the smallest speakers.
const NOTES: [f32; 2] = [660.0, 990.0];
const NOTE_LENGTH: Duration = Duration::from_millis(70);
/// -20 dBFS: well under the voice.
const PEAK: f32 = 0.1;

pub(crate) fn listening(rate: u32) -> Vec<f32> {
    let length = samples_in(NOTE_LENGTH, rate);
    let note = |pitch: f32| {
        (0..length).map(move |at| {
            let swell = (PI * at as f32 / length as f32).sin();
            PEAK * swell * (TAU * pitch * at as f32 / rate as f32).sin()
        })
    };
    NOTES.into_iter().flat_map(note).collect()
}
