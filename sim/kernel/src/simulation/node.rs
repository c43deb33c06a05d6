//! One node's share of a map, and the steps of its tick.

use std::{collections::BTreeMap, sync::Arc};

use bevy_ecs::{entity::Entity, world::World};
use glam::Vec3Swizzles;
use throng_schema::{Cell, EntityId, Frames, Pose, Tick};

use super::{
    Blueprint, Input, Notice, Output, Partition, Profile, Slot, State, Stopwatch, Workers,
    access::Components,
    awake::{Awake, Cause},
    lane::Lane,
    mail::{Inbox, Letter},
    profile,
    publish::Published,
    rule::Rules,
    shape::{ShapeId, Shapes, Written},
    sleep::{NEVER, Timers},
    turn::{Outbox, Turn},
    view::{Figure, Roster, View},
};
use crate::{Game, Map};

const TRACKER_TICKS: u32 = 32;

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
    /// Its fields cannot take more bytes than this.
    pub(super) size: [u16; 2],

    // The rest lasts for one turn.
    /// It was among the watchers when its turn began.
    pub(super) watched: bool,
    /// It has added or removed a frozen component.
    pub(super) edited: bool,
    /// A component that neighbours observe may have changed.
    pub(super) looks_changed: bool,
    pub(super) fate: Fate,
    pub(super) written: Written,
    pub(super) draws: u32,
    pub(super) outputs: u32,
    pub(super) travelling: bool,
    pub(super) disowned: bool,
    pub(super) to_save: bool,
    pub(super) leaving: bool,
}

impl Actor {
    #[inline]
    pub(super) fn has_faulted(&self) -> bool {
        matches!(self.fate, Fate::Faulted(_))
    }

    #[inline]
    pub(super) fn end_turn(&mut self) {
        if std::mem::take(&mut self.disowned) && !self.has_faulted() {
            self.parent = None;
        }
        (self.draws, self.outputs) = (0, 0);
    }
}

/// What rules read.
pub(super) struct Scope {
    pub(super) game: Game,
    pub(super) map: Arc<Map>,
    pub(super) seed: u64,
    pub(super) tick: Tick,
    /// The players that a cell takes.
    pub(super) cap: Option<u32>,
    pub(super) is_overloaded: bool,
    pub(super) view: View,
}

impl Scope {
    /// It counts last tick's players, so all who come in one tick get in.
    #[inline]
    pub(super) fn is_full(&self, cell: Cell) -> bool {
        self.cap.is_some_and(|cap| self.view.players.of(self.map.cell_index(cell)).len() >= cap as usize)
    }
}

pub(crate) struct Node {
    pub(super) world: World,
    pub(super) scope: Scope,
    pub(super) actors: Vec<Actor>,
    pub(super) rules: Rules,
    pub(super) shapes: Shapes,
    pub(super) inbox: Inbox,
    pub(super) awake: Awake,
    /// Those whose turns are to begin or to go on, sorted.
    pub(super) queue: Vec<(Slot, Cause)>,
    /// There is at least one, and the first also takes what is published outside of turns.
    pub(super) lanes: Vec<Lane>,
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
    /// Of the last tick, which the next will be much like: the size of its frames, and its turns.
    frames_size: (usize, usize),
    pub(super) turns: usize,
    pub(crate) workers: Workers,
    pub(crate) stopwatch: Option<Stopwatch>,
    pub(super) profile: Profile,
}

impl Node {
    pub(crate) fn new(game: &Game, map: Arc<Map>, seed: u64, partition: Option<Partition>) -> Self {
        let (registry, mut world) = (game.registry(), World::new());
        let columns: Vec<_> = registry.components.iter().map(|kind| kind.column(&mut world)).collect();
        let (rules, shapes) = (Rules::new(&registry.rules, &mut world, &columns), Shapes::new(&columns));
        let (watchers, view) = (Roster::new(map.cell_count()), View::new(&map, columns));
        Self {
            world,
            scope: Scope { game: game.clone(), map, seed, tick: 0, cap: None, is_overloaded: false, view },
            actors: Vec::new(),
            rules,
            shapes,
            inbox: Inbox::new(registry.messages, registry.schema.commands.len()),
            awake: Awake::default(),
            queue: Vec::new(),
            lanes: vec![Lane::new(registry.rules.len())],
            timers: Timers::new(),
            watchers,
            mail: Vec::new(),
            births: BTreeMap::new(),
            reloaded: None,
            partition,
            frames_size: (0, 0),
            turns: 0,
            workers: Workers::default(),
            stopwatch: None,
            profile: Profile::default(),
        }
    }

    pub(crate) fn populate(&mut self, blueprints: Vec<Blueprint>) {
        for blueprint in blueprints {
            let cell = self.map().cell_at(blueprint.pose.position.xz());
            self.bear(cell, blueprint);
        }
        self.published().frames = Frames::new(0);
    }

    pub(crate) fn tick(&mut self, inputs: &[Input]) -> Output {
        let began = profile::read(&self.stopwatch);
        self.scope.tick += 1;
        self.published().frames = Frames::with_room(self.now(), self.frames_size);
        self.deliver(inputs);
        let lanes = self.act(inputs);
        self.inbox.clear();
        self.commit(lanes);
        self.bear_additions();
        self.scope.is_overloaded = false;
        // Bevy notes every component that is removed, and keeps the notes until it has twice been told this.
        if self.world.increment_change_tick().get() % TRACKER_TICKS == TRACKER_TICKS - 2 {
            self.world.clear_trackers();
        }
        let Published { frames, notices, .. } = self.published();
        notices.sort_by_key(Notice::order);
        let output = Output { frames: std::mem::take(frames), notices: std::mem::take(notices) };
        self.frames_size = output.frames.size();
        if let Some(read) = &self.stopwatch {
            self.profile.ticks += 1;
            self.profile.elapsed += read().saturating_sub(began);
        }
        output
    }

    /// What its ticks have cost since this was last called.
    pub(crate) fn take_profile(&mut self) -> Profile {
        self.lanes.iter_mut().for_each(|lane| self.profile.add(&std::mem::take(&mut lane.profile)));
        std::mem::take(&mut self.profile)
    }

    #[inline]
    pub(super) fn published(&mut self) -> &mut Published {
        &mut self.lanes[0].published
    }

    pub(super) fn notify(&mut self, notice: Notice) {
        self.published().notices.push(notice);
    }

    #[inline]
    pub(super) fn owned(&self, id: EntityId) -> Option<Slot> {
        self.scope.view.slots.get(&id).copied().filter(|&slot| self.actors[slot as usize].entity.is_some())
    }

    pub(super) fn components(&self, slot: Slot) -> Option<Components<'_>> {
        Components::of(&self.world, self.actors[slot as usize].entity?)
    }

    /// Gives an entity a slot on this node. It is in nobody's view until it is committed.
    pub(super) fn seat(&mut self, figure: Figure, mut actor: Actor) -> Slot {
        let view = &mut self.scope.view;
        let slot = view.add(figure);
        if let Some(entity) = actor.entity {
            actor.shape = self.shapes.of(entity, &self.world, &view.columns, &mut self.rules);
            self.shapes[actor.shape].frozen.iter().for_each(|&component| _ = view.hold(slot, component));
        }
        self.actors.resize_with(self.actors.len().max(slot as usize + 1), Actor::default);
        self.actors[slot as usize] = actor;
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
        let id = self.scope.view.figures[slot as usize].id;
        self.actors[slot as usize].wake_at = self.now() + 1;
        let (actor, published) = (&mut self.actors[slot as usize], &mut self.lanes[0].published);
        if let Some(entity) = Components::of(&self.world, entity) {
            published.add(&self.scope, &self.shapes, slot, actor, entity);
            published.freeze(&mut self.scope.view.columns);
        }
        self.settle(slot);
        id
    }

    pub(crate) fn now(&self) -> Tick {
        self.scope.tick
    }

    pub(crate) fn map(&self) -> &Map {
        &self.scope.map
    }

    pub(crate) fn awake(&self) -> usize {
        self.turns
    }

    pub(super) fn own_slots(&self) -> impl Iterator<Item = Slot> {
        (0..).zip(&self.actors).filter(|(_, actor)| actor.entity.is_some()).map(|(slot, _)| slot)
    }

    pub(crate) fn entities(&self) -> Vec<EntityId> {
        let mut ids: Vec<_> =
            self.own_slots().map(|slot| self.scope.view.figures[slot as usize].id).collect();
        ids.sort_unstable();
        ids
    }

    pub(crate) fn pose(&self, id: EntityId) -> Option<Pose> {
        Some(self.actors[self.owned(id)? as usize].pose)
    }

    pub(crate) fn peek<R>(&self, id: EntityId, look: impl FnOnce(&Turn<'_>) -> R) -> Option<R> {
        let slot = self.owned(id)?;
        let &Actor { pose, cell, .. } = &self.actors[slot as usize];
        // Nothing can be written through a shared turn, so these stay as they are.
        let (mut actor, mut outbox) = (Actor { pose, cell, ..Actor::default() }, Outbox::default());
        Some(look(&Turn::new(&self.scope, slot, &mut actor, &mut outbox)))
    }

    pub(crate) fn get<C: State>(&self, id: EntityId) -> Option<&C> {
        self.world.get(self.actors[self.owned(id)? as usize].entity?)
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
        (0..2 * TRACKER_TICKS).for_each(|_| drop(node.tick(&[])));
        assert_eq!(kept(&node), 0);
    }
}
