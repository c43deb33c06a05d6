//! The store service. Whatever is waiting goes into one transaction, and is answered after its commit.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{
    Claim, CreateAccount, FindAccount, OpenInstance, Renew, Request, Result, Save, Store, StoreError,
    Transaction, Transfer,
};
use crate::bus::Address;
use crate::clock::{Clock, Time};
use crate::limits::{GROUP, LINGER, STORE_CALL, WAITING_REQUESTS};
use crate::metrics::Metrics;
use crate::service::{Caller, Context, Module, Routes};

/// Calls the store. A failure of the bus is one more way for the outcome to be unknown.
pub(crate) fn ask<M: Module, R: Request>(
    cx: &mut Context<M>,
    request: R,
    then: impl FnOnce(&mut M, &mut Context<M>, Result<R::Outcome>) + Send + 'static,
) {
    cx.call(Address::STORE, request, STORE_CALL, |module, cx, answer| {
        then(module, cx, answer.unwrap_or_else(|error| Err(StoreError(format!("store: {error}")))));
    });
}

/// A request of any type, with its caller.
trait Job: Send {
    fn run(&mut self, transaction: &mut dyn Transaction) -> Result<()>;
    fn answer(self: Box<Self>, cx: &mut Context<StoreModule>, committed: Result<()>);
}

struct Asked<R: Request> {
    caller: Caller<R>,
    request: R,
    outcome: Option<R::Outcome>,
}

impl<R: Request> Job for Asked<R> {
    fn run(&mut self, transaction: &mut dyn Transaction) -> Result<()> {
        self.outcome = Some(self.request.run(transaction)?);
        Ok(())
    }

    fn answer(self: Box<Self>, cx: &mut Context<StoreModule>, committed: Result<()>) {
        let Self { caller, outcome, .. } = *self;
        cx.answer(caller, committed.map(|()| outcome.expect("a committed request has run")));
    }
}

pub(crate) struct StoreModule {
    store: Box<dyn Store>,
    jobs: VecDeque<Box<dyn Job>>,
    due: Option<Time>,
    clock: Arc<dyn Clock>,
    metrics: Arc<Metrics>,
}

impl StoreModule {
    pub(crate) fn new(store: Box<dyn Store>, clock: Arc<dyn Clock>, metrics: Arc<Metrics>) -> Self {
        Self { store, jobs: VecDeque::new(), due: None, clock, metrics }
    }

    fn queue<R: Request>(&mut self, cx: &mut Context<Self>, caller: Caller<R>, request: R, due: Time) {
        if self.jobs.len() >= WAITING_REQUESTS {
            self.metrics.store_failures.add(1);
            return cx.answer(caller, Err(StoreError("the store is too far behind".into())));
        }
        self.jobs.push_back(Box::new(Asked { caller, request, outcome: None }));
        self.due = Some(self.due.map_or(due, |earlier| earlier.min(due)));
    }

    fn urgent<R: Request>(&mut self, cx: &mut Context<Self>, caller: Caller<R>, request: R) {
        self.queue(cx, caller, request, cx.now);
    }

    /// Runs the first `count` jobs. An error names the job that caused it, if one did.
    fn transact(&mut self, now: Time, count: usize) -> std::result::Result<(), (Option<usize>, StoreError)> {
        let mut transaction = self.store.begin(now).map_err(|error| (None, error))?;
        for (index, job) in self.jobs.iter_mut().take(count).enumerate() {
            job.run(&mut *transaction).map_err(|error| (Some(index), error))?;
        }
        transaction.commit().map_err(|error| (None, error))
    }
}

impl Module for StoreModule {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(Self::urgent::<CreateAccount>);
        routes.serve(Self::urgent::<FindAccount>);
        routes.serve(Self::urgent::<OpenInstance>);
        routes.serve(Self::urgent::<Claim>);
        routes.serve(Self::urgent::<Transfer>);
        routes.serve(|this, cx, caller, renew: Renew| this.queue(cx, caller, renew, cx.now + LINGER));
        routes.serve(|this, cx, caller, save: Save| {
            let due = if save.release { cx.now } else { cx.now + LINGER };
            this.queue(cx, caller, save, due);
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        if self.due? > cx.now {
            return self.due;
        }
        let count = self.jobs.len().min(GROUP);
        let began = self.clock.now();
        let (answered, committed) = match self.transact(cx.now, count) {
            Ok(()) => (0..count, Ok(())),
            // The others run again without it, so that one bad row cannot stop every save.
            Err((Some(index), error)) => (index..index + 1, Err(error)),
            Err((None, error)) => (0..count, Err(error)),
        };
        self.metrics.commit.record(self.clock.now() - began);
        match &committed {
            Ok(()) => self.metrics.store_requests.add(answered.len()),
            Err(_) => self.metrics.store_failures.add(answered.len()),
        }
        for job in self.jobs.drain(answered) {
            job.answer(cx, committed.clone());
        }
        self.due = self.due.filter(|_| !self.jobs.is_empty());
        self.due
    }

    fn is_settled(&self) -> bool {
        self.jobs.is_empty()
    }
}
