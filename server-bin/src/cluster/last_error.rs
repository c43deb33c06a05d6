//! Why a process of the cluster has ended, from its exit status and its log.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::ExitStatus;

/// How much of the end of a log is searched.
const SEARCHED_BYTES: u64 = 64 << 10;
/// Lines that are quoted of the error with which a process exited.
const ERROR_LINES: usize = 20;
/// Lines that are quoted of a log that ends without one.
const LAST_LINES: usize = 5;

/// What a process's present run has added to its log.
pub(super) struct LogTail {
    path: PathBuf,
    from: u64,
}

impl LogTail {
    /// Before the process starts.
    pub(super) fn new(path: PathBuf) -> Self {
        Self { from: path.metadata().map_or(0, |facts| facts.len()), path }
    }

    /// After the process has ended, and before it starts again.
    pub(super) fn explain(&mut self, status: Option<ExitStatus>) -> String {
        let status = status.map_or("its status is unknown".into(), |status| status.to_string());
        let text = self.take().unwrap_or_else(|error| error.to_string());
        let lines: Vec<_> = text.lines().collect();
        let last = lines.len().saturating_sub(LAST_LINES);
        let first = lines.iter().rposition(|line| line.starts_with("error: ")).unwrap_or(last);
        let quoted: String =
            lines[first..].iter().take(ERROR_LINES).flat_map(|line| ["\n    ", line]).collect();
        format!("{status}; see {}{quoted}", self.path.display())
    }

    fn take(&mut self) -> io::Result<String> {
        let (mut file, mut bytes) = (File::open(&self.path)?, Vec::new());
        let end = file.metadata()?.len();
        let from = std::mem::replace(&mut self.from, end);
        // A log that has been rotated is shorter than it was.
        let from = if from <= end { from } else { 0 };
        file.seek(SeekFrom::Start(from.max(end.saturating_sub(SEARCHED_BYTES))))?;
        file.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn only_the_last_run_is_quoted_and_its_error_from_the_first_line() {
        let mut log = tempfile::NamedTempFile::new().unwrap();
        writeln!(log, "error: of yesterday").unwrap();
        let mut tail = LogTail::new(log.path().into());
        (1..=9).for_each(|line| writeln!(log, "INFO {line}").unwrap());
        let killed = tail.explain(Some(ExitStatus::from_raw(9)));
        assert!(killed.contains("SIGKILL") && killed.ends_with("INFO 9"), "{killed}");
        assert!(!killed.contains("yesterday") && !killed.contains("INFO 4"), "{killed}");

        log.write_all(b"INFO \xff\nerror: mobs.toml is wrong\n1\n2\n3\n4\n5\n6\n").unwrap();
        let failed = tail.explain(Some(ExitStatus::from_raw(1 << 8)));
        assert!(failed.starts_with("exit status: 1") && failed.contains("mobs.toml is wrong"), "{failed}");
        assert!(failed.ends_with('6') && !failed.contains("INFO"), "{failed}");
    }
}
