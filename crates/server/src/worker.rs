//! A thread with an async runtime of its own, so that a busy port cannot hold up the socket.

use std::io;
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::sync::oneshot;

/// For the last events to reach their subscribers.
const PARTING: Duration = Duration::from_millis(50);

/// Stops when dropped, closing every connection.
pub(crate) struct Worker(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl Worker {
    /// `prepare` runs inside the runtime, where sockets are registered, and gives the work.
    pub(crate) fn start<F: Future<Output = ()> + Send + 'static>(
        name: &str,
        prepare: impl FnOnce() -> io::Result<F>,
    ) -> io::Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().thread_name(name).build()?;
        let work = {
            let _inside = runtime.enter();
            prepare()?
        };
        let (stop, stopped) = oneshot::channel::<()>();
        let thread = std::thread::Builder::new().name(name.into()).spawn(move || {
            runtime.spawn(work);
            runtime.block_on(async {
                _ = stopped.await;
                tokio::time::sleep(PARTING).await;
            });
            runtime.shutdown_background();
        })?;
        Ok(Self(Some((stop, thread))))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            drop(thread.join());
        }
    }
}

/// After a failed `accept`, which a shortage of file descriptors would repeat without end.
pub(crate) async fn pause_after(error: io::Error) {
    tracing::debug!("cannot accept a connection: {error}");
    tokio::time::sleep(Duration::from_millis(100)).await;
}
