//! What coordinator, standby, workers and gateways say to one another. Each is safe to lose and to repeat.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_kernel::region::{Blob, Layout, Piece, Report, Step, ViewId};
use throng_net::shard::InstanceId;
use throng_runtime::{Address, Time, message};
use throng_schema::{Scene, Tick};
use throng_store as store;
use throng_store::Fence;
use throng_store::internal::Succeed;

use crate::map::InstanceState;
use crate::messages::InstanceSpec;

/// Who does what just now. It is no part of the log, since no result depends on it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Assignments {
    /// Each region's worker, and that one's host.
    pub(super) workers: BTreeMap<u8, (Address, Address)>,
    pub(super) views: BTreeMap<Address, ViewId>,
    /// The step of the last checkpoint that is safe. Nothing older will be asked for.
    pub(super) base: u64,
}

/// Has a host start a worker.
#[derive(Serialize, Deserialize)]
pub(crate) struct StartWorker {
    pub(crate) worker: Address,
    pub(super) instance: InstanceId,
    pub(super) region: u8,
    pub(super) layout: Layout,
    pub(super) checkpoint: Blob,
}
message!("host.start": StartWorker);

/// Has a host start a standby.
#[derive(Serialize, Deserialize)]
pub(crate) struct StartStandby {
    pub(crate) standby: Address,
    pub(super) instance: InstanceId,
    pub(super) spec: InstanceSpec,
    pub(super) term: i64,
    /// The coordinator's host.
    pub(super) host: Address,
}
message!("host.appoint": StartStandby);

/// A coordinator bids through its host. An answer to its own address might go to a successor beside the store.
#[derive(Serialize, Deserialize)]
pub(crate) struct Bid(pub(crate) Succeed);
message!("host.bid": Bid => store::Result<Option<Vec<Fence>>>);

/// Ends a worker or a standby.
#[derive(Serialize, Deserialize)]
pub(super) struct Release;
message!("seamless.release": Release);

#[derive(Serialize, Deserialize)]
pub(super) struct Orders {
    pub(super) assignments: Assignments,
    /// The step whose report the coordinator wants.
    pub(super) awaited: u64,
    pub(super) steps: Vec<Step>,
}
message!("worker.orders": Orders);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StepReport {
    pub(super) region: u8,
    pub(super) step: u64,
    pub(super) report: Report,
    pub(super) took: Duration,
    /// Now and then, what its rules have cost since the last.
    pub(super) profile: Option<throng_kernel::Profile>,
    /// The edition that its process would reload to.
    pub(super) edition: u64,
    /// The players that its host is set to hold, in all and in one cell.
    pub(super) capacity: [u32; 2],
}
message!("map.reported": StepReport);

/// A worker lives, and has no report yet.
#[derive(Serialize, Deserialize)]
pub(crate) struct Lagging {
    pub(super) region: u8,
    /// The step that it runs next. `None` while it restores its checkpoint.
    pub(super) next: Option<u64>,
    pub(super) lacks_step: bool,
}
message!("map.lagging": Lagging);

/// One region's borders for another, by step.
#[derive(Serialize, Deserialize)]
pub(super) struct Borders(pub(super) u8, pub(super) Vec<(u64, Blob)>);
message!("worker.borders": Borders);

/// Asks for the borders for a region, from a step on.
#[derive(Serialize, Deserialize)]
pub(super) struct ResendBorders(pub(super) u8, pub(super) u64);
message!("worker.resend_borders": ResendBorders);

/// A region's checkpoint, on its way to the coordinator or from there to the standby.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Deposit {
    pub(super) region: u8,
    pub(super) step: u64,
    pub(super) checkpoint: Blob,
}
message!("seamless.deposit": Deposit);

#[derive(Serialize, Deserialize)]
pub(super) struct Redeposit;
message!("worker.redeposit": Redeposit);

/// A step, with what the coordinator must know to act on its reports.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) step: Step,
    /// For a new standby, the layout after the step. The state then has every resident.
    pub(super) layout: Option<Layout>,
    pub(super) state: InstanceState,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Replicate {
    pub(super) assignments: Assignments,
    pub(super) entry: Option<Arc<Entry>>,
    /// By the coordinator's clock.
    pub(super) sent: Time,
}
message!("standby.replicate": Replicate);

/// The coordinator has gone, and its standby need not wait to find that out.
#[derive(Serialize, Deserialize)]
pub(super) struct HandOver;
message!("standby.hand_over": HandOver);

/// What a standby holds.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Replicated {
    /// The [`Replicate`]'s. The standby takes nothing over until its patience has passed from then.
    pub(super) sent: Time,
    pub(super) step: u64,
    /// The step of its last complete checkpoint, and the set of regions that it has of a later one.
    pub(super) base: Option<u64>,
    pub(super) deposited: u64,
}
message!("map.replicated": Replicated);

/// With the scene, if it is of a view's first tick.
#[derive(Serialize, Deserialize)]
pub(crate) struct FramePiece(pub(crate) InstanceId, pub(crate) Option<Scene>, pub(crate) Arc<Piece>);
message!("gateway.frame_piece": FramePiece);

/// A gateway lacks pieces of its view from this tick on. The coordinator passes it on to the workers.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct ResendPieces(pub(crate) ViewId, pub(crate) Tick);
message!("seamless.resend_pieces": ResendPieces);
