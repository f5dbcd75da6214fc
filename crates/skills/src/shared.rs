//! The skills behind a lock.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Skills;

/// The skills, as the router and whatever rings their timers both hold them.
#[derive(Clone, Debug)]
pub struct SharedSkills(Arc<Mutex<Skills>>);

impl SharedSkills {
    pub fn new(skills: Skills) -> Self {
        Self(Arc::new(Mutex::new(skills)))
    }

    /// The holder may be writing the timer file, so no real-time thread may call this.
    pub fn lock(&self) -> MutexGuard<'_, Skills> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
