//! The mirror's entities, under handles that all its watchers share, so that one encoding serves all.
//!
//! Ticks here begin near 0, which means "before anything".

use std::collections::BTreeSet;

use glam::{Vec2, Vec3Swizzles};
use rustc_hash::FxHashMap;
use throng_schema::{
    Audience, EntityId, FieldId, Payload, Pose, Scene, Schema, Tick, Type,
    perception::{Senses, Veil},
    prefetch::prefetch,
    varint,
};

use super::{
    HANDLE_BITS,
    bits::{Word, write_words},
    field_log::FieldLog,
    forms::Lattice,
    movers::Movers,
    packet::BASIS,
};

pub(super) type Handle = u32;

/// What replication knows of a field.
pub(super) struct Kind {
    /// Its value is one varint.
    pub(super) is_number: bool,
    /// It may follow its entity's arrival.
    pub(super) is_name: bool,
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
    pub(super) edited: u32,
}

pub(super) struct Table {
    pub(super) kinds: Vec<Kind>,
    pub(super) now: u32,
    handles: FxHashMap<EntityId, Handle>,
    pub(super) movers: Movers,
    pub(super) cold: Vec<Cold>,
    pub(super) places: Vec<Vec2>,
    /// When a field that everyone sees last changed.
    pub(super) edited: Vec<u32>,
    /// The same for names.
    pub(super) renamed: Vec<u32>,
    /// The fields whose equal values make a group, and each group's members.
    groups: Vec<(FieldId, FxHashMap<Payload, BTreeSet<Handle>>)>,
    pub(super) veils: FxHashMap<Handle, Veil>,
    pub(super) senses: FxHashMap<Handle, Senses>,
    pub(super) pages: Vec<Page>,
    /// One for the living entity, and one for each client that may still know it by this handle.
    pins: Vec<u32>,
    retired: Vec<Handle>,
    free: Vec<Handle>,
}

impl Table {
    pub(super) fn new(schema: &Schema, scene: &Scene, tick: Tick) -> Self {
        let kinds = schema.fields.iter().map(|spec| Kind {
            is_number: matches!(spec.ty, Type::U16 | Type::U32 | Type::U64),
            is_name: spec.ty == Type::Text && spec.name.rsplit('.').next() == Some("name"),
        });
        let groups =
            (0..).zip(&schema.fields).filter(|(_, spec)| spec.focus && spec.audience == Audience::Everyone);
        Self {
            kinds: kinds.collect(),
            groups: groups.map(|(field, _)| (FieldId(field), FxHashMap::default())).collect(),
            now: 8 + (tick % 8) as u32,
            handles: FxHashMap::default(),
            movers: Movers::new(Lattice::new(scene), scene.outer_radius),
            cold: Vec::new(),
            places: Vec::new(),
            edited: Vec::new(),
            renamed: Vec::new(),
            veils: FxHashMap::default(),
            senses: FxHashMap::default(),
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

    #[inline]
    pub(super) fn is_live(&self, handle: Handle) -> bool {
        self.pages[handle as usize / 64].live & bit(handle) != 0
    }

    /// Starts loading what an update of it needs.
    #[inline]
    pub(super) fn prefetch_update(&self, handle: Handle) {
        prefetch(&self.movers.told[handle as usize]);
        prefetch(&self.edited[handle as usize]);
    }

    /// `None` if the table is full.
    pub(super) fn insert(&mut self, id: EntityId, pose: Pose) -> Option<Handle> {
        let cold = Cold { id, public: FieldLog::default(), private: FieldLog::default(), target: None };
        let handle = if let Some(handle) = self.free.pop() {
            self.cold[handle as usize] = cold;
            handle
        } else {
            let handle = Some(self.cold.len() as Handle).filter(|handle| handle >> HANDLE_BITS == 0)?;
            self.cold.push(cold);
            self.places.push(Vec2::ZERO);
            self.edited.push(0);
            self.renamed.push(0);
            self.pins.push(0);
            self.pages.resize(self.cold.len().div_ceil(64), Page::default());
            handle
        };
        self.handles.insert(id, handle);
        self.pages[handle as usize / 64].live |= bit(handle);
        self.pin(handle);
        self.edited[handle as usize] = self.now;
        self.renamed[handle as usize] = self.now;
        self.movers.insert(handle, pose, self.now);
        // Until now its last events needed the mark of the one that had the handle.
        self.movers.veiled[handle as usize / 64] &= !bit(handle);
        Some(handle)
    }

    pub(super) fn remove(&mut self, handle: Handle) {
        self.handles.remove(&self.cold[handle as usize].id);
        self.pages[handle as usize / 64].live &= !bit(handle);
        self.movers.retire(handle);
        self.veils.remove(&handle);
        self.senses.remove(&handle);
        (0..self.groups.len()).for_each(|at| self.regroup(at, handle, None));
        self.unpin(handle);
    }

    pub(super) fn pin(&mut self, handle: Handle) {
        self.pins[handle as usize] += 1;
        if self.pins[handle as usize] == 2 {
            self.movers.hold(handle, self.now);
        }
    }

    pub(super) fn unpin(&mut self, handle: Handle) {
        self.pins[handle as usize] -= 1;
        match self.pins[handle as usize] {
            0 => self.retired.push(handle),
            1 => self.movers.let_go(handle),
            _ => {}
        }
    }

    /// Lets new entities take the handles that nobody knows any more. No event may be waiting.
    pub(super) fn recycle(&mut self) {
        self.free.append(&mut self.retired);
    }

    #[inline]
    pub(super) fn set_pose(&mut self, handle: Handle, pose: Pose) {
        self.places[handle as usize] = pose.position.xz();
        self.movers.set_pose(handle, pose, self.now);
    }

    pub(super) fn set_public(&mut self, handle: Handle, field: FieldId, value: Option<&[u8]>) {
        if let Some(at) = self.groups.iter().position(|groups| groups.0 == field) {
            self.regroup(at, handle, value);
        }
        self.cold[handle as usize].public.set(field, value, self.now);
        self.edited[handle as usize] = self.now;
        self.pages[handle as usize / 64].edited = self.now;
        if self.kinds[usize::from(field.0)].is_name {
            self.renamed[handle as usize] = self.now;
        }
    }

    pub(super) fn set_veil(&mut self, handle: Handle, veil: Option<Veil>) {
        let page = &mut self.movers.veiled[handle as usize / 64];
        *page = if veil.is_some() { *page | bit(handle) } else { *page & !bit(handle) };
        _ = if let Some(veil) = veil { self.veils.insert(handle, veil) } else { self.veils.remove(&handle) };
        // Its arrival must be encoded anew.
        self.edited[handle as usize] = self.now;
    }

    /// Whether a watcher perceives an entity, however far away that is.
    #[inline]
    pub(super) fn perceives(&self, avatar: Handle, handle: Handle) -> bool {
        let perceives = |veil| {
            let senses = self.senses.get(&avatar).unwrap_or(const { &Senses::PLAIN });
            senses.perceives(self.movers.pose(avatar), veil, self.movers.pose(handle).position)
        };
        !self.movers.is_veiled(handle) || avatar == handle || self.veils.get(&handle).is_some_and(perceives)
    }

    fn regroup(&mut self, at: usize, handle: Handle, value: Option<&[u8]>) {
        let (field, groups) = &mut self.groups[at];
        if let Some(old) = self.cold[handle as usize].public.get(*field)
            && groups.get_mut(old).is_some_and(|members| members.remove(&handle) && members.is_empty())
        {
            groups.remove(old);
        }
        value.map(|value| groups.entry(value.into()).or_default().insert(handle));
    }

    /// Those who share a group with it, and it.
    #[inline]
    pub(super) fn group_of(&self, handle: Handle) -> impl Iterator<Item = Handle> {
        let groups = self.groups.iter().filter(|groups| !groups.1.is_empty());
        let groups = groups
            .filter_map(move |(field, groups)| groups.get(self.cold[handle as usize].public.get(*field)?));
        groups.flatten().copied()
    }

    /// Those of `among` in a page whose public fields changed after `since`.
    #[inline]
    pub(super) fn edited_in(&self, page: u32, among: u64, since: u32) -> u64 {
        let Page { live, edited } = self.pages[page as usize];
        let changed = |&handle: &Handle| {
            self.edited[handle as usize] > since && !self.cold[handle as usize].public.since(since).is_empty()
        };
        handles(page, if edited > since { among & live } else { 0 })
            .filter(changed)
            .fold(0, |due, it| due | bit(it))
    }

    pub(super) fn names(&self, handle: Handle) -> impl Iterator<Item = (FieldId, &[u8])> {
        self.cold[handle as usize]
            .public
            .values()
            .filter(|(field, _)| self.kinds[usize::from(field.0)].is_name)
    }

    /// Appends the basis for the coarse forms of all that is in view from there.
    pub(super) fn write_basis(&mut self, out: &mut Vec<u8>, from: Vec2) {
        out.push(BASIS);
        self.movers.prepare_forms(from, self.now).write(out);
    }

    /// Some must have changed.
    #[inline]
    pub(super) fn write_fields(&self, out: &mut Vec<u8>, handle: Handle, since: u32) {
        varint::write(out, handle.into());
        out.extend_from_slice(self.cold[handle as usize].public.since(since));
    }

    /// Appends the handle, that motion, and the fields that changed after `since`.
    #[inline]
    pub(super) fn write_update(
        &self,
        out: &mut Vec<u8>,
        handle: Handle,
        [place, rest]: [Word; 2],
        since: u32,
    ) {
        let is_edited = self.edited[handle as usize] > since;
        let fields = if is_edited { self.cold[handle as usize].public.since(since) } else { &[] };
        varint::write(out, handle.into());
        write_words(out, &[place, rest.then(!fields.is_empty(), 1)]);
        out.extend_from_slice(fields);
    }
}

#[inline]
pub(super) fn bit(handle: Handle) -> u64 {
    1 << (handle % 64)
}

/// Where a page is among sorted ones, or where it would go.
#[inline]
pub(super) fn find_page(indices: &[u32], index: u32) -> Result<usize, usize> {
    // A whole crowd is a run of pages.
    let guess = index.wrapping_sub(indices.first().copied().unwrap_or(0)) as usize;
    if indices.get(guess) == Some(&index) { Ok(guess) } else { indices.binary_search(&index) }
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
