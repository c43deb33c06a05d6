//! What comes over a network. An input is a list of records.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use throng_client::{Credentials, Login, Replica, Session};
use throng_net::shard::Order;
use throng_net::transport::{Link, LinkEvent};
use throng_schema::{Scene, decode};

use crate::records;
use crate::stage::{GAME, MAP, SCHEMA, Stage, Wire, event, login, yard};

/// From a client, through a shard and into the stock rules.
pub fn client_messages(bytes: &[u8]) -> bool {
    let mut stage = Stage::new();
    records(bytes).all(|record| {
        stage.hear(record);
        !stage.wire.closed
    })
}

/// From a server into the Rust client, with its schema, prediction and dynamic values.
pub fn server_messages(bytes: &[u8]) -> bool {
    let mut now = Instant::now();
    let mut session = Session::new(now, Link::new(0, 0), Login::new(Credentials::Guest));
    session.handle(now, LinkEvent::Opened(([127, 0, 0, 1], 1).into()));
    for record in records(bytes) {
        now += Duration::from_millis(33);
        session.handle(now, event(record));
        if session.wanted_terrain().is_some() {
            session.set_terrain(GAME.terrain("yard").unwrap());
        }
        while let Some(event) = session.next_event() {
            session.event_value(&event);
        }
        session.step(9000, 255);
        session.flush(now, &mut Wire::default());
    }
    for field in session.schema().iter().flat_map(|schema| &schema.fields) {
        session.own_value(&field.name);
    }
    session.is_playing()
}

/// Into a replica.
pub fn state_packets(bytes: &[u8]) -> bool {
    static SCENE: LazyLock<Scene> = LazyLock::new(|| yard(None).0.scene().clone());
    let mut replica = Replica::new(SCHEMA.clone(), &SCENE, 1);
    for packet in records(bytes) {
        let _ = replica.receive(packet);
        replica.entities().for_each(|entity| _ = replica.smooth_pose(entity, 0.5));
    }
    !replica.is_empty()
}

/// Parts of envelopes, as NATS delivers them.
pub fn bus_messages(bytes: &[u8]) -> bool {
    throng_faults::fuzz::receive(records(bytes)) > 0
}

/// A map's frames from the bus, into a shard that has a client on that map.
pub fn frames(bytes: &[u8]) -> bool {
    let mut stage = Stage::new();
    stage.hear(&login(Credentials::Guest));
    records(bytes).all(|record| {
        let Ok(frames) = decode(record) else { return false };
        stage.order(Order::Frames { instance: MAP, frames: Arc::new(frames) });
        stage.shard.take_reports().is_empty()
    })
}
