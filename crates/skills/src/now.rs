//! Time, as every call takes it.

use std::sync::OnceLock;
use std::time::Duration;

use jiff::ZonedDateTime;
use jiff::civil::DateTime;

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
        static BOOT: OnceLock<Option<String>> = OnceLock::new();
        let boot =
            BOOT.get_or_init(|| std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok());
        Self { wall: ZonedDateTime::now(), uptime: uptime(), boot: boot.as_deref().map(str::trim) }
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
    /// comes late by that change; one that it repeats counts the first time.
    pub(crate) fn ms_until(&self, at: DateTime) -> i64 {
        let at = self.wall.time_zone().to_timestamp(at);
        at.map_or(i64::MAX, |at| at.as_millisecond() - self.wall_ms())
    }

    /// What the wall clock will show in `ms`, rounded up to a second.
    pub(crate) fn local_in(&self, ms: i64) -> Option<DateTime> {
        let second = self.wall_ms().checked_add(ms)?.checked_add(999)?.div_euclid(1000);
        Some(self.wall.time_zone().to_datetime(jiff::Timestamp::from_second(second).ok()?))
    }
}

/// `Instant` stands still during a suspend, so it cannot serve.
#[allow(unsafe_code)]
fn uptime() -> Duration {
    #[cfg(target_os = "linux")]
    const CLOCK: libc::clockid_t = libc::CLOCK_BOOTTIME;
    #[cfg(not(target_os = "linux"))]
    const CLOCK: libc::clockid_t = libc::CLOCK_MONOTONIC;

    // SAFETY: a timespec is plain integers, valid as zeros, and the call writes only to it.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(CLOCK, &mut time);
        time
    };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
