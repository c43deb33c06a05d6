//! The changed fields of those near a watcher whose sweep is behind. A fifth of the handles has its turn in each
//! tick, and all who stand in one small square copy the same bytes.

use std::ops::Range;

use glam::{IVec2, Vec2};
use rustc_hash::FxHashMap;
use wide::f32x8;

use super::{
    NEAR_METRES,
    changes::{self, Change},
    flights::{Cargo, Flights},
    packet::{FIELDS, Section},
    table::{Table, handles},
};

/// Also the ticks from one of a share's turns to the next.
const SHARES: usize = 5;
/// Pages in a row that have the same share. The gaps between their handles are then short.
const RUN: usize = 4;
/// Ticks for which a share's turn may wait for room.
const PATIENCE: u32 = 1;
/// Older changes are left to the sweep.
const OLDEST_TICKS: u32 = 20;
/// Metres: a square's side, and from its centre to a corner.
const SQUARE: (f32, f32) = (2.0, 1.42);

/// For each share, the tick up to which a watcher has been sent its changes.
#[derive(Default)]
pub(super) struct Stamps([u32; SHARES]);

impl Stamps {
    pub(super) fn lose(&mut self, share: u8, since: u32) {
        let stamp = &mut self.0[usize::from(share)];
        *stamp = since.min(*stamp);
    }
}

/// Those of one share that changed after one tick.
struct List {
    key: (usize, u32),
    changes: Vec<Change>,
    places: Vec<[f32x8; 2]>,
}

impl List {
    fn new(table: &Table, share: usize, since: u32) -> Self {
        let pages = (0..table.pages.len()).filter(|page| page / RUN % SHARES == share);
        let edited = pages.flat_map(|page| {
            handles(page as u32, table.edited_in(page as u32, !table.movers.veiled[page], since))
        });
        let changes: Vec<_> = edited.map(|handle| Change::of(table, handle, since)).collect();
        let places = changes.chunks(8).map(|eight| {
            let place =
                |at: usize| eight.get(at).map_or(Vec2::INFINITY, |it| table.places[it.handle as usize]);
            [0, 1].map(|axis| f32x8::from_array(std::array::from_fn(|at| place(at)[axis])))
        });
        Self { key: (share, since), places: places.collect(), changes }
    }

    fn within(&self, centre: Vec2, radius: f32, found: &mut Vec<Change>) {
        found.clear();
        for (word, places) in self.places.chunks(8).enumerate() {
            let within = places.iter().rfold(0, |within, [x, z]| {
                let (x, z) = (*x - centre.x, *z - centre.y);
                within << 8 | u64::from((x * x + z * z).simd_le(radius * radius).to_bitmask())
            });
            found.extend(handles(word as u32, within).map(|at| self.changes[at as usize]));
        }
    }
}

/// One tick's lists and sections.
#[derive(Default)]
pub(super) struct Nearby {
    /// From a square's centre. All within it is in view of all in the square.
    radius: f32,
    lists: Vec<List>,
    sections: FxHashMap<(u32, IVec2), Range<u32>>,
    bytes: Vec<u8>,
    found: Vec<Change>,
}

impl Nearby {
    pub(super) fn new(inner_radius: f32) -> Self {
        Self { radius: (NEAR_METRES + SQUARE.1).min(inner_radius - SQUARE.1), ..Self::default() }
    }

    pub(super) fn clear(&mut self) {
        self.lists.clear();
        self.sections.clear();
        self.bytes.clear();
    }

    pub(super) fn write(
        &mut self,
        table: &Table,
        from: Vec2,
        stamps: &mut Stamps,
        flights: &mut Flights,
        out: &mut Vec<u8>,
        limit: usize,
    ) {
        let (now, square) = (table.now, (from / SQUARE.0).floor());
        for (share, stamp) in stamps.0.iter_mut().enumerate().filter(|_| self.radius > 0.0) {
            if now as usize % SHARES != share && now - *stamp <= SHARES as u32 {
                continue;
            }
            let before = std::mem::replace(stamp, now);
            let since = before.max(now.saturating_sub(OLDEST_TICKS));
            let at = self.lists.iter().position(|list| list.key == (share, since)).unwrap_or_else(|| {
                self.lists.push(List::new(table, share, since));
                self.lists.len() - 1
            });
            let (list, found, start) = (&self.lists[at], &mut self.found, out.len());
            if list.changes.is_empty() {
                continue;
            }
            let mut write = |out: &mut Vec<u8>, limit| {
                list.within((square + 0.5) * SQUARE.0, self.radius, found);
                // The sweep brings what does not fit.
                changes::write(table, found, since, &mut Section::new(FIELDS), out, limit, |_| ());
            };
            let range = self.sections.entry((at as u32, square.as_ivec2())).or_insert_with(|| {
                let start = self.bytes.len();
                write(&mut self.bytes, start + super::DEFAULT_BUDGET / 4);
                start as u32..self.bytes.len() as u32
            });
            match &self.bytes[range.start as usize..range.end as usize] {
                shared if start + shared.len() <= limit => out.extend_from_slice(shared),
                // The next packet may have more room.
                _ if now - before < SHARES as u32 + PATIENCE => *stamp = before,
                _ => write(out, limit),
            }
            if out.len() > start {
                flights.carry(Cargo::Nearby { share: share as u8, since });
            }
        }
    }
}
