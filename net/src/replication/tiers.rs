//! Tiers by distance. Each tick a tier lists its share of the changing entities by place, with their
//! updates ready to copy, and a watcher takes the nearest.

use super::{
    nearest::{Found, Grid},
    packet::{Section, UPDATES, push_prefix},
    table::{Handle, Table, handles},
};

/// A change is repeated for this many ticks, so that a short loss need not wait for the sweep.
const REPEATS: u32 = 3;
/// Every so many turns an update has the fields of a long while back, for watchers that have just
/// come near and last heard of them from the sweep.
const CATCH_UP_TURNS: u32 = 16;
const CATCH_UP_TICKS: u32 = 128;
const TOO_LONG: u8 = 0;

pub(super) struct Tier {
    /// An entity has its turn once in this many rounds.
    pub(super) period: u8,
    pub(super) grid: Grid,
    /// By rank, each with its length in the last byte.
    records: Vec<[u8; 16]>,
    since: u32,
    round: u32,
    /// The mean length of a record.
    pub(super) record_bytes: f32,
}

impl Tier {
    pub(super) fn new(period: u8, square: f32) -> Self {
        Self { period, grid: Grid::new(square), records: Vec::new(), since: 0, round: 0, record_bytes: 1.0 }
    }

    /// Builds the tier for a round, when its first crowded watcher asks. `previous` is the last round's tick.
    #[inline]
    pub(super) fn prepare(&mut self, table: &Table, round: u32, previous: u32) {
        if self.round != round {
            self.round = round;
            self.since = table.now.saturating_sub(u32::from(self.period) + REPEATS - 1).min(previous);
            self.build(table);
        }
    }

    fn build(&mut self, table: &Table) {
        let period = u32::from(self.period);
        let share = (u64::MAX / ((1 << period) - 1)) << (self.round % period);
        let changing = (0..)
            .zip(&table.pages)
            .flat_map(|(index, page)| handles(index, table.due(index, page.live & share, self.since)));
        self.grid.fill(changing.map(|handle| (handle, table.places[handle as usize])));
        self.records.clear();
        let (mut bytes, mut total) = (Vec::with_capacity(64), 0);
        for &handle in &self.grid.items {
            bytes.clear();
            table.write_update(&mut bytes, handle, self.fields_since(table, handle));
            let length = bytes.len();
            total += length;
            bytes.extend_from_slice(&[0; 16]);
            let mut record = *bytes.first_chunk().expect("just padded");
            record[15] = if length < 16 { length as u8 } else { TOO_LONG };
            self.records.push(record);
        }
        self.record_bytes = (total + 1) as f32 / self.records.len().max(1) as f32;
    }

    fn fields_since(&self, table: &Table, handle: Handle) -> u32 {
        let turn = (self.round / u32::from(self.period)).wrapping_add(handle);
        let long_ago = table.now.saturating_sub(CATCH_UP_TICKS).min(self.since);
        if turn.is_multiple_of(CATCH_UP_TURNS) { long_ago } else { self.since }
    }

    /// Appends the updates of those found, but for the watcher's own avatar.
    pub(super) fn write(&self, found: &Found, own: Handle, table: &Table, out: &mut Vec<u8>, limit: usize) {
        if self.write_all(found, own, out, limit) {
            return;
        }
        let mut section = Section::updates(self.period);
        for rank in found.ranks() {
            let (handle, record) = (self.grid.items[rank], &self.records[rank]);
            if handle != own {
                section.push(out, limit, |out| match record[15] {
                    TOO_LONG => table.write_update(out, handle, self.fields_since(table, handle)),
                    length => push_prefix(out, record, length.into()),
                });
            }
        }
    }

    /// The usual case, without a branch for each record: all are short, and all fit.
    #[inline]
    fn write_all(&self, found: &Found, own: Handle, out: &mut Vec<u8>, limit: usize) -> bool {
        const ROOM: usize = 1024;
        let (mut bytes, mut end, mut count, mut all_short) = ([0; ROOM + 16], 3, 0, true);
        for rank in found.ranks() {
            let (record, other) = (&self.records[rank], self.grid.items[rank] != own);
            bytes[end % ROOM..][..16].copy_from_slice(record);
            end += usize::from(record[15]) * usize::from(other);
            count += usize::from(other);
            all_short &= record[15] != TOO_LONG;
        }
        let done = all_short && end <= ROOM && count <= 255 && out.len() + end <= limit;
        if done && count > 0 {
            bytes[..3].copy_from_slice(&[UPDATES, self.period, count as u8]);
            out.extend_from_slice(&bytes[..end]);
        }
        done
    }
}
