//! One instance of a map, split over several nodes in one process.

use throng_schema::{Cell, EntityId, Frames};

use crate::{
    ContentError, Game, Input, Output, Snapshot, SnapshotError,
    kernel::{Node, Partition},
};

/// A map whose cells belong to different nodes. The nodes share nothing but the bytes that they
/// exchange after each tick, and give the same results as a [`Sim`](crate::Sim).
pub struct Split {
    nodes: Vec<Node>,
    migrations: u64,
}

impl Split {
    /// The most nodes. A higher number from `owner` wraps round.
    pub const NODES: usize = Partition::NODES;

    /// Goes on from a snapshot, with each cell on the node whose number `owner` gives.
    pub fn restore(
        game: &Game,
        snapshot: &Snapshot,
        mut owner: impl FnMut(Cell) -> usize,
    ) -> Result<Self, SnapshotError> {
        let map = snapshot.map_in(game)?;
        let owners: Vec<u8> = map.cells().map(|cell| (owner(cell) % Self::NODES) as u8).collect();
        let nodes = (0..=owners.iter().copied().max().unwrap_or(0))
            .map(|node| Node::restore(game, snapshot, Some(Partition::new(&map, owners.clone(), node))));
        Ok(Self { nodes: nodes.collect::<Result<_, _>>()?, migrations: 0 })
    }

    /// Runs one tick on every node, as [`Sim::tick`](crate::Sim::tick) does.
    pub fn tick(&mut self, inputs: &[Input]) -> Output {
        let outputs: Vec<Output> = self.nodes.iter_mut().map(|node| node.tick(inputs)).collect();
        let sent: Vec<_> = self.nodes.iter_mut().map(Node::take_borders).collect();
        for (borders, migrations) in sent {
            self.migrations += migrations as u64;
            for (to, border) in borders {
                self.nodes[usize::from(to)]
                    .cross(&border)
                    .expect("nodes of one game read each other's entities");
            }
        }
        self.nodes.iter_mut().for_each(|node| node.partition().roamers.clear());
        let mut all = Output { frames: Frames::new(self.nodes[0].now()), notices: Vec::new() };
        for mut output in outputs {
            all.frames.merge(&output.frames, |_| true);
            all.notices.append(&mut output.notices);
        }
        all.notices.sort_by_key(crate::Notice::order);
        all
    }

    /// As [`Sim::reload`](crate::Sim::reload).
    pub fn reload(&mut self, game: &Game) -> Result<(), ContentError> {
        self.nodes.iter_mut().try_for_each(|node| node.reload(game))
    }

    /// The hash that a [`Sim`](crate::Sim) would have.
    pub fn hash(&mut self) -> u64 {
        self.nodes.iter_mut().map(Node::hash).fold(0, u64::wrapping_add)
    }

    /// The snapshot that a [`Sim`](crate::Sim) would give.
    pub fn snapshot(&self) -> Snapshot {
        Node::snapshot(&self.nodes)
    }

    /// As [`Sim::keyframe`](crate::Sim::keyframe).
    pub fn keyframe(&self) -> Frames {
        let mut all = Frames::new(self.nodes[0].now());
        self.nodes.iter().for_each(|node| all.merge(&node.keyframe(), |_| true));
        all
    }

    /// As [`Sim::entities`](crate::Sim::entities).
    pub fn entities(&self) -> Vec<EntityId> {
        let mut all: Vec<_> = self.nodes.iter().flat_map(Node::entities).collect();
        all.sort_unstable();
        all
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// How many times an entity has changed node.
    pub fn migrations(&self) -> u64 {
        self.migrations
    }
}
