//! What the system says to the process.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

/// The signals that ask the process to stop.
pub struct Signals {
    #[cfg(unix)]
    stops: [Signal; 2],
}

#[cfg(unix)]
impl Signals {
    pub fn new() -> io::Result<Signals> {
        // Once this is caught, a limit on the size of the audit file fails a write like a full disk.
        drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
        Ok(Signals { stops: [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?] })
    }

    pub async fn stop(&mut self) {
        let [terminate, interrupt] = &mut self.stops;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

#[cfg(not(unix))]
impl Signals {
    pub fn new() -> io::Result<Signals> {
        Ok(Signals {})
    }

    pub async fn stop(&mut self) {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}
