//! A few bytes a tick that tell whether its frames were the same, and if not, of which entity and field.
//!
//! Each pose, field and event is an item with a key and a hash. A bucket keeps the sum of its items'
//! hashes, and the sum of each hash times its key. Where two runs differ in one item of a bucket, the
//! second sum is off by the first's error times that item's key. So the key can be found among those
//! that the replay knows, though the recording holds no frames.

use throng_schema::{Change, EntityId, Event, EventId, FieldId, Frames, Schema};
use xxhash_rust::xxh3::xxh3_64_with_seed;

const BUCKETS: usize = 8;

/// What an item says of its entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Aspect {
    Field(FieldId),
    Pose,
    Removal,
    Event(EventId),
}

impl Aspect {
    pub(super) fn name(self, schema: &Schema) -> String {
        match self {
            Self::Field(field) => schema.fields[usize::from(field.0)].name.clone(),
            Self::Pose => "pose".into(),
            Self::Removal => "exists".into(),
            Self::Event(event) => format!("event.{}", schema.events[usize::from(event.0)].name),
        }
    }

    #[inline]
    fn key(self, id: EntityId) -> u64 {
        let number = match self {
            Self::Pose => 0,
            Self::Removal => 1,
            Self::Field(field) => 1 << 16 | u64::from(field.0),
            Self::Event(event) => 2 << 16 | u64::from(event.0),
        };
        fold(id.to_bits() ^ 0x243f_6a88_85a3_08d3, number ^ 0x9e37_79b9_7f4a_7c15)
    }
}

#[inline]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

/// How the build that made a recording numbered and encoded what clients see.
pub(super) trait Numbering {
    /// `None` if that build lacked it.
    fn aspect(&self, ours: Aspect) -> Option<Aspect>;
    fn hash(&self, event: &Event, seed: u64) -> u64;
}

/// This build's own.
pub(super) struct Own;

impl Numbering for Own {
    #[inline]
    fn aspect(&self, ours: Aspect) -> Option<Aspect> {
        Some(ours)
    }

    #[inline]
    fn hash(&self, event: &Event, seed: u64) -> u64 {
        xxh3_64_with_seed(&event.payload, seed)
    }
}

/// Does not depend on the order of the frames' entries, nor on how the map is split.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Digest([[u32; 2]; BUCKETS]);

impl Digest {
    pub(crate) fn of(frames: &Frames) -> Self {
        Self::as_in(frames, &Own)
    }

    pub(super) fn as_in(frames: &Frames, numbering: &(impl Numbering + ?Sized)) -> Self {
        let mut digest = Self::default();
        for entry in frames.entries() {
            match entry.change {
                Change::Left => {}
                Change::Removed => digest.add(Aspect::Removal.key(entry.id), 1),
                _ => {
                    let (key, [x, y, z]) =
                        (Aspect::Pose.key(entry.id), entry.pose.position.to_array().map(f32::to_bits));
                    let (ground, rest) = (
                        u64::from(x) << 32 | u64::from(z),
                        u64::from(y) << 32 | u64::from(entry.pose.facing),
                    );
                    digest.add(key, fold(ground ^ key, rest ^ 0xa409_3822_299f_31d0));
                }
            }
            for (field, value) in entry.fields {
                let Some(aspect) = numbering.aspect(Aspect::Field(field)) else { continue };
                let key = aspect.key(entry.id);
                digest.add(key, value.map_or(1, |value| xxh3_64_with_seed(value, key)));
            }
        }
        for event in frames.events() {
            let Some(aspect) = numbering.aspect(Aspect::Event(event.kind)) else { continue };
            let key = aspect.key(event.subject);
            digest.add(key, numbering.hash(event, key ^ event.other.map_or(0, EntityId::to_bits)));
        }
        digest
    }

    #[inline]
    fn add(&mut self, key: u64, hash: u64) {
        let [plain, weighted] = &mut self.0[bucket(key)];
        *plain = plain.wrapping_add(hash as u32);
        *weighted = weighted.wrapping_add((hash as u32).wrapping_mul(key as u32));
    }

    /// Adds another node's.
    pub(crate) fn merge(&mut self, other: &Self) {
        let sums = self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened());
        sums.for_each(|(sum, other)| *sum = sum.wrapping_add(*other));
    }

    /// The items that alone explain a bucket's difference. There may be none, if many differ.
    pub(super) fn culprits(
        &self,
        other: &Self,
        entities: impl IntoIterator<Item = EntityId>,
        schema: &Schema,
        numbering: &dyn Numbering,
    ) -> Vec<(EntityId, Aspect)> {
        let fields = (0..schema.fields.len()).map(|index| Aspect::Field(FieldId(index as u16)));
        let events = (0..schema.events.len()).map(|index| Aspect::Event(EventId(index as u16)));
        let aspects = fields.chain([Aspect::Pose, Aspect::Removal]).chain(events);
        let aspects = Vec::from_iter(aspects.filter_map(|ours| Some((ours, numbering.aspect(ours)?))));
        let mut fitting = [const { Vec::new() }; BUCKETS];
        for id in entities {
            for &(aspect, recorded) in &aspects {
                let key = recorded.key(id);
                let ([a, b], [c, d]) = (self.0[bucket(key)], other.0[bucket(key)]);
                if a != c && a.wrapping_sub(c).wrapping_mul(key as u32) == b.wrapping_sub(d) {
                    fitting[bucket(key)].push((id, aspect));
                }
            }
        }
        let mut found: Vec<_> = fitting.into_iter().filter(|items| items.len() == 1).flatten().collect();
        found.sort_unstable_by_key(|&(id, aspect)| (aspect, id));
        found
    }

    /// A byte with a bit for each bucket that is not zero, and then those.
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let mask = out.len();
        out.push(0);
        for (index, sums) in self.0.iter().enumerate().filter(|(_, sums)| **sums != [0; 2]) {
            out[mask] |= 1 << index;
            out.extend_from_slice(sums.map(u32::to_le_bytes).as_flattened());
        }
    }

    pub(super) fn take(bytes: &mut &[u8]) -> Option<Self> {
        let (mask, mut digest) = (*bytes.split_off_first()?, Self::default());
        for index in (0..BUCKETS).filter(|index| mask >> index & 1 == 1) {
            for sum in &mut digest.0[index] {
                *sum = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
            }
        }
        Some(digest)
    }
}

#[inline]
fn bucket(key: u64) -> usize {
    (key >> 32) as usize % BUCKETS
}
