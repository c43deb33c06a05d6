//! A host for tests: it returns relays, keeps a ledger in memory, and remembers what came out.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Serialize, de::DeserializeOwned};
use throng_schema::{
    EntityId, Event, FieldId, Frames, decode, encode,
    movement::{Action, FOOTING, Footing, MANEUVER, MOVE, Maneuver, Mode, Move},
};
use throng_sim::{
    Assets, Game, Input, Intent, Join, Notice, Plugins, Sim,
    rules::{Buffed, Cast, Health, Identity, Movement},
};
use throng_terrain::heading_of;

pub(crate) fn stock() -> Assets {
    Assets::from_files(throng_assets::files())
}

/// The stock game and more content. `map.test` is the meadow with nobody on it.
pub(crate) fn game(plugins: Plugins, content: &str) -> Game {
    Game::load(plugins, assets(content)).unwrap_or_else(|error| panic!("{error}"))
}

pub(crate) fn assets(content: &str) -> Assets {
    let mut assets = stock();
    let fixtures = r#"
        [map.test]
        extends = "meadow"
        [faction.rivals]
        [avatar.rival]
        extends = "adventurer"
        faction = "rivals"
    "#;
    assets.insert("content/fixtures.toml", fixtures);
    assets.insert("content/test.toml", content);
    assets
}

/// The amount, what was absorbed, whether it was critical, and its cause.
pub(crate) type Damaged = (u32, u32, bool, String);

/// A spell with no cooldown of any kind.
pub(crate) fn quick(name: &str, fields: &str) -> String {
    format!("[spell.{name}]\nrange = 25\nignores_global_cooldown = true\n{fields}\n")
}

pub(crate) fn hurts(points: u32) -> String {
    format!("damage = {{ school = 'fire', min = {points}, max = {points} }}")
}

/// `hero` and `villain`, two enemies who know these spells and have 1,000 health.
pub(crate) fn duellists(spells: &str, fields: &str) -> String {
    format!(
        "[avatar.hero]\nfaction = 'people'\nhealth = 1000\nspeed = 6\nrespawn = 60\nspells = [{spells}]\n{fields}\n\
         [avatar.villain]\nextends = 'hero'\nfaction = 'rivals'\n"
    )
}

/// A hero at the origin, and a villain 2 m from it along x.
pub(crate) fn duel(content: &[String]) -> (Host, EntityId, EntityId) {
    let mut host = Host::new(&content.concat());
    let (hero, villain) = (host.join_as("hero", [0.0; 3]), host.join_as("villain", [2.0, 0.0, 0.0]));
    (host, hero, villain)
}

pub(crate) struct Host {
    pub(crate) game: Game,
    pub(crate) sim: Sim,
    /// For the next tick.
    pub(crate) inputs: Vec<Input>,
    pub(crate) frames: Frames,
    pub(crate) notices: Vec<Notice>,
    pub(crate) events: Vec<Event>,
    pub(crate) ledger: BTreeMap<(EntityId, String), i64>,
    /// While it is `Some`, intents wait in it.
    pub(crate) stalled: Option<Vec<Intent>>,
    /// A fault or a warning fails the test, and so does a tick that a restored and split copy runs otherwise.
    is_strict: bool,
    holdings: BTreeMap<u64, Vec<(String, i64)>>,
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
            ledger: BTreeMap::new(),
            stalled: None,
            is_strict: false,
            holdings: BTreeMap::new(),
            seqs: BTreeMap::new(),
            tickets: 0,
        }
    }

    pub(crate) fn strict(content: &str, map: &str) -> Self {
        Self::on(game(Plugins::stock(), content), map, 1).made_strict()
    }

    pub(crate) fn made_strict(self) -> Self {
        Self { is_strict: true, ..self }
    }

    /// Runs a tick, and returns the inputs that it had.
    pub(crate) fn tick(&mut self) -> Vec<Input> {
        let inputs = std::mem::take(&mut self.inputs);
        let copy = (self.is_strict && (!inputs.is_empty() || self.sim.now().is_multiple_of(3))).then(|| {
            let snapshot = self.sim.snapshot().shuffled(self.sim.now());
            let mut copy =
                Sim::split(&self.game, &snapshot, |cell| usize::from(cell.x % 2 + cell.z % 2 * 2)).unwrap();
            copy.tick(&inputs);
            copy.hash()
        });
        let output = self.sim.tick(&inputs);
        assert!(
            copy.is_none_or(|hash| hash == self.sim.hash()),
            "four nodes differ in tick {}",
            self.sim.now()
        );
        for notice in &output.notices {
            match notice {
                Notice::Fault { .. } | Notice::Warning { .. } if self.is_strict => panic!("{notice:?}"),
                Notice::Relay(relay) => self.inputs.push(Input::Relay(relay.clone())),
                Notice::Intent(intent) => match &mut self.stalled {
                    Some(waiting) => waiting.push(intent.clone()),
                    None => self.commit(intent.clone()),
                },
                Notice::Joined { ticket, avatar } => {
                    let holdings = self.holdings.remove(ticket).into_iter().flatten();
                    self.ledger.extend(holdings.map(|(asset, balance)| ((*avatar, asset), balance)));
                }
                _ => {}
            }
        }
        self.notices.extend(output.notices);
        self.events.extend_from_slice(output.frames.events());
        self.frames = output.frames;
        inputs
    }

    /// As the store does: whole or not at all.
    pub(crate) fn commit(&mut self, Intent { avatar, op, changes, .. }: Intent) {
        let mut balances = BTreeMap::new();
        for (asset, amount) in changes {
            *balances.entry(asset.clone()).or_insert(self.holds(avatar, &asset)) += amount;
        }
        assert!(
            balances.values().all(|&balance| balance >= 0),
            "the rules spent what they lack: {balances:?}"
        );
        self.ledger.extend(balances.iter().map(|(asset, balance)| ((avatar, asset.clone()), *balance)));
        self.inputs.push(Input::Ledger { avatar, op, outcome: Ok(balances.into_iter().collect()) });
    }

    pub(crate) fn holds(&self, avatar: EntityId, asset: &str) -> i64 {
        self.ledger.get(&(avatar, asset.to_owned())).copied().unwrap_or(0)
    }

    pub(crate) fn tell<M: Serialize + 'static>(&mut self, to: EntityId, message: &M) {
        self.inputs.push(self.game.message(to, message));
    }

    /// Reloads with other content in place of the test's own.
    pub(crate) fn reload(&mut self, content: &str) {
        self.reload_with(assets(content));
    }

    pub(crate) fn reload_with(&mut self, assets: Assets) {
        self.game = self.game.reload(assets).unwrap_or_else(|error| panic!("{error}"));
        self.sim.reload(&self.game).unwrap();
    }

    /// The points of every blow so far that this one took.
    pub(crate) fn blows(&self, victim: EntityId) -> Vec<u32> {
        let all = self.seen::<Damaged>("damaged").into_iter();
        all.filter(|blow| blow.0 == victim).map(|blow| blow.1.0).collect()
    }

    /// Why casts and other commands have been refused so far.
    pub(crate) fn refusals(&self) -> Vec<String> {
        let all = ["cast_refused", "refused"]
            .into_iter()
            .flat_map(|name| self.seen::<(String, String, String)>(name));
        all.map(|(_, (_, reason, _))| reason).collect()
    }

    pub(crate) fn suspicions(&self) -> Vec<&str> {
        let causes = self.notices.iter().filter_map(|notice| match notice {
            Notice::Suspicion { cause, .. } => Some(cause.as_str()),
            _ => None,
        });
        causes.collect()
    }

    pub(crate) fn buffs(&self, id: EntityId) -> Vec<(&str, u8)> {
        self.sim.get::<Buffed>(id).iter().flat_map(|all| all.iter()).map(|buff| (buff.0, buff.1)).collect()
    }

    /// Casts, and waits for it to land.
    pub(crate) fn zap(&mut self, avatar: EntityId, spell: &str, target: EntityId) {
        self.cast(avatar, spell, Some(target));
        self.run(2);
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
        self.holdings.insert(self.tickets, join.holdings.clone());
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

    /// One tick's step of an honest client.
    pub(crate) fn maneuver(&mut self, avatar: EntityId, heading: u16, pace: u8, action: Action) {
        let epoch = self.sim.get::<Movement>(avatar).map_or(0, |it| it.footing().epoch);
        let seq = self.seqs.entry(avatar).or_default();
        *seq = seq.wrapping_add(1);
        let step = Move { seq: *seq, epoch, heading, pace };
        self.command(avatar, MANEUVER, &Maneuver { step, action: action as u8 });
    }

    /// Takes the same step for so many ticks.
    pub(crate) fn go(&mut self, avatar: EntityId, heading: u16, pace: u8, action: Action, ticks: usize) {
        for _ in 0..ticks {
            self.maneuver(avatar, heading, pace, action);
            self.tick();
        }
    }

    /// Goes straight for a place as seen from above. Returns whether it got there.
    pub(crate) fn make_for(&mut self, avatar: EntityId, [x, z]: [f32; 2], ticks: usize) -> bool {
        (0..ticks).any(|_| {
            let way = Vec2::new(x, z) - self.position(avatar).xz();
            self.go(avatar, heading_of(way), 255, Action::None, usize::from(way.length() >= 0.2));
            way.length() < 0.2
        })
    }

    pub(crate) fn mode(&self, avatar: EntityId) -> Option<Mode> {
        self.sim.get::<Movement>(avatar).unwrap().mode()
    }

    /// The only one of a kind, once it is there.
    #[track_caller]
    pub(crate) fn the(&mut self, kind: &str) -> EntityId {
        self.until(3, |host| !host.of_kind(kind).is_empty());
        let [one] = self.of_kind(kind)[..] else { panic!("there are several of {kind}") };
        one
    }

    /// Gives a command, and waits for what follows from it. Returns the code of its refusal, if it had one.
    pub(crate) fn ask(&mut self, avatar: EntityId, name: &str, value: &impl Serialize) -> Option<String> {
        let before = self.events.len();
        self.command(avatar, name, value);
        self.run(16);
        let kinds = ["refused", "cast_refused"].map(|name| self.game.schema().event(name));
        let refusal =
            self.events[before..].iter().find(|it| it.subject == avatar && kinds.contains(&Some(it.kind)));
        refusal.map(|event| decode::<(String, String, String)>(&event.payload).unwrap().2)
    }

    /// Leaves, and comes back with what the ledger holds.
    pub(crate) fn relog(&mut self, avatar: EntityId) -> EntityId {
        let saved = Some(self.leave(avatar));
        let held = self
            .ledger
            .iter()
            .filter(|it| it.0.0 == avatar)
            .map(|((_, asset), &count)| (asset.clone(), count));
        let holdings = held.collect();
        self.run(10);
        self.try_join(|join| (join.saved, join.holdings) = (saved, holdings)).unwrap()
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
