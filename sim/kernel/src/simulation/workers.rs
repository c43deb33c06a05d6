//! The threads that maps share their ticks out to.

use std::sync::{
    Arc, Mutex, OnceLock, PoisonError,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use crate::limits::{BATCH_TURNS, LANE_BATCHES, LANES_A_THREAD, SHARED_LANES, THREADS};

/// Threads for the turns of busy maps. Any number of maps may share them, and the results do not depend on them.
///
/// The default has none, and a map then ticks on its caller's thread alone.
#[derive(Clone)]
pub struct Workers {
    pool: Option<Arc<Pool>>,
    batch: usize,
}

struct Pool {
    size: usize,
    /// They start when a map is first busy. If the system refuses them, maps tick alone.
    threads: OnceLock<Option<rayon_core::ThreadPool>>,
    /// Threads that no map has asked for. A map asks only for those, so it never waits for another's tick.
    idle: AtomicUsize,
}

impl Default for Workers {
    fn default() -> Self {
        Self { pool: None, batch: BATCH_TURNS }
    }
}

impl Workers {
    /// Lets a tick use this many threads, of which its caller's is one. It is held to 1 to [`THREADS`].
    pub fn new(threads: usize) -> Self {
        let size = threads.clamp(1, THREADS) - 1;
        let pool = (size > 0).then(|| Arc::new(Pool { size, threads: OnceLock::new(), idle: size.into() }));
        Self { pool, ..Self::default() }
    }

    /// Has entities take their turns this many at a time. A test sets few, so that a small map is shared out too.
    #[must_use]
    pub fn with_batch(self, turns: usize) -> Self {
        Self { batch: turns.max(1), ..self }
    }

    /// The most threads that a tick uses.
    pub fn threads(&self) -> usize {
        1 + self.pool.as_ref().map_or(0, |pool| pool.size)
    }

    pub(super) fn batch(&self) -> usize {
        self.batch
    }

    /// Whether so many turns are too many to stay cached from one tick to the next.
    #[inline]
    pub(super) fn are_many(&self, turns: usize) -> bool {
        turns >= SHARED_LANES * LANE_BATCHES * self.batch
    }

    /// How many parts to make of so many turns.
    #[inline]
    pub(super) fn lanes(&self, turns: usize) -> usize {
        match self.pool {
            Some(_) if self.are_many(turns) => {
                (turns / (LANE_BATCHES * self.batch)).min(LANES_A_THREAD * self.threads())
            }
            _ => 1,
        }
    }

    /// Does every task, here and on the threads that are idle.
    #[inline]
    pub(super) fn run<T>(&self, tasks: impl ExactSizeIterator<Item = T> + Send, work: impl Fn(T) + Sync) {
        let others = tasks.len().saturating_sub(1);
        let Some(pool) = self.pool.as_deref().filter(|_| others > 0) else { return tasks.for_each(work) };
        let tasks = Mutex::new(tasks);
        let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
        pool.share(others, &|| std::iter::from_fn(next).for_each(&work));
    }
}

impl Pool {
    fn share(&self, most: usize, work: &(dyn Fn() + Sync)) {
        let threads = self.threads.get_or_init(|| {
            let builder = rayon_core::ThreadPoolBuilder::new().thread_name(|index| format!("turns-{index}"));
            builder.num_threads(self.size).build().ok()
        });
        let Some(threads) = threads else { return work() };
        let idle = self.idle.update(Relaxed, Relaxed, |idle| idle.saturating_sub(most));
        let loan = Loan { pool: self, threads: idle.min(most) };
        threads.in_place_scope(|scope| {
            (0..loan.threads).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    }
}

/// Gives threads back, also after a panic.
struct Loan<'a> {
    pool: &'a Pool,
    threads: usize,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.pool.idle.fetch_add(self.threads, Relaxed);
    }
}
