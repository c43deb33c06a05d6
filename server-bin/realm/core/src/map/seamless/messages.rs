//! What keeper, deputy, parts and gateways say to one another. Each is safe to lose and to repeat.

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

use crate::map::Bequest;
use crate::messages::Charter;

/// Who does what just now. It is no part of the log, since no result depends on it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Posts {
    /// Each region's part, and that one's host.
    pub(super) parts: BTreeMap<u8, (Address, Address)>,
    pub(super) views: BTreeMap<Address, ViewId>,
    /// The step of the last checkpoint that is safe. Nothing older will be asked for.
    pub(super) base: u64,
}

/// Has a host start a part.
#[derive(Serialize, Deserialize)]
pub(crate) struct Raise {
    pub(crate) part: Address,
    pub(super) instance: InstanceId,
    pub(super) region: u8,
    pub(super) layout: Layout,
    pub(super) checkpoint: Blob,
}
message!("host.raise": Raise);

/// Has a host start a deputy.
#[derive(Serialize, Deserialize)]
pub(crate) struct Appoint {
    pub(crate) deputy: Address,
    pub(super) instance: InstanceId,
    pub(super) charter: Charter,
    pub(super) term: i64,
    /// The keeper's host.
    pub(super) host: Address,
}
message!("host.appoint": Appoint);

/// A keeper bids through its host. An answer to its own address might go to an heir beside the store.
#[derive(Serialize, Deserialize)]
pub(crate) struct Bid(pub(crate) Succeed);
message!("host.bid": Bid => store::Result<Option<Vec<Fence>>>);

/// Ends a part or a deputy.
#[derive(Serialize, Deserialize)]
pub(super) struct Release;
message!("seamless.release": Release);

#[derive(Serialize, Deserialize)]
pub(super) struct Orders {
    pub(super) posts: Posts,
    /// The step whose report the keeper wants.
    pub(super) awaited: u64,
    pub(super) steps: Vec<Step>,
}
message!("part.orders": Orders);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StepReport {
    pub(super) region: u8,
    pub(super) step: u64,
    pub(super) report: Report,
    pub(super) took: Duration,
    /// The edition that its process would reload to.
    pub(super) edition: u64,
    /// The players that its host is set to hold, in all and in one cell.
    pub(super) capacity: [u32; 2],
}
message!("map.reported": StepReport);

/// A part lives, and has no report yet.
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
message!("part.borders": Borders);

/// Asks for the borders for a region, from a step on.
#[derive(Serialize, Deserialize)]
pub(super) struct Borrow(pub(super) u8, pub(super) u64);
message!("part.borrow": Borrow);

/// A region's checkpoint, on its way to the keeper or from there to the deputy.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Deposit {
    pub(super) region: u8,
    pub(super) step: u64,
    pub(super) checkpoint: Blob,
}
message!("seamless.deposit": Deposit);

#[derive(Serialize, Deserialize)]
pub(super) struct Redeposit;
message!("part.redeposit": Redeposit);

/// A step, with what the keeper must know to act on its reports.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) step: Step,
    /// For a new deputy, the layout after the step. The bequest then has every resident.
    pub(super) layout: Option<Layout>,
    pub(super) bequest: Bequest,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entrust {
    pub(super) posts: Posts,
    pub(super) entry: Option<Arc<Entry>>,
    /// By the keeper's clock.
    pub(super) sent: Time,
}
message!("deputy.entrust": Entrust);

/// The keeper has gone, and its deputy need not wait to find that out.
#[derive(Serialize, Deserialize)]
pub(super) struct Abdicate;
message!("deputy.abdicate": Abdicate);

/// What a deputy holds.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Kept {
    /// The [`Entrust`]'s. The deputy takes nothing over until its patience has passed from then.
    pub(super) sent: Time,
    pub(super) step: u64,
    /// The step of its last complete checkpoint, and the set of regions that it has of a later one.
    pub(super) base: Option<u64>,
    pub(super) deposited: u64,
}
message!("map.kept": Kept);

/// With the scene, if it is of a view's first tick.
#[derive(Serialize, Deserialize)]
pub(crate) struct Woven(pub(crate) InstanceId, pub(crate) Option<Scene>, pub(crate) Arc<Piece>);
message!("gateway.woven": Woven);

/// A gateway lacks pieces of its view from this tick on. The keeper passes it on to the parts.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Mend(pub(crate) ViewId, pub(crate) Tick);
message!("seamless.mend": Mend);
