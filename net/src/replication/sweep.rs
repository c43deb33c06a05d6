//! The sweep: round all that a watcher holds, sending the fields that changed since each page last went.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{
    changes::{self, Change},
    flights::{Cargo, Flights},
    holdings::Holdings,
    packet::{FIELDS, Limits, Section},
    table::{Table, bit, handles},
};
use throng_schema::prefetch::prefetch;

/// A sweep that is behind goes round in this many ticks, which leaves time to repeat a lost packet within 2 s.
const LAP_TICKS: f32 = 54.0;
/// A sweep that is stuck in more packets than this has the next to itself.
const STUCK_PACKETS: u8 = 8;
/// A page of which a watcher holds this many, and has all in view, is copied.
const MOST: u32 = 40;

/// Each page's changes since one tick, encoded once for all who have the whole page in view.
#[derive(Default)]
pub(super) struct Chunks {
    ranges: FxHashMap<(u32, u32), std::ops::Range<usize>>,
    bytes: Vec<u8>,
    changes: Vec<Change>,
}

impl Chunks {
    pub(super) fn clear(&mut self) {
        self.ranges.clear();
        self.bytes.clear();
    }

    fn get(&mut self, table: &Table, page: u32, since: u32) -> &[u8] {
        let range = self.ranges.entry((page, since)).or_insert_with(|| {
            let (start, changes) = (self.bytes.len(), list(&mut self.changes, table, page, u64::MAX, since));
            changes::write(
                table,
                changes,
                since,
                &mut Section::new(FIELDS),
                &mut self.bytes,
                usize::MAX,
                |_| (),
            );
            start..self.bytes.len()
        });
        &self.bytes[range.clone()]
    }
}

fn list<'a>(into: &'a mut Vec<Change>, table: &Table, page: u32, among: u64, since: u32) -> &'a [Change] {
    into.clear();
    into.extend(
        handles(page, table.edited_in(page, among, since)).map(|handle| Change::of(table, handle, since)),
    );
    into
}

/// The changes after a tick of some of a page's entities.
#[derive(Clone, Copy)]
pub(super) struct Part {
    page: u32,
    mask: u64,
    since: u32,
}

#[derive(Default)]
pub(super) struct Sweep {
    /// The page to go on from, and where that last was among the holdings.
    next: u32,
    at: usize,
    /// What did not fit in the last packet.
    rest: Option<Part>,
    /// What was lost, and so goes out of turn.
    lost: VecDeque<Part>,
    /// The pages that it may yet take at its pace.
    credit: f32,
    /// Packets in a row in which it has been stuck.
    stuck: u8,
    /// It last failed to go round in one packet.
    pub(super) behind: bool,
}

/// What the sweep writes with.
pub(super) struct Writer<'a> {
    pub(super) table: &'a Table,
    pub(super) chunks: &'a mut Chunks,
    pub(super) holdings: &'a mut Holdings,
    pub(super) flights: &'a mut Flights,
    pub(super) out: &'a mut Vec<u8>,
    /// Where the sweep began in `out`.
    pub(super) start: usize,
    pub(super) limits: Limits,
    pub(super) others: Section,
}

impl Sweep {
    #[inline]
    pub(super) fn prefetch(&self, holdings: &Holdings) {
        prefetch(&holdings.indices[..holdings.indices.len().min(1)]);
        if let (Some(index), Some(pages)) = (holdings.indices.get(self.at), holdings.pages.get(self.at..)) {
            prefetch(index);
            prefetch(&pages[..pages.len().min(4)]);
        }
    }

    pub(super) fn lose(&mut self, part: Part) {
        match self.lost.iter_mut().find(|lost| lost.page == part.page) {
            Some(lost) => (lost.mask, lost.since) = (lost.mask | part.mask, lost.since.min(part.since)),
            None => self.lost.push_back(part),
        }
    }

    /// Whether it has fallen behind even its pace.
    pub(super) fn is_late(&self) -> bool {
        self.credit > 3.0
    }

    /// Whether it has been stuck for long, and not merely behind a large feed.
    pub(super) fn is_starved(&self) -> bool {
        self.stuck > STUCK_PACKETS
    }

    /// Takes the pages that this many ticks have earned, or with none, tries to go round. Returns `false` if it was
    /// stuck at a record for which the packet has no room.
    pub(super) fn write(&mut self, mut writer: Writer<'_>, ticks: Option<u32>) -> bool {
        let (start, pages) = (writer.start, writer.holdings.indices.len());
        self.credit = (self.credit + pages as f32 * ticks.unwrap_or(0) as f32 / LAP_TICKS).min(pages as f32);
        let visits = ticks.map_or(pages, |_| self.credit as usize);
        self.rest = self
            .rest
            .and_then(|rest| writer.page(writer.holdings.find(rest.page).ok()?, rest.mask, rest.since));
        while self.rest.is_none()
            && let Some(lost) = self.lost.pop_front()
        {
            self.rest =
                writer.holdings.find(lost.page).ok().and_then(|at| writer.page(at, lost.mask, lost.since));
        }
        let (Ok(mut at) | Err(mut at)) = writer.holdings.find(self.next);
        for _ in 0..visits {
            if self.rest.is_some() {
                break;
            }
            at = if at >= pages { 0 } else { at };
            (self.rest, self.next) = (writer.visit(at), writer.holdings.indices[at] + 1);
            (at, self.credit) = (at + 1, (self.credit - 1.0).max(0.0));
        }
        self.at = at;
        self.behind = self.rest.is_some() || ticks.is_some();
        let is_stuck = self.rest.as_mut().is_some_and(|rest| writer.out.len() == start && !writer.one(rest));
        self.stuck = if is_stuck { self.stuck.saturating_add(1) } else { 0 };
        !is_stuck
    }
}

impl Writer<'_> {
    #[inline]
    fn visit(&mut self, at: usize) -> Option<Part> {
        // The few that a newcomer has of such a page are near, and so are told of anyway.
        let page = &self.holdings.pages[at];
        if (page.in_view() & !page.held).count_ones() > MOST {
            return None;
        }
        let since = std::mem::replace(&mut self.holdings.pages[at].stamp, self.table.now);
        if self.table.pages[self.holdings.indices[at] as usize].edited <= since {
            return None;
        }
        self.page(at, u64::MAX, since)
    }

    fn page(&mut self, at: usize, mask: u64, since: u32) -> Option<Part> {
        let (index, page, table) = (self.holdings.indices[at], &self.holdings.pages[at], self.table);
        let (start, mut left) = (self.out.len(), 0);
        let is_whole = mask == u64::MAX
            && page.held.count_ones() >= MOST
            && page.in_view() == table.pages[index as usize].live;
        let chunk = is_whole.then(|| self.chunks.get(table, index, since));
        // It waits for the next packet, if that will have room for it.
        if chunk.is_some_and(|chunk| {
            start > self.start
                && start + chunk.len() > self.limits.soft
                && chunk.len() <= self.limits.soft - self.start
        }) {
            return Some(Part { page: index, mask, since });
        }
        if let Some(chunk) = chunk.filter(|chunk| start + chunk.len() <= self.limits.soft) {
            self.others.close();
            self.out.extend_from_slice(chunk);
        } else {
            let changes = list(&mut self.chunks.changes, table, index, page.held & mask, since);
            changes::write(table, changes, since, &mut self.others, self.out, self.limits.soft, |it| {
                left |= bit(it)
            });
        }
        if self.out.len() > start {
            self.flights.carry(Cargo::Fields(Part { page: index, mask: mask & !left, since }));
        }
        (left != 0).then_some(Part { page: index, mask: left, since })
    }

    /// A record that is larger than the sweep's share must not hold it up for ever.
    fn one(&mut self, rest: &mut Part) -> bool {
        let held = self.holdings.find(rest.page).map_or(0, |at| self.holdings.pages[at].held);
        rest.mask = self.table.edited_in(rest.page, rest.mask & held, rest.since);
        let Some(handle) = handles(rest.page, rest.mask).next() else { return true };
        let write = |out: &mut Vec<u8>| self.table.write_fields(out, handle, rest.since);
        let fits = self.others.push(self.out, self.limits.hard, write);
        if fits {
            rest.mask &= !bit(handle);
            self.flights.carry(Cargo::Fields(Part { mask: bit(handle), ..*rest }));
        }
        fits
    }
}
