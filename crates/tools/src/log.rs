//! Logging from a thread whose other logs are shut off.

use tracing::Dispatch;
use tracing::dispatcher::{self, DefaultGuard};

/// The subscriber of whoever opened the toolbox. The MCP library logs whole messages, which hold
/// users' words, so its thread has none, and our own lines go through this.
#[derive(Clone)]
pub(crate) struct Log(Dispatch);

impl Log {
    pub fn current() -> Self {
        Self(dispatcher::get_default(Dispatch::clone))
    }

    /// Drops all else that this thread logs, while the guard lives.
    pub fn silence_others() -> DefaultGuard {
        dispatcher::set_default(&Dispatch::none())
    }

    pub fn warn(&self, line: &str) {
        dispatcher::with_default(&self.0, || tracing::warn!("{line}"));
    }

    pub fn info(&self, line: &str) {
        dispatcher::with_default(&self.0, || tracing::info!("{line}"));
    }
}
