//! A part: runs one region's steps, and keeps what others may ask for again.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use throng_kernel::region::{Blob, Outcome, Piece, Region, Step, Task, edition, members};
use throng_net::shard::InstanceId;
use throng_runtime::limits::HEARTBEAT;
use throng_runtime::{Address, Context, Module, Routes, Time};

use super::messages::{
    Borders, Borrow, Deposit, Lagging, Mend, Orders, Posts, Raise, Redeposit, Release, StepReport, Woven,
};
use super::vigil::{Nag, Vigil};
use crate::limits::{CATCH_UP_STEPS, HANDOVER, KEPT_FRAMES, SILENCE};
use crate::map::Supplies;

pub(crate) struct Part {
    instance: InstanceId,
    number: u8,
    supplies: Supplies,
    /// Until it is restored.
    raise: Option<Raise>,
    /// Taken out while it runs, so that a panic drops it.
    region: Option<Box<Region>>,
    /// The last step that it ran, and the one that the keeper waits for.
    done: u64,
    awaited: u64,
    posts: Posts,
    steps: BTreeMap<u64, Step>,
    /// By step, and by the region that each is from, or for.
    received: BTreeMap<(u64, u8), Blob>,
    sent: BTreeMap<(u64, u8), Blob>,
    /// By region, the first step that it has asked for. Parts that are rebuilt together need each other's past.
    borrowed: BTreeMap<u8, u64>,
    pieces: VecDeque<Arc<Piece>>,
    reported: Option<StepReport>,
    deposit: Option<Deposit>,
    nag: Nag,
    vigil: Vigil,
    heard: Option<Time>,
    stopped: Option<Time>,
}

impl Module for Part {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(Self::orders);
        routes.on(|this, cx, _, Release| this.end(cx));
        routes.on(|this, _, _, Borders(from, borders)| {
            let fresh = borders.into_iter().filter(|(step, _)| *step >= this.done);
            this.received.extend(fresh.map(|(step, border)| ((step, from), border)));
        });
        routes.on(|this, cx, asker, Borrow(region, from)| {
            this.borrowed.insert(region, from);
            let theirs = this.sent.range((from, 0)..).filter(|((_, to), _)| *to == region);
            let borders: Vec<_> = theirs.map(|((step, _), border)| (*step, border.clone())).collect();
            if !borders.is_empty() {
                cx.send(asker, Borders(this.number, borders));
            }
        });
        routes
            .on(|this, cx, keeper, Redeposit| this.deposit.iter().for_each(|it| cx.send(keeper, it.clone())));
        routes.on(|this, cx, _, Mend(view, from)| {
            let lacking = this.pieces.iter().filter(|piece| piece.view == view && piece.tick() >= from);
            lacking.for_each(|piece| this.send_piece(cx, piece));
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let Some(heard) = self.heard else {
            // Restoring is slow, so the keeper is told first that it has begun.
            self.heard = Some(cx.now);
            self.lag(cx);
            return Some(cx.now);
        };
        if let Err(cause) = self.restore().and_then(|()| self.catch_up(cx)) {
            tracing::error!(instance = self.instance.0, region = self.number, cause, "a region cannot go on");
            self.end(cx);
        }
        let wake = self.vigil.keep(cx.now, cx.directory(), HEARTBEAT);
        let patience = if self.stopped.is_some() { HEARTBEAT } else { SILENCE };
        if self.vigil.silence(heard) > patience || self.stopped.is_some_and(|since| cx.now - since > HANDOVER)
        {
            tracing::warn!(
                instance = self.instance.0,
                region = self.number,
                "a region is left without a keeper"
            );
            self.end(cx);
        }
        self.region.as_ref()?;
        if self.done >= self.awaited && self.reported.is_some() {
            return Some(wake);
        }
        if self.nag.fire(cx.now) {
            self.lag(cx);
            for sender in self.lacking() {
                let part = self.posts.parts.get(&sender);
                part.into_iter().for_each(|(part, _)| cx.send(*part, Borrow(self.number, self.done)));
            }
        }
        Some(if self.can_run() { cx.now } else { self.nag.due.min(wake) })
    }

    /// It goes on, while the keeper gives its cells to others.
    fn stop(&mut self, cx: &mut Context<Self>) {
        self.stopped = Some(cx.now);
    }

    fn is_settled(&self) -> bool {
        self.region.is_none() && self.raise.is_none()
    }
}

impl Part {
    pub(crate) fn new(raise: Raise, supplies: Supplies) -> Self {
        let (posts, steps, received, sent, borrowed, pieces, nag, vigil) = Default::default();
        Self {
            instance: raise.instance,
            number: raise.region,
            supplies,
            done: raise.layout.step,
            raise: Some(raise),
            region: None,
            awaited: 0,
            posts,
            steps,
            received,
            sent,
            borrowed,
            pieces,
            reported: None,
            deposit: None,
            nag,
            vigil,
            heard: None,
            stopped: None,
        }
    }

    fn end(&mut self, cx: &mut Context<Self>) {
        (self.region, self.raise) = (None, None);
        cx.end();
    }

    fn restore(&mut self) -> Result<(), String> {
        let Some(Raise { layout, checkpoint, .. }) = self.raise.take() else { return Ok(()) };
        let game = self.supplies.game.edition(layout.edition).ok_or("this host lacks the map's content")?;
        let region = Region::restore(&game, self.number, layout, &checkpoint);
        self.region = Some(Box::new(region.map_err(|error| error.to_string())?));
        // A keeper that has taken over may wait for the checkpoint's own step, whose report is empty.
        self.report(Default::default(), Duration::ZERO);
        Ok(())
    }

    fn orders(&mut self, cx: &mut Context<Self>, keeper: Address, Orders { posts, awaited, steps }: Orders) {
        // Late, or from a keeper that has been replaced.
        if awaited < self.awaited {
            return;
        }
        let is_news = awaited > self.awaited;
        if awaited == self.done + 1 && is_news {
            self.nag = Nag::after(cx.now);
        }
        if posts.base > self.posts.base {
            self.sent = self.sent.split_off(&(posts.base, 0));
        }
        (self.posts, self.awaited) = (posts, awaited);
        self.heard = self.heard.and(Some(cx.now));
        match self.reported.as_ref().filter(|_| awaited == self.done) {
            Some(reported) if !steps.is_empty() => cx.send(keeper, reported.clone()),
            _ => self
                .steps
                .extend(steps.into_iter().filter(|it| it.number > self.done).map(|it| (it.number, it))),
        }
    }

    fn lag(&self, cx: &mut Context<Self>) {
        let (next, lacks_step) = (self.done + 1, !self.steps.contains_key(&(self.done + 1)));
        let next = self.raise.is_none().then_some(next);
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
            let began = self.supplies.clock.now();
            let outcome = self.run(&mut region)?;
            self.region = Some(region);
            self.publish(cx, outcome, self.supplies.clock.now() - began);
            // Whatever it lacks next is long past, and not on its way.
            if self.done < self.awaited && !self.can_run() {
                self.nag = Nag::default();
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
                self.supplies.game.edition(edition).ok_or("this host lacks the new content")?
            }
            _ => region.game().clone(),
        };
        self.done = step.number;
        region.run(&step, &game).map_err(|error| error.to_string())
    }

    fn report(&mut self, report: throng_kernel::region::Report, took: Duration) {
        let (edition, capacity) = (edition(&self.supplies.game.get()), self.supplies.settings.capacity());
        self.reported =
            Some(StepReport { region: self.number, step: self.done, report, took, edition, capacity });
    }

    /// What a step gives while the part catches up is only kept, unless it was asked for.
    fn publish(&mut self, cx: &mut Context<Self>, outcome: Outcome, took: Duration) {
        let Outcome { borders, report, pieces, checkpoint } = outcome;
        let (keeper, is_live) = (Address::map(self.instance), self.done == self.awaited);
        for (to, border) in borders {
            let is_wanted = is_live || self.borrowed.get(&to).is_some_and(|from| *from <= self.done);
            if let Some((part, _)) = self.posts.parts.get(&to).filter(|_| is_wanted) {
                self.supplies.metrics.border_bytes.add(border.len());
                cx.send(*part, Borders(self.number, vec![(self.done, border.clone())]));
            }
            self.sent.insert((self.done, to), border);
        }
        self.report(report, took);
        self.reported.iter().filter(|_| is_live).for_each(|reported| cx.send(keeper, reported.clone()));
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
                cx.send(keeper, deposit.clone());
            }
        }
    }

    fn send_piece(&self, cx: &mut Context<Self>, piece: &Arc<Piece>) {
        if let Some((&gateway, _)) = self.posts.views.iter().find(|(_, view)| **view == piece.view) {
            let scene = self.region.as_ref().filter(|_| piece.is_first()).map(|it| it.scene().clone());
            cx.send(gateway, Woven(self.instance, scene, piece.clone()));
        }
    }
}
