//! Hashes the models in use now and then, since a failing disk changes a file without a trace.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use riposte_models::{ModelError, Store};

/// Long enough that neither the start nor a short command pays for it.
const FIRST_WAIT: Duration = Duration::from_secs(5 * 60);
const INTERVAL: Duration = Duration::from_secs(7 * 24 * 3600);

type Models = Vec<(Store, String)>;

/// Its thread ends once the last clone is dropped.
#[derive(Clone)]
pub(crate) struct Scrubber(Sender<Models>);

impl Scrubber {
    pub(crate) fn start() -> std::io::Result<Self> {
        let (sender, updates) = mpsc::channel();
        let report = |error| tracing::error!("answers may be wrong: {error}, then restart");
        std::thread::Builder::new().name("scrubber".into()).spawn(move || {
            riposte_os::priority::lower_to_background();
            scrub(&updates, FIRST_WAIT, report);
        })?;
        Ok(Self(sender))
    }

    /// Replaces the models that are watched.
    pub(crate) fn watch(&self, models: Models) {
        // The thread outlives every sender.
        let _ = self.0.send(models);
    }
}

fn scrub(updates: &Receiver<Models>, first_wait: Duration, mut report: impl FnMut(ModelError)) {
    let mut models = Vec::new();
    let mut wait = INTERVAL;
    loop {
        match updates.recv_timeout(wait) {
            Ok(new) => {
                models = new;
                wait = first_wait;
            }
            Err(RecvTimeoutError::Timeout) => {
                for (store, id) in &models {
                    if let Err(error) = store.scrub(id) {
                        report(error);
                    }
                }
                wait = INTERVAL;
            }
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_damaged_model_is_reported_and_the_thread_ends_with_its_last_sender() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("silero-vad");
        let file =
            serde_json::json!({ "name": "model.onnx", "bytes": 1, "sha256": "0".repeat(64) });
        let manifest =
            serde_json::json!({ "format": 1, "kind": "vad", "imported": false, "files": [file] });
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("manifest.json"), manifest.to_string()).unwrap();
        fs::write(folder.join("model.onnx"), "x").unwrap();

        let (sender, updates) = mpsc::channel();
        let mut scrubber = Some(Scrubber(sender));
        let store = Store::new(root.path().into());
        scrubber.as_ref().unwrap().watch(vec![(store, "silero-vad".into())]);
        let mut reported = String::new();
        scrub(&updates, Duration::ZERO, |error| {
            reported = error.to_string();
            drop(scrubber.take());
        });
        assert!(reported.contains("SHA-256 of model.onnx has changed"), "{reported}");
    }
}
