//! One recorded run, replayed in every way that must not matter.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use serde::{Deserialize, Serialize};
use throng_schema::{Cell, Change, EntityId, Frames, Payload, Pose, decode, encode};
use throng_sim::{
    Enlist, Game, Input, Key, Notice, Output, Plugins, Registry, Sim, Snapshot, SnapshotError, Stopwatch,
    Workers,
    rules::{AvatarDef, Damage, Health, Identity, Purse},
};

use crate::host::{Host, game};

const TICKS: usize = 450;

/// Small cells, so that fights cross borders and corners all the time.
pub(crate) const ARENA: &str = r#"
    [map.arena]
    extends = "meadow"
    interaction_range = 25
    cell_size = 29.5
    entry_radius = 45
    [mob.cur]
    extends = "dog"
    health = 25
    wander_radius = 12
    corpse = 1
    [avatar.frail]
    extends = "rival"
    health = 25
    respawn = 0.5
    [spawn.a]
    map = "arena"
    mob = "cur"
    at = [8, 0, 8]
    radius = 25
    count = 25
    respawn = 1
    [spawn.b]
    extends = "a"
    at = [-22, 0, -20]
    [spawn.c]
    extends = "a"
    at = [45, 0, 0]
    count = 10
    [spawn.arena_wolves]
    extends = "a"
    mob = "wolf"
    count = 4
    [spawn.arena_bandits]
    extends = "arena_wolves"
    mob = "bandit"
    route = "arena"
    [route.arena]
    map = "arena"
    points = [[15, 0, 15], [0, 0, 0]]
    [spawn.arena_boars]
    extends = "arena_wolves"
    mob = "boar"
    [mob.lichling]
    extends = "lich"
    health = 300
    [spawn.lichling]
    extends = "arena_wolves"
    mob = "lichling"
    count = 2
    [spawn.herbs]
    map = "arena"
    object = "sunleaf"
    radius = 25
    count = 30
    [avatar.witch]
    extends = "mage"
    faction = "rivals"
"#;

const CLASSES: [&str; 7] = ["adventurer", "frail", "frail", "warrior", "mage", "priest", "witch"];

/// Entities that have already changed themselves and sent mail go on to panic, or to fail.
fn chaos(registry: &mut Registry) {
    registry.rule::<Option<&mut Health>>("chaos", |turn, health| {
        let roll = turn.dice("chaos").roll(0..=1500);
        if roll > 1 {
            return Ok(());
        }
        health.into_iter().for_each(|mut health| health.set(1));
        for other in turn.within(25.0) {
            turn.send(other.id(), &Damage::new(turn.id(), Key::new("fire"), 1000));
        }
        assert!(roll == 0, "an injected panic");
        Err("an injected error".into())
    });
}

pub(crate) fn wild() -> Plugins {
    Plugins::stock().with(chaos)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Tick {
    pub(crate) inputs: Vec<Input>,
    hash: u64,
    notices: Vec<Notice>,
    frames: Frames,
}

pub(crate) struct Recording {
    pub(crate) game: Game,
    pub(crate) bytes: Payload,
}

fn record(plugins: Plugins) -> (Recording, Host) {
    let mut host = Host::on(game(plugins, ARENA), "arena", 77);
    let (mut rng, mut ticks, mut saves) = (fastrand::Rng::with_seed(9), Vec::new(), Vec::<Vec<u8>>::new());
    let mut headings = BTreeMap::new();
    for _ in 0..TICKS {
        let avatars =
            Vec::from_iter(host.sim.entities().into_iter().filter(|&id| host.sim.get::<Purse>(id).is_some()));
        let everyone = host.sim.entities();
        for _ in avatars.len()..40 {
            let (saved, class) = (saves.pop(), rng.choice(CLASSES).map(String::from));
            let holdings = vec![("item.healing_potion".into(), 9), ("item.iron_sword".into(), 1)];
            host.ask_to_join(|join| (join.saved, join.avatar, join.holdings) = (saved, class, holdings));
        }
        for &avatar in &avatars {
            let heading = headings.entry(avatar).or_insert_with(|| rng.u16(..));
            *heading = heading.wrapping_add_signed(rng.i16(-900..900));
            (0..rng.u8(..3)).for_each(|_| host.step_in(avatar, rng.u8(..8) / 6, *heading, 255));
            let here = host.position(avatar);
            let near = everyone.iter().filter(|&&id| host.position(id).distance(here) < 20.0);
            let target = rng.choice(near.copied().collect::<Vec<_>>());
            let (content, class) =
                (host.game.content(), host.sim.get::<Identity>(avatar).unwrap().key::<AvatarDef>());
            let spell = content
                .name(*rng.choice(content.get(class.unwrap()).unwrap().spells()).unwrap())
                .unwrap()
                .to_owned();
            let at_hand =
                everyone.iter().filter(|&&id| id != avatar && host.position(id).distance(here) < 5.0);
            let thing = rng.choice(Vec::from_iter(at_hand.copied())).unwrap_or(avatar);
            match rng.u16(..600) {
                0 => host.inputs.push(Input::Leave { avatar }),
                1..=3 => host.inputs.push(Input::Save { avatar }),
                4..=150 => host.cast(avatar, &spell, target),
                151..=200 => host.command(avatar, "loot", &thing),
                201..=203 => host.command(avatar, "drop", &("healing_potion", 1u32)),
                204 => host.command(avatar, "use_item", &"healing_potion"),
                205 => host.command(avatar, "equip", &"iron_sword"),
                206..=208 => host.tell(avatar, &Enlist { party: Some(rng.u64(..3)) }),
                _ => {}
            }
        }
        if (300..360).contains(&ticks.len()) {
            host.inputs.push(Input::Overloaded);
        }
        let before = host.notices.len();
        let inputs = host.tick();
        let notices = host.notices[before..].to_vec();
        saves.extend(notices.iter().filter_map(|notice| match notice {
            Notice::Saved { saved, left: true, .. } => Some(saved.clone()),
            _ => None,
        }));
        ticks.push(Tick { inputs, hash: host.sim.hash(), notices, frames: host.frames.clone() });
    }
    (Recording { game: host.game.clone(), bytes: encode(&ticks) }, host)
}

pub(crate) static RECORDINGS: LazyLock<[Recording; 2]> = LazyLock::new(|| {
    let ((calm, calm_host), (wild, wild_host)) = (record(Plugins::stock()), record(wild()));
    // A run in which nothing happens would replay well too.
    assert_eq!(calm_host.faults(), []);
    for host in [&calm_host, &wild_host] {
        let (deaths, paid) =
            (host.seen::<()>("died").len(), host.ledger.keys().filter(|it| it.1 == "gold").count());
        assert!(deaths > 30 && paid > 5, "{deaths} deaths, {paid} paid");
        for event in ["looted", "said", "healed", "interrupted"] {
            let kind = host.game.schema().event(event).unwrap();
            assert!(host.events.iter().any(|event| event.kind == kind), "{event}");
        }
        assert!(host.notices.iter().filter(|notice| matches!(notice, Notice::Relay(_))).count() > 20);
    }
    for cause in ["an injected panic", "an injected error"] {
        assert!(wild_host.faults().iter().filter(|fault| fault.2 == cause).count() > 5);
    }
    [calm, wild]
});

/// What frames say, in an order of our own.
fn told(frames: &Frames) -> Vec<String> {
    let entries = frames.entries().map(|entry| {
        format!(
            "{:?} {:?}",
            (entry.id, entry.cell, entry.change, entry.pose),
            entry.fields.collect::<Vec<_>>()
        )
    });
    let mut all: Vec<_> = entries.chain(frames.events().iter().map(|event| format!("{event:?}"))).collect();
    all.sort();
    all
}

impl Recording {
    pub(crate) fn start(&self) -> Sim {
        Sim::new(&self.game, "arena", 77).unwrap()
    }

    fn replay(&self, mut step: impl FnMut(&[Input]) -> (Output, u64)) {
        for (index, tick) in decode::<Vec<Tick>>(&self.bytes).unwrap().iter().enumerate() {
            let (output, hash) = step(&tick.inputs);
            assert_eq!(output.notices, tick.notices, "at tick {}", index + 1);
            assert_eq!(told(&output.frames), told(&tick.frames), "at tick {}", index + 1);
            assert_eq!(hash, tick.hash, "at tick {}", index + 1);
        }
    }
}

#[test]
fn a_replay_gives_the_same_hash_on_every_tick() {
    for recording in &*RECORDINGS {
        let mut sim = recording.start();
        recording.replay(|inputs| (sim.tick(inputs), sim.hash()));
    }
}

#[test]
fn so_does_one_on_any_number_of_threads_and_its_frames_keep_their_order() {
    for recording in &*RECORDINGS {
        for (threads, batch) in [(1, 1), (2, 1), (7, 1), (7, 2)] {
            let (mut sim, mut alone, readings) = (recording.start(), recording.start(), AtomicU64::new(0));
            sim.set_workers(&Workers::new(threads).with_batch(batch));
            sim.set_stopwatch(
                &(Arc::new(move || Duration::from_nanos(readings.fetch_add(1, Relaxed))) as Stopwatch),
            );
            recording.replay(|inputs| {
                let output = sim.tick(inputs);
                assert!(output.frames == alone.tick(inputs).frames, "at tick {}", sim.now());
                (output, sim.hash())
            });
            assert_eq!(sim.take_profile().shared.is_zero(), threads == 1, "it was not shared out");
        }
    }
}

#[test]
fn so_does_one_with_shuffled_ecs_insertion() {
    for recording in &*RECORDINGS {
        let mut sim = recording.start();
        recording.replay(|inputs| {
            if sim.now() % 20 == 0 {
                let shuffled = sim.snapshot().shuffled(sim.now());
                assert!(sim.now() == 0 || shuffled != sim.snapshot());
                sim = Sim::restore(&recording.game, &shuffled).unwrap();
            }
            (sim.tick(inputs), sim.hash())
        });
    }
}

#[test]
fn so_does_one_restored_from_a_snapshot_on_every_tick() {
    for recording in &*RECORDINGS {
        let mut sim = recording.start();
        recording.replay(|inputs| {
            let bytes = sim.snapshot().to_bytes();
            sim = Sim::restore(&recording.game, &Snapshot::from_bytes(&bytes).unwrap()).unwrap();
            assert_eq!(sim.snapshot().to_bytes(), bytes);
            (sim.tick(inputs), sim.hash())
        });
    }
}

#[test]
fn so_does_one_split_at_random_over_four_nodes() {
    for (recording, seed) in RECORDINGS.iter().flat_map(|recording| (0..4).map(move |seed| (recording, seed)))
    {
        let mut rng = fastrand::Rng::with_seed(seed);
        // Scattered cells make the most borders; quarters leave most of the map unknown to each node.
        let corner = Cell { x: rng.u16(2..4), z: rng.u16(2..4) };
        let owner = |cell: Cell| match seed % 2 {
            0 => rng.usize(..4),
            _ => usize::from(cell.x < corner.x) * 2 + usize::from(cell.z < corner.z),
        };
        let mut split = Sim::split(&recording.game, &recording.start().snapshot(), owner).unwrap();
        recording.replay(|inputs| (split.tick(inputs), split.hash()));
        assert!(split.migrations() > 50, "{}", split.migrations());
    }
}

#[test]
fn a_map_can_be_split_in_the_middle_of_a_run() {
    let recording = &RECORDINGS[1];
    let (mut sim, mut split) = (recording.start(), None);
    recording.replay(|inputs| {
        if sim.now() % 50 == 0 {
            let owner = |cell: Cell| usize::from(cell.x + cell.z) / 2 + sim.now() as usize / 50;
            split = Sim::split(&recording.game, &sim.snapshot(), owner).ok();
        }
        sim.tick(inputs);
        split.as_mut().map(|split| (split.tick(inputs), split.hash())).unwrap()
    });
}

#[test]
fn frames_add_up_to_the_keyframe() {
    type Told = BTreeMap<EntityId, (Cell, Pose, BTreeMap<u16, Vec<u8>>)>;
    fn absorb(world: &mut Told, frames: &Frames) {
        for entry in frames.entries() {
            match entry.change {
                Change::Arrived => assert!(world.insert(entry.id, Default::default()).is_none()),
                Change::Changed => assert_eq!(world[&entry.id].0, entry.cell),
                _ => {
                    world.remove(&entry.id);
                    continue;
                }
            }
            let known = world.get_mut(&entry.id).unwrap();
            (known.0, known.1) = (entry.cell, entry.pose);
            for (field, value) in entry.fields {
                let old = known.2.remove(&field.0);
                known.2.extend(value.map(|value| (field.0, value.to_vec())));
                assert_ne!(old.as_deref(), value, "a change that changes nothing");
            }
        }
    }
    let recording = &RECORDINGS[1];
    let (mut sim, mut world) = (recording.start(), Told::new());
    recording.replay(|inputs| {
        let (output, mut whole) = (sim.tick(inputs), Told::new());
        absorb(&mut world, &output.frames);
        absorb(&mut whole, &sim.keyframe());
        assert_eq!(world, whole);
        (output, sim.hash())
    });
}

#[test]
fn the_hash_notices_the_seed_a_step_a_queued_step_and_a_cast() {
    let game = game(Plugins::stock(), "");
    let hash = |seed, act: &dyn Fn(&mut Host, EntityId)| {
        let mut host = Host::on(game.clone(), "test", seed);
        let avatar = host.join([0.0; 3]);
        host.join_as("rival", [1.0, 0.0, 0.0]);
        act(&mut host, avatar);
        host.tick();

        host.sim.hash()
    };
    let mut hashes = vec![
        hash(1, &|_, _| ()),
        hash(2, &|_, _| ()),
        hash(1, &|host, avatar| host.step(avatar, 0)),
        hash(1, &|host, avatar| (0..2).for_each(|_| host.step(avatar, 0))),
        hash(1, &|host, avatar| host.cast(avatar, "blast", None)),
    ];
    assert_eq!(hashes[0], hash(1, &|_, _| ()));
    hashes.sort_unstable();
    hashes.dedup();
    assert_eq!(hashes.len(), 5);
}

#[test]
fn a_snapshot_that_is_damaged_newer_or_of_another_game_is_refused() {
    let recording = &RECORDINGS[0];
    let (snapshot, other) =
        (recording.start().snapshot(), game(Plugins::stock(), &ARENA.replace("corpse = 1", "corpse = 2")));
    assert_eq!(Sim::restore(&other, &snapshot).err(), Some(SnapshotError::OtherGame));
    let mut bytes = snapshot.to_bytes();
    assert!((0..bytes.len()).all(|end| Snapshot::from_bytes(&bytes[..end]) == Err(SnapshotError::Damaged)));
    bytes[40] ^= 1;
    assert_eq!(Snapshot::from_bytes(&bytes), Err(SnapshotError::Damaged));
    bytes[0] = 2;
    assert_eq!(Snapshot::from_bytes(&bytes), Err(SnapshotError::Version(2)));
}
