//! For testing rules: a map with a host of its own, which steps when the test says so.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Serialize, de::DeserializeOwned};
use throng_schema::{EntityId, Event, decode, encode};

use crate::{Blueprint, Game, Input, Intent, Join, Notice, Sim, State};

/// A map under test. It returns relays, and keeps the ledger in memory.
///
/// Every call panics on a mistake, and so does a tick in which a rule faults or warns. Each tick is also run on
/// a copy that is restored from a snapshot, in another order and with each cell in another region than its
/// neighbours. So a rule that would not survive a replay or a split fails its test.
pub struct TestMap {
    sim: Sim,
    /// For the next tick.
    inputs: Vec<Input>,
    ledger: BTreeMap<(EntityId, String), i64>,
    events: Vec<Event>,
    notices: Vec<Notice>,
}

impl TestMap {
    /// An instance of one of the game's maps, at tick 0.
    #[track_caller]
    pub fn new(game: &Game, map: &str) -> Self {
        let sim = Sim::new(game, map, 1).unwrap_or_else(|error| panic!("{error}"));
        Self { sim, inputs: Vec::new(), ledger: BTreeMap::new(), events: Vec::new(), notices: Vec::new() }
    }

    /// Has a new character enter at a point, which takes a tick.
    #[track_caller]
    pub fn join(&mut self, name: &str, at: impl Into<Vec3>) -> EntityId {
        self.join_with(Join { at: Some(at.into()), ..Join::new(0, name) })
    }

    /// As [`join`](Self::join), with a class, a save or holdings.
    #[track_caller]
    pub fn join_with(&mut self, join: Join) -> EntityId {
        let (holdings, before) = (join.holdings.clone(), self.notices.len());
        self.inputs.push(Input::Join(Box::new(join)));
        self.step();
        let avatar = self.notices[before..].iter().find_map(|notice| match notice {
            Notice::Joined { avatar, .. } => Some(*avatar),
            _ => None,
        });
        let Some(avatar) = avatar else { panic!("it did not enter: {:?}", &self.notices[before..]) };
        holdings
            .into_iter()
            .for_each(|(asset, held)| *self.ledger.entry((avatar, asset)).or_default() += held);
        avatar
    }

    /// Adds an entity, whose first turn is in the next tick.
    #[track_caller]
    pub fn spawn(&mut self, blueprint: Blueprint) -> EntityId {
        self.sim.spawn(blueprint).unwrap_or_else(|cause| panic!("{cause}"))
    }

    /// Gives a command for the next tick, as the avatar's client would. The value may be the tuple of its members.
    #[track_caller]
    pub fn command(&mut self, avatar: EntityId, name: &str, value: &impl Serialize) {
        let (schema, payload) = (self.sim.game().schema(), encode(value));
        let Some(command) = schema.command(name) else { panic!("the game has no command `{name}`") };
        if let Err(error) = schema.check_command(command, &payload) {
            panic!("that is no `{name}`: {error}");
        }
        self.inputs.push(Input::Command { avatar, command, payload });
    }

    /// Gives an entity a message in the next tick.
    #[track_caller]
    pub fn send<M: Serialize + 'static>(&mut self, to: EntityId, message: &M) {
        self.inputs.push(self.sim.game().message(to, message));
    }

    /// Runs one tick.
    #[track_caller]
    pub fn step(&mut self) {
        let (inputs, snapshot) =
            (std::mem::take(&mut self.inputs), self.sim.snapshot().shuffled(self.sim.now()));
        let copy = Sim::split(self.sim.game(), &snapshot, |cell| usize::from(cell.x + cell.z) % 2);
        let mut copy = copy.unwrap_or_else(|error| panic!("{error}"));
        let output = self.sim.tick(&inputs);
        for notice in &output.notices {
            match notice {
                Notice::Relay(relay) => self.inputs.push(Input::Relay(relay.clone())),
                Notice::Intent(intent) => self.commit(intent),
                Notice::Fault { entity, rule, cause } => {
                    panic!("the rule `{rule}` faulted for {entity:?}: {cause}")
                }
                Notice::Warning { entity, cause } => panic!("a rule warned of {entity:?}: {cause}"),
                _ => {}
            }
        }
        copy.tick(&inputs);
        if copy.hash() != self.sim.hash() {
            let unlike = self.sim.snapshot().unlike(&copy.snapshot(), self.sim.game(), None, 1);
            let field = unlike.first().map_or("the state", |it| &it.field);
            panic!("in tick {}, `{field}` depends on something that is in no component", self.sim.now());
        }
        self.events.extend_from_slice(output.frames.events());
        self.notices.extend(output.notices);
    }

    /// Runs the ticks of so many seconds.
    #[track_caller]
    pub fn run(&mut self, seconds: f32) {
        for _ in 0..self.sim.map().ticks(seconds) {
            self.step();
        }
    }

    /// Runs until something is so, and panics if that takes longer than `seconds`.
    #[track_caller]
    pub fn run_until(&mut self, seconds: f32, mut done: impl FnMut(&Self) -> bool) {
        let last = self.sim.now() + self.sim.map().ticks(seconds);
        while !done(self) {
            assert!(self.sim.now() < last, "it did not happen within {seconds} s");
            self.step();
        }
    }

    /// An entity's component.
    #[track_caller]
    pub fn get<C: State>(&self, id: EntityId) -> &C {
        let Some(component) = self.sim.get(id) else {
            panic!("{id:?} has no {}", std::any::type_name::<C>())
        };
        component
    }

    /// Every event of this name so far, with its subject. `T` may be the tuple of its members.
    #[track_caller]
    pub fn events<T: DeserializeOwned>(&self, name: &str) -> Vec<(EntityId, T)> {
        let Some(kind) = self.sim.game().schema().event(name) else {
            panic!("the game has no event `{name}`")
        };
        let read = |event: &Event| {
            decode(&event.payload).unwrap_or_else(|error| panic!("that is no `{name}`: {error}"))
        };
        self.events
            .iter()
            .filter(|event| event.kind == kind)
            .map(|event| (event.subject, read(event)))
            .collect()
    }

    /// What the ledger holds of an asset for an avatar.
    pub fn balance(&self, avatar: EntityId, asset: &str) -> i64 {
        self.ledger.get(&(avatar, asset.to_owned())).copied().unwrap_or(0)
    }

    /// All that the map has told its host.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// For poses, the tick and the list of entities.
    pub fn sim(&self) -> &Sim {
        &self.sim
    }

    /// As the store does: whole, or not at all.
    fn commit(&mut self, &Intent { avatar, op, ref changes, .. }: &Intent) {
        let mut balances = BTreeMap::new();
        for (asset, amount) in changes {
            *balances.entry(asset.clone()).or_insert(self.balance(avatar, asset)) += amount;
        }
        let outcome = match balances.iter().find(|(_, balance)| **balance < 0) {
            Some((asset, _)) => Err(format!("not enough {asset}")),
            None => {
                self.ledger
                    .extend(balances.iter().map(|(asset, balance)| ((avatar, asset.clone()), *balance)));
                Ok(balances.into_iter().collect())
            }
        };
        self.inputs.push(Input::Ledger { avatar, op, outcome });
    }
}
