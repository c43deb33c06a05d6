//! The `throng` binary: the command line with the stock game.

/// It asks for huge pages, without which a large world spends a quarter of its tick on finding its memory.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    throng::run(throng::Plugins::stock())
}
