//! What counts as one address, for every limit that is kept by address.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::limits::IPV6_PREFIX;

/// A NAT64 translator writes an IPv4 address behind these 96 bits.
const NAT64: Ipv6Addr = Ipv6Addr::new(0x64, 0xff9b, 0, 0, 0, 0, 0, 0);

/// Whether only this machine or its own network can have this address. What goes there needs no TLS.
///
/// ```
/// let is_private = |text: &str| throng_net::is_private(text.parse().unwrap());
/// assert!(["127.0.0.1", "192.168.1.5", "::ffff:10.0.0.1", "fd00::1", "::1"].into_iter().all(is_private));
/// assert!(!["192.0.2.1", "172.32.0.1", "100.64.0.1", "2001:db8::1"].into_iter().any(is_private));
/// ```
pub fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => address.is_loopback() || address.is_private() || address.is_link_local(),
        IpAddr::V6(address) => {
            address.is_loopback() || address.is_unique_local() || address.is_unicast_link_local()
        }
    }
}

/// The key under which limits count a peer: its IPv4 address, however that is written, or its IPv6 network.
/// Loopback has none, and so no limit: it is the operator's own bots, or a proxy that hides everyone.
///
/// ```
/// let origin = |text: &str| throng_net::origin(text.parse().unwrap());
/// assert_eq!(origin("2001:db8:0:1ff::7"), origin("2001:db8:0:100::1"));
/// assert_ne!(origin("2001:db8:0:200::1"), origin("2001:db8:0:100::1"));
/// assert_eq!([origin("::ffff:192.0.2.1"), origin("64:ff9b::192.0.2.1")], [origin("192.0.2.1"); 2]);
/// assert_eq!([origin("::1"), origin("::ffff:127.0.0.2")], [None; 2]);
/// ```
pub fn origin(address: IpAddr) -> Option<IpAddr> {
    match address.to_canonical() {
        address if address.is_loopback() => None,
        IpAddr::V6(address) if address.to_bits() >> 32 == NAT64.to_bits() >> 32 => {
            Some(Ipv4Addr::from_bits(address.to_bits() as u32).into())
        }
        IpAddr::V6(address) => Some(Ipv6Addr::from_bits(address.to_bits() & !(!0 >> IPV6_PREFIX)).into()),
        address => Some(address),
    }
}
