//! Crowds without sockets. One timed tick takes acknowledgements and commands, simulates, judges interest
//! and writes every client's packet, with the server's own code and defaults.

mod observer;
mod options;
mod quality;
mod recording;
mod report;
mod runner;
mod shard;
pub mod split;
mod truth;
mod workload;

use std::{sync::Arc, time::Instant};

use anyhow::{Context, Result, bail, ensure};
use cpu_time::ThreadTime;
use throng_net::replication::{DEFAULT_BUDGET, Mirror, Receiver};
use throng_schema::Frames;
use throng_sim::{Input, Notice, Sim, Stopwatch, Workers};

use self::{
    observer::Observer,
    quality::Quality,
    recording::{Recorder, Spent},
    runner::Runner,
    shard::{Client, Shard},
    truth::Truth,
    workload::{Setting, TICK_MS},
};
pub use self::{
    options::{Options, Shed},
    quality::{Band, DrawnError},
    recording::RecordingCost,
    report::Report,
    workload::Workload,
};

const OBSERVERS: usize = 9;
/// Clients who begin to watch in one tick.
const ARRIVING: usize = 50;
/// After every view is whole: long enough for the sweep to go round, and for mobs to fall out of step.
const SETTLING_TICKS: usize = 300;
/// Metres within which a newcomer should see everyone first.
const NEAR_VIEW: f32 = 10.0;
/// The most ticks that a view may take to fill, or a stopped world to converge.
const PATIENCE: usize = 3000;

struct Crowd {
    setting: Setting,
    sim: Sim,
    recorder: Option<Recorder>,
    shards: Vec<Shard>,
    began: Instant,
    budget: usize,
    is_overloaded: bool,
    loss: f64,
    dice: fastrand::Rng,
    truth: Truth,
    runners: Vec<Runner>,
    inputs: Vec<Input>,
}

struct Tick {
    ms: f64,
    elapsed_ms: f64,
    sim_ms: f64,
    events: usize,
    recording: Spent,
}

/// The ticks until the last clients to arrive held what is near, and all; and the time of every tick.
struct Filling {
    near: usize,
    whole: usize,
    times: Vec<f64>,
}

impl Crowd {
    fn tick(&mut self, running: bool) -> Result<Tick> {
        for runner in self.runners.iter_mut().filter(|_| running) {
            runner.act(&self.setting, &self.truth, &mut self.inputs);
        }
        self.inputs.extend(self.is_overloaded.then_some(Input::Overloaded));
        let (start, began) = (self.clock_ms(), Instant::now());
        let output = self.sim.tick(&self.inputs);
        let (sim_ms, elapsed) = (self.clock_ms() - start, began.elapsed());
        let recording = self.recorder.as_mut().map(|it| it.record(&mut self.sim, &self.inputs, &output));
        let (recording, start) = (recording.transpose()?.unwrap_or_default(), self.clock_ms());
        let began = Instant::now();
        self.replicate(&output.frames)?;
        let elapsed_ms = recording.tap_ms + (elapsed + began.elapsed()).as_secs_f64() * 1e3;
        let ms = sim_ms + recording.tap_ms + self.clock_ms() - start;

        self.inputs.clear();
        for notice in output.notices {
            match notice {
                Notice::Joined { ticket, avatar } => self.runners.push(Runner::new(avatar, ticket)),
                Notice::Relay(relay) => self.inputs.push(Input::Relay(relay)),
                notice => bail!("the workload does not expect {notice:?}"),
            }
        }
        self.truth.apply(&output.frames);
        self.shards.iter_mut().try_for_each(|shard| shard.deliver(|| self.dice.f64() < self.loss))?;
        Ok(Tick { ms, elapsed_ms, sim_ms, events: output.frames.events().len(), recording })
    }

    /// On one thread its CPU time, which leaves out what else the machine does. On more, the time that passes.
    fn clock_ms(&self) -> f64 {
        let time =
            if self.shards.len() == 1 { ThreadTime::now().as_duration() } else { self.began.elapsed() };
        time.as_secs_f64() * 1e3
    }

    fn replicate(&mut self, frames: &Frames) -> Result<()> {
        let (budget, [first, others @ ..]) = (self.budget, &mut self.shards[..]) else { return Ok(()) };
        std::thread::scope(|scope| {
            let others =
                Vec::from_iter(others.iter_mut().map(|it| scope.spawn(move || it.replicate(frames, budget))));
            first.replicate(frames, budget)?;
            others
                .into_iter()
                .try_for_each(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    fn observers(&mut self) -> impl Iterator<Item = (&mut Observer, &Truth)> {
        let shards = self.shards.iter_mut();
        let observers =
            shards.flat_map(|it| it.clients.iter_mut().rev().map_while(|client| client.observer.as_mut()));
        observers.map(|observer| (observer, &self.truth))
    }

    /// Lets the clients in, observers last, and runs until those hold their whole view.
    fn fill(&mut self) -> Result<Filling> {
        let (schema, scene) = (self.setting.game.schema().clone(), self.sim.scene().clone());
        let (terrain, mut times) = (self.setting.game.terrain(self.setting.map)?.clone(), Vec::new());
        let mut watching_ms = 0.0;
        for index in (0..self.runners.len()).rev() {
            let (avatar, start) = (self.runners[index].avatar, ThreadTime::now());
            let shard = index % self.shards.len();
            let watcher =
                self.shards[shard].mirror.watch(avatar, 0).context("an avatar is not in the mirror")?;
            watching_ms += start.elapsed().as_secs_f64() * 1e3;
            self.shards[shard].clients.push(Client {
                watcher,
                receiver: Receiver::new(schema.clone(), &scene, 0),
                observer: (index < OBSERVERS)
                    .then(|| Observer::new(avatar, schema.clone(), &scene, terrain.clone())),
                end: 0,
            });
            if index % ARRIVING == 0 {
                times.push(self.tick(true)?.ms + std::mem::take(&mut watching_ms));
            }
        }
        let mut near = [None; OBSERVERS];
        for ticks in 1..PATIENCE {
            for (near, (observer, truth)) in near.iter_mut().zip(self.observers()) {
                *near = near.or_else(|| observer.holds_all(truth, NEAR_VIEW).then_some(ticks));
            }
            if self.observers().all(|(observer, truth)| observer.holds_all(truth, f32::MAX)) {
                return Ok(Filling {
                    near: near.into_iter().flatten().max().unwrap_or(ticks),
                    whole: ticks,
                    times,
                });
            }
            times.push(self.tick(true)?.ms);
        }
        bail!("a first view took more than {PATIENCE} ticks")
    }

    fn converges(&mut self) -> Result<bool> {
        // Mobs go on moving, and far ones are rightly further off while detail is shed.
        self.shards.iter_mut().for_each(|shard| shard.mirror.shed_detail(false));
        for ticks in 0..PATIENCE as u64 {
            self.tick(false)?;
            if ticks > observer::RESTING_TICKS
                && self.observers().all(|(observer, truth)| observer.is_exact(truth))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Runs a workload, and says what it is doing through `progress`.
pub fn run(options: &Options, progress: impl Fn(&str)) -> Result<Report> {
    ensure!((OBSERVERS..=50_000).contains(&options.avatars), "there must be {OBSERVERS} to 50,000 avatars");
    ensure!((1..=64).contains(&options.threads), "there must be 1 to 64 threads");
    ensure!((1..=8).contains(&options.every), "there must be a packet every 1 to 8 ticks");
    let may_jump = if options.workload.is_open_country() { 0 } else { 90 };
    ensure!(options.jumping <= may_jump, "up to 90% can be jumping, and only in the plaza");
    ensure!(options.ticks > 0, "there must be a tick to time");
    ensure!((0.0..=0.5).contains(&options.loss), "the loss must be a share from 0 to 0.5");
    progress("baking the map");
    let setting = Setting { jumping: options.jumping, ..Setting::new(options.workload)? };
    let mut sim = Sim::new(&setting.game, setting.map, 1)?;
    let began = Instant::now();
    sim.set_workers(&Workers::new(options.threads));
    // As a server does.
    sim.set_stopwatch(&(Arc::new(move || began.elapsed()) as Stopwatch));
    let shard = |_| Mirror::new(setting.game.schema().clone(), sim.scene(), &sim.keyframe()).map(Shard::new);
    let mut crowd = Crowd {
        shards: (0..options.threads).map(shard).collect::<Result<_, _>>()?,
        began,
        budget: if options.full_rate { usize::MAX } else { DEFAULT_BUDGET },
        is_overloaded: false,
        loss: options.loss,
        dice: fastrand::Rng::with_seed(1),
        truth: Truth::new(setting.game.schema()),
        recorder: options.record.then(|| Recorder::new(&mut sim)).transpose()?,
        setting,
        sim,
        runners: Vec::new(),
        inputs: Vec::new(),
    };
    let empty: Vec<_> = (0..100).map(|_| Ok(crowd.tick(true)?.ms * 1e3)).collect::<Result<_>>()?;

    progress("filling the views");
    let before = memory("VmRSS:");
    let peak_before = memory("VmHWM:");
    crowd.inputs = crowd.setting.joins(options.avatars, OBSERVERS)?;
    crowd.tick(true)?;
    let filling = crowd.fill()?;
    crowd.is_overloaded = options.shed == Some(Shed::Thinking);
    crowd.budget = if options.full_rate { usize::MAX } else { options.budget };
    for shard in &mut crowd.shards {
        shard.mirror.shed_detail(options.shed.is_some());
        shard.every = options.every;
    }
    for _ in 0..if options.full_rate { 10 } else { SETTLING_TICKS } {
        crowd.tick(true)?;
    }

    progress("timing");
    let (mut ticks, mut quality, mut bytes, mut awake) = (Vec::new(), Quality::default(), 0, 0);
    let moving_percent = if options.workload.is_erratic() { 70 } else { 90 };
    let (mut moved, mut airborne) = (0, 0);
    crowd.sim.take_profile();
    for _ in 0..options.ticks {
        ticks.push(crowd.tick(true)?);
        moved += crowd.runners.iter().filter(|runner| crowd.truth.has_moved(runner.avatar)).count();
        airborne +=
            crowd.runners.iter().filter(|runner| crowd.truth.position(runner.avatar).y > 0.05).count();
        bytes += crowd.shards.iter().map(|shard| shard.packets.len()).sum::<usize>();
        awake += crowd.sim.awake();
        for (observer, truth) in crowd.observers() {
            observer.sample(truth, &mut quality);
            if options.full_rate && options.loss == 0.0 {
                quality.position_error = quality.position_error.max(observer.position_error(truth, true));
            }
        }
    }
    let (profile, hash) = (crowd.sim.take_profile(), format!("{:016x}", crowd.sim.hash()));
    let moved = 100 * moved / (options.ticks * options.avatars);
    ensure!(moved >= moving_percent, "only {moved}% of the avatars moved, so this is not the workload");
    let airborne = 100.0 * airborne as f32 / (options.ticks * options.avatars) as f32;
    ensure!(
        airborne >= 0.95 * f32::from(options.jumping),
        "only {airborne:.1}% of the avatars were in the air"
    );
    crowd.observers().for_each(|(observer, truth)| observer.finish(truth, &mut quality));
    // A peak from the bake would hide the clients' own.
    let after = memory("VmHWM:").filter(|&peak| Some(peak) > peak_before).or(memory("VmRSS:"));
    let recording = crowd.recorder.take().map(|recorder| {
        progress("replaying");
        recorder.finish(&mut crowd.sim, crowd.setting.plugins.clone(), &ticks)
    });
    let (entities, bands, converged) = (crowd.truth.len(), quality.staleness(), crowd.converges()?);
    let errors = crowd.observers().map(|(observer, truth)| observer.position_error(truth, false));
    let position_error = errors.fold(quality.position_error, f32::max);
    Ok(Report {
        avatars: options.avatars,
        entities,
        tick_ms_median: percentile(ticks.iter().map(|tick| tick.ms), 0.5),
        elapsed_ms_median: percentile(ticks.iter().map(|tick| tick.elapsed_ms), 0.5),
        hash,
        tick_ms_p99: percentile(ticks.iter().map(|tick| tick.ms), 0.99),
        sim_ms_median: percentile(ticks.iter().map(|tick| tick.sim_ms), 0.5),
        sim_serial_ms: (profile.elapsed - profile.shared).as_secs_f64() * 1e3 / options.ticks as f64,
        filling_ms_p99: percentile(filling.times, 0.99),
        first_view_s: filling.whole as f64 * TICK_MS / 1e3,
        near_view_s: filling.near as f64 * TICK_MS / 1e3,
        drawn_error: quality.drawn_error(crowd.sim.scene().outer_radius),
        empty_tick_us: percentile(empty, 0.5),
        bytes_per_client_tick: bytes as f64 / (options.ticks * options.avatars) as f64,
        awake: awake as f64 / options.ticks as f64,
        events: ticks.iter().map(|tick| tick.events).sum::<usize>() as f64 / options.ticks as f64,
        memory_per_client: after.zip(before).map(|(after, before)| (after - before) / options.avatars as f64),
        stalest_ms: bands.iter().map(|band| band.max_ms).fold(0.0, f64::max),
        staleness: bands,
        position_error_cm: f64::from(position_error) * 100.0,
        recording: recording.transpose()?,
        converged,
    })
}

fn percentile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get(((values.len() as f64 * share).ceil() as usize).saturating_sub(1)).copied().unwrap_or(0.0)
}

fn memory(name: &str) -> Option<f64> {
    crate::process_memory("self", name).map(|bytes| bytes as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn small(workload: Workload, full_rate: bool) -> Report {
        run(&Options { full_rate, ticks: 45, ..Options::new(workload, 400) }, |_| ()).unwrap()
    }

    #[test]
    fn the_full_rate_is_exact_and_the_budget_holds() {
        let (full, budgeted) = (small(Workload::Plaza, true), small(Workload::Plaza, false));
        assert!(full.converged && budgeted.converged && budgeted.position_error_cm < 2.0);
        assert!(
            full.bytes_per_client_tick > 400.0 * 5.0
                && budgeted.bytes_per_client_tick <= DEFAULT_BUDGET as f64
        );
        assert_eq!((full.stalest_ms, budgeted.staleness[0].max_ms), (0.0, 0.0));
        assert!(
            full.position_error_cm < 2.0 && budgeted.drawn_error.iter().all(|band| band.mean_m > Some(0.0))
        );
    }

    #[test]
    fn lost_packets_show_as_error_and_as_late_changes() {
        let [whole, lossy] = [0.0, 0.4].map(|loss| {
            let options = Options { loss, ticks: 90, ..Options::new(Workload::Festival, 400) };
            run(&options, |_| ()).unwrap()
        });
        assert!(whole.converged && lossy.converged && whole.near_view_s <= whole.first_view_s);
        assert_eq!(
            Vec::from_iter(whole.drawn_error.iter().map(|band| band.from_m)),
            [0.0, 5.0, 10.0, 20.0, 40.0]
        );
        assert!(
            whole.drawn_error.iter().zip(&lossy.drawn_error).all(|(whole, lossy)| whole.p95_m < lossy.p95_m)
        );
        assert!(whole.stalest_ms < lossy.stalest_ms);
    }

    #[test]
    fn a_recorded_crowd_replays_and_its_cost_counts_a_checkpoint() {
        let options =
            Options { full_rate: true, record: true, ticks: 150, ..Options::new(Workload::Brawl, 50) };
        let cost = run(&options, |_| ()).unwrap().recording.unwrap();
        assert!(cost.checkpoints == 1 && cost.bytes_per_s > 50.0 * 30.0 * 8.0, "{cost:?}");
        assert!(0.0 < cost.tick_percent && cost.tick_percent < cost.total_percent, "{cost:?}");
    }

    #[test]
    fn a_crowd_on_two_shards_converges() {
        let [alone, report] = [1, 2].map(|threads| {
            run(&Options { threads, ticks: 45, ..Options::new(Workload::Festival, 800) }, |_| ()).unwrap()
        });
        assert_eq!(alone.hash, report.hash);
        assert!(report.converged && report.position_error_cm < 2.0, "{report:?}");
    }

    #[test]
    fn in_the_brawl_everyone_casts_and_blasts_land() {
        let brawl = small(Workload::Brawl, false);
        assert!(brawl.converged && brawl.events * 45.0 > 400.0 * 4.0, "{brawl:?}");
    }
}
