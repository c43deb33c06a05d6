//! One instance of a map, as one region or as several in one process.

use throng_schema::{Cell, EntityId, Frames, Pose, Scene, Tick};

use super::{Changes, Marks, Node, Partition, Profile, Stopwatch, Workers};
use crate::{
    Blueprint, ContentError, Game, Input, Join, Map, Notice, Output, Snapshot, SnapshotError, State, Turn,
    limits::REGIONS,
};

/// A running map. Its regions share nothing but the bytes that they exchange after each tick, and any number
/// of them gives the same results.
pub struct Sim {
    /// There is at least one.
    regions: Vec<Node>,
    migrations: u64,
}

impl Sim {
    /// An instance at tick 0, with what the map begins with.
    pub fn new(game: &Game, map: &str, seed: u64) -> Result<Self, ContentError> {
        let map = game.map(map)?;
        let blueprints = game.registry().populate(&map)?;
        let mut node = Node::new(game, map, seed, None);
        node.populate(blueprints);
        Ok(Self { regions: vec![node], migrations: 0 })
    }

    /// An instance that goes on exactly as the one that the snapshot was taken of.
    pub fn restore(game: &Game, snapshot: &Snapshot) -> Result<Self, SnapshotError> {
        Self::split(game, snapshot, |_| 0)
    }

    /// As [`restore`](Self::restore), with each cell in the region whose number `owner` gives. Numbers from
    /// [`REGIONS`] on wrap round.
    pub fn split(
        game: &Game,
        snapshot: &Snapshot,
        mut owner: impl FnMut(Cell) -> usize,
    ) -> Result<Self, SnapshotError> {
        let map = snapshot.map_in(game)?;
        let owners: Vec<u8> = map.cells().map(|cell| (owner(cell) % REGIONS) as u8).collect();
        let last = owners.iter().copied().max().unwrap_or(0);
        let partition = |number| (last > 0).then(|| Partition::new(&map, owners.clone(), number));
        let regions = (0..=last).map(|number| Node::restore(game, snapshot, partition(number)));
        Ok(Self { regions: regions.collect::<Result<_, _>>()?, migrations: 0 })
    }

    /// Shares its busy ticks out to these threads from now on.
    pub fn set_workers(&mut self, workers: &Workers) {
        self.regions.iter_mut().for_each(|region| region.workers = workers.clone());
    }

    /// Has its [profile](Self::take_profile) timed by this clock from now on.
    pub fn set_stopwatch(&mut self, stopwatch: &Stopwatch) {
        self.regions.iter_mut().for_each(|region| region.stopwatch = Some(stopwatch.clone()));
    }

    /// What its ticks have cost since this was last called.
    pub fn take_profile(&mut self) -> Profile {
        let mut all = self.regions[0].take_profile();
        for region in &mut self.regions[1..] {
            all.add(&region.take_profile());
        }
        all.ticks /= self.regions.len() as u64;
        all
    }

    /// Runs one tick. Give every [`Notice::Relay`](crate::Notice::Relay) back as an input of the next.
    pub fn tick(&mut self, inputs: &[Input]) -> Output {
        if let [only] = &mut self.regions[..] {
            return only.tick(inputs);
        }
        let mut all = Output { frames: Frames::new(self.now() + 1), notices: Vec::new() };
        for region in &mut self.regions {
            let mut output = region.tick(inputs);
            all.frames.append(&mut output.frames);
            all.notices.append(&mut output.notices);
            region.partition().roamers.clear();
        }
        all.notices.sort_by_key(Notice::order);
        self.exchange_borders();
        all
    }

    fn exchange_borders(&mut self) {
        for (borders, migrations) in Vec::from_iter(self.regions.iter_mut().map(Node::take_borders)) {
            self.migrations += migrations as u64;
            for (to, border) in borders {
                self.regions[usize::from(to)]
                    .cross(&border)
                    .expect("regions of one game read each other's entities");
            }
        }
    }

    /// How many times an entity has changed region.
    pub fn migrations(&self) -> u64 {
        self.migrations
    }

    /// Whether [`reload`](Self::reload) would take this game. It may bake the map, so ask off the tick.
    pub fn can_reload(&self, game: &Game) -> Result<(), ContentError> {
        self.regions[0].successor(game).map(drop)
    }

    /// Goes on with other content. In the next tick every entity gets [`Reloaded`](crate::Reloaded), unless
    /// the content is the same. It fails, and changes nothing, if the rules differ, or this map's terrain,
    /// cells, radii or tick rate.
    pub fn reload(&mut self, game: &Game) -> Result<(), ContentError> {
        self.regions.iter_mut().try_for_each(|region| region.reload(game))
    }

    /// Has a character enter at the entry, unless it was saved in this very instance, which its seed tells.
    /// This is for a dungeon, where a place that was won in one copy is beside a living boss in the next.
    pub fn forget_place_in_other_copy(&self, join: &mut Join) {
        self.regions[0].forget_place_in_other_copy(join);
    }

    /// Jumps over the ticks in which nothing would happen without inputs, but not past `until`.
    /// Those ticks get no frames, so this is for runs that nobody watches.
    pub fn skip_idle(&mut self, until: Tick) {
        let until = self.regions.iter().map(Node::idle_until).fold(until, Tick::min).max(self.now());
        self.regions.iter_mut().for_each(|region| region.scope.tick = until);
    }

    /// The last tick that ran.
    pub fn now(&self) -> Tick {
        self.regions[0].now()
    }

    /// The rules and the content that the next tick will have.
    pub fn game(&self) -> &Game {
        self.regions[0].game()
    }

    /// What observers must know of the map.
    pub fn scene(&self) -> &Scene {
        &self.map().scene
    }

    /// Frames of the last tick in which every visible entity arrives.
    pub fn keyframe(&self) -> Frames {
        let mut all = self.regions[0].keyframe();
        self.regions[1..].iter().for_each(|region| all.merge(&region.keyframe(), |_| true));
        all
    }

    /// Everything that influences a later tick, but for the inputs. The last tick's relays are inputs of
    /// the next, so keep them with it: an entity that is teleporting is in one of those, and not in here.
    pub fn snapshot(&self) -> Snapshot {
        Node::snapshot(&self.regions)
    }

    /// A hash of everything in the snapshot. Only what changed since the last call is hashed anew.
    pub fn hash(&mut self) -> u64 {
        self.regions.iter_mut().map(Node::hash).fold(0, u64::wrapping_add)
    }

    /// How many entities took a turn in the last tick.
    pub fn awake(&self) -> usize {
        self.regions.iter().map(Node::awake).sum()
    }

    /// Every entity, sorted, hidden ones too.
    pub fn entities(&self) -> Vec<EntityId> {
        sorted(self.regions.iter().flat_map(Node::entities))
    }

    /// The avatars of players, sorted.
    pub fn players(&self) -> Vec<EntityId> {
        sorted(self.regions.iter().flat_map(Node::players))
    }

    /// Where an entity is, for tests and tools.
    pub fn pose(&self, id: EntityId) -> Option<Pose> {
        self.owner(id)?.pose(id)
    }

    /// An entity's component, for tests and tools.
    pub fn get<C: State>(&self, id: EntityId) -> Option<&C> {
        self.owner(id)?.get(id)
    }

    /// Looks at the world as an entity's rules will in the next tick, for tools that play it. The turn's
    /// tick is still the last one. `None` if the entity is not here.
    pub fn peek<R>(&self, id: EntityId, look: impl FnOnce(&Turn<'_>) -> R) -> Option<R> {
        self.owner(id)?.peek(id, look)
    }

    fn owner(&self, id: EntityId) -> Option<&Node> {
        match &self.regions[..] {
            [only] => Some(only),
            all => all.iter().find(|region| region.owned(id).is_some()),
        }
    }

    pub(crate) fn map(&self) -> &Map {
        self.regions[0].map()
    }

    pub(crate) fn seed(&self) -> u64 {
        self.regions[0].seed()
    }

    pub(crate) fn is_fresh(&self) -> bool {
        self.regions[0].is_fresh()
    }

    /// What has changed since `marks`, of which there is one for each region, were last given.
    pub(crate) fn changes(&mut self, marks: &mut Vec<Marks>) -> Changes {
        marks.resize_with(self.regions.len(), Marks::default);
        let mut shares =
            Vec::from_iter(self.regions.iter_mut().zip(marks).map(|(region, marks)| region.changes(marks)));
        if shares.len() == 1 {
            return shares.remove(0);
        }
        // A region that is still empty builds on nothing each time.
        let whole = shares.iter().all(|share| share.whole);
        Changes::merge(shares, whole).expect("regions of one game read each other's state")
    }

    /// Adds an entity between two ticks, on a map of one region. No recording has it.
    pub(crate) fn spawn(&mut self, blueprint: Blueprint) -> Result<EntityId, String> {
        blueprint.check(self.game().registry())?;
        let cell = self.map().cell_at(glam::Vec3Swizzles::xz(blueprint.pose.position));
        Ok(self.regions[0].bear(cell, blueprint))
    }
}

fn sorted(ids: impl Iterator<Item = EntityId>) -> Vec<EntityId> {
    let mut ids = Vec::from_iter(ids);
    ids.sort_unstable();
    ids
}
