//! The services of a Throng realm and the bus between them.
//!
//! [`Realm::start`] runs the services that a [`Role`] lists. `docs/realm.md` describes them.

mod account;
mod assembly;
mod balancer;
mod bus;
mod clock;
mod gateway;
mod limits;
mod map;
mod messages;
mod metrics;
mod realm;
mod role;
mod service;
mod store;
#[cfg(test)]
mod tests;
mod threads;

pub use gateway::vocabulary::schema;
pub use realm::{Monitor, Realm, RealmError};
pub use role::Role;
