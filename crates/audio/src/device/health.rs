//! Noticing that a stream has failed, whether or not the backend says so.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use cpal::ErrorKind;
use riposte_core::EndpointError;

/// A stream with no callback for this long is dead. Bluetooth can take 3 s to change profile.
const PATIENCE: Duration = Duration::from_secs(5);
/// The most that the time between two checks counts, since the whole process may have been suspended.
const LONGEST_STEP: Duration = Duration::from_secs(1);
/// cpal's ALSA thread retries at once after an error, and would spin at real-time priority.
const RETRY_PAUSE: Duration = Duration::from_millis(10);

/// What the backend's threads have to tell.
#[derive(Default)]
pub(super) struct Signs {
    callbacks: AtomicU64,
    xruns: AtomicU64,
    failure: OnceLock<cpal::Error>,
}

impl Signs {
    pub fn called_back(&self) {
        self.callbacks.fetch_add(1, Ordering::Relaxed);
    }

    pub fn report(&self, error: cpal::Error) {
        match error.kind() {
            ErrorKind::Xrun => _ = self.xruns.fetch_add(1, Ordering::Relaxed),
            ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied => {}
            ErrorKind::DeviceNotAvailable | ErrorKind::StreamInvalidated => {
                _ = self.failure.set(error)
            }
            // It may pass. If it does not, the callbacks stop.
            _ => thread::sleep(RETRY_PAUSE),
        }
    }
}

/// The owner's view of a stream's [`Signs`].
pub(super) struct Health {
    /// Such as "microphone alsa:default".
    device: String,
    signs: Arc<Signs>,
    callbacks: u64,
    checked: Instant,
    quiet: Duration,
}

impl Health {
    pub fn new(device: String, signs: Arc<Signs>) -> Self {
        Self { device, signs, callbacks: 0, checked: Instant::now(), quiet: Duration::ZERO }
    }

    /// How many times the device itself has run over or dry, where the backend tells.
    pub fn xruns(&self) -> u64 {
        self.signs.xruns.load(Ordering::Relaxed)
    }

    pub fn check(&mut self, now: Instant) -> Result<(), EndpointError> {
        let callbacks = self.signs.callbacks.load(Ordering::Relaxed);
        let step = now.saturating_duration_since(self.checked).min(LONGEST_STEP);
        self.quiet = if callbacks == self.callbacks { self.quiet + step } else { Duration::ZERO };
        (self.callbacks, self.checked) = (callbacks, now);
        let cause = match self.signs.failure.get() {
            Some(error) => error.to_string(),
            None if self.quiet >= PATIENCE => format!("no response for {} s", PATIENCE.as_secs()),
            None => return Ok(()),
        };
        let (device, cause) = (&self.device, cause.trim_end_matches('.'));
        Err(EndpointError(format!(
            "the {device} stopped ({cause}): check its cable and the sound server, then restart"
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stall_fails_but_an_xrun_or_a_suspended_process_does_not() {
        let signs = Arc::new(Signs::default());
        let mut health = Health::new("speaker".into(), signs.clone());
        let resumed = Instant::now() + Duration::from_secs(3_600);
        signs.report(ErrorKind::Xrun.into());
        assert!(health.check(resumed).is_ok());
        signs.called_back();
        let failed_after =
            (0..10).find(|&seconds| health.check(resumed + Duration::from_secs(seconds)).is_err());
        assert_eq!((failed_after, health.xruns()), (Some(5), 1));
    }
}
