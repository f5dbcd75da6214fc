//! Calls into a driver, each on a thread of its own, as any of them may never return.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

/// The errands of one device. Clones count them together.
#[derive(Clone)]
pub(in crate::device) struct Errands {
    running: Arc<(Mutex<usize>, Condvar)>,
    /// Wakes the keeper. When it is full, it has been rung already.
    bell: SyncSender<()>,
}

impl Errands {
    pub fn new() -> (Self, Receiver<()>) {
        let (bell, rung) = sync_channel(1);
        (Self { running: Arc::default(), bell }, rung)
    }

    pub fn ring(&self) {
        _ = self.bell.try_send(());
    }

    /// Starts `work`. If it panics or gets no thread, the channel closes with no result.
    pub fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Receiver<T> {
        let (done, result) = sync_channel(1);
        *self.count() += 1;
        let counted = Counted(self.clone());
        _ = thread::Builder::new().name("device-errand".into()).spawn(move || {
            let (_counted, done) = (counted, done);
            _ = done.send(work());
        });
        result
    }

    pub fn running(&self) -> usize {
        *self.count()
    }

    /// Waits until no more than `left` are running, or for `timeout`.
    pub fn wait_for(&self, left: usize, timeout: Duration) {
        drop(self.running.1.wait_timeout_while(self.count(), timeout, |count| *count > left));
    }

    fn count(&self) -> MutexGuard<'_, usize> {
        self.running.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Counted(Errands);

impl Drop for Counted {
    fn drop(&mut self) {
        *self.0.count() -= 1;
        self.0.running.1.notify_all();
        self.0.ring();
    }
}
