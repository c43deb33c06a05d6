//! Interest-radius delta replication, free of I/O.
//!
//! A [`Mirror`] keeps a map's entities from its frames, each change encoded once, and writes one state
//! packet a tick for each watcher. A [`Receiver`] reads them. The work for a watcher follows its byte
//! budget and not the crowd, because nothing is tracked for a pair of entities but two bits:
//!
//! - The *sweep* goes round everything that the watcher holds, 64 entities to a page, and sends what
//!   changed since that page last went. It alone is tracked, and it alone makes replicas converge: a lost
//!   packet makes its pages due again.
//! - When the sweep cannot go round in one packet, *tiers* send the nearest entities more often. They
//!   keep no record, since the sweep mends whatever they lose.

mod compose;
mod events;
mod field_log;
mod flights;
mod holdings;
mod interest;
mod mirror;
mod nearest;
mod packet;
mod queue;
mod receiver;
mod sweep;
mod table;
mod tiers;

pub use mirror::{Mirror, MirrorError, Watcher};
pub use receiver::{Ack, Depth, PacketError, Receiver, Record};
use throng_schema::limits::{ENTITY_BYTES, EVENT_BYTES};

/// Bytes in a state packet unless congestion lowers it: one datagram, and under 35 KB/s at 30 Hz.
pub const DEFAULT_BUDGET: usize = 1120;
/// A packet may pass a smaller budget by the avatar's own changes, a few departures and one record, so that
/// nothing large can block the rest. It never passes this, which a link must be able to carry.
pub const REQUIRED_BYTES: usize = 1100;
/// A smaller budget counts as this.
pub const MIN_BUDGET: usize = 128;

/// The nearest changing entities that a watcher is sent every tick.
const NEAR: usize = 32;
/// Bytes held back from a sweep that may not finish, for the focus and the nearest.
const NEAR_BYTES: usize = 400;
/// The sweep goes round in this many ticks before the middle tiers get a byte.
const LAP_TICKS: usize = 64;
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
/// A mirror holds at most two to the power of this many entities, and reports an error past it.
const HANDLE_BITS: u32 = 21;

/// A record's section header, handle, id and pose.
const RECORD_OVERHEAD: usize = 3 + 3 + 10 + 8;
const _: () = {
    assert!(packet::HEADER + DEPARTURE_BYTES + 2 * (ENTITY_BYTES + RECORD_OVERHEAD) <= REQUIRED_BYTES);
    assert!(REQUIRED_BYTES <= DEFAULT_BUDGET && NEAR_BYTES < DEFAULT_BUDGET / 2);
    assert!(EVENT_BYTES + RECORD_OVERHEAD <= DEFAULT_BUDGET / 5);
};
