//! The part of a packet for a watcher's target, party and attackers, who are exact in every tick.

use smallvec::SmallVec;

use super::{
    bits::{Word, gap_order},
    changes::{self, Change},
    compose::Composer,
    corrections::write_section,
    flights::Cargo,
    forms::FINE,
    packet::{FIELDS, Section, UPDATES},
    source::Source,
    table::{Handle, bit},
    viewer::Viewer,
};

/// In a crowd, those after the first so many share two sections, which halves their bytes.
const SINGLY: usize = 3;

impl Composer<'_> {
    /// Leaves in the round's list those whose motion it has sent, which need no correction. The first limit is for
    /// the first few, and the second for the rest.
    pub(super) fn focus(&mut self, limits: [usize; 2]) {
        let mut focus = std::mem::take(&mut self.round.focus);
        self.viewer.focus(self.table, &mut focus);
        let are_many =
            focus.len() > 2 * SINGLY && matches!(self.viewer.source, Source::Feed(_)) && self.basis();
        let (mut section, mut many, mut oldest, mut rank) =
            (Section::new(UPDATES), SmallVec::<[_; 64]>::new(), u32::MAX, 0);
        focus.retain(|&handle| {
            let (table, words) = (&*self.table, self.exact(handle));
            let Viewer { holdings, flights, .. } = &mut *self.viewer;
            holdings.hurry(handle, 0);
            let Some(page) = holdings.page_holding(handle) else { return false };
            let is_unnamed = page.unnamed & bit(handle) != 0;
            let since = if is_unnamed { 0 } else { page.stamp.min(flights.confirmed) };
            rank += 1;
            if are_many && rank > SINGLY && !is_unnamed && table.movers.forms[handle as usize].fine.bits() > 0
            {
                many.push((handle, table.movers.forms[handle as usize].fine));
                oldest = oldest.min(since);
                return false;
            }
            let limit = limits[usize::from(rank > SINGLY)];
            let is_sent = (table.movers.is_unsettled(handle, table.now)
                || table.edited[handle as usize] > since)
                && section.push(self.out, limit, |out| table.write_update(out, handle, words, since));
            if is_sent {
                flights.carry(Cargo::Correction(handle));
            }
            if is_sent && is_unnamed {
                holdings.set_unnamed(handle / 64, bit(handle), false);
                flights.carry(Cargo::Names { page: handle / 64, mask: bit(handle) });
            }
            is_sent
        });
        if !many.is_empty() {
            many.sort_unstable_by_key(|record| record.0);
            let sent = self.many(&many, oldest, limits[1]);
            focus.extend(many[..sent].iter().map(|record| record.0));
        }
        self.round.focus = focus;
    }

    /// Gives how many of the motions fitted.
    fn many(&mut self, many: &[(Handle, Word)], since: u32, limit: usize) -> usize {
        let (table, order) = (&*self.table, gap_order(many[0].0, many[many.len() - 1].0, many.len()));
        let sent = write_section(self.out, limit, FINE.0, order, many, |&(handle, word)| (handle, [word]));
        let edited =
            many.iter().map(|record| record.0).filter(|&it| table.edited_in(it / 64, bit(it), since) != 0);
        let changes: SmallVec<[_; 64]> = edited.map(|handle| Change::of(table, handle, since)).collect();
        changes::write(table, &changes, since, &mut Section::new(FIELDS), self.out, limit, |_| ());
        sent
    }
}
