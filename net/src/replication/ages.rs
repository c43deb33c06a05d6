//! One byte for each entity of a view: the ticks since it was last corrected.

use throng_schema::prefetch::prefetch;
use wide::{i8x16, u8x16};

use super::{
    CROWD,
    movers::{LONGEST_REST, Movers},
    set::Set,
    table::{Handle, find_page, handles},
    tolerance::{ANY_AGE, Sight, waits},
};

/// Past every limit: a correction was lost, or found no room.
pub(super) const OVERDUE: u8 = ANY_AGE + 1;
/// After more ticks without a look, a guess may have been forgotten while it was still held.
const SKIPPED_TICKS: u32 = 8;
/// Ages are compared as signed numbers, so this is past none.
const ABSENT: u8 = OVERDUE + 1;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Page([u8x16; 4]);

impl Page {
    const EMPTY: Self = Self([u8x16::splat(ABSENT); 4]);

    #[inline]
    fn age(&mut self, handle: Handle) -> &mut u8 {
        &mut self.0[handle as usize / 16 % 4].as_mut_array()[handle as usize % 16]
    }

    #[inline]
    fn mask(&self, mut test: impl FnMut(usize, u8x16) -> i8x16) -> u64 {
        (0..4).fold(0, |mask, at| mask | u64::from(test(at, self.0[at]).to_bitmask()) << (16 * at))
    }

    #[inline]
    fn present(&self) -> u64 {
        !self.mask(|_, ages| ages.cast_signed())
    }
}

#[inline]
fn older(ages: u8x16, ticks: u32) -> u8x16 {
    ages.saturating_add(u8x16::splat(ticks.min(255) as u8)).min(u8x16::splat(ANY_AGE)).max(ages)
}

#[derive(Default)]
pub(super) struct Ages {
    /// Sorted, and in step with the pages.
    indices: Vec<u32>,
    pages: Vec<Page>,
    count: usize,
    /// The tick that they are of.
    pub(super) tick: u32,
    /// Far entities take turns by this count. By the tick, some would never have one while every second tick is left out.
    pub(super) rounds: u32,
}

impl Ages {
    pub(super) fn new(tick: u32) -> Self {
        Self { tick, rounds: tick, ..Self::default() }
    }

    pub(super) fn indices(&self) -> &[u32] {
        &self.indices
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch(&self.indices[..]);
        prefetch(&self.pages[..]);
    }

    #[inline]
    pub(super) fn insert(&mut self, handle: Handle, age: u8) {
        let at = find_page(&self.indices, handle / 64).unwrap_or_else(|at| {
            self.indices.insert(at, handle / 64);
            self.pages.insert(at, Page::EMPTY);
            at
        });
        self.count += usize::from(std::mem::replace(self.pages[at].age(handle), age) == ABSENT);
    }

    pub(super) fn remove(&mut self, handle: Handle) {
        let Ok(at) = find_page(&self.indices, handle / 64) else { return };
        let age = std::mem::replace(self.pages[at].age(handle), ABSENT);
        if self.pages[at].present() == 0 {
            self.indices.remove(at);
            self.pages.remove(at);
        }
        self.count -= usize::from(age != ABSENT);
    }

    #[inline]
    pub(super) fn get(&self, handle: Handle) -> Option<u8> {
        let page = &self.pages[find_page(&self.indices, handle / 64).ok()?];
        Some(page.0[handle as usize / 16 % 4].as_array()[handle as usize % 16]).filter(|&age| age != ABSENT)
    }

    /// Changes nothing if the entity is not there.
    #[inline]
    pub(super) fn set(&mut self, handle: Handle, age: u8) {
        if let Ok(at) = find_page(&self.indices, handle / 64) {
            let old = self.pages[at].age(handle);
            *old = if *old == ABSENT { ABSENT } else { age };
        }
    }

    /// Moves on to `now`. Lists those whose guesses are then too wrong, and counts them as corrected.
    pub(super) fn renew(&mut self, movers: &Movers, sight: Sight, now: u32, due: &mut Set) {
        let is_quiet = self.count < CROWD;
        self.rounds = self.rounds.wrapping_add(1);
        let passed = now - std::mem::replace(&mut self.tick, now);
        let waits = waits(self.rounds, passed);
        // With rounds far apart, a wrong guess could be forgotten before its turn comes.
        let waiting = u8x16::splat(if passed > 1 { OVERDUE } else { 0 });
        // Few others have just read the blocks of a quiet view, and they are best waited for together.
        for (&index, page) in self.indices.iter().zip(&self.pages).filter(|_| is_quiet) {
            let moving = movers.active[index as usize] & page.present();
            (0..4)
                .filter(|at| (moving >> (16 * at)) as u16 != 0)
                .for_each(|at| movers.blocks.prefetch(4 * index as usize + at));
        }
        for (&index, page) in self.indices.iter().zip(&mut self.pages) {
            if passed > SKIPPED_TICKS {
                let has_moved = |&it: &Handle| movers.told[it as usize].changed + LONGEST_REST + passed > now;
                handles(index, page.present()).filter(has_moved).for_each(|it| *page.age(it) = OVERDUE);
            }
            let (moving, mut past) = (movers.active[index as usize] & page.present(), 0);
            for (at, ages) in page.0.iter_mut().enumerate() {
                let (limit, must_wait) = match (moving >> (16 * at)) as u16 {
                    0 => (u8x16::splat(ANY_AGE), i8x16::splat(0)),
                    _ => movers.blocks.limits(4 * index as usize + at, sight, waits, now),
                };
                let older = older(*ages, passed);
                let is_wrong = older.cast_signed().simd_gt(limit.cast_signed());
                let is_past = is_wrong & !must_wait;
                *ages = older.max(is_wrong.cast_unsigned() & waiting) & !is_past.cast_unsigned();
                past |= u64::from(is_past.to_bitmask()) << (16 * at);
            }
            due.push_page(index, past);
        }
    }

    /// Adds those that were corrected after a tick.
    pub(super) fn corrected_after(&self, tick: u32, corrected: &mut Set) {
        let ticks = i8x16::splat(self.tick.saturating_sub(tick).min(OVERDUE.into()) as i8);
        for (&index, page) in self.indices.iter().zip(&self.pages) {
            corrected
                .insert_page(index, page.mask(|_, ages| ticks.simd_gt(ages.cast_signed())) & page.present());
        }
    }

    /// Adds those of which `ahead` has a newer guess. A client that is sent those can go on with its corrections.
    pub(super) fn behind(&self, ahead: &Self, sight: Sight, movers: &Movers, now: u32, behind: &mut Set) {
        for (&index, page) in self.indices.iter().zip(&self.pages) {
            let Ok(other) = find_page(&ahead.indices, index).map(|at| &ahead.pages[at]) else { continue };
            let differs = page.mask(|at, ages| {
                let (ours, theirs) = (older(ages, now - self.tick), older(other.0[at], now - ahead.tick));
                let is_overdue = |ages: u8x16| ages.simd_eq(u8x16::splat(OVERDUE)).cast_signed();
                let differ = movers.blocks.differ(4 * index as usize + at, sight, [ours, theirs], now);
                (differ | is_overdue(ours)) & !is_overdue(theirs)
            });
            behind.insert_page(index, differs & page.present() & other.present());
        }
    }
}
