//! What the editor and the server both ask of a request: who it is for, and who has sent it.

use std::io;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};

/// The name and port that a request was sent to. That gives away a foreign name which has been
/// made to resolve to this machine.
pub fn host(headers: &HeaderMap) -> Option<Authority> {
    let host = headers.get(header::HOST)?.as_bytes();
    Authority::try_from(host).ok().filter(|_| !host.contains(&b'@'))
}

/// Whether a browser has sent it for a page of another site.
pub fn is_from_foreign_page(headers: &HeaderMap) -> bool {
    headers.get(header::ORIGIN).is_some_and(|origin| {
        let site = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
        site.zip(headers.get(header::HOST)).is_none_or(|((_, site), host)| host != site)
    })
}

/// Whether `given` is the `token`. Every byte is compared, so that the time taken tells nothing of it.
pub fn is_token(given: &[u8], token: &str) -> bool {
    let difference = given.iter().zip(token.bytes()).fold(0, |all, (a, b)| all | (a ^ b));
    (difference == 0) & (given.len() == token.len())
}

/// A number that nobody can guess.
pub fn random() -> io::Result<u128> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(u128::from_le_bytes(bytes))
}
