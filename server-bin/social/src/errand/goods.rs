//! Gold and items, as commands and events list them.

use serde::{Deserialize, Serialize};
use throng_realm_core::store::{self, Db, Owner};

use super::{Verdict, is_name};
use crate::denial;
use crate::limits::GOODS_LINES;

pub(crate) const GOLD: &str = "gold";
/// Before an item's name, in the ledger.
pub(crate) const ITEM: &str = "item.";

/// Assets, and what to add to each.
pub(crate) type Changes = Vec<(String, i64)>;

throng_schema::record! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Good { pub asset: String, pub amount: i64 }
}

impl Good {
    pub(crate) fn gold(amount: i64) -> Self {
        Self { asset: GOLD.into(), amount }
    }

    pub(crate) fn held_by(db: &mut Db, owner: Owner) -> store::Result<Vec<Self>> {
        Ok(db.holdings(owner)?.into_iter().map(|(asset, amount)| Self { asset, amount }).collect())
    }
}

pub(crate) fn check_goods(goods: &[Good]) -> Verdict {
    let is_sound = |(index, it): (usize, &Good)| {
        it.amount > 0 && is_name(&it.asset) && goods[..index].iter().all(|earlier| earlier.asset != it.asset)
    };
    let is_sound = (1..=GOODS_LINES).contains(&goods.len()) && goods.iter().enumerate().all(is_sound);
    if is_sound { Ok(()) } else { Err(denial::BAD_GOODS) }
}

/// An avatar's side of taking these.
pub(crate) fn gains(goods: &[Good]) -> Verdict<Changes> {
    check_goods(goods).map(|()| goods.iter().map(|it| (it.asset.clone(), it.amount)).collect())
}

/// Its side of parting with these.
pub(crate) fn losses(goods: &[Good]) -> Verdict<Changes> {
    if goods.iter().any(|it| it.asset != GOLD && !it.asset.starts_with(ITEM)) {
        return Err(denial::NOT_TRADABLE);
    }
    Ok(gains(goods)?.into_iter().map(|(asset, amount)| (asset, -amount)).collect())
}

/// Of gold that is not negative, rounded up.
pub(crate) fn percent(gold: i64, percent: u32) -> i64 {
    (gold as u128 * u128::from(percent)).div_ceil(100) as i64
}
