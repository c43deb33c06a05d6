//! The log. A thread of its own writes it, so that a slow disk or an unread pipe stalls no tick.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

use tracing::level_filters::LevelFilter;

/// Lines waiting to be written. Further ones are dropped, and the log then says how many.
const LINES: usize = 4096;
/// How long an ending process waits for them.
const FLUSH: Duration = Duration::from_secs(5);

struct Queue {
    lines: SyncSender<Vec<u8>>,
    counts: Arc<Counts>,
}

#[derive(Default)]
struct Counts {
    waiting: AtomicUsize,
    dropped: AtomicUsize,
}

impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.counts.waiting.fetch_add(1, Relaxed);
        if self.lines.try_send(line.to_vec()).is_err() {
            self.counts.waiting.fetch_sub(1, Relaxed);
            self.counts.dropped.fetch_add(1, Relaxed);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let began = Instant::now();
        while self.counts.waiting.load(Relaxed) > 0 && began.elapsed() < FLUSH {
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }
}

impl Queue {
    fn new(mut out: impl Write + Send + 'static) -> io::Result<Self> {
        let (lines, received) = sync_channel::<Vec<u8>>(LINES);
        let counts = Arc::<Counts>::default();
        let queue = Self { lines, counts: counts.clone() };
        std::thread::Builder::new().name("log".into()).spawn(move || {
            for line in received {
                let _ = out.write_all(&line);
                if let dropped @ 1.. = counts.dropped.swap(0, Relaxed) {
                    let _ = writeln!(out, "the log fell behind, and dropped {dropped} lines");
                }
                counts.waiting.fetch_sub(1, Relaxed);
            }
        })?;
        Ok(queue)
    }
}

/// Dropping it writes what is still waiting.
pub(crate) struct Log(Arc<Queue>);

impl Log {
    pub(crate) fn start(level: LevelFilter) -> io::Result<Self> {
        let queue = Arc::new(Queue::new(io::stderr())?);
        // A studio's binary may have set its own subscriber, which then stays.
        let _ = tracing_subscriber::fmt()
            .with_writer(queue.clone())
            .with_max_level(level)
            .with_target(false)
            .try_init();
        Ok(Self(queue))
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let _ = (&*self.0).flush();
    }
}

/// Sends panics to the log too: a rule's panic is caught, and its tick must go on.
pub(crate) fn take_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let trace = std::backtrace::Backtrace::capture();
        match trace.status() {
            std::backtrace::BacktraceStatus::Captured => tracing::error!("{panic}\n{trace}"),
            _ => tracing::error!("{panic}"),
        }
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unread_pipe_blocks_nobody_and_the_loss_is_told() {
        let (reader, writer) = io::pipe().unwrap();
        let queue = Queue::new(writer).unwrap();
        let line = format!("{}\n", "x".repeat(999));
        (0..3 * LINES).for_each(|_| (&queue).write_all(line.as_bytes()).unwrap());
        drop(queue);
        let text = io::read_to_string(reader).unwrap();
        let lines_told = |line: &str| line.split(' ').find_map(|word| word.parse().ok()).unwrap_or(1);
        assert!(text.contains("dropped"));
        assert_eq!(text.lines().map(lines_told).sum::<usize>(), 3 * LINES);
    }
}
