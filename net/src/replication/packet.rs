//! The state packet.
//!
//! ```text
//! packet     = view:u8 tick:u32 section*
//! section    = OWN        handle body
//!            | PRIVATE    field+
//!            | DEPARTURES count:u8 handle*
//!            | ARRIVALS   count:u8 (handle id:varint body)*
//!            | UPDATES    period:u8 count:u8 (handle body)*
//!            | PAGE       period:u8 page:varint mask:u64 body*     one body for each set bit
//!            | EVENTS     count:u8 (kind:varint subject:handle other+1:varint value)*
//! body       = pose field*                                         fields if the pose's lowest bit is set
//! field      = (id << 2 | absent << 1 | last):varint value?
//! ```
//!
//! Fixed-width integers are little-endian, and a handle is a varint. Every value is absolute, so
//! nothing drifts and a packet needs no other. In an arrival, `absent` means the value that the
//! packet's previous arrival had; elsewhere, that the entity lost the field. `period` is the number of
//! ticks after which to expect the next update.

use glam::{UVec3, Vec3};
use throng_schema::{Pose, Scene};

pub(super) const HEADER: usize = 5;

pub(super) const OWN: u8 = 0;
pub(super) const PRIVATE: u8 = 1;
pub(super) const DEPARTURES: u8 = 2;
pub(super) const ARRIVALS: u8 = 3;
pub(super) const UPDATES: u8 = 4;
pub(super) const PAGE: u8 = 5;
pub(super) const EVENTS: u8 = 6;

pub(super) const HAS_FIELDS: u64 = 1;
pub(super) const LAST: u8 = 1;
pub(super) const ABSENT: u8 = 2;

const STEPS_A_METRE: f32 = 64.0;
/// Missiles fly above the highest ground.
const HEADROOM: f32 = 2.0;
const LEAST_FACING_BITS: u32 = 6;

/// Packs a pose into as few bytes as the map's bounds allow: from the lowest bit, the flag, x, y, z,
/// and the facing in what is left of the last byte.
#[derive(Clone, Copy, Debug)]
pub(super) struct PoseCodec {
    origin: Vec3,
    bits: UVec3,
    most: Vec3,
    facing_bits: u32,
    pub(super) bytes: usize,
}

impl PoseCodec {
    /// The scene must have passed its check.
    pub(super) fn new(scene: &Scene) -> Self {
        let steps = (scene.bounds[1] - scene.bounds[0] + Vec3::Y * HEADROOM) * STEPS_A_METRE;
        let bits = steps.ceil().as_uvec3().map(|steps| u32::BITS - steps.leading_zeros());
        let bytes = (1 + bits.element_sum() + LEAST_FACING_BITS).div_ceil(8);
        Self {
            origin: scene.bounds[0],
            bits,
            most: bits.map(|bits| (1 << bits) - 1).as_vec3(),
            facing_bits: bytes * 8 - 1 - bits.element_sum(),
            bytes: bytes as usize,
        }
    }

    #[inline]
    pub(super) fn pack(&self, pose: Pose) -> u64 {
        let steps = ((pose.position - self.origin) * STEPS_A_METRE + 0.5).min(self.most).as_uvec3();
        let dropped = 16 - self.facing_bits;
        let facing = pose.facing.wrapping_add(1 << (dropped - 1)) >> dropped;
        let mut packed = u64::from(facing);
        packed = packed << self.bits.z | u64::from(steps.z);
        packed = packed << self.bits.y | u64::from(steps.y);
        packed = packed << self.bits.x | u64::from(steps.x);
        packed << 1
    }

    #[inline]
    pub(super) fn unpack(&self, packed: u64) -> Pose {
        let mut rest = packed >> 1;
        let mut take = |bits: u32| {
            let value = rest & ((1 << bits) - 1);
            rest >>= bits;
            value as u32
        };
        let steps = UVec3::new(take(self.bits.x), take(self.bits.y), take(self.bits.z));
        let facing = (take(self.facing_bits) << (16 - self.facing_bits)) as u16;
        Pose { position: self.origin + steps.as_vec3() / STEPS_A_METRE, facing }
    }

    #[inline]
    pub(super) fn write(&self, out: &mut Vec<u8>, packed: u64) {
        push_prefix(out, &packed.to_le_bytes(), self.bytes);
    }
}

/// Appends the first `length` of `bytes`. A copy of fixed size is one instruction; one of any size is a call.
#[inline]
pub(super) fn push_prefix<const N: usize>(out: &mut Vec<u8>, bytes: &[u8; N], length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(bytes);
    out.truncate(end);
}

/// A counted section that is being written. It opens with its first record, and again after 255.
pub(super) struct Section {
    head: [u8; 3],
    head_length: usize,
    count_at: usize,
    count: u8,
}

impl Section {
    pub(super) fn new(tag: u8) -> Self {
        Self { head: [tag, 0, 0], head_length: 2, count_at: 0, count: u8::MAX }
    }

    pub(super) fn updates(period: u8) -> Self {
        Self { head: [UPDATES, period, 0], head_length: 3, count_at: 0, count: u8::MAX }
    }

    /// Adds the record that `write` appends, unless the packet would then end past `limit`.
    #[inline]
    pub(super) fn push(&mut self, out: &mut Vec<u8>, limit: usize, write: impl FnOnce(&mut Vec<u8>)) -> bool {
        let start = out.len();
        let opens = self.count == u8::MAX;
        if opens {
            push_prefix(out, &self.head, self.head_length);
        }
        write(out);
        if out.len() > limit {
            out.truncate(start);
            return false;
        }
        if opens {
            (self.count_at, self.count) = (start + self.head_length - 1, 0);
        }
        self.count += 1;
        out[self.count_at] = self.count;
        true
    }

    /// Ends the section, before something else is written.
    pub(super) fn close(&mut self) {
        self.count = u8::MAX;
    }
}
