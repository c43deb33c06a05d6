//! The addresses from which an account's owner has logged in, where others' guesses do not hold it back.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use throng_runtime::message;

use super::{Account, AccountId, AccountKey, find};
use crate::limits::FAMILIAR_ADDRESSES;
use crate::{Db, Request, Result};

pub(super) fn text(origin: Option<IpAddr>) -> String {
    origin.map_or("loopback".into(), |origin| origin.to_string())
}

/// By the key of an account's name. Answers its password's hash, and whether the address is familiar to it.
#[derive(Clone, Serialize, Deserialize)]
pub struct FindPassword(pub String, pub Option<IpAddr>);
message!("store.find_password": FindPassword => Result<Option<(String, bool)>>);

impl Request for FindPassword {
    type Outcome = Option<(String, bool)>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        db.optional(
            "SELECT password, EXISTS (SELECT 1 FROM login_addresses WHERE account = id AND address = $2)
             FROM accounts WHERE name_key = $1 AND password IS NOT NULL",
            &[&self.0, &text(self.1)],
        )
    }
}

/// By the key of an account's name, whose password was given at this address.
#[derive(Clone, Serialize, Deserialize)]
pub struct RememberAddress(pub String, pub Option<IpAddr>);
message!("store.remember_address": RememberAddress => Result<Option<Account>>);

impl Request for RememberAddress {
    type Outcome = Option<Account>;

    fn run(&self, db: &mut Db) -> Result<Option<Account>> {
        let found = find(db, &AccountKey::Name(self.0.clone()))?;
        if let Some(Account { id: AccountId(account), .. }) = &found {
            db.execute(
                "INSERT INTO login_addresses VALUES ($1, $2, $3)
                 ON CONFLICT (account, address) DO UPDATE SET seen_at = $3",
                &[account, &text(self.1), &db.now.millis()],
            )?;
            db.execute(
                "DELETE FROM login_addresses WHERE account = $1 AND address NOT IN
                    (SELECT address FROM login_addresses WHERE account = $1 ORDER BY seen_at DESC LIMIT $2)",
                &[account, &FAMILIAR_ADDRESSES],
            )?;
        }
        Ok(found)
    }
}
