//! What one tick changed. Replication reads frames and never touches the world.

use serde::{Deserialize, Serialize};

use crate::{Cell, EntityId, EventId, FieldId, Payload, Pose, Tick, varint};

/// What became of an entity, as one cell saw it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Change {
    /// It was born here or came from another cell. The entry has all its fields.
    Arrived,
    /// Its pose or its fields changed. The entry has the fields that did.
    Changed,
    /// It went to another cell, in whose frame of this tick it arrives.
    Left,
    /// It is gone for good.
    Removed,
}

/// One entity's part of a frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry<'a> {
    /// The entity.
    pub id: EntityId,
    /// The cell whose frame this is part of.
    pub cell: Cell,
    /// What became of it.
    pub change: Change,
    /// Its pose after the tick.
    pub pose: Pose,
    /// Its fields.
    pub fields: Fields<'a>,
}

/// An entry's fields with their encoded values; `None` for a field that the entity lost.
#[derive(Clone, Debug, PartialEq)]
pub struct Fields<'a>(&'a [u8]);

impl<'a> Iterator for Fields<'a> {
    type Item = (FieldId, Option<&'a [u8]>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let field = FieldId(varint::read(&mut self.0)? as u16);
        match varint::read(&mut self.0)? {
            0 => Some((field, None)),
            length => Some((field, Some(self.0.split_off(..length as usize - 1)?))),
        }
    }
}

/// Something that happened to an entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// Which of the schema's events it is.
    pub kind: EventId,
    /// The cell whose frame this is part of.
    pub cell: Cell,
    /// The entity whose rule emitted it.
    pub subject: EntityId,
    /// The other party, such as an attacker or a target.
    pub other: Option<EntityId>,
    /// Its encoded value.
    pub payload: Payload,
}

impl Event {
    /// An event.
    pub fn new(
        kind: EventId,
        cell: Cell,
        subject: EntityId,
        other: Option<EntityId>,
        payload: Payload,
    ) -> Self {
        Self { kind, cell, subject, other, payload }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Row {
    id: EntityId,
    pose: Pose,
    cell: Cell,
    change: Change,
    /// Where its fields begin; they end where the next row's do.
    start: u32,
}

/// The frames of one tick for any number of cells, in shared buffers: most cells of a large map
/// change little, and a buffer for each would cost more than its contents.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frames {
    tick: Tick,
    rows: Vec<Row>,
    fields: Vec<u8>,
    events: Vec<Event>,
}

impl Frames {
    /// Frames in which nothing has changed yet.
    pub fn new(tick: Tick) -> Self {
        Self { tick, ..Self::default() }
    }

    /// Empty frames for `tick`, with room for a little more than this many entries and bytes of fields.
    pub fn with_room(tick: Tick, (entries, bytes): (usize, usize)) -> Self {
        let (rows, fields) = (Vec::with_capacity(entries * 9 / 8), Vec::with_capacity(bytes * 9 / 8));
        Self { tick, rows, fields, events: Vec::new() }
    }

    /// How many entries and bytes of fields they hold.
    pub fn size(&self) -> (usize, usize) {
        (self.rows.len(), self.fields.len())
    }

    /// The tick that made them.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Whether nothing changed and nothing happened.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.events.is_empty()
    }

    /// Begins an entry.
    #[inline]
    pub fn push_entry(&mut self, id: EntityId, cell: Cell, change: Change, pose: Pose) {
        self.rows.push(Row { id, pose, cell, change, start: self.fields.len() as u32 });
    }

    /// Adds a field to the latest entry.
    #[inline]
    pub fn push_field(&mut self, field: FieldId, value: Option<&[u8]>) {
        varint::write(&mut self.fields, field.0.into());
        varint::write(&mut self.fields, value.map_or(0, |value| value.len() as u64 + 1));
        self.fields.extend_from_slice(value.unwrap_or_default());
    }

    /// Adds an event.
    pub fn push_event(&mut self, event: Event) {
        self.events.push(event);
    }

    /// Sorts the events by their subjects, and keeps the order of each one's.
    pub fn sort_events(&mut self) {
        if !self.events.is_sorted_by_key(|event| event.subject) {
            self.events.sort_by_cached_key(|event| event.subject);
        }
    }

    /// The entries. Their order means nothing.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = Entry<'_>> {
        self.rows.iter().enumerate().map(|(index, row)| {
            let end = self.rows.get(index + 1).map_or(self.fields.len(), |next| next.start as usize);
            let fields = Fields(self.fields.get(row.start as usize..end).unwrap_or_default());
            Entry { id: row.id, cell: row.cell, change: row.change, pose: row.pose, fields }
        })
    }

    /// The events. Those of one subject are in the order in which it emitted them.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Moves all that `other` has to the end of these.
    pub fn append(&mut self, other: &mut Frames) {
        let offset = self.fields.len() as u32;
        self.rows.extend(other.rows.drain(..).map(|row| Row { start: row.start + offset, ..row }));
        self.fields.append(&mut other.fields);
        self.events.append(&mut other.events);
    }

    /// Adds the frames that `other` has for the chosen cells.
    pub fn merge(&mut self, other: &Frames, mut cells: impl FnMut(Cell) -> bool) {
        for entry in other.entries().filter(|entry| cells(entry.cell)) {
            self.push_entry(entry.id, entry.cell, entry.change, entry.pose);
            self.fields.extend_from_slice(entry.fields.0);
        }
        self.events.extend(other.events.iter().filter(|event| cells(event.cell)).cloned());
    }
}
