//! The changed fields of many entities. Where most have changed one number, as in a fight, those share a section.

use throng_schema::{FieldId, varint};

use super::{
    bits::{BitWriter, Word, bit_length, gap_order},
    packet::{NUMBERS, RUN, Section},
    table::{Handle, Table},
};

/// With fewer, a section of numbers is not worth its header.
const LEAST_NUMBERS: usize = 4;

/// An entity with changed fields.
#[derive(Clone, Copy, Default)]
pub(super) struct Change {
    pub(super) handle: Handle,
    /// The field and its value, if it is the only one and a whole number.
    number: Option<(FieldId, u32)>,
}

impl Change {
    #[inline]
    pub(super) fn of(table: &Table, handle: Handle, since: u32) -> Self {
        let only = table.cold[handle as usize].public.only_since(since);
        let number = only
            .filter(|only| table.kinds[usize::from(only.0.0)].is_number)
            .and_then(|(field, mut value)| Some((field, u32::try_from(varint::read(&mut value)?).ok()?)));
        Self { handle, number }
    }

    #[inline]
    fn value_of(&self, field: FieldId) -> Option<u32> {
        self.number.filter(|number| number.0 == field).map(|number| number.1)
    }
}

/// Appends the changes, which are sorted, and tells `unsent` of those that do not fit. `others` may be open already.
pub(super) fn write(
    table: &Table,
    changes: &[Change],
    since: u32,
    others: &mut Section,
    out: &mut Vec<u8>,
    limit: usize,
    mut unsent: impl FnMut(Handle),
) {
    let (mut field, mut votes) = (FieldId(u16::MAX), 0);
    for (other, _) in changes.iter().filter_map(|change| change.number) {
        field = if votes == 0 { other } else { field };
        votes += if other == field { 1 } else { -1 };
    }
    if votes >= LEAST_NUMBERS as i32 {
        let before = out.len();
        let sent = write_numbers(changes, field, out, limit);
        changes[sent..].iter().filter(|it| it.value_of(field).is_some()).for_each(|it| unsent(it.handle));
        if out.len() > before {
            others.close();
        }
        if votes as usize == changes.len() {
            return;
        }
    } else {
        field = FieldId(u16::MAX);
    }
    for Change { handle, .. } in changes.iter().filter(|change| change.value_of(field).is_none()) {
        if !others.push(out, limit, |out| table.write_fields(out, *handle, since)) {
            unsent(*handle);
        }
    }
}

/// Gives how far in the changes it got.
fn write_numbers(changes: &[Change], field: FieldId, out: &mut Vec<u8>, limit: usize) -> usize {
    let values = changes.iter().filter_map(|change| change.value_of(field));
    let (least, most) =
        values.fold((u32::MAX, 0), |(least, most), value| (least.min(value), most.max(value)));
    let (first, last) = (changes[0].handle, changes[changes.len() - 1].handle);
    let is_run =
        (last - first) as usize + 1 == changes.len() && changes.iter().all(|it| it.value_of(field).is_some());
    let order = if is_run { RUN } else { gap_order(first, last, changes.len()) };
    let (start, width) = (out.len(), bit_length(most - least));
    out.extend_from_slice(&[NUMBERS, order as u8, 0, 0, width as u8]);
    varint::write(out, field.0.into());
    varint::write(out, least.into());
    let mut writer = BitWriter::new(out, limit, 10 * changes.len());
    let (mut previous, mut count, mut passed) = (u32::MAX, 0u16, 0);
    for change in changes {
        if let Some(value) = change.value_of(field) {
            let gap =
                if is_run && count > 0 { Word::default() } else { Word::gap(previous, change.handle, order) };
            if !writer.fits(gap.bits() + width) || count == u16::MAX {
                break;
            }
            writer.put(gap);
            writer.put(Word::new((value - least).into(), width));
            (previous, count) = (change.handle, count + 1);
        }
        passed += 1;
    }
    drop(writer);
    out[start + 2..start + 4].copy_from_slice(&count.to_le_bytes());
    out.truncate(if count == 0 { start } else { out.len() });
    passed
}
