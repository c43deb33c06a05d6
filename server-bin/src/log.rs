//! The log. A thread of its own writes it, so that a slow disk or an unread pipe stalls no tick.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

/// Lines waiting to be written. Further ones are dropped, and the log then says how many.
const LINES: usize = 4096;
/// How long an ending process waits for them.
const FLUSH: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    /// One object a line
    Json,
}

impl Format {
    /// A line that does not go through the log's queue.
    pub(crate) fn error(self, message: &str) -> String {
        match self {
            Self::Text => format!("error: {message}"),
            Self::Json => serde_json::json!({"level": "ERROR", "message": message}).to_string(),
        }
    }
}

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
    fn new(mut out: impl Write + Send + 'static, format: Format) -> io::Result<Self> {
        let (lines, received) = sync_channel::<Vec<u8>>(LINES);
        let counts = Arc::<Counts>::default();
        let queue = Self { lines, counts: counts.clone() };
        std::thread::Builder::new().name("log".into()).spawn(move || {
            for line in received {
                let _ = out.write_all(&line);
                if let dropped @ 1.. = counts.dropped.swap(0, Relaxed) {
                    let _ = writeln!(
                        out,
                        "{}",
                        format.error(&format!("the log fell behind, and dropped {dropped} lines"))
                    );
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
    pub(crate) fn start(level: LevelFilter, format: Format) -> io::Result<Self> {
        let queue = Arc::new(Queue::new(io::stderr(), format)?);
        // These quote what they send, passwords included. The realm logs their failures in its own words.
        let silenced = [("async_nats", LevelFilter::OFF), ("sqlx", LevelFilter::OFF)];
        let logged =
            tracing_subscriber::registry().with(Targets::new().with_default(level).with_targets(silenced));
        let lines = tracing_subscriber::fmt::layer().with_writer(queue.clone()).with_target(false);
        // A studio's binary may have set its own subscriber, which then stays.
        let _ = match format {
            Format::Text => logged.with(lines).try_init(),
            Format::Json => logged.with(lines.json().flatten_event(true).with_thread_names(true)).try_init(),
        };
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
        let queue = Queue::new(writer, Format::Text).unwrap();
        let line = format!("{}\n", "x".repeat(999));
        (0..3 * LINES).for_each(|_| (&queue).write_all(line.as_bytes()).unwrap());
        drop(queue);
        let text = io::read_to_string(reader).unwrap();
        let lines_told = |line: &str| line.split(' ').find_map(|word| word.parse().ok()).unwrap_or(1);
        assert!(text.contains("dropped"));
        assert_eq!(text.lines().map(lines_told).sum::<usize>(), 3 * LINES);
    }
}
