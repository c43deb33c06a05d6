//! What one watcher holds and is owed: two bits an entity, and one tick for 64 of them.

use glam::Vec2;

use super::{
    queue::Queue,
    table::{Handle, Table, bit, handles},
};

pub(super) struct Page {
    pub(super) index: u32,
    /// The changes up to this tick have been sent, and are not known to be lost.
    pub(super) stamp: u32,
    /// Their arrival was sent, and no departure since. Each has a pin.
    pub(super) held: u64,
    /// Their arrival is to be sent, or sent again.
    owed: u64,
}

#[derive(Default)]
pub(super) struct Holdings {
    /// Sorted by index; a page with nothing held or owed is dropped.
    pub(super) pages: Vec<Page>,
    pub(super) held: usize,
    owed: usize,
    queue: Queue,
    /// Departures to send. Each has a pin until it is confirmed.
    departures: Vec<Handle>,
}

impl Holdings {
    /// Where the page is, or where it would go.
    #[inline]
    pub(super) fn find(&self, index: u32) -> Result<usize, usize> {
        find(&self.pages, index)
    }

    pub(super) fn page_holding(&self, handle: Handle) -> Option<&Page> {
        page_of(&self.pages, handle).filter(|page| page.held & bit(handle) != 0)
    }

    pub(super) fn is_owed_any(&self) -> bool {
        self.owed > 0
    }

    /// Brings an entity into the view of a watcher at `from`, or takes it out.
    pub(super) fn set_in_view(&mut self, handle: Handle, in_view: bool, from: Vec2, table: &Table) {
        match (self.find(handle / 64), in_view) {
            (Ok(at), true) if (self.pages[at].held | self.pages[at].owed) & bit(handle) != 0 => {}
            (Ok(at), true) => self.owe(at, handle, from, table),
            (Err(at), true) => {
                self.pages.insert(at, Page { index: handle / 64, stamp: table.now, held: 0, owed: 0 });
                self.owe(at, handle, from, table);
            }
            (Ok(at), false) => self.forget(at, handle),
            (Err(_), false) => {}
        }
    }

    fn owe(&mut self, at: usize, handle: Handle, from: Vec2, table: &Table) {
        self.pages[at].owed |= bit(handle);
        self.owed += 1;
        // The root spends the few bits on short distances.
        let rank = (from.distance(table.places[handle as usize]).sqrt() * 40.0) as u32;
        self.enqueue(handle, rank.saturating_add(1));
    }

    fn forget(&mut self, at: usize, handle: Handle) {
        let page = &mut self.pages[at];
        if page.held & bit(handle) != 0 {
            self.held -= 1;
            self.departures.push(handle);
        }
        self.owed -= usize::from(page.owed & bit(handle) != 0);
        page.held &= !bit(handle);
        page.owed &= !bit(handle);
        if page.held | page.owed == 0 {
            self.pages.remove(at);
        }
    }

    fn enqueue(&mut self, handle: Handle, rank: u32) {
        self.queue.compact(self.owed, |handle| is_owed(&self.pages, handle));
        self.queue.push(handle, rank);
    }

    /// Moves an owed arrival to the front: it has come near, or into focus, since it was queued.
    pub(super) fn hurry(&mut self, handle: Handle) {
        if is_owed(&self.pages, handle) {
            self.enqueue(handle, 0);
        }
    }

    #[inline]
    pub(super) fn next_arrival(&mut self) -> Option<Handle> {
        (self.owed > 0).then(|| self.queue.first(|handle| is_owed(&self.pages, handle)))?
    }

    pub(super) fn arrival_sent(&mut self, handle: Handle, table: &mut Table) {
        let Ok(at) = self.find(handle / 64) else { return };
        let page = &mut self.pages[at];
        if page.held & bit(handle) == 0 {
            table.pin(handle);
            self.held += 1;
        }
        page.held |= bit(handle);
        page.owed &= !bit(handle);
        self.owed -= 1;
        self.queue.served();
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
        let held = self.pages.iter().flat_map(|page| handles(page.index, page.held));
        held.chain(self.departures).for_each(|handle| table.unpin(handle));
    }
}

#[inline]
fn find(pages: &[Page], index: u32) -> Result<usize, usize> {
    // A watcher of a whole crowd has every page.
    if pages.get(index as usize).is_some_and(|page| page.index == index) {
        return Ok(index as usize);
    }
    pages.binary_search_by_key(&index, |page| page.index)
}

#[inline]
fn page_of(pages: &[Page], handle: Handle) -> Option<&Page> {
    find(pages, handle / 64).ok().map(|at| &pages[at])
}

#[inline]
fn is_owed(pages: &[Page], handle: Handle) -> bool {
    page_of(pages, handle).is_some_and(|page| page.owed & bit(handle) != 0)
}
