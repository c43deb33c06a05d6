//! The audit trail of operators' orders.

use serde::{Deserialize, Serialize};
use throng_runtime::{AccountId, message};

use crate::accounts::Whom;
use crate::limits::AUDIT_SCAN;
use crate::person::replace_name;
use crate::{Db, Request, Result};

const NOBODY: &str = "(nobody)";

/// The console keeps these in files while the store is down, so its fields are a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditEntry {
    pub nonce: i64,
    /// By the node's clock, for one that is written late. Any other has the database's time.
    pub time: Option<i64>,
    pub operator: String,
    pub address: String,
    pub command: String,
    pub whom: Option<Whom>,
    pub details: String,
    pub outcome: String,
    pub message: String,
}

impl AuditEntry {
    /// The outcome of an order that is under way, or whose node died.
    pub const BEGUN: &str = "begun";
}

/// Adds an entry, or gives one that has begun its outcome. One that has an outcome does not change.
#[derive(Clone, Serialize, Deserialize)]
pub struct RecordOrder(pub AuditEntry);
message!("store.record_order": RecordOrder => Result<()>);

impl Request for RecordOrder {
    type Outcome = ();

    fn run(&self, db: &mut Db) -> Result<()> {
        let AuditEntry { nonce, time, operator, address, command, whom, details, outcome, message } = &self.0;
        let account = whom.as_ref().map_or(Ok(None), |whom| whom.find(db))?;
        let known: Option<Option<AccountId>> =
            db.optional("SELECT account FROM operator_audit WHERE nonce = $1", &[nonce])?;
        // A name that nobody has may be an erased one, which no erasure would find here.
        let was_erased_meanwhile = matches!(known, Some(Some(_)));
        let is_stray =
            account.is_none() && (was_erased_meanwhile || !["begun", "done"].contains(&&**outcome));
        let [details, message] = [details, message].map(|text| match whom {
            Some(Whom::Character(name) | Whom::Login(name)) if is_stray => replace_name(text, name, NOBODY),
            _ => text.clone(),
        });
        let written = match known {
            Some(_) => db.execute(
                "UPDATE operator_audit SET outcome = $2, message = $3, details = CASE WHEN account IS NULL THEN $4 ELSE details END
                 WHERE nonce = $1 AND outcome = $5",
                &[nonce, outcome, &message, &details, &AuditEntry::BEGUN],
            ),
            None => db.execute(
                "INSERT INTO operator_audit (nonce, made_at, operator, address, command, account, details, outcome, message)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
                &[nonce, &time.unwrap_or(db.now.millis()), operator, address, command, &account, &details, outcome, &message],
            ),
        };
        written.map(drop)
    }
}

/// An empty text matches all.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct AuditFilter {
    pub operator: String,
    pub command: String,
    pub outcome: String,
    pub account: Option<AccountId>,
    pub within_ms: Option<i64>,
}

/// Id, time, operator, address, command, account, details, outcome and message.
pub type AuditLine = (i64, i64, String, String, String, Option<i64>, String, String, String);

/// Searches one stretch of the entries before an id, so that a rare filter holds up no save. Answers the newest
/// that match, and the `before` of the next stretch if there is one.
#[derive(Clone, Serialize, Deserialize)]
pub struct ReadAudit {
    pub filter: AuditFilter,
    pub before: i64,
    pub limit: u32,
}
message!("store.read_audit": ReadAudit => Result<(Vec<AuditLine>, Option<i64>)>);

impl Request for ReadAudit {
    type Outcome = (Vec<AuditLine>, Option<i64>);

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let AuditFilter { operator, command, outcome, account, within_ms } = &self.filter;
        let newest: Option<i64> =
            db.one("SELECT max(id) FROM operator_audit WHERE id < $1", &[&self.before])?;
        let Some(newest) = newest else { return Ok((Vec::new(), None)) };
        let (oldest, since) = (newest - AUDIT_SCAN + 1, within_ms.map_or(0, |ms| db.now.millis() - ms));
        let lines = db.all(
            "SELECT id, made_at, operator, address, command, account, details, outcome, message FROM operator_audit
             WHERE id BETWEEN $1 AND $2 AND made_at >= $3 AND $4 IN ('', operator) AND $5 IN ('', command)
               AND $6 IN ('', outcome) AND $7 IN (0, account)
             ORDER BY id DESC LIMIT $8",
            &[&oldest, &newest, &since, operator, command, outcome, &account.map_or(0, |it| it.0), &self.limit],
        )?;
        Ok((lines, Some(oldest).filter(|&oldest| oldest > 1)))
    }
}
