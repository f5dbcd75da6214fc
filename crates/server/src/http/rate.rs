//! Limits how often something may happen, with room for a burst.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::{Duration, Instant};

/// So much of the allowance can be spent at once.
const BURST: Duration = Duration::from_secs(4);
/// Callers that are remembered at once.
const MAX_CALLERS: usize = 4096;

/// When all that has been done would have been done at the steady rate.
#[derive(Clone, Copy, Debug)]
pub(super) struct RateLimiter(Instant);

impl RateLimiter {
    pub(super) fn new(now: Instant) -> Self {
        Self(now)
    }

    pub(super) fn allows(&mut self, per_second: u32, now: Instant) -> bool {
        let caught_up = self.0.max(now) + Duration::from_secs(1) / per_second;
        let is_allowed = caught_up <= now + BURST;
        if is_allowed {
            self.0 = caught_up;
        }
        is_allowed
    }
}

pub(super) struct RateLimiters<K>(HashMap<K, RateLimiter>);

impl<K: Eq + Hash> RateLimiters<K> {
    pub(super) fn new() -> Self {
        Self(HashMap::new())
    }

    pub(super) fn allows(&mut self, caller: K, per_second: u32, now: Instant) -> bool {
        if self.0.len() >= MAX_CALLERS {
            self.0.retain(|_, limiter| limiter.0 > now);
        }
        (self.0.len() < MAX_CALLERS || self.0.contains_key(&caller))
            && self.0.entry(caller).or_insert(RateLimiter::new(now)).allows(per_second, now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_followed_by_the_steady_rate_and_costs_nobody_else() {
        let (mut limiters, start) = (RateLimiters::new(), Instant::now());
        let mut allowed = |caller, second| {
            let now = start + Duration::from_secs(second);
            (0..1000).filter(|_| limiters.allows(caller, 10, now)).count()
        };
        assert_eq!([allowed('a', 0), allowed('a', 1), allowed('b', 1)], [40, 10, 40]);
        assert_eq!(allowed('a', 3600), 40);
    }

    #[test]
    fn callers_that_have_gone_quiet_are_forgotten() {
        let (mut limiters, start) = (RateLimiters::new(), Instant::now());
        for caller in 0..3 * MAX_CALLERS as u64 {
            assert!(limiters.allows(caller, 10, start + Duration::from_millis(caller)));
            assert!(limiters.0.len() <= MAX_CALLERS);
        }
    }
}
