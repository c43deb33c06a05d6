//! An entity's encoded fields, oldest change first, so that the delta since any tick is a suffix.

use smallvec::SmallVec;
use throng_schema::FieldId;

use super::packet::{ABSENT, LAST};

#[derive(Clone, Copy)]
struct Mark {
    tick: u32,
    field: FieldId,
    start: u16,
}

#[derive(Default)]
pub(super) struct FieldLog {
    bytes: SmallVec<[u8; 56]>,
    marks: SmallVec<[Mark; 6]>,
}

/// A field's tag and its length.
#[inline]
fn tag(field: FieldId, flags: u8) -> ([u8; 2], usize) {
    let tag = field.0 << 2 | u16::from(flags);
    if tag < 0x80 { ([tag as u8, 0], 1) } else { ([tag as u8 | 0x80, (tag >> 7) as u8], 2) }
}

/// A list of fields that is being written.
#[derive(Default)]
pub(super) struct FieldList {
    /// Where its last field begins.
    pub(super) last: Option<usize>,
}

impl FieldList {
    pub(super) fn push(&mut self, out: &mut Vec<u8>, field: FieldId, value: Option<&[u8]>) {
        let (tag, length) = tag(field, if value.is_some() { 0 } else { ABSENT });
        self.last = Some(out.len());
        out.extend_from_slice(&tag[..length]);
        out.extend_from_slice(value.unwrap_or_default());
    }

    pub(super) fn end(self, out: &mut [u8]) {
        self.last.into_iter().for_each(|last| out[last] |= LAST);
    }
}

impl FieldLog {
    /// Records a change. `None` stays in the log, to tell watchers that the field is gone.
    pub(super) fn set(&mut self, field: FieldId, value: Option<&[u8]>, tick: u32) {
        let (tag, tag_length) = tag(field, if value.is_some() { LAST } else { LAST | ABSENT });
        let value = value.unwrap_or_default();
        // Most changes are to the field that changed last, and keep its length.
        if let Some(last) = self.marks.last_mut()
            && last.field == field
            && let [head, rest @ ..] = &mut self.bytes[usize::from(last.start)..]
            && rest.len() + 1 == tag_length + value.len()
        {
            *head = tag[0];
            rest[tag_length - 1..].copy_from_slice(value);
            last.tick = tick;
            return;
        }
        if let Some(index) = self.marks.iter().position(|mark| mark.field == field) {
            let span = self.span(index);
            self.marks.remove(index);
            self.marks[index..].iter_mut().for_each(|mark| mark.start -= span.len() as u16);
            self.bytes.drain(span);
        }
        if let Some(last) = self.marks.last() {
            self.bytes[usize::from(last.start)] &= !LAST;
        }
        self.marks.push(Mark { tick, field, start: self.bytes.len() as u16 });
        self.bytes.extend_from_slice(&tag[..tag_length]);
        self.bytes.extend_from_slice(value);
    }

    /// The fields that changed after `tick`, as a packet has them.
    #[inline]
    pub(super) fn since(&self, tick: u32) -> &[u8] {
        let oldest = self.marks.iter().rev().take_while(|mark| mark.tick > tick).last();
        oldest.map_or(&[], |mark| &self.bytes[usize::from(mark.start)..])
    }

    /// The one field that changed after `tick`, if no other did and the entity still has it.
    #[inline]
    pub(super) fn only_since(&self, tick: u32) -> Option<(FieldId, &[u8])> {
        let (last, others) = self.marks.split_last()?;
        let is_only = last.tick > tick && others.last().is_none_or(|before| before.tick <= tick);
        Some((last.field, self.value_at(others.len()).filter(|_| is_only)?))
    }

    /// The fields that the entity has.
    pub(super) fn values(&self) -> impl Iterator<Item = (FieldId, &[u8])> {
        (0..self.marks.len()).filter_map(|index| Some((self.marks[index].field, self.value_at(index)?)))
    }

    pub(super) fn get(&self, field: FieldId) -> Option<&[u8]> {
        self.value_at(self.marks.iter().position(|mark| mark.field == field)?)
    }

    fn value_at(&self, index: usize) -> Option<&[u8]> {
        let record = &self.bytes[self.span(index)];
        (record[0] & ABSENT == 0).then(|| &record[tag(self.marks[index].field, 0).1..])
    }

    fn span(&self, index: usize) -> std::ops::Range<usize> {
        let end = self.marks.get(index + 1).map_or(self.bytes.len(), |next| next.start.into());
        self.marks[index].start.into()..end
    }
}
