//! What the server's movement rule and a client's prediction must agree on.
//!
//! A client sends one [`Move`] for each step. The server queues them and takes one step a tick, so
//! no flood goes faster. The avatar's [`Footing`] tells its owner where the steps so far have led.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// The name of the [`Move`] command.
pub const MOVE: &str = "move";
/// The name of the owner's [`Footing`] field.
pub const FOOTING: &str = "movement.footing";
/// The name of the owner's field of the avatar's speed: an `f32`, in metres a second.
pub const SPEED: &str = "movement.speed";
/// Steps that the server queues for an avatar. It drops further ones, so a client keeps no more
/// than this many unconfirmed.
pub const QUEUE: usize = 32;

crate::record! {
    /// One tick's step.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Move {
        /// Counts steps from 1, and wraps. A step that is not newer than the last one is ignored.
        pub seq: u16,
        /// The [`Footing::epoch`] that the client last saw. A step of another epoch is void.
        pub epoch: u8,
        /// The way to go and to face, as in [`Pose::facing`](crate::Pose::facing).
        pub heading: u16,
        /// 255 is full speed, and 0 turns on the spot.
        pub pace: u8,
    }
}

crate::record! {
    /// Exactly where an avatar stands, and after which step.
    #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Footing {
        /// The position, not quantised.
        pub position: Vec3,
        /// The navmesh polygon under it.
        pub polygon: u32,
        /// The last step that the server took or voided.
        pub seq: u16,
        /// Changes when the server moves the avatar itself, as at a respawn.
        pub epoch: u8,
        /// Steps still waiting. A client that sees this grow skips a step, to keep its lag short.
        pub queued: u8,
    }
}

/// The metres that one step covers.
#[inline]
pub fn stride(speed: f32, pace: u8, tick_hz: u16) -> f32 {
    speed * f32::from(pace) / (255.0 * f32::from(tick_hz))
}

/// Whether step `seq` comes after step `than`, across the wrap.
#[inline]
pub fn is_newer(seq: u16, than: u16) -> bool {
    seq.wrapping_sub(than) as i16 > 0
}
