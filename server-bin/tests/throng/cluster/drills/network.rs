//! Machines as network namespaces, and the wires between them. It needs root and iproute2.
//!
//! Each machine has one TUN device and no route beyond it. A thread carries the packets, so TCP and UDP are delayed
//! and dropped alike, also on a kernel without netem. The namespaces have no names, and end with their processes.

#![expect(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::net::Ipv4Addr;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::process::Command;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

/// Packets on all wires together. A further one is dropped.
const IN_FLIGHT: usize = 100_000;

/// One direction of a machine's line. Between two machines, the slower line counts.
#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    pub(super) delay: Duration,
    /// Up to so much is added to each packet's delay, which reorders them.
    pub(super) jitter: Duration,
    pub(super) loss: f32,
}

#[derive(Default)]
struct Wires {
    /// From whom and to whom nothing passes.
    cuts: BTreeSet<(usize, usize)>,
    /// Packets so far, by sender and receiver.
    packets: BTreeMap<(usize, usize), u64>,
}

pub(super) struct Network {
    machines: Vec<(&'static str, File)>,
    wires: Arc<Mutex<Wires>>,
}

/// While it lives, the thread's new sockets, threads and processes are on another machine.
pub(super) struct Visit(File);

impl Drop for Visit {
    fn drop(&mut self) {
        move_to(&self.0);
    }
}

#[track_caller]
fn check(result: libc::c_int, what: &str) {
    assert!(result >= 0, "cannot {what}, which needs root: {}", io::Error::last_os_error());
}

fn here() -> File {
    File::open("/proc/thread-self/ns/net").unwrap()
}

fn move_to(namespace: &File) {
    // SAFETY: it takes no pointers.
    check(unsafe { libc::setns(namespace.as_raw_fd(), libc::CLONE_NEWNET) }, "enter a network namespace");
}

fn address(machine: usize) -> Ipv4Addr {
    Ipv4Addr::new(10, 77, 0, machine as u8 + 1)
}

/// Its namespace and its device.
fn make_machine(address: Ipv4Addr) -> (File, File) {
    let home = here();
    // SAFETY: it takes no pointers.
    check(unsafe { libc::unshare(libc::CLONE_NEWNET) }, "make a network namespace");
    let _visit = Visit(home);
    let device =
        OpenOptions::new().read(true).write(true).custom_flags(libc::O_NONBLOCK).open("/dev/net/tun");
    let device = device.expect("/dev/net/tun");
    // SAFETY: zeros are a valid request, which asks for the name tun0. It outlives the call.
    let made = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_ifru.ifru_flags = (libc::IFF_TUN | libc::IFF_NO_PI) as libc::c_short;
        libc::ioctl(device.as_raw_fd(), libc::TUNSETIFF, &raw mut request)
    };
    check(made, "make a TUN device");
    for order in
        ["link set lo up", &format!("address add {address}/24 dev tun0"), "link set tun0 txqueuelen 10000 up"]
    {
        let status = Command::new("ip").args(order.split(' ')).status().expect("iproute2 is missing");
        assert!(status.success(), "ip {order}");
    }
    (here(), device)
}

impl Network {
    pub(super) fn new(lines: &[(&'static str, Line)]) -> Self {
        let (mut machines, mut devices, wires) = (Vec::new(), Vec::new(), Arc::default());
        for (index, &(name, line)) in lines.iter().enumerate() {
            let (namespace, device) = make_machine(address(index));
            machines.push((name, namespace));
            devices.push((device, line));
        }
        let carried = Arc::downgrade(&wires);
        std::thread::spawn(move || carry(&devices, &carried));
        Self { machines, wires }
    }

    #[track_caller]
    fn index(&self, machine: &str) -> usize {
        self.machines.iter().position(|it| it.0 == machine).unwrap()
    }

    pub(super) fn address(&self, machine: &str) -> Ipv4Addr {
        address(self.index(machine))
    }

    pub(super) fn visit(&self, machine: &str) -> Visit {
        let home = Visit(here());
        move_to(&self.machines[self.index(machine)].1);
        home
    }

    pub(super) fn on<T>(&self, machine: &str, work: impl FnOnce() -> T) -> T {
        let _visit = self.visit(machine);
        work()
    }

    /// Drops every packet in this direction without a word. A name stands for all machines whose names begin so.
    pub(super) fn cut(&self, from: &str, to: &str) {
        let named = |name| (0..self.machines.len()).filter(move |&it| self.machines[it].0.starts_with(name));
        let pairs = Vec::from_iter(named(from).flat_map(|from| named(to).map(move |to| (from, to))));
        assert!(!pairs.is_empty(), "there is no wire from {from} to {to}");
        self.wires.lock().unwrap().cuts.extend(pairs);
    }

    pub(super) fn cut_both_ways(&self, one: &str, other: &str) {
        self.cut(one, other);
        self.cut(other, one);
    }

    pub(super) fn mend(&self) {
        self.wires.lock().unwrap().cuts.clear();
    }

    pub(super) fn packets(&self, from: &str, to: &str) -> u64 {
        self.wires.lock().unwrap().packets.get(&(self.index(from), self.index(to))).copied().unwrap_or(0)
    }
}

/// Until the network is dropped.
fn carry(devices: &[(File, Line)], wires: &Weak<Mutex<Wires>>) {
    let wait_for =
        |(device, _): &(File, _)| libc::pollfd { fd: device.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    let mut polled = Vec::from_iter(devices.iter().map(wait_for));
    let (mut flying, mut serial) = (BTreeMap::<(Instant, u64), (usize, Vec<u8>)>::new(), 0);
    let (mut random, mut buffer) = (fastrand::Rng::with_seed(1), [0; 2048]);
    loop {
        let next =
            flying.first_key_value().map(|((due, _), _)| due.saturating_duration_since(Instant::now()));
        let timeout =
            libc::timespec { tv_sec: 0, tv_nsec: next.map_or(100_000_000, |it| it.subsec_nanos().into()) };
        // SAFETY: both pointers outlive the call, and the length is the list's.
        unsafe { libc::ppoll(polled.as_mut_ptr(), polled.len() as _, &raw const timeout, std::ptr::null()) };
        let Some(wires) = wires.upgrade() else { return };
        let (mut wires, now) = (wires.lock().unwrap(), Instant::now());
        for (from, (device, own)) in devices.iter().enumerate().filter(|(from, _)| polled[*from].revents != 0)
        {
            let mut device: &File = device;
            while let Ok(length) = device.read(&mut buffer) {
                // The last byte of an IPv4 header's destination.
                let to = usize::from(buffer[19]).wrapping_sub(1);
                let Some((_, other)) = devices.get(to).filter(|_| buffer[0] >> 4 == 4) else { continue };
                let line = if own.delay > other.delay { own } else { other };
                *wires.packets.entry((from, to)).or_default() += 1;
                if !wires.cuts.contains(&(from, to)) && random.f32() >= line.loss && flying.len() < IN_FLIGHT
                {
                    serial += 1;
                    let due = now + line.delay + line.jitter.mul_f32(random.f32());
                    flying.insert((due, serial), (to, buffer[..length].to_vec()));
                }
            }
        }
        while let Some(packet) = flying.first_entry().filter(|it| it.key().0 <= now) {
            let (to, bytes) = packet.remove();
            // A packet that the machine does not take is lost, as on any wire.
            let _ = (&devices[to].0).write(&bytes);
        }
    }
}
