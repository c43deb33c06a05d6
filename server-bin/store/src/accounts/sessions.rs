//! The sessions that logins by a password or through the identity provider begin.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_runtime::message;

use super::{Account, AccountId, AccountKey, find};
use crate::limits::SESSIONS;
use crate::{Db, Request, Result};

#[derive(Clone, Serialize, Deserialize)]
pub struct BeginSession {
    pub account: AccountId,
    pub token_hash: [u8; 32],
    pub lasts: Duration,
}
message!("store.begin_session": BeginSession => Result<()>);

impl Request for BeginSession {
    type Outcome = ();

    fn run(&self, db: &mut Db) -> Result<()> {
        let Self { account: AccountId(account), token_hash, lasts } = self;
        db.execute(
            "INSERT INTO sessions VALUES ($1, $2, $3) ON CONFLICT (token_hash) DO NOTHING",
            &[token_hash, account, &(db.now + *lasts).millis()],
        )?;
        let older = "DELETE FROM sessions WHERE account = $2 AND token_hash <> $1 AND token_hash NOT IN
            (SELECT token_hash FROM sessions WHERE account = $2 AND token_hash <> $1
             ORDER BY expires_at DESC LIMIT $3)";
        db.execute(older, &[token_hash, account, &(SESSIONS - 1)]).map(drop)
    }
}

/// By its token's hash. `None` if it is over, unless its account is banned, which its player is to be told.
#[derive(Clone, Serialize, Deserialize)]
pub struct FindSession(pub [u8; 32]);
message!("store.find_session": FindSession => Result<Option<Account>>);

impl Request for FindSession {
    type Outcome = Option<Account>;

    fn run(&self, db: &mut Db) -> Result<Option<Account>> {
        let session = "SELECT account, expires_at FROM sessions WHERE token_hash = $1";
        let Some((account, expiry)) = db.optional::<(i64, i64)>(session, &[&self.0])? else {
            return Ok(None);
        };
        let account = find(db, &AccountKey::Id(AccountId(account)))?;
        Ok(account.filter(|account| db.now.millis() < expiry || account.ban.is_some()))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct EndSessions(pub AccountId);
message!("store.end_sessions": EndSessions => Result<()>);

impl Request for EndSessions {
    type Outcome = ();

    fn run(&self, db: &mut Db) -> Result<()> {
        db.execute("UPDATE sessions SET expires_at = 0 WHERE account = $1", &[&self.0.0]).map(drop)
    }
}
