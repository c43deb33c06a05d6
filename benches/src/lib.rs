//! The benchmarks of Throng. This crate serves its own commands, and is no API.

pub mod catalogue;
pub mod chart;
pub mod crowd;
pub mod landscape;
pub mod navigation;
pub mod sockets;

/// As in the `throng` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A line of `/proc/PROCESS/status` that counts memory, in bytes.
pub fn process_memory(process: &str, name: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?;
    Some(kilobytes.parse::<u64>().ok()? * 1024)
}
