//! The part of a packet that brings entities into view, and the names that a rush of them leaves out.

use throng_schema::varint;

use super::{
    DEPARTURES,
    bits::{Word, write_words},
    compose::Composer,
    corrections::Precision,
    feeds::NEAR_TICKS,
    flights::Cargo,
    packet::{ARRIVALS, FIELDS, Limits, Section},
    source::Source,
    table::{Handle, bit, handles},
    templates::Difference,
    tolerance::Sight,
    viewer::Viewer,
};

/// The pages in which a subscriber then looks for near entities without a name.
const NEAR_PAGES: usize = 4;
/// Less room is not worth trying a name in.
const NAME_BYTES: usize = 16;
/// After this many packets in a row that the queue has filled, it has only every other to itself.
const QUEUED_PACKETS: u8 = 40;
/// Packets in a row in which an arrival may find no room, before it has one to itself.
const STUCK_PACKETS: u8 = 2;

/// The motion comes with its precision.
#[inline]
pub(super) fn write_arrival(
    out: &mut Vec<u8>,
    handle: Handle,
    motion: (usize, [Word; 2]),
    difference: &Difference,
    named: bool,
) {
    varint::write(out, handle.into());
    let head = out.len();
    out.push(difference.template | (motion.0 as u8) << 4);
    write_words(out, &motion.1);
    let has_fields = difference.write(out, named);
    out[head] |= u8::from(has_fields) << 7;
}

impl Composer<'_> {
    /// In a rush they come without their names, and no more precisely than they need.
    pub(super) fn arrivals(&mut self, is_rush: bool, limit: usize) {
        let Viewer { holdings, queued_packets, .. } = &mut *self.viewer;
        if holdings.owed == 0 || holdings.departures_due() > DEPARTURES {
            return;
        }
        if !is_rush {
            holdings.enqueue_all(self.place, self.table);
        }
        // A stream of short-lived things nearby must not keep the rest out of view.
        let is_pages_turn = *queued_packets > QUEUED_PACKETS && self.table.now.is_multiple_of(2);
        let (owed, is_coarse) = (holdings.owed, is_rush && self.basis());
        if is_coarse && is_pages_turn {
            self.paged_arrivals(limit);
        }
        let has_more = self.queued_arrivals(is_coarse, limit);
        if is_coarse && !has_more {
            self.paged_arrivals(limit);
        }
        let viewer = &mut *self.viewer;
        viewer.queued_packets = if has_more { viewer.queued_packets.saturating_add(1) } else { 0 };
        viewer.stuck = if viewer.holdings.owed == owed { viewer.stuck.saturating_add(1) } else { 0 };
        viewer.blocked |= viewer.stuck > STUCK_PACKETS;
    }

    /// Appends the templates that the packet lacks, and says whether there were any.
    #[inline]
    fn define(&mut self, templates: u16) -> bool {
        let lacking = handles(0, (templates & !self.templates).into());
        lacking.for_each(|number| self.out.extend_from_slice(self.round.templates.section(number as usize)));
        templates & !self.templates != 0
    }

    #[inline]
    fn sent(&mut self, at: usize, mask: u64, unnamed: u64) {
        let Viewer { holdings, source, flights, .. } = &mut *self.viewer;
        let page = holdings.indices[at];
        holdings.arrivals_sent(at, mask, unnamed, self.table);
        flights.carry(Cargo::Arrivals { page, mask });
        if let Source::Own(own) = source {
            handles(page, mask).for_each(|handle| own.ages.insert(handle, 0));
        }
    }

    /// Says whether the queue has more.
    fn queued_arrivals(&mut self, is_coarse: bool, limit: usize) -> bool {
        let precision = Precision::new(Sight { from: self.place, slope: self.slope().for_rush() });
        let (mut section, mut end) = (Section::new(ARRIVALS), self.limits.hard);
        while let Some((at, handle)) = self.viewer.holdings.next_arrival() {
            let is_brief = is_coarse && handle != self.viewer.avatar;
            let motion = match is_brief.then(|| precision.of(&self.table.movers.forms[handle as usize])) {
                Some((precision @ 1.., word)) => (precision, [word, Word::default()]),
                _ => (0, self.exact(handle)),
            };
            let (start, template) =
                (self.out.len(), 1 << self.round.templates.get(self.table, handle).template);
            if self.define(template) {
                section.close();
            }
            let difference = self.round.templates.get(self.table, handle);
            if !section.push(self.out, end, |out| write_arrival(out, handle, motion, difference, !is_brief)) {
                self.out.truncate(start);
                return true;
            }
            let unnamed = if is_brief && difference.has_names() { bit(handle) } else { 0 };
            (self.templates, end) = (self.templates | template, limit);
            self.viewer.holdings.queue_served();
            self.sent(at, bit(handle), unnamed);
        }
        false
    }

    fn paged_arrivals(&mut self, limit: usize) {
        while let Some((at, owed)) = self.viewer.holdings.next_owed_page() {
            let (index, start, round) = (self.viewer.holdings.indices[at], self.out.len(), &mut *self.round);
            let templates = round.rush.page(self.table, &mut round.templates, index).templates;
            self.define(templates);
            self.out.extend_from_slice(&[ARRIVALS, 0]);
            let (count_at, round) = (self.out.len() - 1, &mut *self.round);
            let page = round.rush.page(self.table, &mut round.templates, index);
            let (sent, named) = (page.copy(owed, self.out, limit), page.named);
            self.out[count_at] = sent.count_ones() as u8;
            if sent == 0 {
                // It may be too large for any share, which the queue can deal with.
                self.out.truncate(start);
                handles(index, owed).take(1).for_each(|handle| self.viewer.holdings.hurry(handle, u32::MAX));
                return;
            }
            self.templates |= templates;
            self.sent(at, sent, sent & named);
            if sent != owed {
                return;
            }
        }
    }

    /// Now and then, hurries the arrivals of those who are near, and sends a few names: theirs, or else any.
    pub(super) fn near_names(&mut self, limit: usize) {
        let Viewer { holdings, source, avatar, .. } = &mut *self.viewer;
        if holdings.owed + holdings.unnamed == 0 || !(self.table.now + *avatar).is_multiple_of(NEAR_TICKS) {
            return;
        }
        let near = if let Source::Feed(it) = source {
            self.round.feeds[it.feed].near(self.table).pages()
        } else {
            &[]
        };
        if holdings.owed > 0 {
            holdings.hurry_near(near, self.place, self.table);
        }
        let first = (self.table.now / NEAR_TICKS) as usize % near.len().max(1);
        let found = near[first..].iter().chain(&near[..first]).take(NEAR_PAGES).find_map(|&(index, near)| {
            holdings
                .find(index)
                .ok()
                .filter(|&at| holdings.pages[at].unnamed & near != 0)
                .map(|at| (at, near))
        });
        if let Some((at, among)) = found.or_else(|| Some((self.next_unnamed()?, u64::MAX))) {
            self.names(at, among, &mut Section::new(FIELDS), Limits { soft: limit, ..self.limits });
        }
    }

    pub(super) fn any_names(&mut self) {
        let (mut section, limits) = (Section::new(FIELDS), Limits { hard: self.limits.soft, ..self.limits });
        while self.room() > NAME_BYTES
            && self.next_unnamed().is_some_and(|at| self.names(at, u64::MAX, &mut section, limits))
        {}
    }

    /// Where a page is that has any.
    fn next_unnamed(&mut self) -> Option<usize> {
        let Viewer { holdings, naming, .. } = &mut *self.viewer;
        let pages = if holdings.unnamed > 0 { holdings.pages.len() } else { 0 };
        *naming = (*naming..pages).chain(0..pages).find(|&at| holdings.pages[at].unnamed != 0)?;
        Some(*naming)
    }

    /// Says whether all of them fitted.
    fn names(&mut self, at: usize, among: u64, section: &mut Section, limits: Limits) -> bool {
        let Viewer { holdings, flights, .. } = &mut *self.viewer;
        let (page, unnamed, mut mask) = (holdings.indices[at], holdings.pages[at].unnamed & among, 0);
        for handle in handles(page, unnamed) {
            let (names, limit) = (
                self.round.templates.names(self.table, handle),
                if mask == 0 { limits.hard } else { limits.soft },
            );
            if !names.is_empty() && !section.push(self.out, limit, |out| out.extend_from_slice(names)) {
                break;
            }
            mask |= bit(handle);
        }
        if mask != 0 {
            holdings.mark_unnamed(at, mask, false);
            flights.carry(Cargo::Names { page, mask });
        }
        mask == unnamed
    }
}
