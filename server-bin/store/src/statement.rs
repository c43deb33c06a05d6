//! A character's holdings and history, for the console.

use serde::{Deserialize, Serialize};
use throng_runtime::{CharacterId, message};

use super::{Db, Request, Result};
use crate::limits::STATEMENT_LINES;

/// What a character holds, and its newest lines of the audit trail.
#[derive(Clone, Serialize, Deserialize)]
pub struct ReadStatement(pub CharacterId);
message!("store.read_statement": ReadStatement => Result<Statement>);

#[derive(Serialize, Deserialize)]
pub struct Statement {
    pub holdings: Vec<(String, i64)>,
    /// Time, reason, asset, amount and balance; the newest first.
    pub lines: Vec<(i64, String, String, i64, i64)>,
}

impl Request for ReadStatement {
    type Outcome = Statement;

    fn run(&self, db: &mut Db) -> Result<Statement> {
        let holdings =
            db.all("SELECT asset, balance FROM holdings WHERE character = $1 AND balance > 0", &[&self.0])?;
        let lines = db.all(
            "SELECT made_at, reason, asset, amount, balance FROM audit JOIN operations ON id = operation
             WHERE character = $1 ORDER BY operation DESC, asset LIMIT $2",
            &[&self.0, &STATEMENT_LINES],
        )?;
        Ok(Statement { holdings, lines })
    }
}
