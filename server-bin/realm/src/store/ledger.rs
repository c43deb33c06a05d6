//! Valuables. A transfer happens whole or not at all, and once however often it is sent.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;

use super::{CharacterId, Db, Fence, Request, Requests};
use crate::bus::message;

pub(super) fn requests(requests: &mut Requests) {
    requests.add::<Transfer>();
}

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
    fn net(&self) -> BTreeMap<(CharacterId, &str), i128> {
        let mut net = BTreeMap::new();
        for leg in &self.legs {
            *net.entry((leg.fence.character, leg.asset.as_str())).or_default() += i128::from(leg.amount);
        }
        net
    }

    pub(super) fn settled_before(&self, db: &mut Db) -> super::Result<Option<Settled>> {
        let OperationId { instance, entity, tick, seq } = self.id;
        let known = db.optional(
            "SELECT id, refusal FROM operations WHERE instance = $1 AND entity = $2 AND tick = $3 AND seq = $4",
            &[&instance, &entity, &tick, &seq],
        )?;
        let operation: i64 = match known {
            None => return Ok(None),
            Some((_, Some(refusal))) => return Ok(Some(Settled::Refused(refusal))),
            Some((operation, None)) => operation,
        };
        let rows = db.all(
            "SELECT character, asset, balance FROM audit WHERE operation = $1 ORDER BY character, asset",
            &[&operation],
        )?;
        let balances =
            rows.into_iter().map(|(character, asset, balance)| Balance { character, asset, balance });
        Ok(Some(Settled::Committed(balances.collect())))
    }
}

message!("store.transfer": Transfer => super::Result<Settled>);

impl Request for Transfer {
    type Outcome = Settled;

    fn run(&self, db: &mut Db) -> super::Result<Settled> {
        // Before the fence: an operation that happened must say so, also to an owner who has since lost the character.
        if let Some(settled) = self.settled_before(db)? {
            return Ok(settled);
        }
        for (character, epoch) in
            BTreeSet::from_iter(self.legs.iter().map(|leg| (leg.fence.character, leg.fence.epoch)))
        {
            let owned = "SELECT 1 FROM characters WHERE id = $1 AND epoch = $2 AND owner IS NOT NULL";
            if db.optional::<i64>(owned, &[&character, &epoch])?.is_none() {
                return Ok(Settled::Fenced);
            }
        }
        let mut changes = Vec::new();
        for ((character, asset), amount) in self.net() {
            let balance = "SELECT balance FROM holdings WHERE character = $1 AND asset = $2";
            let before = db.optional(balance, &[&character, &asset])?.unwrap_or(0);
            changes.push(apply(asset, before, amount).map(|after| (character, asset, before, after)));
        }
        let changes: Result<Vec<_>, _> = changes.into_iter().collect();
        // A refusal is recorded too, or a late copy could succeed after its sender was told that it failed.
        let OperationId { instance, entity, tick, seq } = self.id;
        let operation: i64 = db.one(
            "INSERT INTO operations (instance, entity, tick, seq, reason, refusal, made_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id",
            &[&instance, &entity, &tick, &seq, &self.reason, &changes.as_ref().err(), &db.now.millis()],
        )?;
        let changes = match changes {
            Ok(changes) => changes,
            Err(refusal) => return Ok(Settled::Refused(refusal)),
        };
        let mut balances = Vec::new();
        for (character, asset, before, after) in changes {
            db.execute(
                "INSERT INTO holdings VALUES ($1, $2, $3) ON CONFLICT (character, asset) DO UPDATE SET balance = $3",
                &[&character, &asset, &after],
            )?;
            db.execute(
                "INSERT INTO audit (operation, character, asset, amount, balance) VALUES ($1, $2, $3, $4, $5)",
                &[&operation, &character, &asset, &(after - before), &after],
            )?;
            balances.push(Balance { character, asset: asset.into(), balance: after });
        }
        Ok(Settled::Committed(balances))
    }

    fn character(&self) -> Option<CharacterId> {
        self.legs.first().map(|leg| leg.fence.character)
    }
}

/// The new balance, or why there can be none.
fn apply(asset: &str, balance: i64, amount: i128) -> Result<i64, String> {
    match i128::from(balance) + amount {
        ..0 => Err(format!("not enough {asset}")),
        sum => i64::try_from(sum).map_err(|_| format!("too much {asset}")),
    }
}
