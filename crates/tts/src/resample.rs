//! Brings an utterance to the main voice's sample rate as it streams past.

use riposte_core::{Cancel, EngineError, Utterance};
use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler};

/// Input samples in a step, roughly: the filter rounds it to a whole ratio.
const STEP: usize = 256;

/// `speech`, made at `from` hertz, at `to` hertz.
pub fn resampled(
    speech: Box<dyn Utterance>,
    from: u32,
    to: u32,
) -> Result<Box<dyn Utterance>, EngineError> {
    if from == to {
        return Ok(speech);
    }
    let filter = Fft::new(from as usize, to as usize, STEP, 1, FixedSync::Both)
        .map_err(EngineError::failed)?;
    let delay = filter.output_delay();
    Ok(Box::new(Resampled { speech, filter, waiting: Vec::new(), delay, owed: 0.0 }))
}

struct Resampled {
    speech: Box<dyn Utterance>,
    filter: Fft<f32>,
    waiting: Vec<f32>,
    /// Output samples of the filter's delay that are still to be dropped.
    delay: usize,
    /// Output samples that the input so far calls for, less those given.
    owed: f64,
}

impl Resampled {
    /// Converts every whole step that is waiting.
    fn convert(&mut self, out: &mut Vec<f32>) -> Result<(), EngineError> {
        let (step, room) = (self.filter.input_frames_next(), self.filter.output_frames_next());
        let mut made = vec![0.0; room];
        for samples in self.waiting.chunks_exact(step) {
            let input = InterleavedSlice::new(samples, 1, step).map_err(EngineError::failed)?;
            let mut output =
                InterleavedSlice::new_mut(&mut made[..], 1, room).map_err(EngineError::failed)?;
            self.filter
                .process_into_buffer(&input, &mut output, None)
                .map_err(EngineError::failed)?;
            let dropped = self.delay.min(room);
            self.delay -= dropped;
            out.extend_from_slice(&made[dropped..]);
        }
        self.waiting.drain(..self.waiting.len() / step * step);
        Ok(())
    }
}

impl Utterance for Resampled {
    fn next(&mut self, cancel: &Cancel) -> Result<Option<Vec<f32>>, EngineError> {
        let mut out = Vec::new();
        while out.is_empty() {
            let Some(audio) = self.speech.next(cancel)? else {
                let rest = self.owed.round() as usize;
                while out.len() < rest {
                    self.waiting.resize(self.filter.input_frames_next(), 0.0);
                    self.convert(&mut out)?;
                }
                out.truncate(rest);
                self.owed = 0.0;
                return Ok((rest > 0).then_some(out));
            };
            self.owed += audio.len() as f64 * self.filter.resample_ratio();
            self.waiting.extend(audio);
            self.convert(&mut out)?;
        }
        self.owed -= out.len() as f64;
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
