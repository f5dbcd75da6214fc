//! Changes the speed of speech and not its pitch, for a synthesizer that cannot. The method is WSOLA:
//! overlapping windows are taken at the new pace, each moved a little to fit the one before.

use std::f32::consts::PI;
use std::time::Duration;

use riposte_core::samples_in;

/// Half a window, which holds a few periods of any voice.
const HOP: Duration = Duration::from_millis(15);
/// A window may move by a whole period of a deep voice, half of it either way.
const SEARCH: Duration = Duration::from_millis(7);

/// `audio` at `rate` hertz, made `speed` times faster.
pub fn stretched(audio: Vec<f32>, rate: u32, speed: f32) -> Vec<f32> {
    let (hop, search) = (samples_in(HOP, rate), samples_in(SEARCH, rate));
    if speed == 1.0 || audio.len() < 2 * hop {
        return audio;
    }
    let last_start = audio.len() - 2 * hop;
    let mut out = audio[..hop].to_vec();
    let mut start = 0;
    loop {
        let tail = &audio[start + hop..start + 2 * hop];
        let aim = (out.len() as f32 * speed) as usize;
        if aim > last_start {
            out.extend(tail);
            return out;
        }
        let fit = |at: usize| tail.iter().zip(&audio[at..]).map(|(a, b)| a * b).sum::<f32>();
        let fits =
            (aim.saturating_sub(search)..=last_start.min(aim + search)).map(|at| (at, fit(at)));
        start = fits.max_by(|one, other| one.1.total_cmp(&other.1)).map_or(aim, |(at, _)| at);
        for (index, (old, new)) in tail.iter().zip(&audio[start..]).enumerate() {
            let share = 0.5 - 0.5 * (PI * index as f32 / hop as f32).cos();
            out.push(old + (new - old) * share);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_length_changes_and_the_pitch_and_level_do_not() {
        let tone: Vec<f32> = (0..16_000).map(|at| (at as f32 * 2.0 * PI / 107.0).sin()).collect();
        for speed in [0.5, 0.87, 1.5] {
            let audio = stretched(tone.clone(), 16_000, speed);
            let length = audio.len() as f32;
            let periods = audio.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
            let power = audio.iter().map(|sample| sample * sample).sum::<f32>() / length;
            assert!((length * speed / 16_000.0 - 1.0).abs() < 0.03, "{speed}: {length}");
            assert!((length / periods as f32 - 107.0).abs() < 2.0 && power > 0.48, "{speed}");
        }
    }
}
