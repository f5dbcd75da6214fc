//! Finds a sweep in what the microphone heard.

use std::f32::consts::{PI, TAU};
use std::time::Duration;

use riposte_core::LISTEN_RATE;

use super::report::Finding;
use crate::config::keys::Echo;

const SWEEP_SECONDS: f32 = 0.4;
/// What a small speaker can play.
const SWEEP_HERTZ: (f32, f32) = (300.0, 3500.0);
/// The least correlation with the sweep that counts. Noise reaches about half of it.
const ALIKE: f32 = 0.15;
/// What a headset leaks, or a speakerphone leaves.
const FAINT_DB: f32 = -40.0;

/// About as loud as a reply.
pub(super) fn sweep() -> Vec<f32> {
    let (low, high) = SWEEP_HERTZ;
    let sample = |index| {
        let time = index as f32 / LISTEN_RATE as f32;
        let part = time / SWEEP_SECONDS;
        let fade = (5.0 * (PI * part).sin()).min(1.0);
        0.2 * fade * (TAU * time * (low + (high - low) * part / 2.0)).sin()
    };
    (0..(SWEEP_SECONDS * LISTEN_RATE as f32) as usize).map(sample).collect()
}

#[derive(Clone, Copy, Debug)]
pub(super) struct EchoPath {
    /// From the start of the recording.
    at: Duration,
    /// Over the sweep as it was played.
    decibels: f32,
    clips: bool,
}

/// `room` is what the microphone hears without it.
pub(super) fn find(heard: &[f32], room: &[f32]) -> Option<EchoPath> {
    let sweep = sweep();
    let gain = |window: &[f32]| {
        let product: f32 = window.iter().zip(&sweep).map(|(heard, played)| heard * played).sum();
        product.abs() / sweep.len() as f32
    };
    let gains = heard.windows(sweep.len()).map(gain).enumerate();
    let (at, best) = gains.max_by(|one, other| one.1.total_cmp(&other.1))?;
    let window = &heard[at..at + sweep.len()];
    let direct = best * best / power(&sweep);
    (direct > ALIKE * ALIKE * power(window)).then(|| EchoPath {
        at: Duration::from_secs_f32(at as f32 / LISTEN_RATE as f32),
        decibels: decibels(direct.max(power(window) - power(room)) / power(&sweep)),
        clips: clips(window),
    })
}

/// The sweep left the speaker `lead` into the recording.
pub(super) fn judge(found: Option<EchoPath>, lead: Duration, setting: Echo) -> Finding {
    let Some(EchoPath { at, decibels, clips }) = found else {
        return Finding::ok(
            "none came back, as with a headset; if you heard no sound, turn the speaker up",
        );
    };
    let late = at.saturating_sub(lead).as_millis();
    let text = format!("the sound came back at {decibels:.0} dB, {late} ms late");
    match setting {
        Echo::Off if decibels > FAINT_DB => Finding::warning(
            format!("{text}, and nothing cancels it"),
            "set audio.echo = \"cancel\", or it may answer itself",
        ),
        Echo::Cancel if clips || decibels > 0.0 => Finding::warning(
            format!(
                "{text}, which is {}",
                if clips { "clipping" } else { "louder than it was played" }
            ),
            "turn the speaker down, move it from the microphone, or set audio.echo = \"half-duplex\"",
        ),
        _ => Finding::ok(text),
    }
}

pub(super) fn power(samples: &[f32]) -> f32 {
    samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len().max(1) as f32
}

pub(super) fn decibels(power: f32) -> f32 {
    10.0 * power.max(1e-12).log10()
}

/// Resampling rounds the flat tops off, so a sample near full scale counts.
pub(super) fn clips(samples: &[f32]) -> bool {
    samples.iter().filter(|sample| sample.abs() > 0.95).count() > samples.len() / 200
}

#[cfg(test)]
mod tests {
    use riposte_testkit::pink_noise;

    use super::super::report::Grade;
    use super::*;

    fn heard(gain: f32) -> Option<EchoPath> {
        let room = pink_noise(0.55, -45.0);
        let mut heard = room.clone();
        for (sample, played) in heard[1600..].iter_mut().zip(sweep()) {
            *sample = (*sample + gain * played).clamp(-1.0, 1.0);
        }
        find(&heard, &room)
    }

    #[test]
    fn an_echo_is_measured_even_upside_down_and_noise_is_none() {
        let finding = judge(heard(-0.1), Duration::from_millis(40), Echo::Cancel);
        assert_eq!(finding.grade, Grade::Ok);
        assert_eq!(finding.text, "the sound came back at -20 dB, 60 ms late");
        assert!(
            heard(0.0).is_none() && find(&[0.0; 7000], &[]).is_none() && find(&[], &[]).is_none()
        );
    }

    #[test]
    fn one_that_clips_or_is_not_cancelled_is_warned_of() {
        let grade = |gain, setting| judge(heard(gain), Duration::ZERO, setting).grade;
        assert_eq!(grade(10.0, Echo::Cancel), Grade::Warning);
        assert_eq!(grade(10.0, Echo::HalfDuplex), Grade::Ok);
        assert_eq!(grade(0.1, Echo::Off), Grade::Warning);
    }
}
