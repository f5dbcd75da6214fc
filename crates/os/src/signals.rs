//! Signals sent to this process.

use std::io;

pub use rustix::process::Signal;

/// From now on `signals` are queued, and no longer end the process. The iterator waits for each.
pub fn watch(signals: &[Signal]) -> io::Result<impl Iterator<Item = Signal> + Send + use<>> {
    let mut queue = signal_hook::iterator::Signals::new(signals.iter().map(|it| it.as_raw()))?;
    Ok(std::iter::from_fn(move || queue.forever().find_map(Signal::from_named_raw)))
}
