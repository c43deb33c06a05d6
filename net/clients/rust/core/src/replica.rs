//! What a client holds of the map around its avatar.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde::{Serialize, de::DeserializeOwned};
use throng_packet::{Ack, Depth, Fields, Motion, PacketError, Receiver, Record};
use throng_schema::{EntityId, EventId, FieldId, Payload, Pose, Scene, Schema, decode};
use throng_terrain::Terrain;

use crate::follower::{Follower, Told};

/// Ticks after the newest packet at which all that is drawn stops, since the link has.
const SILENT_TICKS: f32 = 32.0;

#[derive(Clone, Debug, Default)]
struct Values(Vec<(FieldId, Payload)>);

impl Values {
    fn raw(&self, field: FieldId) -> Option<&[u8]> {
        self.0.iter().find(|held| held.0 == field).map(|held| held.1.as_slice())
    }

    fn apply(&mut self, fields: Fields<'_>) {
        for &(field, value) in fields {
            match (self.0.iter().position(|held| held.0 == field), value) {
                (Some(at), Some(value)) => self.0[at].1 = Payload::from_slice(value),
                (Some(at), None) => drop(self.0.swap_remove(at)),
                (None, Some(value)) => self.0.push((field, Payload::from_slice(value))),
                (None, None) => {}
            }
        }
    }
}

/// Only drawing moves it, so a client that draws nothing pays nothing.
#[derive(Debug, Default)]
struct Drawn(Mutex<Option<Follower>>);

impl Clone for Drawn {
    fn clone(&self) -> Self {
        Self(Mutex::new(*self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

/// An entity in view.
#[derive(Clone, Debug)]
pub struct Entity {
    id: EntityId,
    told: Told,
    /// The ticks of the newest packet, and of the last that spoke of it.
    now: u32,
    updated: u32,
    drawn: Box<Drawn>,
    values: Values,
}

impl Entity {
    /// Its id.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// Its pose in the tick of the newest packet. [`Replica::smooth_pose`] is the one to draw.
    ///
    /// It is right to 1/128 m on each axis for the avatar, its target, its attackers, its party, and whatever has
    /// been at rest for 2 s. For the rest it is a guess, which the server keeps near the truth.
    pub fn pose(&self) -> Pose {
        if self.told.tick == self.now { self.told.motion.pose } else { self.told.guess(self.now) }
    }

    /// A field's value, if it has that field and `T` is its type.
    pub fn get<T: DeserializeOwned>(&self, field: FieldId) -> Option<T> {
        decode(self.values.raw(field)?).ok()
    }

    /// Its fields, with their encoded values.
    pub fn fields(&self) -> impl Iterator<Item = (FieldId, &[u8])> {
        self.values.0.iter().map(|(field, value)| (*field, value.as_slice()))
    }

    /// The tick of the last packet that spoke of it.
    pub fn updated(&self) -> u32 {
        self.updated
    }

    fn update(&mut self, tick: u32, motion: Option<Motion>, fields: Fields<'_>) {
        if let Some(motion) = motion {
            self.told.hear(motion, tick);
        }
        self.updated = tick;
        self.values.apply(fields);
    }
}

/// An event in view.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Seen {
    /// Which of the schema's events it is.
    pub kind: EventId,
    /// The entity that it happened to.
    pub subject: EntityId,
    /// The other party, if there is one and it is in view.
    pub other: Option<EntityId>,
    /// Its encoded value.
    pub payload: Payload,
}

/// What a packet has changed, for a library that keeps objects of its own. A handle stands for an entity in view.
#[derive(Serialize)]
#[doc(hidden)]
pub enum Change<'a> {
    /// If the handle is in use, the same entity has come again, and now has only these fields.
    Arrived {
        handle: u32,
        id: EntityId,
        fields: Fields<'a>,
    },
    Departed {
        handle: u32,
        last: Pose,
    },
    Fields {
        handle: u32,
        fields: Fields<'a>,
    },
    Own {
        fields: Fields<'a>,
    },
}

/// The entities around one avatar, kept from state packets.
pub struct Replica {
    receiver: Receiver,
    depth: Depth,
    pub(crate) terrain: Option<Arc<Terrain>>,
    held: Held,
    events: Vec<Seen>,
}

#[derive(Default)]
struct Held {
    entities: FxHashMap<u32, Entity>,
    handles: FxHashMap<EntityId, u32>,
    own: Values,
    /// Of the packet being read. Its events are named at its end, when all its arrivals are in.
    departed: Vec<(u32, EntityId)>,
    events: Vec<(EventId, u32, Option<u32>, Payload)>,
}

impl Held {
    fn take(&mut self, tick: u32, record: Record<'_>, observer: &mut impl FnMut(Change<'_>)) {
        match record {
            Record::Own { handle, motion, fields } => {
                self.take(tick, Record::Private { fields }, observer);
                self.take(tick, Record::Update { handle, motion: Some(motion), fields }, observer);
            }
            Record::Private { fields } => {
                self.own.apply(fields);
                observer(Change::Own { fields });
            }
            Record::Update { handle, motion, fields } => {
                let Some(entity) = self.entities.get_mut(&handle) else { return };
                // A correction that many share may follow the exact motion of one in focus.
                let is_news = entity.told.tick != tick;
                entity.update(tick, motion.filter(|_| is_news), fields);
                if !fields.is_empty() {
                    observer(Change::Fields { handle, fields });
                }
            }
            Record::Arrival { handle, id, motion, fields } => {
                let before = self.handles.get(&id).copied();
                if before != Some(handle) {
                    // It may have come back under another handle before its departure got through.
                    before.into_iter().chain([handle]).for_each(|stale| self.depart(stale, observer));
                    self.handles.insert(id, handle);
                }
                let entity = self.entities.entry(handle).or_insert_with(|| Entity {
                    id,
                    told: Told::new(motion, tick),
                    now: tick,
                    updated: tick,
                    drawn: Box::default(),
                    values: Values::default(),
                });
                entity.values.0.clear();
                entity.update(tick, Some(motion), fields);
                observer(Change::Arrived { handle, id, fields });
            }
            Record::Departure { handle } => self.depart(handle, observer),
            Record::Event { kind, subject, other, payload } => {
                self.events.push((kind, subject, other, Payload::from_slice(payload)));
            }
            _ => {}
        }
    }

    fn depart(&mut self, handle: u32, observer: &mut impl FnMut(Change<'_>)) {
        if let Some(entity) = self.entities.remove(&handle) {
            self.handles.remove(&entity.id);
            self.departed.push((handle, entity.id));
            observer(Change::Departed { handle, last: entity.pose() });
        }
    }

    fn name_events(&mut self, seen: &mut Vec<Seen>) {
        let name = |handle: u32| {
            let departed = || self.departed.iter().find(|gone| gone.0 == handle).map(|gone| gone.1);
            self.entities.get(&handle).map(Entity::id).or_else(departed)
        };
        seen.extend(self.events.drain(..).filter_map(|(kind, subject, other, payload)| {
            Some(Seen { kind, subject: name(subject)?, other: other.and_then(name), payload })
        }));
        self.departed.clear();
    }
}

impl Replica {
    /// An empty replica of the view that the server announced.
    pub fn new(schema: Arc<Schema>, scene: &Scene, view: u8) -> Self {
        let receiver = Receiver::new(schema, scene, view);
        Self { receiver, depth: Depth::Whole, terrain: None, held: Held::default(), events: Vec::new() }
    }

    /// A replica that acknowledges everything and keeps only its avatar's fields, for cheap bots.
    pub fn shallow(schema: Arc<Schema>, scene: &Scene, view: u8) -> Self {
        Self { depth: Depth::Own, ..Self::new(schema, scene, view) }
    }

    /// Has entities drawn along this ground. Without it, a guess may be drawn a little way into a wall.
    pub fn set_terrain(&mut self, terrain: Arc<Terrain>) {
        self.terrain = Some(terrain);
    }

    /// Takes a state packet. Returns `false` for one that is old, a duplicate or of another view.
    pub fn receive(&mut self, packet: &[u8]) -> Result<bool, PacketError> {
        self.receive_observed(packet, |_| ())
    }

    pub(crate) fn receive_observed(
        &mut self,
        packet: &[u8],
        mut observer: impl FnMut(Change<'_>),
    ) -> Result<bool, PacketError> {
        self.events.clear();
        let taken = self
            .receiver
            .read(packet, self.depth, |tick, record| self.held.take(tick, record, &mut observer))?;
        self.held.name_events(&mut self.events);
        let now = self.tick().unwrap_or_default();
        self.held.entities.values_mut().for_each(|entity| entity.now = now);
        Ok(taken)
    }

    /// What to tell the server, once a packet has come.
    pub fn ack(&self) -> Option<Ack> {
        self.receiver.ack()
    }

    /// The tick of the newest packet, wrapped to 32 bits.
    pub fn tick(&self) -> Option<u32> {
        self.ack().map(Ack::tick)
    }

    /// A field of the client's own avatar, whoever may see it.
    pub fn own<T: DeserializeOwned>(&self, field: FieldId) -> Option<T> {
        decode(self.held.own.raw(field)?).ok()
    }

    /// The same, as it was encoded.
    pub fn own_bytes(&self, field: FieldId) -> Option<&[u8]> {
        self.held.own.raw(field)
    }

    /// The number of entities in view, the avatar among them.
    pub fn len(&self) -> usize {
        self.held.entities.len()
    }

    /// Whether nothing is in view yet.
    pub fn is_empty(&self) -> bool {
        self.held.entities.is_empty()
    }

    /// The entities in view, in no order.
    pub fn entities(&self) -> impl Iterator<Item = &Entity> {
        self.held.entities.values()
    }

    /// The entity of this id, if it is in view.
    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.held.entities.get(self.held.handles.get(&id)?)
    }

    /// The entity that a [`Change`] has named.
    #[doc(hidden)]
    pub fn by_handle(&self, handle: u32) -> Option<&Entity> {
        self.held.entities.get(&handle)
    }

    /// Where to draw an entity, `ticks_later` after the newest packet came. It follows the entity's guess along the
    /// ground, and moves without jumps while it is asked for in each frame.
    pub fn smooth_pose(&self, entity: &Entity, ticks_later: f32) -> Pose {
        let later = ticks_later.clamp(-SILENT_TICKS, SILENT_TICKS);
        let tick = entity.now.wrapping_add_signed(later.floor() as i32);
        let mut follower = entity.drawn.0.lock().unwrap_or_else(PoisonError::into_inner);
        Follower::draw(&mut follower, &entity.told, self.terrain.as_deref(), tick, later - later.floor())
    }

    /// The events of the last packet given to [`receive`](Self::receive).
    pub fn events(&self) -> &[Seen] {
        &self.events
    }
}
