//! A map as its frames tell it, and the clients who watch it.

use std::sync::Arc;

use throng_schema::{Audience, Change, EntityId, Entry, Event, FieldId, Frames, Scene, Schema, Tick, decode};

use super::{
    Ack, EVENT_TICKS,
    compose::{self, Round},
    interest::{Crossing, Interest, Layer},
    perception::{Perception, Views},
    seat::Seat,
    source::{Source, Surroundings},
    table::{Handle, Table},
    viewer::Viewer,
};
use throng_schema::prefetch::prefetch;

/// How many entries ahead memory is asked for.
const AHEAD: usize = 16;

/// Why a mirror cannot go on. Build a new one from a keyframe.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MirrorError {
    /// The scene fails [`Scene::check`].
    #[error("{0}")]
    Scene(String),
    /// Frames were skipped or repeated.
    #[error("the frames of tick {got} came after those of tick {last}")]
    Gap {
        /// The mirror's tick.
        last: Tick,
        /// The frames' tick.
        got: Tick,
    },
    /// The frames do not fit the schema or the frames before them.
    #[error("the frames say something of entity {0} that does not fit what came before")]
    Mismatch(EntityId),
    /// It has as many entities, or has run as many ticks, as it can count.
    #[error("the mirror is out of handles or ticks")]
    Exhausted,
}

/// One client of a [`Mirror`]. After [`Mirror::unwatch`] it names nobody.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Watcher {
    seat: u32,
    generation: u32,
}

/// A copy of one map instance, from which state packets are written.
pub struct Mirror {
    schema: Arc<Schema>,
    tick: Tick,
    table: Table,
    interest: Interest,
    perception: Perception,
    entities: Layer,
    watchers: Layer,
    seats: Vec<Seat>,
    free_seats: Vec<u32>,
    /// For each handle, the first seat that has it as its avatar.
    seat_of: Vec<Option<u32>>,
    /// The seats that took part in a waiting event.
    involved: Vec<u32>,
    /// The seats that need another source of corrections.
    moving: Vec<u32>,
    round: Round,
}

impl Mirror {
    /// A mirror of the entities that arrive in `keyframe`.
    pub fn new(schema: Arc<Schema>, scene: &Scene, keyframe: &Frames) -> Result<Self, MirrorError> {
        scene.check().map_err(MirrorError::Scene)?;
        let mut mirror = Self {
            table: Table::new(&schema, scene, keyframe.tick()),
            perception: Perception::new(&schema),
            schema,
            tick: keyframe.tick(),
            interest: Interest::new(scene),
            entities: Layer::new(scene),
            watchers: Layer::new(scene),
            seats: Vec::new(),
            free_seats: Vec::new(),
            seat_of: Vec::new(),
            involved: Vec::new(),
            moving: Vec::new(),
            round: Round::new(scene),
        };
        mirror.absorb(keyframe)?;
        Ok(mirror)
    }

    /// The tick of the last frames.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Gives up far detail, or takes it up again: beyond 20 m, guesses may be 2.5 m off and events are not sent.
    pub fn shed_detail(&mut self, is_shedding: bool) {
        self.round.corrections.is_shedding = is_shedding;
    }

    /// Takes the next tick's frames. A caller that is behind applies several, and then writes once.
    pub fn apply(&mut self, frames: &Frames) -> Result<(), MirrorError> {
        if frames.tick() != self.tick + 1 {
            return Err(MirrorError::Gap { last: self.tick, got: frames.tick() });
        }
        let events = &mut self.round.events;
        if self.round.tick == self.table.now || self.table.now - events.oldest >= EVENT_TICKS {
            events.clear();
            for seat in self.involved.drain(..) {
                self.seats[seat as usize].viewer.iter_mut().for_each(|viewer| viewer.involved.clear());
            }
        }
        if events.is_empty() {
            self.table.recycle();
        }
        self.table.now = self.table.now.checked_add(1).ok_or(MirrorError::Exhausted)?;
        self.tick += 1;
        self.absorb(frames)
    }

    fn absorb(&mut self, frames: &Frames) -> Result<(), MirrorError> {
        let mut removed = Vec::new();
        // In a loop of their own, the look-ups wait for memory together.
        let handles: Vec<_> = frames.entries().map(|entry| self.table.handle(entry.id)).collect();
        for (index, (entry, &handle)) in frames.entries().zip(&handles).enumerate() {
            if let Some(&Some(later)) = handles.get(index + AHEAD) {
                self.table.movers.prefetch(later);
                self.entities.prefetch(later);
                prefetch(&self.table.places[later as usize]);
            }
            let handle = match (entry.change, handle.or_else(|| self.table.handle(entry.id))) {
                // An entity that is teleporting is in no keyframe.
                (Change::Left, _) | (Change::Removed, None) => continue,
                (Change::Removed, Some(_)) => {
                    removed.push(entry.id);
                    continue;
                }
                (Change::Arrived | Change::Changed, Some(handle)) => handle,
                (Change::Arrived, None) => {
                    let handle = self.table.insert(entry.id, entry.pose).ok_or(MirrorError::Exhausted)?;
                    self.seat_of.resize(self.table.cold.len(), None);
                    handle
                }
                _ => return Err(MirrorError::Mismatch(entry.id)),
            };
            self.table.set_pose(handle, entry.pose);
            self.set_fields(handle, entry)?;
            self.follow(handle);
        }
        let Self { table, seats, interest, entities, watchers, seat_of, .. } = self;
        self.perception.judge(Views { table, seats, interest, entities, watchers }, |seats, avatar| {
            std::iter::successors(seat_of[avatar as usize], |&seat| seats[seat as usize].twin).collect()
        });
        // An entity's last act may be an event, so it keeps its handle until those are in.
        if !self.watchers.is_empty() {
            frames.events().iter().try_for_each(|event| self.hear(event))?;
        }
        for id in removed {
            let handle = self.table.handle(id).ok_or(MirrorError::Mismatch(id))?;
            let crossing = self.entities.remove(handle);
            self.entity_crossed(handle, crossing);
            self.table.remove(handle);
        }
        self.table.movers.update(self.table.now);
        Ok(())
    }

    #[inline]
    fn set_fields(&mut self, handle: Handle, entry: Entry<'_>) -> Result<(), MirrorError> {
        if entry.change == Change::Changed {
            return entry
                .fields
                .into_iter()
                .try_for_each(|(field, value)| self.set_field(handle, field, value));
        }
        // An entity that comes from another cell brings all its fields, and most are no news.
        let cold = &self.table.cold[handle as usize];
        let lost = cold.public.values().chain(cold.private.values()).filter_map(|(field, _)| {
            entry.fields.clone().all(|(kept, _)| kept != field).then_some((field, None))
        });
        let news = entry
            .fields
            .clone()
            .filter(|&(field, value)| cold.public.get(field).or_else(|| cold.private.get(field)) != value);
        let changes: smallvec::SmallVec<[_; 16]> = lost.chain(news).collect();
        changes.into_iter().try_for_each(|(field, value)| self.set_field(handle, field, value))
    }

    #[inline]
    fn set_field(&mut self, handle: Handle, field: FieldId, value: Option<&[u8]>) -> Result<(), MirrorError> {
        let cold = &mut self.table.cold[handle as usize];
        let spec = self.schema.fields.get(usize::from(field.0)).ok_or(MirrorError::Mismatch(cold.id))?;
        if spec.focus && spec.audience == Audience::Owner {
            cold.target = value.and_then(|value| decode(value).ok()).flatten();
        }
        match spec.audience {
            Audience::Everyone => self.table.set_public(handle, field, value),
            _ => {
                cold.private.set(field, value, self.table.now);
                self.perception.read(&mut self.table, handle, field, value);
            }
        }
        Ok(())
    }

    /// Keeps interest right after an entity moved.
    #[inline]
    fn follow(&mut self, handle: Handle) {
        if let Some(crossing) = self.entities.place(handle, self.table.places[handle as usize]) {
            self.entity_crossed(handle, crossing);
            // A watcher shares its avatar's sector, so it crosses only when the avatar does.
            let mut next = self.seat_of[handle as usize];
            while let Some(seat) = next {
                self.move_watcher(seat, handle);
                next = self.seats[seat as usize].twin;
            }
        }
    }

    fn entity_crossed(&mut self, handle: Handle, crossing: Crossing) {
        self.interest.judge(crossing, &self.watchers, |seat, in_view| {
            self.perception.set_in_range(&self.table, &mut self.seats, seat, handle, in_view);
        });
        self.round.feeds.entity_crossed(handle, crossing, &self.interest);
    }

    fn move_watcher(&mut self, seat: u32, avatar: Handle) {
        let crossing = self.watchers.place_beside(seat, &self.entities, avatar);
        self.interest.judge(crossing, &self.entities, |handle, in_view| {
            self.perception.set_in_range(&self.table, &mut self.seats, seat, handle, in_view);
        });
        let Some(viewer) = &mut self.seats[seat as usize].viewer else { return };
        if matches!(viewer.source, Source::Feed(_)) && !std::mem::replace(&mut viewer.is_moving, true) {
            self.moving.push(seat);
        }
    }

    fn change_sources(&mut self) {
        for seat in self.moving.drain(..) {
            let Some(viewer) = &mut self.seats[seat as usize].viewer else { continue };
            let (from, feeds) = (self.table.places[viewer.avatar as usize], &mut self.round.feeds);
            let around =
                Surroundings { table: &self.table, interest: &self.interest, entities: &self.entities };
            match viewer.appetite.size.map(|size| feeds.key(self.watchers.sector_of(seat), from, size)) {
                Some(key) => viewer.source.subscribe(key, feeds, &around),
                None => viewer.source.unsubscribe(viewer.holdings.held(), feeds),
            }
            viewer.is_moving = false;
        }
    }

    fn hear(&mut self, event: &Event) -> Result<(), MirrorError> {
        let spec =
            self.schema.events.get(usize::from(event.kind.0)).ok_or(MirrorError::Mismatch(event.subject))?;
        let Some(subject) = self.table.handle(event.subject) else { return Ok(()) };
        let other = event.other.and_then(|other| self.table.handle(other));
        let public = spec.audience == Audience::Everyone;
        let index = public.then(|| self.round.events.push(event, subject, other, self.table.now)).flatten();
        for party in [Some(subject), other.filter(|&other| other != subject)].into_iter().flatten() {
            let mut next = self.seat_of[party as usize];
            while let Some(seat) = next {
                let Seat { viewer: Some(viewer), twin, .. } = &mut self.seats[seat as usize] else { break };
                if let Some(attacker) = other.filter(|_| spec.focus && party == subject) {
                    viewer.attacked_by(attacker, self.table.now);
                }
                if let Some(index) = index.filter(|_| viewer.holdings.page_holding(subject).is_some()) {
                    viewer.involved.push(index);
                    self.involved.push(seat);
                }
                next = *twin;
            }
        }
        Ok(())
    }

    /// Adds a client that sees from `avatar` and owns it, or `None` if the mirror has no such entity.
    /// `view` marks its packets, so that those of an earlier view are told apart.
    pub fn watch(&mut self, avatar: EntityId, view: u8) -> Option<Watcher> {
        let handle = self.table.handle(avatar)?;
        let seat = self.free_seats.pop().unwrap_or_else(|| {
            self.seats.push(Seat::default());
            self.seats.len() as u32 - 1
        });
        self.table.pin(handle);
        self.seats[seat as usize].viewer = Some(Viewer::new(handle, view, self.table.now));
        self.seats[seat as usize].twin = self.seat_of[handle as usize].replace(seat);
        self.move_watcher(seat, handle);
        Some(Watcher { seat, generation: self.seats[seat as usize].generation })
    }

    /// Whether an avatar's client may be told of an entity.
    pub fn perceives(&self, avatar: EntityId, other: EntityId) -> bool {
        let handles = self.table.handle(avatar).zip(self.table.handle(other));
        handles.is_none_or(|(avatar, other)| self.table.perceives(avatar, other))
    }

    /// Forgets a client.
    pub fn unwatch(&mut self, watcher: Watcher) {
        if viewer(&mut self.seats, watcher).is_none() {
            return;
        }
        let emptied = Seat { generation: watcher.generation.wrapping_add(1), ..Seat::default() };
        let seat = std::mem::replace(&mut self.seats[watcher.seat as usize], emptied);
        let Some(mut viewer) = seat.viewer else { return };
        let mut link = &mut self.seat_of[viewer.avatar as usize];
        while let Some(earlier) = link.filter(|&earlier| earlier != watcher.seat) {
            link = &mut self.seats[earlier as usize].twin;
        }
        *link = seat.twin;
        viewer.settle(u32::MAX, |_| true, &mut self.table);
        if let Source::Feed(subscription) = viewer.source {
            self.round.feeds.unsubscribe(subscription.feed);
        }
        viewer.holdings.release(&mut self.table);
        self.table.unpin(viewer.avatar);
        self.watchers.remove(watcher.seat);
        self.free_seats.push(watcher.seat);
    }

    /// Takes a client's acknowledgement. A false one harms that client alone.
    pub fn acknowledge(&mut self, watcher: Watcher, ack: Ack) {
        if let Some(Seat { viewer: Some(next), .. }) = self.seats.get(watcher.seat as usize + 2) {
            next.flights.prefetch();
        }
        let Some(viewer) = viewer(&mut self.seats, watcher).filter(|viewer| viewer.view == ack.view()) else {
            return;
        };
        // One from the future looks older than the mirror.
        let Some(newest) = self.table.now.checked_sub((self.tick as u32).wrapping_sub(ack.tick())) else {
            return;
        };
        viewer.settle(newest, |tick| ack.has(newest - tick), &mut self.table);
    }

    /// Appends a client's packet for this tick, and says whether there was one to send.
    ///
    /// A smaller `budget` makes guesses coarser. A packet never passes both it and
    /// [`REQUIRED_BYTES`](super::REQUIRED_BYTES). `usize::MAX` sends every change.
    pub fn write(&mut self, watcher: Watcher, budget: usize, out: &mut Vec<u8>) -> bool {
        if self.round.tick != self.table.now {
            self.change_sources();
            self.round.begin(&self.table);
        }
        // Clients are mostly served in the order in which they came.
        if let Some([next, after]) = self.seats.get(watcher.seat as usize + 1..).and_then(<[_]>::first_chunk)
        {
            next.viewer.iter().for_each(|next| next.prefetch(&self.table));
            prefetch(after);
        }
        let Some(viewer) = viewer(&mut self.seats, watcher) else { return false };
        let wrote = compose::write(viewer, &mut self.round, &mut self.table, self.tick as u32, budget, out);
        self.moving.extend(viewer.is_moving.then_some(watcher.seat));
        wrote
    }
}

#[inline]
fn viewer(seats: &mut [Seat], watcher: Watcher) -> Option<&mut Viewer> {
    seats.get_mut(watcher.seat as usize).filter(|seat| seat.generation == watcher.generation)?.viewer.as_mut()
}
