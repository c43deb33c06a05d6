//! One watcher's packet: who gets the budget first, and what nobody may take from the rest.

use std::sync::Arc;

use glam::Vec2;
use throng_schema::{Scene, varint};

use super::{
    CROWD, DEFAULT_BUDGET, DEPARTURE_BYTES, FAR_METRES, HEARTBEAT_TICKS, MIN_BUDGET, REQUIRED_BYTES, RUSH,
    bits::Word,
    corrections::{COARSE_BYTES, Corrections, Corrector},
    events::{Events, Listener},
    every_move::EveryMove,
    feeds::Feeds,
    flights::Cargo,
    interest::Layer,
    nearby::Nearby,
    nearest::Found,
    packet::{self, Limits, Section},
    rush::Rush,
    set::Set,
    source::{Source, Subscription},
    sweep::{self, Chunks},
    table::{Handle, Table},
    templates::Templates,
    tolerance::{Sight, Slope},
    viewer::Viewer,
};

/// From this budget on, a watcher is sent every change.
const UNLIMITED: usize = 1 << 30;
/// Bytes that a subscriber counts as lacking, while its sweep or its arrivals find no room.
const SHORTAGE: usize = 96;
/// The most bytes that a subscriber sets aside for the corrections that it lacks.
const MENDING_BYTES: usize = 48;

/// What all the packets of one tick share.
pub(super) struct Round {
    pub(super) tick: u32,
    /// Everything within it is in view, so an event need not ask whether it is.
    radius: f32,
    pub(super) events: Events,
    pub(super) feeds: Feeds,
    pub(super) templates: Templates,
    pub(super) rush: Rush,
    pub(super) corrections: Corrections,
    every_move: EveryMove,
    chunks: Chunks,
    nearby: Nearby,
    found: Found,
    pub(super) focus: Vec<Handle>,
}

impl Round {
    pub(super) fn new(scene: &Scene) -> Self {
        Self {
            tick: 0,
            radius: scene.inner_radius,
            events: Events::default(),
            feeds: Feeds::new(Layer::new(scene)),
            templates: Templates::default(),
            rush: Rush::default(),
            corrections: Corrections::default(),
            every_move: EveryMove::default(),
            chunks: Chunks::default(),
            nearby: Nearby::new(scene.inner_radius),
            found: Found::default(),
            focus: Vec::new(),
        }
    }

    pub(super) fn begin(&mut self, table: &Table) {
        self.tick = table.now;
        self.chunks.clear();
        self.nearby.clear();
        self.events.prepare(table, self.radius);
    }
}

pub(super) struct Composer<'a> {
    pub(super) viewer: &'a mut Viewer,
    pub(super) round: &'a mut Round,
    pub(super) table: &'a mut Table,
    pub(super) out: &'a mut Vec<u8>,
    pub(super) place: Vec2,
    pub(super) limits: Limits,
    budget: usize,
    has_basis: bool,
    /// A bit for each template that the packet has defined.
    pub(super) templates: u16,
}

/// Appends the viewer's packet of this round, unless it has had one or there is nothing to say.
pub(super) fn write(
    viewer: &mut Viewer,
    round: &mut Round,
    table: &mut Table,
    wire_tick: u32,
    budget: usize,
    out: &mut Vec<u8>,
) -> bool {
    let (start, now) = (out.len(), table.now);
    if viewer.served == now {
        return false;
    }
    if let Some(overdue) = viewer.flights.overdue() {
        viewer.settle(overdue, |_| false, table);
    }
    out.push(viewer.view);
    out.extend_from_slice(&wire_tick.to_le_bytes());
    let (budget, place) = (budget.clamp(MIN_BUDGET, UNLIMITED), table.places[viewer.avatar as usize]);
    let limits = Limits { soft: start + budget, hard: start + budget.max(REQUIRED_BYTES) };
    let fed = Composer { viewer, round, table, out, place, budget, limits, has_basis: false, templates: 1 }
        .compose();
    let is_empty = out.len() == start + packet::HEADER;
    if is_empty && !viewer.flights.is_anxious() && now - viewer.written < HEARTBEAT_TICKS {
        out.truncate(start);
        return false;
    }
    viewer.written = now;
    viewer.flights.launch(now, fed, is_empty);
    true
}

impl Composer<'_> {
    /// Gives those whom its copy of a feed corrects.
    fn compose(mut self) -> Option<Arc<Set>> {
        let optional = !std::mem::take(&mut self.viewer.blocked);
        let (budget, ticks) =
            (self.budget, self.table.now - std::mem::replace(&mut self.viewer.served, self.table.now));
        let least = if self.viewer.appetite.is_rush { RUSH / 16 } else { RUSH };
        let is_rush = budget < UNLIMITED && self.viewer.holdings.owed > least;
        // The last quarter is for those further off, so that nobody in the radius starves.
        let floor = if optional { self.limits.soft - budget / 4 } else { 0 };
        self.own();
        self.departures(if optional { self.room().min(budget / 8) } else { 0 });
        // In a crowd they need as many bytes from a small budget as from a whole one.
        let is_crowded = self.viewer.holdings.held >= CROWD;
        let kept = if is_crowded { (budget * 2 / 3).min(DEFAULT_BUDGET / 4) } else { 0 };
        let lower_floor = floor.min(self.limits.soft - kept);
        self.focus([floor, lower_floor]);
        let before = self.out.len();
        let fed = self.shared_corrections(optional);
        let shared = self.out.len() - before;
        let floor = if shared > 0 { self.limits.soft } else { floor };
        if !self.round.events.is_empty() {
            self.events(floor.min(self.out.len() + budget / if is_crowded { 8 } else { 5 }));
        }
        if self.viewer.sweep.behind {
            let limit = floor.min(self.out.len() + if shared > 0 { budget } else { self.room() } / 4);
            let Viewer { nearby, flights, .. } = &mut *self.viewer;
            self.round.nearby.write(self.table, self.place, nearby, flights, self.out, limit);
        }
        if !optional {
            self.arrivals(is_rush, 0);
        }
        let share = (budget / 4).min(if shared > 0 {
            self.room()
        } else {
            self.room() / if is_crowded { 4 } else { 2 }
        });
        self.sweep(
            Limits { soft: self.out.len() + share, ..self.limits },
            self.viewer.sweep.behind.then_some(ticks),
        );
        let is_short = self.viewer.sweep.is_late() && share < budget / 4;
        self.near_names(self.out.len() + self.room().min(budget / 16));
        // Arrivals may take most of the rest, and whatever corrections leave.
        let needed = self.find_corrections().min(self.room() / if shared > 0 && is_rush { 8 } else { 3 });
        self.arrivals(is_rush, self.limits.soft - needed);
        let is_short = is_short || self.viewer.holdings.owed > 0;
        // A smaller feed would leave more to mend, so a long backlog must not keep making room for itself.
        let shared = shared + self.corrections().saturating_sub(MENDING_BYTES);
        self.choose_source(budget - self.room() - shared + SHORTAGE * usize::from(is_short), is_rush);

        self.any_names();
        let is_idle = self.room() > budget / 4 && self.slope().is_tightest();
        if self.viewer.sweep.behind && (is_idle || self.viewer.sweep.is_late()) {
            self.sweep(Limits { hard: self.limits.soft, ..self.limits }, None);
        }
        fed
    }

    pub(super) fn room(&self) -> usize {
        self.limits.soft.saturating_sub(self.out.len())
    }

    pub(super) fn slope(&self) -> Slope {
        match &self.viewer.source {
            Source::Own(own) => own.slope,
            Source::Feed(subscription) => self.round.feeds[subscription.feed].corrector.slope,
        }
    }

    #[inline]
    pub(super) fn exact(&self, handle: Handle) -> [Word; 2] {
        let Table { movers, now, .. } = &*self.table;
        if self.budget == UNLIMITED { movers.exact_place(handle, *now) } else { movers.exact(handle, *now) }
    }

    /// Says whether the packet has a basis for coarse forms, and adds one if there is room.
    pub(super) fn basis(&mut self) -> bool {
        if !self.has_basis && self.room() > packet::BASIS_BYTES {
            self.has_basis = true;
            self.table.write_basis(self.out, self.place);
        }
        self.has_basis
    }

    /// The avatar's changes go in every packet until one is confirmed, for prediction needs them.
    fn own(&mut self) {
        let (avatar, since, table) = (self.viewer.avatar, self.viewer.flights.confirmed, &*self.table);
        // A feed may have a coarse correction of it, which must not count.
        let is_fed =
            matches!(self.viewer.source, Source::Feed(_)) && table.movers.is_unsettled(avatar, table.now);
        if is_fed || table.movers.has_news(avatar, since) || table.edited[avatar as usize] > since {
            let words = self.exact(avatar);
            self.out.push(packet::OWN);
            table.write_update(self.out, avatar, words, since);
        }
        let private = table.cold[avatar as usize].private.since(since);
        if !private.is_empty() {
            self.out.push(packet::PRIVATE);
            self.out.extend_from_slice(private);
        }
    }

    fn departures(&mut self, share: usize) {
        let limit = self.out.len() + share.max(DEPARTURE_BYTES);
        let mut section = Section::new(packet::DEPARTURES);
        while let Some(handle) = self.viewer.holdings.next_departure(self.table) {
            if !section.push(self.out, limit, |out| varint::write(out, handle.into())) {
                self.viewer.holdings.departure_due(handle);
                break;
            }
            self.viewer.flights.carry(Cargo::Departure(handle));
        }
    }

    /// Copies the feed, or without a budget every move.
    fn shared_corrections(&mut self, has_room: bool) -> Option<Arc<Set>> {
        let (room, Viewer { source, holdings, flights, moves, .. }) = (self.room(), &mut *self.viewer);
        if self.budget == UNLIMITED {
            let (since, start) = (std::mem::replace(moves, self.table.now), self.out.len());
            self.round.every_move.write(holdings, self.table, since, self.out);
            if self.out.len() > start {
                flights.carry(Cargo::Moves { since });
            }
        }
        let Source::Feed(subscription) = source else { return None };
        let feed = &mut self.round.feeds[subscription.feed];
        feed.prepare(self.table, &mut self.round.corrections);
        if subscription.tick < feed.previous {
            subscription.catch_up(&feed.corrector.ages);
        }
        subscription.tick = self.table.now;
        for &handle in feed.withheld.iter().filter(|&&handle| holdings.page_holding(handle).is_some()) {
            subscription.pending.insert(handle);
        }
        if feed.bytes.is_empty() {
            return None;
        }
        if has_room && feed.bytes.len() <= room {
            self.has_basis |= feed.has_basis();
            self.out.extend_from_slice(&feed.bytes);
            subscription.pending.subtract(&feed.corrected);
            return Some(feed.corrected.clone());
        }
        subscription.owe(&feed.corrected);
        None
    }

    /// Finds a watcher's own corrections, and gives about the bytes that those or a subscriber's need.
    fn find_corrections(&mut self) -> usize {
        let Round { corrections, focus, .. } = &mut *self.round;
        corrections.due.clear();
        corrections.phase = self.table.now;
        match &mut self.viewer.source {
            _ if self.budget == UNLIMITED => 0,
            Source::Own(own) => {
                corrections.find(&mut own.ages, own.slope, self.place, self.table);
                focus.iter().for_each(|&handle| own.ages.set(handle, 0));
                COARSE_BYTES * corrections.due.len()
            }
            Source::Feed(subscription) => 2 * COARSE_BYTES * subscription.pending.pages().len(),
        }
    }

    /// Lists as many of a subscriber's pending corrections as should fit.
    fn take_pending(&mut self) {
        let (most, Viewer { source, holdings, .. }) = (self.room() / (COARSE_BYTES + 1), &mut *self.viewer);
        let Source::Feed(Subscription { feed, pending, is_urgent, next, .. }) = source else { return };
        if pending.is_empty() || most < 4 {
            return;
        }
        let Round { corrections, feeds, .. } = &mut *self.round;
        if *is_urgent && pending.pages().len() > most / 2 {
            pending.take_among(feeds[*feed].near(self.table), most - most / 4, &mut corrections.due);
        }
        *is_urgent = corrections.due.len() == most - most / 4;
        pending.take_from(next, most, &mut corrections.due);
        corrections.due.retain(|&handle| holdings.page_holding(handle).is_some());
        corrections.due.sort_unstable();
    }

    /// Writes the corrections that are for this watcher alone, and gives the bytes that they took.
    fn corrections(&mut self) -> usize {
        self.take_pending();
        let Round { corrections, focus, .. } = &mut *self.round;
        corrections.due.retain(|handle| *handle != self.viewer.avatar && !focus.contains(handle));
        let (room, mut wanted) = (self.room(), 0);
        if !self.round.corrections.due.is_empty() {
            let sight = Sight { from: self.place, slope: self.slope() };
            let is_coarse = self.has_basis || !self.round.corrections.would_fit(room / 2) && self.basis();
            let (Viewer { source, flights, .. }, corrections) =
                (&mut *self.viewer, &mut self.round.corrections);
            corrections.sort(self.table, is_coarse.then_some(sight));
            let turns = if let Source::Own(own) = source { &mut own.turns } else { &mut Default::default() };
            wanted = corrections.write(self.table, turns, self.out, self.limits.soft);
            corrections.sent().for_each(|handle| flights.carry(Cargo::Correction(handle)));
            corrections.unsent().for_each(|handle| source.owe(handle));
        }
        if let Source::Own(Corrector { slope, .. }) = &mut self.viewer.source {
            slope
                .steer(wanted as f32 / room.max(self.budget / 16) as f32, self.round.corrections.is_shedding);
        }
        room - self.room()
    }

    fn choose_source(&mut self, other_bytes: usize, is_rush: bool) {
        let Viewer { appetite, holdings, source, is_moving, .. } = &mut *self.viewer;
        let budget = if self.budget == UNLIMITED { 0 } else { self.budget };
        *is_moving = appetite.update(holdings.in_view(), budget, other_bytes, is_rush)
            || matches!(source, Source::Feed(it) if self.round.feeds.has_left(it.feed, self.place));
    }

    fn events(&mut self, limit: usize) {
        let Viewer { avatar, involved, hint, holdings, .. } = &mut *self.viewer;
        let radius =
            self.round.radius.min(if self.round.corrections.is_shedding { FAR_METRES } else { f32::MAX });
        let listener = Listener { own: *avatar, involved, place: self.place, radius, hint, holdings };
        self.round.events.write(listener, &mut self.round.found, self.out, limit);
    }

    fn sweep(&mut self, limits: Limits, ticks: Option<u32>) {
        let Viewer { sweep, holdings, flights, blocked, .. } = &mut *self.viewer;
        let (table, chunks, out) = (&*self.table, &mut self.round.chunks, &mut *self.out);
        let (start, others) = (out.len(), Section::new(packet::FIELDS));
        let writer = sweep::Writer { table, chunks, holdings, flights, out, start, limits, others };
        *blocked |= !sweep.write(writer, ticks) && limits.soft < limits.hard && sweep.is_starved();
    }
}
