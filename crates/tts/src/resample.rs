//! Brings an utterance to the main voice's sample rate as it streams past.

use riposte_audio::Resampler;
use riposte_core::{Cancel, EngineError, Utterance};

/// `speech`, made at `from` hertz, at `to` hertz.
pub fn resampled(
    speech: Box<dyn Utterance>,
    from: u32,
    to: u32,
) -> Result<Box<dyn Utterance>, EngineError> {
    if from == to {
        return Ok(speech);
    }
    let resampler = Resampler::new(from, to).map_err(EngineError::failed)?;
    Ok(Box::new(Resampled { speech, resampler: Some(resampler) }))
}

struct Resampled {
    speech: Box<dyn Utterance>,
    /// Absent once the speech has ended.
    resampler: Option<Resampler>,
}

impl Utterance for Resampled {
    fn next(&mut self, cancel: &Cancel) -> Result<Option<Vec<f32>>, EngineError> {
        let mut out = Vec::new();
        while out.is_empty() {
            let Some(mut resampler) = self.resampler.take() else { return Ok(None) };
            match self.speech.next(cancel)? {
                Some(audio) => {
                    resampler.push(&audio, &mut out).map_err(EngineError::failed)?;
                    self.resampler = Some(resampler);
                }
                None => resampler.finish(&mut out).map_err(EngineError::failed)?,
            }
        }
        Ok(Some(out))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Windows(std::vec::IntoIter<Vec<f32>>);

    impl Utterance for Windows {
        fn next(&mut self, _: &Cancel) -> Result<Option<Vec<f32>>, EngineError> {
            Ok(self.0.next())
        }
    }

    /// Half a second of 200 Hz.
    fn tone(rate: u32) -> Vec<f32> {
        let step = std::f32::consts::TAU * 200.0 / rate as f32;
        (0..rate / 2).map(|index| (index as f32 * step).sin()).collect()
    }

    #[test]
    fn pitch_length_and_timing_are_kept() {
        for (from, to) in [(22_050, 16_000), (16_000, 22_050), (22_050, 44_100)] {
            let windows: Vec<_> = tone(from).chunks(1000).map(<[f32]>::to_vec).collect();
            let mut speech = resampled(Box::new(Windows(windows.into_iter())), from, to).unwrap();
            let out: Vec<f32> =
                std::iter::from_fn(|| speech.next(&Cancel::new()).unwrap()).flatten().collect();
            assert_eq!(out.len(), to as usize / 2);
            let mut middle = out.iter().zip(tone(to)).take(out.len() - 200).skip(200);
            assert!(middle.all(|(ours, ideal)| (ours - ideal).abs() < 0.08), "{from} to {to}");
        }
    }
}
