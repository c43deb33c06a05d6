//! The simulation's limits. Those that it shares with the shell are in [`throng_schema::limits`].

/// Metres a second. A rule that moves its entity faster faults; a longer way is a teleport.
pub const SPEED: f32 = 40.0;
/// Messages, events, spawns and intents from one run of a rule. Its entity faults past this.
pub const OUTPUTS: u32 = 4096;
/// Bytes in one message. A rule that sends more faults.
pub const MESSAGE_BYTES: usize = 16 * 1024;
/// Registered components. A game with more does not load.
pub const COMPONENTS: usize = 128;
/// Bytes in a content file. A larger one is refused unread.
pub const CONTENT_FILE_BYTES: u64 = 64 << 20;
/// Levels of folders under `content/`, which also stops a link that leads in a circle.
pub const FOLDER_DEPTH: usize = 32;
/// Ancestors of one resource.
pub const EXTENDS_DEPTH: usize = 32;
/// Bytes in the name of a resource or a player.
pub const NAME_BYTES: usize = 64;
/// Problems reported from one load. The rest show once these are mended.
pub const PROBLEMS: usize = 100;
