//! Socket options that only Linux has.

use std::{io, net::UdpSocket, os::fd::AsRawFd};

use libc::{
    BPF_A, BPF_ABS, BPF_ALU, BPF_B, BPF_JA, BPF_JMP, BPF_JSET, BPF_LD, BPF_MOD, BPF_RET, c_int, sock_filter,
    sock_fprog,
};

use super::config::{LONG_HEADER, SHARD_BYTE};

fn set<T>(udp: &UdpSocket, level: c_int, name: c_int, value: &T) -> io::Result<()> {
    // SAFETY: the descriptor is open, and the pointer and the length are those of `value`. The kernel copies it, and
    // checks any pointer in it.
    #[allow(unsafe_code)]
    let result = unsafe {
        libc::setsockopt(udp.as_raw_fd(), level, name, (&raw const *value).cast(), size_of::<T>() as _)
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Turns off what quinn-udp asks the kernel to add to every packet, and nothing here reads. Returns
/// whether it has stopped joining packets too: a real client sends one at a time, and bots must cost the same.
pub(super) fn plain_reads(udp: &UdpSocket, wildcard: bool) -> bool {
    let turn_off = |level, name| set::<c_int>(udp, level, name, &0).is_ok();
    turn_off(libc::SOL_SOCKET, libc::SO_TIMESTAMPNS);
    turn_off(libc::IPPROTO_IP, libc::IP_RECVTOS);
    if !wildcard {
        turn_off(libc::IPPROTO_IP, libc::IP_PKTINFO);
    }
    turn_off(libc::SOL_UDP, libc::UDP_GRO)
}

/// Has the kernel do what [`shard_of`](super::shard_of) does, among the sockets of one port in the order of their binding.
pub(super) fn steer(udp: &UdpSocket, shards: usize) -> io::Result<()> {
    let step = |code: u32, k: usize, jf| sock_filter { code: code as u16, jt: 0, jf, k: k as u32 };
    let mut program = [
        step(BPF_LD | BPF_B | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JSET, LONG_HEADER.into(), 2),
        step(BPF_LD | BPF_B | BPF_ABS, SHARD_BYTE[1], 0),
        step(BPF_JMP | BPF_JA, 1, 0),
        step(BPF_LD | BPF_B | BPF_ABS, SHARD_BYTE[0], 0),
        step(BPF_ALU | BPF_MOD, shards, 0),
        step(BPF_RET | BPF_A, 0, 0),
    ];
    let program = sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr() };
    set(udp, libc::SOL_SOCKET, libc::SO_ATTACH_REUSEPORT_CBPF, &program)
}
