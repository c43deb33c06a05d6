//! The boundary of durable state, and the requests that cross it.
//!
//! A map instance holds a lease. While it does, nobody else can claim its characters. A claim by
//! another instance raises the character's epoch, and every write is checked against that epoch in
//! its own transaction. So expiry only permits a takeover, and the epoch is what stops an old owner.

#[cfg(test)]
pub(crate) mod conformance;
mod ledger;
mod service;
mod sqlite;
mod sqlite_open;

use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;

pub(crate) use ledger::{Balance, Leg, OperationId, Settled, Transfer};
pub(crate) use service::{StoreModule, ask};
pub(crate) use sqlite::Sqlite;

use crate::bus::{Call, message};
use crate::clock::Time;

/// The store could not do it, or cannot say whether it did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub(crate) struct StoreError(pub(crate) String);

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

/// Its methods may block: the store service has a thread of its own.
pub(crate) trait Store: Send {
    fn begin(&mut self, now: Time) -> Result<Box<dyn Transaction + '_>>;
}

pub(crate) trait Request: Call<Answer = Result<Self::Outcome>> {
    type Outcome: Send;

    fn run(&self, transaction: &mut dyn Transaction) -> Result<Self::Outcome>;
}

macro_rules! requests {
    ($($method:ident($request:ty) -> $outcome:ty = $name:literal;)*) => {
        /// Dropping it undoes all of it.
        pub(crate) trait Transaction {
            $(fn $method(&mut self, request: &$request) -> Result<$outcome>;)*

            /// Returns once the transaction would survive a loss of power.
            fn commit(self: Box<Self>) -> Result<()>;
        }

        $(
            message!($name: $request => Result<$outcome>);

            impl Request for $request {
                type Outcome = $outcome;

                fn run(&self, transaction: &mut dyn Transaction) -> Result<$outcome> {
                    transaction.$method(self)
                }
            }
        )*
    };
}

requests! {
    create_account(CreateAccount) -> Option<Character> = "store.create_account";
    find_account(FindAccount) -> Option<Account> = "store.find_account";
    open_instance(OpenInstance) -> InstanceId = "store.open_instance";
    renew(Renew) -> () = "store.renew";
    claim(Claim) -> Claimed = "store.claim";
    save(Save) -> Written = "store.save";
    transfer(Transfer) -> Settled = "store.transfer";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct CharacterId(pub(crate) i64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Character {
    pub(crate) id: CharacterId,
    pub(crate) name: String,
    /// The map that it last entered.
    pub(crate) map: Option<String>,
}

/// Makes an account and its first character. `None` if the name is taken.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CreateAccount {
    pub(crate) name: String,
    /// Names with the same key count as one.
    pub(crate) name_key: String,
    pub(crate) password_hash: Option<String>,
    pub(crate) token_hash: Option<[u8; 32]>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum FindAccount {
    NameKey(String),
    TokenHash([u8; 32]),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Account {
    pub(crate) password_hash: Option<String>,
    /// Oldest first.
    pub(crate) characters: Vec<Character>,
}

/// Issues an id that no instance has had, with a lease.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct OpenInstance {
    pub(crate) map: String,
}

/// Extends an instance's lease, also one that has expired.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Renew(pub(crate) InstanceId);

/// Makes an instance a character's owner. The owner's own claim keeps the epoch, so it can be repeated.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub(crate) character: CharacterId,
    pub(crate) instance: InstanceId,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Claimed {
    Granted {
        fence: Fence,
        saved: Option<Vec<u8>>,
        holdings: Vec<(String, i64)>,
    },
    /// By an instance whose lease still runs.
    Held {
        instance: InstanceId,
        map: String,
    },
    Unknown,
}

/// The right to write a character, until it is released or claimed by another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fence {
    pub(crate) character: CharacterId,
    pub(crate) epoch: i64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Save {
    pub(crate) fence: Fence,
    /// Rises with each save of an epoch, from 1, so that a late copy cannot undo a newer one.
    pub(crate) revision: i64,
    /// `None` keeps what is there.
    pub(crate) saved: Option<Vec<u8>>,
    /// Gives the character up too.
    pub(crate) release: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Written {
    /// Now or before.
    Done,
    Fenced,
}
