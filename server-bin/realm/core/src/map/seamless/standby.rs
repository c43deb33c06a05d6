//! A standby: has every step before any worker does, and takes the instance over if its coordinator goes silent.

use std::sync::Arc;

use throng_kernel::region::Layout;
use throng_net::shard::InstanceId;
use throng_runtime::service::Runner;
use throng_runtime::{Address, Context, Module, Routes, Time};
use throng_store::internal::Succeed;
use throng_store::{Fence, ask};

use super::archive::Archive;
use super::messages::{Assignments, Entry, HandOver, Release, Replicate, Replicated, StartStandby};
use super::watchdog::Watchdog;
use crate::limits::{HANDOVER, RESEND_LARGE};
use crate::map::{HostResources, InstanceState};
use crate::messages::InstanceSpec;

/// What a new coordinator begins with.
pub(crate) struct Handover {
    pub(crate) instance: InstanceId,
    pub(crate) spec: InstanceSpec,
    pub(crate) state: InstanceState,
    /// The characters that the store says it has now.
    pub(crate) fences: Vec<Fence>,
    pub(super) term: i64,
    pub(super) layout: Layout,
    pub(super) archive: Archive,
    pub(super) assignments: Assignments,
    /// The last coordinator's host, unless that one left in good order.
    pub(super) silent: Option<Address>,
}

pub(crate) struct Standby {
    appointment: StartStandby,
    runner: Arc<dyn Runner>,
    resources: HostResources,
    layout: Option<Layout>,
    archive: Archive,
    state: InstanceState,
    assignments: Assignments,
    watchdog: Watchdog,
    heard: Time,
    is_handed_over: bool,
    /// The term that it bids, and when to ask the store again. From then on it answers no coordinator.
    bid: Option<(i64, Time)>,
    stopped: Option<Time>,
    is_over: bool,
}

impl Module for Standby {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(Self::replicate);
        routes.on(|this, cx, _, Release| this.end(cx));
        routes.on(|this, _, _, HandOver| this.is_handed_over = true);
        routes.on(|this, _, _, deposit| {
            this.archive.deposit(deposit);
            this.archive.promote();
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let patience = self.resources.settings.patience();
        let wake = self.watchdog.feed(cx.now, cx.directory(), patience);
        let is_alone = self.is_handed_over || self.watchdog.silence(self.heard) > patience;
        match self.stopped {
            Some(since) if is_alone || cx.now - since > HANDOVER => self.end(cx),
            // No step has been released that it lacks, so the coordinator may as well appoint another.
            None if is_alone && self.layout.is_none() => self.end(cx),
            None if is_alone || self.bid.is_some() => self.bid(cx),
            _ => {}
        }
        (!self.is_over).then_some(wake)
    }

    /// It goes on, until the coordinator has another.
    fn stop(&mut self, cx: &mut Context<Self>) {
        self.stopped = Some(cx.now);
    }

    fn is_settled(&self) -> bool {
        self.is_over
    }
}

impl Standby {
    pub(crate) fn new(appointment: StartStandby, runner: Arc<dyn Runner>, resources: HostResources) -> Self {
        let (layout, archive, state, assignments, watchdog, heard, bid, stopped) = Default::default();
        let (is_handed_over, is_over) = (false, false);
        Self {
            appointment,
            runner,
            resources,
            layout,
            archive,
            state,
            assignments,
            watchdog,
            heard,
            is_handed_over,
            bid,
            stopped,
            is_over,
        }
    }

    fn end(&mut self, cx: &mut Context<Self>) {
        self.is_over = true;
        cx.end();
    }

    fn replicate(
        &mut self,
        cx: &mut Context<Self>,
        coordinator: Address,
        Replicate { assignments, entry, sent }: Replicate,
    ) {
        if self.bid.is_some() || self.is_over {
            return;
        }
        let next = self.layout.as_ref().map(|layout| layout.step + 1);
        let fits = |entry: &Arc<Entry>| next.map_or(entry.layout.is_some(), |next| entry.step.number == next);
        if let Some(Entry { step, layout, state }) = entry.filter(fits).map(Arc::unwrap_or_clone) {
            self.layout.iter_mut().for_each(|layout| layout.apply(&step));
            self.layout = self.layout.take().or(layout);
            self.layout.iter().for_each(|layout| self.archive.append(step.clone(), layout));
            self.state.amend(state);
        }
        (self.assignments, self.heard) = (assignments, cx.now);
        let deposited = self.archive.round.iter().flat_map(|round| round.checkpoints.keys());
        let deposited = deposited.fold(0, |set, region| set | 1 << region);
        let step = self.layout.as_ref().map_or(0, |layout| layout.step);
        cx.send(coordinator, Replicated { sent, step, base: self.archive.base_step(), deposited });
    }

    fn bid(&mut self, cx: &mut Context<Self>) {
        let (next, due) = self.bid.get_or_insert_with(|| (i64::from_le_bytes(cx.random()), cx.now));
        if cx.now < *due || self.is_over {
            return;
        }
        *due = cx.now + RESEND_LARGE;
        let (StartStandby { instance, term, .. }, next) = (&self.appointment, *next);
        let succeed = Succeed { instance: *instance, term: *term, next, takes_over: true };
        ask(cx, succeed, move |this, cx, answer| {
            let Ok(fences) = answer else { return };
            if let Some((fences, layout)) = fences.zip(this.layout.take()) {
                this.take_over(cx, next, fences, layout);
            }
            this.end(cx);
        });
    }

    fn take_over(&mut self, cx: &mut Context<Self>, term: i64, fences: Vec<Fence>, layout: Layout) {
        let StartStandby { instance, ref spec, host, .. } = self.appointment;
        tracing::warn!(map = spec.map, instance = instance.0, tick = layout.tick, "took over a seamless map");
        self.resources.metrics.takeovers.add(1);
        let handover = Handover {
            instance,
            spec: spec.clone(),
            state: std::mem::take(&mut self.state),
            fences,
            term,
            layout,
            archive: std::mem::take(&mut self.archive),
            assignments: std::mem::take(&mut self.assignments),
            silent: (!self.is_handed_over).then_some(host),
        };
        if let Err(error) =
            self.runner.start(crate::map::successor(handover, self.resources.clone(), cx.random()))
        {
            tracing::error!(instance = instance.0, %error, "cannot start a map instance");
        }
    }
}
