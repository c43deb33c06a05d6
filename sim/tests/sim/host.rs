//! A host for tests: it returns relays, keeps a ledger in memory, and remembers what came out.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Serialize, de::DeserializeOwned};
use throng_schema::{
    EntityId, Event, FieldId, Frames, decode, encode,
    movement::{FOOTING, Footing, MOVE, Move},
};
use throng_sim::{
    Assets, Game, Input, Join, Notice, Plugins, Sim,
    rules::{Cast, Health, Identity},
};

pub(crate) fn stock() -> Assets {
    Assets::from_files(throng_assets::files())
}

/// The stock game and more content. `map.test` is the meadow with nobody on it.
pub(crate) fn game(plugins: Plugins, content: &str) -> Game {
    let mut assets = stock();
    let fixtures = r#"
        [map.test]
        extends = "meadow"
        [avatar.rival]
        extends = "adventurer"
        faction = "rivals"
    "#;
    assets.insert("content/fixtures.toml", fixtures);
    assets.insert("content/test.toml", content);
    Game::load(plugins, assets).unwrap_or_else(|error| panic!("{error}"))
}

pub(crate) struct Host {
    pub(crate) game: Game,
    pub(crate) sim: Sim,
    /// For the next tick.
    pub(crate) inputs: Vec<Input>,
    pub(crate) frames: Frames,
    pub(crate) notices: Vec<Notice>,
    pub(crate) events: Vec<Event>,
    pub(crate) gold: BTreeMap<EntityId, i64>,
    seqs: BTreeMap<EntityId, u16>,
    tickets: u64,
}

impl Host {
    pub(crate) fn new(content: &str) -> Self {
        Self::on(game(Plugins::stock(), content), "test", 1)
    }

    pub(crate) fn on(game: Game, map: &str, seed: u64) -> Self {
        Self {
            sim: Sim::new(&game, map, seed).unwrap(),
            game,
            inputs: Vec::new(),
            frames: Frames::default(),
            notices: Vec::new(),
            events: Vec::new(),
            gold: BTreeMap::new(),
            seqs: BTreeMap::new(),
            tickets: 0,
        }
    }

    /// Runs a tick, and returns the inputs that it had.
    pub(crate) fn tick(&mut self) -> Vec<Input> {
        let inputs = std::mem::take(&mut self.inputs);
        let output = self.sim.tick(&inputs);
        for notice in &output.notices {
            match notice {
                Notice::Relay(relay) => self.inputs.push(Input::Relay(relay.clone())),
                Notice::Intent(intent) => {
                    let gold = self.gold.entry(intent.avatar).or_default();
                    *gold += intent.changes[0].1;
                    let outcome = Ok(vec![(intent.changes[0].0.clone(), *gold)]);
                    self.inputs.push(Input::Ledger { avatar: intent.avatar, op: intent.op, outcome });
                }
                _ => {}
            }
        }
        self.notices.extend(output.notices);
        self.events.extend_from_slice(output.frames.events());
        self.frames = output.frames;
        inputs
    }

    pub(crate) fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| drop(self.tick()));
    }

    /// Returns how many ticks it took.
    #[track_caller]
    pub(crate) fn until(&mut self, most: usize, mut done: impl FnMut(&mut Self) -> bool) -> usize {
        for ticks in 0..=most {
            if done(self) {
                return ticks;
            }
            self.tick();
        }
        panic!("it did not happen in {most} ticks; faults: {:?}", self.faults());
    }

    pub(crate) fn ask_to_join(&mut self, edit: impl FnOnce(&mut Join)) {
        self.tickets += 1;
        let mut join = Join::new(self.tickets, &format!("Player{}", self.tickets));
        edit(&mut join);
        self.inputs.push(Input::Join(Box::new(join)));
    }

    pub(crate) fn try_join(&mut self, edit: impl FnOnce(&mut Join)) -> Result<EntityId, String> {
        self.ask_to_join(edit);
        self.tick();
        let answer = self.notices.iter().find_map(|notice| match notice {
            Notice::Joined { ticket, avatar } if *ticket == self.tickets => Some(Ok(*avatar)),
            Notice::Refused { ticket, reason } if *ticket == self.tickets => Some(Err(reason.clone())),
            _ => None,
        });
        answer.unwrap()
    }

    pub(crate) fn join_as(&mut self, avatar: &str, at: [f32; 3]) -> EntityId {
        let id =
            self.try_join(|join| (join.avatar, join.at) = (Some(avatar.into()), Some(at.into()))).unwrap();
        assert!(self.position(id).distance(at.into()) < 0.5, "nobody can stand at {at:?}");
        id
    }

    pub(crate) fn join(&mut self, at: [f32; 3]) -> EntityId {
        self.join_as("adventurer", at)
    }

    pub(crate) fn leave(&mut self, avatar: EntityId) -> Vec<u8> {
        self.inputs.push(Input::Leave { avatar });
        self.tick();
        let saved = self.notices.iter().find_map(|notice| match notice {
            Notice::Saved { avatar: who, saved, left: true } if *who == avatar => Some(saved.clone()),
            _ => None,
        });
        saved.unwrap()
    }

    pub(crate) fn command(&mut self, avatar: EntityId, name: &str, value: &impl Serialize) {
        let command = self.game.schema().command(name).unwrap();
        self.inputs.push(Input::Command { avatar, command, payload: encode(value) });
    }

    pub(crate) fn step_in(&mut self, avatar: EntityId, epoch: u8, heading: u16, pace: u8) {
        let seq = self.seqs.entry(avatar).or_default();
        *seq = seq.wrapping_add(1);
        let step = Move { seq: *seq, epoch, heading, pace };
        self.command(avatar, MOVE, &step);
    }

    pub(crate) fn step(&mut self, avatar: EntityId, heading: u16) {
        self.step_in(avatar, 0, heading, 255);
    }

    pub(crate) fn cast(&mut self, avatar: EntityId, spell: &str, target: Option<EntityId>) {
        self.command(avatar, "cast", &Cast { spell: spell.into(), target });
    }

    pub(crate) fn position(&self, id: EntityId) -> Vec3 {
        self.sim.pose(id).unwrap().position
    }

    pub(crate) fn health(&self, id: EntityId) -> u32 {
        self.sim.get::<Health>(id).unwrap().current()
    }

    pub(crate) fn of_kind(&self, kind: &str) -> Vec<EntityId> {
        let is =
            |id: &EntityId| self.sim.get::<Identity>(*id).is_some_and(|identity| identity.kind() == kind);
        self.sim.entities().into_iter().filter(is).collect()
    }

    pub(crate) fn field<T: DeserializeOwned>(&self, id: EntityId, name: &str) -> Option<T> {
        let (field, keyframe): (FieldId, _) = (self.game.schema().field(name)?, self.sim.keyframe());
        let mut fields = keyframe.entries().find(|entry| entry.id == id)?.fields;
        fields.find(|found| found.0 == field)?.1.map(|bytes| decode(bytes).unwrap())
    }

    pub(crate) fn footing(&self, id: EntityId) -> Footing {
        self.field(id, FOOTING).unwrap()
    }

    /// Every such event so far, with its subject.
    pub(crate) fn seen<T: DeserializeOwned>(&self, name: &str) -> Vec<(EntityId, T)> {
        let kind = self.game.schema().event(name).unwrap();
        let events = self.events.iter().filter(|event| event.kind == kind);
        events.map(|event| (event.subject, decode(&event.payload).unwrap())).collect()
    }

    pub(crate) fn faults(&self) -> Vec<(EntityId, &str, &str)> {
        let faults = self.notices.iter().filter_map(|notice| match notice {
            Notice::Fault { entity, rule, cause } => Some((*entity, rule.as_str(), cause.as_str())),
            _ => None,
        });
        faults.collect()
    }
}
