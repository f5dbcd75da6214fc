//! Time, as every call takes it.

use std::time::Duration;

use jiff::ZonedDateTime;
use jiff::civil::DateTime;
use jiff::tz::AmbiguousOffset;
use riposte_os::clock::{boot_id, uptime};

/// One moment on both clocks.
#[derive(Clone, Debug)]
pub struct Now {
    /// The wall clock in the local time zone, which alarms follow. It may jump.
    pub wall: ZonedDateTime,
    /// Time since boot, suspend included, which timers follow.
    pub uptime: Duration,
    /// Names this boot. Without it, timers cross a restart by the wall clock.
    pub boot: Option<&'static str>,
}

impl Now {
    /// Reads the system's clocks.
    pub fn system() -> Self {
        Self { wall: ZonedDateTime::now(), uptime: uptime(), boot: boot_id() }
    }

    pub(crate) fn uptime_ms(&self) -> i64 {
        i64::try_from(self.uptime.as_millis()).unwrap_or(i64::MAX)
    }

    pub(crate) fn wall_ms(&self) -> i64 {
        self.wall.timestamp().as_millisecond()
    }

    pub(crate) fn local(&self) -> DateTime {
        self.wall.datetime()
    }

    /// Milliseconds until the wall clock shows `at`. A time that a change of the clocks skips
    /// comes with that change; one that it repeats counts the first time.
    pub(crate) fn ms_until(&self, at: DateTime) -> i64 {
        let zone = self.wall.time_zone();
        let ambiguous = zone.to_ambiguous_timestamp(at);
        let is_skipped = matches!(ambiguous.offset(), AmbiguousOffset::Gap { .. });
        let mut at = ambiguous.earlier().ok();
        if is_skipped {
            at = at.and_then(|before| Some(zone.following(before).next()?.timestamp()));
        }
        at.map_or(i64::MAX, |at| at.as_millisecond() - self.wall_ms())
    }

    /// What the wall clock will show in `ms`, rounded up to a second.
    pub(crate) fn local_in(&self, ms: i64) -> Option<DateTime> {
        let second = self.wall_ms().checked_add(ms)?.checked_add(999)?.div_euclid(1000);
        Some(self.wall.time_zone().to_datetime(jiff::Timestamp::from_second(second).ok()?))
    }
}
