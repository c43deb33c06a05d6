//! The store service. Whatever is waiting goes into one transaction, and is answered after its commit.
//!
//! Saves are written behind: they wait a moment for company. Their senders keep them until they are
//! answered, so a store service that dies loses nothing.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::db::{Failure, Trouble};
use super::{Cache, CharacterId, Db, Request, Result, Store, StoreError};
use crate::bus::Address;
use crate::clock::{Clock, Time};
use crate::directory::Directory;
use crate::limits::{CONFLICTS, GROUP, HEARTBEAT, LINGER, STORE_CALL, TAKING_TURNS, WAITING_REQUESTS};
use crate::metrics::Metrics;
use crate::service::{Caller, Context, Module, Routes};

/// Calls the store. A failure of the bus is one more way for the outcome to be unknown.
pub(crate) fn ask<M: Module, R: Request>(
    cx: &mut Context<M>,
    request: R,
    then: impl FnOnce(&mut M, &mut Context<M>, Result<R::Outcome>) + Send + 'static,
) {
    let store = choose(cx.directory(), request.character());
    cx.call(store, request, STORE_CALL, |module, cx, answer| {
        then(module, cx, answer.unwrap_or_else(|error| Err(StoreError(format!("store: {error}")))));
    });
}

/// By rendezvous hashing, so that a service which comes or goes moves only its own share. What
/// concerns no character all goes to one service, where it cannot conflict with itself.
fn choose(directory: &Directory, character: Option<CharacterId>) -> Address {
    let mut stores = if directory.is_connected() { directory.all("store") } else { Vec::new() };
    let key = character.map_or(0, |character| character.0).to_le_bytes();
    let well = |store| directory.node_of(store).is_some_and(|node| !node.store_down);
    stores.sort_by_cached_key(|&store| {
        (well(store), xxhash_rust::xxh3::xxh3_64_with_seed(&key, store.index()))
    });
    stores.pop().unwrap_or(Address::any("store"))
}

pub(crate) struct Requests<'a>(&'a mut Routes<StoreModule>);

impl Requests<'_> {
    pub(crate) fn add<R: Request>(&mut self) {
        self.0.serve(StoreModule::queue::<R>);
    }
}

/// A request of any type, with its caller.
trait Job: Send {
    fn run(&mut self, db: &mut Db) -> Result<()>;
    fn answer(self: Box<Self>, cx: &mut Context<StoreModule>, committed: Result<()>);
}

struct Asked<R: Request> {
    caller: Caller<R>,
    request: R,
    outcome: Option<R::Outcome>,
}

impl<R: Request> Job for Asked<R> {
    fn run(&mut self, db: &mut Db) -> Result<()> {
        self.outcome = Some(self.request.run(db)?);
        Ok(())
    }

    fn answer(self: Box<Self>, cx: &mut Context<StoreModule>, committed: Result<()>) {
        let Self { caller, outcome, .. } = *self;
        cx.answer(caller, committed.map(|()| outcome.expect("a committed request has run")));
    }
}

pub(crate) struct StoreModule {
    store: Box<dyn Store>,
    cache: Cache,
    jobs: VecDeque<Box<dyn Job>>,
    due: Option<Time>,
    /// When to see whether a remote database is there, if no request has shown it.
    next_probe: Time,
    /// After a conflict more are likely, and waiting for the other stores costs less than working twice.
    alone_until: Time,
    clock: Arc<dyn Clock>,
    metrics: Arc<Metrics>,
}

impl StoreModule {
    pub(crate) fn new(
        store: Box<dyn Store>,
        cache: Cache,
        clock: Arc<dyn Clock>,
        metrics: Arc<Metrics>,
    ) -> Self {
        metrics.store_up.set(1);
        Self {
            store,
            cache,
            jobs: VecDeque::new(),
            due: None,
            next_probe: Time::default(),
            alone_until: Time::default(),
            clock,
            metrics,
        }
    }

    fn queue<R: Request>(&mut self, cx: &mut Context<Self>, caller: Caller<R>, request: R) {
        if self.jobs.len() >= WAITING_REQUESTS {
            self.metrics.store_failures.add(1);
            return cx.answer(caller, Err(StoreError("the store is too far behind".into())));
        }
        let due = if request.lingers() { cx.now + LINGER } else { cx.now };
        self.jobs.push_back(Box::new(Asked { caller, request, outcome: None }));
        self.due = Some(self.due.map_or(due, |earlier| earlier.min(due)));
    }

    /// Runs the first `count` jobs. An error names the job that caused it, if one did.
    fn transact(&mut self, count: usize, alone: bool) -> std::result::Result<(), (Option<usize>, Failure)> {
        let begun = Db::begin(&mut *self.store, &mut self.cache, self.clock.now(), alone);
        let mut db = begun.map_err(|failure| (None, failure))?;
        for (index, job) in self.jobs.iter_mut().take(count).enumerate() {
            job.run(&mut db).map_err(|error| (Some(index), Failure(db.trouble, error)))?;
        }
        db.commit().map_err(|failure| (None, failure))
    }

    /// Returns the jobs that are to be answered now, and with what.
    fn commit_group(&mut self) -> (Range<usize>, std::result::Result<(), Failure>) {
        let count = self.jobs.len().min(GROUP);
        let mut conflicts = 0;
        loop {
            let now = self.clock.now();
            match self.transact(count, now < self.alone_until || conflicts > 0) {
                Ok(()) => return (0..count, Ok(())),
                Err((_, Failure(Trouble::Conflict, _))) if conflicts < CONFLICTS => {
                    self.metrics.store_conflicts.add(1);
                    (conflicts, self.alone_until) = (conflicts + 1, now + TAKING_TURNS);
                }
                // All of them, or each further group would wait for the database in its turn.
                Err((_, failure @ Failure(Trouble::Outage, _))) => return (0..self.jobs.len(), Err(failure)),
                // The others run again without it, so that one bad row cannot stop every save.
                Err((Some(index), failure)) => return (index..index + 1, Err(failure)),
                Err((None, failure)) => return (0..count, Err(failure)),
            }
        }
    }

    fn report(&self, cx: &mut Context<Self>, outage: Option<&StoreError>) {
        self.metrics.store_up.set(usize::from(outage.is_none()));
        if cx.directory().me().store_down != outage.is_some() {
            cx.directory().edit(|me| me.store_down = outage.is_some());
            match outage {
                Some(cause) => tracing::error!(%cause, "the store is down"),
                None => tracing::info!("the store is back"),
            }
        }
    }
}

impl Module for StoreModule {
    fn routes(routes: &mut Routes<Self>) {
        super::requests(&mut Requests(routes));
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let wanted = |this: &Self| this.due.or(this.store.is_remote().then_some(this.next_probe));
        if wanted(self)? > cx.now {
            return wanted(self);
        }
        let began = self.clock.now();
        let (answered, committed) = self.commit_group();
        self.next_probe = self.clock.now() + HEARTBEAT;
        if !answered.is_empty() {
            self.metrics.commit.record(self.clock.now() - began);
        }
        match &committed {
            Ok(()) => {
                self.metrics.store_requests.add(answered.len());
                self.report(cx, None);
            }
            Err(Failure(trouble, error)) => {
                self.metrics.store_failures.add(answered.len());
                if *trouble == Trouble::Outage {
                    self.report(cx, Some(error));
                }
            }
        }
        let committed = committed.map_err(|failure| failure.1);
        for job in self.jobs.drain(answered) {
            job.answer(cx, committed.clone());
        }
        self.due = self.due.filter(|_| !self.jobs.is_empty());
        wanted(self)
    }

    fn is_settled(&self) -> bool {
        self.jobs.is_empty()
    }
}
