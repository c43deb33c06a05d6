//! Checks the database against itself, and against what the bots were shown.

use std::collections::BTreeMap;

use throng_bots::Report;
use throng_faults::books::{LEDGER, SERVICES, SOURCES_AND_SINKS, STOCK_SOURCES_AND_SINKS, read_sqlite};

use super::harness::Cluster;
use crate::process::Folder;

/// A realm's database.
pub(super) trait Books {
    fn sql(&self, sql: &str) -> Vec<Vec<String>>;

    fn number(&self, sql: &str) -> i64 {
        self.sql(sql)[0][0].parse().unwrap()
    }
}

impl Books for Cluster {
    fn sql(&self, sql: &str) -> Vec<Vec<String>> {
        Self::sql(self, sql)
    }
}

/// That of a realm of one process, which runs in this folder.
impl Books for Folder {
    fn sql(&self, sql: &str) -> Vec<Vec<String>> {
        read_sqlite(&self.path("throng-data/realm.db"), sql).unwrap()
    }
}

/// What the audit trail says of one character.
#[derive(Default)]
struct History {
    /// Its gold after each change.
    balances: Vec<i64>,
    traded_gold: i64,
}

#[track_caller]
pub(super) fn assert_the_books_balance(cluster: &impl Books) {
    for (flaw, query) in LEDGER.iter().chain(&SERVICES) {
        assert_eq!(cluster.sql(query), Vec::<Vec<String>>::new(), "{flaw}");
    }
    for row in cluster.sql(SOURCES_AND_SINKS) {
        assert!(
            STOCK_SOURCES_AND_SINKS.iter().any(|it| row[0].starts_with(it)),
            "{row:?} is no source or sink"
        );
    }
}

#[track_caller]
pub(super) fn assert_nothing_is_lost_or_doubled(cluster: &impl Books, report: &Report) {
    assert_the_books_balance(cluster);
    let doubled =
        "SELECT character, asset FROM operations JOIN audit ON operation = id WHERE reason LIKE 'grant%'
                   GROUP BY 1, 2 HAVING count(*) != 1";
    assert_eq!(cluster.sql(doubled), Vec::<Vec<String>>::new(), "grants happened twice");
    let bots = report.bots.len() as i64;
    assert_eq!(cluster.number("SELECT sum(balance) FROM holdings WHERE asset = 'item.fang'"), 2 * bots);
    let trades_of = |asset| {
        cluster.number(&format!(
            "SELECT count(*) FROM operations JOIN audit ON operation = id WHERE reason = 'trade' AND asset = '{asset}'"
        ))
    };
    assert!(trades_of("item.fang") > 0 && trades_of("gold") > 0);

    let mut histories = BTreeMap::<String, History>::new();
    let rows = "SELECT name, reason, amount, balance FROM audit JOIN operations ON operation = operations.id
                JOIN characters ON character = characters.id WHERE asset = 'gold' ORDER BY operation";
    for row in cluster.sql(rows) {
        let history = histories.entry(row[0].clone()).or_default();
        history.balances.push(row[3].parse().unwrap());
        history.traded_gold += if row[1] == "trade" { row[2].parse().unwrap() } else { 0 };
    }
    let trades =
        "SELECT name, count(DISTINCT operation) FROM audit JOIN operations ON operation = operations.id
                  JOIN characters ON character = characters.id WHERE reason = 'trade' GROUP BY 1";
    let trades: BTreeMap<_, u32> =
        cluster.sql(trades).into_iter().map(|it| (it[0].clone(), it[1].parse().unwrap())).collect();
    for bot in &report.bots {
        let History { balances, traded_gold } = &histories[&bot.name];
        let recorded = trades.get(&bot.name).copied().unwrap_or(0);
        let shown = bot.lost.iter().chain(&bot.left).map(|standing| standing.gold);
        assert!(
            shown.into_iter().all(|gold| balances.contains(&gold)),
            "{bot:?} was shown gold not in {balances:?}"
        );
        // A trade that commits as a connection is lost is not confirmed, and that is the only such case.
        let unconfirmed = recorded.checked_sub(bot.dealings.trades);
        assert!(unconfirmed.is_some_and(|it| it as usize <= bot.lost.len()), "{bot:?} has {recorded} trades");
        assert!(
            unconfirmed > Some(0) || bot.dealings.traded_gold == *traded_gold,
            "{bot:?} traded {traded_gold}"
        );
    }
}
