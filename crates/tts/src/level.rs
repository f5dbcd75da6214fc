//! One gain for everything that a voice says, so that loudness never jumps between chunks.

/// The RMS level that speech is brought to: -22 dBFS, as its peaks are up to 20 dB higher.
const TARGET: f32 = 0.08;

/// Published voices differ by about 10 dB. Far beyond that the sample must have been odd.
const GAINS: (f32, f32) = (0.25, 8.0);

/// Samples beyond this are bent towards full scale, so that a rare peak does not clip.
const KNEE: f32 = 0.8;

#[derive(Clone, Copy)]
pub struct Gain(f32);

impl Gain {
    /// The gain for a voice that produced this sample of speech.
    pub fn for_sample(audio: &[f32]) -> Self {
        let powers: Vec<f32> = audio.chunks(256).map(power).collect();
        // Pauses, taken as 25 dB below the loudest part, do not count.
        let floor = powers.iter().copied().fold(0.0, f32::max) / 316.0;
        let speech: Vec<f32> = powers.into_iter().filter(|power| *power > floor).collect();
        if speech.is_empty() {
            return Self(1.0);
        }
        let level = (speech.iter().sum::<f32>() / speech.len() as f32).sqrt();
        Self((TARGET / level).clamp(GAINS.0, GAINS.1))
    }

    /// Leaves every sample finite and within full scale.
    pub fn apply(self, audio: &mut [f32]) {
        for sample in audio {
            let raised = if sample.is_finite() { *sample * self.0 } else { 0.0 };
            let excess = (raised.abs() - KNEE) / (1.0 - KNEE);
            *sample = if excess > 0.0 {
                (KNEE + (1.0 - KNEE) * excess.tanh()).copysign(raised)
            } else {
                raised
            };
        }
    }
}

/// Damaged weights mostly give no numbers at all, or a level that never changes.
pub fn check_sound(sample: &[f32]) -> ort::Result<()> {
    if !sample.iter().all(|x| x.is_finite()) || sample.iter().all(|x| *x == sample[0]) {
        return Err(ort::Error::new("it is damaged, as it makes no sound"));
    }
    Ok(())
}

/// The mean square.
pub fn power(samples: &[f32]) -> f32 {
    samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len().max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_do_not_change_the_gain() {
        let speech = [TARGET / 2.0; 2560];
        for sample in [speech.to_vec(), [speech, [0.0001; 2560]].concat()] {
            assert!((Gain::for_sample(&sample).0 - 2.0).abs() < 1e-3);
        }
        assert_eq!(Gain::for_sample(&[0.0; 512]).0, 1.0);
    }

    #[test]
    fn peaks_are_bent_and_the_rest_is_linear() {
        let mut audio = [0.25, 0.45, 0.5, -9.0, f32::NAN];
        Gain(2.0).apply(&mut audio);
        assert_eq!([audio[0], audio[3], audio[4]], [0.5, -1.0, 0.0]);
        assert!(KNEE < audio[1] && audio[1] < audio[2] && audio[2] < 1.0);
    }
}
