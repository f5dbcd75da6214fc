//! Calls into a driver, each on a thread of its own, as any of them may never return.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

/// The threads of one device. Clones count them together.
#[derive(Clone)]
pub(in crate::device) struct DriverThreads {
    running: Arc<(Mutex<usize>, Condvar)>,
    /// Wakes the supervisor. When it is full, it has been woken already.
    waker: SyncSender<()>,
}

impl DriverThreads {
    pub fn new() -> (Self, Receiver<()>) {
        let (waker, woken) = sync_channel(1);
        (Self { running: Arc::default(), waker }, woken)
    }

    pub fn wake_supervisor(&self) {
        _ = self.waker.try_send(());
    }

    /// Starts `work`. If it panics or gets no thread, the channel closes with no result.
    pub fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Receiver<T> {
        let (done, result) = sync_channel(1);
        *self.count() += 1;
        let counted = Counted(self.clone());
        _ = thread::Builder::new().name("device-driver".into()).spawn(move || {
            let _counted = counted;
            let done = done;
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

struct Counted(DriverThreads);

impl Drop for Counted {
    fn drop(&mut self) {
        *self.0.count() -= 1;
        self.0.running.1.notify_all();
        self.0.wake_supervisor();
    }
}
