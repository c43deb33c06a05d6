//! Limits that the core, the shell and the clients agree on.

/// Bytes in one command's payload. A longer one is refused.
pub const COMMAND_BYTES: usize = 256;
/// Bytes in the payload of a command for the realm, such as a line of chat. A longer one is refused.
pub const REALM_COMMAND_BYTES: usize = 1024;
/// Bytes in the payload of an event that everyone sees. A rule that emits more faults.
pub const EVENT_BYTES: usize = 128;
/// Bytes in the payload of an event for the owner alone. A rule that emits more faults.
pub const OWNER_EVENT_BYTES: usize = 8192;
/// Bytes in those of one entity's fields that everyone sees, with two for each field's tag. An entity past it faults.
pub const ENTITY_BYTES: usize = 480;
/// The same for all its fields, with those that only its owner sees.
pub const AVATAR_BYTES: usize = 900;
/// Metres within which stealth can be noticed, however large its radius or keen the watcher.
pub const DETECTION_METRES: f32 = 30.0;
/// Bytes of a map's doors, water, ladders and lifts. A map with more does not load.
pub const FIXTURE_BYTES: usize = 64 << 10;
/// Fields in a schema, so that a tag takes two bytes at most. A game with more does not load.
pub const FIELDS: usize = 4096;
/// Levels of nesting in a [`Type`](crate::Type). A deeper one is refused.
pub const TYPE_DEPTH: usize = 16;
/// Cells along one side of a map. A map with more does not load.
pub const CELLS_A_SIDE: u16 = 1024;
/// A map's width, height and depth, so that a quantised pose fits in eight bytes.
pub const MAP_METRES: [f32; 3] = [16_380.0, 1_020.0, 16_380.0];
/// Metres above a scene's bounds that positions reach: missiles fly and avatars jump over the highest ground.
pub const HEADROOM_METRES: f32 = 2.0;
/// The largest inner radius of interest. The outer one may be twice this.
pub const RADIUS_METRES: f32 = 1_000.0;
/// Bytes in a priority list's condition. A longer one is refused.
pub const CONDITION_BYTES: usize = 512;
/// Levels of brackets and `not` in a condition. A deeper one is refused.
pub const CONDITION_DEPTH: usize = 16;
