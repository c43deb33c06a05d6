//! Checks a run's database, and sums up what happened in it.

use std::collections::BTreeMap;

use throng_faults::books::{COMMITTED, LEDGER, SERVICES, SOURCES_AND_SINKS, STOCK_SOURCES_AND_SINKS};
use throng_faults::rig::Snapshot;

use super::fixture::Fixture;

/// The kinds that a report lists also if none happened.
const KINDS: [&str; 7] = ["trade", "mail", "auction", "guild_bank", "craft", "bank", "arena"];

#[derive(Default)]
pub(super) struct Summary {
    pub(super) committed: BTreeMap<String, i64>,
    /// By currency and reason.
    pub(super) made: BTreeMap<String, BTreeMap<String, i64>>,
}

impl Summary {
    pub(super) fn of(db: &Snapshot) -> Result<Self, String> {
        let mut summary = Self { committed: KINDS.map(|kind| (kind.into(), 0)).into(), ..Self::default() };
        summary.committed.extend(db.all::<(String, i64)>(COMMITTED, &[])?);
        for (reason, asset, made) in db.all(SOURCES_AND_SINKS, &[])? {
            summary.made.entry(asset).or_default().insert(reason, made);
        }
        Ok(summary)
    }

    pub(super) fn add(&mut self, other: Self) {
        other
            .committed
            .into_iter()
            .for_each(|(kind, count)| *self.committed.entry(kind).or_default() += count);
        for (asset, reasons) in other.made {
            let sums = self.made.entry(asset).or_default();
            reasons.into_iter().for_each(|(reason, made)| {
                _ = sums.entry(reason).and_modify(|sum| *sum = sum.saturating_add(made)).or_insert(made)
            });
        }
    }
}

pub(super) fn check(fixture: &Fixture, db: &Snapshot) -> Result<(), String> {
    for (flaw, sql) in LEDGER.iter().chain(SERVICES.iter().filter(|_| fixture.has_economy)) {
        if let Some(row) = db.all::<Vec<String>>(sql, &[])?.first() {
            return Err(format!("{flaw}: {}", row.join(", ")));
        }
    }
    let is_named =
        |reason: &str| !fixture.is_stock || STOCK_SOURCES_AND_SINKS.iter().any(|it| reason.starts_with(it));
    match db.all::<(String, String, i64)>(SOURCES_AND_SINKS, &[])?.into_iter().find(|it| !is_named(&it.0)) {
        Some((reason, asset, made)) => {
            Err(format!("`{reason}` is no source or sink, and has made {made} {asset}"))
        }
        None => Ok(()),
    }
}
