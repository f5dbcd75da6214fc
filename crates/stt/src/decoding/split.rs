//! Cuts audio that is longer than Whisper's window.

use crate::model::{AUDIO_POSITIONS, SAMPLES_PER_POSITION};

const WINDOW: usize = AUDIO_POSITIONS * SAMPLES_PER_POSITION;
/// Ten seconds in which to look nearly always hold a breath.
const EARLIEST_CUT: usize = WINDOW * 2 / 3;
/// Whisper invents words for a scrap of audio, so at least 3 s are left for the last piece.
const SHORTEST_TAIL: usize = WINDOW / 10;
/// 240 ms: longer than the closure of a stop consonant.
const QUIET: usize = 12 * SAMPLES_PER_POSITION;

/// Consecutive pieces of at most 30 s, each cut in the middle of the quietest stretch near its end.
pub(super) fn into_windows(mut audio: &[f32]) -> impl Iterator<Item = &[f32]> {
    std::iter::from_fn(move || {
        let cut = if audio.len() <= WINDOW { audio.len() } else { quietest(audio) };
        audio.split_off(..cut).filter(|piece| !piece.is_empty())
    })
}

fn quietest(audio: &[f32]) -> usize {
    let energy = |cut: usize| audio[cut - QUIET / 2..][..QUIET].iter().map(|s| s * s).sum::<f32>();
    (EARLIEST_CUT..WINDOW.min(audio.len() - SHORTEST_TAIL))
        .step_by(SAMPLES_PER_POSITION)
        .map(|cut| (energy(cut), cut))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(EARLIEST_CUT, |(_, cut)| cut)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_fall_in_pauses_and_lose_nothing() {
        let mut audio = vec![0.3; 70 * 16_000];
        for second in [5, 24, 51] {
            audio[second * 16_000..][..QUIET].fill(0.0);
        }
        let lengths: Vec<_> = into_windows(&audio).map(<[f32]>::len).collect();
        assert_eq!(lengths, [24 * 16_000 + QUIET / 2, 27 * 16_000, 19 * 16_000 - QUIET / 2]);
    }

    #[test]
    fn only_audio_over_the_window_is_cut_and_never_to_a_scrap() {
        assert_eq!(into_windows(&[]).count(), 0);
        assert_eq!(into_windows(&vec![0.1; WINDOW]).count(), 1);
        let fading: Vec<_> = (0..=WINDOW).rev().map(|level| level as f32).collect();
        assert!(into_windows(&fading).last().unwrap().len() >= SHORTEST_TAIL);
    }
}
