//! The signals that end the program.

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use riposte_core::Cancel;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub(super) struct Signals {
    stop: Cancel,
    conversing: Arc<AtomicBool>,
}

impl Signals {
    /// From now on a signal ends the process at once. That is safe while loading, as downloads
    /// resume and models land atomically.
    pub(super) fn watch() -> Result<Self> {
        // Away from a terminal, as under `nohup`, SIGHUP keeps whatever handling it inherited.
        let hang_up = std::io::stderr().is_terminal().then_some(SIGHUP);
        let mut signals =
            signal_hook::iterator::Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up))
                .context("cannot watch for signals")?;
        let (stop, conversing) = (Cancel::new(), Arc::new(AtomicBool::new(false)));
        let watcher = Self { stop: stop.clone(), conversing: conversing.clone() };
        let watch = move || {
            for signal in signals.forever() {
                if stop.is_cancelled() {
                    signal_hook::low_level::exit(128 + signal);
                } else if !conversing.load(Ordering::Acquire) {
                    signal_hook::low_level::exit(0);
                }
                stop.cancel();
            }
        };
        std::thread::Builder::new()
            .name("signals".into())
            .spawn(watch)
            .context("cannot start a thread")?;
        Ok(watcher)
    }

    /// From now on a first signal only sets this flag, so that output files are completed.
    pub(super) fn defer(&self) -> &Cancel {
        self.conversing.store(true, Ordering::Release);
        &self.stop
    }
}
