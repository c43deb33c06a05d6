//! The shape of one run's realm: its processes, their clocks and their settings.

use std::time::Duration;

use fastrand::Rng;
use throng_faults::rig::{Journal, Rig};
use throng_realm::Role;

use super::fixture::Fixture;

/// A role with a bus is one part of a cluster. The address is never used.
pub(super) const BUS: &str = "nats://simulated";
/// The services that a seed places, and those that a simulation has no use for.
pub(super) const STOCK: [&str; 7] = ["store", "account", "balancer", "party", "host", "gateway", "console"];

/// A machine, whose process is started again whenever it ends.
pub(super) struct Machine {
    label: String,
    pub(super) services: &'static [&'static str],
    skew: Duration,
    starts: u32,
    /// Its latest.
    pub(super) process: usize,
}

impl Machine {
    pub(super) fn name(&self) -> String {
        if self.starts > 1 { format!("{}-{}", self.label, self.starts) } else { self.label.clone() }
    }
}

pub(super) struct Topology {
    pub(super) machines: Vec<Machine>,
    pub(super) is_alone: bool,
    pub(super) is_skewed: bool,
    pub(super) is_split: bool,
    pub(super) players: usize,
    pub(super) capacity: Option<usize>,
    pub(super) channel_limit: usize,
    settings: Vec<(&'static str, usize)>,
}

pub(super) fn pick<T: Copy, const N: usize>(random: &mut Rng, choices: [T; N]) -> T {
    choices[random.usize(..N)]
}

impl Topology {
    pub(super) fn draw(random: &mut Rng, may_split: bool) -> Self {
        let (everything, is_split) = (&STOCK[..6], may_split && random.u8(..3) == 0);
        let hosts = if is_split { 2..=4 } else { 1..=3 };
        let roles: Vec<(&str, &'static [&str], usize)> = match random.u8(..8) {
            0 => vec![("local", everything, 1)],
            1 | 2 => vec![("whole", everything, random.usize(2..=3))],
            shape => vec![
                ("store", &["store"], random.usize(1..=2)),
                ("hub", &["balancer", "party"], random.usize(1..=2)),
                ("front", &["account", "gateway"], random.usize(1..=2)),
                // Without a gateway of its own, a host's frames cross the bus.
                ("host", if shape < 5 { &["host"] } else { &["host", "gateway"] }, random.usize(hosts)),
            ],
        };
        let is_alone = roles[0].0 == "local";
        let skew_ms = if is_alone { 0 } else { pick(random, [0, 0, 8000, 3_600_000]) };
        let machines = roles
            .into_iter()
            .flat_map(|(role, services, count)| (0..count).map(move |it| (role, it, services)));
        let machines = machines.map(|(role, number, services)| Machine {
            label: format!("{role}{number}"),
            services,
            skew: Duration::from_millis(random.u64(0..=skew_ms) / 10 * 10),
            starts: 0,
            process: 0,
        });
        let machines = machines.collect();
        let players = random.usize(3..=6);
        let capacity = (random.u8(..4) == 0).then(|| random.usize(2..players));
        let channel_limit = if is_split { 8 } else { pick(random, [2, 3, 8]) };
        let mut settings = vec![
            ("balancer.max_players_per_instance", channel_limit),
            ("balancer.retire_seconds", pick(random, [1, 5, 30])),
            ("balancer.retire_private_seconds", pick(random, [1, 30])),
            ("host.save_seconds", pick(random, [1, 4])),
            ("host.grace_seconds", pick(random, [0, 5, 30])),
            ("host.drain_seconds", pick(random, [0, 10])),
            ("store.cache_megabytes", pick(random, [0, 1])),
        ];
        settings.extend(capacity.map(|capacity| ("balancer.capacity", capacity)));
        Self {
            machines,
            is_alone,
            is_skewed: skew_ms > 0,
            is_split,
            players,
            capacity,
            channel_limit,
            settings,
        }
    }

    pub(super) fn describe(&self, journal: &Journal) {
        for Machine { label, services, skew, .. } in &self.machines {
            journal.note(
                "realm",
                format_args!("{label} runs {}, with its clock {skew:?} ahead", services.join(", ")),
            );
        }
        self.is_split.then(|| journal.note("realm", "the starting map is seamless"));
        let settings = self.settings.iter().map(|(key, value)| format!("{key}={value}"));
        journal
            .note("realm", format_args!("{} players; {}", self.players, Vec::from_iter(settings).join(" ")));
    }

    pub(super) fn start(&mut self, machine: usize, fixture: &Fixture, rig: &mut Rig) -> anyhow::Result<()> {
        let machine = &mut self.machines[machine];
        machine.starts += 1;
        let known = machine.services.iter().filter(|&&kind| fixture.services.kinds().any(|it| it == kind));
        let mut services: toml::Table = known.map(|&kind| (kind.into(), toml::Table::new().into())).collect();
        if machine.services.contains(&"balancer") {
            services.extend(fixture.own_services.clone());
        }
        let text = format!("version = 1\nservices = {}", toml::Value::Table(services));
        let mut role = Role::parse(&machine.name(), text.as_bytes())?;
        role.set("the simulator", "account.guests", "true");
        if !self.is_alone {
            role.set("the simulator", "bus.url", BUS);
        }
        self.settings.iter().for_each(|(key, value)| role.set("the simulator", key, &value.to_string()));
        machine.process = rig.start(fixture.services, &role, machine.skew)?;
        Ok(())
    }
}
