//! Seamless maps: one instance over several hosts. `docs/seamless.md` describes them for operators.
//!
//! The instance's [`Keeper`] numbers steps. Each goes to its [`Deputy`] in another process, and then to
//! the [`Part`]s, which run a region each and send borders to one another and frames to gateways.
//!
//! Nothing is sent reliably. Whoever lacks something asks again, and a part that was just rebuilt is
//! only one that lacks much. Parts need no fence, since two for one region give the same bits. Keeper
//! and deputy do: whichever changes the instance's term in the store goes on without the other.

mod archive;
mod deputy;
mod keeper;
mod messages;
mod part;
mod shadow;
mod staffing;
mod vigil;

pub(crate) use deputy::{Deputy, Estate};
pub(crate) use keeper::{Fate, Keeper};
pub(crate) use messages::{Appoint, Bid, Deposit, Kept, Lagging, Mend, Raise, StepReport, Woven};
pub(crate) use part::Part;
pub use shadow::Shadows;
pub use staffing::Chart;
pub(crate) use staffing::is_serving;
pub(crate) use vigil::Nag;
