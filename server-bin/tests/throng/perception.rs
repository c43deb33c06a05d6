//! A client gets no byte about what its player does not perceive: its packets are the same, whatever that one does.

use std::sync::Arc;

use glam::Vec3;
use throng_client::Replica;
use throng_net::replication::{DEFAULT_BUDGET, Mirror};
use throng_schema::{
    EntityId, encode,
    movement::{Maneuver, Move},
};
use throng_sim::{Assets, Game, Input, Join, Notice, Plugins, Sim, rules::Identity};

const CONTENT: &str = r#"
    faction.rivals = {}
    phase.dream = {}
    buff.hidden = { duration = 600, stealth = 4 }
    buff.unseen = { duration = 600, invisible = true }
    buff.none = { duration = 600 }
    hazard.mist = { duration = 1, area = { radius = 1, targets = 4 }, effects = [{ buff = "none" }] }
    mob.phantom = { extends = "dog", phase = "dream", faction = "undead", health = 9999, spells = ["bolt"] }
    spawn.phantom = { map = "plaza", mob = "phantom", at = [-15, 0, 15] }

    [avatar.spy]
    extends = "adventurer"
    faction = "rivals"
    health = 9999
    spells = ["hidden", "unseen", "none", "dream", "shot", "mist", "salve", "boast", "hound"]

    [spell]
    none = { target = "self", ignores_global_cooldown = true, effects = [{ buff = "none" }] }
    hidden = { extends = "none", effects = [{ buff = "hidden" }] }
    unseen = { extends = "none", effects = [{ buff = "unseen" }] }
    dream = { extends = "none", effects = [{ enter_phase = "dream" }] }
    salve = { extends = "none", effects = [{ heal = { min = 1, max = 1 } }] }
    boast = { extends = "none", effects = [{ say = "Here I am." }] }
    hound = { extends = "none", effects = [{ pet = "hermits_hound" }] }
    mist = { extends = "none", hazard = "mist" }
    bolt = { range = 20, missile_speed = 10, cooldown = 0.5, damage = { school = "fire", min = 1, max = 1 } }
    shot = { extends = "bolt", target = "direction", range = 6, ignores_global_cooldown = true }
"#;

struct World {
    sim: Sim,
    mirror: Mirror,
    inputs: Vec<Input>,
}

impl World {
    fn tick(&mut self) -> Vec<Notice> {
        let output = self.sim.tick(&std::mem::take(&mut self.inputs));
        self.mirror.apply(&output.frames).unwrap();
        assert!(!output.notices.iter().any(|it| matches!(it, Notice::Fault { .. })), "{:?}", output.notices);
        output.notices
    }

    fn join(&mut self, class: &str, at: [f32; 3]) -> EntityId {
        let mut join = Join::new(self.sim.now(), "Ada");
        (join.avatar, join.at) = (Some(class.into()), Some(at.into()));
        self.inputs.push(Input::Join(Box::new(join)));
        let joined = |notice| if let Notice::Joined { avatar, .. } = notice { Some(avatar) } else { None };
        self.tick().into_iter().find_map(joined).unwrap()
    }

    fn command(&mut self, avatar: EntityId, name: &str, value: &impl serde::Serialize) {
        let command = self.sim.game().schema().command(name).unwrap();
        self.inputs.push(Input::Command { avatar, command, payload: encode(value) });
    }
}

/// What a watcher is sent once a spy 20 m away has cast `cloak`, and the kinds that its replica ever held after that.
fn watch(game: &Game, cloak: &str, is_busy: bool) -> (Vec<Vec<u8>>, Vec<String>) {
    let sim = Sim::new(game, "plaza", 1).unwrap();
    let (schema, scene) = (Arc::clone(game.schema()), sim.scene().clone());
    let mirror = Mirror::new(schema.clone(), &scene, &sim.keyframe()).unwrap();
    let mut world = World { sim, mirror, inputs: Vec::new() };
    let (ada, spy) = (world.join("adventurer", [0.0; 3]), world.join("spy", [-15.0, 0.0, 12.0]));
    let (watcher, mut replica) =
        (world.mirror.watch(ada, 0).unwrap(), Replica::new(schema.clone(), &scene, 0));
    // A target is otherwise sent in every tick.
    world.command(ada, "select", &Some(spy));
    let (mut packets, mut kinds) = (Vec::new(), Vec::new());
    for tick in 0..200u16 {
        let step = Move { seq: tick, epoch: 0, heading: tick * 300, pace: 100 };
        match tick {
            10 => world.command(spy, "cast", &(cloak, None::<EntityId>)),
            30.. if is_busy && cloak != "dream" => {
                world.command(spy, "maneuver", &Maneuver { step, action: (tick % 4) as u8 });
                let spell = ["mist", "salve", "boast", "hound", "shot"][usize::from(tick) % 5];
                world.command(spy, "cast_at", &(spell, Vec3::new(-30.0, 0.0, 30.0), 0u32));
            }
            _ => {}
        }
        world.tick();
        let mut packet = Vec::new();
        if world.mirror.write(watcher, DEFAULT_BUDGET, &mut packet) {
            replica.receive(&packet).unwrap();
            world.mirror.acknowledge(watcher, replica.ack().unwrap());
        }
        if tick >= 30 {
            assert!(replica.events().iter().all(|event| event.other.is_none() || cloak == "none"));
            kinds.extend(
                replica.entities().filter_map(|it| it.get::<String>(schema.field("identity.kind").unwrap())),
            );
            packets.push(packet);
        }
    }
    let is_kind = |id, kind| world.sim.get::<Identity>(id).is_some_and(|it| it.kind() == kind);
    assert!(
        !is_busy || cloak == "dream" || world.sim.entities().into_iter().any(|id| is_kind(id, "hazard.mist"))
    );
    let is_hurt = world.sim.get::<throng_sim::rules::Health>(spy).unwrap().current() < 9999;
    assert_eq!(is_hurt, is_busy && cloak == "dream");
    kinds.sort();
    kinds.dedup();
    (packets, kinds)
}

#[test]
fn packets_are_the_same_whatever_a_hidden_one_does() {
    let mut assets = Assets::from_files(throng_assets::files());
    assets.insert("content/spy.toml", CONTENT);
    let game = Game::load(Plugins::stock(), assets).unwrap_or_else(|error| panic!("{error}"));
    for cloak in ["hidden", "unseen"] {
        let (idle, busy) = (watch(&game, cloak, false), watch(&game, cloak, true));
        assert_eq!(busy.1, ["avatar.adventurer", "portal.to_the_meadow"], "{cloak}");
        assert!(idle.0 == busy.0, "{cloak}");
    }
    let (idle, busy) = (watch(&game, "none", false), watch(&game, "none", true));
    assert!(
        idle.0 != busy.0
            && ["avatar.spy", "hazard.mist", "mob.hermits_hound", "spell.shot"]
                .iter()
                .all(|kind| busy.1.iter().any(|it| it == kind))
    );

    // A player who fights in a phase is seen to be hurt, but not by what.
    assert_eq!(watch(&game, "dream", true).1, ["avatar.adventurer", "avatar.spy", "portal.to_the_meadow"]);
}
