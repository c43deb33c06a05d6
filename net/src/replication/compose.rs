//! One watcher's packet: who gets the budget first, and what nobody may take from the rest.

use glam::Vec2;
use smallvec::SmallVec;
use throng_schema::{EntityId, varint};

use super::{
    ATTACKER_TICKS, ATTACKERS, DEPARTURE_BYTES, DEPARTURES, HEARTBEAT_TICKS, LAP_TICKS, MIN_BUDGET, NEAR,
    NEAR_BYTES, REQUIRED_BYTES,
    events::{Events, Listener},
    flights::{Flight, Flights},
    holdings::Holdings,
    nearest::{Found, Grid, Search},
    packet::{self, Section},
    sweep::{Chunks, Limits, Sweep},
    table::{Handle, Table},
    tiers::Tier,
};

/// The most updates that a middle tier gives one watcher in a tick, and the fewest worth a search.
const MIDDLE: std::ops::RangeInclusive<usize> = 6..=24;

/// One client's view.
#[derive(Default)]
pub(super) struct Viewer {
    pub(super) avatar: Handle,
    pub(super) view: u8,
    pub(super) holdings: Holdings,
    pub(super) flights: Flights,
    sweep: Sweep,
    /// With the tick of the last blow, oldest first.
    attackers: Vec<(EntityId, u32)>,
    pub(super) involved: SmallVec<[u32; 4]>,
    /// How far the last search went, for each tier and for events.
    hints: [f32; 4],
    written: u32,
    /// A record was too large for what the last packet had left, so the next carries only what it must.
    blocked: bool,
}

impl Viewer {
    pub(super) fn new(avatar: Handle, view: u8) -> Self {
        Self { avatar, view, ..Self::default() }
    }

    pub(super) fn attacked_by(&mut self, attacker: EntityId, now: u32) {
        let known = self.attackers.iter().position(|known| known.0 == attacker);
        if let Some(index) = known.or((self.attackers.len() == ATTACKERS).then_some(0)) {
            self.attackers.remove(index);
        }
        self.attackers.push((attacker, now));
    }

    pub(super) fn settle(&mut self, newest: u32, arrived: impl Fn(u32) -> bool, table: &mut Table) {
        let place = table.places[self.avatar as usize];
        self.flights.settle(newest, arrived, &mut self.holdings, place, table);
    }
}

/// What all the packets of one tick share.
pub(super) struct Round {
    pub(super) tick: u32,
    previous: u32,
    number: u32,
    /// Everything within it is in view, so a tier or an event need not ask whether it is.
    radius: f32,
    tiers: [Tier; 3],
    pub(super) events: Events,
    chunks: Chunks,
    found: Found,
}

impl Round {
    pub(super) fn new(radius: f32) -> Self {
        Self {
            tick: 0,
            previous: 0,
            number: 0,
            radius,
            tiers: [Tier::new(1, 2.0), Tier::new(4, 4.0), Tier::new(16, 8.0)],
            events: Events::new(),
            chunks: Chunks::default(),
            found: Found::default(),
        }
    }

    #[inline]
    pub(super) fn begin(&mut self, table: &Table) {
        if self.tick != table.now {
            (self.previous, self.tick, self.number) = (self.tick, table.now, self.number + 1);
            self.chunks.clear(table);
            self.events.prepare(table);
        }
    }
}

struct Composer<'a> {
    viewer: &'a mut Viewer,
    round: &'a mut Round,
    table: &'a mut Table,
    out: &'a mut Vec<u8>,
    place: Vec2,
    budget: usize,
    /// Where in `out` the budget ends, and where the packet must.
    limits: Limits,
    flight: Flight,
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
    if viewer.written == now {
        return false;
    }
    if let Some(overdue) = viewer.flights.overdue() {
        viewer.settle(overdue, |_| false, table);
    }
    out.push(viewer.view);
    out.extend_from_slice(&wire_tick.to_le_bytes());
    let budget = budget.clamp(MIN_BUDGET, 1 << 30);
    let limits = Limits { soft: start + budget, hard: start + budget.max(REQUIRED_BYTES) };
    let (place, flight) = (table.places[viewer.avatar as usize], Flight { tick: now, ..Flight::default() });
    let flight = Composer { viewer, round, table, out, place, budget, limits, flight }.compose();
    let is_empty = out.len() == start + packet::HEADER;
    if is_empty && !viewer.flights.is_anxious() && now - viewer.written < HEARTBEAT_TICKS {
        out.truncate(start);
        return false;
    }
    viewer.written = now;
    viewer.flights.launch(flight);
    true
}

impl Composer<'_> {
    fn compose(mut self) -> Flight {
        let optional = !std::mem::take(&mut self.viewer.blocked);
        let (crowded, held) = (self.viewer.sweep.crowded, self.viewer.holdings.held);
        let lap_bytes = self.viewer.sweep.lap_bytes(held);
        self.viewer.sweep.prefetch(&self.viewer.holdings);
        self.own();
        self.departures(if optional { self.room().min(self.budget / 8) } else { 0 });
        // The last quarter is for the sweep and arrivals, so that nobody in the radius starves.
        let floor = self.limits.soft - self.budget / 4;
        let mut reach = 0.0;
        if optional && crowded {
            reach = self.near(floor);
        }
        if optional && !self.round.events.is_empty() {
            self.events(floor.min(self.out.len() + self.budget / 5));
        }
        let needed = if crowded { lap_bytes / LAP_TICKS } else { lap_bytes + NEAR_BYTES };
        self.arrivals(self.limits.soft - needed.min(self.room() / 2));
        if crowded {
            if optional {
                self.middle(reach, floor.min(self.limits.soft.saturating_sub(needed)));
            }
            self.sweep(self.limits.soft);
        } else {
            // With few around, the sweep takes everything and no search is needed.
            self.sweep(self.limits.soft - NEAR_BYTES.min(self.room() / 2));
            if self.viewer.sweep.crowded {
                self.near(self.limits.soft);
            }
        }
        self.flight
    }

    fn room(&self) -> usize {
        self.limits.soft.saturating_sub(self.out.len())
    }

    /// The avatar's changes go in every packet until one is confirmed, for prediction needs them.
    fn own(&mut self) {
        let (avatar, since) = (self.viewer.avatar, self.viewer.flights.confirmed);
        if self.table.changed[avatar as usize] > since {
            self.out.push(packet::OWN);
            self.table.write_update(self.out, avatar, since);
        }
        let private = self.table.cold[avatar as usize].private.since(since);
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
            self.viewer.flights.carry(handle);
            self.flight.departures += 1;
        }
    }

    /// The target, the attackers, and then the nearest. Returns the square of how far those reached.
    fn near(&mut self, limit: usize) -> f32 {
        self.focus(limit);
        // One more, for the search finds the avatar itself.
        let reach = self.tier(0, 0.0, NEAR + 1, limit);
        if self.viewer.holdings.is_owed_any() {
            let items = &self.round.tiers[0].grid.items;
            self.round.found.ranks().for_each(|rank| self.viewer.holdings.hurry(items[rank]));
        }
        reach
    }

    fn focus(&mut self, limit: usize) {
        let Viewer { attackers, holdings, flights, avatar, .. } = &mut *self.viewer;
        let table = &*self.table;
        let target = table.cold[*avatar as usize].target;
        attackers.retain(|attacker| table.now - attacker.1 < ATTACKER_TICKS);
        let attackers = attackers.iter().rev().map(|attacker| attacker.0).filter(|&id| Some(id) != target);
        let mut section = Section::updates(1);
        for handle in target.into_iter().chain(attackers).filter_map(|id| table.handle(id)) {
            holdings.hurry(handle);
            let Some(page) = holdings.page_holding(handle) else { continue };
            let since = page.stamp.min(flights.confirmed);
            if table.changed[handle as usize] > since {
                section.push(self.out, limit, |out| table.write_update(out, handle, since));
            }
        }
    }

    /// The tiers between the nearest and the sweep share what the sweep can spare.
    fn middle(&mut self, mut reach: f32, limit: usize) {
        let lap = self.viewer.sweep.lap_ticks(self.viewer.holdings.held);
        let useful = self.round.tiers[1..].iter().take_while(|tier| tier.period < lap).count();
        for tier in 1..=useful {
            let spare = limit.saturating_sub(self.out.len()) as f32 / self.round.tiers[0].record_bytes;
            let share = spare as usize / (useful + 1 - tier);
            if spare as usize >= *MIDDLE.start() {
                reach = self.tier(tier, reach, share.clamp(*MIDDLE.start(), *MIDDLE.end()), limit);
            }
        }
    }

    fn tier(&mut self, index: usize, beyond: f32, most: usize, limit: usize) -> f32 {
        let Round { tiers, found, radius, number, previous, .. } = &mut *self.round;
        let tier = &mut tiers[index];
        tier.prepare(self.table, *number, *previous);
        let fit = limit.saturating_sub(self.out.len() + 3) as f32 / tier.record_bytes;
        let turn = (self.table.now ^ self.viewer.avatar).wrapping_mul(0x9e37_79b9) >> 8;
        let wanted = most.min(fit as usize).max(1);
        let search = Search { from: self.place, wanted, beyond, radius: *radius, turn };
        let find = if index == 0 { Grid::nearest } else { Grid::roughly };
        find(&tier.grid, &search, &mut self.viewer.hints[index], found);
        tier.write(found, self.viewer.avatar, self.table, self.out, limit);
        found.reach
    }

    fn events(&mut self, limit: usize) {
        let Viewer { avatar, involved, hints, .. } = &mut *self.viewer;
        let listener = Listener {
            own: *avatar,
            involved,
            place: self.place,
            radius: self.round.radius,
            hint: &mut hints[3],
        };
        self.round.events.write(listener, &mut self.round.found, self.out, limit);
    }

    fn arrivals(&mut self, limit: usize) {
        if self.viewer.holdings.departures_due() > DEPARTURES {
            return;
        }
        let mut section = Section::new(packet::ARRIVALS);
        let mut previous = None;
        while let Some(handle) = self.viewer.holdings.next_arrival() {
            let limit = if previous.is_none() { self.limits.hard } else { limit };
            if !section.push(self.out, limit, |out| self.table.write_arrival(out, handle, previous)) {
                self.viewer.blocked |= previous.is_none();
                break;
            }
            self.viewer.holdings.arrival_sent(handle, self.table);
            self.viewer.flights.carry(handle);
            self.flight.arrivals += 1;
            previous = Some(handle);
        }
    }

    fn sweep(&mut self, soft: usize) {
        let Viewer { sweep, holdings, blocked, .. } = &mut *self.viewer;
        let limits = Limits { soft, ..self.limits };
        self.flight.swept = sweep.write(holdings, self.table, &mut self.round.chunks, self.out, limits);
        *blocked |= sweep.crowded && self.flight.swept.is_none();
    }
}
