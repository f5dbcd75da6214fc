//! What the speaker really played: the output callback's `Loopback`, and its readers.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use riposte_core::LISTEN_RATE;

use crate::AudioError;
use crate::clock::{AtomicInstant, span};
use crate::resample::Resampler;
use crate::track::Track;

/// How late a reader may be. The ring holds a second more, for the block being written.
const LATEST_SECONDS: u64 = 4;

/// One stream's output, in a ring that overwrites its oldest frames, so that the callback never
/// waits and any number of readers, or none, may follow it.
pub(crate) struct Loopback {
    rate: u32,
    /// The bits of mono `f32` samples.
    ring: Box<[AtomicU32]>,
    frames: AtomicU64,
    /// When the first frame was heard, as implied by the latest.
    origin: AtomicInstant,
    mid_reply: AtomicBool,
}

impl Loopback {
    pub fn new(rate: u32) -> Arc<Self> {
        Arc::new(Self {
            rate,
            ring: (0..(LATEST_SECONDS + 1) * u64::from(rate)).map(|_| 0.into()).collect(),
            frames: 0.into(),
            origin: AtomicInstant::unset(),
            mid_reply: false.into(),
        })
    }

    /// Appends a block that will be heard from `heard_at`. Only one thread may record.
    pub fn record(&self, block: impl Iterator<Item = f32>, heard_at: Instant, mid_reply: bool) {
        let mut frames = self.frames.load(Ordering::Relaxed);
        self.origin.store(heard_at - span(frames, self.rate));
        for (sample, slot) in block.zip(self.slots(frames)) {
            slot.store(sample.to_bits(), Ordering::Relaxed);
            frames += 1;
        }
        self.frames.store(frames, Ordering::Release);
        self.mid_reply.store(mid_reply, Ordering::Release);
    }

    fn slots(&self, from: u64) -> impl Iterator<Item = &AtomicU32> {
        let first = (from % self.ring.len() as u64) as usize;
        self.ring[first..].iter().chain(self.ring.iter().cycle())
    }
}

/// Holds an output's current loopback. The callback never touches this lock.
#[derive(Clone)]
pub(crate) struct CurrentLoopback(Arc<Mutex<Arc<Loopback>>>);

impl CurrentLoopback {
    pub fn new(loopback: Arc<Loopback>) -> Self {
        Self(Arc::new(Mutex::new(loopback)))
    }

    /// Moves every reader on to the loopback of a reopened stream.
    pub fn load(&self, loopback: Arc<Loopback>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = loopback;
    }

    pub fn played(&self) -> Played {
        Played { current: self.clone(), reader: None, track: Track::new() }
    }

    fn loopback(&self) -> Arc<Loopback> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// All that an output plays, silence included, and when. It stays valid when the output is reopened.
pub struct Played {
    current: CurrentLoopback,
    reader: Option<LoopbackReader>,
    track: Track,
}

impl Played {
    /// Brings the track up to date.
    pub(crate) fn catch_up(&mut self) -> Result<(), AudioError> {
        let loopback = self.current.loopback();
        if let Some(reader) = &mut self.reader {
            reader.copy_to(&mut self.track)?;
            if Arc::ptr_eq(&reader.loopback, &loopback) {
                return Ok(());
            }
        }
        self.reader
            .insert(LoopbackReader::new(loopback, self.track.end())?)
            .copy_to(&mut self.track)
    }

    pub(crate) fn track(&self) -> &Track {
        &self.track
    }

    /// The position in the track that is heard at `instant`, going by the device's reports.
    pub(crate) fn position(&self, instant: Instant) -> Option<i64> {
        let reader = self.reader.as_ref()?;
        let origin = reader.loopback.origin.load()?;
        let seconds = instant.saturating_duration_since(origin).as_secs_f64()
            - origin.saturating_duration_since(instant).as_secs_f64();
        Some(reader.start + (seconds * f64::from(LISTEN_RATE)).round() as i64)
    }

    /// Whether the track ends within a reply, so that what follows is not known to be silence.
    pub(crate) fn is_mid_reply(&self) -> bool {
        self.reader.as_ref().is_some_and(|reader| reader.mid_reply)
    }
}

/// A reader's place on one loopback.
struct LoopbackReader {
    loopback: Arc<Loopback>,
    /// Where in the track the loopback's first frame is.
    start: i64,
    frames: u64,
    mid_reply: bool,
    resampler: Resampler,
    /// The fewest frames that make a whole number of track samples, and that number. Skipping a
    /// multiple of them leaves the resampler's phase as it was.
    period: (u64, u64),
    /// Frames of silence that the resampler has just had.
    silent: u64,
    block: Vec<f32>,
    converted: Vec<f32>,
}

impl LoopbackReader {
    fn new(loopback: Arc<Loopback>, start: i64) -> Result<Self, AudioError> {
        let rate = u64::from(loopback.rate);
        let listen_rate = u64::from(LISTEN_RATE);
        let frames = (1..rate).find(|frames| frames * listen_rate % rate == 0).unwrap_or(rate);
        Ok(Self {
            resampler: Resampler::new(loopback.rate, LISTEN_RATE)?,
            loopback,
            start,
            frames: 0,
            mid_reply: false,
            period: (frames, frames * listen_rate / rate),
            silent: 0,
            block: Vec::new(),
            converted: Vec::new(),
        })
    }

    fn copy_to(&mut self, track: &mut Track) -> Result<(), AudioError> {
        self.mid_reply = self.loopback.mid_reply.load(Ordering::Acquire);
        let end = self.loopback.frames.load(Ordering::Acquire);
        let rate = u64::from(self.loopback.rate);
        self.skip((end - self.frames).saturating_sub(LATEST_SECONDS * rate), track);

        let slots = self.loopback.slots(self.frames).take((end - self.frames) as usize);
        self.block.clear();
        self.block.extend(slots.map(|slot| f32::from_bits(slot.load(Ordering::Relaxed))));
        let is_silent = self.block.iter().all(|&sample| sample == 0.0);
        // Nearly all of a day is silence, which needs no resampling once the filter has emptied.
        if is_silent && self.silent > rate / 4 {
            self.skip(end - self.frames, track);
            return Ok(());
        }
        self.silent = if is_silent { self.silent + end - self.frames } else { 0 };
        self.frames = end;
        self.converted.clear();
        self.resampler.push(&self.block, &mut self.converted)?;
        track.push(&self.converted);
        Ok(())
    }

    /// Passes over the whole periods in `frames`, as silence.
    fn skip(&mut self, frames: u64, track: &mut Track) {
        let periods = frames / self.period.0;
        self.frames += periods * self.period.0;
        track.push_silence((periods * self.period.1) as i64);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::signals::{peak, tone};

    #[test]
    fn sound_keeps_its_time_through_silence_a_late_reader_and_a_new_rate() {
        let mut now = Instant::now();
        let current = CurrentLoopback::new(Loopback::new(48_000));
        let mut played = current.played();
        for (rate, blocks_between_reads) in [(44_100, 1), (48_000, 700), (16_000, 3)] {
            let loopback = Loopback::new(rate);
            current.load(loopback.clone());
            let second = rate as usize;
            let samples = [vec![0.0; 7 * second], tone(second, rate)].concat();
            for (index, block) in (0..).zip(samples.chunks(401)) {
                loopback.record(block.iter().copied(), now + span(401 * index, rate), false);
                if index % blocks_between_reads == 0 {
                    played.catch_up().unwrap();
                }
            }
            played.catch_up().unwrap();
            let mut heard = [0.0; 800];
            let middle = played.position(now + Duration::from_millis(7_500)).unwrap();
            played.track().read(middle, &mut heard);
            for (heard, tone) in heard.iter_mut().zip(tone(800, 16_000)) {
                *heard -= tone;
            }
            assert!(peak(&heard) < 0.05, "{rate}: {}", peak(&heard));
            now += Duration::from_secs(60);
        }
    }
}
