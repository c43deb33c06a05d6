//! Entities as bytes: for snapshots, the state hash, teleports and moves between nodes.

use std::sync::Arc;

use glam::Vec3Swizzles;
use serde::{Deserialize, Serialize};
use throng_schema::{Cell, EntityId, Payload, Pose, Tick, ValueError, decode, encode, encode_into, varint};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Dice, Node, Notice, Partition, Slot,
    access::Components,
    mail::Letter,
    node::Actor,
    shape::{ComponentIndex, Written},
    view::Figure,
};
use crate::{ContentError, Game, Map};

const SNAPSHOT_VERSION: u8 = 1;

/// A whole entity between two ticks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) id: EntityId,
    pub(super) pose: Pose,
    pub(super) cell: Cell,
    wake_at: Tick,
    watch: f32,
    parent: Option<EntityId>,
    known: bool,
    pub(super) player: bool,
    pub(super) hidden: bool,
    /// By their place in the registry. It must stay the last member, for `write_record`.
    pub(super) components: Vec<(ComponentIndex, Payload)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) game: u64,
    terrain: [u8; 32],
    map: String,
    seed: u64,
    tick: Tick,
    reloaded: Option<Vec<u64>>,
    cap: Option<u32>,
}

/// A map instance between two ticks. Only the game that it was taken of can go on from it: what must
/// outlive a change of rules or content is in characters' saves.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot(pub(super) Parts);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Parts {
    pub(super) header: Header,
    pub(super) births: Vec<(Cell, u64)>,
    pub(super) mail: Vec<(Cell, Letter)>,
    pub(super) entities: Vec<Record>,
}

impl Parts {
    /// The nodes' shares of all but the entities, as one node would have them.
    pub(super) fn join(mut shares: impl Iterator<Item = Self>) -> Option<Self> {
        let mut all = shares.next()?;
        for mut share in shares {
            all.births.append(&mut share.births);
            all.mail.append(&mut share.mail);
        }
        all.births.sort_unstable();
        all.mail.sort_unstable_by_key(|(_, letter)| (letter.from, letter.seq));
        Some(all)
    }
}

/// Why a snapshot cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// Its first byte is not a version that this build reads.
    #[error("the snapshot has version {0}, and this build reads version {SNAPSHOT_VERSION}")]
    Version(u8),
    /// It was cut short or altered.
    #[error("the snapshot is damaged")]
    Damaged,
    /// The rules, the content or the terrain differ.
    #[error("the snapshot is of a game with other rules, content or terrain")]
    OtherGame,
    /// Its map does not load.
    #[error(transparent)]
    Content(#[from] ContentError),
}

impl From<ValueError> for SnapshotError {
    fn from(_: ValueError) -> Self {
        Self::Damaged
    }
}

impl Snapshot {
    /// A version byte, the state in postcard, and a checksum. Equal states give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![SNAPSHOT_VERSION];
        encode_into(&self.0, &mut bytes);
        bytes.extend_from_slice(&xxh3_64(&bytes).to_le_bytes());
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SnapshotError> {
        if let Some(&version) = bytes.first().filter(|&&version| version != SNAPSHOT_VERSION) {
            return Err(SnapshotError::Version(version));
        }
        match bytes.split_last_chunk() {
            Some((whole @ [_, parts @ ..], sum)) if xxh3_64(whole) == u64::from_le_bytes(*sum) => {
                Ok(Self(decode(parts)?))
            }
            _ => Err(SnapshotError::Damaged),
        }
    }

    /// The same state, with entities, components and mail in another order. A game whose runs from the
    /// two differ depends on the ECS's order, and could not be split.
    #[must_use]
    pub fn shuffled(mut self, seed: u64) -> Self {
        fn shuffle<T>(items: &mut [T], dice: &mut Dice) {
            (1..items.len()).for_each(|last| items.swap(last, dice.roll(0..=last as u32) as usize));
        }
        let dice = &mut Dice::keyed("shuffle", &[seed]);
        shuffle(&mut self.0.mail, dice);
        shuffle(&mut self.0.entities, dice);
        self.0.entities.iter_mut().for_each(|record| shuffle(&mut record.components, dice));
        self
    }

    pub(crate) fn map_in(&self, game: &Game) -> Result<Arc<Map>, SnapshotError> {
        let header = &self.0.header;
        let map = (header.game == game.fingerprint()).then(|| game.map(&header.map)).transpose()?;
        map.filter(|map| map.scene.terrain_hash == header.terrain).ok_or(SnapshotError::OtherGame)
    }
}

impl Node {
    /// A record with no components yet.
    fn outline(&self, slot: Slot) -> Record {
        let &Figure { id, player, hidden, .. } = &self.scope.view.figures[slot as usize];
        let &Actor { pose, cell, wake_at, watch, parent, known, .. } = &self.actors[slot as usize];
        Record { id, pose, cell, wake_at, watch, parent, known, player, hidden, components: Vec::new() }
    }

    /// Encodes each of an entity's components in turn.
    fn each_component(&self, slot: Slot, scratch: &mut Vec<u8>, mut take: impl FnMut(ComponentIndex, &[u8])) {
        let Some(entity) = self.components(slot) else { return };
        for &index in &self.shapes[self.actors[slot as usize].shape].components {
            scratch.clear();
            self.scope.view.columns[usize::from(index)].encode(entity, scratch);
            take(index, scratch);
        }
    }

    pub(super) fn record(&self, slot: Slot) -> Record {
        let mut record = self.outline(slot);
        self.each_component(slot, &mut Vec::new(), |index, bytes| {
            record.components.push((index, Payload::from_slice(bytes)))
        });
        record
    }

    /// Appends the encoded [`record`](Self::record), which it does not build.
    pub(super) fn write_record(&self, slot: Slot, out: &mut Vec<u8>, scratch: &mut Vec<u8>) {
        encode_into(&self.outline(slot), out);
        out.pop();
        varint::write(out, self.shapes[self.actors[slot as usize].shape].components.len() as u64);
        self.each_component(slot, scratch, |index, bytes| {
            varint::write(out, index.into());
            varint::write(out, bytes.len() as u64);
            out.extend_from_slice(bytes);
        });
    }

    /// Leaves in `out` a tag and the encoded record, and returns their hash.
    pub(super) fn hash_record(&self, slot: Slot, [out, scratch]: &mut [Vec<u8>; 2]) -> u64 {
        out.clear();
        out.push(0);
        self.write_record(slot, out, scratch);
        xxh3_64(out)
    }

    /// Makes a record an entity of this node, in nobody's view yet.
    fn respawn(&mut self, record: &Record) -> Result<Slot, ValueError> {
        let &Record { id, pose, cell, wake_at, watch, parent, known, player, hidden, .. } = record;
        let mut entity = self.world.spawn_empty();
        let columns = &self.scope.view.columns;
        let inserted = record.components.iter().try_for_each(|(index, bytes)| {
            columns.get(usize::from(*index)).ok_or(ValueError::Range)?.insert(&mut entity, bytes)
        });
        if let Err(error) = inserted {
            entity.despawn();
            return Err(error);
        }
        let entity = Some(entity.id());
        let actor = Actor {
            entity,
            pose,
            cell,
            wake_at,
            watch,
            parent,
            known,
            written: Written::ALL,
            ..Actor::default()
        };
        let cell = self.map().cell_at(pose.position.xz());
        Ok(self.seat(Figure { id, pose, cell, listed: false, player, hidden }, actor))
    }

    /// Takes in an entity that is in the view already, from a snapshot or another node.
    pub(super) fn adopt(&mut self, record: &Record) -> Result<(), ValueError> {
        if record.wake_at <= self.now() || !self.map().has_cell(record.cell) {
            return Err(ValueError::Range);
        }
        self.forget_neighbour(record.id);
        let slot = self.respawn(record)?;
        let (actor, published) = (&mut self.actors[slot as usize], &mut self.lanes[0].published);
        let entity =
            actor.entity.and_then(|entity| Components::of(&self.world, entity)).ok_or(ValueError::Range)?;
        published.compare(&self.scope, &self.shapes, slot, actor, entity).map_err(|_| ValueError::Range)?;
        published.freeze(&mut self.scope.view.columns);
        let scope = &mut self.scope;
        scope.view.show(slot, record.pose, &scope.map);
        self.put_to_sleep(slot);
        Ok(())
    }

    /// Takes in an entity that teleported, if it lands on this node.
    pub(super) fn land(&mut self, record: &Record) {
        let cell = self.map().cell_at(record.pose.position.xz());
        if !self.owns(cell) || self.owned(record.id).is_some() {
            return;
        }
        match self.respawn(&Record { cell, wake_at: super::sleep::NEVER, ..record.clone() }) {
            Ok(slot) => self.awake.add(slot, true),
            Err(error) => {
                let cause = format!("a component does not read back: {error}");
                self.notify(Notice::Fault { entity: record.id, rule: "teleport".into(), cause });
                self.published().frames.push_entry(
                    record.id,
                    cell,
                    throng_schema::Change::Removed,
                    record.pose,
                );
            }
        }
    }

    fn header(&self) -> Header {
        let scope = &self.scope;
        let (terrain, map) = (scope.map.scene.terrain_hash, scope.map.scene.map.clone());
        let (game, reloaded) = (scope.game.fingerprint(), self.reloaded.clone());
        Header { game, terrain, map, seed: scope.seed, tick: scope.tick, reloaded, cap: scope.cap }
    }

    pub(crate) fn seed(&self) -> u64 {
        self.scope.seed
    }

    pub(crate) fn game(&self) -> &Game {
        &self.scope.game
    }

    /// Whether its game and its seed alone give its state.
    pub(crate) fn is_fresh(&self) -> bool {
        self.now() == 0 && self.reloaded.is_none()
    }

    pub(crate) fn players(&self) -> impl Iterator<Item = EntityId> {
        let figures = self.own_slots().map(|slot| &self.scope.view.figures[slot as usize]);
        figures.filter(|figure| figure.player).map(|figure| figure.id)
    }

    /// All but the entities.
    pub(super) fn rest(&self) -> Parts {
        let mut mail = self.mail.clone();
        mail.sort_unstable_by_key(|(_, letter)| (letter.from, letter.seq));
        let births = self.births.iter().map(|(cell, count)| (*cell, *count)).collect();
        Parts { header: self.header(), births, mail, entities: Vec::new() }
    }

    /// The state of the map that these nodes share.
    pub(crate) fn snapshot(nodes: &[Self]) -> Snapshot {
        let mut all = Parts::join(nodes.iter().map(Self::rest)).expect("a map has a node");
        all.entities = nodes.iter().flat_map(|node| node.own_slots().map(|slot| node.record(slot))).collect();
        all.entities.sort_unstable_by_key(|record| record.id);
        Snapshot(all)
    }

    pub(crate) fn restore(
        game: &Game,
        snapshot: &Snapshot,
        partition: Option<Partition>,
    ) -> Result<Self, SnapshotError> {
        let Parts { header, births, mail, entities } = &snapshot.0;
        let mut node = Node::new(game, snapshot.map_in(game)?, header.seed, partition);
        (node.scope.tick, node.reloaded) = (header.tick, header.reloaded.clone());
        node.scope.cap = header.cap;
        node.births = births.iter().filter(|(cell, _)| node.owns(*cell)).copied().collect();
        node.mail = mail.iter().filter(|(cell, _)| node.owns(*cell)).cloned().collect();
        for record in entities {
            if node.owns(record.cell) {
                node.adopt(record)?;
            } else {
                let &Record { id, pose, cell, player, hidden, .. } = record;
                let values = record.components.iter().map(|(index, bytes)| (*index, Some(&bytes[..])));
                node.meet(Figure { id, pose, cell, listed: false, player, hidden }, values)?;
            }
        }
        Ok(node)
    }

    /// A sum over entities, letters and counters, so that no order matters and nodes' hashes add up.
    pub(crate) fn hash(&mut self) -> u64 {
        fn hash_of(tag: u8, value: &impl Serialize) -> u64 {
            xxh3_64(&encode(&(tag, value)))
        }
        let (mut sum, mut buffers) = (0u64, Default::default());
        for slot in 0..self.actors.len() {
            let actor = &self.actors[slot];
            if actor.entity.is_some() {
                let hash = actor.hash.unwrap_or_else(|| self.hash_record(slot as Slot, &mut buffers));
                self.actors[slot].hash = Some(hash);
                sum = sum.wrapping_add(hash);
            }
        }
        let letters = self.mail.iter().map(|letter| hash_of(1, letter));
        let births = self.births.iter().map(|count| hash_of(2, &count));
        let header = self.owns(Cell::default()).then(|| hash_of(3, &self.header()));
        letters.chain(births).chain(header).fold(sum, u64::wrapping_add)
    }
}
