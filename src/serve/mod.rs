//! A decision service over HTTP. This is what `rowmatch serve` does.
//!
//! ```no_run
//! use rowmatch::serve::{Options, Server};
//!
//! let server = Server::bind(&["rules".into()], Options::default(), |line| eprintln!("{line}"))?;
//! println!("listening on {}", server.address());
//! server.serve();
//! # Ok::<(), rowmatch::serve::Error>(())
//! ```
//!
//! A small event is decided on the thread that has read it. All that may take long is a *job*,
//! which has a thread of its own.

mod audit;
mod batch;
mod call;
mod catalog;
mod connection;
mod describe;
mod find;
mod gate;
mod log;
mod metrics;
mod openapi;
mod options;
mod outcome;
mod refusal;
mod routes;
mod signals;
mod site;
mod version;

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;

use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;

pub use options::{Access, Limits, Options};

use audit::Audit;
use catalog::Keeper;
use gate::Gate;
use log::Log;
use signals::Signals;
use site::Site;

/// Why a server cannot start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address is not for [`Access::Local`].
    #[error("other machines could reach {0}, so it needs a token")]
    Exposed(SocketAddr),
    /// A model, an option or a file is invalid, or the system refuses something.
    #[error("{0}")]
    Invalid(String),
}

impl From<String> for Error {
    fn from(why: String) -> Error {
        Error::Invalid(why)
    }
}

/// A server that has loaded its models and listens.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    site: Arc<Site>,
    keeper: Keeper,
    signals: Signals,
    runtime: Runtime,
}

impl Server {
    /// Loads the models at `paths`, which are files or folders, and listens. `log` gets each line
    /// of the log. From now on, SIGTERM and SIGINT no longer end the process.
    pub fn bind(
        paths: &[PathBuf],
        options: Options,
        log: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Server, Error> {
        let Options { host, port, access, allowed_hosts, audit, limits } = options;
        let cannot_listen = |error| format!("cannot listen on port {port} of {host}: {error}");
        let cannot_start = |error: io::Error| format!("cannot start the server: {error}");
        let address = resolve(&host, port).map_err(cannot_listen)?;
        let gate = Gate::new(address, access, allowed_hosts)?;
        let log = Log(Arc::new(log));
        let keeper = Keeper::open(paths, log.clone())?;
        let audit = audit
            .map(|path| Audit::open(path, &keeper.catalog().files(), log.clone()))
            .transpose()?;
        let site = Site::new(keeper.catalog(), gate, audit, limits, log).map_err(cannot_start)?;
        let runtime = Runtime::new().map_err(cannot_start)?;
        let _within = runtime.enter();
        let listener = listen(address).map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let signals = Signals::new().map_err(cannot_start)?;
        Ok(Server { listener, address, site: site.into(), keeper, signals, runtime })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until SIGTERM or SIGINT, and then finishes the requests that are under way.
    pub fn serve(self) {
        let Server { listener, site, keeper, signals, runtime, .. } = self;
        let (serving, is_serving) = std::sync::mpsc::channel();
        runtime.spawn_blocking(move || keeper.follow(&is_serving));
        runtime.block_on(connection::accept(listener, site, signals));
        drop(serving);
        runtime.shutdown_background();
    }
}

/// The first address of `host`. Clients differ in which they try for `localhost`, but all try IPv4.
fn resolve(host: &str, port: u16) -> io::Result<SocketAddr> {
    let addresses = (host.trim_matches(['[', ']']), port).to_socket_addrs()?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or(io::Error::other("it has no address"))
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(4096)
}
