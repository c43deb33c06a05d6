//! A first view of a crowd. Those who are not near arrive a page at a time, copied from bytes that all newcomers share.

use super::{
    arrivals::write_arrival,
    bits::Word,
    table::{Table, bit, handles},
    templates::Templates,
};

/// Half a metre.
const PRECISION: usize = 3;

/// The arrivals of one page in one tick, without names.
pub(super) struct Page {
    tick: u32,
    /// A bit for each template that they use, and for each entity that has a name.
    pub(super) templates: u16,
    pub(super) named: u64,
    /// Where each entity's bytes start, and where the last end.
    starts: [u16; 65],
    bytes: Vec<u8>,
}

impl Page {
    /// Appends as many of `wanted` as fit, and gives those.
    #[inline]
    pub(super) fn copy(&self, mut wanted: u64, out: &mut Vec<u8>, limit: usize) -> u64 {
        let mut sent = 0;
        while wanted != 0 {
            let first = wanted.trailing_zeros() as usize;
            let starts = &self.starts[first..=first + (wanted >> first).trailing_ones() as usize];
            let room = limit.saturating_sub(out.len());
            let fit = starts.partition_point(|&end| usize::from(end - starts[0]) <= room) - 1;
            out.extend_from_slice(&self.bytes[starts[0].into()..starts[fit].into()]);
            sent |= u64::MAX.unbounded_shr(64 - fit as u32) << first;
            wanted = if fit + 1 < starts.len() { 0 } else { wanted & !sent };
        }
        sent
    }
}

#[derive(Default)]
pub(super) struct Rush {
    pages: Vec<Option<Box<Page>>>,
}

impl Rush {
    /// The tick's coarse forms must have been made.
    #[inline]
    pub(super) fn page(&mut self, table: &Table, templates: &mut Templates, index: u32) -> &Page {
        self.pages.resize_with(table.pages.len(), || None);
        let empty = || Box::new(Page { tick: 0, templates: 0, named: 0, starts: [0; 65], bytes: Vec::new() });
        let page = self.pages[index as usize].get_or_insert_with(empty);
        if std::mem::replace(&mut page.tick, table.now) != table.now {
            (page.templates, page.named) = (0, 0);
            page.bytes.clear();
            for handle in handles(index, u64::MAX) {
                if table.pages[index as usize].live & bit(handle) != 0 {
                    let difference = templates.get(table, handle);
                    let motion = match table.movers.forms[handle as usize].at(PRECISION) {
                        (0, _) => (0, table.movers.exact(handle, table.now)),
                        (precision, word) => (precision, [word, Word::default()]),
                    };
                    write_arrival(&mut page.bytes, handle, motion, difference, false);
                    page.templates |= 1 << difference.template;
                    page.named |= if difference.has_names() { bit(handle) } else { 0 };
                }
                page.starts[handle as usize % 64 + 1] = page.bytes.len() as u16;
            }
        }
        page
    }
}
