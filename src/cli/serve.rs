//! `rowmatch serve`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Stop, print, tell};
use crate::serve::{Access, Error, Limits, Options, Server};

const TOKEN: &str = "ROWMATCH_TOKEN";

const EXAMPLES: &str = "\
Examples:
  rowmatch serve examples/credit/model.toml
  rowmatch serve rules --host 0.0.0.0 --token-file /run/secrets/token --audit decisions.jsonl";

/// Answer events over HTTP, and take up changes to the rules without stopping
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Model files, and folders that are searched for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The address to listen on
    #[arg(long, default_value_t = Options::default().host)]
    host: String,
    /// The port to listen on; 0 takes any that is free
    #[arg(long, default_value_t = Options::default().port)]
    port: u16,
    /// Append a line of JSON for each decision to this file, before it is answered
    #[arg(long, value_name = "FILE")]
    audit: Option<PathBuf>,
    /// Require the bearer token in this file [default: that in ROWMATCH_TOKEN, if it is set]
    #[arg(long, value_name = "FILE", help_heading = "Access")]
    token_file: Option<PathBuf>,
    /// Require no token, even on an address that other machines can reach
    #[arg(long, conflicts_with = "token_file", help_heading = "Access")]
    no_token: bool,
    /// Without a token, also answer to this name, beside localhost and IP addresses
    #[arg(long, value_name = "NAME", help_heading = "Access")]
    allow_host: Vec<String>,
    #[command(flatten)]
    bounds: Bounds,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct Bounds {
    /// The largest event in JSON, in bytes or with K, M or G
    #[arg(long, value_name = "SIZE", default_value_t = Limits::default().event_bytes)]
    #[arg(value_parser = size)]
    max_event: u64,
    /// The largest body of a batch
    #[arg(long, value_name = "SIZE", default_value_t = Limits::default().batch_bytes)]
    #[arg(value_parser = size)]
    max_batch: u64,
    /// The most requests in flight
    #[arg(long, value_name = "N", default_value_t = Limits::default().requests)]
    max_requests: NonZeroU32,
    /// The most batches and explanations that are worked on at once
    #[arg(long, value_name = "N", default_value_t = Limits::default().jobs)]
    max_jobs: NonZeroU32,
    /// The seconds that a request may take, and that a connection may stay idle
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().timeout.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    timeout: u64,
}

fn size(text: &str) -> Result<u64, String> {
    let (digits, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match &*unit.to_uppercase() {
        "" | "B" => Some(0),
        "K" | "KB" | "KIB" => Some(10),
        "M" | "MB" | "MIB" => Some(20),
        "G" | "GB" | "GIB" => Some(30),
        _ => None,
    };
    let bytes = digits
        .trim()
        .parse::<u64>()
        .ok()
        .zip(shift)
        .and_then(|(n, shift)| n.checked_mul(1 << shift));
    bytes.filter(|&bytes| bytes > 0).ok_or("write a size such as 4096, 512K or 64M".into())
}

fn access(token_file: Option<&Path>, no_token: bool) -> Result<Access, String> {
    let token = match (token_file, std::env::var_os(TOKEN)) {
        (Some(path), _) => std::fs::read_to_string(path)
            .map_err(|error| format!("cannot read the token in {}: {error}", path.display()))?,
        (None, Some(_)) if no_token => {
            return Err(format!("{TOKEN} is set, so leave out --no-token"));
        }
        (None, Some(token)) => token.to_string_lossy().into_owned(),
        (None, None) => return Ok(if no_token { Access::Open } else { Access::Local }),
    };
    Ok(Access::Token(token.trim_start_matches('\u{feff}').trim().to_owned()))
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let bounds = arguments.bounds;
    let options = Options {
        host: arguments.host,
        port: arguments.port,
        access: access(arguments.token_file.as_deref(), arguments.no_token)?,
        allowed_hosts: arguments.allow_host,
        audit: arguments.audit,
        limits: Limits {
            event_bytes: bounds.max_event,
            batch_bytes: bounds.max_batch,
            requests: bounds.max_requests,
            jobs: bounds.max_jobs,
            timeout: Duration::from_secs(bounds.timeout),
        },
    };
    let server = Server::bind(&arguments.paths, options, tell).map_err(|error| match error {
        Error::Exposed(_) => {
            format!("{error}; set {TOKEN}, give --token-file, or say --no-token to let anyone ask")
        }
        _ => error.to_string(),
    })?;
    print(format!("http://{}\n", server.address()))?;
    server.serve();
    Ok(())
}
