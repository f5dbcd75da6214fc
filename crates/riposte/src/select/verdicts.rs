//! What was learnt about each model, so that it is not downloaded or timed again at every start.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use riposte_os::file::write_private;
use riposte_os::load::OtherPrograms;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
/// How long other programs are watched, to tell whether the machine is quiet.
const GLANCE: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verdict {
    Passed,
    Failed(String),
    /// It failed while other programs were busy, and is tried again at a start when they are not.
    Crowded(String),
    Refused(String),
}

impl Verdict {
    /// For a timing that `others` watched.
    pub(super) fn too_slow(reason: String, others: &OtherPrograms) -> Self {
        if others.were_busy() { Self::Crowded(reason) } else { Self::Failed(reason) }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// The hardware and engine that the timings hold for.
    setup: String,
    models: BTreeMap<String, Verdict>,
}

pub(super) struct Verdicts {
    path: PathBuf,
    stored: Stored,
}

impl Verdicts {
    /// Everything here can be found out again, so a file that cannot be read counts as empty.
    pub(super) fn load(path: PathBuf, setup: String) -> Self {
        let read = std::fs::read(&path)
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Stored>(&bytes).ok());
        let mut stored = read.filter(|stored| stored.version == VERSION).unwrap_or_default();
        if stored.setup != setup {
            stored.models.retain(|_, verdict| matches!(verdict, Verdict::Refused(_)));
        }
        Self { path, stored: Stored { version: VERSION, setup, ..stored } }
    }

    pub(super) fn get(&self, id: &str) -> Option<Verdict> {
        self.stored.models.get(id).cloned()
    }

    pub(super) fn set(&mut self, id: &str, verdict: Verdict) {
        self.stored.models.insert(id.to_owned(), verdict);
        self.save();
    }

    pub(super) fn forget(&mut self, which: impl Fn(&str) -> bool) {
        let before = self.stored.models.len();
        self.stored.models.retain(|id, verdict| *verdict == Verdict::Passed || !which(id));
        if self.stored.models.len() < before {
            self.save();
        }
    }

    /// Forgets what failed beside other programs, if `is_quiet`, which is asked only if anything did.
    pub(super) fn forget_crowded(&mut self, is_quiet: impl FnOnce() -> bool) {
        let is_crowded = |verdict: &Verdict| matches!(verdict, Verdict::Crowded(_));
        if self.stored.models.values().any(is_crowded) && is_quiet() {
            self.stored.models.retain(|_, verdict| !is_crowded(verdict));
            self.save();
        }
    }

    fn save(&self) {
        let write = || write_private(&self.path, &serde_json::to_vec_pretty(&self.stored)?);
        if let Err(error) = write() {
            tracing::warn!(
                "cannot write {}, so models will be tried again at each start: {error}",
                self.path.display()
            );
        }
    }
}

pub(super) fn is_quiet() -> bool {
    let others = OtherPrograms::watch();
    std::thread::sleep(GLANCE);
    !others.were_busy()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_failure_beside_other_programs_is_forgotten_and_only_when_they_rest() {
        let folder = tempfile::tempdir().unwrap();
        let load = || Verdicts::load(folder.path().join("verdicts.json"), String::new());
        let mut verdicts = load();
        verdicts.set("failed", Verdict::Failed(String::new()));
        verdicts.forget_crowded(|| panic!("a usual start must not wait"));
        verdicts.set("crowded", Verdict::Crowded(String::new()));
        verdicts.forget_crowded(|| false);
        assert!(load().get("crowded").is_some());
        verdicts.forget_crowded(|| true);
        assert!(load().get("crowded").is_none() && load().get("failed").is_some());
    }

    #[test]
    fn a_version_1_file_opens_whole() {
        let path =
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/v1/state/model-verdicts.json");
        let verdicts = Verdicts::load(path.into(), "2 threads, gpu false, ShortWindow".into());
        let refused = Some(Verdict::Refused("the hub refuses it".into()));
        assert_eq!(verdicts.get("qwen3-0.6b"), refused);
        assert_eq!(verdicts.get("smollm2-360m"), refused);
        assert_eq!(verdicts.get("whisper-base"), Some(Verdict::Passed));
    }
}
