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
/// The name of the [`Maneuver`] command.
pub const MANEUVER: &str = "maneuver";
/// The name of the owner's [`Aloft`] field, which is absent while the avatar walks on the navmesh.
pub const ALOFT: &str = "movement.aloft";
/// The name of the owner's [`Agility`] field, which is absent if the avatar can only walk and swim.
pub const AGILITY: &str = "movement.agility";
/// The name of everyone's [`Switch`] field.
pub const SWITCH: &str = "switch.state";
/// Metres a second squared. It is twice the Earth's, as players expect of a jump.
pub const GRAVITY: f32 = 20.0;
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

crate::record! {
    /// A [`Move`] with an action. The two share one count of steps.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Maneuver {
        /// The step.
        pub step: Move,
        /// An [`Action`], by its number.
        pub action: u8,
    }
}

/// What a step does besides going its way. One that cannot be done is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Nothing.
    #[default]
    None,
    /// Jumps; or rises in water, in flight and on a ladder; or in a fall, begins to fly.
    Up,
    /// Sinks in water, in flight and on a ladder.
    Down,
    /// Rolls along the heading.
    Dodge,
}

impl From<u8> for Action {
    fn from(number: u8) -> Self {
        [Self::None, Self::Up, Self::Down, Self::Dodge].get(usize::from(number)).copied().unwrap_or_default()
    }
}

/// How something moves that does not simply walk on the navmesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Mode {
    /// In a jump, a throw or a fall.
    Falling,
    /// On something that the navmesh does not cover, such as the rim of a ledge.
    Standing,
    /// In deep water.
    Swimming,
    /// In flight.
    Flying,
    /// On a ladder.
    Climbing,
    /// On a lift or a boat.
    Riding,
    /// In a dodge.
    Dodging,
}

impl crate::Describe for Mode {
    fn describe() -> crate::Type {
        crate::Type::U8
    }
}

crate::record! {
    /// What a [`Footing`] leaves out while the avatar does not simply walk.
    #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Aloft {
        /// How it moves.
        pub mode: Mode,
        /// In a fall or a dodge, metres a tick. On a ride, its place from the middle of the deck.
        pub vector: Vec3,
        /// In a fall, the steps so far. In a dodge, those that are left. On a ride, which fixture.
        pub count: u16,
    }
}

impl Aloft {
    /// At rest in that mode.
    pub fn new(mode: Mode) -> Self {
        Self { mode, vector: Vec3::ZERO, count: 0 }
    }

    /// Whether it goes on by itself, and so needs a step in every tick.
    pub fn is_restless(&self) -> bool {
        matches!(self.mode, Mode::Falling | Mode::Dodging)
    }
}

crate::record! {
    /// What an avatar can do besides walking and swimming.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
    pub struct Agility {
        /// The metres that it jumps up. With none, it does not walk off ledges either.
        pub jump: f32,
        /// The metres that it dodges.
        pub dodge: f32,
        /// The tick from which it can dodge again.
        pub dodge_at: u64,
        /// Whether it can fly.
        pub flies: bool,
    }
}

crate::record! {
    /// The state of a door or a bridge, on the entity that stands for it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Switch {
        /// Its place among the scene's fixtures.
        pub fixture: u16,
        /// An open door lets things pass, and an open bridge lets them fall.
        pub is_open: bool,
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
