//! The mirror's entities, under handles that all its watchers share, so that one encoding serves all.
//!
//! Ticks here count from 1 at the keyframe, and 0 means "before anything".

use glam::{Vec2, Vec3Swizzles};
use rustc_hash::FxHashMap;
use throng_schema::{EntityId, FieldId, Pose, varint};

use super::{
    HANDLE_BITS,
    field_log::{FieldLog, tag},
    packet::{ABSENT, HAS_FIELDS, LAST, PoseCodec, push_prefix},
};

pub(super) type Handle = u32;

/// What nearly every update needs, in half a cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Hot {
    pose: u64,
    fields_changed: u32,
    /// `tail` is the whole delta since any tick from this one on.
    tail_after: u32,
    /// The field that changed last, with its length in the last byte.
    tail: [u8; 16],
}

pub(super) struct Cold {
    pub(super) id: EntityId,
    pub(super) public: FieldLog,
    pub(super) private: FieldLog,
    pub(super) target: Option<EntityId>,
}

/// Sixty-four handles.
#[derive(Clone, Copy, Default)]
pub(super) struct Page {
    pub(super) live: u64,
    pub(super) changed: u32,
}

pub(super) struct Table {
    pub(super) codec: PoseCodec,
    pub(super) now: u32,
    handles: FxHashMap<EntityId, Handle>,
    hot: Vec<Hot>,
    pub(super) cold: Vec<Cold>,
    pub(super) places: Vec<Vec2>,
    /// When anything that everyone sees last changed.
    pub(super) changed: Vec<u32>,
    pub(super) pages: Vec<Page>,
    /// One for the living entity, and one for each client that may still know it by this handle.
    pins: Vec<u32>,
    retired: Vec<Handle>,
    free: Vec<Handle>,
}

impl Table {
    pub(super) fn new(codec: PoseCodec) -> Self {
        Self {
            codec,
            now: 1,
            handles: FxHashMap::default(),
            hot: Vec::new(),
            cold: Vec::new(),
            places: Vec::new(),
            changed: Vec::new(),
            pages: Vec::new(),
            pins: Vec::new(),
            retired: Vec::new(),
            free: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn handle(&self, id: EntityId) -> Option<Handle> {
        self.handles.get(&id).copied()
    }

    /// `None` if the table is full.
    pub(super) fn insert(&mut self, id: EntityId) -> Option<Handle> {
        let cold = Cold { id, public: FieldLog::default(), private: FieldLog::default(), target: None };
        let handle = if let Some(handle) = self.free.pop() {
            self.hot[handle as usize] = Hot::default();
            self.cold[handle as usize] = cold;
            handle
        } else {
            let handle = Some(self.hot.len() as Handle).filter(|handle| handle >> HANDLE_BITS == 0)?;
            self.hot.push(Hot::default());
            self.cold.push(cold);
            self.places.push(Vec2::ZERO);
            self.changed.push(0);
            self.pins.push(0);
            self.pages.resize(self.hot.len().div_ceil(64), Page::default());
            handle
        };
        self.handles.insert(id, handle);
        self.pages[handle as usize / 64].live |= bit(handle);
        self.pin(handle);
        self.touch(handle);
        Some(handle)
    }

    pub(super) fn remove(&mut self, handle: Handle) {
        self.handles.remove(&self.cold[handle as usize].id);
        self.pages[handle as usize / 64].live &= !bit(handle);
        self.unpin(handle);
    }

    pub(super) fn pin(&mut self, handle: Handle) {
        self.pins[handle as usize] += 1;
    }

    pub(super) fn unpin(&mut self, handle: Handle) {
        self.pins[handle as usize] -= 1;
        if self.pins[handle as usize] == 0 {
            self.retired.push(handle);
        }
    }

    /// Lets new entities take the handles that nobody knows any more. No event may be waiting.
    pub(super) fn recycle(&mut self) {
        self.free.append(&mut self.retired);
    }

    #[inline]
    fn touch(&mut self, handle: Handle) {
        self.changed[handle as usize] = self.now;
        self.pages[handle as usize / 64].changed = self.now;
    }

    #[inline]
    pub(super) fn set_pose(&mut self, handle: Handle, pose: Pose) {
        self.places[handle as usize] = pose.position.xz();
        let packed = self.codec.pack(pose);
        if std::mem::replace(&mut self.hot[handle as usize].pose, packed) != packed {
            self.touch(handle);
        }
    }

    pub(super) fn set_public(&mut self, handle: Handle, field: FieldId, value: Option<&[u8]>) {
        let (log, hot) = (&mut self.cold[handle as usize].public, &mut self.hot[handle as usize]);
        log.set(field, value, self.now);
        let (newest, before) = log.newest();
        hot.fields_changed = self.now;
        hot.tail_after = self.now;
        if newest.len() < hot.tail.len() {
            hot.tail[..newest.len()].copy_from_slice(newest);
            hot.tail[15] = newest.len() as u8;
            hot.tail_after = before;
        }
        self.touch(handle);
    }

    /// Those of `among` in a page that changed after `since`.
    #[inline]
    pub(super) fn due(&self, page: u32, among: u64, since: u32) -> u64 {
        if self.pages[page as usize].changed <= since {
            return 0;
        }
        handles(page, among)
            .fold(0, |due, handle| due | u64::from(self.changed[handle as usize] > since) << (handle % 64))
    }

    /// Appends the pose, and the fields that changed after `since`.
    #[inline]
    pub(super) fn write_body(&self, out: &mut Vec<u8>, handle: Handle, since: u32) {
        let hot = &self.hot[handle as usize];
        let has_fields = hot.fields_changed > since;
        self.codec.write(out, hot.pose | u64::from(has_fields));
        if hot.tail_after <= since {
            push_prefix(out, &hot.tail, usize::from(hot.tail[15]) * usize::from(has_fields));
        } else {
            out.extend_from_slice(self.cold[handle as usize].public.since(since));
        }
    }

    #[inline]
    pub(super) fn write_update(&self, out: &mut Vec<u8>, handle: Handle, since: u32) {
        varint::write(out, handle.into());
        self.write_body(out, handle, since);
    }

    /// Appends the whole entity. A crowd is much alike, so values that `previous` has too are left out.
    pub(super) fn write_arrival(&self, out: &mut Vec<u8>, handle: Handle, previous: Option<Handle>) {
        let cold = &self.cold[handle as usize];
        let previous = previous.map(|previous| &self.cold[previous as usize].public);
        varint::write(out, handle.into());
        varint::write(out, cold.id.to_bits());
        let pose_at = out.len();
        self.codec.write(out, self.hot[handle as usize].pose);
        let mut last_at = None;
        for (field, value) in cold.public.values() {
            let same = previous.and_then(|log| log.get(field)) == Some(value);
            let (tag, length) = tag(field, if same { ABSENT } else { 0 });
            last_at = Some(out.len());
            push_prefix(out, &tag, length);
            if !same {
                out.extend_from_slice(value);
            }
        }
        if let Some(last_at) = last_at {
            out[pose_at] |= HAS_FIELDS as u8;
            out[last_at] |= LAST;
        }
    }
}

#[inline]
pub(super) fn bit(handle: Handle) -> u64 {
    1 << (handle % 64)
}

/// The handles of a page's set bits, lowest first.
#[inline]
pub(super) fn handles(page: u32, mut mask: u64) -> impl Iterator<Item = Handle> {
    std::iter::from_fn(move || {
        let handle = (mask != 0).then(|| page * 64 + mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        handle
    })
}
