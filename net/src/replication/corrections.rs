//! The sections that correct guesses, each entity no more precisely than its distance deserves.

use glam::Vec2;

use super::{
    ages::Ages,
    bits::{BitWriter, Word, gap_order},
    forms::{COARSE, EXACT_BYTES, period_bits},
    movers::Forms,
    packet::MOTION,
    set::Set,
    table::{Handle, Table},
    tolerance::{Sight, Slope},
};

/// The exact one first.
const PRECISIONS: usize = 1 + COARSE.len();
/// The coarsest that has no period.
const ANY_TURN: usize = 2;
/// A section's tag, form and count.
const HEADER: usize = 4;
/// The most bytes of a gap and a motion.
const RECORD_BYTES: usize = 6 + EXACT_BYTES;
/// About how many bytes a coarse correction takes.
pub(super) const COARSE_BYTES: usize = 4;

/// The handle that the section of each precision begins at, so that those without room go first next time.
pub(super) type Turns = [Handle; PRECISIONS];

/// What one watcher, or one feed, keeps of its corrections.
#[derive(Default)]
pub(super) struct Corrector {
    pub(super) ages: Ages,
    pub(super) slope: Slope,
    pub(super) turns: Turns,
}

/// Picks the precision that a distance deserves.
pub(super) struct Precision {
    from: Vec2,
    /// The squared distance from which each coarse one serves.
    beyond: [f32; COARSE.len()],
}

impl Precision {
    pub(super) fn new(sight: Sight) -> Self {
        Self { from: sight.from, beyond: COARSE.each_ref().map(|it| sight.squared_distance_of(it.tolerance)) }
    }

    #[inline]
    pub(super) fn of(&self, forms: &Forms) -> (usize, Word) {
        let distance = forms.place.distance_squared(self.from);
        forms.at(self.beyond.iter().map(|&beyond| usize::from(distance >= beyond)).sum())
    }
}

/// The corrections that are being written: [`sort`](Self::sort) those that are due, and then write them.
#[derive(Default)]
pub(super) struct Corrections {
    /// Sorted.
    pub(super) due: Vec<Handle>,
    /// The same, if they were found by their ages.
    pub(super) found: Set,
    /// Those by precision, and how many of each were sent.
    lists: [Vec<(Handle, Word)>; PRECISIONS],
    sent: [usize; PRECISIONS],
    /// The low bits of the handles whose turn it is.
    pub(super) phase: u32,
    /// Far detail is given up.
    pub(super) is_shedding: bool,
}

impl Corrections {
    /// Finds those that are due in this tick, and counts them as sent.
    pub(super) fn find(&mut self, ages: &mut Ages, slope: Slope, from: Vec2, table: &Table) -> Sight {
        let sight = Sight { from, slope };
        self.due.clear();
        self.found.clear();
        ages.renew(&table.movers, sight, table.now, &mut self.found);
        self.phase = ages.rounds;
        self.found.iter().for_each(|handle| self.due.push(handle));
        sight
    }

    /// Whether all that are due could be sent exactly in that many bytes.
    pub(super) fn would_fit(&self, bytes: usize) -> bool {
        self.due.len() * EXACT_BYTES <= bytes
    }

    /// Without a sight, all are exact. With one, the packet must have a basis.
    pub(super) fn sort(&mut self, table: &Table, sight: Option<Sight>) {
        self.lists.iter_mut().for_each(Vec::clear);
        let by_distance = sight.map(Precision::new);
        for &handle in &self.due {
            let (mut precision, mut word) = (0, Word::default());
            if let Some(sight) = &by_distance {
                let forms = &table.movers.forms[handle as usize];
                (precision, word) = sight.of(forms);
                if !(handle ^ self.phase).is_multiple_of(1 << period_bits(precision)) {
                    (precision, word) = forms.at(ANY_TURN);
                }
            }
            self.lists[precision].push((handle, word));
        }
    }

    /// Appends them, the most precise first, and gives about the bytes that all would have taken.
    pub(super) fn write(
        &mut self,
        table: &Table,
        turns: &mut Turns,
        out: &mut Vec<u8>,
        limit: usize,
    ) -> usize {
        let (start, mut after, mut unsent) = (out.len(), self.due.len(), 0);
        self.sent = [0; PRECISIONS];
        for (precision, (list, turn)) in self.lists.iter_mut().zip(turns).enumerate() {
            let (Some(first), Some(last)) = (list.first(), list.last()) else { continue };
            let (order, waiting) = (
                gap_order(first.0 >> period_bits(precision), last.0 >> period_bits(precision), list.len()),
                list.partition_point(|it| it.0 < *turn),
            );
            list.rotate_left(waiting);
            // A quarter is left to those further off, so that they never starve.
            after -= list.len();
            let kept = (limit.saturating_sub(out.len()) / 4)
                .min(COARSE_BYTES * after + HEADER * usize::from(after > 0));
            let exact = |&(handle, _): &_| (handle, table.movers.exact(handle, table.now));
            let sent = match precision {
                0 => write_section(out, limit - kept, 0, order, list, exact),
                _ => write_section(out, limit - kept, precision, order, list, |&(handle, word)| {
                    (handle, [word])
                }),
            };
            (self.sent[precision], *turn) = (sent, list.get(sent).map_or(0, |record| record.0));
            unsent += list.len() - sent;
        }
        out.len() - start + COARSE_BYTES * unsent
    }

    pub(super) fn sent(&self) -> impl Iterator<Item = Handle> {
        self.lists.iter().zip(self.sent).flat_map(|(list, sent)| &list[..sent]).map(|record| record.0)
    }

    pub(super) fn unsent(&self) -> impl Iterator<Item = Handle> {
        self.lists.iter().zip(self.sent).flat_map(|(list, sent)| &list[sent..]).map(|record| record.0)
    }
}

/// Appends as many of the records as fit, and gives their count.
#[inline]
pub(super) fn write_section<T, const N: usize>(
    out: &mut Vec<u8>,
    limit: usize,
    precision: usize,
    order: u32,
    records: &[T],
    words: impl Fn(&T) -> (Handle, [Word; N]),
) -> usize {
    let (start, mut previous, mut count) = (out.len(), u32::MAX, 0);
    let period_bits = period_bits(precision);
    let phase = records.first().map_or(0, |first| words(first).0 % (1 << period_bits));
    out.extend_from_slice(&[MOTION, (precision as u8) << 4 | order as u8, 0, 0]);
    let mut writer = BitWriter::new(out, limit, records.len() * RECORD_BYTES);
    for (handle, words) in records.iter().take((u16::MAX >> period_bits).into()).map(words) {
        let handle = handle >> period_bits;
        let gap = Word::gap(previous, handle, order);
        if !writer.fits(gap.bits() + words.iter().map(|word| word.bits()).sum::<u32>()) {
            break;
        }
        writer.put(gap);
        words.into_iter().for_each(|word| writer.put(word));
        (previous, count) = (handle, count + 1);
    }
    drop(writer);
    out[start + 2..start + HEADER]
        .copy_from_slice(&((count << period_bits | phase as usize) as u16).to_le_bytes());
    out.truncate(if count == 0 { start } else { out.len() });
    count
}
