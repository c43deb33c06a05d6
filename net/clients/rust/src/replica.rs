//! What a client holds of the map around its avatar.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use throng_net::replication::{Ack, Depth, PacketError, Receiver, Record};
use throng_schema::{EntityId, EventId, FieldId, Payload, Pose, Scene, Schema, decode};

use crate::glide::Glide;

#[derive(Clone, Debug, Default)]
struct Values(Vec<(FieldId, Payload)>);

impl Values {
    fn raw(&self, field: FieldId) -> Option<&[u8]> {
        self.0.iter().find(|held| held.0 == field).map(|held| held.1.as_slice())
    }

    fn apply(&mut self, fields: &[(FieldId, Option<&[u8]>)]) {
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

/// An entity in view.
#[derive(Clone, Debug)]
pub struct Entity {
    id: EntityId,
    glide: Glide,
    updated: u32,
    values: Values,
}

impl Entity {
    /// Its id.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// Its newest pose, to 1/128 m on each axis. [`Replica::smooth_pose`] is the one to draw.
    pub fn pose(&self) -> Pose {
        self.glide.to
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

    fn update(&mut self, tick: u32, period: u8, lap: u8, pose: Pose, fields: &[(FieldId, Option<&[u8]>)]) {
        self.glide.aim(pose, tick, period, lap);
        self.updated = tick;
        self.values.apply(fields);
    }
}

/// An event in view.
#[derive(Clone, Debug, PartialEq)]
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

/// The entities around one avatar, kept from state packets.
pub struct Replica {
    receiver: Receiver,
    depth: Depth,
    held: Held,
    events: Vec<Seen>,
}

#[derive(Default)]
struct Held {
    entities: FxHashMap<u32, Entity>,
    handles: FxHashMap<EntityId, u32>,
    own: Values,
    /// The longest period heard of lately.
    lap: u8,
    /// Of the packet being read. Its events are named at its end, when all its arrivals are in.
    departed: Vec<(u32, EntityId)>,
    events: Vec<(EventId, u32, Option<u32>, Payload)>,
}

impl Held {
    fn take(&mut self, tick: u32, record: Record<'_>) {
        match record {
            Record::Own { handle, pose, fields } => {
                self.own.apply(fields);
                self.take(tick, Record::Update { handle, period: 1, pose, fields });
            }
            Record::Private { fields } => self.own.apply(fields),
            Record::Update { handle, period, pose, fields } => {
                if let Some(entity) = self.entities.get_mut(&handle) {
                    self.lap = self.lap.max(period);
                    entity.update(tick, period, self.lap, pose, fields);
                }
            }
            Record::Arrival { handle, id, pose, fields } => {
                let repeated = self.depart(handle).filter(|known| known.id == id);
                let glide = repeated.map_or(Glide::still(pose, tick), |known| known.glide);
                let mut entity = Entity { id, glide, updated: tick, values: Values::default() };
                entity.update(tick, 1, self.lap, pose, fields);
                self.handles.insert(id, handle);
                self.entities.insert(handle, entity);
            }
            Record::Departure { handle } => {
                let departed = self.depart(handle);
                self.departed.extend(departed.map(|entity| (handle, entity.id)));
            }
            Record::Event { kind, subject, other, payload } => {
                self.events.push((kind, subject, other, Payload::from_slice(payload)));
            }
            _ => {}
        }
    }

    fn depart(&mut self, handle: u32) -> Option<Entity> {
        self.entities.remove(&handle).inspect(|entity| {
            self.handles.remove(&entity.id);
        })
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
        Self { receiver, depth: Depth::Whole, held: Held::default(), events: Vec::new() }
    }

    /// A replica that acknowledges everything and keeps only its avatar's fields, for cheap bots.
    pub fn shallow(schema: Arc<Schema>, scene: &Scene, view: u8) -> Self {
        Self { depth: Depth::Own, ..Self::new(schema, scene, view) }
    }

    /// Takes a state packet. Returns `false` for one that is old, a duplicate or of another view.
    pub fn receive(&mut self, packet: &[u8]) -> Result<bool, PacketError> {
        self.events.clear();
        let taken = self.receiver.read(packet, self.depth, |tick, record| self.held.take(tick, record))?;
        self.held.name_events(&mut self.events);
        self.held.lap = self.held.lap.saturating_sub(u8::from(taken));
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

    /// Where to draw an entity, `ticks_later` after the newest packet came. It moves without jumps
    /// however rarely it is updated, and lags by about the gap between its updates.
    pub fn smooth_pose(&self, entity: &Entity, ticks_later: f32) -> Pose {
        entity.glide.at(self.tick().unwrap_or(entity.updated), ticks_later)
    }

    /// The events of the last packet given to [`receive`](Self::receive).
    pub fn events(&self) -> &[Seen] {
        &self.events
    }
}
