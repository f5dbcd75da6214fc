//! The skills behind a lock.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Now, Skills};

/// The skills, as the router and whatever rings their timers both hold them.
#[derive(Clone, Debug)]
pub struct SharedSkills {
    skills: Arc<Mutex<Skills>>,
    /// Held while the timer file is written, so that writes land in order.
    writing: Arc<Mutex<()>>,
}

impl SharedSkills {
    pub fn new(skills: Skills) -> Self {
        Self { skills: Arc::new(Mutex::new(skills)), writing: Arc::default() }
    }

    /// Never held while a file is written.
    pub fn lock(&self) -> MutexGuard<'_, Skills> {
        self.skills.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Blocks until every change so far is on the disk, and gives false if one is not. Call it
    /// regularly too, as that retries a failed save. The caller must not hold the lock.
    pub fn save(&self, now: &Now) -> bool {
        let _writing = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        let unsaved = self.lock().take_unsaved(now);
        if let Some((store, agenda)) = unsaved {
            let result = store.save(&agenda);
            self.lock().record_save(result, now);
        }
        !self.lock().has_failed_to_save()
    }
}
