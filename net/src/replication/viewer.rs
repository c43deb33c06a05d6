//! All that is kept for one client.

use smallvec::SmallVec;

use super::{
    ATTACKER_TICKS, ATTACKERS, CROWD, GROUP,
    ages::Ages,
    corrections::Corrector,
    flights::{Cargo, Flights},
    holdings::Holdings,
    nearby::Stamps,
    source::{Appetite, Source},
    sweep::Sweep,
    table::{Handle, Table, handles},
};
use throng_schema::prefetch::prefetch;

pub(super) struct Viewer {
    pub(super) avatar: Handle,
    pub(super) view: u8,
    pub(super) holdings: Holdings,
    pub(super) flights: Flights,
    pub(super) sweep: Sweep,
    pub(super) nearby: Stamps,
    pub(super) source: Source,
    pub(super) appetite: Appetite,
    /// Its source is to be chosen anew before the next round.
    pub(super) is_moving: bool,
    /// The page that names go on from.
    pub(super) naming: usize,
    /// With the tick of the last blow, oldest first.
    attackers: SmallVec<[(Handle, u32); 4]>,
    pub(super) involved: SmallVec<[u32; 4]>,
    /// How far the last search for events went.
    pub(super) hint: f32,
    /// The ticks of its last round and its last packet.
    pub(super) served: u32,
    pub(super) written: u32,
    /// Without a budget, the tick up to which it has every move.
    pub(super) moves: u32,
    /// A record was too large for what the last packet had left, so the next carries only what it must.
    pub(super) blocked: bool,
    /// Packets in a row that had no room for an arrival.
    pub(super) stuck: u8,
    /// And that had no room for all of the queue.
    pub(super) queued_packets: u8,
}

impl Viewer {
    pub(super) fn new(avatar: Handle, view: u8, now: u32) -> Self {
        Self {
            avatar,
            view,
            holdings: Holdings::default(),
            flights: Flights::default(),
            sweep: Sweep::default(),
            nearby: Stamps::default(),
            source: Source::Own(Corrector { ages: Ages::new(now), ..Corrector::default() }),
            appetite: Appetite::default(),
            is_moving: false,
            naming: 0,
            attackers: SmallVec::new(),
            involved: SmallVec::new(),
            hint: 0.0,
            served: now - 1,
            written: 0,
            moves: now,
            blocked: false,
            stuck: 0,
            queued_packets: 0,
        }
    }

    #[inline]
    pub(super) fn set_in_view(&mut self, handle: Handle, in_view: bool, table: &Table) {
        self.holdings.set_in_view(handle, in_view, table.places[self.avatar as usize], table);
        if let (Source::Own(own), false) = (&mut self.source, in_view) {
            own.ages.remove(handle);
        }
    }

    /// Starts loading what its next packet needs. Waiting for that was half of a subscriber's time.
    #[inline]
    pub(super) fn prefetch(&self, table: &Table) {
        self.flights.prefetch();
        self.sweep.prefetch(&self.holdings);
        self.holdings
            .pages
            .get(self.naming)
            .filter(|_| self.holdings.unnamed > 0)
            .into_iter()
            .for_each(prefetch);
        prefetch(&table.cold[self.avatar as usize]);
        for &(attacker, _) in &self.attackers {
            table.prefetch_update(attacker);
        }
        match &self.source {
            Source::Feed(subscription) => prefetch(subscription.pending.pages()),
            // All of a quiet view is read in every tick.
            Source::Own(own) if self.holdings.held < CROWD => {
                prefetch(&self.holdings.indices[..]);
                prefetch(&self.holdings.pages[..]);
                own.ages.prefetch();
            }
            Source::Own(_) => {}
        }
    }

    pub(super) fn attacked_by(&mut self, attacker: Handle, now: u32) {
        let known = self.attackers.iter().position(|known| known.0 == attacker);
        if let Some(index) = known.or((self.attackers.len() == ATTACKERS).then_some(0)) {
            self.attackers.remove(index);
        }
        self.attackers.push((attacker, now));
    }

    /// Lists its target, its party and its attackers, each once and in that order.
    pub(super) fn focus(&mut self, table: &Table, focus: &mut Vec<Handle>) {
        self.attackers
            .retain(|&mut (attacker, tick)| table.now - tick < ATTACKER_TICKS && table.is_live(attacker));
        focus.clear();
        focus.extend(table.cold[self.avatar as usize].target.and_then(|id| table.handle(id)));
        let target = focus.first().copied();
        focus.extend(table.group_of(self.avatar).filter(|&member| Some(member) != target).take(GROUP));
        let friends = focus.len();
        for attacker in self.attackers.iter().rev().map(|attacker| attacker.0) {
            if !focus[..friends].contains(&attacker) {
                focus.push(attacker);
            }
        }
        focus.retain(|&handle| handle != self.avatar);
    }

    /// Settles every packet up to `newest`. A client drops packets older than one that it has, so
    /// those that it did not have by then are lost for good.
    pub(super) fn settle(&mut self, newest: u32, arrived: impl Fn(u32) -> bool, table: &mut Table) {
        let (holdings, mut confirmed) = (&mut self.holdings, self.flights.confirmed);
        while let Some((flight, cargo)) = self.flights.land(newest) {
            if arrived(flight.tick) {
                confirmed = flight.tick;
                for part in cargo {
                    if let Cargo::Departure(handle) = part {
                        table.unpin(handle);
                    }
                }
                continue;
            }
            let from = table.places[self.avatar as usize];
            if let Some(fed) = &flight.fed {
                self.source.owe_all(fed);
                self.appetite.lose();
            }
            for part in cargo {
                match part {
                    Cargo::Departure(handle) => holdings.departure_due(handle),
                    Cargo::Arrivals { page, mask } => {
                        handles(page, mask).for_each(|it| holdings.arrival_lost(it, from, table))
                    }
                    Cargo::Names { page, mask } => holdings.set_unnamed(page, mask, true),
                    Cargo::Fields(part) => self.sweep.lose(part),
                    Cargo::Nearby { share, since } => self.nearby.lose(share, since),
                    Cargo::Moves { since } => self.moves = since.min(self.moves),
                    Cargo::Correction(handle) => self.source.owe(handle),
                }
            }
        }
        self.flights.confirmed = confirmed;
    }
}
