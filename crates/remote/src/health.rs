//! What earlier requests showed of the server, and so when to ask it again. Time is an argument.

use std::mem::{Discriminant, discriminant};
use std::time::{Duration, Instant, SystemTime};

use crate::server_error::ServerError;

/// The wait after a first failure, before jitter. Each further one doubles it.
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
/// A mistaken header must not switch the server off for good.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3600);
/// Failures in a row, over any number of turns, after which no turn waits for a retry.
const TRIES: u32 = 3;

pub struct Health {
    /// No request may be sent before this.
    pub not_before: Instant,
    /// Turns go to the local model until a probe succeeds.
    pub is_down: bool,
    /// Only a real answer clears this, so a server that can manage just the probe is tried ever
    /// more rarely.
    failures: u32,
    reported: Vec<(Discriminant<ServerError>, bool)>,
}

impl Health {
    pub fn new(now: Instant) -> Self {
        Self { not_before: now, is_down: false, failures: 0, reported: Vec::new() }
    }

    /// Notes an outage, and returns whether a turn should try again.
    pub fn fail(&mut self, error: ServerError, now: Instant) -> bool {
        self.failures = self.failures.saturating_add(1);
        let retry = error.is_transient() && self.failures < TRIES;
        if !retry {
            self.failures = self.failures.max(TRIES).saturating_add(u32::from(!self.is_down));
        }
        let asked = match error {
            ServerError::Busy { retry_after: Some(wait), .. } => wait.min(LONGEST_RETRY_AFTER),
            _ => Duration::ZERO,
        };
        let backoff = (FIRST_BACKOFF * (1 << (self.failures - 1).min(16))).min(LONGEST_BACKOFF);
        // Jitter keeps a fleet that was turned away together from coming back together.
        let wait = asked + backoff.mul_f64(0.5 + fastrand::f64() / 2.0);
        self.not_before = self.not_before.max(now + wait);
        retry
    }

    /// Notes an answer, and returns whether it ends an outage that was reported.
    pub fn succeed(&mut self) -> bool {
        self.failures = 0;
        let before = self.reported.len();
        self.reported.retain(|&(_, is_outage)| !is_outage);
        self.reported.len() < before
    }

    /// True once for each kind of error, and for an outage again after an answer.
    pub fn is_unreported(&mut self, error: ServerError) -> bool {
        let kind = (discriminant(&error), error.is_outage());
        let is_unreported = !self.reported.contains(&kind);
        if is_unreported {
            self.reported.push(kind);
        }
        is_unreported
    }
}

/// Reads `Retry-After`. A date counts from the response's `Date`, as small boxes have poor clocks.
pub fn retry_after(header: &str, date: Option<&str>) -> Option<Duration> {
    if let Some(seconds) = header.parse::<f64>().ok().filter(|seconds| !seconds.is_nan()) {
        return Duration::try_from_secs_f64(seconds.min(LONGEST_RETRY_AFTER.as_secs_f64())).ok();
    }
    let now = date.and_then(|date| httpdate::parse_http_date(date).ok());
    let then = httpdate::parse_http_date(header).ok()?;
    then.duration_since(now.unwrap_or_else(SystemTime::now)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUSY: ServerError = ServerError::Busy { status: 503, retry_after: None };

    #[test]
    fn waits_grow_with_jitter_up_to_a_limit_and_an_answer_resets_them() {
        let mut now = Instant::now();
        let mut health = Health::new(now);
        let mut fail = |health: &mut Health| {
            let retry = health.fail(BUSY, now);
            health.is_down = !retry;
            let wait = health.not_before - now;
            now = health.not_before;
            (retry, wait.as_millis())
        };
        for (retry, longest) in [(true, 100), (true, 200), (false, 800), (false, 1600)] {
            let failed = fail(&mut health);
            assert!(failed.0 == retry && (longest / 2..=longest).contains(&failed.1), "{failed:?}");
        }
        let waits: Vec<_> = (0..100).map(|_| fail(&mut health).1).skip(6).collect();
        assert!(waits.iter().all(|wait| (30_000..=60_000).contains(wait)));
        assert!(waits.iter().any(|wait| *wait != waits[0]));
        health.succeed();
        assert!(matches!(fail(&mut health), (true, 50..=100)));
    }

    #[test]
    fn the_wait_that_the_server_asks_for_is_never_shortened() {
        let now = Instant::now();
        let mut health = Health::new(now);
        let asked = Duration::from_secs(90);
        health.fail(ServerError::Busy { status: 429, retry_after: Some(asked) }, now);
        health.succeed();
        health.fail(BUSY, now);
        assert!(health.not_before > now + asked);
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let date = Some("Sun, 06 Nov 1994 08:49:00 GMT");
        let seconds = |header, date| retry_after(header, date).map(|wait| wait.as_secs());
        assert_eq!(seconds("7", date), Some(7));
        assert_eq!(seconds("99999999999999999999999", None), Some(3600));
        assert_eq!(seconds("Sun, 06 Nov 1994 08:49:37 GMT", date), Some(37));
        assert_eq!(seconds("Sun, 06 Nov 1994 08:49:37 GMT", None), None);
        assert_eq!(seconds("-1", None).or(seconds("soon", None)), None);
    }
}
