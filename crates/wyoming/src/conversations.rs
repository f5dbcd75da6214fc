//! Keeps conversations between requests, as Home Assistant connects afresh for each.
//!
//! The whole session is kept, and not only its words, so that a question awaiting a yes lasts too.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use riposte_conversation::JobError;
use riposte_core::Cancel;
use riposte_pipeline::{ClientSession, Clients};

/// Each takes a place from other clients, so together they get one in this many.
const SHARE_OF_PLACES: usize = 4;

/// With the address in it, one machine cannot take up another's conversation by its id.
pub(crate) type Key = (IpAddr, String);

struct Kept {
    key: Key,
    /// Held for a whole request, so that a conversation's replies stay in order.
    session: Arc<Mutex<ClientSession>>,
    used: Instant,
}

pub(crate) struct Conversations {
    clients: Clients,
    /// The least recently used first.
    kept: Mutex<VecDeque<Kept>>,
    changed: Condvar,
}

impl Conversations {
    pub(crate) fn new(clients: Clients) -> Self {
        Self { clients, kept: Mutex::default(), changed: Condvar::new() }
    }

    /// The session kept under `key`, or else one from `open`.
    pub(crate) fn session(
        &self,
        key: Key,
        open: impl FnOnce() -> Result<ClientSession, JobError>,
    ) -> Result<Arc<Mutex<ClientSession>>, JobError> {
        if let Some(session) = resume(&mut self.kept(), &key) {
            return Ok(session);
        }
        // Opening may give up a kept session, so the list is not held meanwhile.
        let session = Arc::new(Mutex::new(open()?));
        let mut kept = self.kept();
        Ok(resume(&mut kept, &key).unwrap_or_else(|| {
            let most = (self.clients.limits().clients / SHARE_OF_PLACES).max(1);
            kept.push_back(Kept { key, session: session.clone(), used: Instant::now() });
            let surplus = kept.len().saturating_sub(most);
            kept.drain(..surplus);
            session
        }))
    }

    /// Frees the place of the oldest that is not being answered.
    pub(crate) fn give_up_one(&self) {
        let mut kept = self.kept();
        if let Some(index) = kept.iter().position(|kept| Arc::strong_count(&kept.session) == 1) {
            kept.remove(index);
        }
    }

    /// Forgets each conversation `lifetime` after its last request, until `stop` is set and
    /// [`Self::clear`] is called.
    pub(crate) fn expire(&self, lifetime: Duration, stop: &Cancel) {
        let mut kept = self.kept();
        while !stop.is_cancelled() {
            kept.retain(|kept| kept.used.elapsed() < lifetime);
            let age = kept.front().map_or(Duration::ZERO, |oldest| oldest.used.elapsed());
            let woken = self.changed.wait_timeout(kept, lifetime.saturating_sub(age));
            (kept, _) = woken.unwrap_or_else(PoisonError::into_inner);
        }
    }

    pub(crate) fn clear(&self) {
        self.kept().clear();
        self.changed.notify_one();
    }

    fn kept(&self) -> MutexGuard<'_, VecDeque<Kept>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn resume(kept: &mut VecDeque<Kept>, key: &Key) -> Option<Arc<Mutex<ClientSession>>> {
    let found = kept.remove(kept.iter().position(|kept| kept.key == *key)?)?;
    let session = found.session.clone();
    kept.push_back(Kept { used: Instant::now(), ..found });
    Some(session)
}
