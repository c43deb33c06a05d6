//! A worker: runs one region's steps, and keeps what others may ask for again.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use throng_kernel::region::{Blob, Outcome, Piece, Region, Step, Task, map_edition, members};
use throng_net::shard::InstanceId;
use throng_runtime::limits::HEARTBEAT;
use throng_runtime::{Address, Context, Module, Routes, Time};

use super::messages::{
    Assignments, Borders, Deposit, FramePiece, Lagging, Orders, Redeposit, Release, ResendBorders,
    ResendPieces, StartWorker, StepReport,
};
use super::watchdog::{RetryTimer, Watchdog};
use crate::limits::{CATCH_UP_STEPS, HANDOVER, KEPT_FRAMES, SILENCE};
use crate::map::HostResources;

/// Steps between two reports of what the rules have cost.
const PROFILE_STEPS: u64 = 5;

pub(crate) struct RegionWorker {
    instance: InstanceId,
    map: String,
    number: u8,
    resources: HostResources,
    /// Until it is restored.
    start: Option<StartWorker>,
    /// Taken out while it runs, so that a panic drops it.
    region: Option<Box<Region>>,
    /// The last step that it ran, and the one that the coordinator waits for.
    done: u64,
    awaited: u64,
    assignments: Assignments,
    steps: BTreeMap<u64, Step>,
    /// By step, and by the region that each is from, or for.
    received: BTreeMap<(u64, u8), Blob>,
    sent: BTreeMap<(u64, u8), Blob>,
    /// By region, the first step that it has asked for. Workers that are rebuilt together need each other's past.
    asked_from: BTreeMap<u8, u64>,
    pieces: VecDeque<Arc<Piece>>,
    reported: Option<StepReport>,
    deposit: Option<Deposit>,
    retry: RetryTimer,
    watchdog: Watchdog,
    heard: Option<Time>,
    stopped: Option<Time>,
}

impl Module for RegionWorker {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(Self::orders);
        routes.on(|this, cx, _, Release| this.end(cx));
        routes.on(|this, _, _, Borders(from, borders)| {
            let fresh = borders.into_iter().filter(|(step, _)| *step >= this.done);
            this.received.extend(fresh.map(|(step, border)| ((step, from), border)));
        });
        routes.on(|this, cx, asker, ResendBorders(region, from)| {
            this.asked_from.insert(region, from);
            let theirs = this.sent.range((from, 0)..).filter(|((_, to), _)| *to == region);
            let borders: Vec<_> = theirs.map(|((step, _), border)| (*step, border.clone())).collect();
            if !borders.is_empty() {
                cx.send(asker, Borders(this.number, borders));
            }
        });
        routes.on(|this, cx, coordinator, Redeposit| {
            this.deposit.iter().for_each(|it| cx.send(coordinator, it.clone()))
        });
        routes.on(|this, cx, _, ResendPieces(view, from)| {
            let lacking = this.pieces.iter().filter(|piece| piece.view == view && piece.tick() >= from);
            lacking.for_each(|piece| this.send_piece(cx, piece));
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let Some(heard) = self.heard else {
            // Restoring is slow, so the coordinator is told first that it has begun.
            self.heard = Some(cx.now);
            self.lag(cx);
            return Some(cx.now);
        };
        if let Err(cause) = self.restore().and_then(|()| self.catch_up(cx)) {
            tracing::error!(instance = self.instance.0, region = self.number, cause, "a region cannot go on");
            self.end(cx);
        }
        let wake = self.watchdog.feed(cx.now, cx.directory(), HEARTBEAT);
        let patience = if self.stopped.is_some() { HEARTBEAT } else { SILENCE };
        if self.watchdog.silence(heard) > patience
            || self.stopped.is_some_and(|since| cx.now - since > HANDOVER)
        {
            tracing::warn!(
                instance = self.instance.0,
                region = self.number,
                "a region is left without a coordinator"
            );
            self.end(cx);
        }
        self.region.as_ref()?;
        if self.done >= self.awaited && self.reported.is_some() {
            return Some(wake);
        }
        if self.retry.fire(cx.now) {
            self.lag(cx);
            for sender in self.lacking() {
                let worker = self.assignments.workers.get(&sender);
                worker
                    .into_iter()
                    .for_each(|(worker, _)| cx.send(*worker, ResendBorders(self.number, self.done)));
            }
        }
        Some(if self.can_run() { cx.now } else { self.retry.due.min(wake) })
    }

    /// It goes on, while the coordinator gives its cells to others.
    fn stop(&mut self, cx: &mut Context<Self>) {
        self.stopped = Some(cx.now);
    }

    fn is_settled(&self) -> bool {
        self.region.is_none() && self.start.is_none()
    }
}

impl RegionWorker {
    pub(crate) fn new(start: StartWorker, resources: HostResources) -> Self {
        let (assignments, steps, received, sent, asked_from, pieces, retry, watchdog) = Default::default();
        Self {
            instance: start.instance,
            map: start.layout.map.clone(),
            number: start.region,
            resources,
            done: start.layout.step,
            start: Some(start),
            region: None,
            awaited: 0,
            assignments,
            steps,
            received,
            sent,
            asked_from,
            pieces,
            reported: None,
            deposit: None,
            retry,
            watchdog,
            heard: None,
            stopped: None,
        }
    }

    fn end(&mut self, cx: &mut Context<Self>) {
        (self.region, self.start) = (None, None);
        cx.end();
    }

    fn restore(&mut self) -> Result<(), String> {
        let Some(StartWorker { layout, checkpoint, .. }) = self.start.take() else { return Ok(()) };
        let game = self
            .resources
            .game
            .edition(&self.map, layout.edition)
            .ok_or("this host lacks the map's content")?;
        let region = Region::restore(&game, self.number, layout, &checkpoint);
        let region = self.region.insert(Box::new(region.map_err(|error| error.to_string())?));
        region.equip(&self.resources.workers, &self.resources.stopwatch());
        // A coordinator that has taken over may wait for the checkpoint's own step, whose report is empty.
        self.report(Default::default(), Duration::ZERO);
        Ok(())
    }

    fn orders(
        &mut self,
        cx: &mut Context<Self>,
        coordinator: Address,
        Orders { assignments, awaited, steps }: Orders,
    ) {
        // Late, or from a coordinator that has been replaced.
        if awaited < self.awaited {
            return;
        }
        let is_news = awaited > self.awaited;
        if awaited == self.done + 1 && is_news {
            self.retry = RetryTimer::after(cx.now);
        }
        if assignments.base > self.assignments.base {
            self.sent = self.sent.split_off(&(assignments.base, 0));
        }
        (self.assignments, self.awaited) = (assignments, awaited);
        self.heard = self.heard.and(Some(cx.now));
        match self.reported.as_ref().filter(|_| awaited == self.done) {
            Some(reported) if !steps.is_empty() => cx.send(coordinator, reported.clone()),
            _ => self
                .steps
                .extend(steps.into_iter().filter(|it| it.number > self.done).map(|it| (it.number, it))),
        }
    }

    fn lag(&self, cx: &mut Context<Self>) {
        let (next, lacks_step) = (self.done + 1, !self.steps.contains_key(&(self.done + 1)));
        let next = self.start.is_none().then_some(next);
        cx.send(Address::map(self.instance), Lagging { region: self.number, next, lacks_step });
    }

    /// The regions whose borders the next step waits for.
    fn lacking(&self) -> impl Iterator<Item = u8> {
        let senders = self.steps.get(&(self.done + 1)).map_or(0, |step| step.senders(self.number));
        members(senders).filter(|&sender| !self.received.contains_key(&(self.done, sender)))
    }

    fn can_run(&self) -> bool {
        self.steps.contains_key(&(self.done + 1)) && self.lacking().next().is_none()
    }

    fn catch_up(&mut self, cx: &mut Context<Self>) -> Result<(), String> {
        for _ in 0..CATCH_UP_STEPS {
            let is_ready = self.can_run();
            let Some(mut region) = self.region.take_if(|_| is_ready) else { break };
            let began = self.resources.clock.now();
            let outcome = self.run(&mut region)?;
            self.region = Some(region);
            self.publish(cx, outcome, self.resources.clock.now() - began);
            // Whatever it lacks next is long past, and not on its way.
            if self.done < self.awaited && !self.can_run() {
                self.retry = RetryTimer::default();
            }
        }
        Ok(())
    }

    fn run(&mut self, region: &mut Region) -> Result<Outcome, String> {
        let step = self.steps.remove(&(self.done + 1)).expect("it can run");
        let later = self.received.split_off(&(step.number, 0));
        let borders = std::mem::replace(&mut self.received, later);
        for sender in members(step.senders(self.number)) {
            region.cross(&borders[&(self.done, sender)]).map_err(|error| error.to_string())?;
        }
        let game = match step.task {
            Task::Reload(edition) => {
                self.resources.game.edition(&self.map, edition).ok_or("this host lacks the new content")?
            }
            _ => region.game().clone(),
        };
        self.done = step.number;
        region.run(&step, &game).map_err(|error| error.to_string())
    }

    fn report(&mut self, report: throng_kernel::region::Report, took: Duration) {
        let (edition, capacity) =
            (map_edition(&self.resources.game.get(), &self.map), self.resources.settings.capacity());
        let profile = self
            .region
            .as_mut()
            .filter(|_| self.done.is_multiple_of(PROFILE_STEPS))
            .map(|it| it.take_profile());
        self.reported = Some(StepReport {
            region: self.number,
            step: self.done,
            report,
            took,
            profile,
            edition,
            capacity,
        });
    }

    /// What a step gives while the worker catches up is only replicated, unless it was asked for.
    fn publish(&mut self, cx: &mut Context<Self>, outcome: Outcome, took: Duration) {
        let Outcome { borders, report, pieces, checkpoint } = outcome;
        let (coordinator, is_live) = (Address::map(self.instance), self.done == self.awaited);
        for (to, border) in borders {
            let is_wanted = is_live || self.asked_from.get(&to).is_some_and(|from| *from <= self.done);
            if let Some((worker, _)) = self.assignments.workers.get(&to).filter(|_| is_wanted) {
                self.resources.metrics.border_bytes.add(border.len());
                cx.send(*worker, Borders(self.number, vec![(self.done, border.clone())]));
            }
            self.sent.insert((self.done, to), border);
        }
        self.report(report, took);
        self.reported.iter().filter(|_| is_live).for_each(|reported| cx.send(coordinator, reported.clone()));
        for piece in pieces.into_iter().map(Arc::new) {
            while self.pieces.pop_front_if(|old| old.tick() + KEPT_FRAMES < piece.tick()).is_some() {}
            if is_live {
                self.send_piece(cx, &piece);
            }
            self.pieces.push_back(piece);
        }
        if let Some(checkpoint) = checkpoint {
            let deposit = self.deposit.insert(Deposit { region: self.number, step: self.done, checkpoint });
            if is_live {
                cx.send(coordinator, deposit.clone());
            }
        }
    }

    fn send_piece(&self, cx: &mut Context<Self>, piece: &Arc<Piece>) {
        if let Some((&gateway, _)) = self.assignments.views.iter().find(|(_, view)| **view == piece.view) {
            let scene = self.region.as_ref().filter(|_| piece.is_first()).map(|it| it.scene().clone());
            cx.send(gateway, FramePiece(self.instance, scene, piece.clone()));
        }
    }
}
