//! For watchers without a budget, who are sent every move and so need no guesses.

use super::{
    corrections::write_section,
    holdings::Holdings,
    table::{Table, handles},
};

/// Each page's moves of this tick, encoded once.
#[derive(Default)]
pub(super) struct EveryMove {
    /// The tick that each is of, who moved in it, and the section.
    pages: Vec<(u32, u64, Vec<u8>)>,
}

impl EveryMove {
    pub(super) fn write(&mut self, holdings: &Holdings, table: &Table, since: u32, out: &mut Vec<u8>) {
        let (now, movers) = (table.now, &table.movers);
        let moved = |page, since| {
            let all = handles(page, table.pages[page as usize].live);
            all.fold(0, |moved, it| moved | u64::from(movers.told[it as usize].changed > since) << (it % 64))
        };
        let section = |out: &mut Vec<u8>, page, mask| {
            let list: Vec<_> = handles(page, mask).collect();
            write_section(out, usize::MAX, 0, 0, &list, |&handle| (handle, movers.exact_place(handle, now)));
        };
        self.pages.resize_with(table.pages.len(), Default::default);
        for (&index, page) in holdings.indices.iter().zip(&holdings.pages) {
            let (tick, latest, bytes) = &mut self.pages[index as usize];
            if std::mem::replace(tick, now) != now {
                *latest = moved(index, now - 1);
                bytes.clear();
                section(bytes, index, *latest);
            }
            let due = page.held & if since + 1 == now { *latest } else { moved(index, since) };
            if due == *latest { out.extend_from_slice(bytes) } else { section(out, index, due) }
        }
    }
}
