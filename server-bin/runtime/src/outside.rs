//! Calls by code that is no service, such as an HTTP handler. The `node` service makes them for it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::oneshot;

use crate::threads::lock;
use crate::{Address, BusError, Call, Context, Module, Routes, Time};

type Errand = Box<dyn FnOnce(&mut Context<Outside>) + Send>;

/// Bounded by the callers, each of whom waits for its answer.
#[derive(Default)]
pub struct Errands(Mutex<Vec<Errand>>);

impl Errands {
    pub fn call<C: Call>(
        &self,
        to: Address,
        call: C,
        within: Duration,
    ) -> oneshot::Receiver<Result<C::Answer, BusError>> {
        let (answer, answered) = oneshot::channel();
        lock(&self.0).push(Box::new(move |cx| cx.call(to, call, within, |_, _, it| _ = answer.send(it))));
        answered
    }

    /// Fails the calls that no service is left to make.
    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}

pub struct Outside(pub Arc<Errands>);

impl Module for Outside {
    fn routes(_: &mut Routes<Self>) {}

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let errands = std::mem::take(&mut *lock(&self.0.0));
        errands.into_iter().for_each(|errand| errand(cx));
        None
    }
}

impl Drop for Outside {
    fn drop(&mut self) {
        self.0.clear();
    }
}
