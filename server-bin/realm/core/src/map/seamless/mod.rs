//! Seamless maps: one instance over several hosts. `docs/seamless.md` describes them for operators.
//!
//! The instance's `Coordinator` numbers steps. Each goes to its `Standby` in another process, and then to
//! the `RegionWorker`s, which run a region each and send borders to one another and frames to gateways.
//!
//! Nothing is sent reliably. Whoever lacks something asks again, and a worker that was just rebuilt is
//! only one that lacks much. Workers need no fence, since two for one region give the same bits. Coordinator
//! and standby do: whichever changes the instance's term in the store goes on without the other.

mod archive;
mod assignment;
mod coordinator;
mod messages;
mod shadow;
mod standby;
mod watchdog;
mod worker;

pub use assignment::Chart;
pub(crate) use assignment::is_serving;
pub(crate) use coordinator::{Coordinator, Fate};
pub(crate) use messages::{
    Bid, Deposit, FramePiece, Lagging, Replicated, ResendPieces, StartStandby, StartWorker, StepReport,
};
pub use shadow::Shadows;
pub(crate) use standby::{Handover, Standby};
pub(crate) use watchdog::RetryTimer;
pub(crate) use worker::RegionWorker;
