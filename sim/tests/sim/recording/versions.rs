//! A brawl recorded under each version of the stock rules. Each file begins in mid-run, with casts,
//! missiles, buffs, summons and mail under way. Once a version is released, its file must stay as it is.

use throng_schema::{EntityId, encode, movement::Move};
use throng_sim::{
    Assets, Game, Input, Join, Notice, Output, Plugins, Sim,
    recording::{Detail, Playback, RULES_VERSION, Recorder, Recording, WhatIf},
    rules::{Cast, Movement},
};

use super::{played, read};

const FIGHTERS: u64 = 8;
const TICKS: u64 = 400;
const SPELLS: [&str; 8] = ["jab", "dart", "bolt", "ray", "singe", "salve", "ward", "hop"];
/// A floor, and a ramp up from one of its edges.
const PIT: &str =
    "v -12 0 -12\nv -12 0 12\nv 12 0 12\nv 12 0 -12\nv 18 2 12\nv 18 2 -12\nf 1 2 3 4\nf 4 3 5 6\n";
const SCRIPT: &str =
    r#"fn on_think() { this.remember("thoughts", this.recall("thoughts") + 1); this.heal_self(1); }"#;
const CONTENT: &str = r#"
    realm.default = { starting_map = "pit", avatar = "fighter" }
    rules.default = { global_cooldown = 0.25, levels = [30, 60] }
    map.pit = { mesh = "maps/pit.obj", entry = [0, 0, 0], entry_radius = 6, interaction_range = 20, cell_size = 25 }
    school.fire = { armoured = true }
    faction.people = {}
    faction.beasts = {}

    [avatar.fighter]
    faction = "people"
    health = 300
    mana = 200
    speed = 4
    respawn = 1
    stats = { power = 3.5, armour = 35, critical = 20, haste = 7, regeneration = 0.7, mana_regeneration = 5.5 }
    per_level = { health = 15 }
    spells = ["jab", "dart", "bolt", "ray", "singe", "salve", "ward", "hop"]

    [spell]
    jab = { range = 15, ignores_global_cooldown = true, damage = { school = "fire", min = 1, max = 3, power = 30, threat = 150 } }
    dart = { range = 15, missile_speed = 6, damage = { school = "fire", min = 2, max = 5 }, effects = [{ threat = 2 }, { heal = { min = 1, max = 1 } }] }
    bolt = { range = 15, cast_time = 0.45, cost = 3, damage = { school = "fire", min = 5, max = 9, power = 75 }, effects = [{ knock_back = 1 }] }
    ray = { range = 15, channel = { duration = 0.75, period = 0.25 }, cooldown = 2.25, damage = { school = "fire", min = 1, max = 1 } }
    singe = { range = 15, effects = [{ buff = "singed" }] }
    salve = { target = "self", ignores_global_cooldown = true, heal = { min = 1, max = 2, power = 10 } }
    ward = { target = "self", cooldown = 1.75, effects = [{ buff = "warded" }] }
    hop = { target = "self", effects = [{ blink = 2 }] }
    maul = { range = 2, cooldown = 0.35, damage = { school = "fire", min = 8, max = 14 } }
    call = { range = 15, cooldown = 4, effects = [{ summon = { mob = "imp", count = 1 } }] }

    [buff.singed]
    harmful = true
    duration = 1.5
    period = 0.75
    per_source = true
    effects = [{ damage = { school = "fire", min = 1, max = 1 } }]
    [buff.warded]
    duration = 1.25
    percent = { health = 10 }
    shield = { amount = 9, power = 50 }
    procs = [{ on = "struck", cooldown = 0.25, effects = [{ damage = { school = "fire", min = 1, max = 1 } }] }]

    [mob.imp]
    faction = "beasts"
    health = 40
    speed = 5
    stroll_speed = 1
    wander_radius = 3
    notice_radius = 5
    spells = ["maul"]
    gold = 3
    experience = 20
    corpse = 1
    [mob.ogre]
    extends = "imp"
    health = 9000
    resistances = { fire = 10 }
    spells = ["call", "maul"]
    script = "ogre"

    [spawn]
    ogre = { map = "pit", mob = "ogre", at = [14, 0.7, 0] }
    imps = { map = "pit", mob = "imp", at = [0, 0, 0], radius = 8, count = 3, respawn = 1.25 }
"#;

struct Brawl {
    sim: Sim,
    fighters: Vec<EntityId>,
    /// For the next tick.
    inputs: Vec<Input>,
    rng: fastrand::Rng,
}

impl Brawl {
    fn new() -> Self {
        let files = [("content/pit.toml", CONTENT), ("maps/pit.obj", PIT), ("scripts/ogre.rhai", SCRIPT)];
        let assets = Assets::from_files(files.map(|(path, text)| (path.to_owned(), text.to_owned())));
        let game = Game::load(Plugins::stock(), assets).unwrap_or_else(|error| panic!("{error}"));
        let (sim, rng) = (Sim::new(&game, "pit", 5).unwrap(), fastrand::Rng::with_seed(5));
        Self { sim, fighters: Vec::new(), inputs: Vec::new(), rng }
    }

    fn tick(&mut self) -> (Vec<Input>, Output) {
        let (mut inputs, now) = (std::mem::take(&mut self.inputs), self.sim.now());
        if now.is_multiple_of(20) && now / 20 < FIGHTERS {
            inputs.push(Input::Join(Box::new(Join::new(now, &format!("Fighter{now}")))));
        }
        let [cast, step] = ["cast", "move"].map(|name| self.sim.game().schema().command(name).unwrap());
        for &avatar in &self.fighters {
            let spell = self.rng.choice(SPELLS).unwrap().into();
            let payload = encode(&Cast { spell, target: self.rng.choice(self.sim.entities()) });
            inputs.push(Input::Command { avatar, command: cast, payload });
            if let Some(movement) = self.sim.get::<Movement>(avatar).filter(|_| self.rng.u8(..) < 20) {
                let (seq, epoch, heading) = (now as u16, movement.footing().epoch, self.rng.u16(..));
                let payload = encode(&Move { seq, epoch, heading, pace: 255 });
                inputs.push(Input::Command { avatar, command: step, payload });
            }
        }
        let output = self.sim.tick(&inputs);
        for notice in &output.notices {
            match notice {
                Notice::Joined { avatar, .. } => self.fighters.push(*avatar),
                Notice::Relay(relay) => self.inputs.push(Input::Relay(relay.clone())),
                Notice::Fault { .. } => panic!("{notice:?}"),
                _ => {}
            }
        }
        (inputs, output)
    }

    /// From a tick at whose end damage, healing and threat are in the mail, and a fighter is in a teleport.
    fn record(mut self) -> Vec<u8> {
        let is_busy = |sim: &Sim, output: &Output| {
            let cast = sim.game().schema().event("cast").unwrap();
            let went_off = |spell| {
                output.frames.events().iter().any(|it| (it.kind, &it.payload) == (cast, &encode(spell)))
            };
            sim.now() > 100 && [&"jab", &"salve", &"singe"].into_iter().all(went_off)
        };
        loop {
            let output = self.tick().1;
            if is_busy(&self.sim, &output) && self.fighters.iter().any(|&id| self.sim.pose(id).is_none()) {
                break;
            }
            assert!(self.sim.now() < 50_000, "the brawl is too quiet");
        }
        let mut recorder = Recorder::start(Vec::new(), &mut self.sim, Detail::Light).unwrap();
        self.inputs.push(Input::Join(Box::new(Join::new(u64::MAX, "Latecomer"))));
        for _ in 0..TICKS {
            let (inputs, output) = self.tick();
            recorder.record(&mut self.sim, &inputs, &output).unwrap();
        }
        recorder.finish(&mut self.sim).unwrap()
    }
}

/// This build's own is written if it is missing.
fn brawl(version: u32) -> Recording {
    let path = format!("{}/tests/sim/recording/rules-{version}.replay", env!("CARGO_MANIFEST_DIR"));
    if version == RULES_VERSION && !std::fs::exists(&path).unwrap() {
        std::fs::write(&path, Brawl::new().record()).unwrap();
        panic!("{path} was missing, and has been written: commit it");
    }
    let recording = read(&std::fs::read(path).unwrap());
    assert_eq!((recording.rules_version(), recording.last() - recording.first()), (version, TICKS));
    recording
}

#[test]
fn the_rules_give_the_hashes_that_are_recorded_for_their_version() {
    let recording = brawl(RULES_VERSION);
    for nodes in [1, 4] {
        let mut playback = played(&recording, Plugins::stock(), nodes);
        let advice = "the rules have changed: raise RULES_VERSION, or delete its file if it is not released";
        assert_eq!((playback.caveat(), playback.divergence()), (None, None), "{advice}");
        assert_eq!(Some((playback.now(), playback.hash())), recording.checkpoints().next_back());
    }
}

#[test]
fn a_recording_that_began_in_mid_fight_under_earlier_rules_plays_whole_and_says_so() {
    for version in 1..RULES_VERSION {
        let recording = brawl(version);
        let mut playback = Playback::new(&recording, Plugins::stock(), 4).unwrap();
        let caveat =
            format!("it was recorded with rules version {version}, and this build has {RULES_VERSION}");
        assert_eq!(playback.caveat(), Some(caveat));
        // A letter or a component that did not read back would be a fault, and a lost teleport a player less.
        let mut players = std::collections::BTreeSet::new();
        while let Some(output) = playback.step().unwrap() {
            assert!(
                !output.notices.iter().any(|it| matches!(it, Notice::Fault { .. })),
                "{:?}",
                output.notices
            );
            players.extend(playback.players());
        }
        assert_eq!((playback.now(), players.len() as u64), (recording.last(), FIGHTERS + 1));
        let field = playback.divergence().and_then(|it| it.field.as_deref());
        assert!(!matches!(field, Some("event.cast_refused" | "event.stats")), "only its form has changed");

        let harder = |mut assets: Assets| {
            assets.set("spell.maul.damage.max=90");
            assets
        };
        let mut what_if = WhatIf::new(&recording, Plugins::stock(), harder).unwrap();
        while what_if.step().unwrap().is_some() {}
        let [same, changed] = what_if.runs().map(|run| (run.now(), run.hash()));
        assert!(same == (recording.last(), playback.hash()) && changed.0 == same.0 && changed.1 != same.1);
    }
}
