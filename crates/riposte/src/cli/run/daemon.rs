//! What the servers need of the program: its settings, its timers, and a way to reload.

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use crossbeam_channel::{Sender, bounded};
use riposte_server::{Daemon, Manner, Timer};
use riposte_skills::{Listed, Now, SharedSkills};

use crate::Assistant;
use crate::cli::explain;
use crate::config::keys::Keys;

/// Reads the config again, with the flags that the daemon was started with.
pub(in crate::cli) type Reread = Box<dyn Fn() -> Result<Keys> + Send>;

type Reloaded = Result<(Manner, Vec<String>)>;

pub(super) struct Running {
    /// A copy, as the reloader's settings are locked for the length of a reload.
    manner: Mutex<Manner>,
    skills: Option<SharedSkills>,
    reloads: Sender<Sender<Reloaded>>,
}

impl Running {
    pub(super) fn new(assistant: &Assistant, keys: &Keys, reread: Reread) -> Result<Self> {
        let (reloader, (reloads, wanted)) = (assistant.reloader(), bounded::<Sender<Reloaded>>(0));
        let reload = move || {
            let keys = reread()?;
            Ok((manner(&keys), reloader.reload(&keys)?))
        };
        // The new models' threads and helpers inherit this thread's priority, and not a server's.
        std::thread::Builder::new()
            .name("reload".into())
            .spawn(move || wanted.iter().for_each(|outcome| drop(outcome.send(reload()))))
            .context("cannot start a thread")?;
        Ok(Self { manner: Mutex::new(manner(keys)), skills: assistant.skills(), reloads })
    }

    fn try_reload(&self) -> Result<Vec<String>> {
        let (outcome, reloaded) = bounded(1);
        drop(self.reloads.send(outcome));
        let (manner, left) =
            reloaded.recv().context("reloading has crashed: restart Riposte")??;
        *self.manner.lock().unwrap_or_else(PoisonError::into_inner) = manner;
        Ok(left)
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
        self.try_reload()
            .map_err(|error| format!("nothing has changed: {}", explain(&error)))
            .inspect(|_| tracing::info!("the config has been reloaded"))
            .inspect_err(|problem| {
                tracing::warn!("a reload failed, and {}", riposte_text::printable(problem));
            })
    }
}

fn manner(keys: &Keys) -> Manner {
    Manner { language: keys.language.clone(), wake_phrases: keys.wake_phrases() }
}
