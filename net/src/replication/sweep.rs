//! The sweep: round all that a watcher holds, sending what changed since each page last went.

use smallvec::SmallVec;
use throng_schema::varint;

use super::{
    holdings::Holdings,
    packet::{PAGE, Section},
    table::{Table, bit, handles},
};

/// With fewer updates than this, their handles take less room than a page's mask.
const DENSE: u32 = 6;

/// The pages that one packet covered: from `first` round to `last`.
#[derive(Clone, Copy)]
pub(super) struct Swept {
    first: u32,
    last: u32,
    /// The oldest of their stamps before it.
    since: u32,
}

impl Swept {
    pub(super) fn make_due(self, holdings: &mut Holdings) {
        let width = self.last.wrapping_sub(self.first);
        for page in holdings.pages.iter_mut().filter(|page| page.index.wrapping_sub(self.first) <= width) {
            page.stamp = page.stamp.min(self.since);
        }
    }
}

/// A page's updates since one tick, encoded once for all who hold the whole page.
struct Chunk {
    due: u64,
    /// Where in `Chunks::bytes` each due entity's body starts, and where the last ends.
    starts: [u32; 65],
}

/// The tick that each chunk of a page is since, and its index.
type Listed = SmallVec<[(u32, u32); 8]>;

#[derive(Default)]
pub(super) struct Chunks {
    /// For each page, a list and the tick that it is of.
    by_page: Vec<(u32, Listed)>,
    chunks: Vec<Chunk>,
    bytes: Vec<u8>,
}

impl Chunks {
    pub(super) fn clear(&mut self, table: &Table) {
        self.by_page.resize_with(table.pages.len(), Default::default);
        self.chunks.clear();
        self.bytes.clear();
    }

    fn get(&mut self, table: &Table, page: u32, since: u32) -> (&Chunk, &[u8]) {
        let (tick, list) = &mut self.by_page[page as usize];
        if std::mem::replace(tick, table.now) != table.now {
            list.clear();
        }
        let known = list.iter().find(|entry| entry.0 == since).map(|entry| entry.1 as usize);
        let index = known.unwrap_or_else(|| {
            let due = table.due(page, table.pages[page as usize].live, since);
            let mut starts = [self.bytes.len() as u32; 65];
            for (end, handle) in starts[1..].iter_mut().zip(handles(page, due)) {
                table.write_body(&mut self.bytes, handle, since);
                *end = self.bytes.len() as u32;
            }
            list.push((since, self.chunks.len() as u32));
            self.chunks.push(Chunk { due, starts });
            self.chunks.len() - 1
        });
        (&self.chunks[index], &self.bytes)
    }
}

/// What is left of a page that did not fit in the last packet.
#[derive(Clone, Copy)]
struct Rest {
    mask: u64,
    since: u32,
}

#[derive(Default)]
pub(super) struct Sweep {
    /// The page to go on from.
    page: u32,
    rest: Option<Rest>,
    /// The last packet could not take all that was due.
    pub(super) crowded: bool,
    /// Bytes that the last packet spent, and the held entities that it got past.
    spent: u32,
    passed: u32,
}

/// Where a packet may end.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) soft: usize,
    /// For the first record, so that a large one cannot block the rest for ever.
    pub(super) hard: usize,
}

struct Writer<'a> {
    table: &'a Table,
    chunks: &'a mut Chunks,
    out: &'a mut Vec<u8>,
    start: usize,
    limits: Limits,
    period: u8,
    sparse: Section,
}

impl Sweep {
    /// Bytes that going once round `held` entities would take, at the last packet's rate.
    pub(super) fn lap_bytes(&self, held: usize) -> usize {
        (held as f32 * self.spent as f32 / self.passed.max(1) as f32) as usize
    }

    /// Ticks that a lap would take, at the last packet's rate.
    pub(super) fn lap_ticks(&self, held: usize) -> u8 {
        if self.crowded { (held as u32).div_ceil(self.passed.max(1)).clamp(1, 255) as u8 } else { 1 }
    }

    /// Starts loading the next pages of one who holds a whole crowd. Waiting for them was half the sweep's time.
    pub(super) fn prefetch(&self, holdings: &Holdings) {
        let next = holdings.pages.get(self.page as usize..).unwrap_or_default();
        crate::prefetch::prefetch(&next[..next.len().min(4)]);
    }

    /// Goes on until it has gone round or the packet is full.
    pub(super) fn write(
        &mut self,
        holdings: &mut Holdings,
        table: &Table,
        chunks: &mut Chunks,
        out: &mut Vec<u8>,
        limits: Limits,
    ) -> Option<Swept> {
        let (start, period) = (out.len(), self.lap_ticks(holdings.held));
        let mut writer =
            Writer { table, chunks, out, start, limits, period, sparse: Section::updates(period) };
        let found = holdings.find(self.page);
        let mut rest = self.rest.take().filter(|_| found.is_ok());
        let (Ok(mut at) | Err(mut at)) = found;
        let mut swept: Option<Swept> = None;
        (self.crowded, self.passed) = (false, 0);
        // A page that was begun in an earlier packet is finished first, and visited afresh last.
        let resumed = rest.is_some();
        let visits = holdings.pages.len() + usize::from(resumed);
        for visit in 0..visits {
            at = if at >= holdings.pages.len() { 0 } else { at };
            let page = &mut holdings.pages[at];
            let Rest { mask, since } = rest.take().unwrap_or_else(|| Rest {
                mask: u64::MAX,
                since: std::mem::replace(&mut page.stamp, table.now),
            });
            let before = writer.out.len();
            let left = writer.page(page.index, page.held, mask, since);
            self.passed += (page.held & mask & !left).count_ones();
            if writer.out.len() > before {
                let swept = swept.get_or_insert(Swept { first: page.index, last: 0, since });
                let whole_lap = resumed && visit + 1 == visits;
                swept.last = if whole_lap { swept.first.wrapping_sub(1) } else { page.index };
                swept.since = swept.since.min(since);
            }
            if left != 0 {
                (self.page, self.rest, self.crowded) = (page.index, Some(Rest { mask: left, since }), true);
                break;
            }
            at += 1;
        }
        self.spent = (out.len() - start) as u32;
        swept
    }
}

impl Writer<'_> {
    fn limit(&self, first: bool) -> usize {
        if first { self.limits.hard } else { self.limits.soft }
    }

    /// Writes what is due of a page within `mask`. Returns the part of `mask` that there was no room for.
    #[inline]
    fn page(&mut self, page: u32, held: u64, mask: u64, since: u32) -> u64 {
        let shared = self.table.pages[page as usize];
        if shared.changed <= since {
            return 0;
        }
        if held == shared.live
            && held.count_ones() >= DENSE
            && let Some(left) = self.copy(page, mask, since)
        {
            return left;
        }
        let due = self.table.due(page, held & mask, since);
        if due.count_ones() >= DENSE { self.dense(page, due, since) } else { self.sparse(page, due, since) }
    }

    /// Copies from a shared chunk, unless so few are due or fit that another form is better.
    fn copy(&mut self, page: u32, mask: u64, since: u32) -> Option<u64> {
        let (chunk, bytes) = self.chunks.get(self.table, page, since);
        // `mask` is all the bits from some bit up.
        let due = chunk.due & mask;
        let starts =
            &chunk.starts[(chunk.due & !mask).count_ones() as usize..=chunk.due.count_ones() as usize];
        let room = self.limits.soft.saturating_sub(self.out.len() + 10 + varint_length(page));
        let fits = starts.partition_point(|&end| (end - starts[0]) as usize <= room) - 1;
        if fits < DENSE as usize {
            return None;
        }
        let left = if fits + 1 == starts.len() { 0 } else { from_nth(due, fits) };
        self.sparse.close();
        open_page(self.out, self.period, page, due & !left);
        self.out.extend_from_slice(&bytes[starts[0] as usize..starts[fits] as usize]);
        Some(left)
    }

    fn dense(&mut self, page: u32, due: u64, since: u32) -> u64 {
        let start = self.out.len();
        open_page(self.out, self.period, page, 0);
        let mask_end = self.out.len();
        let mut left = 0;
        for handle in handles(page, due) {
            let before = self.out.len();
            self.table.write_body(self.out, handle, since);
            if self.out.len() > self.limits.soft {
                self.out.truncate(before);
                left = bit(handle).wrapping_neg();
                break;
            }
        }
        if (due & !left).count_ones() < DENSE {
            self.out.truncate(start);
            return self.sparse(page, due, since);
        }
        self.sparse.close();
        self.out[mask_end - 8..mask_end].copy_from_slice(&(due & !left).to_le_bytes());
        left
    }

    #[inline]
    fn sparse(&mut self, page: u32, due: u64, since: u32) -> u64 {
        for handle in handles(page, due) {
            let limit = self.limit(self.out.len() == self.start);
            if !self.sparse.push(self.out, limit, |out| self.table.write_update(out, handle, since)) {
                return bit(handle).wrapping_neg();
            }
        }
        0
    }
}

fn open_page(out: &mut Vec<u8>, period: u8, page: u32, mask: u64) {
    out.extend_from_slice(&[PAGE, period]);
    varint::write(out, page.into());
    out.extend_from_slice(&mask.to_le_bytes());
}

fn varint_length(value: u32) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}

/// All the bits from the `n`th set bit of `mask` up, counting from 0.
fn from_nth(mask: u64, n: usize) -> u64 {
    let rest = (0..n).fold(mask, |mask, _| mask & (mask - 1));
    (rest & rest.wrapping_neg()).wrapping_neg()
}
