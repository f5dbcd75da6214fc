//! What the servers need of the program: its settings, its timers, and a way to reload.

use std::sync::{Mutex, PoisonError};

use riposte_server::{Daemon, Manner, Timer};
use riposte_skills::{Listed, Now, SharedSkills};

use super::reloads::Reloads;
use crate::cli::explain;
use crate::config::keys::Keys;

pub(super) struct Running {
    /// A copy, as the reloader's settings are locked for the length of a reload.
    manner: Mutex<Manner>,
    skills: Option<SharedSkills>,
    reloads: Reloads,
}

impl Running {
    pub(super) fn new(keys: &Keys, skills: Option<SharedSkills>, reloads: Reloads) -> Self {
        Self { manner: Mutex::new(manner(keys)), skills, reloads }
    }
}

impl Daemon for Running {
    fn manner(&self) -> Manner {
        self.manner.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn timers(&self) -> Vec<Timer> {
        let timer = |Listed { name, is_alarm, left, paused, ringing }| Timer {
            name,
            is_alarm,
            left_ms: left.as_millis() as u64,
            paused,
            ringing,
        };
        let listed = self.skills.iter().flat_map(|skills| skills.lock().listing(&Now::system()));
        listed.map(timer).collect()
    }

    fn reload(&self) -> Result<Vec<String>, String> {
        let (keys, left) = self.reloads.reload().map_err(|error| {
            let problem = format!("nothing has changed: {}", explain(&error));
            tracing::warn!("a reload failed, and {}", riposte_text::printable(&problem));
            problem
        })?;
        *self.manner.lock().unwrap_or_else(PoisonError::into_inner) = manner(&keys);
        tracing::info!("the config has been reloaded");
        Ok(left)
    }
}

fn manner(keys: &Keys) -> Manner {
    Manner { language: keys.language.clone(), wake_phrases: keys.wake_phrases() }
}
