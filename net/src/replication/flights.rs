//! A watcher's unconfirmed packets. Nothing is sent again as it was: a loss makes things due.

use std::collections::VecDeque;

use glam::Vec2;

use super::{
    FLIGHTS,
    holdings::Holdings,
    sweep::Swept,
    table::{Handle, Table},
};

#[derive(Clone, Copy, Default)]
pub(super) struct Flight {
    pub(super) tick: u32,
    pub(super) departures: u32,
    pub(super) arrivals: u32,
    pub(super) swept: Option<Swept>,
}

#[derive(Default)]
pub(super) struct Flights {
    flights: VecDeque<Flight>,
    /// Each flight's departures, then its arrivals.
    handles: VecDeque<Handle>,
    /// The newest packet that is confirmed.
    pub(super) confirmed: u32,
    /// The newest packet whose loss would matter.
    newest_tracked: u32,
}

impl Flights {
    /// Notes a departure or an arrival of the packet that is being written.
    pub(super) fn carry(&mut self, handle: Handle) {
        self.handles.push_back(handle);
    }

    pub(super) fn launch(&mut self, flight: Flight) {
        if flight.swept.is_some() || flight.departures + flight.arrivals > 0 {
            self.newest_tracked = flight.tick;
        }
        self.flights.push_back(flight);
    }

    /// Whether a loss could still come to light. Only a later packet's acknowledgement shows one.
    pub(super) fn is_anxious(&self) -> bool {
        self.flights.front().is_some_and(|oldest| oldest.tick <= self.newest_tracked)
    }

    /// The tick of a packet that has waited so long that it counts as lost.
    pub(super) fn overdue(&self) -> Option<u32> {
        (self.flights.len() >= FLIGHTS).then(|| self.flights[0].tick)
    }

    /// Settles every packet up to `newest`. A client drops packets older than one that it has, so
    /// those that it did not have by then are lost for good.
    pub(super) fn settle(
        &mut self,
        newest: u32,
        arrived: impl Fn(u32) -> bool,
        holdings: &mut Holdings,
        place: Vec2,
        table: &mut Table,
    ) {
        while let Some(flight) = self.flights.pop_front_if(|flight| flight.tick <= newest) {
            let arrived = arrived(flight.tick);
            for index in 0..flight.departures + flight.arrivals {
                let Some(handle) = self.handles.pop_front() else { break };
                match (index < flight.departures, arrived) {
                    (true, true) => table.unpin(handle),
                    (true, false) => holdings.departure_due(handle),
                    (false, true) => {}
                    (false, false) => holdings.arrival_lost(handle, place, table),
                }
            }
            if arrived {
                self.confirmed = flight.tick;
            } else if let Some(swept) = flight.swept {
                swept.make_due(holdings);
            }
        }
        if self.handles.is_empty() && self.handles.capacity() > 256 {
            self.handles = VecDeque::new();
        }
    }
}
