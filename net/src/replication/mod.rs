//! Interest-radius delta replication, free of I/O.
//!
//! A [`Mirror`] keeps a map's entities from its frames, each change encoded once, and writes one state
//! packet a tick for each watcher. A [`Receiver`] reads them.
//!
//! - A client guesses where each entity goes. The mirror knows how wrong each guess that it could hold is, and keeps
//!   one byte for a pair: the age of the last update. Those too wrong for their distance get a *correction*.
//!   In a crowd, those who stand together share those bytes and the corrections, as a *feed*.
//! - The *sweep* goes round everything that the watcher holds, 64 entities to a page, and sends the fields that
//!   changed since that page last went. While it cannot go round in one packet, those *nearby* are sent sooner.

mod ages;
mod arrivals;
mod changes;
mod compose;
mod corrections;
mod events;
mod every_move;
mod feeds;
mod field_log;
mod flights;
mod focus;
mod gait;
mod guesses;
mod holdings;
mod interest;
mod mirror;
mod movers;
mod nearby;
mod nearest;
mod perception;
mod queue;
mod rush;
mod seat;
mod set;
mod source;
mod sweep;
mod table;
mod templates;
mod tolerance;
mod viewer;

pub use mirror::{Mirror, MirrorError, Watcher};
pub use throng_packet::{Ack, Depth, Motion, PacketError, Receiver, Record, Velocity};
use throng_packet::{
    bits, forms,
    layout::{self as packet, HANDLE_BITS},
    motion,
};
use throng_schema::limits::{AVATAR_BYTES, ENTITY_BYTES, EVENT_BYTES};

/// Bytes in a state packet unless congestion lowers it: one datagram, and under 35 KB/s at 30 Hz.
pub const DEFAULT_BUDGET: usize = 1120;
/// A packet may pass a smaller budget by the avatar's own changes, a few departures and one record, so that
/// nothing large can block the rest. It never passes this, which a link must be able to carry.
pub const REQUIRED_BYTES: usize = 1100;
/// A smaller budget counts as this.
pub const MIN_BUDGET: usize = 128;

/// Metres within which changed fields, arrivals and names go before the others.
const NEAR_METRES: f32 = 10.0;
/// Metres beyond which an overloaded map's guesses are coarse, and its events are not sent.
const FAR_METRES: f32 = 20.0;
/// A watcher with this many in view shares its corrections with those who stand near it.
const CROWD: usize = 256;
/// A watcher that is owed more arrivals than this gets them without their names, which follow.
const RUSH: usize = 200;
/// The members of its party that a watcher is sent first. Further ones are treated as anyone else.
const GROUP: usize = 40;
/// The latest attackers that a watcher is sent first. A new one displaces the oldest.
const ATTACKERS: usize = 24;
/// How long an attacker stays one.
const ATTACKER_TICKS: u32 = 90;
/// Unconfirmed packets kept for a watcher. An older one counts as lost.
const FLIGHTS: usize = 64;
/// A watcher with this many departures unconfirmed gets no arrivals, so that one that never
/// acknowledges cannot pin more and more handles.
const DEPARTURES: usize = 4096;
/// Departures may always take this many bytes, however large the avatar's own changes are.
const DEPARTURE_BYTES: usize = 16;
/// Events kept between two rounds of packets. Further ones are dropped.
const EVENTS: usize = 1 << 16;
/// Events older than this many ticks are dropped unsent.
const EVENT_TICKS: u32 = 8;
/// A watcher with nothing to hear still gets a packet this often.
const HEARTBEAT_TICKS: u32 = 15;

/// A record's section header, handle, head, motion and id.
const RECORD_OVERHEAD: usize = 2 + 3 + 1 + forms::EXACT_BYTES + 10;
const _: () = {
    let rest = REQUIRED_BYTES - packet::HEADER - DEPARTURE_BYTES - packet::BASIS_BYTES;
    // All of an avatar fits. So does any arrival, once no more of the avatar is unconfirmed than an arrival can have.
    assert!(AVATAR_BYTES + 2 * RECORD_OVERHEAD <= rest);
    assert!(2 * (ENTITY_BYTES + RECORD_OVERHEAD) <= rest);
    assert!(REQUIRED_BYTES <= DEFAULT_BUDGET && 3 * templates::ENTITY_BYTES <= ENTITY_BYTES);
    assert!(EVENT_BYTES + RECORD_OVERHEAD <= DEFAULT_BUDGET / 5);
};
