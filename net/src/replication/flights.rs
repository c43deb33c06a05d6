//! A watcher's unconfirmed packets. Nothing is sent again as it was: a loss makes things due.

use std::{collections::VecDeque, sync::Arc};

use super::{FLIGHTS, set::Set, sweep::Part, table::Handle};
use throng_schema::prefetch::prefetch;

/// A part of a packet whose fate matters.
#[derive(Clone, Copy)]
pub(super) enum Cargo {
    Departure(Handle),
    Arrivals {
        page: u32,
        mask: u64,
    },
    Names {
        page: u32,
        mask: u64,
    },
    Correction(Handle),
    Fields(Part),
    /// The changed fields of a share of the near entities.
    Nearby {
        share: u8,
        since: u32,
    },
    /// Every move after a tick.
    Moves {
        since: u32,
    },
}

pub(super) struct Flight {
    pub(super) tick: u32,
    /// Whom its copy of a feed corrected.
    pub(super) fed: Option<Arc<Set>>,
    cargo: u32,
}

#[derive(Default)]
pub(super) struct Flights {
    flights: VecDeque<Flight>,
    cargo: VecDeque<Cargo>,
    /// How much of that is of the packet being written.
    loaded: u32,
    /// The newest packet that is confirmed.
    pub(super) confirmed: u32,
    /// The newest packet whose loss would matter.
    newest_tracked: u32,
}

impl Flights {
    #[inline]
    pub(super) fn prefetch(&self) {
        self.flights.front().into_iter().chain(self.flights.back()).for_each(prefetch);
        self.cargo.front().into_iter().chain(self.cargo.back()).for_each(prefetch);
    }

    /// Notes a part of the packet that is being written.
    #[inline]
    pub(super) fn carry(&mut self, cargo: Cargo) {
        self.cargo.push_back(cargo);
        self.loaded += 1;
    }

    pub(super) fn launch(&mut self, tick: u32, fed: Option<Arc<Set>>, is_empty: bool) {
        if !is_empty {
            self.newest_tracked = tick;
        }
        self.flights.push_back(Flight { tick, fed, cargo: std::mem::take(&mut self.loaded) });
    }

    /// Whether a loss could still come to light. Only a later packet's acknowledgement shows one.
    pub(super) fn is_anxious(&self) -> bool {
        self.flights.front().is_some_and(|oldest| oldest.tick <= self.newest_tracked)
    }

    /// The tick of a packet that has waited so long that it counts as lost.
    pub(super) fn overdue(&self) -> Option<u32> {
        (self.flights.len() >= FLIGHTS).then(|| self.flights[0].tick)
    }

    /// Takes the oldest packet, if it is not after `newest`.
    #[inline]
    pub(super) fn land(&mut self, newest: u32) -> Option<(Flight, impl Iterator<Item = Cargo>)> {
        // A first view of a crowd leaves a large buffer behind.
        if self.cargo.capacity() > 128 && self.cargo.len() < self.cargo.capacity() / 8 {
            self.cargo.shrink_to(64);
        }
        let flight = self.flights.pop_front_if(|flight| flight.tick <= newest)?;
        let cargo = self.cargo.drain(..flight.cargo as usize);
        Some((flight, cargo))
    }
}
