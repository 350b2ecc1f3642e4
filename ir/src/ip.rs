//! IP addresses of both versions as one kind of number, and networks as ranges of those.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

/// How many IPv4 addresses there are.
const VERSION_4: u128 = 1 << 32;
/// `::ffff:0.0.0.0`, from which on IPv6 spells them.
const MAPPED: u128 = 0xFFFF << 32;

/// An IPv4 or IPv6 address. `::ffff:10.0.0.1`, as a socket for both versions gives it, is `10.0.0.1`.
///
/// Every IPv4 address sorts below every IPv6 one, so that no network has some of each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C)]
pub struct Ip {
    high: u64,
    low: u64,
}

impl Ip {
    /// The last IPv4 address.
    pub const LAST_OF_VERSION_4: Ip = Ip::from_position(VERSION_4 - 1);

    /// The address that has this [position](Ip::position).
    pub const fn from_position(position: u128) -> Ip {
        Ip { high: (position >> 64) as u64, low: position as u64 }
    }

    /// How many addresses sort below it. For IPv4 that is the address as a number.
    pub const fn position(self) -> u128 {
        (self.high as u128) << 64 | self.low as u128
    }

    /// Whether it is an IPv4 address.
    pub fn is_version_4(self) -> bool {
        self <= Ip::LAST_OF_VERSION_4
    }
}

impl From<Ipv4Addr> for Ip {
    #[inline]
    fn from(address: Ipv4Addr) -> Ip {
        Ip::from_position(address.to_bits().into())
    }
}

impl From<Ipv6Addr> for Ip {
    #[inline]
    fn from(address: Ipv6Addr) -> Ip {
        Ip::from_position(match address.to_bits() {
            bits if bits < MAPPED => bits + VERSION_4,
            bits if bits < MAPPED + VERSION_4 => bits - MAPPED,
            bits => bits,
        })
    }
}

impl From<IpAddr> for Ip {
    #[inline]
    fn from(address: IpAddr) -> Ip {
        match address {
            IpAddr::V4(address) => address.into(),
            IpAddr::V6(address) => address.into(),
        }
    }
}

impl From<Ip> for IpAddr {
    fn from(address: Ip) -> IpAddr {
        match address.position() {
            at if at < VERSION_4 => Ipv4Addr::from_bits(at as u32).into(),
            at if at < MAPPED + VERSION_4 => Ipv6Addr::from_bits(at - VERSION_4).into(),
            at => Ipv6Addr::from_bits(at).into(),
        }
    }
}

impl FromStr for Ip {
    type Err = std::net::AddrParseError;

    #[inline]
    fn from_str(text: &str) -> Result<Ip, Self::Err> {
        text.parse::<IpAddr>().map(Ip::from)
    }
}

impl fmt::Display for Ip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        IpAddr::from(*self).fmt(f)
    }
}

/// The addresses from one to another, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Network {
    /// The least address.
    pub first: Ip,
    /// The greatest address.
    pub last: Ip,
}

impl Network {
    fn masked(address: IpAddr, length: &str) -> Result<Network, String> {
        let (bits, width) = match address {
            IpAddr::V4(address) => (address.to_ipv6_mapped().to_bits(), 32),
            IpAddr::V6(address) => (address.to_bits(), 128),
        };
        let is_number = length.bytes().all(|byte| byte.is_ascii_digit());
        let length = length.parse::<u32>().ok().filter(|&length| is_number && length <= width);
        let length = length.ok_or_else(|| format!("after its `/` comes a number up to {width}"))?;
        let hosts = u128::MAX.checked_shr(128 - width + length).unwrap_or(0);
        let at = |bits| Ip::from(Ipv6Addr::from_bits(bits));
        if bits & hosts != 0 {
            let start = Ipv6Addr::from_bits(bits & !hosts);
            let start = if width == 32 { start.to_canonical() } else { start.into() };
            return Err(format!("write `{start}/{length}` for the network, or `{address}` alone"));
        }
        // `::/80` ends where IPv6 spells the IPv4 addresses, which are no part of it.
        let ends_mapped = bits < MAPPED && at(bits | hosts).is_version_4();
        Ok(Network {
            first: at(bits),
            last: at(if ends_mapped { MAPPED - 1 } else { bits | hosts }),
        })
    }
}

/// Reads `10.0.0.0/8`, `10.0.0.1-10.0.0.9` or a single address.
impl FromStr for Network {
    type Err = String;

    fn from_str(text: &str) -> Result<Network, String> {
        let address = |part: &str| {
            let example = "write one such as `10.0.0.0/8` or `2001:db8::/32`";
            part.trim().parse::<IpAddr>().map_err(|_| example.to_owned())
        };
        let read = || {
            if let Some((start, length)) = text.split_once('/') {
                return Network::masked(address(start)?, length.trim());
            }
            let (first, last) = text.split_once(['-', '\u{2013}']).unwrap_or((text, text));
            match (Ip::from(address(first)?), Ip::from(address(last)?)) {
                (first, last) if first.is_version_4() != last.is_version_4() => {
                    Err("its ends are of different versions".to_owned())
                }
                (first, last) if first > last => Err("it ends before it starts".to_owned()),
                (first, last) => Ok(Network { first, last }),
            }
        };
        let shown = &text[..text.floor_char_boundary(100)];
        read().map_err(|why| format!("`{}` is not a network: {why}", shown.escape_debug()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_keep_their_order_and_their_spelling() {
        let texts =
            ["0.0.0.0", "255.255.255.255", "::", "::1", "::fffe:ffff:ffff", "::1:0:0:0", "ffff::"];
        let addresses = texts.map(|text| text.parse::<Ip>().unwrap());
        assert!(addresses.is_sorted_by(|a, b| a < b));
        assert_eq!(addresses.map(|it| it.to_string()), texts);
        assert_eq!("::ffff:10.0.0.1".parse::<Ip>(), "10.0.0.1".parse());
    }

    #[test]
    fn a_network_has_addresses_of_one_version() {
        let ends = |text: &str| text.parse().map(|it: Network| format!("{} {}", it.first, it.last));
        assert_eq!(ends("0.0.0.0/0").unwrap(), "0.0.0.0 255.255.255.255");
        assert_eq!(ends("::/0").unwrap(), ":: ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff");
        assert_eq!(ends("::/80").unwrap(), ":: ::fffe:ffff:ffff");
        assert_eq!(ends("::ffff:10.0.0.0/104").unwrap(), "10.0.0.0 10.255.255.255");
        assert_eq!(ends("10.0.0.1/32").unwrap(), "10.0.0.1 10.0.0.1");
        assert!(ends("10.1.2.3/8").unwrap_err().contains("`10.0.0.0/8`"));
        assert!(ends("10.0.0.0/33").is_err() && ends("10.0.0.1-::1").is_err());
    }
}
