//! The way in: the device callback's `Recorder`, a ring, and the listening thread's `Reader`.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use cpal::{FromSample, Sample};
use ringbuf::traits::{Consumer, Observer, Producer, Split};
use ringbuf::{HeapCons, HeapProd, HeapRb};
use riposte_core::{Captured, LISTEN_RATE};

use crate::clock::{AtomicInstant, span};
use crate::resample::Resampler;
use crate::{AudioError, sanitized};

/// How late the reader may be. After that new blocks are dropped, and counted as an overrun.
const RING_SECONDS: usize = 4;
/// A channel that has never come within this factor of the other, 30 dB, has nothing plugged in.
const DEAD_BELOW: f32 = 32.0;

struct Shared {
    /// Set by the first read. Until then nobody is listening, and input is not kept.
    reader: OnceLock<Thread>,
    /// When the ring's first sample was captured, as implied by its latest.
    origin: AtomicInstant,
    overruns: AtomicU64,
}

/// Joins the two halves for a device of `channels` channels, of which the 1-based `chosen` are averaged.
///
/// With none chosen, only the first is used: arrays put their loopback channels last, and some
/// stereo microphones are wired in opposite phase, so that their average is silence.
/// Of exactly two, the second stands in for a dead first.
pub(crate) fn pair(
    rate: u32,
    channels: u16,
    chosen: &[u16],
) -> Result<(Recorder, Reader), AudioError> {
    if let Some(&channel) = chosen.iter().find(|channel| !(1..=channels).contains(channel)) {
        return Err(AudioError::Channel { channel, available: channels });
    }
    let swings = (chosen.is_empty() && channels == 2).then_some([0.0; 2]);
    let chosen = if chosen.is_empty() {
        vec![0]
    } else {
        chosen.iter().map(|&n| usize::from(n) - 1).collect()
    };
    let resampler = Resampler::new(rate, LISTEN_RATE)?;
    let (producer, consumer) = HeapRb::new(RING_SECONDS * rate as usize).split();
    let shared = Arc::new(Shared {
        reader: OnceLock::new(),
        origin: AtomicInstant::unset(),
        overruns: AtomicU64::new(0),
    });
    let channels = usize::from(channels);
    let recorder = Recorder {
        ring: producer,
        shared: shared.clone(),
        rate,
        channels,
        chosen,
        swings,
        pushed: 0,
        dropping: false,
    };
    Ok((recorder, Reader { ring: consumer, shared, resampler }))
}

/// The callback's half. It never locks, allocates or blocks.
pub(crate) struct Recorder {
    ring: HeapProd<f32>,
    shared: Arc<Shared>,
    rate: u32,
    channels: usize,
    chosen: Vec<usize>,
    /// Each channel's widest range in any block, if the choice between two is automatic.
    swings: Option<[f32; 2]>,
    pushed: u64,
    dropping: bool,
}

impl Recorder {
    /// Takes interleaved frames, the last of which was captured at `until`.
    pub fn record<T: Sample>(&mut self, block: &[T], until: Instant)
    where
        f32: FromSample<T>,
    {
        let Some(reader) = self.shared.reader.get() else { return };
        let frames = block.chunks_exact(self.channels);
        let was_dropping =
            std::mem::replace(&mut self.dropping, frames.len() > self.ring.vacant_len());
        if self.dropping {
            self.shared.overruns.fetch_add(u64::from(!was_dropping), Ordering::Relaxed);
            return;
        }
        if let Some(swings) = &mut self.swings {
            // Even a dead input may pop as it opens.
            let is_opening = self.pushed < u64::from(self.rate / 4);
            for (channel, widest) in swings.iter_mut().enumerate() {
                let samples = frames.clone().map(|it| sanitized(f32::from_sample(it[channel])));
                let swing = samples.clone().fold(-1.0, f32::max) - samples.fold(1.0, f32::min);
                *widest = swing.max(if is_opening { 0.0 } else { *widest });
            }
            self.chosen[0] = usize::from(swings[1] > DEAD_BELOW * swings[0]);
        }
        self.pushed += frames.len() as u64;
        self.shared.origin.store(until - span(self.pushed, self.rate));
        let sum = |frame: &[T]| {
            self.chosen.iter().map(|&channel| f32::from_sample(frame[channel])).sum::<f32>()
        };
        self.ring.push_iter(frames.map(|frame| sanitized(sum(frame) / self.chosen.len() as f32)));
        reader.unpark();
    }
}

/// The listening thread's half. The first thread to read is the one that the callback wakes.
pub(crate) struct Reader {
    ring: HeapCons<f32>,
    shared: Arc<Shared>,
    resampler: Resampler,
}

impl Reader {
    pub fn read(&mut self, into: &mut Vec<f32>, timeout: Duration) -> Result<Captured, AudioError> {
        self.shared.reader.get_or_init(thread::current);
        let began = Instant::now();
        let before = into.len();
        loop {
            let (head, tail) = self.ring.as_slices();
            self.resampler.push(head, into)?;
            self.resampler.push(tail, into)?;
            let taken = head.len() + tail.len();
            self.ring.skip(taken);
            if let Some(origin) = self.shared.origin.load().filter(|_| into.len() > before) {
                return Ok(Captured::Audio {
                    until: origin + span(self.resampler.produced(), LISTEN_RATE),
                });
            }
            match timeout.checked_sub(began.elapsed()) {
                Some(left) => thread::park_timeout(left),
                None => return Ok(Captured::Nothing),
            }
        }
    }

    /// The overruns since the last call.
    pub fn take_overruns(&mut self) -> u64 {
        self.shared.overruns.swap(0, Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signals::{peak, tone};

    fn listening(rate: u32, channels: u16, chosen: &[u16]) -> (Recorder, Reader) {
        let (recorder, mut reader) = pair(rate, channels, chosen).unwrap();
        assert_eq!(reader.read(&mut Vec::new(), Duration::ZERO).unwrap(), Captured::Nothing);
        (recorder, reader)
    }

    /// The amplitude heard from a device whose channels carry a tone at `gains` times half scale.
    fn amplitude<T: Sample + FromSample<f32>>(rate: u32, gains: &[f32], chosen: &[u16]) -> f32
    where
        f32: FromSample<T>,
    {
        let (mut recorder, mut reader) = listening(rate, gains.len() as u16, chosen);
        let frame = |sample: f32| gains.iter().map(move |gain| T::from_sample(sample * gain));
        let block: Vec<T> = tone(rate as usize / 5, rate).into_iter().flat_map(frame).collect();
        recorder.record(&block, Instant::now());
        let mut heard = Vec::new();
        reader.read(&mut heard, Duration::ZERO).unwrap();
        assert!((3_000..=3_200).contains(&heard.len()));
        peak(&heard[800..])
    }

    #[test]
    fn pi_s32_only_and_every_other_format_keep_their_level() {
        let levels = [
            amplitude::<i32>(48_000, &[1.0; 4], &[]),
            amplitude::<cpal::I24>(192_000, &[1.0; 2], &[]),
            amplitude::<i16>(44_100, &[1.0; 8], &[]),
            amplitude::<u16>(16_000, &[1.0], &[]),
            amplitude::<u8>(8_000, &[1.0], &[]),
            amplitude::<f64>(96_000, &[1.0, -1.0], &[]),
        ];
        assert!(levels.iter().all(|level| (level - 0.5).abs() < 0.01), "{levels:?}");
    }

    #[test]
    fn array_loopback_channels_are_heard_only_when_chosen() {
        let gains = [0.2, 0.4, 0.2, 0.4, 0.2, 0.4, 1.9, 1.9];
        for (chosen, expected) in [(&[][..], 0.1), (&[1, 2, 3, 4, 5, 6], 0.15), (&[8], 0.95)] {
            assert!((amplitude::<i32>(48_000, &gains, chosen) - expected).abs() < 0.005);
        }
        for channel in [0, 9] {
            assert!(matches!(
                pair(48_000, 8, &[channel]),
                Err(AudioError::Channel { available: 8, .. })
            ));
        }
    }

    #[test]
    fn the_second_of_two_channels_is_heard_while_the_first_is_dead() {
        for (gains, chosen, expected) in [
            (&[0.0, 1.0][..], &[][..], 0.5),
            (&[0.002, 1.0], &[], 0.5),
            (&[0.1, 1.0], &[], 0.05),
            (&[0.0, 1.0], &[1], 0.0),
            (&[0.0, 1.0, 1.0, 1.0], &[], 0.0),
        ] {
            assert!((amplitude::<i16>(48_000, gains, chosen) - expected).abs() < 0.005);
        }
    }

    #[test]
    fn a_first_channel_that_has_been_alive_is_kept_through_its_silences() {
        let (mut recorder, mut reader) = listening(16_000, 2, &[]);
        // A pop as it opens, a dead first channel, speech on it, and then its noise gate closed.
        for (first, expected) in [(1.0, 0.5), (0.0, 0.5), (0.0, 0.5), (0.2, 0.1), (0.0, 0.0)] {
            let frames = tone(3_200, 16_000).into_iter().flat_map(|it| [it * first, it]);
            recorder.record(&frames.collect::<Vec<f32>>(), Instant::now());
            let mut heard = Vec::new();
            reader.read(&mut heard, Duration::ZERO).unwrap();
            assert!((peak(&heard) - expected).abs() < 0.01, "{first}");
        }
    }

    #[test]
    fn until_is_the_time_of_the_last_sample_delivered() {
        let (mut recorder, mut reader) = listening(48_000, 1, &[]);
        let start = Instant::now();
        let mut heard = Vec::new();
        for block in 1..=5 {
            recorder.record(&[0.0f32; 960], start + Duration::from_millis(20 * block));
            let captured = reader.read(&mut heard, Duration::ZERO).unwrap();
            assert_eq!(
                captured,
                Captured::Audio { until: start + span(heard.len() as u64, LISTEN_RATE) }
            );
        }
        assert!(heard.len() >= 1_600 - 64, "at most 4 ms are held back");
    }

    #[test]
    fn a_late_reader_counts_one_overrun_and_recovers() {
        let (mut recorder, mut reader) = listening(16_000, 1, &[]);
        for _ in 0..7 {
            recorder.record(&[f32::NAN; 16_000], Instant::now());
        }
        let mut heard = Vec::new();
        reader.read(&mut heard, Duration::ZERO).unwrap();
        recorder.record(&[0.5f32], Instant::now());
        reader.read(&mut heard, Duration::ZERO).unwrap();
        assert_eq!(reader.take_overruns(), 1);
        assert_eq!(heard, [vec![0.0; 64_000], vec![0.5]].concat());
    }

    #[test]
    fn input_from_before_the_first_read_is_not_kept() {
        let (mut recorder, mut reader) = pair(16_000, 1, &[]).unwrap();
        for _ in 0..7 {
            recorder.record(&[0.5f32; 16_000], Instant::now());
        }
        assert_eq!(reader.read(&mut Vec::new(), Duration::ZERO).unwrap(), Captured::Nothing);
        assert_eq!(reader.take_overruns(), 0);
    }
}
