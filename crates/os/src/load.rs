//! Whether other programs are using the CPUs, which spoils a timing. Only Linux tells.

use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

/// A model's threads wait for each other, so a quarter of one core is enough to slow them all.
const BUSY_SHARE: f32 = 0.25;
/// The kernel counts in ticks of 10 ms.
const LEAST_COUNTED: Duration = Duration::from_millis(50);

/// Watches other programs from when it is started.
pub struct OtherPrograms {
    began: Instant,
    used: Option<Duration>,
}

impl OtherPrograms {
    pub fn watch() -> Self {
        Self { began: Instant::now(), used: used_by_others() }
    }

    pub fn were_busy(&self) -> bool {
        let Some((before, now)) = self.used.zip(used_by_others()) else { return false };
        now.saturating_sub(before) > self.began.elapsed().mul_f32(BUSY_SHARE).max(LEAST_COUNTED)
    }
}

/// The CPU time of the whole machine, less this process's.
fn used_by_others() -> Option<Duration> {
    let ticks = busy_ticks(&std::fs::read_to_string("/proc/stat").ok()?)?;
    let all =
        Duration::from_secs_f64(ticks as f64 / rustix::param::clock_ticks_per_second() as f64);
    Some(all.saturating_sub(clock_gettime(ClockId::ProcessCPUTime).try_into().ok()?))
}

/// The first line starts with the ticks in user code, in niced user code and in the kernel.
fn busy_ticks(stat: &str) -> Option<u64> {
    let fields = stat.strip_prefix("cpu ")?.split_whitespace().take(3);
    fields.map(|ticks| ticks.parse::<u64>().ok()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle_time_is_not_counted() {
        assert_eq!(busy_ticks("cpu  100 20 3 9000 50 0 7 0 0 0\ncpu0 1 1 1"), Some(123));
        assert_eq!(busy_ticks("intr 1 2 3"), None);
    }
}
