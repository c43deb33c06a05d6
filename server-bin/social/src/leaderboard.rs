//! Leaderboards: the ledger's assets `score.NAME`, in order.

use serde::{Deserialize, Serialize};
use throng_realm_core::store::{self, Db, Tables};
use throng_realm_core::{CharacterId, Context, Module, ServiceRegistry, Session, tell};

use crate::errand::{Query, is_name, register_query};
use crate::limits::{BOARD_ROWS, RANKED};
use crate::relay::words;

words! {
    "leaderboard_open": Open { board: String }
    "leaderboard": Leaderboard { board: String, rows: Vec<Place>, rank: u32, score: i64 }
}

throng_schema::record! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Place { pub name: String, pub score: i64 }
}

pub(crate) fn register(registry: &mut ServiceRegistry) {
    // Only scores, so that no other write to the ledger pays for it. A query must repeat the condition to use it.
    let index = "CREATE INDEX holdings_by_score ON holdings (asset, balance DESC, character)
                 WHERE asset > 'score.' AND asset < 'score/'";
    let tables = register_query::<Open>(registry, Tables::new("leaderboard").migration(index));
    registry.tables(tables);
    registry.event::<Leaderboard>();
}

pub(crate) fn asset(board: &str) -> String {
    format!("score.{board}")
}

/// The names and scores of the best so many.
pub(crate) const BEST: &str = "SELECT name, balance FROM holdings JOIN characters ON id = character
     WHERE asset = $1 AND asset > 'score.' AND asset < 'score/' AND balance > 0 AND deleted_at IS NULL
     ORDER BY balance DESC, character LIMIT $2";

impl Query for Open {
    type Found = Leaderboard;

    fn find(&self, db: &mut Db, me: CharacterId) -> store::Result<Leaderboard> {
        let board = if is_name(&self.board) { self.board.clone() } else { String::new() };
        let asset = asset(&board);
        let rows =
            db.all(BEST, &[&asset, &BOARD_ROWS])?.into_iter().map(|(name, score)| Place { name, score });
        let score = db.balance(me, &asset)?;
        let better: i64 = db.one(
            "SELECT count(*) FROM (SELECT 1 FROM holdings JOIN characters ON id = character
                                   WHERE asset = $1 AND asset > 'score.' AND asset < 'score/' AND balance > $2
                                     AND deleted_at IS NULL LIMIT $3) AS better",
            &[&asset, &if score > 0 { score } else { i64::MAX }, &RANKED],
        )?;
        let rank = if score > 0 && better < RANKED { better as u32 + 1 } else { 0 };
        Ok(Leaderboard { board, rows: rows.collect(), rank, score })
    }

    fn show<M: Module>(found: Leaderboard, cx: &mut Context<M>, session: Session) {
        tell(cx, session, &found);
    }
}
