//! A small game that uses every kind of input, and none of the stock rules, which change more often.

use std::collections::BTreeMap;

use bevy_ecs::component::Component;
use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_schema::{Audience, Delivery, EntityId, Pose, Tick, encode};
use throng_sim::{
    Assets, Definition, Game, Input, Join, Key, Notice, Output, Plugins, Registry, Settled, Sim,
    recording::{Detail, Recorder},
};

pub(super) const PLAYERS: u64 = 6;
const FLOOR: &str = "v -20 0 -20\nv -20 0 20\nv 20 0 20\nv 20 0 -20\nf 1 2 3 4\n";
const CONTENT: &str = r#"
    [realm.default]
    starting_map = "yard"
    avatar = "doll"
    [map.yard]
    mesh = "maps/yard.obj"
    interaction_range = 8
    cell_size = 12.5
    entry_radius = 15
    [stick.default]
    damage = 3
"#;

#[derive(Deserialize, JsonSchema)]
struct Stick {
    damage: u32,
}

impl Definition for Stick {
    const KIND: &'static str = "stick";
}

#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Doll {
    bruises: u32,
    /// No client sees this, and nothing follows from it.
    grudge: u32,
    coins: i64,
}

#[derive(Serialize, Deserialize)]
struct Blow(u32);

/// What a careless change to the rules might do to one entity in one tick.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bug {
    None,
    Bruise(Tick, EntityId),
    Grudge(Tick, EntityId),
}

pub(super) fn plugins(bug: Bug) -> Plugins {
    Plugins::default().with(move |registry| rules(registry, bug))
}

pub(super) fn rules(registry: &mut Registry, bug: Bug) {
    registry.content::<Stick>();
    registry.component::<Doll>("doll").field("bruises", Audience::Everyone, |doll| doll.bruises).field(
        "coins",
        Audience::Owner,
        |doll| doll.coins,
    );
    registry.message::<Blow>("blow");
    registry.command::<Vec3>("walk", Delivery::Stream);
    registry.command::<EntityId>("poke", Delivery::Stream);
    registry.event::<u32>("hurt", Audience::Everyone);
    registry.on_join(|_, avatar| Ok(avatar.with(Doll::default())));
    registry.on_command::<Vec3, ()>("walk", |turn, step, ()| {
        let position = (turn.pose().position + step).clamp(Vec3::splat(-19.0), Vec3::splat(19.0));
        let pose = Pose { position, facing: 0 };
        if step.length() < 1.0 {
            turn.set_pose(pose)
        } else {
            turn.teleport(pose)
        }
        Ok(())
    });
    registry.on_command::<EntityId, ()>("poke", |turn, target, ()| {
        let most = turn.map().content().get(Key::<Stick>::new("default")).ok_or("no stick")?.damage;
        let blow = Blow(most + turn.dice("blow").roll(0..=1));
        turn.send(target, &blow);
        Ok(())
    });
    registry.on_message::<Blow, &mut Doll>("blow", |turn, from, Blow(damage), mut doll| {
        if doll.bruises / 50 != (doll.bruises + damage) / 50 {
            turn.transact(vec![("coins".into(), 1)], "a consolation");
        }
        doll.bruises += damage;
        doll.grudge += 1;
        turn.emit(&damage, Some(from));
        Ok(())
    });
    registry.on_message::<Settled, &mut Doll>("settled", |_, _, settled, mut doll| {
        doll.coins = settled.outcome?[0].1;
        Ok(())
    });
    registry.rule::<&mut Doll>("bug", move |turn, mut doll| {
        doll.bruises += u32::from(bug == Bug::Bruise(turn.tick(), turn.id()));
        doll.grudge += u32::from(bug == Bug::Grudge(turn.tick(), turn.id()));
        Ok(())
    });
}

pub(super) fn assets(damage: u32) -> Assets {
    let content = CONTENT.replace("damage = 3", &format!("damage = {damage}"));
    Assets::from_files([("content/toy.toml".to_owned(), content), ("maps/yard.obj".to_owned(), FLOOR.into())])
}

/// Dolls that walk, leap and poke each other, and a store that answers three ticks late.
pub(super) struct Yard {
    pub(super) sim: Sim,
    pub(super) dolls: Vec<EntityId>,
    /// After each tick, beginning with tick 0.
    pub(super) hashes: Vec<u64>,
    rng: fastrand::Rng,
    due: BTreeMap<Tick, Vec<Input>>,
    coins: BTreeMap<EntityId, i64>,
}

impl Yard {
    pub(super) fn new() -> Self {
        let mut sim = Sim::new(&Game::load(plugins(Bug::None), assets(3)).unwrap(), "yard", 5).unwrap();
        let joins = (0..PLAYERS).map(|ticket| Input::Join(Box::new(Join::new(ticket, "Doll")))).collect();
        let (hashes, rng, due) = (vec![sim.hash()], fastrand::Rng::with_seed(1), [(1, joins)].into());
        Self { sim, dolls: Vec::new(), hashes, rng, due, coins: BTreeMap::new() }
    }

    pub(super) fn tick(&mut self) -> (Vec<Input>, Output) {
        let (now, game, rng) = (self.sim.now() + 1, self.sim.game(), &mut self.rng);
        let mut inputs = self.due.remove(&now).unwrap_or_default();
        let command = |avatar, name, payload| Input::Command {
            avatar,
            command: game.schema().command(name).unwrap(),
            payload,
        };
        for &avatar in &self.dolls {
            let reach = if rng.u8(..8) == 0 { 30.0 } else { 1.0 };
            inputs.push(command(
                avatar,
                "walk",
                encode(&(Vec3::new(rng.f32() - 0.5, 0.0, rng.f32() - 0.5) * reach)),
            ));
            inputs.extend(match rng.u8(..40) {
                0 => Some(Input::Save { avatar }),
                1 => Some(game.message(avatar, &Blow(1))),
                2..=8 => Some(command(avatar, "poke", encode(rng.choice(&self.dolls).unwrap()))),
                _ => None,
            });
        }
        if now % 100 == 0 {
            inputs.push(Input::Leave { avatar: self.dolls.pop().unwrap() });
            inputs.push(Input::Join(Box::new(Join::new(now, "Late"))));
        }
        let output = self.sim.tick(&inputs);
        for notice in &output.notices {
            match notice {
                Notice::Joined { avatar, .. } => self.dolls.push(*avatar),
                Notice::Relay(relay) => {
                    self.due.entry(now + 1).or_default().push(Input::Relay(relay.clone()))
                }
                Notice::Intent(intent) => {
                    let coins = self.coins.entry(intent.avatar).or_default();
                    *coins += 1;
                    let outcome = Ok(vec![("coins".into(), *coins)]);
                    self.due.entry(now + 3).or_default().push(Input::Ledger {
                        avatar: intent.avatar,
                        op: intent.op,
                        outcome,
                    });
                }
                Notice::Fault { cause, .. } => panic!("{cause}"),
                _ => {}
            }
        }
        self.hashes.push(self.sim.hash());
        (inputs, output)
    }

    pub(super) fn reload(&mut self, damage: u32) {
        self.sim.reload(&self.sim.game().reload(assets(damage)).unwrap()).unwrap();
    }

    /// The stick gets heavier before the tick `reload`.
    pub(super) fn record(&mut self, ticks: Tick, detail: Detail, reload: Option<Tick>) -> Vec<u8> {
        let mut recorder = Recorder::start(Vec::new(), &mut self.sim, detail).unwrap();
        for _ in 0..ticks {
            if reload == Some(self.sim.now() + 1) {
                self.reload(5);
                recorder.reloaded(&self.sim);
                *self.hashes.last_mut().unwrap() = self.sim.hash();
            }
            let (inputs, output) = self.tick();
            recorder.record(&mut self.sim, &inputs, &output).unwrap();
        }
        recorder.finish(&mut self.sim).unwrap()
    }
}
