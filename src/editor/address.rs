//! Where the editor of a model listens, such that a page finds it again after a restart.
//!
//! Each run has a new token, since anyone may take the port in between and hear the old one. The
//! token follows from the model's *key*, which only this user's pages are told, and from a random
//! number of the run, which anyone may know. So a page that was open can work it out.

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{env, fs};

use sha2::{Digest, Sha256};

use crate::access;

/// Below those that systems hand out for outgoing connections.
const USUAL_PORTS: Range<u16> = 20_000..32_000;

pub struct Address {
    pub port: u16,
    pub key: String,
    pub run: String,
    /// The first part of every path.
    pub token: String,
}

impl Address {
    /// Listens on `port`. If that is 0, it takes the model's usual port, or else any that is free.
    pub fn bind(model: &Path, port: u16) -> io::Result<(Address, TcpListener)> {
        // Without a place for the secret, all works but a restart.
        let secret = secret_of_user().or_else(|_| random())?;
        let key = digest(&format!("{secret} {}", model.display()));
        let number = u16::from_str_radix(&digest(&key)[..4], 16).expect("a digest is hexadecimal");
        let listen = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match port {
            0 => {
                listen(USUAL_PORTS.start + number % USUAL_PORTS.len() as u16).or_else(|_| listen(0))
            }
            _ => listen(port),
        };
        let listener = listener.map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen on port {port}: {error}"))
        })?;
        let (port, run) = (listener.local_addr()?.port(), random()?);
        let token = digest(&format!("{key} {port} {run}"));
        Ok((Address { port, key, run, token }, listener))
    }
}

fn random() -> io::Result<String> {
    Ok(format!("{:032x}", access::random()?))
}

/// The first half of a SHA-256.
fn digest(text: &str) -> String {
    Sha256::digest(text)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// It is made on first use, in a file that only this user can read.
fn secret_of_user() -> io::Result<String> {
    let stated = ["XDG_STATE_HOME", "LOCALAPPDATA"].into_iter().filter_map(env::var_os);
    let state = stated.map(PathBuf::from).find(|path| path.is_absolute());
    let state = state.or_else(|| Some(env::home_dir()?.join(".local/state")));
    let folder = state.ok_or(io::ErrorKind::NotFound)?.join("rowmatch");
    let path = folder.join("editor-secret");
    if !path.exists() {
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(random()?.as_bytes())?;
        // If another editor was quicker, its secret is as good.
        _ = file.persist_noclobber(&path);
    }
    let secret = fs::read_to_string(path)?;
    if secret.len() < 32 { Err(io::ErrorKind::InvalidData.into()) } else { Ok(secret) }
}
