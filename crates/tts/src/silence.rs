//! Trims the silences before, inside and after a run of speech as it streams past.
//!
//! Lengths are in blocks of 5 ms. Every cut is made in quiet and faded, so none clicks.

use crate::level::power;

const BLOCKS_PER_SECOND: u32 = 200;

/// The power of a block that can be heard: -45 dBFS.
const AUDIBLE: f32 = 3.2e-5;

/// The power of the soft start of an "f" or "h": -55 dBFS. Voices idle at -58 or below.
const FAINT: f32 = 3.2e-6;

/// How far before the first audible block a soft onset is kept.
const ONSET: usize = 12;

/// A pause that the model makes inside a run is cut to this.
const LONGEST_PAUSE: usize = 40;

/// The quiet that follows a run's last audible block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// The clause goes on: just enough for the last sound to die away.
    Word,
    Clause,
    /// With the next run's onset, still under the 250 ms at which a reply seems to have stalled.
    Sentence,
}

impl Pause {
    fn blocks(self) -> usize {
        match self {
            Self::Word => 4,
            Self::Clause => 22,
            Self::Sentence => LONGEST_PAUSE,
        }
    }
}

pub struct Trimmer {
    /// Samples in a block.
    block: usize,
    /// Audio since the last audible block, whose fate depends on what follows.
    held: Vec<f32>,
    /// How many samples of `held` are known to be quiet.
    quiet: usize,
    started: bool,
}

impl Trimmer {
    pub fn new(rate: u32) -> Self {
        let block = (rate / BLOCKS_PER_SECOND) as usize;
        Self { block, held: Vec::new(), quiet: 0, started: false }
    }

    /// Takes more of the run, and appends to `out` whatever is now sure to be played. The result
    /// does not depend on how the run is divided among calls.
    pub fn push(&mut self, audio: &[f32], out: &mut Vec<f32>) {
        self.held.extend_from_slice(audio);
        loop {
            // Speech starts with two audible blocks in a row: one alone is a click.
            let end = self.quiet + self.block * if self.started { 1 } else { 2 };
            let Some(next) = self.held.get(self.quiet..end) else { return };
            if !next.chunks(self.block).all(|block| power(block) > AUDIBLE) {
                self.quiet += self.block;
                continue;
            }
            let from = if self.started { self.shorten_pause(out) } else { self.find_onset() };
            out.extend(self.held.drain(..end).skip(from));
            (self.quiet, self.started) = (0, true);
        }
    }

    /// Ends the run with `pause`, and is ready for another. A run without a sound gives nothing.
    pub fn finish(&mut self, pause: Pause, out: &mut Vec<f32>) {
        if self.started {
            let (start, length) = (out.len(), pause.blocks() * self.block);
            out.extend(self.held.iter().take(length));
            // If the model stopped in mid-sound, fall to zero from wherever that left off.
            let last = out.last().copied().unwrap_or_default();
            let end = (out.len() + self.block).min(start + length);
            out.resize(end, last);
            fade(out[start..].iter_mut().rev(), self.block);
            out.resize(start + length, 0.0);
        }
        self.held.clear();
        (self.quiet, self.started) = (0, false);
    }

    /// Where in `held` the speech begins, faded in.
    fn find_onset(&mut self) -> usize {
        let earliest = self.quiet.saturating_sub(ONSET * self.block);
        let blocks = self.held[earliest..self.quiet].chunks(self.block);
        let silent = blocks.take_while(|block| power(block) <= FAINT).count();
        let from = (earliest + silent * self.block).saturating_sub(self.block);
        fade(self.held[from..].iter_mut(), self.block);
        from
    }

    /// If the pause is too long, sends its start and says where in `held` to go on from.
    fn shorten_pause(&mut self, out: &mut Vec<f32>) -> usize {
        if self.quiet <= LONGEST_PAUSE * self.block {
            return 0;
        }
        let half = LONGEST_PAUSE / 2 * self.block;
        fade(self.held[..half].iter_mut().rev(), self.block);
        out.extend_from_slice(&self.held[..half]);
        fade(self.held[self.quiet - half..].iter_mut(), self.block);
        self.quiet - half
    }
}

/// Ramps the first `length` samples up from zero.
fn fade<'a>(samples: impl Iterator<Item = &'a mut f32>, length: usize) {
    for (index, sample) in samples.take(length).enumerate() {
        *sample *= index as f32 / length as f32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOUD: f32 = 0.1;
    const SOFT: f32 = 0.003;
    const IDLE: f32 = 0.0005;

    /// Trims stretches of (level, milliseconds) at 16 kHz, fed `step` samples at a time.
    fn trim(stretches: &[(f32, usize)], pause: Pause, step: usize) -> Vec<f32> {
        let audio: Vec<f32> =
            stretches.iter().flat_map(|&(level, ms)| vec![level; ms * 16]).collect();
        let (mut trimmer, mut out) = (Trimmer::new(16_000), Vec::new());
        audio.chunks(step).for_each(|window| trimmer.push(window, &mut out));
        trimmer.finish(pause, &mut out);
        out
    }

    fn milliseconds_at(audio: &[f32], level: f32) -> usize {
        audio.iter().filter(|sample| **sample == level).count() / 16
    }

    #[test]
    fn a_soft_onset_is_kept_but_not_the_silence_or_a_click_before_it() {
        let run = [(IDLE, 50), (LOUD, 5), (IDLE, 200), (SOFT, 25), (LOUD, 100), (IDLE, 300)];
        let out = trim(&run, Pause::Word, 999);
        assert_eq!(out.len(), (5 + 25 + 100 + 20) * 16);
        assert_eq!((milliseconds_at(&out, SOFT), milliseconds_at(&out, LOUD)), (25, 100));
    }

    #[test]
    fn only_long_pauses_are_shortened_however_the_audio_is_divided() {
        let run = [(LOUD, 50), (IDLE, 80), (LOUD, 50), (IDLE, 700), (LOUD, 50), (IDLE, 30)];
        let out = trim(&run, Pause::Clause, 7);
        assert_eq!(out.len(), (50 + 80 + 50 + 200 + 50 + 110) * 16);
        assert_eq!(milliseconds_at(&out, LOUD), 145);
        assert_eq!(out, trim(&run, Pause::Clause, 100_000));
    }

    #[test]
    fn a_run_that_starts_and_stops_in_mid_sound_does_not_click() {
        let out = trim(&[(LOUD, 50)], Pause::Sentence, 100);
        assert_eq!((out[0], out[out.len() - 1]), (0.0, 0.0));
        assert!(out.windows(2).all(|pair| (pair[1] - pair[0]).abs() < LOUD / 50.0));
    }

    #[test]
    fn silence_alone_gives_nothing() {
        assert!(trim(&[(IDLE, 500)], Pause::Sentence, 100).is_empty());
    }
}
