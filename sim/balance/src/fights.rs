//! Plays a list of fights: on this process's threads, as one share of a study, or by reading what the shares played.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

use crate::{
    Error, iteration,
    limits::STEP_FIGHTS,
    lineup::Lineup,
    sharing::{self, Parts, Share, Step},
    tally::Tally,
};

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// What is being run, for people.
    pub stage: &'a str,
    /// Its iterations so far. With none, it waits for another process.
    pub done: u64,
    /// How many it will have; with a target error, an estimate.
    pub total: u64,
}

/// Is told of each iteration, and returns whether to go on.
pub type Watcher<'w> = &'w (dyn Fn(Progress<'_>) -> bool + Sync);

#[derive(Clone, Copy)]
pub(crate) struct Fight<'a> {
    pub(crate) lineup: &'a Lineup<'a>,
    pub(crate) seed: u64,
}

impl Fight<'_> {
    /// A panic is an error, or other threads and shares would wait for ever.
    pub(crate) fn play(self) -> Result<Tally, Error> {
        catch_unwind(AssertUnwindSafe(|| iteration::play(self.lineup, self.seed)))
            .unwrap_or_else(|_| Err(Error::new(format!("the iteration with seed {} panicked", self.seed))))
    }
}

/// Who plays the fights of a study.
#[derive(Clone, Copy)]
pub(crate) enum Mode<'a> {
    Alone,
    /// With whether later fights depend on earlier results, so that it must wait for the other shares.
    Share(Share, &'a dyn Parts, bool),
    Merge(&'a dyn Parts),
}

/// Why there are no tallies.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Absent {
    Interrupted,
    /// This share has played its own, and needs no others.
    Elsewhere,
}

pub(crate) struct Fights<'a> {
    pub(crate) threads: usize,
    pub(crate) watcher: Watcher<'a>,
    pub(crate) mode: Mode<'a>,
}

type Played = Result<Result<Vec<Tally>, Absent>, Error>;

impl Fights<'_> {
    /// The results of `work` for each number below `count`, in order. `None` if it is interrupted.
    pub(crate) fn in_parallel<T: Send + Sync>(
        &self,
        stage: &str,
        count: usize,
        work: impl Fn(usize) -> T + Sync,
    ) -> Option<Vec<T>> {
        let results = Vec::from_iter((0..count).map(|_| OnceLock::new()));
        let (next, done, stops) = (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
        let worker = || {
            while let index = next.fetch_add(1, Relaxed)
                && index < count
                && !stops.load(Relaxed)
            {
                results[index].get_or_init(|| work(index));
                let progress =
                    Progress { stage, done: done.fetch_add(1, Relaxed) as u64 + 1, total: count as u64 };
                stops.fetch_or(!(self.watcher)(progress), Relaxed);
            }
        };
        std::thread::scope(|scope| {
            // If the system grants fewer threads, the others do their share.
            (1..self.threads.min(count))
                .for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, worker)));
            worker();
        });
        results.into_iter().map(OnceLock::into_inner).collect::<Option<_>>().filter(|_| !stops.into_inner())
    }

    /// Gives the place and the tally of each to `take`, in order. Only one step's tallies are held at once.
    pub(crate) fn play(
        &self,
        stage: &str,
        fights: &[Fight<'_>],
        mut take: impl FnMut(usize, Tally),
    ) -> Result<Option<Absent>, Error> {
        let mut absent = None;
        for (first, step) in (0..).step_by(STEP_FIGHTS).zip(fights.chunks(STEP_FIGHTS)) {
            match self.step(stage, step)? {
                Ok(tallies) => (first..).zip(tallies).for_each(|(place, tally)| take(place, tally)),
                Err(Absent::Interrupted) => return Ok(Some(Absent::Interrupted)),
                Err(Absent::Elsewhere) => absent = Some(Absent::Elsewhere),
            }
        }
        Ok(absent)
    }

    fn here(&self, stage: &str, fights: &[Fight<'_>]) -> Played {
        match self.in_parallel(stage, fights.len(), |index| fights[index].play()) {
            Some(all) => all.into_iter().collect::<Result<_, _>>().map(Ok),
            None => Ok(Err(Absent::Interrupted)),
        }
    }

    fn step(&self, stage: &str, fights: &[Fight<'_>]) -> Played {
        match self.mode {
            Mode::Alone => self.here(stage, fights),
            Mode::Merge(parts) => {
                let step = Step::of(parts, fights);
                self.gather(&step, step.shares()?, fights, None)
            }
            Mode::Share(share, parts, waits) => {
                let part = match self.here(stage, &fights[share.range(fights.len())]) {
                    Ok(Ok(tallies)) => Ok(tallies),
                    Ok(Err(absent)) => return Ok(Err(absent)),
                    Err(error) => Err(error.to_string()),
                };
                let step = Step::of(parts, fights);
                step.put(share, &part)?;
                part.map_err(Error::new)?;
                if waits {
                    self.gather(&step, share.count(), fights, Some(parts))
                } else {
                    Ok(Err(Absent::Elsewhere))
                }
            }
        }
    }

    /// With `awaited`, it waits for a part that is not there yet.
    fn gather(
        &self,
        step: &Step<'_>,
        count: u32,
        fights: &[Fight<'_>],
        awaited: Option<&dyn Parts>,
    ) -> Played {
        let mut all = Vec::new();
        for share in Share::all(count) {
            let part = loop {
                if let Some(part) = step.get(share, fights.len())? {
                    break part.map_err(Error::new)?;
                }
                let parts =
                    awaited.ok_or_else(|| Error::new(format!("a part of the share {share} is missing")))?;
                if !(self.watcher)(Progress {
                    stage: &format!("waiting for the share {share}"),
                    done: 0,
                    total: 1,
                }) {
                    return Ok(Err(Absent::Interrupted));
                }
                parts.pause();
            };
            // No hash covers the code of the rules, so one fight of each part is played again.
            if let Some(first) = part.first().filter(|_| awaited.is_none())
                && sharing::encode(first) != sharing::encode(&fights[all.len()].play()?)
            {
                return Err(Error::new(format!(
                    "the share {share} was played by other rules than this program's"
                )));
            }
            all.extend(part);
        }
        Ok(Ok(all))
    }
}
