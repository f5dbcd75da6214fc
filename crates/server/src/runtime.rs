//! A thread with an async runtime of its own, so that a busy port cannot hold up the socket.

use std::io;
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::sync::oneshot;

/// For the last events to reach their subscribers.
const FLUSH_TIME: Duration = Duration::from_millis(50);

/// Stops when dropped, closing every connection.
pub(crate) struct RuntimeThread(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl RuntimeThread {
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
                tokio::time::sleep(FLUSH_TIME).await;
            });
            runtime.shutdown_background();
        })?;
        Ok(Self(Some((stop, thread))))
    }
}

impl Drop for RuntimeThread {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            drop(thread.join());
        }
    }
}

/// After a failed `accept`, which a shortage of file descriptors would repeat without end.
pub(crate) async fn back_off(error: io::Error) {
    tracing::debug!("cannot accept a connection: {error}");
    tokio::time::sleep(Duration::from_millis(100)).await;
}
