//! Runs of bits, lowest first, and the code for the gaps between sorted handles.

use throng_schema::ValueError;

use crate::layout::HANDLE_BITS;

/// The most bits that one call takes or gives.
pub const WORD: u32 = 56;
const HANDLES: u32 = (1 << HANDLE_BITS) - 1;

#[inline]
pub fn low(value: u64, bits: u32) -> u64 {
    value & ((1 << bits) - 1)
}

#[inline]
pub fn bit_length(value: u32) -> u32 {
    u32::BITS - value.leading_zeros()
}

/// Up to [`WORD`] bits, put together once and then copied into many packets. The top byte is their count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word(u64);

impl Word {
    #[inline]
    pub fn new(value: u64, bits: u32) -> Self {
        debug_assert!(bits <= WORD && value >> bits == 0);
        Self(value | u64::from(bits) << WORD)
    }

    #[inline]
    pub fn bits(self) -> u32 {
        (self.0 >> WORD) as u32
    }

    /// With the low `bits` of `value` after it.
    #[inline]
    pub fn then(self, value: impl Into<u64>, bits: u32) -> Self {
        Self::new(low(self.0, WORD) | low(value.into(), bits) << self.bits(), self.bits() + bits)
    }

    #[inline]
    pub fn join(self, next: Self) -> Self {
        self.then(next.0, next.bits())
    }

    /// How far `handle` is past the one after `previous`, in the exponential Golomb code of that order.
    #[inline]
    pub fn gap(previous: u32, handle: u32, order: u32) -> Self {
        let number = u64::from(handle.wrapping_sub(previous).wrapping_sub(1) & HANDLES) + (1 << order);
        let (length, zeros) = (number.ilog2(), number.ilog2() - order);
        Self::new((low(number, length) << 1 | 1) << zeros, zeros + 1 + length)
    }
}

/// The order of the gap code that suits this many handles, from `first` to `last`.
pub fn gap_order(first: u32, last: u32, count: usize) -> u32 {
    (last.abs_diff(first) / 4 * 3 / count.max(1) as u32).max(1).ilog2().min(14)
}

/// Appends bits to a packet, up to a limit. Dropping it pads the last byte.
pub struct BitWriter<'a> {
    out: &'a mut Vec<u8>,
    /// The byte that `pending` begins at.
    at: usize,
    pending: u64,
    count: u32,
    /// In bits from the start of `out`.
    limit: usize,
}

impl<'a> BitWriter<'a> {
    /// `most` is more bytes than the caller could write if there were no limit.
    #[inline]
    pub fn new(out: &'a mut Vec<u8>, limit: usize, most: usize) -> Self {
        let at = out.len();
        let limit = limit.clamp(at, at + most);
        out.resize(limit + 8, 0);
        Self { out, at, pending: 0, count: 0, limit: limit * 8 }
    }

    #[inline]
    pub fn fits(&self, bits: u32) -> bool {
        self.at * 8 + (self.count + bits) as usize <= self.limit
    }

    /// It must [fit](Self::fits).
    #[inline]
    pub fn put(&mut self, word: Word) {
        self.pending |= low(word.0, WORD) << self.count;
        self.count += word.bits();
        self.out[self.at..self.at + 8].copy_from_slice(&self.pending.to_le_bytes());
        self.at += (self.count / 8) as usize;
        self.pending >>= self.count & !7;
        self.count %= 8;
    }
}

impl Drop for BitWriter<'_> {
    #[inline]
    fn drop(&mut self) {
        self.out.truncate(self.at + usize::from(self.count > 0));
    }
}

/// Appends a few words, and pads the last byte.
#[inline]
pub fn write_words(out: &mut Vec<u8>, words: &[Word]) {
    let mut writer = BitWriter::new(out, usize::MAX, 8 * words.len());
    words.iter().for_each(|&word| writer.put(word));
}

pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> BitReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// The next [`WORD`] bits or more, with zeros past the end.
    #[inline]
    fn peek(&self) -> u64 {
        let rest = &self.bytes[self.at / 8..];
        let short = || rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        rest.first_chunk().map_or_else(short, |bytes| u64::from_le_bytes(*bytes)) >> (self.at % 8)
    }

    /// Up to 32 bits.
    #[inline]
    pub(crate) fn take(&mut self, bits: u32) -> Result<u32, ValueError> {
        if self.at + bits as usize > self.bytes.len() * 8 {
            return Err(ValueError::Short);
        }
        let value = low(self.peek(), bits) as u32;
        self.at += bits as usize;
        Ok(value)
    }

    #[inline]
    pub(crate) fn flag(&mut self) -> Result<bool, ValueError> {
        Ok(self.take(1)? == 1)
    }

    /// In two's complement.
    #[inline]
    pub(crate) fn signed(&mut self, bits: u32) -> Result<i32, ValueError> {
        Ok((self.take(bits)? << (32 - bits)) as i32 >> (32 - bits))
    }

    /// The handle that a [`Word::gap`] after `previous` leads to.
    #[inline]
    pub(crate) fn handle_after(&mut self, previous: u32, order: u32) -> Result<u32, ValueError> {
        let zeros = self.peek().trailing_zeros();
        if zeros + order > HANDLE_BITS {
            return Err(ValueError::Range);
        }
        self.take(zeros + 1)?;
        let gap = (1 << (zeros + order) | self.take(zeros + order)?) - (1 << order);
        Ok(previous.wrapping_add(1).wrapping_add(gap) & HANDLES)
    }

    /// The bytes after the padding.
    pub(crate) fn rest(self) -> &'a [u8] {
        &self.bytes[self.at.div_ceil(8)..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn handles_in_any_order_and_words_of_any_length_read_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for order in 0..16 {
            let mut list = vec![(0, 0, 0), (HANDLES, u32::MAX, 32), (HANDLES - 1, 1, 1)];
            for _ in 0..200 {
                let bits = rng.u32(..=32);
                list.push((rng.u32(..=HANDLES) >> rng.u32(..21), low(rng.u64(..), bits) as u32, bits));
            }
            let (mut out, mut previous) = (vec![7], u32::MAX);
            let mut writer = BitWriter::new(&mut out, usize::MAX, 4000);
            for &(handle, value, bits) in &list {
                writer.put(Word::gap(std::mem::replace(&mut previous, handle), handle, order));
                writer.put(Word::new(value.into(), bits));
            }
            drop(writer);
            out.push(9);
            let (mut reader, mut previous) = (BitReader::new(&out[1..]), u32::MAX);
            for &(handle, value, bits) in &list {
                previous = reader.handle_after(previous, order).unwrap();
                assert_eq!((previous, reader.take(bits)), (handle, Ok(value)));
            }
            assert_eq!(reader.rest(), [9]);
        }
    }
}
