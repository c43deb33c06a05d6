//! The reading end: takes state packets apart, and says which came.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_schema::{EntityId, EventId, FieldId, Pose, Scene, Schema, ValueError, varint};

use super::{
    HANDLE_BITS,
    packet::{self, ABSENT, HAS_FIELDS, LAST, PoseCodec},
    table::handles,
};

/// Which packets a client has taken in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ack {
    pub(super) view: u8,
    /// The newest packet's.
    #[serde(with = "postcard::fixint::le")]
    pub(super) tick: u32,
    /// Bit `n` is for the packet `n + 1` ticks before it.
    #[serde(with = "postcard::fixint::le")]
    earlier: u32,
}

impl Ack {
    /// The tick of the newest packet, wrapped to 32 bits.
    pub fn tick(self) -> u32 {
        self.tick
    }

    pub(super) fn has(self, ticks_earlier: u32) -> bool {
        ticks_earlier == 0 || self.earlier.unbounded_shr(ticks_earlier - 1) & 1 == 1
    }
}

/// Why a state packet cannot be read. Part of it may have been given out, so the view is unusable.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PacketError {
    /// The scene fails [`Scene::check`].
    #[error("the server's scene is unusable: {0}")]
    Scene(String),
    /// The packet does not follow the layout or the schema.
    #[error("a malformed state packet: {0}")]
    Malformed(#[from] ValueError),
}

/// How much of a packet to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Depth {
    /// Everything.
    Whole,
    /// The client's own avatar. The rest is acknowledged unread, as a load generator may.
    Own,
}

/// Fields with their encoded values; `None` for one that the entity lost.
type Fields<'a> = &'a [(FieldId, Option<&'a [u8]>)];

/// One statement of a state packet. A handle stands for an entity from its arrival to its departure;
/// a statement about any other handle is to be ignored.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the members are the same throughout, and explained above")]
pub enum Record<'a> {
    /// What everyone sees of the client's avatar changed.
    Own { handle: u32, pose: Pose, fields: Fields<'a> },
    /// The avatar's owner-only fields changed.
    Private { fields: Fields<'a> },
    /// An entity came into view, with all its fields. It may be said again.
    Arrival { handle: u32, id: EntityId, pose: Pose, fields: Fields<'a> },
    /// An entity left the view.
    Departure { handle: u32 },
    /// An entity changed. If it goes on changing, expect to hear again in `period` ticks.
    Update { handle: u32, period: u8, pose: Pose, fields: Fields<'a> },
    /// Something happened, perhaps to an entity that arrives or departs in this packet.
    Event { kind: EventId, subject: u32, other: Option<u32>, payload: &'a [u8] },
}

/// Reads the state packets of one view.
pub struct Receiver {
    schema: Arc<Schema>,
    codec: Result<PoseCodec, String>,
    view: u8,
    ack: Option<Ack>,
}

impl Receiver {
    /// A receiver for the view that the server announced.
    pub fn new(schema: Arc<Schema>, scene: &Scene, view: u8) -> Self {
        Self { schema, codec: scene.check().map(|()| PoseCodec::new(scene)), view, ack: None }
    }

    /// What to tell the server, once a packet has come.
    pub fn ack(&self) -> Option<Ack> {
        self.ack
    }

    /// Gives a packet's records to `visit`, each with the packet's tick. Returns `false` for one that is of
    /// another view, or no newer than the last: dropping those is what makes reordering harmless.
    pub fn read(
        &mut self,
        packet: &[u8],
        depth: Depth,
        mut visit: impl FnMut(u32, Record<'_>),
    ) -> Result<bool, PacketError> {
        let codec = self.codec.clone().map_err(PacketError::Scene)?;
        let mut reader =
            Reader { schema: &self.schema, codec, bytes: packet, fields: Vec::new(), previous: Vec::new() };
        let ([view], tick) = (reader.fixed()?, u32::from_le_bytes(reader.fixed()?));
        let newer_by = self.ack.map_or(u32::MAX / 2, |ack| tick.wrapping_sub(ack.tick));
        if view != self.view || newer_by as i32 <= 0 {
            return Ok(false);
        }
        while let Some(&tag) = reader.bytes.split_off_first() {
            if depth == Depth::Own && tag > packet::PRIVATE {
                break;
            }
            reader.section(tag, &mut |record| visit(tick, record))?;
        }
        let earlier = self.ack.map_or(0, |ack| (ack.earlier << 1 | 1).unbounded_shl(newer_by - 1));
        self.ack = Some(Ack { view, tick, earlier });
        Ok(true)
    }
}

struct Reader<'a> {
    schema: &'a Schema,
    codec: PoseCodec,
    bytes: &'a [u8],
    fields: Vec<(FieldId, Option<&'a [u8]>)>,
    /// The fields of the packet's last arrival.
    previous: Vec<(FieldId, Option<&'a [u8]>)>,
}

impl Reader<'_> {
    fn section(&mut self, tag: u8, visit: &mut impl FnMut(Record<'_>)) -> Result<(), ValueError> {
        match tag {
            packet::OWN => {
                let (handle, pose) = (self.handle()?, self.body()?);
                visit(Record::Own { handle, pose, fields: &self.fields });
            }
            packet::PRIVATE => {
                self.read_fields()?;
                visit(Record::Private { fields: &self.fields });
            }
            packet::DEPARTURES => {
                for _ in 0..self.byte()? {
                    visit(Record::Departure { handle: self.handle()? });
                }
            }
            packet::ARRIVALS => (0..self.byte()?).try_for_each(|_| self.arrival(visit))?,
            packet::UPDATES => {
                let period = self.byte()?;
                for _ in 0..self.byte()? {
                    let (handle, pose) = (self.handle()?, self.body()?);
                    visit(Record::Update { handle, period, pose, fields: &self.fields });
                }
            }
            packet::PAGE => {
                let (period, page) = (self.byte()?, self.number(HANDLE_BITS - 6)?);
                for handle in handles(page, u64::from_le_bytes(self.fixed()?)) {
                    let pose = self.body()?;
                    visit(Record::Update { handle, period, pose, fields: &self.fields });
                }
            }
            packet::EVENTS => {
                for _ in 0..self.byte()? {
                    let (kind, subject) = (EventId(self.number(16)? as u16), self.handle()?);
                    let other = self.number(HANDLE_BITS + 1)?.checked_sub(1);
                    let spec = self.schema.events.get(usize::from(kind.0)).ok_or(ValueError::Range)?;
                    visit(Record::Event { kind, subject, other, payload: spec.ty.take(&mut self.bytes)? });
                }
            }
            _ => return Err(ValueError::Range),
        }
        Ok(())
    }

    fn arrival(&mut self, visit: &mut impl FnMut(Record<'_>)) -> Result<(), ValueError> {
        let handle = self.handle()?;
        let id = EntityId::from_bits(varint::read(&mut self.bytes).ok_or(ValueError::Short)?);
        let pose = self.body()?;
        for (field, value) in self.fields.iter_mut().filter(|field| field.1.is_none()) {
            *value = self.previous.iter().find(|previous| previous.0 == *field).ok_or(ValueError::Range)?.1;
        }
        visit(Record::Arrival { handle, id, pose, fields: &self.fields });
        std::mem::swap(&mut self.fields, &mut self.previous);
        Ok(())
    }

    #[inline]
    fn body(&mut self) -> Result<Pose, ValueError> {
        let bytes = self.bytes.split_off(..self.codec.bytes).ok_or(ValueError::Short)?;
        let packed = bytes.iter().rfold(0, |packed, &byte| packed << 8 | u64::from(byte));
        self.fields.clear();
        if packed & HAS_FIELDS != 0 {
            self.read_fields()?;
        }
        Ok(self.codec.unpack(packed))
    }

    fn read_fields(&mut self) -> Result<(), ValueError> {
        self.fields.clear();
        loop {
            let tag = self.number(14)?;
            let spec = self.schema.fields.get(tag as usize >> 2).ok_or(ValueError::Range)?;
            let value = if tag as u8 & ABSENT == 0 { Some(spec.ty.take(&mut self.bytes)?) } else { None };
            self.fields.push((FieldId((tag >> 2) as u16), value));
            if tag as u8 & LAST != 0 {
                return Ok(());
            }
        }
    }

    fn handle(&mut self) -> Result<u32, ValueError> {
        self.number(HANDLE_BITS)
    }

    fn number(&mut self, bits: u32) -> Result<u32, ValueError> {
        let number = varint::read(&mut self.bytes).ok_or(ValueError::Short)?;
        if number >> bits == 0 { Ok(number as u32) } else { Err(ValueError::Range) }
    }

    fn byte(&mut self) -> Result<u8, ValueError> {
        self.fixed().map(u8::from_le_bytes)
    }

    fn fixed<const N: usize>(&mut self) -> Result<[u8; N], ValueError> {
        let (value, rest) = self.bytes.split_first_chunk().ok_or(ValueError::Short)?;
        self.bytes = rest;
        Ok(*value)
    }
}
