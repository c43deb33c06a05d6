//! One instance of a map, on one node.

use throng_schema::{EntityId, Frames, Pose, Scene, Tick};

use crate::{ContentError, Game, Input, Join, Output, Snapshot, SnapshotError, State, Turn, kernel::Node};

/// A running map.
pub struct Sim(Node);

impl Sim {
    /// An instance at tick 0, with what the map begins with.
    pub fn new(game: &Game, map: &str, seed: u64) -> Result<Self, ContentError> {
        let map = game.map(map)?;
        let blueprints = game.registry().populate(&map)?;
        let mut node = Node::new(game, map, seed, None);
        node.populate(blueprints);
        Ok(Self(node))
    }

    /// An instance that goes on exactly as the one that the snapshot was taken of.
    pub fn restore(game: &Game, snapshot: &Snapshot) -> Result<Self, SnapshotError> {
        Node::restore(game, snapshot, None).map(Self)
    }

    /// Runs one tick. Give every [`Notice::Relay`](crate::Notice::Relay) back as an input of the next.
    pub fn tick(&mut self, inputs: &[Input]) -> Output {
        self.0.tick(inputs)
    }

    /// Whether [`reload`](Self::reload) would take this game. It may bake the map, so ask off the tick.
    pub fn can_reload(&self, game: &Game) -> Result<(), ContentError> {
        self.0.successor(game).map(drop)
    }

    /// Goes on with other content. In the next tick every entity gets [`Reloaded`](crate::Reloaded), unless
    /// the content is the same. It fails, and changes nothing, if the rules differ, or this map's terrain,
    /// cells, radii or tick rate.
    pub fn reload(&mut self, game: &Game) -> Result<(), ContentError> {
        self.0.reload(game)
    }

    /// Has a character enter at the entry, unless it was saved in this very instance, which its seed tells.
    /// This is for a dungeon, where a place that was won in one copy is beside a living boss in the next.
    pub fn forget_place_in_other_copy(&self, join: &mut Join) {
        self.0.forget_place_in_other_copy(join);
    }

    /// Jumps over the ticks in which nothing would happen without inputs, but not past `until`.
    /// Those ticks get no frames, so this is for runs that nobody watches.
    pub fn skip_idle(&mut self, until: Tick) {
        self.0.skip_idle(until);
    }

    /// The last tick that ran.
    pub fn now(&self) -> Tick {
        self.0.now()
    }

    /// The rules and the content that the next tick will have.
    pub fn game(&self) -> &Game {
        self.0.game()
    }

    /// What observers must know of the map.
    pub fn scene(&self) -> &Scene {
        &self.0.map().scene
    }

    /// Frames of the last tick in which every visible entity arrives.
    pub fn keyframe(&self) -> Frames {
        self.0.keyframe()
    }

    /// Everything that influences a later tick, but for the inputs. The last tick's relays are inputs of
    /// the next, so keep them with it: an entity that is teleporting is in one of those, and not in here.
    pub fn snapshot(&self) -> Snapshot {
        Node::snapshot(std::slice::from_ref(&self.0))
    }

    /// A hash of everything in the snapshot. Only what changed since the last call is hashed anew.
    pub fn hash(&mut self) -> u64 {
        self.0.hash()
    }

    /// How many entities took a turn in the last tick.
    pub fn awake(&self) -> usize {
        self.0.awake()
    }

    /// Every entity, sorted, hidden ones too.
    pub fn entities(&self) -> Vec<EntityId> {
        self.0.entities()
    }

    /// Where an entity is, for tests and tools.
    pub fn pose(&self, id: EntityId) -> Option<Pose> {
        self.0.pose(id)
    }

    /// An entity's component, for tests and tools.
    pub fn get<C: State>(&self, id: EntityId) -> Option<&C> {
        self.0.get(id)
    }

    /// Looks at the world as an entity's rules will in the next tick, for tools that play it. The turn's
    /// tick is still the last one. `None` if the entity is not here.
    pub fn peek<R>(&self, id: EntityId, look: impl FnOnce(&Turn<'_>) -> R) -> Option<R> {
        self.0.peek(id, look)
    }

    pub(crate) fn node(&self) -> &Node {
        &self.0
    }

    pub(crate) fn node_mut(&mut self) -> &mut Node {
        &mut self.0
    }
}
