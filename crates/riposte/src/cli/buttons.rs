//! The talk button and the mute switch of `riposte run`: two signals, and the terminal's keys.

use std::io::IsTerminal;

use anyhow::{Context, Result};
use riposte_os::signals::{self, Signal};
use riposte_pipeline::Controls;
use riposte_server::MuteSwitch;

use crate::config::keys::Mode;

pub(super) struct Buttons(Box<dyn Iterator<Item = Signal> + Send>);

impl Buttons {
    /// From now on the two signals are kept, instead of ending the process.
    pub(super) fn watch() -> Result<Self> {
        let signals = signals::watch(&[Signal::USR1, Signal::USR2]);
        Ok(Self(Box::new(signals.context("cannot watch for signals")?)))
    }

    pub(super) fn attach(self, controls: &Controls, mute: &MuteSwitch, mode: Mode) -> Result<()> {
        if has_keys(mode) {
            let controls = controls.clone();
            let mute = mute.clone();
            spawn("keys", move || {
                for line in std::io::stdin().lines().map_while(Result::ok) {
                    if line.trim() == "m" { toggle(&mute) } else { tap(&controls) }
                }
            })?;
        }
        let controls = controls.clone();
        let mute = mute.clone();
        spawn("buttons", move || {
            for signal in self.0 {
                if signal == Signal::USR1 { tap(&controls) } else { toggle(&mute) }
            }
        })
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

fn toggle(mute: &MuteSwitch) {
    if let Err(error) = mute.set(!mute.is_muted()) {
        tracing::error!("{error}");
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    std::thread::Builder::new().name(name.into()).spawn(work).context("cannot start a thread")?;
    Ok(())
}
