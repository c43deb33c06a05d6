//! What the log says of a bake: a hint about a doubtful mesh at once, and progress if it takes long.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use throng_terrain::{BakeProgress, Mesh};

/// How long a bake is silent.
const FIRST_LINE: Duration = Duration::from_secs(1);
/// The time between its later lines.
const NEXT_LINE: Duration = Duration::from_secs(3);

/// Call it as a bake begins, and the result after each tile.
pub(crate) fn log_bake(file: &str, mesh: &Mesh) -> Box<dyn Fn(BakeProgress) + Sync> {
    if let Some(hint) = mesh.hint() {
        tracing::warn!("{file}: {hint}");
    }
    let size = mesh.bounds()[1] - mesh.bounds()[0];
    let subject = format!("baking {file} ({:.0} by {:.0} m)", size.x, size.z);
    let (began, pace) = (Instant::now(), Mutex::new(Pace::default()));
    Box::new(move |BakeProgress { done, tiles, .. }| {
        let line = pace.lock().unwrap_or_else(PoisonError::into_inner).line(began.elapsed(), done, tiles);
        line.inspect(|line| tracing::info!("{subject}: {line}"));
    })
}

#[derive(Default)]
struct Pace {
    last_line: Option<Duration>,
}

impl Pace {
    fn line(&mut self, elapsed: Duration, done: usize, tiles: usize) -> Option<String> {
        if done == tiles {
            return self.last_line.map(|_| format!("{tiles} tiles done in {:.0} s", elapsed.as_secs_f32()));
        }
        if elapsed < self.last_line.map_or(FIRST_LINE, |last| last + NEXT_LINE) {
            return None;
        }
        self.last_line = Some(elapsed);
        let left = elapsed.as_secs_f32() * (tiles - done) as f32 / done as f32;
        Some(format!("{done} of {tiles} tiles, about {left:.0} s left"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(tiles: usize, each: Duration) -> Vec<String> {
        let mut pace = Pace::default();
        (1..=tiles).filter_map(|done| pace.line(each * done as u32, done, tiles)).collect()
    }

    #[test]
    fn a_short_bake_is_silent_and_a_long_one_says_how_far_it_is() {
        assert_eq!(lines(9, Duration::from_millis(100)), [""; 0]);
        let expected =
            ["10 of 60 tiles, about 5 s left", "40 of 60 tiles, about 2 s left", "60 tiles done in 6 s"];
        assert_eq!(lines(60, Duration::from_millis(100)), expected);
    }
}
