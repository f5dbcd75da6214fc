//! Puts a changed config to work in a running assistant.

use std::sync::{Arc, Mutex, PoisonError};

use riposte_pipeline::{Clients, DeviceHandle, Scheduler};
use riposte_server::Knowledge;
use serde_json::Value;

use crate::config::keys::Keys;
use crate::loading::{self, Lasting};
use crate::select::Selector;
use crate::{Error, settings};

/// Tables that are read once, as they name devices, addresses and files that are held open.
const AT_START_ONLY: [&str; 5] = ["audio", "log", "server", "skills", "wyoming"];

/// Clones work the same assistant, one reload at a time.
#[derive(Clone)]
pub(crate) struct Reloader {
    /// The settings in force.
    pub(crate) keys: Arc<Mutex<Keys>>,
    /// Of the documents in use.
    pub(crate) knowledge: Arc<Mutex<Option<Arc<dyn Knowledge>>>>,
    pub(crate) lasting: Lasting,
    pub(crate) scheduler: Scheduler,
    pub(crate) device: DeviceHandle,
    pub(crate) clients: Clients,
}

impl Reloader {
    pub(crate) fn keys(&self) -> Keys {
        self.keys.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Loads everything afresh while the old engines go on answering, so after an error nothing has
    /// changed. Gives the changed keys that need a restart.
    pub(crate) fn reload(&self, wanted: &Keys) -> Result<Vec<String>, Error> {
        let mut in_force = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        let Keys { audio, log, server, skills, wyoming, .. } = in_force.clone();
        let keys = Keys { audio, log, server, skills, wyoming, ..wanted.clone() };
        // The speaker and the clients go on at the rate that they began with.
        let loaded = loading::load(&mut Selector::new(&keys)?, self.lasting.clone(), |voices| {
            voices.set_sample_rate(self.scheduler.sample_rate());
            Ok(())
        })?;
        self.scheduler.replace(loaded.engines).map_err(Error::engine)?;
        *self.knowledge.lock().unwrap_or_else(PoisonError::into_inner) = loaded.knowledge;
        let settings = settings::for_clients(&keys, loaded.languages);
        self.device.set_settings(settings.conversation.clone());
        self.clients.set_settings(settings);
        *in_force = keys;
        Ok(left_for_a_restart(&in_force, wanted))
    }
}

fn left_for_a_restart(in_force: &Keys, wanted: &Keys) -> Vec<String> {
    let [in_force, wanted] =
        [in_force, wanted].map(|keys| serde_json::to_value(keys).unwrap_or(Value::Null));
    let mut left = Vec::new();
    for table in AT_START_ONLY {
        let keys = wanted[table].as_object().into_iter().flatten();
        let changed = keys.filter(|&(key, value)| in_force[table][key] != *value);
        left.extend(changed.map(|(key, _)| format!("{table}.{key}")));
    }
    left
}
