//! What all clients share, and how many are let in.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use riposte_conversation::{JobError, Policy};
use riposte_core::{EngineError, Lane, Latency, Trust, VoiceDetector};

use crate::scheduler::{CallerPool, Limits, Load, Reservation, Scheduler};
use crate::settings::Settings;

/// Makes a voice detector for one client.
pub type VoiceDetectors = dyn Fn() -> Result<Box<dyn VoiceDetector>, EngineError> + Send + Sync;

type GapObserver = dyn Fn(Lane, &Latency) + Send + Sync;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Caller {
    pub trust: Trust,
    pub pool: CallerPool,
}

impl Caller {
    pub const ANONYMOUS: Self = Self { trust: Trust::Guest, pool: CallerPool::Anonymous };
}

/// A reload changes them.
#[derive(Clone, Debug)]
pub struct ClientSettings {
    pub limits: Limits,
    pub conversation: Settings,
}

/// Clones share it.
#[derive(Clone)]
pub struct Clients(Arc<Shared>);

struct Shared {
    scheduler: Scheduler,
    settings: Mutex<ClientSettings>,
    detectors: Box<VoiceDetectors>,
    gap_observer: OnceLock<Box<GapObserver>>,
}

impl Clients {
    pub fn new(
        scheduler: Scheduler,
        settings: ClientSettings,
        detectors: Box<VoiceDetectors>,
    ) -> Self {
        let settings = Mutex::new(settings);
        Self(Arc::new(Shared { scheduler, settings, detectors, gap_observer: OnceLock::new() }))
    }

    /// The rate of all speech that is made, in hertz. It never changes.
    pub fn sample_rate(&self) -> u32 {
        self.0.scheduler.sample_rate()
    }

    pub fn load(&self) -> Load {
        self.0.scheduler.counters().load()
    }

    pub fn limits(&self) -> Limits {
        self.settings().limits
    }

    /// The codes of the languages that there is a voice for, the usual one first.
    pub fn languages(&self) -> Vec<String> {
        self.settings().conversation.languages.clone()
    }

    /// The configured pace, as a client has it unless it asks for another.
    pub fn policy(&self) -> Policy {
        self.settings().conversation.policy.for_client()
    }

    pub fn set_settings(&self, settings: ClientSettings) {
        *self.settings() = settings;
    }

    /// Has `observe` told of each spoken turn's reply gap, on the client's thread. Only the first
    /// observer counts.
    pub fn on_gap(&self, observe: impl Fn(Lane, &Latency) + Send + Sync + 'static) {
        _ = self.0.gap_observer.set(Box::new(observe));
    }

    pub(super) fn report_gap(&self, lane: Lane, latency: &Latency) {
        if let Some(observe) = self.0.gap_observer.get() {
            observe(lane, latency);
        }
    }

    pub(super) fn scheduler(&self) -> &Scheduler {
        &self.0.scheduler
    }

    pub(super) fn settings(&self) -> MutexGuard<'_, ClientSettings> {
        self.0.settings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn admit(&self, caller: Caller) -> Result<Reservation, JobError> {
        let (counters, limit) = (self.0.scheduler.counters(), self.limits().clients);
        let taken = &counters.clients[caller.pool as usize];
        Reservation::take(taken, limit)
            .ok_or_else(|| counters.refused(JobError::TooManyClients(limit)))
    }

    /// Takes tens of milliseconds.
    pub(super) fn detector(&self) -> Result<Box<dyn VoiceDetector>, JobError> {
        (self.0.detectors)().map_err(detector_failed)
    }
}

pub(super) fn detector_failed(error: EngineError) -> JobError {
    JobError::Failed(format!("the voice detector failed: {error}"))
}
