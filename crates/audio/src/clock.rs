//! Turning a backend's rough latency reports into steady times.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

/// Bluetooth adds up to 400 ms and AirPlay 2 s. Anything longer is a wrapped or unset counter.
const LONGEST_LATENCY: Duration = Duration::from_millis(2_500);
/// Callbacks that vote on the time. A real change of latency wins after five.
const VOTES: usize = 9;

/// How long `frames` last at `rate` hertz. Counts from a stream open for years do not overflow.
pub(crate) fn span(frames: u64, rate: u32) -> Duration {
    Duration::from_secs(frames) / rate
}

/// When each block of a stream meets the air. Owned by the device callback.
///
/// Frames pass at a steady rate, so each report implies a time for the stream's first frame. The
/// median of the last few ignores late callbacks, bursts and wild reports, yet follows drift.
pub(crate) struct StreamClock {
    rate: u32,
    frames: u64,
    origins: [Instant; VOTES],
    reports: usize,
}

impl StreamClock {
    pub fn new(rate: u32) -> Self {
        Self { rate, frames: 0, origins: [Instant::now(); VOTES], reports: 0 }
    }

    /// When the first of `frames` will be heard, given the `latency` reported at `now`.
    pub fn playing(&mut self, frames: usize, now: Instant, latency: Duration) -> Instant {
        let latency = self.plausible(latency, frames);
        self.advance(frames, now + latency).max(now)
    }

    /// When the last of `frames` was captured, given the age reported for the first at `now`.
    pub fn captured(&mut self, frames: usize, now: Instant, latency: Duration) -> Instant {
        let length = span(frames as u64, self.rate);
        let latency = self.plausible(latency, frames).max(length);
        (self.advance(frames, now - latency) + length).min(now)
    }

    /// One block is the best guess when the backend reports nothing usable.
    fn plausible(&self, latency: Duration, frames: usize) -> Duration {
        if latency.is_zero() || latency > LONGEST_LATENCY {
            span(frames as u64, self.rate)
        } else {
            latency
        }
    }

    fn advance(&mut self, frames: usize, reported: Instant) -> Instant {
        let elapsed = span(self.frames, self.rate);
        self.origins[self.reports % VOTES] = reported - elapsed;
        self.reports += 1;
        self.frames += frames as u64;
        let mut origins = self.origins;
        let votes = &mut origins[..self.reports.min(VOTES)];
        votes.sort_unstable();
        votes[votes.len() / 2] + elapsed
    }
}

/// An optional instant that a callback can publish without a lock.
pub(crate) struct AtomicInstant {
    epoch: Instant,
    nanoseconds: AtomicI64,
}

impl AtomicInstant {
    const UNSET: i64 = i64::MIN;

    pub fn unset() -> Self {
        Self { epoch: Instant::now(), nanoseconds: AtomicI64::new(Self::UNSET) }
    }

    pub fn clear(&self) {
        self.nanoseconds.store(Self::UNSET, Ordering::Release);
    }

    pub fn store(&self, instant: Instant) {
        let after = instant.saturating_duration_since(self.epoch).as_nanos() as i64;
        let before = self.epoch.saturating_duration_since(instant).as_nanos() as i64;
        self.nanoseconds.store(after - before, Ordering::Release);
    }

    pub fn load(&self) -> Option<Instant> {
        match self.nanoseconds.load(Ordering::Acquire) {
            Self::UNSET => None,
            before @ ..0 => Some(self.epoch - Duration::from_nanos(before.unsigned_abs())),
            after => Some(self.epoch + Duration::from_nanos(after.unsigned_abs())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    #[test]
    fn wild_reports_are_outvoted_and_a_real_change_is_followed() {
        let start = Instant::now();
        let mut clock = StreamClock::new(48_000);
        let reports =
            [30, 30, 30, 0, u32::MAX, 30, 900, 30, 30, 30, 30, 30, 30, 200, 200, 200, 200, 200];
        let believed = (0..).zip(reports).map(|(block, report)| {
            let now = start + 20 * block * MS;
            (clock.playing(960, now, report * MS) - now).as_millis()
        });
        assert_eq!(believed.collect::<Vec<_>>(), [&[30; 17][..], &[200]].concat());
    }

    #[test]
    fn capture_allows_for_latency_and_is_never_in_the_future() {
        let now = Instant::now();
        assert_eq!(StreamClock::new(48_000).captured(960, now, 50 * MS), now - 30 * MS);
        for nonsense in [Duration::ZERO, MS, Duration::MAX] {
            assert_eq!(StreamClock::new(48_000).captured(960, now, nonsense), now);
        }
    }

    #[test]
    fn instants_round_trip_on_both_sides_of_the_epoch() {
        let shared = AtomicInstant::unset();
        assert_eq!(shared.load(), None);
        for instant in [Instant::now() - 70 * MS, Instant::now() + 70 * MS] {
            shared.store(instant);
            assert_eq!(shared.load(), Some(instant));
        }
    }
}
