//! The faults of one run. Each lasts for a time, and any number may overlap.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use throng_client::Conditions;
use throng_faults::rig::{BusWeather, Journal, Rig, StoreWeather};

use super::fixture::Fixture;
use super::topology::{Topology, pick};

/// Faults begin within this time, and players act until the last has ended.
pub(super) const STORM: Duration = Duration::from_secs(20);

/// A `usize` is a machine.
#[derive(Clone, Debug)]
enum Fault {
    Delay(Duration),
    Loss(f32),
    Duplication(f32),
    /// These cannot reach the others, and unless it is one way, the others cannot reach them.
    Partition {
        side: BTreeSet<usize>,
        one_way: bool,
    },
    /// These know that they have lost the bus.
    BusOutage(BTreeSet<usize>),
    Pause(usize),
    Crash(usize),
    Stop(usize),
    /// A rolling restart: the host is stopped when this ends.
    Drain(usize),
    StoreOutage,
    StoreFailure(f32),
    StoreDoubt(f32),
    /// Of every client.
    BadLine(f32),
}

/// Those that a realm of one process can have come first.
pub(super) const KINDS: [&str; 13] = [
    "bad_line",
    "store_outage",
    "store_failure",
    "store_doubt",
    "pause",
    "crash",
    "stop",
    "drain",
    "delay",
    "loss",
    "duplication",
    "partition",
    "bus_outage",
];
const KINDS_ALONE: usize = 7;
/// These first kinds hide no process from another.
const GENTLE_KINDS: usize = 4;

struct Episode {
    kind: &'static str,
    fault: Fault,
    begins: Duration,
    ends: Duration,
}

impl Fault {
    fn draw(kind: &str, topology: &Topology, random: &mut Rng) -> Self {
        let count = topology.machines.len();
        let hosts = (0..count).filter(|&machine| topology.machines[machine].services.contains(&"host"));
        let host = random.choice(Vec::from_iter(hosts)).unwrap_or_default();
        // Hosts have the most to lose.
        let machine = if random.bool() { host } else { random.usize(..count) };
        let side = (0..count).filter(|&other| other == machine || random.u8(..4) == 0).collect();
        match kind {
            "bad_line" => Self::BadLine(pick(random, [0.05, 0.3, 0.8])),
            "store_outage" => Self::StoreOutage,
            "store_failure" => Self::StoreFailure(pick(random, [0.1, 0.5])),
            "store_doubt" => Self::StoreDoubt(pick(random, [0.1, 0.5, 1.0])),
            "pause" => Self::Pause(machine),
            "crash" => Self::Crash(machine),
            "stop" => Self::Stop(machine),
            "drain" => Self::Drain(host),
            "delay" => Self::Delay(Duration::from_millis(pick(random, [100, 800, 4000]))),
            "loss" => Self::Loss(pick(random, [0.02, 0.1, 0.4])),
            "duplication" => Self::Duplication(pick(random, [0.02, 0.2])),
            "partition" => Self::Partition { side, one_way: random.u8(..4) == 0 },
            _ => Self::BusOutage(if random.bool() { side } else { (0..count).collect() }),
        }
    }

    fn describe(&self, topology: &Topology) -> String {
        let name = |machine: &usize| topology.machines[*machine].name();
        let names = |side: &BTreeSet<usize>| Vec::from_iter(side.iter().map(name)).join(", ");
        let percent = |share: &f32| (share * 100.0).round();
        match self {
            Self::Delay(most) => format!("the bus delays by up to {most:?}"),
            Self::Loss(share) => format!("the bus loses {}%", percent(share)),
            Self::Duplication(share) => format!("the bus doubles {}%", percent(share)),
            Self::Partition { side, one_way: true } => format!("the others cannot hear {}", names(side)),
            Self::Partition { side, .. } => format!("a partition cuts off {}", names(side)),
            Self::BusOutage(side) => format!("the bus is down for {}", names(side)),
            Self::Pause(machine) => format!("{} is paused", name(machine)),
            Self::Crash(machine) => format!("{} is killed", name(machine)),
            Self::Stop(machine) => format!("{} is told to stop", name(machine)),
            Self::Drain(machine) => format!("{} drains, and then stops", name(machine)),
            Self::StoreOutage => "the database is away".into(),
            Self::StoreFailure(share) => format!("{}% of transactions are undone", percent(share)),
            Self::StoreDoubt(share) => format!("{}% of commits seem to fail", percent(share)),
            Self::BadLine(share) => format!("clients lose and double {}% of datagrams", percent(share)),
        }
    }
}

pub(super) struct Storm {
    /// The latest first.
    coming: Vec<Episode>,
    active: Vec<Episode>,
    /// Processes that were told to stop.
    stopping: Vec<usize>,
    calm: BusWeather,
    calm_line: Conditions,
    /// What clients' links do now.
    pub(super) line: Conditions,
    /// The kind of each fault that has begun.
    pub(super) faults: Vec<&'static str>,
}

impl Storm {
    pub(super) fn draw(topology: &Topology, random: &mut Rng) -> Self {
        // A run has only a few kinds, since with all of them at once little would get far enough to break.
        let possible = if topology.is_alone { KINDS_ALONE } else { KINDS.len() };
        let kinds: Vec<_> = (0..random.u8(1..=5)).map(|_| KINDS[random.usize(..possible)]).collect();
        let episodes = (0..random.u8(2..=8)).map(|_| {
            let kind = kinds[random.usize(..kinds.len())];
            let begins = STORM.mul_f32(random.f32());
            // Around the realm's own deadlines: a death at 3 s, a lease at 5, a call at 10, silence at 20.
            let longest = pick(random, [2.0, 8.0, 8.0, 14.0, 26.0]);
            let ends = begins + Duration::from_secs_f32(longest * (0.4 + 0.6 * random.f32()));
            Episode { kind, fault: Fault::draw(kind, topology, random), begins, ends }
        });
        let mut coming: Vec<_> = episodes.collect();
        coming.sort_by_key(|episode| std::cmp::Reverse(episode.begins));
        let [latency, jitter] = [(); 2].map(|()| Duration::from_millis(pick(random, [0, 0, 10, 40])));
        let calm = BusWeather { latency, jitter, bounces: random.bool(), ..BusWeather::default() };
        let mut line = Conditions::default();
        line.latency = Duration::from_millis(pick(random, [0, 0, 120]));
        let faults = Vec::from_iter(topology.is_skewed.then_some("clock_skew"));
        Self { coming, active: Vec::new(), stopping: Vec::new(), calm, calm_line: line, line, faults }
    }

    pub(super) fn is_over(&self) -> bool {
        self.coming.is_empty() && self.active.is_empty() && self.stopping.is_empty()
    }

    /// Whether every process has always been able to hear every other.
    pub(super) fn has_been_gentle(&self) -> bool {
        self.faults.iter().all(|kind| KINDS[..GENTLE_KINDS].contains(kind) || *kind == "clock_skew")
    }

    /// Begins and ends the faults that are due, and starts the machines that may run.
    pub(super) fn blow(
        &mut self,
        fixture: &Fixture,
        topology: &mut Topology,
        rig: &mut Rig,
        journal: &Journal,
    ) -> anyhow::Result<()> {
        let (now, mut changed) = (rig.elapsed(), rig.elapsed().is_zero());
        for Episode { fault, .. } in Vec::from_iter(self.active.extract_if(.., |episode| episode.ends <= now))
        {
            changed = true;
            match fault {
                Fault::Drain(machine) => self.stop(topology.machines[machine].process, rig),
                Fault::Crash(_) => {}
                _ => journal.note("fault", format_args!("no longer: {}", fault.describe(topology))),
            }
        }
        while let Some(episode) = self.coming.pop_if(|episode| episode.begins <= now) {
            changed = true;
            self.faults.push(episode.kind);
            journal.note("fault", episode.fault.describe(topology));
            match episode.fault {
                Fault::Stop(machine) => {
                    self.stop(topology.machines[machine].process, rig);
                    continue;
                }
                Fault::Crash(machine) => rig.kill(topology.machines[machine].process),
                Fault::Drain(machine) => rig.drain(&topology.machines[machine].name()),
                _ => {}
            }
            self.active.push(episode);
        }
        self.stopping.retain(|&process| rig.is_alive(process));
        for machine in 0..topology.machines.len() {
            let is_down = |episode: &Episode| matches!(episode.fault, Fault::Crash(it) if it == machine);
            if !rig.is_alive(topology.machines[machine].process) && !self.active.iter().any(is_down) {
                changed = true;
                topology.start(machine, fixture, rig)?;
                journal.note("fault", format_args!("{} starts", topology.machines[machine].name()));
            }
        }
        if changed {
            self.apply(topology, rig);
        }
        Ok(())
    }

    fn stop(&mut self, process: usize, rig: &mut Rig) {
        rig.stop(process);
        self.stopping.push(process);
    }

    fn apply(&mut self, topology: &Topology, rig: &mut Rig) {
        let (mut bus, mut store, count) =
            (self.calm.clone(), StoreWeather::default(), topology.machines.len());
        let (mut paused, mut cut_off) = (BTreeSet::new(), BTreeSet::new());
        let process = |machine: usize| topology.machines[machine].process;
        let pairs = || (0..count).flat_map(|from| (0..count).map(move |to| (from, to)));
        self.line = self.calm_line;
        for Episode { fault, .. } in &self.active {
            let mut cut = |is_cut: &dyn Fn(&usize, &usize) -> bool| {
                let cuts = pairs().filter(|(from, to)| is_cut(from, to));
                bus.cuts.extend(cuts.map(|(from, to)| (process(from), process(to))));
            };
            match *fault {
                Fault::Partition { ref side, one_way } => {
                    cut(&|from, to| {
                        side.contains(from) != side.contains(to) && !(one_way && side.contains(to))
                    });
                }
                Fault::BusOutage(ref side) => {
                    cut(&|from, to| side.contains(from) || side.contains(to));
                    cut_off.extend(side.iter().copied());
                }
                Fault::Delay(most) => bus.jitter = bus.jitter.max(most),
                Fault::Loss(share) => bus.loss = bus.loss.max(share),
                Fault::Duplication(share) => bus.duplication = bus.duplication.max(share),
                Fault::Pause(machine) => _ = paused.insert(machine),
                Fault::StoreOutage => store.down = true,
                Fault::StoreFailure(share) => store.failing = store.failing.max(share),
                Fault::StoreDoubt(share) => store.doubtful = store.doubtful.max(share),
                Fault::BadLine(share) => {
                    (self.line.loss, self.line.duplication) = (share, share);
                    self.line.jitter = Duration::from_secs_f32(share);
                }
                Fault::Crash(_) | Fault::Stop(_) | Fault::Drain(_) => {}
            }
        }
        rig.set_weather(bus, store);
        for machine in 0..count {
            rig.pause(process(machine), paused.contains(&machine));
            rig.set_connected(process(machine), !cut_off.contains(&machine));
        }
    }
}
