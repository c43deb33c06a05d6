//! Valuables. A transfer happens whole or not at all, and once however often it is sent.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;

use super::{CharacterId, Fence};

/// It starts with the instance, since entity ids repeat across instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct OperationId {
    pub(crate) instance: InstanceId,
    pub(crate) entity: u64,
    pub(crate) tick: u64,
    pub(crate) seq: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Leg {
    pub(crate) fence: Fence,
    pub(crate) asset: String,
    pub(crate) amount: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Transfer {
    pub(crate) id: OperationId,
    pub(crate) reason: String,
    pub(crate) legs: Vec<Leg>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Balance {
    pub(crate) character: CharacterId,
    pub(crate) asset: String,
    pub(crate) balance: i64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Settled {
    /// The balances that it left, by character and asset.
    Committed(Vec<Balance>),
    /// It changed nothing and never will.
    Refused(String),
    Fenced,
}

impl Transfer {
    /// The sum of the legs of each holding, so that their order cannot matter.
    pub(super) fn net(&self) -> BTreeMap<(CharacterId, &str), i128> {
        let mut net = BTreeMap::new();
        for leg in &self.legs {
            *net.entry((leg.fence.character, leg.asset.as_str())).or_default() += i128::from(leg.amount);
        }
        net
    }
}

/// The new balance, or why there can be none.
pub(super) fn apply(asset: &str, balance: i64, amount: i128) -> Result<i64, String> {
    match i128::from(balance) + amount {
        ..0 => Err(format!("not enough {asset}")),
        sum => i64::try_from(sum).map_err(|_| format!("too much {asset}")),
    }
}
