//! Ends a daemon that is stuck, and tells systemd how one that is not is doing.

mod notifier;

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result};
use riposte_core::Cancel;

use crate::Assistant;
pub(super) use notifier::{Notifier, selector};

const TICK: Duration = Duration::from_millis(250);
/// Far beyond the longest true step, which is a large Whisper's encoder on a Raspberry Pi.
const HUNG: Duration = Duration::from_secs(300);
/// With a tick to notice the signal and one for the last words, this makes under 3 s.
const TIME_TO_STOP: Duration = Duration::from_secs(2);

/// From now on a hang ends the process, and so does a `stop` that is not obeyed. Native code
/// cannot be interrupted, so there is nothing gentler to do.
pub(super) fn guard(stop: &Cancel, assistant: &Assistant) -> Result<()> {
    let stop = stop.clone();
    let clients = assistant.clients();
    let device = assistant.device();
    let watch = move || {
        let mut engines = HangDetector::default();
        let mut conversation = HangDetector::default();
        while !stop.is_cancelled() {
            std::thread::sleep(TICK);
            let stepped = device.status().alive.map(|at| at.elapsed());
            if engines.is_a_hang(clients.load().step) {
                end(1, hang("a model"));
            } else if conversation.is_a_hang(stepped.unwrap_or_default()) {
                end(1, hang("the conversation"));
            }
        }
        std::thread::sleep(TIME_TO_STOP);
        end(0, "stopping without waiting for a thread that is still busy".into());
    };
    let thread = std::thread::Builder::new().name("watchdog".into()).spawn(watch);
    thread.map(drop).context("cannot start a thread")
}

/// How much of a wait has been watched. Time for which the whole process was stopped, as by
/// Ctrl-Z, is on the clock but is no hang.
#[derive(Default)]
struct HangDetector(Duration);

impl HangDetector {
    /// Called at each tick, with how long the present step has lasted.
    fn is_a_hang(&mut self, step: Duration) -> bool {
        self.0 = step.min(self.0 + TICK);
        self.0 >= HUNG
    }
}

fn hang(what: &str) -> String {
    format!(
        "{what} has been stuck for {} s, so Riposte is ending; start it again, as a service does by \
         itself. If this repeats, run `riposte doctor` and choose a smaller profile",
        HUNG.as_secs()
    )
}

/// Runs no destructor, and does not wait long for stderr, which may be what is stuck.
fn end(status: i32, message: String) -> ! {
    let say = move || drop(writeln!(std::io::stderr(), "riposte: {message}"));
    drop(std::thread::Builder::new().spawn(say));
    std::thread::sleep(TICK);
    riposte_os::process::exit_at_once(status)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tick at which steps of these lengths are taken for a hang.
    fn hang_at(mut steps: impl Iterator<Item = Duration>) -> Option<usize> {
        let mut detector = HangDetector::default();
        steps.position(|step| detector.is_a_hang(step))
    }

    #[test]
    fn only_one_step_that_is_watched_for_the_whole_limit_is_a_hang() {
        assert_eq!(hang_at((0..5000).map(|tick| TICK * tick)), Some(1200));
        assert_eq!(hang_at((0..5000).map(|tick| TICK * (tick % 1100))), None);
        assert_eq!(hang_at([TICK, HUNG * 100, HUNG * 100 + TICK, TICK].into_iter()), None);
    }
}
