//! Conversations with network clients, which share the engines with the device's own.
//!
//! Each client has a [`Line`] and a thread of its own. Nothing here runs by itself: the thread
//! waits on [`Line::bell`] and on its client, and then polls its [`Ears`] and [`Stream`]s.

mod ears;
mod line;
mod recording;
mod stream;
mod words;

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use riposte_core::{EngineError, Lane, Latency, Trust, VoiceDetector};

use crate::load::Place;
use crate::{Compute, Limits, Load, Refusal, Settings};
pub use ears::{Ears, Listening, Noticed};
pub use line::{Line, Voice};
pub use stream::{Output, Stream};
pub use words::Words;

/// Makes a voice detector for one client.
pub type Detectors = dyn Fn() -> Result<Box<dyn VoiceDetector>, EngineError> + Send + Sync;

type GapObserver = dyn Fn(Lane, &Latency) + Send + Sync;

/// What clients are offered. A reload changes it.
#[derive(Clone, Debug)]
pub struct Service {
    pub limits: Limits,
    /// How turns are taken. Wake phrases, echo and cues are for the client to see to.
    pub settings: Settings,
    /// Whisper's codes for the languages that there is a voice for, the usual one first.
    pub languages: Vec<String>,
}

/// Gives each client a line. Clones share it.
#[derive(Clone)]
pub struct Switchboard(Arc<Board>);

struct Board {
    compute: Compute,
    service: Mutex<Service>,
    detectors: Box<Detectors>,
    on_gap: OnceLock<Box<GapObserver>>,
}

impl Switchboard {
    pub fn new(compute: Compute, service: Service, detectors: Box<Detectors>) -> Self {
        let (service, on_gap) = (Mutex::new(service), OnceLock::new());
        Self(Arc::new(Board { compute, service, detectors, on_gap }))
    }

    /// Opens a conversation, or refuses at once. No client can have [`Trust::Local`].
    pub fn open(&self, standing: Trust) -> Result<Line, Refusal> {
        let (tally, limit) = (self.0.compute.tally(), self.limits().clients);
        let place = Place::among(&tally.clients, limit);
        let place = place.ok_or_else(|| tally.refused(Refusal::Clients(limit)))?;
        let standing = if standing == Trust::Local { Trust::Trusted } else { standing };
        Ok(Line::new(self.clone(), standing, place))
    }

    /// The rate of all speech that is made, in hertz. It never changes.
    pub fn sample_rate(&self) -> u32 {
        self.0.compute.sample_rate()
    }

    pub fn load(&self) -> Load {
        self.0.compute.tally().load()
    }

    pub fn limits(&self) -> Limits {
        self.service().limits
    }

    pub fn languages(&self) -> Vec<String> {
        self.service().languages.clone()
    }

    pub fn set_service(&self, service: Service) {
        *self.service() = service;
    }

    /// Has `observe` told of each spoken turn's reply gap, on the client's thread. Only the first
    /// observer counts.
    pub fn on_gap(&self, observe: impl Fn(Lane, &Latency) + Send + Sync + 'static) {
        _ = self.0.on_gap.set(Box::new(observe));
    }

    fn service(&self) -> MutexGuard<'_, Service> {
        self.0.service.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn detector(&self) -> Result<Box<dyn VoiceDetector>, Refusal> {
        (self.0.detectors)().map_err(detector_failed)
    }
}

fn detector_failed(error: EngineError) -> Refusal {
    Refusal::Failed(format!("the voice detector failed: {error}"))
}
