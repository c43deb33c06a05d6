//! The boundary of durable state, and the requests that cross it.
//!
//! A map instance holds a lease. While it does, nobody else can claim its characters. A claim by
//! another instance raises the character's epoch, and every write is checked against that epoch in
//! its own transaction. So expiry only permits a takeover, and the epoch is what stops an old owner.

pub(crate) mod accounts;
mod backup;
mod cache;
mod capacity;
mod classes;
#[cfg(test)]
pub(crate) mod conformance;
mod db;
mod ledger;
mod migrations;
mod moving;
mod ownership;
mod postgres;
mod replay;
mod service;
pub(crate) mod social;
mod sqlite;
mod sqlite_open;
mod stopping;

use serde::{Deserialize, Serialize};

pub(crate) use accounts::*;
pub use backup::Database;
pub(crate) use cache::Cache;
pub(crate) use capacity::{LoadCapacity, SaveCapacity};
pub(crate) use classes::CountClasses;
pub(crate) use db::{Db, Failure, Field, Store, Trouble};
pub(crate) use ledger::*;
pub(crate) use migrations::MIGRATIONS;
pub use moving::move_to_postgres;
pub(crate) use ownership::*;
pub(crate) use postgres::Postgres;
pub(crate) use replay::{PendingWrites, Replay, Replayed, save_hash};
pub(crate) use service::{Requests, StoreModule, ask, is_up};
pub(crate) use sqlite::Sqlite;
pub(crate) use stopping::StopOrder;

use crate::bus::Call;

/// Everything that a store service can be asked.
fn requests(requests: &mut Requests) {
    accounts::requests(requests);
    ownership::requests(requests);
    ledger::requests(requests);
    replay::requests(requests);
    social::requests(requests);
    requests.add::<CountClasses>();
    requests.add::<LoadCapacity>();
    requests.add::<SaveCapacity>();
}

/// The store could not do it, or cannot say whether it did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub(crate) struct StoreError(pub(crate) String);

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

pub(crate) trait Request: Call<Answer = Result<Self::Outcome>> {
    type Outcome: Send;

    /// Runs in a serialisable transaction, and again if that is undone.
    fn run(&self, db: &mut Db) -> Result<Self::Outcome>;

    /// Chooses the store service, so that one character's requests share a cache and do not
    /// conflict. Any service would give the same answer.
    fn character(&self) -> Option<CharacterId> {
        None
    }

    /// Whether it may wait a little for others to share its commit.
    fn lingers(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct CharacterId(pub(crate) i64);
