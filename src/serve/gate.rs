//! Who may ask.

use std::net::{IpAddr, SocketAddr};

use axum::http::{HeaderMap, header};

use super::refusal::{Cause, Refusal};
use super::{Access, Error};
use crate::access;

pub struct Gate {
    token: Option<String>,
    allowed_hosts: Vec<String>,
}

impl Gate {
    /// The gate of a server that is to listen at `address`.
    pub fn new(
        address: SocketAddr,
        access: Access,
        allowed_hosts: Vec<String>,
    ) -> Result<Gate, Error> {
        let token = match access {
            Access::Local if !address.ip().to_canonical().is_loopback() => {
                return Err(Error::Exposed(address));
            }
            Access::Local | Access::Open => None,
            Access::Token(token) if token.is_empty() => {
                return Err("the token is empty".to_owned().into());
            }
            Access::Token(token) if !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return Err("the token must be one word of visible ASCII characters"
                    .to_owned()
                    .into());
            }
            Access::Token(token) => Some(token),
        };
        if let Some(name) = allowed_hosts.iter().find(|name| name.contains([':', '/', '*'])) {
            return Err(format!(
                "the allowed host `{name}` must be a name alone, such as rules.internal"
            )
            .into());
        }
        Ok(Gate { token, allowed_hosts })
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    /// A probe of the server's health needs no token.
    pub fn admit(&self, headers: &HeaderMap, is_probe: bool) -> Result<(), Refusal> {
        if access::is_from_foreign_page(headers) {
            return Err(Cause::Forbidden.because("pages of other sites may not call this server"));
        }
        match &self.token {
            Some(token)
                if is_probe || bearer(headers).is_some_and(|it| access::is_token(it, token)) =>
            {
                Ok(())
            }
            Some(_) => {
                Err(Cause::NoToken
                    .because("send the server's token as `Authorization: Bearer TOKEN`"))
            }
            // A browser always names the host, and a load balancer's probe may not.
            None if !headers.contains_key(header::HOST) => Ok(()),
            None if access::host(headers).is_some_and(|host| self.answers_to(host.host())) => {
                Ok(())
            }
            None => Err(Cause::Forbidden.because(
                "without a token, the server answers only to localhost, to IP addresses \
                 and to the names that --allow-host gives",
            )),
        }
    }

    /// Whoever owns any other name could make it resolve to this machine, for a page of theirs.
    fn answers_to(&self, host: &str) -> bool {
        let mut names = self.allowed_hosts.iter().map(String::as_str).chain(["localhost"]);
        host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || names.any(|name| name.eq_ignore_ascii_case(host))
    }
}

fn bearer(headers: &HeaderMap) -> Option<&[u8]> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.as_bytes().split_at_checked(7)?;
    scheme.eq_ignore_ascii_case(b"bearer ").then_some(token.trim_ascii())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_address_needs_a_token_or_plain_consent() {
        let opens =
            |address: &str, access| Gate::new(address.parse().unwrap(), access, Vec::new()).is_ok();
        for address in ["127.0.0.1:80", "127.1.2.3:80", "[::1]:80", "[::ffff:127.0.0.1]:80"] {
            assert!(opens(address, Access::Local), "{address}");
        }
        for address in ["0.0.0.0:80", "[::]:80", "192.0.2.1:80"] {
            assert!(!opens(address, Access::Local) && !opens(address, Access::Token("".into())));
            assert!(opens(address, Access::Open) && opens(address, Access::Token("secret".into())));
        }
    }
}
