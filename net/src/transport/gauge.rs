//! Cubic, with the measurements that a client's budget follows.

use std::{any::Any, sync::Arc, time::Instant};

use quinn_proto::{
    Connection, RttEstimator,
    congestion::{Controller, ControllerFactory, Cubic, CubicConfig},
};

use super::{Path, round_trips::RoundTrips};

/// Cubic grows its window only while the sender fills it, and a budget that follows the window never
/// does: one loss would lower both for good. So the window always grows, up to this size.
const WINDOW_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub(super) struct Gauges(Arc<CubicConfig>);

impl ControllerFactory for Gauges {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        let cubic = Cubic::new(self.0.clone(), now, mtu);
        Box::new(Gauge { cubic, newest: None, round_trips: RoundTrips::default(), delivered: 0, lost: 0 })
    }
}

#[derive(Clone)]
struct Gauge {
    cubic: Cubic,
    /// When the newest packet of the acknowledgement being read was sent.
    newest: Option<Instant>,
    round_trips: RoundTrips,
    delivered: u64,
    lost: u64,
}

pub(super) fn read(connection: &Connection) -> Option<Path> {
    let gauge = connection.congestion_state().clone_box().into_any().downcast::<Gauge>().ok()?;
    Some(Path {
        round_trip: gauge.round_trips.shortest()?,
        window: gauge.window(),
        delivered: gauge.delivered,
        lost: gauge.lost,
        peer: Some(connection.remote_address().ip()),
    })
}

impl Controller for Gauge {
    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, _app_limited: bool, rtt: &RttEstimator) {
        self.delivered += bytes;
        self.newest = Some(sent);
        if self.cubic.window() < WINDOW_BYTES {
            self.cubic.on_ack(now, sent, bytes, false, rtt);
        }
    }

    fn on_end_acks(&mut self, now: Instant, _in_flight: u64, _app_limited: bool, _largest: Option<u64>) {
        if let Some(sent) = self.newest.take() {
            self.round_trips.push(now, sent);
        }
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, persistent: bool, lost_bytes: u64) {
        self.lost += lost_bytes;
        self.cubic.on_congestion_event(now, sent, persistent, lost_bytes);
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.cubic.on_mtu_update(mtu);
    }

    fn window(&self) -> u64 {
        self.cubic.window()
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn initial_window(&self) -> u64 {
        self.cubic.initial_window()
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
