//! The simulation's limits. Those that it shares with the shell are in [`throng_schema::limits`].

use std::time::Duration;

/// Metres a second. A rule that moves its entity faster faults; a longer way is a teleport.
pub const SPEED: f32 = 40.0;
/// Messages, events, spawns and intents from one run of a rule. Its entity faults past this.
pub const OUTPUTS: u32 = 4096;
/// Bytes in one message. A rule that sends more faults.
pub const MESSAGE_BYTES: usize = 16 * 1024;
/// Bytes in the key of a stored object. A longer one faults the entity.
pub const OBJECT_KEY_BYTES: usize = 200;
/// Registered components. A game with more does not load.
pub const COMPONENTS: usize = 16_384;
/// Regions of one map. Sets of them are the bits of a `u64`.
pub const REGIONS: usize = 64;
/// Threads that one tick may use.
pub const THREADS: usize = 256;
/// Entities that go through their rules together, so that their components are loaded once.
pub(crate) const BATCH_TURNS: usize = 32;
/// The fewest batches in the mean lane, which is what a thread takes at a time.
pub(crate) const LANE_BATCHES: usize = 8;
/// A tick with fewer lanes stays on one thread, since waking another would cost more.
pub(crate) const SHARED_LANES: usize = 4;
/// The most lanes for each thread.
pub(crate) const LANES_A_THREAD: usize = 8;
/// Metres that a point in the content may be from the walkable surface.
pub const SNAP: f32 = 3.0;
/// Bytes in a content file. A larger one is refused unread.
pub const CONTENT_FILE_BYTES: u64 = 64 << 20;
/// Bytes in all content files, and in all resources with what they inherit.
pub(crate) const CONTENT_BYTES: u64 = 1 << 30;
/// Files and folders under `content/`, `scripts/` and `locales/`.
pub(crate) const CONTENT_FILES: usize = 1_000_000;
/// Languages of a game. One with more does not load.
pub(crate) const LOCALES: usize = 256;
/// Bytes in a pack.
pub const PACK_BYTES: u64 = 2 << 30;
/// Bytes in a model, and in each of its buffers and textures. A larger level is drawn from its baked terrain.
pub(crate) const MODEL_BYTES: u64 = 256 << 20;
/// Bytes of all the levels and models that players download.
pub(crate) const MODELS_BYTES: u64 = 1 << 30;
/// Resources in a game.
pub(crate) const RESOURCES: usize = 2_000_000;
/// Bytes in one resource with what it inherits, and so in a script.
pub(crate) const RESOURCE_BYTES: usize = 1 << 20;
/// Levels of tables and lists in a resource, counting itself.
pub(crate) const NESTING: usize = 32;
/// Columns of a sheet.
pub(crate) const COLUMNS: usize = 1024;
/// Bytes in a workbook once it is unpacked. A larger one is refused unread.
pub(crate) const WORKBOOK_BYTES: u64 = 256 << 20;
/// Cells in a workbook's sheets, counting each row up to its last value. One with more is refused.
pub(crate) const WORKBOOK_CELLS: usize = 4_000_000;
/// Bytes read of a file such as `content/wolves.txt`, to see whether it holds resources.
pub(crate) const STRAY_BYTES: u64 = 4096;
/// Problems reported for one resource.
pub(crate) const RESOURCE_PROBLEMS: usize = 100;
/// Syntax errors reported for one file.
pub(crate) const SYNTAX_PROBLEMS: usize = 20;
/// Names that one load compares in search of suggestions. Later problems come without one.
pub(crate) const SUGGESTION_EFFORT: usize = 2_000_000;
/// Levels of folders under `content/`, which also stops a link that leads in a circle.
pub const FOLDER_DEPTH: usize = 32;
/// Ancestors of one resource.
pub(crate) const EXTENDS_DEPTH: usize = 32;
/// Bytes in the name of a resource or a player.
pub const NAME_BYTES: usize = 64;
/// Problems reported from one load. The rest show once these are mended.
pub(crate) const PROBLEMS: usize = 1000;
/// Bytes in a recording. A larger one is refused.
pub const RECORDING_BYTES: u64 = 2 << 30;
/// Ticks in a recording, which is six days at 30 Hz. A longer one is refused; a writer begins a new part.
pub(crate) const RECORDING_TICKS: u64 = 1 << 24;
/// Inputs in one tick of a recording. One with more is refused.
pub(crate) const RECORDED_INPUTS: u64 = 1 << 22;
/// Ticks between a recording's checkpoints: more, the more entities were awake.
pub(crate) const CHECKPOINT_TICKS: std::ops::RangeInclusive<u64> = 150..=1800;
/// Ticks between a seamless map's checkpoints: the most, or fewer once the slowest region has worked this
/// long, which bounds the time that a rebuild takes.
pub(crate) const REGION_CHECKPOINT_TICKS: std::ops::RangeInclusive<u64> = 30..=150;
pub(crate) const REGION_CHECKPOINT_WORK: Duration = Duration::from_millis(500);
/// Bytes of ticks that a recording holds back before it hands them to its writer.
pub(crate) const CHUNK_BYTES: usize = 1 << 20;
/// Differences reported of a replay that diverged.
pub const DIFFERENCES: usize = 20;
