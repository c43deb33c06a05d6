//! The store service. Whatever is waiting goes into one transaction, and is answered after its commit.
//!
//! Saves are written behind: they wait a moment for company. Their senders keep them until they are
//! answered, so a store service that dies loses nothing.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use throng_net::shard::InstanceId;
use throng_runtime::clock::Clock;
use throng_runtime::directory::Directory;
use throng_runtime::limits::HEARTBEAT;
use throng_runtime::metrics::Metrics;
use throng_runtime::{Address, Caller, Context, Module, Routes, Service, Time};

use super::db::{Failure, Trouble};
use super::{Cache, CharacterId, Db, InboxFilled, Request, Result, Store, StoreError, Tables};
use crate::limits::{
    CONFLICTS, GROUP, GROUP_TIME, LINGER, STORE_CALL, STORE_WAIT, TAKING_TURNS, WAITING_REQUESTS,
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

pub struct StoreModule {
    store: Box<dyn Store>,
    cache: Cache,
    tables: Vec<Tables>,
    /// The instances for which the last commit has left messages.
    addressees: Vec<InstanceId>,
    /// Each with when it came.
    jobs: VecDeque<(Time, Box<dyn Job>)>,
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
        self.due = Some(self.due.map_or(due, |earlier| earlier.min(due)));
    }

    /// Runs the first jobs, and returns how many. An error names the job that caused it, if one did.
    fn transact(&mut self, alone: bool) -> std::result::Result<usize, (Option<usize>, Failure)> {
        let begun = Db::begin(&mut *self.store, &mut self.cache, self.clock.now(), alone);
        let mut db = begun.map_err(|failure| (None, failure))?.with_tables(&self.tables);
        // From now, since beginning may have waited for another store.
        let began = self.clock.now();
        let mut count = 0;
        for (_, job) in self.jobs.iter_mut().take(GROUP) {
            job.run(&mut db).map_err(|error| (Some(count), Failure(db.trouble, error)))?;
            count += 1;
            if self.clock.now() - began > GROUP_TIME {
                break;
            }
        }
        self.addressees = std::mem::take(&mut db.addressees);
        db.commit().map(|()| count).map_err(|failure| (None, failure))
    }

    /// Returns the jobs that are to be answered now, and with what.
    fn commit_group(&mut self) -> (Range<usize>, std::result::Result<(), Failure>) {
        let now = self.clock.now();
        if let late @ 1.. = self.jobs.partition_point(|(came, _)| now - *came > STORE_WAIT) {
            return (0..late, Err(Failure(Trouble::Request, behind())));
        }
        let mut conflicts = 0;
        loop {
            let now = self.clock.now();
            match self.transact(now < self.alone_until || conflicts > 0) {
                Ok(count) => return (0..count, Ok(())),
                Err((_, Failure(Trouble::Conflict, _))) if conflicts < CONFLICTS => {
                    self.metrics.store_conflicts.add(1);
                    (conflicts, self.alone_until) = (conflicts + 1, now + TAKING_TURNS);
                }
                // All of them, or each further group would wait for the database in its turn.
                Err((_, failure @ Failure(Trouble::Outage, _))) => return (0..self.jobs.len(), Err(failure)),
                // The others run again without it, so that one bad row cannot stop every save.
                Err((Some(index), failure)) => {
                    if failure.0 == Trouble::Request {
                        self.note_mistake(now, index, &failure.1);
                    }
                    return (index..index + 1, Err(failure));
                }
                Err((None, failure)) => return (0..self.jobs.len().min(GROUP), Err(failure)),
            }
        }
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
        for (_, job) in self.jobs.drain(answered) {
            job.answer(cx, committed.clone());
        }
        self.addressees.drain(..).for_each(|instance| cx.send(Address::map(instance), InboxFilled));
        self.due = self.due.filter(|_| !self.jobs.is_empty());
        wanted(self)
    }

    fn is_settled(&self) -> bool {
        self.jobs.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;
    use std::time::Duration;

    use super::*;
    use crate::{Field, Renew};
    use throng_runtime::bus::{Body, Bus, Envelope, Subject};
    use throng_runtime::directory::Node;
    use throng_runtime::threads::lock;
    use throng_runtime::{BusError, Message};
    use throng_runtime::{Service, Stage};

    /// Each write takes a tenth of a second.
    struct Slow(Arc<Mutex<Time>>);

    impl Store for Slow {
        fn begin(&mut self, _: bool) -> std::result::Result<(), Failure> {
            Ok(())
        }

        fn execute(&mut self, _: &'static str, _: Vec<Field>) -> std::result::Result<u64, Failure> {
            lock(&self.0).0 += Duration::from_millis(100);
            Ok(1)
        }

        fn fetch(&mut self, _: &'static str, _: Vec<Field>) -> std::result::Result<Vec<Vec<Field>>, Failure> {
            Ok(Vec::new())
        }
    }

    struct Answers(Mutex<Vec<Result<Vec<CharacterId>>>>, Directory);

    impl Bus for Answers {
        fn send(&self, envelope: Envelope) -> std::result::Result<(), BusError> {
            lock(&self.0).push(envelope.body.open().unwrap());
            Ok(())
        }

        fn directory(&self) -> &Directory {
            &self.1
        }
    }

    #[test]
    fn a_store_that_falls_behind_answers_everyone_in_time_and_does_what_it_can() {
        let (clock, to) = (Arc::<Mutex<Time>>::default(), Address::single("store"));
        let (store, cache) = (Box::new(Slow(clock.clone())), Cache::new(0, Arc::default()));
        let module = StoreModule::new(store, cache, clock.clone(), Arc::default());
        let mut service = Service::new(to, Stage::Vault, [0; 32]).with(module);
        let bus = Answers(Mutex::default(), Directory::new(Node::new(0, "test", "test", Time::default())));
        let mut mail = (0..500).map(|call| {
            let (subject, body) = (Subject::Call(Renew::NAME.into(), call), Body::new(Renew(InstanceId(1))));
            Envelope { from: to, to, subject, body }
        });
        while let Some(wanted) = service.frame(clock.now(), &bus, &mut mail) {
            let next = wanted.max(clock.now());
            *lock(&clock) = next;
        }
        let answers = lock(&bus.0);
        assert!(answers.len() == 500 && clock.now().0 < STORE_CALL);
        assert!(answers[..30].iter().all(Result::is_ok) && answers[499] == Err(behind()));
    }
}
