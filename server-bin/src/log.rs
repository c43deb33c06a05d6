//! The log. A thread of its own writes it, so that a slow disk or an unread pipe stalls no tick.

use std::io::{self, Write};
use std::sync::{Arc, OnceLock};

use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{ErrorCounter, NonBlocking, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

/// Lines waiting to be written. Further ones are dropped, and the log then says how many.
const LINES: usize = 4096;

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

/// Where the log's thread writes. After each batch it says how many lines the queue has dropped.
struct Output<W> {
    out: W,
    format: Format,
    dropped: Arc<OnceLock<ErrorCounter>>,
    told: usize,
}

impl<W: Write> Write for Output<W> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.out.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        let dropped = self.dropped.get().map_or(0, ErrorCounter::dropped_lines);
        match dropped - std::mem::replace(&mut self.told, dropped) {
            0 => Ok(()),
            more => writeln!(
                self.out,
                "{}",
                self.format.error(&format!("the log fell behind, and dropped {more} lines"))
            ),
        }
    }
}

fn queue(out: impl Write + Send + 'static, format: Format) -> (NonBlocking, WorkerGuard) {
    let dropped = Arc::<OnceLock<_>>::default();
    let output = Output { out, format, dropped: dropped.clone(), told: 0 };
    let (queue, guard) =
        NonBlockingBuilder::default().buffered_lines_limit(LINES).thread_name("log").finish(output);
    dropped.get_or_init(|| queue.error_counter());
    (queue, guard)
}

/// Dropping it writes what is still waiting.
pub(crate) struct Log {
    _guard: WorkerGuard,
}

impl Log {
    pub(crate) fn start(level: LevelFilter, format: Format) -> Self {
        let (queue, guard) = queue(io::stderr(), format);
        // These quote what they send, passwords included. The realm logs their failures in its own words.
        let silenced = [("async_nats", LevelFilter::OFF), ("sqlx", LevelFilter::OFF)];
        let logged =
            tracing_subscriber::registry().with(Targets::new().with_default(level).with_targets(silenced));
        let lines = tracing_subscriber::fmt::layer().with_writer(queue).with_target(false);
        // A studio's binary may have set its own subscriber, which then stays.
        let _ = match format {
            Format::Text => logged.with(lines).try_init(),
            Format::Json => logged.with(lines.json().flatten_event(true).with_thread_names(true)).try_init(),
        };
        Self { _guard: guard }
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
        let (mut queue, guard) = queue(writer, Format::Text);
        let line = format!("{}\n", "x".repeat(999));
        (0..3 * LINES).for_each(|_| queue.write_all(line.as_bytes()).unwrap());
        let reading = std::thread::spawn(|| io::read_to_string(reader).unwrap());
        drop((queue, guard));
        let text = reading.join().unwrap();
        let lines_told = |line: &str| line.split(' ').find_map(|word| word.parse().ok()).unwrap_or(1);
        assert!(text.contains("dropped"));
        assert_eq!(text.lines().map(lines_told).sum::<usize>(), 3 * LINES);
    }
}
