//! Taking connections, closing those that stall, and draining them at the end.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{self, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::routes::Routes;
use super::signals::Signals;
use super::site::Site;

/// The most bytes of a request's line and headers.
const HEAD_BYTES: usize = 64 << 10;
/// How much longer than the limit a request is left, so that it can be told that it took too long.
const GRACE: Duration = Duration::from_secs(1);
/// How long a client may go on sending after the last reply.
const LINGER: Duration = Duration::from_secs(5);
/// How long to wait if the system has no more connections to give.
const PAUSE: Duration = Duration::from_millis(100);

/// Serves until a signal says to stop, and then until all is done or a second one comes.
pub async fn accept(listener: TcpListener, site: Arc<Site>, mut signals: Signals) {
    let routes = Routes::new(site.clone());
    let (drain, _) = watch::channel(());
    let mut is_failing = false;
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = signals.stop() => break,
        };
        let was_failing = std::mem::replace(&mut is_failing, accepted.is_err());
        match accepted {
            Ok((stream, _)) => {
                _ = tokio::spawn(attend(
                    stream,
                    routes.clone(),
                    site.limits.timeout,
                    drain.subscribe(),
                ));
            }
            Err(_) if was_failing => sleep(PAUSE).await,
            Err(error) => site.log.tell(&format!("cannot take a connection: {error}")),
        }
    }
    drop(listener);
    drain.send_replace(());
    site.log.tell("stopping, once the requests that are under way are done");
    let done = async { (drain.closed().await, site.finish_jobs().await) };
    tokio::select! {
        _ = timeout(site.limits.timeout + GRACE, done) => {}
        () = signals.stop() => {}
    }
}

async fn attend(
    mut stream: TcpStream,
    routes: Routes,
    limit: Duration,
    mut drain: watch::Receiver<()>,
) {
    let _ = stream.set_nodelay(true);
    let deadline = Deadline(Mutex::new(Instant::now() + limit));
    let service = service_fn(|request| async {
        let start = Instant::now();
        deadline.set(start + limit + GRACE);
        let (response, end) = routes.respond(request, start).await;
        deadline.set(end + limit + GRACE);
        Ok::<_, Infallible>(response)
    });
    let mut builder = http1::Builder::new();
    // Some clients close their side once they have sent the request.
    builder.max_buf_size(HEAD_BYTES).half_close(true);
    // Most replies are small, and quicker to copy behind their headers than to write beside them.
    builder.writev(false);
    let conversation = async {
        let mut connection = pin!(builder.serve_connection(TokioIo::new(&mut stream), service));
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            _ = drain.changed() => connection.as_mut().graceful_shutdown(),
        }
        let _ = connection.await;
    };
    tokio::select! {
        biased;
        () = conversation => {}
        () = deadline.passed() => return,
    }
    drop(drain);
    // To close with a body unread resets the connection, and the client would lose the refusal.
    let _ = stream.shutdown().await;
    let _ = timeout(LINGER, io::copy(&mut stream, &mut io::sink())).await;
}

/// When a connection is closed. Putting it off touches no timer, as each request does that twice.
struct Deadline(Mutex<Instant>);

impl Deadline {
    fn set(&self, time: Instant) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = time;
    }

    fn get(&self) -> Instant {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn passed(&self) {
        while self.get() > Instant::now() {
            sleep_until(self.get()).await;
        }
    }
}
