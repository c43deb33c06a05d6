//! Arrivals in few bytes. A crowd is much alike, so a packet says once what many have in common, and of each entity
//! only how it differs. Both are encoded once for all watchers.

use smallvec::SmallVec;
use throng_schema::{FieldId, Payload, varint};

use super::{
    field_log::FieldList,
    packet::{BIRTHPLACE_BITS, LAST, TEMPLATE, TEMPLATES},
    table::{Handle, Table},
};

/// An entity with more bytes of fields uses the empty template, so that its arrival always fits a packet.
pub(super) const ENTITY_BYTES: usize = 160;
/// An entity that differs by more bytes from every template becomes one.
const DIFFERENCE_BYTES: usize = 12;

#[derive(Default)]
struct Template {
    birthplace: u64,
    fields: Vec<(FieldId, Payload)>,
    section: Vec<u8>,
    /// The ticks in which it was made and last used.
    made: u32,
    used: u32,
}

/// An entity's id and fields, as they differ from a template.
#[derive(Clone, Default)]
pub(super) struct Difference {
    pub(super) template: u8,
    made: u32,
    /// The id, the fields that cannot wait, and the names. No field is marked as the last.
    bytes: SmallVec<[u8; 32]>,
    /// Without the names and with them: the length, and where the last field begins, or 0 if there is none.
    ends: [(u16, u16); 2],
}

impl Difference {
    pub(super) fn has_names(&self) -> bool {
        self.ends[0] != self.ends[1]
    }

    /// Appends it, and says whether it had fields.
    #[inline]
    pub(super) fn write(&self, out: &mut Vec<u8>, named: bool) -> bool {
        let (start, (length, last)) = (out.len(), self.ends[usize::from(named)]);
        out.extend_from_slice(&self.bytes[..length.into()]);
        out[start + usize::from(last)] |= if last > 0 { LAST } else { 0 };
        last > 0
    }
}

#[derive(Default)]
pub(super) struct Templates {
    templates: [Template; TEMPLATES],
    differences: Vec<Difference>,
    /// Each entity's record of its names, with the tick that it was made in.
    names: Vec<(u32, SmallVec<[u8; 16]>)>,
}

fn birthplace(table: &Table, handle: Handle) -> u64 {
    table.cold[handle as usize].id.to_bits() % (1 << BIRTHPLACE_BITS)
}

fn urgent_fields(table: &Table, handle: Handle) -> impl Iterator<Item = (FieldId, &[u8])> {
    table.cold[handle as usize]
        .public
        .values()
        .filter(|(field, _)| !table.kinds[usize::from(field.0)].is_name)
}

impl Template {
    fn of(number: usize, table: &Table, handle: Handle) -> Self {
        let (birthplace, mut section) = (birthplace(table, handle), vec![TEMPLATE, number as u8]);
        varint::write(&mut section, birthplace);
        let mut list = FieldList::default();
        urgent_fields(table, handle).for_each(|(field, value)| list.push(&mut section, field, Some(value)));
        list.end(&mut section);
        let fields = urgent_fields(table, handle).map(|(field, value)| (field, value.into())).collect();
        Self { birthplace, fields, section, made: table.now, used: table.now }
    }

    fn difference(&self, number: usize, table: &Table, handle: Handle, bytes: &mut Vec<u8>) -> Difference {
        let (cold, mut list) = (&table.cold[handle as usize], FieldList::default());
        bytes.clear();
        varint::write(bytes, cold.id.to_bits() >> BIRTHPLACE_BITS);
        varint::write(bytes, birthplace(table, handle) ^ self.birthplace);
        let mut shared = 0;
        for (field, value) in urgent_fields(table, handle) {
            let same = self.fields.iter().find(|same| same.0 == field);
            shared += usize::from(same.is_some());
            if same.is_none_or(|same| *same.1 != *value) {
                list.push(bytes, field, Some(value));
            }
        }
        if shared < self.fields.len() {
            let lacking = self.fields.iter().filter(|(field, _)| cold.public.get(*field).is_none());
            lacking.for_each(|(field, _)| list.push(bytes, *field, None));
        }
        let unnamed = (bytes.len() as u16, list.last.unwrap_or(0) as u16);
        table.names(handle).for_each(|(field, value)| list.push(bytes, field, Some(value)));
        let ends = [unnamed, (bytes.len() as u16, list.last.unwrap_or(0) as u16)];
        Difference { template: number as u8, made: table.now, bytes: SmallVec::from_slice(bytes), ends }
    }
}

impl Templates {
    pub(super) fn section(&self, number: usize) -> &[u8] {
        &self.templates[number].section
    }

    #[inline]
    pub(super) fn get(&mut self, table: &Table, handle: Handle) -> &Difference {
        let known = self.differences.get(handle as usize).filter(|it| {
            it.made >= table.edited[handle as usize].max(self.templates[usize::from(it.template)].made + 1)
                || it.made == table.now
        });
        if known.is_none() {
            self.differences.resize(table.cold.len(), Difference::default());
            self.differences[handle as usize] = self.choose(table, handle);
        }
        let difference = &self.differences[handle as usize];
        self.templates[usize::from(difference.template)].used = table.now;
        difference
    }

    /// An entity's handle and names, or nothing if it has none.
    #[inline]
    pub(super) fn names(&mut self, table: &Table, handle: Handle) -> &[u8] {
        self.names.resize(table.cold.len(), Default::default());
        let (made, record) = &mut self.names[handle as usize];
        if *made < table.renamed[handle as usize] {
            let (mut bytes, mut list) = (Vec::new(), FieldList::default());
            varint::write(&mut bytes, handle.into());
            table.names(handle).for_each(|(field, value)| list.push(&mut bytes, field, Some(value)));
            bytes.truncate(if list.last.is_some() { bytes.len() } else { 0 });
            list.end(&mut bytes);
            (*made, *record) = (table.now, SmallVec::from_slice(&bytes));
        }
        record
    }

    fn choose(&mut self, table: &Table, handle: Handle) -> Difference {
        let mut bytes = Vec::with_capacity(64);
        let mut against = |templates: &[Template], number: usize| {
            templates[number].difference(number, table, handle, &mut bytes)
        };
        let is_small = |difference: &Difference| usize::from(difference.ends[0].0) <= DIFFERENCE_BYTES;
        let size: usize = table.cold[handle as usize].public.values().map(|(_, value)| 2 + value.len()).sum();
        if size > ENTITY_BYTES
            || table.movers.is_veiled(handle)
            || urgent_fields(table, handle).next().is_none()
        {
            return against(&self.templates, 0);
        }
        let mut best = against(&self.templates, self.differences[handle as usize].template.into());
        for number in (1..TEMPLATES).filter(|&number| self.templates[number].made > 0) {
            if is_small(&best) {
                return best;
            }
            best = std::cmp::min_by_key(best, against(&self.templates, number), |it| it.ends[0].0);
        }
        // One that a packet of this tick has used must stay as it is.
        let spare = (1..TEMPLATES).min_by_key(|&number| self.templates[number].used);
        match spare.filter(|&number| !is_small(&best) && self.templates[number].used < table.now) {
            Some(number) => {
                self.templates[number] = Template::of(number, table, handle);
                against(&self.templates, number)
            }
            None => best,
        }
    }
}
