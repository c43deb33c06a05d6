//! The coordinator: takes one step at a time to the standby and the workers, and gathers the reports.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use throng_kernel::region::{
    Dispatcher, Step, StepResult, Task, ViewId, is_checkpoint_due, map_edition, nodes,
};
use throng_kernel::{Game, Input, Profile};
use throng_net::shard::InstanceId;
use throng_runtime::limits::BEAT;
use throng_runtime::{Address, Context, Time};
use throng_schema::{EntityId, Tick};

use super::archive::{Archive, Round};
use super::assignment::{StandbyState, WorkerState};
use super::messages::{
    Assignments, Deposit, Entry, Lagging, Orders, Redeposit, Replicate, Replicated, ResendPieces, StepReport,
};
use super::standby::Handover;
use super::watchdog::{RetryTimer, Watchdog};
use crate::limits::RESEND_LARGE;
use crate::map::{HostResources, Instance, InstanceState};
use crate::messages::InstanceSpec;
use crate::recorder::Tape;

pub(super) type Cx<'a, 'b> = &'a mut Context<'b, Instance>;

/// Why a coordinator ends.
pub(crate) enum Fate {
    /// Another has the instance.
    Replaced,
    /// A region cannot be rebuilt.
    Lost(String),
}

/// The step that is under way. It is the archive's last.
pub(super) struct Flight {
    /// A tick's, for the recording.
    inputs: Vec<Input>,
    /// What the standby is being sent.
    pub(super) entry: Option<Arc<Entry>>,
    /// When the workers were given it.
    pub(super) released: Option<Time>,
    pub(super) retry: RetryTimer,
}

pub struct Coordinator {
    pub(super) instance: InstanceId,
    pub(super) spec: InstanceSpec,
    pub(super) resources: HostResources,
    pub(crate) dispatcher: Dispatcher,
    game: Game,
    pub(super) archive: Archive,
    pub(super) flight: Option<Flight>,
    pub(super) workers: BTreeMap<u8, WorkerState>,
    pub(super) standby: Option<StandbyState>,
    pub(super) term: i64,
    /// While it shakes off a standby: the next term, and when to ask the store again.
    pub(super) bid: Option<(i64, Time)>,
    /// Hosts that went silent, and when.
    pub(super) shunned: BTreeMap<Address, Time>,
    pub(super) watchdog: Watchdog,
    pub(super) fate: Option<Fate>,
    pub(crate) views: BTreeMap<Address, ViewId>,
    pub(super) cap: Option<u32>,
    /// The tick of the last checkpoint and the work since, or `None` if one is wanted now.
    pub(super) checkpointed: Option<(Tick, Duration)>,
    moved_at: Option<Tick>,
    next_pulse: Time,
    next_beat: Time,
    next_redeposit: Time,
    tape: Option<Tape>,
    /// What the workers' rules have cost since the last heartbeat.
    pub(crate) profile: Profile,
}

impl Coordinator {
    pub(crate) fn begin(
        cx: Cx,
        instance: InstanceId,
        spec: InstanceSpec,
        resources: HostResources,
    ) -> Result<Self, String> {
        let (game, seed) = (resources.game.get(), u64::from_le_bytes(cx.random()));
        let hosts = super::assignment::first_hosts(cx.directory(), spec.host, nodes(&game, &spec.map));
        let shares: Vec<_> = (0..).zip(&hosts).map(|(region, _)| (region, 1.0)).collect();
        let (dispatcher, checkpoint) =
            Dispatcher::begin(&game, &spec.map, seed, &shares).map_err(|error| error.to_string())?;
        let mut archive = Archive::default();
        archive.base =
            Some(Round { layout: dispatcher.layout().clone(), checkpoints: [(0, checkpoint)].into() });
        let mut coordinator = Self::new(instance, spec, resources, dispatcher, game, archive);
        coordinator.workers =
            (0..).zip(hosts).map(|(region, host)| (region, WorkerState::new(cx, host, true))).collect();
        Ok(coordinator)
    }

    /// It goes on with the last step, whose reports the last coordinator may or may not have acted on.
    pub(crate) fn succeed(now: Time, handover: Handover, resources: HostResources) -> Result<Self, String> {
        let Handover { instance, spec, term, layout, archive, assignments, silent, .. } = handover;
        let game =
            resources.game.edition(&layout.map, layout.edition).unwrap_or_else(|| resources.game.get());
        let step = layout.step;
        let dispatcher =
            Dispatcher::resume(&game, layout, archive.last()).map_err(|error| error.to_string())?;
        if dispatcher.loads().len() != dispatcher.layout().owners.len() {
            return Err("this host lacks the map's terrain".into());
        }
        let mut coordinator = Self::new(instance, spec, resources, dispatcher, game, archive);
        // The last coordinator's recording lacks what was under way, or had not reached its disk.
        if let Some(tape) = &coordinator.tape {
            coordinator
                .archive
                .rerun(&coordinator.resources.game)
                .into_iter()
                .for_each(|rerun| tape.make_up(rerun));
        }
        let workers = assignments.workers.into_iter();
        coordinator.workers = workers
            .map(|(region, (worker, host))| (region, WorkerState::inherited(now, worker, host, step)))
            .collect();
        (coordinator.term, coordinator.views, coordinator.archive.round) = (term, assignments.views, None);
        coordinator.shunned.extend(silent.map(|host| (host, now)));
        coordinator.flight =
            Some(Flight { inputs: Vec::new(), entry: None, released: None, retry: RetryTimer::default() });
        Ok(coordinator)
    }

    fn new(
        instance: InstanceId,
        spec: InstanceSpec,
        resources: HostResources,
        dispatcher: Dispatcher,
        game: Game,
        archive: Archive,
    ) -> Self {
        let tape = resources.spool.clone().map(|spool| Tape::unbegun(spool, instance, &spec.map));
        let (flight, workers, standby, term, bid, shunned, watchdog, fate, views, cap) = Default::default();
        let (checkpointed, moved_at, next_pulse, next_beat, next_redeposit) = Default::default();
        Self {
            instance,
            spec,
            resources,
            dispatcher,
            game,
            archive,
            flight,
            workers,
            standby,
            term,
            bid,
            shunned,
            watchdog,
            fate,
            views,
            cap,
            checkpointed,
            moved_at,
            next_pulse,
            next_beat,
            next_redeposit,
            tape,
            profile: Profile::default(),
        }
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.flight.is_none()
    }

    /// Whether its standby may have taken over. It must then not act on any character.
    pub(crate) fn is_in_doubt(&self, now: Time) -> bool {
        let is_late =
            |standby: &StandbyState| now - standby.replicated.sent >= self.resources.settings.patience();
        self.bid.is_some() || self.fate.is_some() || self.standby.as_ref().is_some_and(is_late)
    }

    pub(crate) fn has_standby(&self) -> bool {
        self.standby.is_some()
    }

    pub(crate) fn cap(&self) -> Option<u32> {
        self.cap
    }

    /// Another edition than the map's, once every worker has it.
    fn next_edition(&self) -> Option<Game> {
        let newest = self.resources.game.get();
        let wanted = map_edition(&newest, &self.spec.map);
        let is_everywhere = || self.workers.values().all(|it| it.edition == Some(wanted));
        (wanted != self.dispatcher.layout().edition && is_everywhere()).then_some(newest)
    }

    fn can_reload(&self, game: &Game) -> bool {
        game.map_signature(&self.spec.map) == self.game.map_signature(&self.spec.map)
    }

    /// Whether its hosts have new terrain, which takes a new instance.
    pub(crate) fn is_outdated(&self) -> bool {
        self.next_edition().is_some_and(|game| !self.can_reload(&game))
    }

    /// Begins the step that is needed between two ticks, if there is one.
    pub(crate) fn begin_maintenance(&mut self, cx: Cx) -> bool {
        let now = self.dispatcher.layout().tick;
        let is_due = |(tick, work)| self.archive.round.is_none() && is_checkpoint_due(now - tick, work);
        let task = if let Some(newest) = self.next_edition().filter(|game| self.can_reload(game)) {
            (self.game, self.checkpointed) = (newest, None);
            Task::Reload(map_edition(&self.game, &self.spec.map))
        } else if self.checkpointed.is_none_or(is_due) {
            (self.checkpointed, self.next_redeposit) =
                (Some((now, Duration::ZERO)), cx.now + RESEND_LARGE * 2);
            // A successor can make up only for the ticks after a checkpoint.
            self.tape.iter_mut().for_each(|tape| tape.flush(cx, now));
            Task::Checkpoint
        } else if let Some(audit) = self.tape.as_mut().and_then(|tape| tape.wish(now)) {
            audit
        } else if let Some(audit) = self.resources.shadows.as_ref().and_then(|it| it.wish(self.instance, now))
        {
            audit
        } else if self.moved_at.replace(now) != Some(now)
            && let Some(moves) = self.rebalance(cx)
        {
            moves
        } else {
            return false;
        };
        let step = self.dispatcher.step(task);
        self.launch(step, Vec::new());
        true
    }

    /// Begins a tick. `gateway_of` gives the gateway of an avatar's client.
    pub(crate) fn tick(&mut self, mut inputs: Vec<Input>, gateway_of: impl Fn(EntityId) -> Option<Address>) {
        let caps = self.workers.values().filter_map(|post| post.capacity).map(|[_, cell]| cell);
        let cap = caps.min().or(self.cap);
        if std::mem::replace(&mut self.cap, cap) != cap {
            inputs.push(Input::Density { cap });
        }
        let view_of = |avatar| self.views.get(&gateway_of(avatar)?).copied();
        let views = self.dispatcher.aim(self.views.values().copied(), view_of);
        let step = self.dispatcher.tick(&mut inputs, views, self.tape.is_some());
        self.launch(step, inputs);
    }

    fn launch(&mut self, step: Step, inputs: Vec<Input>) {
        let layout = self.dispatcher.layout();
        for (_, post) in self.workers.iter_mut().filter(|(region, _)| layout.owns_any(**region)) {
            // Its borders of the next step count too, if that takes its last cells.
            post.needed_until = layout.step + 1;
        }
        self.resources.shadows.iter().for_each(|shadows| shadows.launched(&step, &inputs));
        self.archive.append(step, layout);
        self.flight = Some(Flight { inputs, entry: None, released: None, retry: RetryTimer::default() });
    }

    /// Once every worker has reported: what they say, whether it was a tick, and the slowest one's time.
    pub(crate) fn land(&mut self) -> Option<(StepResult, bool, Duration)> {
        let has_reported = |post: &WorkerState| post.report.is_some() || !post.counts;
        let flight =
            self.flight.take_if(|it| it.released.is_some() && self.workers.values().all(has_reported))?;
        let took = self.workers.values().map(|post| post.took).max().unwrap_or_default();
        let reports =
            self.workers.iter_mut().filter_map(|(&region, post)| Some((region, post.report.take()?)));
        let mut result = self.dispatcher.absorb(reports);
        let step @ Step { task, .. } = self.archive.last()?;
        if let Some(shadows) = &self.resources.shadows {
            shadows.landed(self.instance, &self.dispatcher, &self.game, step, &result);
        }
        if let Some(tape) = &mut self.tape {
            tape.follow(&self.dispatcher, &self.game, task, &flight.inputs, &mut result);
        }
        self.checkpointed.iter_mut().for_each(|(_, work)| *work += took);
        self.resources.metrics.migrations.add(result.migrations);
        Some((result, matches!(task, Task::Tick { .. }), took))
    }

    /// Whether [`replicate`](Self::replicate) is due, and if so, whether the standby needs every resident.
    pub(crate) fn wants_state(&mut self, cx: Cx) -> Option<bool> {
        self.flight
            .as_ref()
            .filter(|it| it.released.is_none() && it.entry.is_none() && self.bid.is_none())?;
        self.appoint(cx);
        self.standby.as_ref().map(|standby| standby.replicated.step == 0)
    }

    pub(crate) fn replicate(&mut self, state: InstanceState, is_first: bool) {
        let layout = is_first.then(|| self.dispatcher.layout().clone());
        if let Some((flight, step)) = self.flight.as_mut().zip(self.archive.last().cloned()) {
            (flight.entry, flight.retry) =
                (Some(Arc::new(Entry { step, layout, state })), RetryTimer::default());
        }
    }

    /// Sends what is due, and returns when more may be.
    pub(crate) fn press(&mut self, cx: Cx) -> Time {
        let (step, patience) = (self.dispatcher.layout().step, self.resources.settings.patience());
        let is_safe = self.bid.is_none() && self.standby.as_ref().is_none_or(|it| it.replicated.step == step);
        let (mut entry, mut is_ordered) = (None, false);
        if let Some(flight) = &mut self.flight {
            if flight.released.is_none() && is_safe {
                (flight.released, flight.entry, flight.retry) = (Some(cx.now), None, RetryTimer::default());
            }
            if flight.retry.fire(cx.now) {
                (entry, is_ordered) = (flight.entry.clone(), flight.released.is_some());
            }
        }
        if entry.is_some() || cx.now >= self.next_pulse {
            self.next_pulse = cx.now + patience / 6;
            if let Some(standby) = &self.standby {
                cx.send(standby.address, Replicate { assignments: self.assignments(), entry, sent: cx.now });
            }
        }
        if is_ordered || cx.now >= self.next_beat {
            self.next_beat = cx.now + BEAT / 2;
            // Also those that have reported, since the others may be waiting for one that has died since.
            self.workers
                .keys()
                .for_each(|&region| self.order(cx, region, if is_ordered { step } else { u64::MAX }));
        }
        self.advance_checkpoint(cx);
        self.flight.as_ref().map_or(self.next_pulse, |flight| flight.retry.due.min(self.next_pulse))
    }

    /// Gives a worker the released steps from `from` on.
    fn order(&self, cx: Cx, region: u8, from: u64) {
        let is_held = self.flight.as_ref().is_some_and(|flight| flight.released.is_none());
        let awaited = self.dispatcher.layout().step - u64::from(is_held);
        let steps = self.archive.from(from).filter(|step| step.number <= awaited);
        let steps = steps.map(|step| step.share(region)).collect();
        cx.send(self.workers[&region].address, Orders { assignments: self.assignments(), awaited, steps });
    }

    fn assignments(&self) -> Assignments {
        Assignments {
            workers: self.workers.iter().map(|(&region, post)| (region, (post.address, post.host))).collect(),
            views: self.views.clone(),
            base: self.archive.base_step().unwrap_or(0),
        }
    }

    /// A round is safe once the standby has it too.
    fn advance_checkpoint(&mut self, cx: Cx) {
        let Some(round) = &self.archive.round else { return };
        let step = round.layout.step;
        let standby = self.standby.as_ref().filter(|standby| standby.replicated.base != Some(step));
        if cx.now >= self.next_redeposit {
            self.next_redeposit = cx.now + RESEND_LARGE * 2;
            round
                .missing()
                .filter_map(|it| self.workers.get(&it))
                .for_each(|it| cx.send(it.address, Redeposit));
            for (&region, checkpoint) in &round.checkpoints {
                if let Some(standby) =
                    standby.filter(|standby| standby.replicated.deposited >> region & 1 == 0)
                {
                    cx.send(standby.address, Deposit { region, step, checkpoint: checkpoint.clone() });
                }
            }
        }
        if standby.is_none() {
            self.archive.promote();
        }
    }

    pub(crate) fn reported(&mut self, cx: Cx, worker: Address, reported: StepReport) {
        let (step, is_awaited) = (self.dispatcher.layout().step, self.flight.is_some());
        let slow_step = Some(reported.took).filter(|&took| took > self.resources.settings.patience());
        let Some(post) = self.heard_from(cx, worker, reported.region) else { return };
        post.slow_step = (post.slow_step * 127 / 128).max(slow_step.unwrap_or_default());
        (post.edition, post.capacity, post.is_restored) =
            (Some(reported.edition), Some(reported.capacity), true);
        post.counts |= reported.step + 1 >= step;
        if reported.step == step && is_awaited {
            (post.took, post.failures) = (reported.took, 0);
            // A report may come twice.
            if post.report.replace(reported.report).is_none() {
                reported.profile.iter().for_each(|profile| self.profile.add(profile));
            }
        }
    }

    pub(crate) fn lagging(&mut self, cx: Cx, worker: Address, Lagging { region, next, lacks_step }: Lagging) {
        let base = self.archive.base_step();
        let Some((post, next)) = self.heard_from(cx, worker, region).zip(next) else { return };
        post.is_restored = true;
        // A checkpoint passed before it caught up. From one that has, this is only a late message.
        let has_caught_up = post.counts && post.edition.is_some() && post.failures == 0;
        post.is_stranded = !has_caught_up && Some(next) < base;
        if lacks_step {
            self.order(cx, region, next);
        }
    }

    pub(crate) fn deposited(&mut self, cx: Cx, deposit: Deposit) {
        if self.archive.deposit(deposit.clone()) {
            self.standby.iter().for_each(|standby| cx.send(standby.address, deposit.clone()));
        }
    }

    pub(crate) fn replicated(&mut self, cx: Cx, from: Address, replicated: Replicated) {
        if let Some(standby) = self.standby.as_mut().filter(|standby| standby.address == from) {
            standby.heard = cx.now;
            if (replicated.step, replicated.sent) >= (standby.replicated.step, standby.replicated.sent) {
                standby.replicated = replicated;
            }
            // What was sent before it listened is lost, and need not be waited for.
            if standby.appointment.take().is_some() {
                self.flight.iter_mut().for_each(|flight| flight.retry = RetryTimer::default());
            }
        }
    }

    pub(crate) fn resend_pieces(&self, cx: Cx, resend_pieces: ResendPieces) {
        self.workers.values().for_each(|post| cx.send(post.address, resend_pieces));
    }
}

impl Drop for Coordinator {
    fn drop(&mut self) {
        self.tape.take().into_iter().for_each(Tape::end);
    }
}
