//! The reading end: takes state packets apart, and says which came.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_schema::{EntityId, EventId, FieldId, Scene, Schema, Type, ValueError, varint};

use crate::{
    Motion,
    bits::BitReader,
    forms::{Basis, Lattice, period_bits},
    layout::{self, ABSENT, BIRTHPLACE_BITS, HANDLE_BITS, LAST, TEMPLATES},
};

/// Which packets a client has taken in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ack {
    view: u8,
    /// The newest packet's.
    #[serde(with = "postcard::fixint::le")]
    tick: u32,
    /// Bit `n` is for the packet `n + 1` ticks before it.
    #[serde(with = "postcard::fixint::le")]
    earlier: u32,
}

impl Ack {
    /// The tick of the newest packet, wrapped to 32 bits.
    pub fn tick(self) -> u32 {
        self.tick
    }

    /// The view that it is of.
    pub fn view(self) -> u8 {
        self.view
    }

    /// Whether the packet of that many ticks before the newest came.
    #[inline]
    pub fn has(self, ticks_earlier: u32) -> bool {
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

/// Fields with their encoded values, to be applied in order; `None` for one that the entity lacks.
pub type Fields<'a> = &'a [(FieldId, Option<&'a [u8]>)];

/// One statement of a state packet. A handle stands for an entity from its arrival to its departure;
/// a statement about any other handle is to be ignored.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the members are the same throughout, and explained above")]
pub enum Record<'a> {
    /// What everyone sees of the client's avatar changed.
    Own { handle: u32, motion: Motion, fields: Fields<'a> },
    /// The avatar's owner-only fields changed.
    Private { fields: Fields<'a> },
    /// An entity came into view, with all its fields but perhaps its names. It may be said again.
    Arrival { handle: u32, id: EntityId, motion: Motion, fields: Fields<'a> },
    /// An entity left the view.
    Departure { handle: u32 },
    /// An entity's motion changed, or its fields, or both.
    Update { handle: u32, motion: Option<Motion>, fields: Fields<'a> },
    /// Something happened, perhaps to an entity that arrives or departs in this packet.
    Event { kind: EventId, subject: u32, other: Option<u32>, payload: &'a [u8] },
}

/// Reads the state packets of one view.
pub struct Receiver {
    schema: Arc<Schema>,
    lattice: Result<Lattice, String>,
    view: u8,
    ack: Option<Ack>,
}

impl Receiver {
    /// A receiver for the view that the server announced.
    pub fn new(schema: Arc<Schema>, scene: &Scene, view: u8) -> Self {
        Self { schema, lattice: scene.check().map(|()| Lattice::new(scene)), view, ack: None }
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
        let lattice = self.lattice.clone().map_err(PacketError::Scene)?;
        let mut reader = Reader {
            schema: &self.schema,
            lattice,
            tick: 0,
            bytes: packet,
            fields: Vec::new(),
            basis: None,
            templates: Vec::new(),
        };
        let ([view], tick) = (reader.fixed()?, u32::from_le_bytes(reader.fixed()?));
        let newer_by = self.ack.map_or(u32::MAX / 2, |ack| tick.wrapping_sub(ack.tick));
        if view != self.view || newer_by as i32 <= 0 {
            return Ok(false);
        }
        reader.tick = tick;
        while let Some(&tag) = reader.bytes.split_off_first() {
            if depth == Depth::Own && tag > layout::PRIVATE {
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
    lattice: Lattice,
    tick: u32,
    bytes: &'a [u8],
    fields: Vec<(FieldId, Option<&'a [u8]>)>,
    basis: Option<Basis>,
    templates: Vec<Template<'a>>,
}

struct Template<'a> {
    number: u8,
    birthplace: u32,
    fields: Vec<(FieldId, Option<&'a [u8]>)>,
}

impl Reader<'_> {
    fn section(&mut self, tag: u8, visit: &mut impl FnMut(Record<'_>)) -> Result<(), ValueError> {
        match tag {
            layout::OWN => {
                let (handle, motion) = self.update()?;
                visit(Record::Own { handle, motion, fields: &self.fields });
            }
            layout::PRIVATE => {
                self.read_fields()?;
                visit(Record::Private { fields: &self.fields });
            }
            layout::DEPARTURES => {
                for _ in 0..self.byte()? {
                    visit(Record::Departure { handle: self.handle()? });
                }
            }
            layout::ARRIVALS => (0..self.byte()?).try_for_each(|_| self.arrival(visit))?,
            layout::UPDATES => {
                for _ in 0..self.byte()? {
                    let (handle, motion) = self.update()?;
                    visit(Record::Update { handle, motion: Some(motion), fields: &self.fields });
                }
            }
            layout::FIELDS => {
                for _ in 0..self.byte()? {
                    let handle = self.handle()?;
                    self.read_fields()?;
                    visit(Record::Update { handle, motion: None, fields: &self.fields });
                }
            }
            layout::MOTION => self.motions(visit)?,
            layout::NUMBERS => self.numbers(visit)?,
            layout::BASIS => self.basis = Some(Basis::read(|bits| self.number(bits))?),
            layout::TEMPLATE => {
                let (number, birthplace) = (self.byte()?, self.number(BIRTHPLACE_BITS)?);
                self.read_fields()?;
                self.templates.push(Template {
                    number,
                    birthplace,
                    fields: std::mem::take(&mut self.fields),
                });
            }
            layout::EVENTS => {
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

    fn update(&mut self) -> Result<(u32, Motion), ValueError> {
        let handle = self.handle()?;
        let mut bits = BitReader::new(self.bytes);
        let (motion, has_fields) = (self.lattice.read(&mut bits, 0, None)?, bits.flag()?);
        self.bytes = bits.rest();
        self.read_any_fields(has_fields)?;
        Ok((handle, motion))
    }

    fn arrival(&mut self, visit: &mut impl FnMut(Record<'_>)) -> Result<(), ValueError> {
        let (handle, head) = (self.handle()?, self.byte()?);
        let mut bits = BitReader::new(self.bytes);
        let motion = self.lattice.read(&mut bits, usize::from(head >> 4 & 7), self.basis.as_ref())?;
        self.bytes = bits.rest();
        let birth = varint::read(&mut self.bytes).ok_or(ValueError::Short)?;
        let mut birthplace = self.number(BIRTHPLACE_BITS)?;
        self.read_any_fields(head >> 7 == 1)?;
        if let number @ 1.. = head % TEMPLATES as u8 {
            let template = self.templates.iter().rfind(|it| it.number == number).ok_or(ValueError::Range)?;
            birthplace ^= template.birthplace;
            self.fields.splice(..0, template.fields.iter().copied());
        }
        let id = EntityId::from_bits(birth << BIRTHPLACE_BITS | u64::from(birthplace));
        visit(Record::Arrival { handle, id, motion, fields: &self.fields });
        Ok(())
    }

    fn motions(&mut self, visit: &mut impl FnMut(Record<'_>)) -> Result<(), ValueError> {
        let (form, count) = (self.byte()?, u16::from_le_bytes(self.fixed()?));
        let (mut bits, mut handle) = (BitReader::new(self.bytes), u32::MAX);
        let period_bits = period_bits(usize::from(form >> 4));
        let phase = u32::from(count) % (1 << period_bits);
        for _ in 0..count >> period_bits {
            handle = bits.handle_after(handle, (form & 15).into())?;
            let motion = Some(self.lattice.read(&mut bits, usize::from(form >> 4), self.basis.as_ref())?);
            visit(Record::Update { handle: handle << period_bits | phase, motion, fields: &[] });
        }
        self.bytes = bits.rest();
        Ok(())
    }

    fn numbers(&mut self, visit: &mut impl FnMut(Record<'_>)) -> Result<(), ValueError> {
        let (order, count, width) = (self.byte()?, u16::from_le_bytes(self.fixed()?), self.byte()?);
        let (field, least) = (FieldId(self.number(12)? as u16), self.number(32)?);
        let spec =
            self.schema.fields.get(usize::from(field.0)).filter(|_| width <= 32).ok_or(ValueError::Range)?;
        if !matches!(spec.ty, Type::U16 | Type::U32 | Type::U64) {
            return Err(ValueError::Range);
        }
        let (mut bits, mut handle, mut value) = (BitReader::new(self.bytes), u32::MAX, Vec::new());
        for index in 0..count {
            let follows = u32::from(order) == layout::RUN && index > 0;
            handle = if follows { handle + 1 } else { bits.handle_after(handle, order.into())? };
            value.clear();
            varint::write(&mut value, u64::from(least) + u64::from(bits.take(width.into())?));
            spec.ty.check(&value)?;
            visit(Record::Update { handle, motion: None, fields: &[(field, Some(&value))] });
        }
        self.bytes = bits.rest();
        Ok(())
    }

    fn read_any_fields(&mut self, has_fields: bool) -> Result<(), ValueError> {
        self.fields.clear();
        if has_fields { self.read_fields() } else { Ok(()) }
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
