//! The limits of seamless maps.

use std::time::Duration;

/// How long a message of a step may take before it is asked for again. The pause doubles up to the second.
pub(crate) const RESEND: [Duration; 2] = [Duration::from_millis(25), Duration::from_millis(150)];
/// The same for a checkpoint, which is large, and for a request to the store.
pub(crate) const RESEND_LARGE: Duration = Duration::from_millis(300);
/// How many times `host.patience_ms` a worker may take to restore its checkpoint.
pub(crate) const RESTORING: u32 = 6;
/// After a step that outlasted `host.patience_ms`, its region may be silent for this many times as long.
pub(crate) const SLOW_STEPS: u32 = 3;
/// Steps that a worker runs in one frame while it catches up, so that it keeps answering.
pub(crate) const CATCH_UP_STEPS: usize = 4;
/// Workers that may fail in a row to rebuild one region. Then the map falls back to saved characters.
pub(crate) const REBUILDS: u32 = 5;
/// How long a host that went silent is given nothing. It exceeds the time in which the directory drops one.
pub(crate) const SHUNNED: Duration = Duration::from_secs(6);
/// Ticks of frames that a worker keeps. A gateway that lacks older ones gets a keyframe.
pub(crate) const KEPT_FRAMES: u64 = 90;
/// How long a seamless map may be out of the directory and silent, as while its coordinator changes.
pub(crate) const FAILOVER_GRACE: Duration = Duration::from_secs(5);
/// How long a stopping host waits for others to take over its part of a seamless map.
pub(crate) const HANDOVER: Duration = Duration::from_secs(8);
/// Percent of its cap at which the players in and next to a cell are warned.
pub(crate) const WARNING_PERCENT: u32 = 80;
/// Full cells that a login tries. Then it is refused.
pub(crate) const ENTRY_TRIES: u32 = 4;
/// Earlier editions of the content that a process keeps, to rebuild a region from before a reload.
pub(crate) const EDITIONS: usize = 2;

const _: () =
    assert!(SHUNNED.as_secs() > super::DEATH.as_secs() && super::STOP.as_secs() > 2 * HANDOVER.as_secs());
