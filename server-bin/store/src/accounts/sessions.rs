//! The sessions that logins by a password or through the identity provider begin.

use std::net::IpAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_runtime::message;

use super::{Account, AccountId, AccountKey, Proof, addresses, find, passwords};
use crate::limits::SESSIONS;
use crate::{Db, Request, Result};

#[derive(Clone, Serialize, Deserialize)]
pub struct NewSession {
    pub token_hash: [u8; 32],
    pub lasts: Duration,
    /// The origin of its login, if that is known.
    pub origin: Option<Option<IpAddr>>,
}

impl NewSession {
    pub(super) fn begin(&self, db: &mut Db, account: AccountId) -> Result<()> {
        let Self { token_hash, lasts, origin } = self;
        let address = origin.map(addresses::text).unwrap_or_default();
        db.execute(
            "INSERT INTO sessions VALUES ($1, $2, $3, $4, $5) ON CONFLICT (token_hash) DO NOTHING",
            &[token_hash, &account, &(db.now + *lasts).millis(), &db.now.millis(), &address],
        )?;
        let older = "DELETE FROM sessions WHERE account = $2 AND token_hash <> $1 AND token_hash NOT IN
            (SELECT token_hash FROM sessions WHERE account = $2 AND token_hash <> $1
             ORDER BY expires_at DESC LIMIT $3)";
        db.execute(older, &[token_hash, &account, &(SESSIONS - 1)]).map(drop)
    }
}

/// Answers `false` if the account has been erased, or has another password than the login knew.
#[derive(Clone, Serialize, Deserialize)]
pub struct BeginSession {
    pub account: AccountId,
    pub password_hash: Option<String>,
    pub session: NewSession,
}
message!("store.begin_session": BeginSession => Result<bool>);

impl Request for BeginSession {
    type Outcome = bool;

    fn run(&self, db: &mut Db) -> Result<bool> {
        let password = "SELECT password FROM accounts WHERE id = $1 AND erased_at IS NULL";
        if db.optional::<Option<String>>(password, &[&self.account])?.as_ref() != Some(&self.password_hash) {
            return Ok(false);
        }
        self.session.begin(db, self.account).map(|()| true)
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionRow {
    /// The first eight bytes of its token's hash, in hex.
    pub id: String,
    pub address: String,
    pub age: Option<Duration>,
    pub left: Duration,
}

/// Ends the sessions with these ids. Answers how the account logs in, and its other sessions, the newest first.
#[derive(Clone, Serialize, Deserialize)]
pub struct ListSessions {
    pub account: AccountId,
    pub ending: Vec<String>,
}
message!("store.list_sessions": ListSessions => Result<Option<(Proof, Vec<SessionRow>)>>);

impl Request for ListSessions {
    type Outcome = Option<(Proof, Vec<SessionRow>)>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let (now, mut sessions) = (db.now.millis(), Vec::new());
        let rows: Vec<(Vec<u8>, String, i64, i64)> = db.all(
            "SELECT token_hash, address, began_at, expires_at FROM sessions WHERE account = $1 AND expires_at > $2
             ORDER BY began_at DESC, token_hash",
            &[&self.account, &now],
        )?;
        let span = |ms: i64| Duration::from_millis(ms.max(0) as u64);
        for (hash, address, began_at, expires_at) in rows {
            let id: String = hash.iter().take(8).map(|byte| format!("{byte:02x}")).collect();
            if self.ending.contains(&id) {
                db.execute("UPDATE sessions SET expires_at = 0 WHERE token_hash = $1", &[&hash])?;
            } else {
                let age = (began_at > 0).then(|| span(now - began_at));
                sessions.push(SessionRow { id, address, age, left: span(expires_at - now) });
            }
        }
        Ok(passwords::proof(db, self.account)?.map(|proof| (proof, sessions)))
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
