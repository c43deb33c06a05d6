//! Which hosts run a seamless map's regions and its standby, and replacing those that go silent.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_kernel::limits::REGIONS;
use throng_kernel::region::{Report, Task, nodes};
use throng_runtime::directory::Directory;
use throng_runtime::{Address, Context, Time};
use throng_store as store;
use throng_store::ask;
use throng_store::internal::Succeed;
use throng_store::limits::STORE_CALL;

use super::coordinator::{Coordinator, Cx, Fate};
use super::messages::{Bid, HandOver, Release, Replicated, StartStandby, StartWorker};
use super::watchdog::RetryTimer;
use crate::limits::{REBUILDS, RESEND_LARGE, RESTORING, SHUNNED, SLOW_STEPS};
use crate::map::Instance;

/// The worker that runs a region.
pub(super) struct WorkerState {
    pub(super) address: Address,
    pub(super) host: Address,
    heard: Time,
    /// When to ask its host again. `None` once it has spoken.
    start_at: Option<Time>,
    pub(super) is_restored: bool,
    /// Steps wait for it. They do not for one that is new and still catches up.
    pub(super) counts: bool,
    pub(super) is_stranded: bool,
    /// A rebuild from an earlier checkpoint than this step needs its borders.
    pub(super) needed_until: u64,
    /// Its forerunners that never reported.
    pub(super) failures: u32,
    pub(super) report: Option<Report>,
    pub(super) took: Duration,
    /// A recent step of its region that took longer than the patience. It fades with each step.
    pub(super) slow_step: Duration,
    pub(super) edition: Option<u64>,
    pub(super) capacity: Option<[u32; 2]>,
}

fn fresh_address(cx: Cx, kind: &str) -> Address {
    Address::new(kind, u64::from_le_bytes(cx.random()) >> 1)
}

impl WorkerState {
    pub(super) fn new(cx: Cx, host: Address, counts: bool) -> Self {
        let inherited = Self::inherited(cx.now, fresh_address(cx, "worker"), host, 0);
        Self { start_at: Some(cx.now), is_restored: false, counts, ..inherited }
    }

    /// A worker is silent during a step. If that is merely slow, each that rebuilds it is as slow, so they get longer.
    fn allowed_silence(&self, patience: Duration) -> Duration {
        if self.start_at.is_some() {
            return patience;
        }
        let times = (1 << self.failures.saturating_sub(1)).max(if self.is_restored { 1 } else { RESTORING });
        (patience * times).max(self.slow_step * SLOW_STEPS)
    }

    pub(super) fn inherited(now: Time, address: Address, host: Address, step: u64) -> Self {
        Self {
            address,
            host,
            heard: now,
            start_at: None,
            is_restored: true,
            counts: true,
            is_stranded: false,
            needed_until: step + 1,
            failures: 0,
            report: None,
            took: Duration::ZERO,
            slow_step: Duration::ZERO,
            edition: None,
            capacity: None,
        }
    }
}

/// The standby.
pub(super) struct StandbyState {
    pub(super) address: Address,
    host: Address,
    pub(super) heard: Time,
    /// When to ask its host again. `None` once it has spoken.
    pub(super) appointment: Option<RetryTimer>,
    pub(super) replicated: Replicated,
}

/// For the console.
#[derive(Serialize, Deserialize)]
pub struct Chart {
    pub tick: u64,
    /// The lowest corner of the first cell, as x and z.
    low: [f32; 2],
    cell_size: f32,
    columns: usize,
    pub(crate) owners: Vec<u8>,
    /// Turns a tick in each cell.
    loads: Vec<f32>,
    pub regions: Vec<Charted>,
    pub coordinator: String,
    pub standby: Option<String>,
    /// It would outlive the death of any one process.
    pub protected: bool,
    pub(crate) cell_players: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Charted {
    region: u8,
    pub host: String,
    pub cells: usize,
    pub(crate) load: f32,
    step_ms: f64,
}

/// Whether a service's process runs, and is not being drained.
pub(crate) fn is_serving(directory: &Directory, service: Address) -> bool {
    directory.node_of(service).is_some_and(|node| !node.draining)
}

/// The coordinator's own comes last, so that it has no region if there are hosts to spare.
pub(super) fn first_hosts(directory: &Directory, own: Address, most: usize) -> Vec<Address> {
    let others = directory.all("host").into_iter().filter(|&host| host != own && is_serving(directory, host));
    others.chain([own]).take(most).collect()
}

impl Coordinator {
    /// The hosts that may be given work.
    fn hosts(&self, directory: &Directory) -> Vec<Address> {
        let mut hosts = directory.all("host");
        hosts.retain(|host| is_serving(directory, *host) && !self.shunned.contains_key(host));
        hosts
    }

    fn workers_on(&self, host: Address) -> usize {
        self.workers.values().filter(|post| post.host == host).count()
    }

    /// A worker that it does not know has been replaced, and is told so.
    pub(super) fn heard_from(&mut self, cx: Cx, worker: Address, region: u8) -> Option<&mut WorkerState> {
        let is_sure = !self.is_in_doubt(cx.now);
        let Some(post) = self.workers.get_mut(&region).filter(|post| post.address == worker) else {
            is_sure.then(|| cx.send(worker, Release));
            return None;
        };
        (post.heard, post.start_at) = (cx.now, None);
        Some(post)
    }

    /// Looks after the workers and the standby. Returns when to do so again, or why the coordinator ends.
    pub(crate) fn supervise(&mut self, cx: Cx) -> Result<Time, Fate> {
        let patience = self.resources.settings.patience();
        let wake = self.watchdog.feed(cx.now, cx.directory(), patience);
        self.shunned.retain(|_, since| cx.now - *since < SHUNNED);
        self.watch_standby(cx, patience);
        let released = self.flight.as_ref().and_then(|flight| flight.released);
        let has_failed = |post: &WorkerState| {
            let asked = if post.counts { released } else { Some(post.heard) };
            let allowed = post.allowed_silence(patience);
            let is_silent = asked.is_some_and(|asked| self.watchdog.silence(post.heard.max(asked)) > allowed);
            is_silent || post.is_stranded || self.shunned.contains_key(&post.host)
        };
        let failed = self.workers.iter().filter(|(_, post)| has_failed(post));
        if !self.is_in_doubt(cx.now) {
            let failed: Vec<_> =
                failed.map(|(&region, post)| (region, post.host, post.is_stranded)).collect();
            // All first, so that no region goes to a host that has failed with its own.
            failed.iter().filter(|it| !it.2).for_each(|it| self.shun(cx, it.1));
            failed.into_iter().for_each(|it| self.replace(cx, it.0));
        }
        let now = cx.now;
        for (&region, post) in self.workers.iter_mut().filter(|it| it.1.start_at.is_some_and(|at| at <= now))
        {
            post.start_at = Some(now + RESEND_LARGE / 2);
            if let Some(base) = &self.archive.base {
                let (layout, checkpoint) = (base.layout.clone(), base.checkpoint(region));
                cx.send(
                    post.host,
                    StartWorker { worker: post.address, instance: self.instance, region, layout, checkpoint },
                );
            }
        }
        self.fate.take().map_or(Ok(wake), Err)
    }

    fn is_needed(&self, region: u8) -> bool {
        let has_been_saved = |post: &WorkerState| self.archive.base_step() >= Some(post.needed_until);
        self.dispatcher.layout().owns_any(region)
            || self.workers.get(&region).is_some_and(|it| it.counts && !has_been_saved(it))
    }

    fn shun(&mut self, cx: Cx, host: Address) {
        if cx.directory().here("host") != Some(host) {
            self.shunned.entry(host).or_insert(cx.now);
        }
    }

    fn replace(&mut self, cx: Cx, region: u8) {
        let is_needed = self.is_needed(region);
        let Some(old) = self.workers.remove(&region) else { return };
        cx.send(old.address, Release);
        if !is_needed {
            return;
        }
        let directory = cx.directory();
        let hosts = directory.all("host").into_iter().filter(|host| !self.shunned.contains_key(host));
        let host = hosts.min_by_key(|&host| (!is_serving(directory, host), self.workers_on(host)));
        let cause = match host {
            _ if self.archive.base.is_none() => "its checkpoint was lost with the last coordinator",
            _ if old.failures >= REBUILDS => "every host that tried to rebuild it failed",
            None => "no host is left",
            Some(host) => {
                let (map, instance, tick) = (&self.spec.map, self.instance.0, self.dispatcher.layout().tick);
                let cause = "its host is gone, or it was silent for longer than `host.patience_ms`";
                tracing::warn!(map, instance, region, tick, from = %old.host, to = %host, cause, "rebuilding a region");
                self.resources.metrics.rebuilds.add(1);
                let WorkerState { needed_until, failures, report, slow_step, edition, capacity, .. } = old;
                let new = WorkerState {
                    needed_until,
                    failures: failures + 1,
                    report,
                    slow_step,
                    edition,
                    capacity,
                    ..WorkerState::new(cx, host, true)
                };
                self.workers.insert(region, new);
                return;
            }
        };
        self.fate = Some(Fate::Lost(format!("region {region}: {cause}")));
    }

    /// Adds and releases workers, and gives the next cells to move.
    pub(super) fn rebalance(&mut self, cx: Cx) -> Option<Task> {
        let most = nodes(&self.resources.game.get(), &self.spec.map);
        let (mut free, mut chosen) = (BTreeSet::from_iter(self.hosts(cx.directory())), Vec::new());
        for (&region, post) in &self.workers {
            if chosen.len() < most && free.remove(&post.host) {
                chosen.push(region);
            }
        }
        let spare = self.workers.keys().copied().find(|it| !chosen.contains(it) && !self.is_needed(*it));
        if let Some(post) = spare.and_then(|region| self.workers.remove(&region)) {
            cx.send(post.address, Release);
        }
        let number = (0..REGIONS as u8).find(|region| !self.workers.contains_key(region));
        if let Some((region, &host)) = number.zip(free.first())
            && chosen.len() < most
            && self.archive.base.is_some()
        {
            self.workers.insert(region, WorkerState::new(cx, host, false));
        }
        let assignments =
            chosen.into_iter().map(|region| (region, &self.workers[&region])).filter(|it| it.1.counts);
        let shares = assignments.map(|(region, post)| Some((region, post.capacity?[0] as f32)));
        let task = self.dispatcher.moves(&shares.collect::<Option<Vec<_>>>()?)?;
        if let Task::Move(moves) = &task {
            self.resources.metrics.cells_moved.add(moves.len());
        }
        Some(task)
    }

    /// Finds a standby if it has none. One that is known to answer is best.
    pub(super) fn appoint(&mut self, cx: Cx) {
        if self.standby.is_some() {
            return;
        }
        let me = cx.directory().me();
        let others = self.hosts(cx.directory()).into_iter().filter(|host| !me.services.contains(host));
        let heard = |host: &Address| {
            self.workers
                .values()
                .filter(|it| it.host == *host && it.start_at.is_none())
                .map(|it| it.heard)
                .max()
        };
        if let Some(host) = others.max_by_key(heard) {
            let (address, replicated) =
                (fresh_address(cx, "standby"), Replicated { sent: cx.now, ..Replicated::default() });
            self.standby = Some(StandbyState {
                address,
                host,
                heard: cx.now,
                appointment: Some(RetryTimer::default()),
                replicated,
            });
            // It gets no step from before now, so no earlier checkpoint is of use to it.
            (self.checkpointed, self.archive.round) = (None, None);
            self.watch_standby(cx, Duration::MAX);
        }
    }

    fn watch_standby(&mut self, cx: Cx, patience: Duration) {
        if let Some(standby) = &mut self.standby {
            if standby.appointment.as_mut().is_some_and(|retry| retry.fire(cx.now)) {
                let (instance, spec, term) = (self.instance, self.spec.clone(), self.term);
                let host = cx.directory().here("host").unwrap_or(spec.host);
                cx.send(standby.host, StartStandby { standby: standby.address, instance, spec, term, host });
            }
            let (host, address) = (standby.host, standby.address);
            let is_silent = self.watchdog.silence(standby.heard) > patience;
            let is_leaving = cx.directory().node_of(address).is_some_and(|node| node.draining);
            // Letting it go takes the store, and until that answers nobody can be saved.
            if is_silent || is_leaving && store::internal::is_up(cx.directory()) {
                is_silent.then(|| self.shun(cx, host));
                cx.send(address, Release);
                (self.standby, self.bid) = (None, Some((i64::from_le_bytes(cx.random()), cx.now)));
                self.flight.iter_mut().for_each(|flight| flight.entry = None);
            }
        }
        let Some((next, due)) = self.bid.as_mut().filter(|(_, due)| *due <= cx.now) else { return };
        *due = cx.now + RESEND_LARGE;
        let next = *next;
        let succeed = Succeed { instance: self.instance, term: self.term, next, takes_over: false };
        let decided =
            move |this: &mut Instance, _: &mut Context<Instance>, answer: store::Result<Option<_>>| {
                let (Some(coordinator), Ok(won)) = (this.driver.coordinator_mut(), answer) else { return };
                if coordinator.bid.take_if(|bid| bid.0 == next).is_some() {
                    (coordinator.term, coordinator.fate) = (next, won.is_none().then_some(Fate::Replaced));
                }
            };
        match cx.directory().here("host") {
            Some(host) => cx.call(host, Bid(succeed), STORE_CALL, move |this, cx, answer| {
                answer.into_iter().for_each(|answer| decided(this, cx, answer));
            }),
            None => ask(cx, succeed, decided),
        }
    }

    fn is_protected(&self) -> bool {
        self.standby.as_ref().is_some_and(|standby| standby.replicated.base.is_some())
    }

    /// Leaves the instance to the standby, if this process is being drained and now is a good time: the
    /// standby has a step that nothing has come of yet, and this process has no cells.
    pub(crate) fn hand_over(&mut self, cx: Cx) -> bool {
        let (layout, directory) = (self.dispatcher.layout(), cx.directory());
        let is_held = self.flight.as_ref().is_some_and(|flight| flight.released.is_none());
        let Some(standby) = self.standby.as_ref().filter(|it| is_held && it.replicated.step == layout.step)
        else {
            return false;
        };
        let me = directory.me();
        let has_cells = |(&region, post): (&u8, &WorkerState)| {
            me.services.contains(&post.address) && layout.owns_any(region)
        };
        let goes = me.draining && self.is_protected() && !self.workers.iter().any(has_cells);
        goes.then(|| cx.send(standby.address, HandOver)).is_some()
    }

    /// Whether another process could go on with the instance.
    pub(crate) fn has_successor(&self, directory: &Directory) -> bool {
        let me = directory.me();
        self.hosts(directory).iter().any(|host| !me.services.contains(host))
    }

    pub(crate) fn disband(&self, cx: Cx) {
        let all =
            self.workers.values().map(|post| post.address).chain(self.standby.as_ref().map(|it| it.address));
        all.for_each(|address| cx.send(address, Release));
    }

    pub fn chart(&self, directory: &Directory) -> Chart {
        let (layout, grid, loads) =
            (self.dispatcher.layout(), self.dispatcher.grid(), self.dispatcher.loads());
        let name = |service| directory.node_of(service).map(|node| node.name.clone()).unwrap_or_default();
        let regions = self.workers.iter().map(|(&region, post)| {
            let own = layout.owners.iter().zip(loads).filter(|(owner, _)| **owner == region).map(|it| it.1);
            let (cells, load, step_ms) = (own.clone().count(), own.sum(), post.took.as_secs_f64() * 1000.0);
            Charted { region, host: name(post.address), cells, load, step_ms }
        });
        let low = self.dispatcher.scene().bounds[0];
        Chart {
            tick: layout.tick,
            low: [low.x, low.z],
            cell_size: grid.cell_size,
            columns: grid.columns,
            owners: layout.owners.clone(),
            loads: loads.iter().map(|load| (load * 10.0).round() / 10.0).collect(),
            regions: regions.collect(),
            coordinator: directory.me().name.clone(),
            standby: self.standby.as_ref().map(|standby| name(standby.address)),
            protected: self.is_protected() && self.workers.values().all(|post| post.failures == 0),
            cell_players: self.cap,
        }
    }
}
