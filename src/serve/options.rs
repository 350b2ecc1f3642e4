//! How a server is set up.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

/// The options of `rowmatch serve`, with the same defaults.
#[derive(Clone)]
pub struct Options {
    /// The address to listen on, or a name of it.
    pub host: String,
    /// The port, or 0 for any that is free.
    pub port: u16,
    /// Who may ask.
    pub access: Access,
    /// The names that a server without a token answers to, beside `localhost` and IP addresses.
    pub allowed_hosts: Vec<String>,
    /// The file that gets a line for each decision.
    pub audit: Option<PathBuf>,
    /// What is refused.
    pub limits: Limits,
}

/// Who may ask a server.
#[derive(Clone)]
pub enum Access {
    /// Programs on this machine. It listens only on a loopback address.
    Local,
    /// Whoever has this bearer token.
    Token(String),
    /// Whoever can reach it.
    Open,
}

/// How much a server takes on.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The size of an event in JSON.
    pub event_bytes: u64,
    /// The size of the body of a batch.
    pub batch_bytes: u64,
    /// How many requests are in flight.
    pub requests: NonZeroU32,
    /// How many batches, explanations and large events are worked on at once.
    pub jobs: NonZeroU32,
    /// How long a request takes, and how long a connection waits for the next.
    pub timeout: Duration,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            host: "127.0.0.1".into(),
            port: 8080,
            access: Access::Local,
            allowed_hosts: Vec::new(),
            audit: None,
            limits: Limits::default(),
        }
    }
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            event_bytes: 1 << 20,
            batch_bytes: 256 << 20,
            requests: const { NonZeroU32::new(1024).unwrap() },
            jobs: const { NonZeroU32::new(8).unwrap() },
            timeout: Duration::from_secs(30),
        }
    }
}
