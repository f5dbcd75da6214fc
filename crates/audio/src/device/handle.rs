//! The user's end of a device that a supervisor opens and reopens.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Health;
use super::status::StreamStatus;
use super::supervisor::DriverThreads;

/// How long dropping waits for the stream to close. Exiting in the middle of a close can crash.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(500);

/// One half of a stream's ring, with the status of the stream that has the other.
pub(super) struct ActiveStream<Half> {
    pub half: Half,
    pub status: Arc<StreamStatus>,
}

/// What the two ends tell each other. Neither holds the lock for more than a few assignments.
pub(super) struct Slot<Half> {
    pub wanted: bool,
    /// Counts the changes of `wanted`, so that none is missed.
    pub generation: u64,
    /// Whether a stream that works must be left alone.
    pub in_use: bool,
    /// The user has gone.
    pub ended: bool,
    /// The newest stream, until it is taken.
    pub fresh: Option<ActiveStream<Half>>,
    /// Whether a stream is expected at any moment, as nothing has yet failed to open.
    pub expected: bool,
}

pub(super) struct Shared<Half> {
    slot: Mutex<Slot<Half>>,
    /// Signalled whenever an attempt to open has ended.
    pub attempted: Condvar,
    pub threads: DriverThreads,
    pub health: Health,
}

impl<Half> Shared<Half> {
    pub fn new(threads: DriverThreads) -> Arc<Self> {
        let slot = Slot {
            wanted: true,
            generation: 0,
            in_use: false,
            ended: false,
            fresh: None,
            expected: true,
        };
        let (attempted, health) = Default::default();
        Arc::new(Self { slot: Mutex::new(slot), attempted, threads, health })
    }

    pub fn slot(&self) -> MutexGuard<'_, Slot<Half>> {
        self.slot.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits up to `timeout` for `unsettled` to turn false.
    fn wait(
        &self,
        timeout: Duration,
        unsettled: impl FnMut(&mut Slot<Half>) -> bool,
    ) -> MutexGuard<'_, Slot<Half>> {
        let waited = self.attempted.wait_timeout_while(self.slot(), timeout, unsettled);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

/// Owned by the thread that reads or feeds the device. Dropping it closes the stream.
pub(super) struct DeviceHandle<Half> {
    shared: Arc<Shared<Half>>,
    live: Option<ActiveStream<Half>>,
}

impl<Half> DeviceHandle<Half> {
    pub fn new(shared: Arc<Shared<Half>>) -> Self {
        Self { shared, live: None }
    }

    pub fn health(&self) -> &Health {
        &self.shared.health
    }

    /// The current stream's half, unless there is none or it has been lost.
    pub fn half(&mut self) -> Option<&mut Half> {
        self.live.as_mut().filter(|live| !live.status.is_abandoned()).map(|live| &mut live.half)
    }

    /// The half of a stream that has been lost, given once.
    pub fn take_lost(&mut self) -> Option<Half> {
        self.live.take_if(|live| live.status.is_abandoned()).map(|live| live.half)
    }

    /// Waits up to `timeout` for the outcome of an attempt to open that is expected to succeed.
    pub fn settle(&self, timeout: Duration) {
        drop(self.shared.wait(timeout, |slot| slot.expected));
    }

    /// Takes up a new stream, if one comes within `timeout`.
    pub fn adopt(&mut self, timeout: Duration) -> Option<&mut Half> {
        let fresh = self.shared.wait(timeout, |slot| slot.fresh.is_none()).fresh.take()?;
        self.live = Some(fresh);
        self.half()
    }

    /// Has the device closed, with whatever its ring holds, or opened again.
    pub fn set_wanted(&mut self, wanted: bool) {
        let mut slot = self.shared.slot();
        if slot.wanted != wanted {
            slot.wanted = wanted;
            slot.expected = wanted;
            slot.generation += 1;
            let unread = (slot.fresh.take(), self.live.take());
            drop((slot, unread));
            self.shared.threads.wake_supervisor();
        }
    }

    /// While it is in use, a new default device waits.
    pub fn set_in_use(&self, in_use: bool) {
        self.shared.slot().in_use = in_use;
    }
}

impl<Half> Drop for DeviceHandle<Half> {
    fn drop(&mut self) {
        self.shared.slot().ended = true;
        self.shared.threads.wake_supervisor();
        self.shared.threads.wait_for(0, CLOSE_TIMEOUT);
    }
}
