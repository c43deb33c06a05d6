//! The floor under any game server: each tick, plain UDP takes one input from every client and sends it
//! 1,100 bytes. No encryption, no acknowledgements and no game.
//!
//! `udp-floor [--clients N] [--seconds S]` prints the server thread's CPU time for a client and a tick,
//! as JSON. Its clients run on another thread, and share sockets as `throng bots` does.

use std::{
    io::{self, ErrorKind},
    net::{Ipv4Addr, SocketAddr, UdpSocket},
    process::ExitCode,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use cpu_time::ThreadTime;

const TICK_HZ: u32 = 30;
const STATE_BYTES: usize = 1100;
const INPUT_BYTES: usize = 32;
const CLIENTS_A_SOCKET: usize = 96;
const SOCKET_BYTES: usize = 16 << 20;
const WARM_UP_TICKS: u32 = 15;

fn main() -> ExitCode {
    match arguments().and_then(|(clients, seconds)| measure(clients, seconds)) {
        Ok(json) => {
            println!("{json}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn arguments() -> io::Result<(usize, u32)> {
    let (mut clients, mut seconds, mut words) = (1500, 10, std::env::args().skip(1));
    while let Some(flag) = words.next() {
        if flag == "--json" {
            continue;
        }
        match (flag.as_str(), words.next().and_then(|value| value.parse().ok())) {
            ("--clients", Some(value @ 1..=100_000)) => clients = value as usize,
            ("--seconds", Some(value @ 1..=3600)) => seconds = value,
            _ => return Err(io::Error::other("usage: udp-floor [--clients 1..100000] [--seconds 1..3600]")),
        }
    }
    Ok((clients, seconds))
}

fn socket() -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    socket.set_nonblocking(true)?;
    socket2::SockRef::from(&socket).set_recv_buffer_size(SOCKET_BYTES)?;
    socket2::SockRef::from(&socket).set_send_buffer_size(SOCKET_BYTES)?;
    Ok(socket)
}

/// Reads all that waits, and returns how many datagrams that was.
fn drain(socket: &UdpSocket) -> io::Result<u64> {
    let (mut buffer, mut count) = ([0; 1500], 0);
    loop {
        match socket.recv_from(&mut buffer) {
            Ok(_) => count += 1,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(count),
            Err(error) => return Err(error),
        }
    }
}

fn sleep_until(time: Instant) {
    thread::sleep(time.saturating_duration_since(Instant::now()));
}

/// Each socket with its number of clients acts once a tick, in turn. Returns the datagrams received.
fn play(troops: &[(UdpSocket, usize)], server: SocketAddr, done: &AtomicBool) -> io::Result<u64> {
    let (mut next, mut received) = (Instant::now(), 0);
    for (socket, clients) in troops.iter().cycle().take_while(|_| !done.load(Relaxed)) {
        next += Duration::from_secs(1) / TICK_HZ / troops.len() as u32;
        sleep_until(next);
        received += drain(socket)?;
        for _ in 0..*clients {
            socket.send_to(&[0; INPUT_BYTES], server)?;
        }
    }
    troops.iter().try_fold(received, |received, (socket, _)| Ok(received + drain(socket)?))
}

/// Returns the CPU time and the inputs of `ticks` ticks.
fn serve(socket: &UdpSocket, clients: &[SocketAddr], ticks: u32) -> io::Result<(Duration, u64)> {
    let (began, cpu, mut inputs) = (Instant::now(), ThreadTime::now(), 0);
    for tick in 1..=ticks {
        sleep_until(began + Duration::from_secs(tick.into()) / TICK_HZ);
        inputs += drain(socket)?;
        for client in clients {
            socket.send_to(&[0; STATE_BYTES], client)?;
        }
    }
    Ok((cpu.elapsed(), inputs))
}

fn measure(clients: usize, seconds: u32) -> io::Result<String> {
    let server = socket()?;
    let (mut troops, mut addresses) = (Vec::new(), Vec::new());
    while addresses.len() < clients {
        let (socket, count) = (socket()?, CLIENTS_A_SOCKET.min(clients - addresses.len()));
        addresses.extend(std::iter::repeat_n(socket.local_addr()?, count));
        troops.push((socket, count));
    }
    let (address, done, ticks) = (server.local_addr()?, AtomicBool::new(false), seconds * TICK_HZ);
    let (served, received) = thread::scope(|scope| {
        let players = scope.spawn(|| play(&troops, address, &done));
        let served =
            serve(&server, &addresses, WARM_UP_TICKS).and_then(|_| serve(&server, &addresses, ticks));
        done.store(true, Relaxed);
        (served, players.join().expect("the clients' thread does not panic"))
    });
    let ((cpu, inputs), client_ticks) = (served?, clients as f64 * f64::from(ticks));
    Ok(format!(
        "{{\"clients\":{clients},\"seconds\":{seconds},\"cpu_us_per_client_tick\":{:.3},\
         \"inputs_per_client_tick\":{:.4},\"states_per_client_tick\":{:.4}}}",
        cpu.as_secs_f64() * 1e6 / client_ticks,
        inputs as f64 / client_ticks,
        received? as f64 / (clients as f64 * f64::from(ticks + WARM_UP_TICKS)),
    ))
}
