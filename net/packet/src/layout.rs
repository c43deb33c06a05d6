//! The state packet. docs/protocol.md has the bits of a motion and of a gap.
//!
//! ```text
//! packet     = view:u8 tick:u32 section*
//! section    = OWN        update
//!            | PRIVATE    field+
//!            | DEPARTURES count:u8 handle*
//!            | ARRIVALS   count:u8 (handle head:u8 [motion] birth:varint birthplace:varint field*)*
//!            | UPDATES    count:u8 update*
//!            | FIELDS     count:u8 (handle field+)*
//!            | EVENTS     count:u8 (kind:varint subject:handle other+1:varint value)*
//!            | MOTION     (precision << 4 | order):u8 (count * period + phase):u16 [(gap motion)*]
//!            | NUMBERS    order:u8 count:u16 width:u8 field:varint least:varint [(gap number)*]
//!            | BASIS      corner:varint*3 span:varint*3 speed:varint
//!            | TEMPLATE   number:u8 birthplace:varint field+
//! update     = handle [motion has_fields:1] field*
//! head       = has_fields << 7 | precision << 4 | template
//! field      = (id << 2 | absent << 1 | last):varint value?
//! ```
//!
//! Fixed-width integers are little-endian, a handle is a varint, and brackets are bits, padded to a byte. Every
//! value is absolute, and a basis or a template holds for its packet alone, so a packet needs no other.

pub const HEADER: usize = 5;
/// A map's mirror holds at most two to the power of this many entities, and reports an error past it.
pub const HANDLE_BITS: u32 = 21;
/// Templates of arrivals. Number 0 is the empty one, which no packet defines.
pub const TEMPLATES: usize = 16;

pub const OWN: u8 = 0;
pub const PRIVATE: u8 = 1;
pub const DEPARTURES: u8 = 2;
pub const ARRIVALS: u8 = 3;
pub const UPDATES: u8 = 4;
pub const FIELDS: u8 = 5;
pub const EVENTS: u8 = 6;
pub const MOTION: u8 = 7;
pub const NUMBERS: u8 = 8;
pub const BASIS: u8 = 9;
pub const TEMPLATE: u8 = 10;

pub const LAST: u8 = 1;
pub const ABSENT: u8 = 2;

/// The order of a section of numbers whose handles follow one another. Only the first has a gap.
pub const RUN: u32 = 15;
/// The most that a basis takes.
pub const BASIS_BYTES: usize = 21;
/// The low bits of an id, which those born in one cell share.
pub const BIRTHPLACE_BITS: u32 = 20;

/// Where a part of a packet may end.
#[derive(Clone, Copy)]
pub struct Limits {
    pub soft: usize,
    /// For its first record, so that a large one cannot block the rest for ever.
    pub hard: usize,
}

/// A counted section that is being written. It opens with its first record, and again after 255.
pub struct Section {
    tag: u8,
    count_at: usize,
    count: u8,
}

impl Section {
    #[inline]
    pub fn new(tag: u8) -> Self {
        Self { tag, count_at: 0, count: u8::MAX }
    }

    /// Adds the record that `write` appends, unless the packet would then end past `limit`.
    #[inline]
    pub fn push(&mut self, out: &mut Vec<u8>, limit: usize, write: impl FnOnce(&mut Vec<u8>)) -> bool {
        let start = out.len();
        let opens = self.count == u8::MAX;
        if opens {
            out.extend_from_slice(&[self.tag, 0]);
        }
        write(out);
        if out.len() > limit {
            out.truncate(start);
            return false;
        }
        if opens {
            (self.count_at, self.count) = (start + 1, 0);
        }
        self.count += 1;
        out[self.count_at] = self.count;
        true
    }

    /// Ends the section, before something else is written.
    #[inline]
    pub fn close(&mut self) {
        self.count = u8::MAX;
    }
}
