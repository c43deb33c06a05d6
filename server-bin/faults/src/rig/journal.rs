//! What happened in a run: a hash of all of it, the first broken promise, and lines to read.

use std::fmt::Display;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use throng_runtime::threads::lock;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// What a journal keeps to be read. The hash does not depend on it.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Detail {
    #[default]
    Nothing,
    Events,
    Messages,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    pub check: &'static str,
    pub at: Duration,
    pub cause: String,
}

#[derive(Default)]
struct Pages {
    hash: u64,
    now: Duration,
    /// The process whose turn it is.
    speaker: Arc<str>,
    lines: Vec<String>,
    violation: Option<Violation>,
}

/// Clones write to the same pages.
#[derive(Clone)]
pub struct Journal {
    pub(super) detail: Detail,
    pages: Arc<Mutex<Pages>>,
}

impl Journal {
    pub fn new(detail: Detail) -> Self {
        Self { detail, pages: Arc::default() }
    }

    pub fn hash(&self) -> u64 {
        lock(&self.pages).hash
    }

    pub fn violation(&self) -> Option<Violation> {
        lock(&self.pages).violation.clone()
    }

    pub fn take_lines(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.pages).lines)
    }

    /// Adds to the hash, with the time.
    pub fn absorb(&self, bytes: &[u8]) {
        let pages = &mut *lock(&self.pages);
        pages.hash = xxh3_64_with_seed(bytes, pages.hash ^ pages.now.as_nanos() as u64);
    }

    pub fn note(&self, who: &str, what: impl Display) {
        let what = what.to_string();
        self.absorb(what.as_bytes());
        self.write(Some(who), &what);
    }

    /// A line of the process whose turn it is. It stays out of the hash, since logs can be turned off.
    pub fn log(&self, line: &str) {
        self.write(None, line);
    }

    /// Only the first is kept: the others may follow from it.
    pub fn violate(&self, check: &'static str, cause: impl Display) {
        if self.violation().is_none() {
            self.note("VIOLATION", format_args!("{check}: {cause}"));
            let pages = &mut *lock(&self.pages);
            pages.violation = Some(Violation { check, at: pages.now, cause: cause.to_string() });
        }
    }

    pub(super) fn turn(&self, now: Duration, speaker: &Arc<str>) {
        let pages = &mut *lock(&self.pages);
        (pages.now, pages.speaker) = (now, speaker.clone());
    }

    fn write(&self, who: Option<&str>, what: &str) {
        if self.detail > Detail::Nothing {
            let pages = &mut *lock(&self.pages);
            let (seconds, who) = (pages.now.as_secs_f64(), who.unwrap_or(&pages.speaker));
            pages.lines.push(format!("{seconds:8.3}  {who:<10} {what}"));
        }
    }
}
