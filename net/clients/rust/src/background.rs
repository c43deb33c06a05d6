//! Work that blocks, done on a thread while a game loop asks after it.

use std::{
    sync::{Arc, Mutex, OnceLock, PoisonError},
    thread,
    time::{Duration, Instant},
};

use crate::Error;

struct Job<K, T> {
    key: K,
    /// With when it was done.
    result: OnceLock<(Result<T, Error>, Instant)>,
}

type Jobs<K, T> = Vec<Arc<Job<K, T>>>;

/// The latest few jobs. Clones share them, so a thousand bots ask once.
pub(crate) struct Background<K, T> {
    jobs: Arc<Mutex<Jobs<K, T>>>,
    most: usize,
    /// How long a result and an error are given again before the work is repeated.
    lifetimes: [Duration; 2],
}

impl<K, T> Clone for Background<K, T> {
    fn clone(&self) -> Self {
        Self { jobs: self.jobs.clone(), ..*self }
    }
}

impl<K: Clone + PartialEq + Send + Sync + 'static, T: Clone + Send + Sync + 'static> Background<K, T> {
    pub(crate) fn new(most: usize, lifetimes: [Duration; 2]) -> Self {
        Self { jobs: Arc::default(), most, lifetimes }
    }

    /// The result for `key` if it is there yet. If nobody is at it, `prepare` gives the work.
    pub(crate) fn poll<W>(&self, key: &K, prepare: impl FnOnce() -> W) -> Result<Option<T>, Error>
    where
        W: FnOnce(&K) -> Result<T, Error> + Send + 'static,
    {
        let mut jobs = self.jobs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(at) = jobs.iter().position(|job| job.key == *key) {
            let Some((result, done)) = jobs[at].result.get() else { return Ok(None) };
            if done.elapsed() < self.lifetimes[usize::from(result.is_err())] {
                return result.clone().map(Some);
            }
            jobs.remove(at);
        }
        // One that is under way is never given up, or too many keys would start threads without end.
        if jobs.len() >= self.most {
            let Some(oldest) = jobs.iter().position(|job| job.result.get().is_some()) else {
                return Ok(None);
            };
            jobs.remove(oldest);
        }
        let (job, work) = (Arc::new(Job { key: key.clone(), result: OnceLock::new() }), prepare());
        let shared = job.clone();
        thread::Builder::new()
            .name("throng-fetch".into())
            .spawn(move || drop(shared.result.set((work(&shared.key), Instant::now()))))?;
        jobs.push(job);
        Ok(None)
    }
}
