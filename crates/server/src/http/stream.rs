//! A connection that holds its slot until it closes, even as a WebSocket, and that gives up on a
//! peer that has stopped reading or sending.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::Body;
use futures_util::{StreamExt, stream};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Instant, Sleep, sleep, timeout_at};

use super::connections::Slot;

const WRITE_TIMEOUT: Duration = Duration::from_secs(30);
const BODY_TIMEOUT: Duration = Duration::from_secs(120);
const LINGER: Duration = Duration::from_secs(5);

pub(super) struct TimedStream {
    stream: TcpStream,
    slot: Arc<Slot>,
    /// Runs while a write cannot go on.
    blocked: Option<Pin<Box<Sleep>>>,
    /// Runs once our half has been closed.
    lingering: Option<Pin<Box<Sleep>>>,
}

impl TimedStream {
    pub(super) fn new(stream: TcpStream, slot: Arc<Slot>) -> Self {
        // Or a reply's first audio could wait 40 ms for an acknowledgement.
        drop(stream.set_nodelay(true));
        Self { stream, slot, blocked: None, lingering: None }
    }
}

impl AsyncRead for TimedStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.slot.wake_when_closed(context.waker());
        if self.slot.is_closed() {
            return Poll::Ready(Err(ErrorKind::ConnectionAborted.into()));
        }
        Pin::new(&mut self.stream).poll_read(context, into)
    }
}

impl AsyncWrite for TimedStream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        if self.slot.is_closed() {
            return Poll::Ready(Err(ErrorKind::ConnectionAborted.into()));
        }
        let written = Pin::new(&mut self.stream).poll_write(context, bytes);
        if written.is_ready() {
            self.blocked = None;
            return written;
        }
        let blocked = self.blocked.get_or_insert_with(|| Box::pin(sleep(WRITE_TIMEOUT)));
        ready!(blocked.as_mut().poll(context));
        Poll::Ready(Err(ErrorKind::TimedOut.into()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    /// Closing with an upload unread would reset the connection, and its sender would never see why
    /// it was refused. So the rest is read and thrown away, for a while.
    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.lingering.is_none() {
            ready!(Pin::new(&mut self.stream).poll_shutdown(context))?;
        }
        let lingering = self.lingering.get_or_insert_with(|| Box::pin(sleep(LINGER)));
        if lingering.as_mut().poll(context).is_pending() {
            let mut bytes = [0; 16 * 1024];
            loop {
                let mut unread = ReadBuf::new(&mut bytes);
                ready!(self.as_mut().poll_read(context, &mut unread))?;
                if unread.filled().is_empty() {
                    break;
                }
            }
        }
        Poll::Ready(Ok(()))
    }
}

/// `body`, which fails if it has not all come in time.
pub(super) fn with_deadline(body: Body) -> Body {
    let deadline = Instant::now() + BODY_TIMEOUT;
    let chunks = stream::try_unfold(body.into_data_stream(), move |mut rest| async move {
        let late = |_| axum::Error::new(format!("it took over {} s", BODY_TIMEOUT.as_secs()));
        let chunk = timeout_at(deadline, rest.next()).await.map_err(late)?.transpose()?;
        Ok::<_, axum::Error>(chunk.map(|chunk| (chunk, rest)))
    });
    Body::from_stream(chunks)
}
