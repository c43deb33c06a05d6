//! One run: a storm, the healing, and the checks that watch all of it.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use fastrand::Rng;
use throng_bots::Circle;
use throng_faults::rig::{CONSERVATION, Detail, Journal, ONE_AVATAR, Rig, Violation};
use tracing::level_filters::LevelFilter;

use super::books::{self, Summary};
use super::exam::{CONVERGENCE, LIMITS};
use super::fixture::Fixture;
use super::players::{Player, World};
use super::storm::{STORM, Storm};
use super::topology::Topology;

pub(super) const PANIC: &str = "no panic";
/// How long after the last fault everyone must have been back and have left. A dead host's players
/// keep their slots for a minute, and the queue waits for those.
const HEALING: Duration = Duration::from_secs(180);
/// How long a healed realm may keep a stale copy of an avatar.
const STALE_COPY: Duration = Duration::from_secs(10);

pub(super) struct Outcome {
    pub(super) hash: u64,
    pub(super) violation: Option<Violation>,
    pub(super) elapsed: Duration,
    pub(super) faults: Vec<&'static str>,
    pub(super) activity: Vec<(&'static str, u64)>,
    pub(super) lines: Vec<String>,
    pub(super) books: Summary,
}

struct Run<'a> {
    fixture: &'a Fixture<'a>,
    journal: Journal,
    rig: Rig,
    topology: Topology,
    storm: Storm,
    players: Vec<Player>,
    circle: Circle,
    random: Rng,
    healed: Option<Duration>,
    /// The characters that have several avatars, and since when.
    doubles: BTreeMap<String, Duration>,
    /// The commits after which the invariants were last checked.
    checked: u64,
}

/// Takes the services' log into the journal.
struct Scribe(Journal);

impl std::io::Write for Scribe {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        // Each start would add a line for every pair of processes.
        let text = String::from_utf8_lossy(line);
        if !text.contains("found a process") {
            self.0.log(text.trim());
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// An error is a mistake in what was given. What the realm does wrong is a violation.
pub(super) fn run(fixture: &Fixture, seed: u64, detail: Detail) -> anyhow::Result<Outcome> {
    let journal = Journal::new(detail);
    let (scribe, level) =
        (journal.clone(), if detail > Detail::Nothing { LevelFilter::INFO } else { LevelFilter::OFF });
    let log = tracing_subscriber::fmt().without_time().with_target(false).with_max_level(level);
    let _log = tracing::subscriber::set_default(log.with_writer(move || Scribe(scribe.clone())).finish());

    // Neighbouring seeds of this generator begin alike.
    let mut random = Rng::with_seed(Rng::with_seed(seed).u64(..));
    let topology = Topology::draw(&mut random, fixture.split.is_some());
    let game = fixture.split.as_ref().filter(|_| topology.is_split).unwrap_or(&fixture.game);
    journal.note("realm", format_args!("seed {seed}"));
    topology.describe(&journal);
    let mut run = Run {
        fixture,
        rig: Rig::new(
            game.clone(),
            random.u64(..),
            journal.clone(),
            fixture.sabotage,
            fixture.services.all_tables(),
        )?,
        storm: Storm::draw(&topology, &mut random),
        players: (0..topology.players).map(|number| Player::new(number, &mut random)).collect(),
        circle: Circle::default(),
        healed: None,
        doubles: BTreeMap::new(),
        checked: 0,
        journal: journal.clone(),
        topology,
        random,
    };
    match catch_unwind(AssertUnwindSafe(|| run.play())) {
        Ok(played) => played?,
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            journal.violate(PANIC, cause.unwrap_or("a panic"));
        }
    }
    Ok(Outcome {
        hash: journal.hash(),
        violation: journal.violation(),
        elapsed: run.rig.elapsed(),
        activity: run.rig.tally(),
        faults: std::mem::take(&mut run.storm.faults),
        lines: journal.take_lines(),
        books: Summary::of(&run.rig.snapshot().0).map_err(anyhow::Error::msg)?,
    })
}

impl Run<'_> {
    fn play(&mut self) -> anyhow::Result<()> {
        for machine in 0..self.topology.machines.len() {
            self.topology.start(machine, self.fixture, &mut self.rig)?;
        }
        while self.journal.violation().is_none() {
            self.storm.blow(self.fixture, &mut self.topology, &mut self.rig, &self.journal)?;
            let now = self.rig.elapsed();
            if self.healed.is_none() && self.storm.is_over() && now >= STORM {
                self.healed = Some(now);
                self.journal.note("fault", "all is healed");
                self.check_books();
            }
            self.let_players_act();
            self.rig.advance(Duration::from_secs(1) / u32::from(self.fixture.tick_hz));
            self.check_limits();
            self.check_avatars();
            self.check_invariants();
            match self.healed.map(|healed| (self.unfinished(), now - healed > HEALING)) {
                Some((None, _)) => break,
                Some((Some(what), true)) => {
                    self.journal
                        .violate(CONVERGENCE, format_args!("{HEALING:?} after the last fault, {what}"));
                }
                _ => {}
            }
        }
        self.rig.balance_the_books();
        self.check_books();
        Ok(())
    }

    /// Too dear for every tick. The audit trail keeps what happened between two checks.
    fn check_books(&self) {
        books::check(self.fixture, &self.rig.snapshot().0)
            .unwrap_or_else(|cause| self.journal.violate(CONSERVATION, cause));
    }

    fn let_players_act(&mut self) {
        let Self { fixture, journal, rig, storm, players, circle, random, healed, .. } = self;
        let mut world =
            World { fixture, rig, journal, random, circle, line: storm.line, is_healed: healed.is_some() };
        for index in 0..players.len() {
            let other = players[(index + world.random.usize(1..players.len())) % players.len()].name.clone();
            players[index].act(&mut world, &other);
        }
    }

    fn check_invariants(&mut self) {
        let (database, commits) = self.rig.snapshot();
        if std::mem::replace(&mut self.checked, commits) != commits {
            for (name, check) in &self.fixture.invariants {
                check(&database).unwrap_or_else(|cause| self.journal.violate(name, cause));
            }
        }
    }

    fn check_limits(&self) {
        for it in self.rig.occupancies().filter(|it| it.residents > it.limit.min(self.topology.channel_limit))
        {
            self.journal
                .violate(LIMITS, format_args!("instance {} holds {} players", it.instance.0, it.residents));
        }
        // A balancer that has lost sight of an instance cannot count its players.
        if let Some(capacity) = self.topology.capacity.filter(|_| self.storm.has_been_gentle()) {
            let mut playing =
                Vec::from_iter(self.rig.avatars().filter(|it| it.is_connected).map(|it| it.name));
            playing.sort_unstable();
            playing.dedup();
            if playing.len() > capacity {
                self.journal
                    .violate(LIMITS, format_args!("{} play in a realm for {capacity}", playing.join(", ")));
            }
        }
        if self.rig.rule_faults() > 0 {
            self.journal.violate(PANIC, "a rule failed");
        }
        if self.rig.request_errors() > 0 {
            self.journal.violate(PANIC, "a request to the store failed by its own fault");
        }
    }

    /// A host that was cut off cannot know that its avatar has a successor. It must have an older epoch, and
    /// give way soon after the healing. The auditor sees to it that it writes nothing.
    fn check_avatars(&mut self) {
        let (now, mut avatars) = (self.rig.elapsed(), Vec::from_iter(self.rig.avatars()));
        avatars.sort_by_key(|avatar| (avatar.name, avatar.epoch));
        let former = std::mem::take(&mut self.doubles);
        for [one, other] in avatars.array_windows().filter(|[one, other]| one.name == other.name) {
            let since = former.get(one.name).copied().unwrap_or(now);
            self.doubles.insert(one.name.into(), since);
            let lingers = self.healed.is_some_and(|healed| now - since.max(healed) > STALE_COPY);
            if lingers || one.epoch.is_some() && one.epoch == other.epoch {
                let (name, one, other) = (one.name, one.instance.0, other.instance.0);
                self.journal
                    .violate(ONE_AVATAR, format_args!("instances {one} and {other} both have {name}"));
            }
        }
    }

    fn unfinished(&self) -> Option<String> {
        let player = self.players.iter().find_map(|it| Some(format!("{} {}", it.name, it.awaited.as_ref()?)));
        let occupied = || self.rig.occupancies().find(|it| it.residents > 0);
        player
            .or_else(|| Some(format!("instance {} has not let go of all who left", occupied()?.instance.0)))
            .or_else(|| (self.rig.waiting() > 0).then(|| "the queue is not empty".into()))
    }
}
