//! What one watcher holds and is owed: three bits an entity, and one tick for 64 of them.

use glam::Vec2;

use super::{
    NEAR_METRES, RUSH,
    queue::Queue,
    table::{Handle, Table, bit, find_page, handles},
};

/// When many are owed, only those this near are queued. The rest go by their pages.
const QUEUED_METRES: f32 = NEAR_METRES + 2.0;

pub(super) struct Page {
    /// The fields' changes up to this tick have been sent.
    pub(super) stamp: u32,
    /// Their arrival was sent, and no departure since. Each has a pin.
    pub(super) held: u64,
    /// Their arrival is to be sent, or sent again.
    owed: u64,
    /// They are held without their names.
    pub(super) unnamed: u64,
}

impl Page {
    pub(super) fn in_view(&self) -> u64 {
        self.held | self.owed
    }
}

#[derive(Default)]
pub(super) struct Holdings {
    /// Sorted, and in step with the pages. A page with nothing held or owed is dropped.
    pub(super) indices: Vec<u32>,
    pub(super) pages: Vec<Page>,
    pub(super) held: usize,
    pub(super) owed: usize,
    /// Pages with any that are unnamed.
    pub(super) unnamed: usize,
    queue: Queue,
    has_unqueued: bool,
    /// Where the last page was that had any owed.
    owing: usize,
    /// Departures to send. Each has a pin until it is confirmed.
    departures: Vec<Handle>,
}

/// The root spends the few bits on short distances.
fn rank(distance: f32) -> u32 {
    ((distance.sqrt() * 40.0) as u32).saturating_add(1)
}

impl Holdings {
    /// Where the page is, or where it would go.
    #[inline]
    pub(super) fn find(&self, index: u32) -> Result<usize, usize> {
        find_page(&self.indices, index)
    }

    #[inline]
    pub(super) fn page_holding(&self, handle: Handle) -> Option<&Page> {
        self.find(handle / 64).ok().map(|at| &self.pages[at]).filter(|page| page.held & bit(handle) != 0)
    }

    /// About how many entities are in view.
    pub(super) fn in_view(&self) -> usize {
        self.held + self.owed
    }

    pub(super) fn held(&self) -> impl Iterator<Item = Handle> {
        self.indices.iter().zip(&self.pages).flat_map(|(&index, page)| handles(index, page.held))
    }

    pub(super) fn set_unnamed(&mut self, page: u32, mask: u64, unnamed: bool) {
        if let Ok(at) = self.find(page) {
            self.mark_unnamed(at, mask, unnamed);
        }
    }

    #[inline]
    pub(super) fn mark_unnamed(&mut self, at: usize, mask: u64, unnamed: bool) {
        let page = &mut self.pages[at];
        self.unnamed -= usize::from(page.unnamed != 0);
        page.unnamed = if unnamed { page.unnamed | mask & page.held } else { page.unnamed & !mask };
        self.unnamed += usize::from(page.unnamed != 0);
    }

    /// Brings an entity into the view of a watcher at `from`, or takes it out.
    pub(super) fn set_in_view(&mut self, handle: Handle, in_view: bool, from: Vec2, table: &Table) {
        match (self.find(handle / 64), in_view) {
            (Ok(at), true) if self.pages[at].in_view() & bit(handle) != 0 => {}
            (Ok(at), true) => self.owe(at, handle, from, table),
            (Err(at), true) => {
                self.indices.insert(at, handle / 64);
                self.pages.insert(at, Page { stamp: table.now, held: 0, owed: 0, unnamed: 0 });
                self.owe(at, handle, from, table);
            }
            (Ok(at), false) => self.forget(at, handle),
            (Err(_), false) => {}
        }
    }

    fn owe(&mut self, at: usize, handle: Handle, from: Vec2, table: &Table) {
        self.pages[at].owed |= bit(handle);
        self.owed += 1;
        let distance = from.distance_squared(table.places[handle as usize]);
        if self.owed <= RUSH / 4 || distance <= QUEUED_METRES * QUEUED_METRES {
            self.enqueue(handle, rank(distance.sqrt()));
        } else {
            self.has_unqueued = true;
        }
    }

    pub(super) fn enqueue_all(&mut self, from: Vec2, table: &Table) {
        if !std::mem::take(&mut self.has_unqueued) {
            return;
        }
        for at in 0..self.pages.len() {
            for handle in handles(self.indices[at], self.pages[at].owed) {
                self.enqueue(handle, rank(from.distance(table.places[handle as usize])));
            }
        }
    }

    fn forget(&mut self, at: usize, handle: Handle) {
        self.mark_unnamed(at, bit(handle), false);
        let page = &mut self.pages[at];
        if page.held & bit(handle) != 0 {
            self.held -= 1;
            self.departures.push(handle);
        }
        self.owed -= usize::from(page.owed & bit(handle) != 0);
        page.held &= !bit(handle);
        page.owed &= !bit(handle);
        if page.in_view() == 0 {
            self.indices.remove(at);
            self.pages.remove(at);
        }
    }

    fn enqueue(&mut self, handle: Handle, rank: u32) {
        self.queue.compact(self.owed, |handle| is_owed(&self.indices, &self.pages, handle));
        self.queue.push(handle, rank);
    }

    /// Moves an owed arrival forward: it has come near, or into focus, since it was queued.
    #[inline]
    pub(super) fn hurry(&mut self, handle: Handle, rank: u32) {
        if self.owed > 0 && is_owed(&self.indices, &self.pages, handle) {
            self.enqueue(handle, rank);
        }
    }

    /// Hurries those of `among` that are near, if the queue has already passed their distance.
    pub(super) fn hurry_near(&mut self, among: &[(u32, u64)], from: Vec2, table: &Table) {
        let reach = self.queue.reached().min(rank(QUEUED_METRES));
        for &(index, among) in among {
            let owed = self.find(index).map_or(0, |at| self.pages[at].owed);
            for handle in handles(index, owed & among) {
                let rank = rank(from.distance(table.places[handle as usize]));
                if rank < reach {
                    self.enqueue(handle, rank);
                }
            }
        }
    }

    #[inline]
    pub(super) fn next_arrival(&mut self) -> Option<(usize, Handle)> {
        let handle =
            (self.owed > 0).then(|| self.queue.first(|it| is_owed(&self.indices, &self.pages, it)))??;
        Some((self.find(handle / 64).ok()?, handle))
    }

    pub(super) fn queue_served(&mut self) {
        self.queue.served();
    }

    /// Where a page is that has any owed, and those.
    pub(super) fn next_owed_page(&mut self) -> Option<(usize, u64)> {
        let pages = if self.owed > 0 { self.pages.len() } else { 0 };
        self.owing = (self.owing..pages).chain(0..pages).find(|&at| self.pages[at].owed != 0)?;
        Some((self.owing, self.pages[self.owing].owed))
    }

    #[inline]
    pub(super) fn arrivals_sent(&mut self, at: usize, mask: u64, unnamed: u64, table: &mut Table) {
        let page = &mut self.pages[at];
        for handle in handles(self.indices[at], mask & !page.held) {
            table.pin(handle);
            self.held += 1;
        }
        (page.held, page.owed) = (page.held | mask, page.owed & !mask);
        self.owed -= mask.count_ones() as usize;
        self.mark_unnamed(at, mask, false);
        self.mark_unnamed(at, unnamed, true);
        if self.owed == 0 {
            // A first view of a crowd leaves a large buffer behind.
            self.queue = Queue::default();
        }
    }

    /// It stays held: the packet may have come through after all, and then a departure is needed.
    pub(super) fn arrival_lost(&mut self, handle: Handle, from: Vec2, table: &Table) {
        if let Ok(at) = self.find(handle / 64)
            && self.pages[at].held & !self.pages[at].owed & bit(handle) != 0
        {
            self.owe(at, handle, from, table);
        }
    }

    /// Takes the next departure, with its pin.
    pub(super) fn next_departure(&mut self, table: &mut Table) -> Option<Handle> {
        loop {
            let handle = self.departures.pop()?;
            if self.page_holding(handle).is_none() {
                return Some(handle);
            }
            // It has arrived again since.
            table.unpin(handle);
        }
    }

    pub(super) fn departure_due(&mut self, handle: Handle) {
        self.departures.push(handle);
    }

    pub(super) fn departures_due(&self) -> usize {
        self.departures.len()
    }

    pub(super) fn release(self, table: &mut Table) {
        self.held().chain(self.departures.iter().copied()).for_each(|handle| table.unpin(handle));
    }
}

#[inline]
fn is_owed(indices: &[u32], pages: &[Page], handle: Handle) -> bool {
    find_page(indices, handle / 64).is_ok_and(|at| pages[at].owed & bit(handle) != 0)
}
