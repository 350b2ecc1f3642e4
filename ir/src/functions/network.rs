//! Functions of IP addresses.

use super::Definition;
use super::native::native;
use crate::{Fault, Ip, Kind, Network, Value};

pub(super) fn definitions() -> Vec<Definition> {
    define! { cx;
        fails "inNetwork"(address: Ip, text: &str) -> bool = {
            let Network { first, last } = network(text)?;
            (first..=last).contains(&address)
        };
        fails "read address"(text: &str) -> Ip = read_address(text)?;
        fails "first address"(text: &str) -> Ip = network(text)?.first;
        fails "last address"(text: &str) -> Ip = network(text)?.last;
    }
}

native! {
    Ip: Kind::Ip, Value::Ip(address) => address, |this, _| this.into();
}

/// Reads `text` as an address.
pub fn read_address(text: &str) -> Result<Ip, Fault> {
    let invalid = |_| format!("`{text}` is not an ip; write it like 10.0.0.1 or 2001:db8::1");
    text.trim().parse().map_err(invalid).map_err(Fault::argument)
}

fn network(text: &str) -> Result<Network, Fault> {
    text.parse::<Network>().map_err(Fault::argument)
}
