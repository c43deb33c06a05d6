//! Currencies other than gold, and leaderboards, whose scores the ledger holds in the same way.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Content, Definition, Key, limits::NAME_BYTES};

use crate::base::{checks, limits::WALLET};

/// Before a currency's `NAME`, in the ledger.
pub(crate) const CURRENCY: &str = "currency.";

/// Money other than gold. It cannot pass between players.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CurrencyDef {
    /// What players call it. Without one, its `NAME`.
    name: Option<String>,
    /// What players read about it.
    #[expect(dead_code, reason = "for clients")]
    description: Option<String>,
    /// A word by which clients choose its picture.
    #[expect(dead_code, reason = "for clients")]
    icon: Option<String>,
    /// The most that a character can hold.
    cap: Option<u32>,
}

impl CurrencyDef {
    /// The most that a character can hold.
    pub fn cap(&self) -> i64 {
        self.cap.map_or(i64::MAX, i64::from)
    }
}

impl Definition for CurrencyDef {
    const KIND: &'static str = "currency";
    const PUBLIC: &'static [&'static str] = &["name", "description", "icon", "cap"];

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        checks::few_of_its_kind::<Self>(check, WALLET);
    }
}

/// How much of each currency.
pub(crate) type Sums = BTreeMap<Key<CurrencyDef>, u32>;

pub(crate) fn check_sums(check: &mut Check<'_>, field: &str, sums: &Sums) {
    sums.keys().for_each(|&currency| check.refers(field, currency));
}

pub(crate) fn asset(content: &Content, currency: Key<CurrencyDef>) -> String {
    format!("{CURRENCY}{}", content.name(currency).unwrap_or_default())
}

pub(crate) fn currency_of<'a>(content: &'a Content, asset: &str) -> Option<&'a CurrencyDef> {
    content.get(Key::new(asset.strip_prefix(CURRENCY)?))
}

/// A ranking of characters by the asset `score.NAME`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LeaderboardDef {
    /// What players call it. Without one, its `NAME`.
    name: Option<String>,
}

impl Definition for LeaderboardDef {
    const KIND: &'static str = "leaderboard";
    const PUBLIC: &'static [&'static str] = &["name"];

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
    }
}
