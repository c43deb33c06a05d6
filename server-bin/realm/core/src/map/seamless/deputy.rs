//! A deputy: has every step before any part does, and takes the instance over if its keeper goes silent.

use std::sync::Arc;

use throng_kernel::region::Layout;
use throng_net::shard::InstanceId;
use throng_runtime::service::Runner;
use throng_runtime::{Address, Context, Module, Routes, Time};
use throng_store::internal::Succeed;
use throng_store::{Fence, ask};

use super::archive::Archive;
use super::messages::{Abdicate, Appoint, Entrust, Entry, Kept, Posts, Release};
use super::vigil::Vigil;
use crate::limits::{HANDOVER, RESEND_LARGE};
use crate::map::{Bequest, Supplies};
use crate::messages::Charter;

/// What a new keeper begins with.
pub(crate) struct Estate {
    pub(crate) instance: InstanceId,
    pub(crate) charter: Charter,
    pub(crate) bequest: Bequest,
    /// The characters that the store says it has now.
    pub(crate) fences: Vec<Fence>,
    pub(super) term: i64,
    pub(super) layout: Layout,
    pub(super) archive: Archive,
    pub(super) posts: Posts,
    /// The last keeper's host, unless that one left in good order.
    pub(super) silent: Option<Address>,
}

pub(crate) struct Deputy {
    appointment: Appoint,
    runner: Arc<dyn Runner>,
    supplies: Supplies,
    layout: Option<Layout>,
    archive: Archive,
    bequest: Bequest,
    posts: Posts,
    vigil: Vigil,
    heard: Time,
    has_abdicated: bool,
    /// The term that it bids, and when to ask the store again. From then on it answers no keeper.
    bid: Option<(i64, Time)>,
    stopped: Option<Time>,
    is_over: bool,
}

impl Module for Deputy {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(Self::entrust);
        routes.on(|this, cx, _, Release| this.end(cx));
        routes.on(|this, _, _, Abdicate| this.has_abdicated = true);
        routes.on(|this, _, _, deposit| {
            this.archive.deposit(deposit);
            this.archive.promote();
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let patience = self.supplies.settings.patience();
        let wake = self.vigil.keep(cx.now, cx.directory(), patience);
        let is_alone = self.has_abdicated || self.vigil.silence(self.heard) > patience;
        match self.stopped {
            Some(since) if is_alone || cx.now - since > HANDOVER => self.end(cx),
            // No step has been released that it lacks, so the keeper may as well appoint another.
            None if is_alone && self.layout.is_none() => self.end(cx),
            None if is_alone || self.bid.is_some() => self.bid(cx),
            _ => {}
        }
        (!self.is_over).then_some(wake)
    }

    /// It goes on, until the keeper has another.
    fn stop(&mut self, cx: &mut Context<Self>) {
        self.stopped = Some(cx.now);
    }

    fn is_settled(&self) -> bool {
        self.is_over
    }
}

impl Deputy {
    pub(crate) fn new(appointment: Appoint, runner: Arc<dyn Runner>, supplies: Supplies) -> Self {
        let (layout, archive, bequest, posts, vigil, heard, bid, stopped) = Default::default();
        let (has_abdicated, is_over) = (false, false);
        Self {
            appointment,
            runner,
            supplies,
            layout,
            archive,
            bequest,
            posts,
            vigil,
            heard,
            has_abdicated,
            bid,
            stopped,
            is_over,
        }
    }

    fn end(&mut self, cx: &mut Context<Self>) {
        self.is_over = true;
        cx.end();
    }

    fn entrust(&mut self, cx: &mut Context<Self>, keeper: Address, Entrust { posts, entry, sent }: Entrust) {
        if self.bid.is_some() || self.is_over {
            return;
        }
        let next = self.layout.as_ref().map(|layout| layout.step + 1);
        let fits = |entry: &Arc<Entry>| next.map_or(entry.layout.is_some(), |next| entry.step.number == next);
        if let Some(Entry { step, layout, bequest }) = entry.filter(fits).map(Arc::unwrap_or_clone) {
            self.layout.iter_mut().for_each(|layout| layout.apply(&step));
            self.layout = self.layout.take().or(layout);
            self.layout.iter().for_each(|layout| self.archive.append(step.clone(), layout));
            self.bequest.amend(bequest);
        }
        (self.posts, self.heard) = (posts, cx.now);
        let deposited = self.archive.round.iter().flat_map(|round| round.checkpoints.keys());
        let deposited = deposited.fold(0, |set, region| set | 1 << region);
        let step = self.layout.as_ref().map_or(0, |layout| layout.step);
        cx.send(keeper, Kept { sent, step, base: self.archive.base_step(), deposited });
    }

    fn bid(&mut self, cx: &mut Context<Self>) {
        let (next, due) = self.bid.get_or_insert_with(|| (i64::from_le_bytes(cx.random()), cx.now));
        if cx.now < *due || self.is_over {
            return;
        }
        *due = cx.now + RESEND_LARGE;
        let (Appoint { instance, term, .. }, next) = (&self.appointment, *next);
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
        let Appoint { instance, ref charter, host, .. } = self.appointment;
        tracing::warn!(
            map = charter.map,
            instance = instance.0,
            tick = layout.tick,
            "took over a seamless map"
        );
        self.supplies.metrics.takeovers.add(1);
        let estate = Estate {
            instance,
            charter: charter.clone(),
            bequest: std::mem::take(&mut self.bequest),
            fences,
            term,
            layout,
            archive: std::mem::take(&mut self.archive),
            posts: std::mem::take(&mut self.posts),
            silent: (!self.has_abdicated).then_some(host),
        };
        if let Err(error) = self.runner.start(crate::map::heir(estate, self.supplies.clone(), cx.random())) {
            tracing::error!(instance = instance.0, %error, "cannot start a map instance");
        }
    }
}
