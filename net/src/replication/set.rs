//! A set of handles, as a bit each in the pages that have any.

use super::table::{Handle, bit, handles};

/// Sorted by page. A page may be empty.
#[derive(Clone, Default)]
pub(super) struct Set(Vec<(u32, u64)>);

impl Set {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn pages(&self) -> &[(u32, u64)] {
        &self.0
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Handle> {
        self.0.iter().flat_map(|&(page, mask)| handles(page, mask))
    }

    #[inline]
    fn find(&self, page: u32) -> Result<usize, usize> {
        match self.0.last() {
            Some(last) if last.0 >= page => self.0.binary_search_by_key(&page, |it| it.0),
            _ => Err(self.0.len()),
        }
    }

    #[inline]
    pub(super) fn insert_page(&mut self, page: u32, mask: u64) {
        match self.find(page) {
            Ok(at) => self.0[at].1 |= mask,
            Err(at) if mask != 0 => self.0.insert(at, (page, mask)),
            Err(_) => {}
        }
    }

    #[inline]
    pub(super) fn insert(&mut self, handle: Handle) {
        self.insert_page(handle / 64, bit(handle));
    }

    pub(super) fn remove(&mut self, handle: Handle) {
        self.find(handle / 64).into_iter().for_each(|at| self.0[at].1 &= !bit(handle));
    }

    pub(super) fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|&(page, mask)| self.insert_page(page, mask));
    }

    /// Adds a page after all others, even if it is empty: a run of pages is the quickest to look up.
    #[inline]
    pub(super) fn push_page(&mut self, page: u32, mask: u64) {
        self.0.push((page, mask));
    }

    #[inline]
    fn mask(&self, page: u32) -> u64 {
        match self.0.get(page.wrapping_sub(self.0.first().map_or(0, |first| first.0)) as usize) {
            Some(&(found, mask)) if found == page => mask,
            _ => self.find(page).map_or(0, |at| self.0[at].1),
        }
    }

    pub(super) fn subtract(&mut self, other: &Self) {
        let mut kept = 0;
        for at in 0..self.0.len() {
            let (page, mask) = self.0[at];
            self.0[kept] = (page, mask & !other.mask(page));
            kept += usize::from(self.0[kept].1 != 0);
        }
        self.0.truncate(kept);
    }

    /// Moves those that are among the others to a list, until that has `most`.
    pub(super) fn take_among(&mut self, others: &Self, most: usize, list: &mut Vec<Handle>) {
        self.0.iter_mut().for_each(|(page, mask)| take(*page, mask, others.mask(*page), most, list));
    }

    /// The same for any, from the page `next` round. That is left at the page to go on from.
    pub(super) fn take_from(&mut self, next: &mut u32, most: usize, list: &mut Vec<Handle>) {
        let (Ok(at) | Err(at)) = self.find(*next);
        let (before, after) = self.0.split_at_mut(at);
        for (page, mask) in after.iter_mut().chain(before) {
            take(*page, mask, u64::MAX, most, list);
            if list.len() >= most {
                *next = *page + u32::from(*mask == 0);
                return;
            }
        }
        self.0.clear();
    }
}

#[inline]
fn take(page: u32, mask: &mut u64, among: u64, most: usize, list: &mut Vec<Handle>) {
    for handle in handles(page, *mask & among).take(most.saturating_sub(list.len())) {
        *mask &= !bit(handle);
        list.push(handle);
    }
}
