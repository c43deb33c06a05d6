//! The progress of a study, on standard error.

use std::{
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

use throng_balance::Progress;

/// A progress bar on a terminal, and elsewhere a line now and then.
pub(super) struct Bar {
    is_terminal: bool,
    shown: Instant,
    stage: (String, Instant),
}

impl Bar {
    const WIDTH: usize = 20;

    pub(super) fn new() -> Self {
        let now = Instant::now();
        Self { is_terminal: io::stderr().is_terminal(), shown: now, stage: (String::new(), now) }
    }

    pub(super) fn show(&mut self, Progress { stage, done, total, .. }: Progress<'_>) {
        let now = Instant::now();
        if done <= 1 {
            self.stage = (stage.chars().filter(|letter| !letter.is_control()).take(32).collect(), now);
        }
        if done == 1 || now - self.shown < Duration::from_millis(if self.is_terminal { 100 } else { 10_000 })
        {
            return;
        }
        self.shown = now;
        let left = (now - self.stage.1).as_secs_f64() * (total - done) as f64 / (done.max(2) - 1) as f64;
        let filled = "#".repeat((Self::WIDTH as u64 * done / total) as usize);
        let line = match done {
            0 => self.stage.0.clone(),
            _ => format!("[{filled:.<0$}] {done}/{total}, {left:.0} s left  {1}", Self::WIDTH, self.stage.0),
        };
        let _ = if self.is_terminal {
            write!(io::stderr(), "\r{line}\x1b[K")
        } else {
            writeln!(io::stderr(), "{line}")
        };
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if self.is_terminal {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}
