//! Durable state, on SQLite or PostgreSQL. `docs/services.md` shows how a plugin uses it.
//!
//! A plugin brings [`Tables`], and [`ask`]s for [`Request`]s, each of which runs on a [`Db`] in one transaction.

// A map instance holds a lease. While it does, nobody else can claim its characters. A claim by another instance
// raises the character's epoch, and every write is checked against that epoch in its own transaction. So expiry
// only permits a takeover, and the epoch is what stops an old owner.

// What is public in those that need no docs is mostly for `internal`.
#[allow(missing_docs)]
mod accounts;
mod backup;
#[allow(missing_docs)]
mod cache;
#[allow(missing_docs)]
mod capacity;
#[allow(missing_docs)]
mod classes;
#[allow(missing_docs)]
mod db;
#[allow(missing_docs)]
mod erasure;
mod flows;
#[allow(missing_docs)]
mod grant;
#[allow(missing_docs)]
mod inbox;
mod items;
mod ledger;
#[doc(hidden)]
pub mod limits;
mod migrations;
mod moving;
#[allow(missing_docs)]
mod objects;
mod operation;
#[allow(missing_docs)]
mod operators;
#[allow(missing_docs)]
mod ownership;
mod person;
#[allow(missing_docs)]
mod postgres;
#[allow(missing_docs)]
mod replay;
#[allow(missing_docs)]
mod service;
#[allow(missing_docs)]
mod settings;
#[allow(missing_docs)]
mod sqlite;
#[allow(missing_docs)]
mod sqlite_open;
#[allow(missing_docs)]
mod statement;
#[allow(missing_docs)]
mod stopping;
mod tables;
mod transfer;

use serde::{Deserialize, Serialize};
use throng_runtime::{Call, CharacterId};

pub use self::backup::Database;
pub use self::db::{Column, Db, Nullable, Parameter, Row};
pub use self::flows::{Flows, read_flows};
pub use self::items::{Item, ItemId, unique_id};
pub use self::ledger::{OperationId, Owner};
pub use self::moving::move_to_postgres;
pub use self::operation::{Applied, Operation};
pub use self::ownership::Fence;
pub use self::person::{ERASED, Person, fingerprint, replace_name};
pub use self::service::ask;
pub use self::tables::Tables;
pub use self::transfer::{Balance, Leg, Settled, Transfer};

use self::internal::*;

/// The engine's own requests, and what runs them.
#[doc(hidden)]
pub mod internal {
    pub use crate::accounts::*;
    pub use crate::cache::Cache;
    pub use crate::capacity::{LoadCapacity, SaveCapacity};
    pub use crate::classes::{Classes, CountClasses};
    pub use crate::db::{Failure, Field, Store, Trouble};
    pub use crate::erasure::{EraseAccount, Erasure, ForgetSave};
    pub use crate::grant::GrantDirectly;
    pub use crate::inbox::{InboxFilled, Letter, ReadInbox, Unread};
    pub use crate::migrations::MIGRATIONS;
    pub use crate::objects::{LoadObject, StoreObject};
    pub use crate::operators::*;
    pub use crate::ownership::{Claim, Claimed, END_LEASES, OpenInstance, Renew, Save, Succeed, Written};
    pub use crate::postgres::Postgres;
    pub use crate::replay::{PendingWrites, Replay, Replayed, save_hash};
    pub use crate::service::{StoreModule, choose, hurry, is_up};
    pub use crate::settings::{StoreSettings, open};
    pub use crate::sqlite::Sqlite;
    pub use crate::statement::{ReadStatement, Statement};
    pub use crate::stopping::StopOrder;
}

use self::service::Requests;

/// Everything that the engine asks of a store service.
fn requests(requests: &mut Requests) {
    accounts::requests(requests);
    operators::requests(requests);
    ownership::requests(requests);
    requests.add::<CountClasses>();
    requests.add::<EraseAccount>();
    requests.add::<ForgetSave>();
    requests.add::<GrantDirectly>();
    requests.add::<LoadCapacity>();
    requests.add::<LoadObject>();
    requests.add::<ReadInbox>();
    requests.add::<ReadStatement>();
    requests.add::<Replay>();
    requests.add::<SaveCapacity>();
    requests.add::<StoreObject>();
    requests.add::<Transfer>();
}

/// The store could not do it, or cannot say whether it did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(pub String);

/// What the store answers.
pub type Result<T> = std::result::Result<T, StoreError>;

/// Something that the store does in one transaction. It is a call whose answer is a [`Result`].
pub trait Request: Call<Answer = Result<Self::Outcome>> {
    /// What its caller gets, once it is committed.
    type Outcome: Send;

    /// Runs in a serialisable transaction, and again if that is undone. An error undoes all that it did.
    /// A caller who hears no answer may send it again, so it must be safe to repeat.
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
