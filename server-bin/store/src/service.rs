//! The store service. Whatever is waiting goes into one transaction, and is answered after its commit.
//!
//! Saves are written behind: they wait a moment for company. Their senders keep them until they are
//! answered, so a store service that dies loses nothing.

mod read_only;
mod saves;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;
use throng_runtime::clock::Clock;
use throng_runtime::directory::Directory;
use throng_runtime::limits::HEARTBEAT;
use throng_runtime::metrics::Metrics;
use throng_runtime::{Address, Caller, Context, Module, Routes, Service, Time, message};

use self::read_only::ReadOnly;
use self::saves::{Saves, Waiting, write_together};
use super::db::{Failure, Trouble};
use super::ownership::{Save, Written};
use super::{Cache, CharacterId, Db, InboxFilled, Request, Result, Store, StoreError, Tables};
use crate::limits::{
    CONFLICTS, GROUP, GROUP_TIME, LINGER, SAVE_ROWS, SAVE_TIME, STORE_CALL, STORE_WAIT, TAKING_TURNS,
    WAITING_REQUESTS,
};

/// Sends a request to the store. `then` runs once, later. After an error the request may or may not have happened.
pub fn ask<M: Module, R: Request>(
    cx: &mut Context<M>,
    request: R,
    then: impl FnOnce(&mut M, &mut Context<M>, Result<R::Outcome>) + Send + 'static,
) {
    let store = choose(cx.directory(), request.character());
    cx.call(store, request, STORE_CALL, |module, cx, answer| {
        then(module, cx, answer.unwrap_or_else(|error| Err(StoreError(format!("store: {error}")))));
    });
}

#[derive(Serialize, Deserialize)]
struct Hurry(CharacterId);
message!("store.hurry": Hurry);

/// Something waits for a character's periodic save, so that should now take its turn among the other requests.
pub fn hurry<M: Module>(cx: &mut Context<M>, character: CharacterId) {
    cx.send(choose(cx.directory(), Some(character)), Hurry(character));
}

/// By rendezvous hashing, so that a service which comes or goes moves only its own share. What
/// concerns no character all goes to one service, where it cannot conflict with itself.
pub fn choose(directory: &Directory, character: Option<CharacterId>) -> Address {
    let mut stores = if directory.is_connected() { directory.all("store") } else { Vec::new() };
    let key = character.map_or(0, |character| character.0).to_le_bytes();
    let fitness = |store| directory.node_of(store).map(|node| (!node.store_down, !node.stopping));
    stores.sort_by_cached_key(|&store| {
        (fitness(store), xxhash_rust::xxh3::xxh3_64_with_seed(&key, store.index()))
    });
    stores.pop().unwrap_or(Address::any("store"))
}

/// Whether a store service can be reached that has its database, as far as this process knows.
pub fn is_up(directory: &Directory) -> bool {
    directory.is_connected()
        && directory.nodes().iter().any(|it| it.service("store").is_some() && !it.store_down)
}

fn behind() -> StoreError {
    StoreError("the store is too far behind".into())
}

pub(crate) struct Requests<'a>(&'a mut Routes<StoreModule>);

impl Requests<'_> {
    pub(crate) fn add<R: Request>(&mut self) {
        self.0.serve(StoreModule::queue::<R>);
    }
}

/// A request of any type, with its caller.
trait Job: Send {
    fn name(&self) -> &'static str;
    fn run(&mut self, db: &mut Db) -> Result<()>;
    fn answer(self: Box<Self>, cx: &mut Context<StoreModule>, committed: Result<()>);
}

struct Asked<R: Request> {
    caller: Caller<R>,
    request: R,
    outcome: Option<R::Outcome>,
}

impl<R: Request> Job for Asked<R> {
    fn name(&self) -> &'static str {
        R::NAME
    }

    fn run(&mut self, db: &mut Db) -> Result<()> {
        self.outcome = Some(self.request.run(db)?);
        Ok(())
    }

    fn answer(self: Box<Self>, cx: &mut Context<StoreModule>, committed: Result<()>) {
        let Self { caller, outcome, .. } = *self;
        cx.answer(caller, committed.map(|()| outcome.expect("a committed request has run")));
    }
}

/// Where a transaction failed.
enum Culprit {
    Begin,
    Job(usize),
    Saves(Vec<CharacterId>),
    Commit,
}

/// The jobs that are to be answered now, and with what. A commit has the outcomes of the first periodic saves.
type Group = (Range<usize>, std::result::Result<Vec<Written>, Failure>);

pub struct StoreModule {
    store: Box<dyn Store>,
    cache: Cache,
    tables: Vec<Tables>,
    /// The instances for which the last commit has left messages.
    addressees: Vec<InstanceId>,
    /// Each with when it came.
    jobs: VecDeque<(Time, Box<dyn Job>)>,
    saves: Saves,
    due: Option<Time>,
    /// When to see whether a remote database is there, if no request has shown it.
    next_probe: Time,
    /// After a conflict more are likely, and waiting for the other stores costs less than working twice.
    alone_until: Time,
    /// A request that always fails is logged only now and then.
    quiet_until: Time,
    clock: Arc<dyn Clock>,
    metrics: Arc<Metrics>,
}

impl StoreModule {
    pub fn new(store: Box<dyn Store>, cache: Cache, clock: Arc<dyn Clock>, metrics: Arc<Metrics>) -> Self {
        metrics.store_up.set(1);
        Self {
            store,
            cache,
            tables: Vec::new(),
            addressees: Vec::new(),
            jobs: VecDeque::new(),
            saves: Saves::new(metrics.clone()),
            due: None,
            next_probe: Time::default(),
            alone_until: Time::default(),
            quiet_until: Time::default(),
            clock,
            metrics,
        }
    }

    /// Adds it to a service, with the requests of the plugins.
    pub fn join(mut self, service: Service, tables: &[Tables]) -> Service {
        self.tables = tables.to_vec();
        service.with_routes(self, |routes| {
            tables.iter().flat_map(|it| &it.requests).for_each(|add| add(&mut Requests(routes)));
        })
    }

    fn queue<R: Request>(&mut self, cx: &mut Context<Self>, caller: Caller<R>, request: R) {
        if self.jobs.len() >= WAITING_REQUESTS {
            self.metrics.store_failures.add(1);
            return cx.answer(caller, Err(behind()));
        }
        let due = if request.lingers() { cx.now + LINGER } else { cx.now };
        self.jobs.push_back((cx.now, Box::new(Asked { caller, request, outcome: None })));
        self.run_by(due);
    }

    fn run_by(&mut self, due: Time) {
        self.due = Some(self.due.map_or(due, |earlier| earlier.min(due)));
    }

    fn queue_save(&mut self, cx: &mut Context<Self>, caller: Caller<Save>, save: Save) {
        match self.saves.push(cx, Waiting { came: cx.now, caller, save }) {
            Some(Waiting { caller, save, .. }) => self.queue(cx, caller, save),
            None => self.run_by(if self.saves.len() < GROUP { cx.now + LINGER } else { cx.now }),
        }
    }

    /// Makes a periodic save a job like any other.
    fn promote(&mut self, cx: &mut Context<Self>, character: CharacterId) {
        if let Some(Waiting { caller, save, .. }) = self.saves.remove(character) {
            self.queue(cx, caller, save);
            self.run_by(cx.now);
        }
    }

    /// Runs the first jobs and then the first periodic saves. Returns how many jobs, and what became of the saves.
    fn transact(&mut self, alone: bool) -> std::result::Result<(usize, Vec<Written>), (Culprit, Failure)> {
        let begun = Db::begin(&mut *self.store, &mut self.cache, self.clock.now(), alone);
        let mut db = begun.map_err(|failure| (Culprit::Begin, failure))?.with_tables(&self.tables);
        // From now, since beginning may have waited for another store.
        let began = self.clock.now();
        let mut count = 0;
        for (_, job) in self.jobs.iter_mut().take(GROUP) {
            job.run(&mut db).map_err(|error| (Culprit::Job(count), Failure(db.trouble, error)))?;
            count += 1;
            if self.clock.now() - began > GROUP_TIME {
                break;
            }
        }
        let (mut saves, mut written) = (self.saves.iter().peekable(), Vec::new());
        while saves.peek().is_some() && (written.is_empty() || self.clock.now() - began < SAVE_TIME) {
            let batch = Vec::from_iter(saves.by_ref().take(SAVE_ROWS));
            let culprit = || Culprit::Saves(batch.iter().map(|it| it.fence.character).collect());
            written
                .extend(write_together(&mut db, &batch).map_err(|it| (culprit(), Failure(db.trouble, it)))?);
        }
        self.addressees = std::mem::take(&mut db.addressees);
        db.commit().map(|()| (count, written)).map_err(|failure| (Culprit::Commit, failure))
    }

    fn commit_group(&mut self, cx: &mut Context<Self>) -> Group {
        let now = self.clock.now();
        if let late @ 1.. = self.jobs.partition_point(|(came, _)| now - *came > STORE_WAIT) {
            return (0..late, Err(Failure(Trouble::Request, behind())));
        }
        let mut conflicts = 0;
        loop {
            let now = self.clock.now();
            match self.transact(now < self.alone_until || conflicts > 0) {
                Ok((count, written)) => return (0..count, Ok(written)),
                Err((_, Failure(Trouble::Conflict, _))) if conflicts < CONFLICTS => {
                    self.metrics.store_conflicts.add(1);
                    (conflicts, self.alone_until) = (conflicts + 1, now + TAKING_TURNS);
                }
                // All of them, or each further group would wait for the database in its turn.
                Err((culprit, failure @ Failure(Trouble::Outage, _))) => {
                    if !matches!(culprit, Culprit::Begin) && !self.store.is_remote() {
                        self.answer_reads(cx);
                    }
                    self.fail_saves(cx, &failure.1);
                    return (0..self.jobs.len(), Err(failure));
                }
                // The others run again without it, so that one bad row cannot stop every save.
                Err((Culprit::Job(index), failure)) => {
                    if failure.0 == Trouble::Request {
                        self.note_mistake(now, index, &failure.1);
                    }
                    return (index..index + 1, Err(failure));
                }
                Err((Culprit::Saves(characters), _)) => {
                    characters.into_iter().for_each(|it| self.promote(cx, it))
                }
                Err((Culprit::Begin | Culprit::Commit, failure)) => {
                    self.fail_saves(cx, &failure.1);
                    return (0..self.jobs.len().min(GROUP), Err(failure));
                }
            }
        }
    }

    fn fail_saves(&mut self, cx: &mut Context<Self>, error: &StoreError) {
        self.metrics.store_failures.add(self.saves.len());
        self.saves.answer(cx, std::iter::repeat_with(|| Err(error.clone())));
    }

    /// A full disk can still be read, so the jobs that turn out to write nothing need not fail.
    fn answer_reads(&mut self, cx: &mut Context<Self>) {
        let (has_refused, began) = (&AtomicBool::new(false), self.clock.now());
        let mut store = ReadOnly { store: &mut *self.store, has_refused };
        let Ok(db) = Db::begin(&mut store, &mut self.cache, began, false) else { return };
        let mut db = db.with_tables(&self.tables);
        for (came, mut job) in std::mem::take(&mut self.jobs) {
            has_refused.store(false, Relaxed);
            if self.clock.now() - began <= GROUP_TIME
                && job.run(&mut db).is_ok()
                && !has_refused.load(Relaxed)
            {
                self.metrics.store_requests.add(1);
                job.answer(cx, Ok(()));
            } else {
                self.jobs.push_back((came, job));
            }
        }
    }

    fn work(&mut self, cx: &mut Context<Self>) {
        let (began, was_idle) = (self.clock.now(), self.is_settled());
        let (answered, committed) = self.commit_group(cx);
        self.next_probe = self.clock.now() + HEARTBEAT;
        if !was_idle {
            self.metrics.commit.record(self.clock.now() - began);
        }
        match &committed {
            Ok(written) => {
                self.metrics.store_requests.add(answered.len() + written.len());
                self.report(cx, None);
            }
            Err(Failure(trouble, error)) => {
                self.metrics.store_failures.add(answered.len());
                if *trouble == Trouble::Outage {
                    self.report(cx, Some(error));
                }
            }
        }
        for (_, job) in self.jobs.drain(answered) {
            job.answer(cx, committed.as_ref().map(drop).map_err(|failure| failure.1.clone()));
        }
        if let Ok(written) = committed {
            self.saves.answer(cx, written.into_iter().map(Ok));
            self.saves.defer_the_late(cx);
        }
        self.addressees.drain(..).for_each(|instance| cx.send(Address::map(instance), InboxFilled));
        self.due = self.due.filter(|_| !self.is_settled());
    }

    fn note_mistake(&mut self, now: Time, job: usize, cause: &StoreError) {
        self.metrics.store_mistakes.add(1);
        if now >= self.quiet_until {
            self.quiet_until = now + HEARTBEAT;
            tracing::warn!(
                request = self.jobs[job].1.name(),
                cause = cause.0,
                "a request to the store failed"
            );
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
        routes.serve(Self::queue_save);
        routes.on(|this, cx, _, Hurry(character)| this.promote(cx, character));
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let wanted = |this: &Self| this.due.or(this.store.is_remote().then_some(this.next_probe));
        if wanted(self).is_some_and(|wanted| wanted <= cx.now) {
            self.work(cx);
        }
        wanted(self).into_iter().chain(self.saves.report_overload(cx.now)).min()
    }

    fn is_settled(&self) -> bool {
        self.jobs.is_empty() && self.saves.len() == 0
    }
}
