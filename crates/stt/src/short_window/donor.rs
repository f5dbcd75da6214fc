//! The stand-in for speech that the kept padding is encoded after.
//!
//! It is a wordless murmur from a three-formant synthesiser: the same on every machine, and with
//! no word in it that could leak into a transcript.

use std::f32::consts::{PI, TAU};

use riposte_core::LISTEN_RATE;

/// 0.96 s, so that the shortest window is 64 positions.
pub(super) const SAMPLES: usize = 15_360;

const RATE: f32 = LISTEN_RATE as f32;
const START: f32 = 0.25;
/// Points to glide between: seconds after the start, loudness, and three formants in hertz.
const TRACK: [(f32, f32, [f32; 3]); 10] = [
    (0.00, 0.0, [300.0, 650.0, 2200.0]),
    (0.05, 0.5, [320.0, 700.0, 2200.0]),
    (0.12, 1.0, [580.0, 1650.0, 2500.0]),
    (0.18, 0.9, [600.0, 1400.0, 2550.0]),
    (0.26, 0.5, [420.0, 900.0, 2700.0]),
    (0.31, 0.1, [260.0, 1400.0, 2600.0]),
    (0.36, 0.9, [540.0, 1750.0, 2550.0]),
    (0.47, 0.7, [560.0, 1750.0, 2500.0]),
    (0.52, 0.3, [280.0, 1550.0, 2600.0]),
    (0.64, 0.0, [250.0, 1500.0, 2600.0]),
];
const BANDWIDTHS: [f32; 3] = [80.0, 110.0, 160.0];

pub(super) fn audio() -> Vec<f32> {
    let mut phase = 0.0;
    let mut resonators = [[0.0; 2]; 3];
    let sample = |index: usize| {
        let time = index as f32 / RATE - START;
        let Some([from, to]) = TRACK.array_windows().find(|[a, b]| (a.0..b.0).contains(&time))
        else {
            return 0.0;
        };
        let glide = |a: f32, b: f32| a + (b - a) * (time - from.0) / (to.0 - from.0);
        // A sawtooth whose pitch falls, as at the end of a statement.
        phase = (phase + (135.0 - 65.0 * time) / RATE) % 1.0;
        let mut signal = (phase - 0.5) * glide(from.1, to.1) * 0.2;
        for (formant, [last, before]) in resonators.iter_mut().enumerate() {
            let radius = (-PI * BANDWIDTHS[formant] / RATE).exp();
            let turn = 2.0 * radius * (TAU * glide(from.2[formant], to.2[formant]) / RATE).cos();
            signal =
                (1.0 - turn + radius * radius) * signal + turn * *last - radius * radius * *before;
            (*last, *before) = (signal, *last);
        }
        signal
    };
    (0..SAMPLES).map(sample).collect()
}
