//! How the assistant stands: what it is doing, and what is wrong with it.

use std::time::Duration;

use riposte_audio::Health;
use riposte_conversation::Activity;
use serde_json::{Value, json};

use crate::{Role, ServerState};

/// The conversation takes a step ten times a second.
const STALLED: Duration = Duration::from_secs(5);
/// The longest true step is a large Whisper's encoder on a small CPU.
const HUNG: Duration = Duration::from_secs(60);
/// A restart needs the models' memory twice over, so a new process may succeed where these did not.
const FAILED_RESTARTS: u64 = 3;

const SPEAKER_LOST: &str = "no audio is reaching the speaker";

/// What health is judged from.
#[derive(Clone, Copy, Debug, Default)]
struct HealthChecks {
    microphone_lost: bool,
    speaker_lost: bool,
    since_conversation_stepped: Duration,
    in_engine_step: Duration,
    failed_restarts: u64,
}

impl HealthChecks {
    fn problems(self) -> Vec<String> {
        let mut problems = Vec::new();
        if self.microphone_lost {
            problems.push("no audio is coming from the microphone".into());
        }
        if self.speaker_lost {
            problems.push(SPEAKER_LOST.into());
        }
        if self.since_conversation_stepped > STALLED {
            let seconds = self.since_conversation_stepped.as_secs();
            problems.push(format!("the conversation has stood still for {seconds} s"));
        }
        if self.in_engine_step > HUNG {
            let seconds = self.in_engine_step.as_secs();
            problems.push(format!("a model has been in one step for {seconds} s"));
        }
        if self.failed_restarts >= FAILED_RESTARTS {
            problems.push("a model has failed, and cannot be loaded afresh".into());
        }
        problems
    }
}

fn is_lost(device: &Option<Health>) -> bool {
    device.as_ref().is_some_and(|health| !health.is_flowing())
}

impl ServerState {
    /// Empty when it is healthy.
    pub fn problems(&self) -> Vec<String> {
        let stepped = self.handles.device.status().alive.unwrap_or(self.opened);
        let load = self.handles.clients.load();
        let checks = HealthChecks {
            microphone_lost: is_lost(&self.handles.microphone),
            speaker_lost: is_lost(&self.handles.speaker),
            since_conversation_stepped: stepped.elapsed(),
            in_engine_step: load.step,
            failed_restarts: load.failed_restarts,
        };
        checks.problems()
    }

    /// Why a reply that has just ended cannot have been heard to its end.
    pub(crate) fn unheard(&self) -> Option<String> {
        is_lost(&self.handles.speaker)
            .then(|| format!("it was cut short, as {SPEAKER_LOST}: `riposte doctor` says why"))
    }

    pub(crate) fn status(&self, role: Role) -> Value {
        let status = self.handles.device.status();
        let is_muted = self.handles.controls.is_muted();
        let is_deaf = is_lost(&self.handles.microphone);
        let state = match status.activity {
            Activity::Speaking => "speaking",
            Activity::Thinking => "thinking",
            _ if is_muted => "muted",
            _ if is_deaf => "no_microphone",
            Activity::Hearing => "hearing",
            Activity::Listening => "listening",
            Activity::Asleep => "asleep",
        };
        let level = status.level.filter(|_| !is_muted && !is_deaf);
        let mut message = json!({
            "type": "status",
            "state": state,
            "muted": is_muted,
            "level_db": level.map(|level| (f64::from(level) * 10.0).round() / 10.0),
            "language": self.language(),
            "timers": self.handles.daemon.timers(),
        });
        if role == Role::Owner {
            message["queue"] = self.queue();
        }
        message
    }

    fn queue(&self) -> Value {
        let load = self.handles.clients.load();
        let limits = self.handles.clients.limits();
        json!({
            "clients": load.clients,
            "max_clients": limits.clients,
            "depth": load.depth,
            "max_depth": limits.depth,
            "wait_ms": load.wait.as_millis() as u64,
            "max_wait_ms": limits.wait.as_millis() as u64,
            "served": load.served,
            "refused": load.refused,
            "stale": load.stale,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_is_named_and_a_slow_step_is_none() {
        let well = HealthChecks {
            in_engine_step: HUNG / 2,
            failed_restarts: 2,
            ..HealthChecks::default()
        };
        assert!(well.problems().is_empty());
        for (checks, word) in [
            (HealthChecks { microphone_lost: true, ..well }, "microphone"),
            (HealthChecks { speaker_lost: true, ..well }, "speaker"),
            (HealthChecks { since_conversation_stepped: 2 * STALLED, ..well }, "still for 10 s"),
            (HealthChecks { in_engine_step: 2 * HUNG, ..well }, "one step for 120 s"),
            (HealthChecks { failed_restarts: 3, ..well }, "cannot be loaded afresh"),
        ] {
            let problems = checks.problems();
            assert!(problems.len() == 1 && problems[0].contains(word), "{problems:?}");
        }
    }
}
