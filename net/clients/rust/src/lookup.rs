//! Which of a name's addresses leads to the server.

use std::{
    io::{self, ErrorKind},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket},
    thread,
    time::{Duration, Instant},
};

use crate::limits::{ADDRESSES, PROBE_TIMEOUT};

/// How long an address has to answer before it is asked again, and the next is asked too.
const HEAD_START: Duration = Duration::from_millis(250);
const POLL: Duration = Duration::from_millis(2);
/// A long header of a reserved QUIC version, and two connection ids. Padded to a first packet's size, it has
/// any QUIC server list its versions, which costs it no handshake and no memory.
const PROBE: &[u8] = b"\xc0\x1a\x2a\x3a\x4a\x08throng-a\x08throng-b";
const PROBE_BYTES: usize = 1200;

/// Where to connect to an announced `host:port`. An unspecified host stands for `http_host`. It blocks.
pub(crate) fn look_up(announced: &str, http_host: &str, prefer_ipv6: bool) -> io::Result<SocketAddr> {
    let found = match announced.parse::<SocketAddr>() {
        Ok(any) if any.ip().is_unspecified() => format!("{http_host}:{}", any.port()).to_socket_addrs()?,
        _ => announced.to_socket_addrs()?,
    };
    // The families take turns, since it is usually a whole one that is out of reach.
    let (first, second): (Vec<_>, Vec<_>) = found.partition(|address| address.is_ipv6() == prefer_ipv6);
    let turns = (0..ADDRESSES / 2).flat_map(|turn| first.get(turn).into_iter().chain(second.get(turn)));
    match turns.copied().collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        ref several => first_to_answer(several),
    }
}

/// If none answers, the first to which there is a route, whose handshake then tells the cause.
fn first_to_answer(addresses: &[SocketAddr]) -> io::Result<SocketAddr> {
    let (routes, errors): (Vec<_>, Vec<_>) = addresses.iter().map(route).partition(Result::is_ok);
    let mut routes: Vec<_> = routes.into_iter().flatten().collect();
    let Some(&(fallback, _)) = routes.first() else {
        let error = errors.into_iter().find_map(Result::err);
        return Err(error.unwrap_or_else(|| io::Error::other("the host has no address")));
    };
    let mut probe = [0; PROBE_BYTES];
    probe[..PROBE.len()].copy_from_slice(PROBE);
    let (began, mut asked) = (Instant::now(), 0);
    while !routes.is_empty() && began.elapsed() < PROBE_TIMEOUT {
        asked = routes.len().min(asked + 1);
        let next = Instant::now() + HEAD_START;
        let mut failed = routes[..asked].iter().position(|(_, socket)| socket.send(&probe).is_err());
        while failed.is_none() && Instant::now() < next {
            thread::sleep(POLL);
            for (index, (address, socket)) in routes[..asked].iter().enumerate() {
                match socket.recv(&mut [0; PROBE_BYTES]) {
                    Ok(_) => return Ok(*address),
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                    Err(_) => failed = Some(index),
                }
            }
        }
        if let Some(index) = failed {
            routes.remove(index);
            asked -= 1;
        }
    }
    Ok(routes.first().map_or(fallback, |route| route.0))
}

fn route(&address: &SocketAddr) -> io::Result<(SocketAddr, UdpSocket)> {
    let local: IpAddr =
        if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((local, 0))?;
    socket.connect(address)?;
    socket.set_nonblocking(true)?;
    Ok((address, socket))
}

#[cfg(test)]
mod tests {
    use throng_net::{
        Certificates,
        shell::{Shell, ShellOptions},
    };

    use super::*;

    #[test]
    fn of_two_families_the_one_that_answers_is_taken_whether_the_other_refuses_or_is_silent() {
        for (live, dead) in [("[::1]:0", "127.0.0.1:0"), ("127.0.0.1:0", "[::1]:0")] {
            let (options, certificates) =
                (ShellOptions::new(live.parse().unwrap()), Certificates::generate());
            let shell = Shell::start(&options, &certificates.unwrap(), Default::default(), drop).unwrap();
            let silent = UdpSocket::bind(dead).unwrap();
            let addresses = [silent.local_addr().unwrap(), shell.local_addr()];
            assert_eq!(first_to_answer(&addresses).unwrap(), shell.local_addr());
            drop(silent);
            assert_eq!(first_to_answer(&addresses).unwrap(), shell.local_addr());
        }
    }

    #[test]
    fn a_host_that_has_only_ipv6_is_tried_for_a_server_on_every_ipv4_address() {
        // That is how such a server looks from behind NAT64.
        assert_eq!(look_up("0.0.0.0:4433", "[::1]", false).unwrap(), "[::1]:4433".parse().unwrap());
    }
}
