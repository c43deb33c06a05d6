//! The cost of clustering: one log on one node, and on the regions of a seamless map.
//!
//! Whatever would pass between two processes is encoded and decoded, as often as it would be. The bus
//! itself is left out, and so is replication, which is the same for both.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cpu_time::ThreadTime;
use serde::{Serialize, de::DeserializeOwned};
use throng_schema::{decode, encode_into};
use throng_sim::region::{Blob, Dispatcher, Region, Step, StepResult, Task, is_checkpoint_due};
use throng_sim::{Input, Notice, Sim};

use super::{OBSERVERS, Runner, SETTLING_TICKS, Setting, Truth, Workload};

const SEED: u64 = 1;

/// All are means over the timed ticks.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Cost {
    /// Regions.
    pub nodes: u8,
    /// CPU time of a plain simulation, in the same run.
    pub one_node_ms: f64,
    /// CPU time of all regions, the coordinator and the standby.
    pub ms: f64,
    /// The share by which that exceeds one node's.
    pub overhead: f64,
    /// CPU time of each step's slowest region, which is what a tick waits for.
    pub busiest_ms: f64,
    /// Entities that changed region.
    pub migrations: f64,
    /// Neighbours, mail and migrants.
    pub border_bytes: f64,
    /// Steps to the standby and the regions, and their reports.
    pub log_bytes: f64,
    /// Checkpoints to the coordinator, and on to the standby.
    pub checkpoint_bytes: f64,
    /// The frames of the whole map, which a shell gets whose clients are everywhere.
    pub frame_bytes: f64,
}

struct Log {
    ticks: Vec<Vec<Input>>,
    hash: u64,
    frame_bytes: usize,
}

fn play(setting: &Setting, avatars: usize, timed: usize) -> Result<Log> {
    let (mut sim, mut truth) =
        (Sim::new(&setting.game, setting.map, SEED)?, Truth::new(setting.game.schema()));
    let (mut runners, mut inputs) = (Vec::<Runner>::new(), setting.joins(avatars, OBSERVERS)?);
    let (mut ticks, mut frames, mut frame_bytes, mut events) = (Vec::new(), Vec::new(), 0, 0);
    for tick in 0..SETTLING_TICKS + timed {
        runners.iter_mut().for_each(|runner| runner.act(setting, &truth, &mut inputs));
        let output = sim.tick(&inputs);
        ticks.push(std::mem::take(&mut inputs));
        truth.apply(&output.frames);
        if tick >= SETTLING_TICKS {
            frames.clear();
            encode_into(&output.frames, &mut frames);
            (frame_bytes, events) = (frame_bytes + frames.len(), events + output.frames.events().len());
        }
        for notice in output.notices {
            match notice {
                Notice::Joined { ticket, avatar } => runners.push(Runner::new(avatar, ticket)),
                Notice::Relay(relay) => inputs.push(Input::Relay(relay)),
                _ => {}
            }
        }
    }
    ensure!(runners.len() == avatars && events >= avatars * timed / 45, "this is not the workload");
    Ok(Log { ticks, hash: sim.hash(), frame_bytes })
}

struct Cluster {
    dispatcher: Dispatcher,
    regions: Vec<Region>,
    /// By receiver.
    borders: Vec<Vec<Blob>>,
    /// The ticks since the last checkpoint, and the slowest region's work in them.
    unsaved: (u64, Duration),
    wire: Vec<u8>,
    /// Sums, until they are divided by the ticks.
    cost: Cost,
}

fn carry<T: Serialize + DeserializeOwned>(wire: &mut Vec<u8>, bytes: &mut f64, value: &T) -> Result<T> {
    wire.clear();
    encode_into(value, wire);
    *bytes += wire.len() as f64;
    Ok(decode(wire)?)
}

impl Cluster {
    fn new(setting: &Setting, nodes: u8) -> Result<Self> {
        let (dispatcher, first) = Dispatcher::begin(&setting.game, setting.map, SEED, &shares(nodes))?;
        let restore = |number| Region::restore(&setting.game, number, dispatcher.layout().clone(), &first);
        let regions = (0..nodes).map(restore).collect::<Result<_, _>>()?;
        let (borders, (unsaved, wire, cost)) = (vec![Vec::new(); nodes.into()], Default::default());
        Ok(Self { dispatcher, regions, borders, unsaved, wire, cost })
    }

    fn run(&mut self, step: Step) -> Result<StepResult> {
        let Self { regions, borders, wire, cost, .. } = self;
        carry(wire, &mut cost.log_bytes, &step)?;
        let (mut reports, mut slowest) = (Vec::new(), Duration::ZERO);
        let received = std::mem::replace(borders, vec![Vec::new(); regions.len()]);
        for ((number, region), received) in (0..).zip(regions).zip(received) {
            let step = carry(wire, &mut cost.log_bytes, &step.share(number))?;
            let began = ThreadTime::now();
            received.iter().try_for_each(|border| region.cross(border))?;
            let outcome = region.run(&step, &region.game().clone())?;
            slowest = slowest.max(began.elapsed());
            for (to, border) in outcome.borders {
                borders[usize::from(to)].push(carry(wire, &mut cost.border_bytes, &border)?);
            }
            if let Some(checkpoint) = outcome.checkpoint {
                let coordinators = carry(wire, &mut cost.checkpoint_bytes, &checkpoint)?;
                carry(wire, &mut cost.checkpoint_bytes, &coordinators)?;
            }
            reports.push((number, carry(wire, &mut cost.log_bytes, &outcome.report)?));
        }
        let result = self.dispatcher.absorb(reports);
        self.unsaved.1 += slowest;
        self.cost.busiest_ms += slowest.as_secs_f64() * 1e3;
        self.cost.migrations += result.migrations as f64;
        Ok(result)
    }

    fn ask(&mut self, task: Task) -> Result<StepResult> {
        let step = self.dispatcher.step(task);
        self.run(step)
    }

    /// With the chores that a coordinator does between ticks.
    fn tick(&mut self, inputs: &mut [Input]) -> Result<()> {
        let step = self.dispatcher.tick(inputs, Vec::new(), false);
        self.run(step)?;
        self.unsaved.0 += 1;
        if is_checkpoint_due(self.unsaved.0, self.unsaved.1) {
            self.unsaved = Default::default();
            self.ask(Task::Checkpoint)?;
        }
        let moves = self.dispatcher.moves(&shares(self.regions.len() as u8));
        moves.map_or(Ok(()), |moves| self.ask(moves).map(drop))
    }
}

fn shares(nodes: u8) -> Vec<(u8, f32)> {
    (0..nodes).map(|region| (region, 1.0)).collect()
}

/// The two take turns of a second each, so that a machine whose speed drifts favours neither.
fn race(setting: &Setting, log: &mut Log, nodes: u8) -> Result<Cost> {
    let (mut sim, mut cluster) = (Sim::new(&setting.game, setting.map, SEED)?, Cluster::new(setting, nodes)?);
    let (settling, timed) = log.ticks.split_at_mut(SETTLING_TICKS);
    for inputs in settling {
        sim.tick(inputs);
        cluster.tick(inputs)?;
    }
    cluster.cost = Cost::default();
    let (mut alone, mut together) = (Duration::ZERO, Duration::ZERO);
    for second in timed.chunks_mut(30) {
        let began = ThreadTime::now();
        second.iter().for_each(|inputs| drop(sim.tick(inputs)));
        alone += began.elapsed();
        let began = ThreadTime::now();
        second.iter_mut().try_for_each(|inputs| cluster.tick(inputs))?;
        together += began.elapsed();
    }
    let (sums, ticks) = (cluster.cost, timed.len() as f64);
    let hash = cluster.ask(Task::Audit { whole: true })?.hash().context("a region gave no audit")?;
    ensure!(hash == log.hash && sim.hash() == log.hash, "{nodes} nodes did not end in the log's state");
    Ok(Cost {
        nodes,
        one_node_ms: alone.as_secs_f64() * 1e3 / ticks,
        ms: together.as_secs_f64() * 1e3 / ticks,
        overhead: together.div_duration_f64(alone) - 1.0,
        busiest_ms: sums.busiest_ms / ticks,
        migrations: sums.migrations / ticks,
        border_bytes: sums.border_bytes / ticks,
        log_bytes: sums.log_bytes / ticks,
        checkpoint_bytes: sums.checkpoint_bytes / ticks,
        frame_bytes: log.frame_bytes as f64 / ticks,
    })
}

/// For each size of cluster, the run with the median overhead.
pub fn measure(
    avatars: usize,
    ticks: usize,
    sizes: &[u8],
    rounds: usize,
    progress: impl Fn(&str),
) -> Result<Vec<Cost>> {
    ensure!((OBSERVERS..=50_000).contains(&avatars), "there must be {OBSERVERS} to 50,000 avatars");
    ensure!(ticks > 0 && rounds > 0, "there must be a tick to time");
    progress("baking the map, and playing the log");
    let setting = Setting::new(Workload::Marches)?;
    let mut log = play(&setting, avatars, ticks)?;
    let costs = sizes.iter().map(|&nodes| {
        progress(&format!("{nodes} nodes"));
        let mut runs = (0..rounds).map(|_| race(&setting, &mut log, nodes)).collect::<Result<Vec<_>>>()?;
        runs.sort_by(|a, b| a.overhead.total_cmp(&b.overhead));
        Ok(runs[rounds / 2])
    });
    costs.collect()
}
