//! One node's share of a map, and the first half of its tick: deliver and act.

use std::{collections::BTreeMap, sync::Arc};

use bevy_ecs::{entity::Entity, world::World};
use glam::Vec3Swizzles;
use throng_schema::{Cell, EntityId, Frames, Payload, Pose, Tick, encode};

use super::{
    Blueprint, Input, Notice, Output, Partition, Settled, Slot, State,
    component::Sink,
    dice::mix,
    io::Cargo,
    mail::{Inbox, Letter, SETTLED},
    rule::Rules,
    shape::{ShapeId, Shapes, Written},
    sleep::{NEVER, ROUSE_TICKS, Timers},
    turn::{Outbox, Turn},
    view::{Figure, Roster, View},
};
use crate::{Game, Map};

#[derive(Default)]
pub(super) enum Fate {
    #[default]
    Alive,
    Gone,
    /// With the rule and the cause.
    Faulted(Box<(String, String)>),
}

impl Fate {
    pub(super) fn fault(rule: &str, cause: String) -> Self {
        Self::Faulted(Box::new((rule.to_owned(), cause)))
    }
}

/// What the kernel keeps of an entity besides its components.
#[derive(Default)]
pub(super) struct Actor {
    /// `None` for a free slot, and for a neighbour that another node owns.
    pub(super) entity: Option<Entity>,
    pub(super) shape: ShapeId,
    pub(super) pose: Pose,
    /// The cell that owns it. It lags the position by a tick, so that senders know it in advance.
    pub(super) cell: Cell,
    pub(super) wake_at: Tick,
    pub(super) watch: f32,
    pub(super) parent: Option<EntityId>,
    /// Frames have told of it.
    pub(super) known: bool,
    pub(super) hash: Option<u64>,

    // The rest lasts for one turn.
    pub(super) awake: bool,
    pub(super) fate: Fate,
    pub(super) written: Written,
    pub(super) draws: u32,
    pub(super) outputs: u32,
    pub(super) travelling: bool,
    pub(super) disowned: bool,
    pub(super) to_save: bool,
    pub(super) leaving: bool,
}

/// What rules read.
pub(super) struct Scope {
    pub(super) game: Game,
    pub(super) map: Arc<Map>,
    pub(super) seed: u64,
    pub(super) tick: Tick,
    /// The players that a cell takes.
    pub(super) cap: Option<u32>,
    pub(super) view: View,
}

impl Scope {
    /// It counts last tick's players, so all who come in one tick get in.
    #[inline]
    pub(super) fn is_full(&self, cell: Cell) -> bool {
        self.cap.is_some_and(|cap| self.view.players.of(self.map.cell_index(cell)).len() >= cap as usize)
    }
}

/// What a rule's system is given beside its query.
pub(crate) struct TickState {
    pub(super) scope: Scope,
    pub(super) actors: Vec<Actor>,
    /// Each with its shape, so that a rule passes over those that it is not for without touching their memory.
    pub(super) awake: Vec<(Slot, ShapeId)>,
    pub(super) shapes: Shapes,
    pub(super) inbox: Inbox,
    pub(super) outbox: Outbox,
}

pub(crate) struct Node {
    pub(super) world: World,
    rules: Rules,
    pub(super) stage: TickState,
    pub(super) timers: Timers,
    /// This node's entities that asked to be woken by a nearby player.
    pub(super) watchers: Roster,
    /// For the next tick, with the cell that it is addressed to.
    pub(super) mail: Vec<(Cell, Letter)>,
    pub(super) births: BTreeMap<Cell, u64>,
    /// The content has changed since the last tick. With the labels that the map began with before.
    pub(super) reloaded: Option<Vec<u64>>,
    /// `None` if this node has the whole map.
    pub(super) partition: Option<Partition>,
    pub(super) frames: Frames,
    /// Of the last tick's frames, which the next will be much like.
    frames_size: (usize, usize),
    pub(super) notices: Vec<Notice>,
    pub(super) sink: Sink,
}

impl Node {
    pub(crate) fn new(game: &Game, map: Arc<Map>, seed: u64, partition: Option<Partition>) -> Self {
        let (registry, mut world) = (game.registry(), World::new());
        let columns: Vec<_> = registry.components.iter().map(|kind| kind.column(&mut world)).collect();
        let (rules, matchers) = Rules::new(&registry.rules, &mut world);
        let shapes = Shapes::new(&columns, matchers);
        let (watchers, view) = (Roster::new(&map), View::new(&map, columns));
        Self {
            world,
            rules,
            stage: TickState {
                scope: Scope { game: game.clone(), map, seed, tick: 0, cap: None, view },
                actors: Vec::new(),
                awake: Vec::new(),
                shapes,
                inbox: Inbox::new(registry.messages, registry.schema.commands.len()),
                outbox: Outbox::default(),
            },
            timers: Timers::new(),
            watchers,
            mail: Vec::new(),
            births: BTreeMap::new(),
            reloaded: None,
            partition,
            frames: Frames::new(0),
            frames_size: (0, 0),
            notices: Vec::new(),
            sink: Sink::default(),
        }
    }

    pub(crate) fn populate(&mut self, blueprints: Vec<Blueprint>) {
        for blueprint in blueprints {
            let cell = self.map().cell_at(blueprint.pose.position.xz());
            self.bear(cell, blueprint);
        }
        self.frames = Frames::new(0);
    }

    pub(crate) fn tick(&mut self, inputs: &[Input]) -> Output {
        self.stage.scope.tick += 1;
        self.frames = Frames::with_room(self.now(), self.frames_size);
        self.stage.awake.clear();
        self.stage.shapes.begin();
        self.deliver(inputs);
        // For the caches and for look-ups alone: turns commute.
        self.stage.awake.sort_unstable_by_key(|awake| awake.0);
        self.rules.run(&mut self.stage, &mut self.world);
        self.stage.inbox.clear();
        self.commit();
        self.bear_additions();
        // Bevy notes every component that is removed, and keeps the notes until it is told this.
        self.world.clear_trackers();
        self.notices.sort_by_key(Notice::order);
        self.frames_size = self.frames.size();
        Output { frames: std::mem::take(&mut self.frames), notices: std::mem::take(&mut self.notices) }
    }

    fn deliver(&mut self, inputs: &[Input]) {
        // Before travellers land: on another node, their mail would miss them.
        for (_, letter) in std::mem::take(&mut self.mail) {
            if let Some(missed) = self.hand_over(letter) {
                self.notices.push(Notice::relay(Cargo::Letter(missed)));
            }
        }
        for input in inputs {
            if let Input::Relay(relay) = input
                && let Cargo::Traveller(record) = &*relay.0
            {
                self.land(record);
            }
        }
        self.follow_reload();
        (0..).zip(inputs).for_each(|(seq, input)| self.take(seq, input));
        let now = self.now();
        for slot in self.timers.take(now) {
            if self.stage.actors[slot as usize].wake_at == now {
                self.wake(slot);
            }
        }
        for slot in self.roused((now % ROUSE_TICKS) as usize) {
            self.wake(slot);
        }
        self.stage.inbox.sort(mix(now ^ mix(self.stage.scope.seed)));
    }

    #[inline]
    fn take(&mut self, seq: u32, input: &Input) {
        match input {
            Input::Command { avatar, command, payload } => {
                if self.stage.scope.game.schema().check_command(*command, payload).is_ok()
                    && let Some(slot) = self.wake_player(*avatar)
                {
                    self.stage.inbox.add_command(slot, command.0, payload.clone());
                }
            }
            Input::Join(join) => self.join(join),
            Input::Density { cap } => self.stage.scope.cap = *cap,
            Input::Save { avatar } | Input::Leave { avatar } => {
                if let Some(slot) = self.wake_player(*avatar) {
                    let actor = &mut self.stage.actors[slot as usize];
                    actor.to_save = true;
                    actor.leaving |= matches!(input, Input::Leave { .. });
                }
            }
            &Input::Ledger { avatar, op, ref outcome } => {
                self.hand_over_own(avatar, seq, SETTLED, encode(&Settled { op, outcome: outcome.clone() }));
            }
            Input::Message(message) => {
                self.hand_over_own(message.to, seq, message.kind, message.payload.clone())
            }
            Input::Relay(relay) => {
                if let Cargo::Letter(letter) = &*relay.0 {
                    self.hand_over(letter.clone());
                }
            }
        }
    }

    /// Delivers what the host or the kernel says, as a letter from the receiver itself.
    pub(super) fn hand_over_own(&mut self, to: EntityId, seq: u32, kind: u16, payload: Payload) {
        self.hand_over(Letter { to, from: to, sent: self.now(), seq, kind, payload });
    }

    /// Gives the letter back if its receiver is not here.
    fn hand_over(&mut self, letter: Letter) -> Option<Letter> {
        let Some(slot) = self.owned(letter.to) else { return Some(letter) };
        self.wake(slot);
        self.stage.inbox.add_letter(slot, letter);
        None
    }

    #[inline]
    pub(super) fn owned(&self, id: EntityId) -> Option<Slot> {
        self.stage
            .scope
            .view
            .slots
            .get(&id)
            .copied()
            .filter(|&slot| self.stage.actors[slot as usize].entity.is_some())
    }

    #[inline]
    fn wake_player(&mut self, id: EntityId) -> Option<Slot> {
        let slot = self.owned(id).filter(|&slot| self.stage.scope.view.figures[slot as usize].player)?;
        self.wake(slot);
        Some(slot)
    }

    #[inline]
    pub(super) fn wake(&mut self, slot: Slot) {
        let actor = &mut self.stage.actors[slot as usize];
        if !actor.awake {
            self.timers.cancel(slot, actor.wake_at, self.stage.scope.tick);
            (actor.awake, actor.wake_at, actor.watch, actor.hash) = (true, NEVER, 0.0, None);
            self.stage.awake.push((slot, actor.shape));
            self.stage.shapes.note(actor.shape);
        }
    }

    /// The watchers that have a player of this shift in their radius.
    fn roused(&self, shift: usize) -> Vec<Slot> {
        let (Scope { map, view, .. }, mut roused) = (&self.stage.scope, Vec::new());
        if self.watchers.count == 0 {
            return roused;
        }
        for player in view.shifts.of(shift) {
            let place = view.figures[player.slot as usize].pose.position.xz();
            for cell in map.cells_near(place, map.interaction_range()) {
                for watcher in self.watchers.of(map.cell_index(cell)) {
                    if watcher.place.distance_squared(place) <= watcher.radius * watcher.radius {
                        roused.push(watcher.slot);
                    }
                }
            }
        }
        roused
    }

    /// The last tick up to which nothing would happen here without inputs.
    pub(super) fn idle_until(&self) -> Tick {
        let is_idle = self.mail.is_empty()
            && self.reloaded.is_none()
            && (0..ROUSE_TICKS as usize).all(|shift| self.roused(shift).is_empty());
        if is_idle { self.timers.next(self.now()) - 1 } else { self.now() }
    }

    /// Gives an entity a slot on this node. It is in nobody's view until it is committed.
    pub(super) fn seat(&mut self, figure: Figure, mut actor: Actor) -> Slot {
        let TickState { scope: Scope { view, .. }, shapes, .. } = &mut self.stage;
        let slot = view.add(figure);
        if let Some(entity) = actor.entity {
            actor.shape = shapes.of(self.world.entity(entity).archetype());
            shapes.components(actor.shape).iter().for_each(|&component| _ = view.hold(slot, component));
        }
        self.stage.actors.resize_with(self.stage.actors.len().max(slot as usize + 1), Actor::default);
        self.stage.actors[slot as usize] = actor;
        self.partition.iter_mut().filter_map(|it| it.told.get_mut(slot as usize)).for_each(Vec::clear);
        slot
    }

    pub(super) fn build(&mut self, blueprint: &mut Blueprint) -> Entity {
        let mut entity = self.world.spawn_empty();
        blueprint.parts.drain(..).for_each(|(_, _, insert)| insert(&mut entity));
        entity.id()
    }

    /// Seats a new entity, with the next id of the cell where its birth was decided.
    pub(super) fn give_id(
        &mut self,
        birthplace: Cell,
        blueprint: &Blueprint,
        entity: Entity,
        player: bool,
    ) -> Slot {
        let count = self.births.entry(birthplace).or_default();
        *count += 1;
        let (id, &Blueprint { pose, hidden, parent, .. }) = (EntityId::new(birthplace, *count), blueprint);
        let cell = self.map().cell_at(pose.position.xz());
        let actor = Actor {
            entity: Some(entity),
            pose,
            cell,
            parent,
            wake_at: NEVER,
            written: Written::ALL,
            ..Actor::default()
        };
        self.seat(Figure { id, pose, cell, listed: false, player, hidden: hidden && !player }, actor)
    }

    pub(super) fn bear(&mut self, birthplace: Cell, mut blueprint: Blueprint) -> EntityId {
        let entity = self.build(&mut blueprint);
        let slot = self.give_id(birthplace, &blueprint, entity, false);
        let id = self.stage.scope.view.figures[slot as usize].id;
        self.stage.actors[slot as usize].wake_at = self.now() + 1;
        self.publish(slot);
        self.settle(slot);
        id
    }

    pub(crate) fn now(&self) -> Tick {
        self.stage.scope.tick
    }

    pub(crate) fn map(&self) -> &Map {
        &self.stage.scope.map
    }

    pub(crate) fn awake(&self) -> usize {
        self.stage.awake.len()
    }

    pub(super) fn own_slots(&self) -> impl Iterator<Item = Slot> {
        (0..).zip(&self.stage.actors).filter(|(_, actor)| actor.entity.is_some()).map(|(slot, _)| slot)
    }

    pub(crate) fn entities(&self) -> Vec<EntityId> {
        let mut ids: Vec<_> =
            self.own_slots().map(|slot| self.stage.scope.view.figures[slot as usize].id).collect();
        ids.sort_unstable();
        ids
    }

    pub(crate) fn pose(&self, id: EntityId) -> Option<Pose> {
        Some(self.stage.actors[self.owned(id)? as usize].pose)
    }

    pub(crate) fn peek<R>(&self, id: EntityId, look: impl FnOnce(&Turn<'_>) -> R) -> Option<R> {
        let slot = self.owned(id)?;
        let &Actor { pose, cell, .. } = &self.stage.actors[slot as usize];
        // Nothing can be written through a shared turn, so these stay as they are.
        let (mut actor, mut outbox) = (Actor { pose, cell, ..Actor::default() }, Outbox::default());
        Some(look(&Turn::new(&self.stage.scope, slot, &mut actor, &mut outbox)))
    }

    pub(crate) fn get<C: State>(&self, id: EntityId) -> Option<&C> {
        self.world.get(self.stage.actors[self.owned(id)? as usize].entity?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Assets, PluginSet};

    #[derive(bevy_ecs::component::Component)]
    struct Mortal;

    #[test]
    fn nothing_is_kept_of_entities_that_have_gone() {
        let files = [
            (
                "content/game.toml",
                "realm.default = { starting_map = 'floor', avatar = 'any' }\nmap.floor.mesh = 'floor.obj'",
            ),
            ("floor.obj", "v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nf 1 2 3 4\n"),
        ];
        let assets = Assets::from_files(files.map(|(path, text)| (path.to_owned(), text.to_owned())));
        let game = Game::load(PluginSet::default(), assets).unwrap();
        let mut node = Node::new(&game, game.map("floor").unwrap(), 1, None);
        let kept = |node: &Node| node.world.removed_components().iter().map(|it| it.1.len()).sum::<usize>();
        node.world.spawn(Mortal).despawn();
        assert_eq!(kept(&node), 1);
        node.tick(&[]);
        node.tick(&[]);
        assert_eq!(kept(&node), 0);
    }
}
