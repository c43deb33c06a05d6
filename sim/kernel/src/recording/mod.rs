//! Recordings: a map's content, state and inputs, from which its run can be repeated.
//!
//! A [`Recorder`] writes one. A server splits that work in two: a [`Tap`] on the tick's thread, and a
//! [`Writer`] on one that may wait for a disk. A [`Recording`] reads one, a [`Playback`] runs it, and a
//! [`WhatIf`] runs it beside a copy with other content. `docs/replay.md` has the format.

mod digest;
mod divergence;
mod editions;
mod format;
mod playback;
mod reader;
mod rules;
mod tap;
mod what_if;
mod writer;

pub(crate) use digest::Digest;
pub use divergence::{Difference, Divergence};
pub use playback::Playback;
pub use reader::{Ending, Recording};
pub use tap::{Batch, Detail, Tap};
pub use what_if::WhatIf;
pub use writer::{Recorder, Writer};

use crate::{ContentError, SnapshotError};

/// Builds with the same rules version and the same plugins replay each other's recordings to the same
/// hashes. Raise it with any change to the kernel, the terrain or the stock rules that could alter a run.
/// A component or a message whose members change also needs a [migration](crate::Registry::migrate_component).
pub const RULES_VERSION: u32 = 2;

/// Why a recording cannot be read or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordingError {
    /// The bytes cannot be had.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// It does not begin as one does.
    #[error("it is not a recording")]
    Foreign,
    /// A later build wrote it.
    #[error("the recording has format {0}, and this build reads format {v}", v = format::VERSION)]
    Version(u8),
    /// There is no state to begin from.
    #[error("the recording is cut short or damaged before its first checkpoint")]
    Unbegun,
    /// It passes a limit.
    #[error("the recording has more than {0} {1}")]
    TooLarge(u64, &'static str),
    /// Its checksums hold, but what they cover makes no sense.
    #[error("the recording is malformed: {0}")]
    Malformed(&'static str),
    /// These plugins do not take the content.
    #[error(transparent)]
    Content(#[from] ContentError),
    /// These plugins do not take the state.
    #[error("a checkpoint cannot be restored: {0}")]
    Checkpoint(#[from] SnapshotError),
}
