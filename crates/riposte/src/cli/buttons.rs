//! The talk button and the mute switch of `riposte run`: two signals, and the terminal's keys.

use std::io::IsTerminal;

use anyhow::{Context, Result};
use riposte_pipeline::Controls;
use signal_hook::consts::{SIGUSR1, SIGUSR2};
use signal_hook::iterator::Signals;

use crate::config::keys::Mode;

pub(super) struct Buttons(Signals);

impl Buttons {
    /// From now on the two signals are kept, instead of ending the process.
    pub(super) fn watch() -> Result<Self> {
        Signals::new([SIGUSR1, SIGUSR2]).map(Self).context("cannot watch for signals")
    }

    pub(super) fn attach(mut self, controls: &Controls, mode: Mode) -> Result<()> {
        let by_signal = controls.clone();
        spawn("buttons", move || {
            for signal in self.0.forever() {
                if signal == SIGUSR1 { tap(&by_signal) } else { toggle_mute(&by_signal) }
            }
        })?;
        if has_keys(mode) {
            let by_key = controls.clone();
            spawn("keys", move || {
                for line in std::io::stdin().lines().map_while(Result::ok) {
                    if line.trim() == "m" { toggle_mute(&by_key) } else { tap(&by_key) }
                }
            })?;
        }
        Ok(())
    }
}

/// Reading a terminal stops a program that is in its background, so only the modes that are no use
/// without keys do so.
pub(super) fn has_keys(mode: Mode) -> bool {
    matches!(mode, Mode::PushToTalk | Mode::Muted) && std::io::stdin().is_terminal()
}

fn tap(controls: &Controls) {
    controls.press();
    controls.release();
}

fn toggle_mute(controls: &Controls) {
    controls.set_muted(!controls.is_muted());
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    std::thread::Builder::new().name(name.into()).spawn(work).context("cannot start a thread")?;
    Ok(())
}
