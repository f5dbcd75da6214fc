//! What the servers need of the program: its settings, its timers, and a way to reload.

use std::sync::{Mutex, PoisonError};

use riposte_server::{Daemon, LiveSettings, Timer};
use riposte_skills::{Listed, Now, SharedSkills};

use super::reloads::ReloadHandle;
use crate::cli::explain;
use crate::config::keys::Keys;

pub(super) struct RunningDaemon {
    /// A copy, as the reloader's settings are locked for the length of a reload.
    settings: Mutex<LiveSettings>,
    skills: Option<SharedSkills>,
    reloads: ReloadHandle,
}

impl RunningDaemon {
    pub(super) fn new(keys: &Keys, skills: Option<SharedSkills>, reloads: ReloadHandle) -> Self {
        Self { settings: Mutex::new(settings(keys)), skills, reloads }
    }
}

impl Daemon for RunningDaemon {
    fn settings(&self) -> LiveSettings {
        self.settings.lock().unwrap_or_else(PoisonError::into_inner).clone()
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
        *self.settings.lock().unwrap_or_else(PoisonError::into_inner) = settings(&keys);
        tracing::info!("the config has been reloaded");
        Ok(left)
    }
}

fn settings(keys: &Keys) -> LiveSettings {
    LiveSettings { language: keys.language.clone(), wake_phrases: keys.wake_phrases() }
}
