//! The body of the reply to a batch.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use axum::body::{Bytes, HttpBody};
use hyper::body::Frame;
use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio::task::JoinHandle;

use super::Format;
use crate::serve::catalog::Entry;
use crate::serve::refusal::Refusal;

/// The way of the pieces from the job to the reply. The job waits if the client takes none.
pub fn channel() -> (Sender<Bytes>, Receiver<Bytes>) {
    mpsc::channel(4)
}

pub struct Reply {
    first: Option<Bytes>,
    later: Receiver<Bytes>,
    job: JoinHandle<Result<(), Refusal>>,
    format: Format,
    entry: Arc<Entry>,
    stage: Stage,
}

enum Stage {
    Sending,
    /// The job has failed, and the client may be told why.
    Told(Refusal),
    /// All that was sent has had its chance to leave.
    Flushed(Refusal),
    Ended,
}

impl Reply {
    /// Waits for the first piece, and fails if the job fails before that.
    pub async fn begin(
        mut later: Receiver<Bytes>,
        mut job: JoinHandle<Result<(), Refusal>>,
        format: Format,
        entry: Arc<Entry>,
    ) -> Result<Reply, Refusal> {
        let (first, mut stage) = (later.recv().await, Stage::Sending);
        if first.is_none() {
            (&mut job).await.map_err(|_| Refusal::internal())??;
            stage = Stage::Ended;
        }
        Ok(Reply { first, later, job, format, entry, stage })
    }
}

impl HttpBody for Reply {
    type Data = Bytes;
    /// It ends the connection without the last chunk, so that no client takes the reply for whole.
    type Error = Refusal;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Refusal>>> {
        let reply = self.get_mut();
        let data = |bytes| Poll::Ready(Some(Ok(Frame::data(bytes))));
        match &reply.stage {
            Stage::Sending => {}
            Stage::Told(refusal) => {
                reply.stage = Stage::Flushed(refusal.clone());
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            Stage::Flushed(refusal) => return Poll::Ready(Some(Err(refusal.clone()))),
            Stage::Ended => return Poll::Ready(None),
        }
        if let Some(piece) = reply.first.take() {
            return data(piece);
        } else if let Some(piece) = ready!(reply.later.poll_recv(context)) {
            return data(piece);
        }
        match ready!(Pin::new(&mut reply.job).poll(context))
            .unwrap_or_else(|_| Err(Refusal::internal()))
        {
            Ok(()) => {
                reply.stage = Stage::Ended;
                Poll::Ready(None)
            }
            Err(refusal) => {
                let why =
                    if reply.format == Format::Lines { refusal.line() } else { String::new() };
                reply.stage = Stage::Told(refusal);
                data(why.into())
            }
        }
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        if !matches!(self.stage, Stage::Ended) {
            self.entry.meter.note_broken_reply();
        }
    }
}
