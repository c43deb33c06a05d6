//! Valuables. An operation happens whole or not at all, and once however often it is sent.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;
use throng_runtime::CharacterId;

use super::{Db, Result, unique_id};

/// Names an operation of a map instance for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperationId {
    /// It comes first, since entity ids repeat across instances.
    pub instance: InstanceId,
    /// The entity that asked for it, or any number that is drawn for it.
    pub entity: u64,
    /// The tick that asked for it, or another such number.
    pub tick: u64,
    /// Tells apart those of one tick.
    pub seq: u32,
}

/// Whoever has holdings in the ledger.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Owner {
    /// A character, in play or not.
    Character(CharacterId),
    /// Anything else, by a name such as `guild:7` or `auction:913`. It needs no making.
    Named(String),
}

impl From<CharacterId> for Owner {
    fn from(character: CharacterId) -> Self {
        Self::Character(character)
    }
}

impl From<&str> for Owner {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

/// One holding, before and after an operation.
pub(super) struct Change {
    pub(super) owner: Owner,
    pub(super) asset: String,
    pub(super) before: i64,
    pub(super) after: i64,
}

/// An operation's row, or why it was refused.
pub(super) type Recorded = std::result::Result<i64, String>;

impl Db<'_> {
    /// Each asset that an owner has, with its balance.
    pub fn holdings(&mut self, owner: impl Into<Owner>) -> Result<Vec<(String, i64)>> {
        let mut balances = self.balances(&owner.into())?;
        balances.retain(|(_, balance)| *balance > 0);
        Ok(balances)
    }

    /// Also a character's counts that are zero again.
    pub(super) fn balances(&mut self, owner: &Owner) -> Result<Vec<(String, i64)>> {
        match owner {
            Owner::Character(id) => {
                self.all("SELECT asset, balance FROM holdings WHERE character = $1 ORDER BY asset", &[id])
            }
            Owner::Named(name) => {
                self.all("SELECT asset, balance FROM owner_holdings WHERE owner = $1 ORDER BY asset", &[name])
            }
        }
    }

    /// How much of an asset an owner has.
    pub fn balance(&mut self, owner: impl Into<Owner>, asset: &str) -> Result<i64> {
        let balance = match owner.into() {
            Owner::Character(id) => self
                .optional("SELECT balance FROM holdings WHERE character = $1 AND asset = $2", &[&id, &asset]),
            Owner::Named(name) => self.optional(
                "SELECT balance FROM owner_holdings WHERE owner = $1 AND asset = $2",
                &[&name, &asset],
            ),
        };
        Ok(balance?.unwrap_or(0))
    }

    pub(super) fn recorded(
        &mut self,
        OperationId { instance, entity, tick, seq }: OperationId,
    ) -> Result<Option<Recorded>> {
        let known: Option<(i64, Option<String>)> = self.optional(
            "SELECT id, refusal FROM operations WHERE instance = $1 AND entity = $2 AND tick = $3 AND seq = $4",
            &[&instance, &entity, &tick, &seq],
        )?;
        Ok(known.map(|(row, refusal)| refusal.map_or(Ok(row), Err)))
    }

    /// What these legs would do, or why they cannot. Those of one holding are summed, so their order cannot matter.
    pub(super) fn plan<'a>(
        &mut self,
        legs: impl Iterator<Item = (Owner, &'a str, i128)>,
    ) -> Result<std::result::Result<Vec<Change>, String>> {
        let (mut net, mut items) = (BTreeMap::<_, i128>::new(), BTreeMap::<_, i128>::new());
        for (owner, asset, amount) in legs {
            *net.entry((owner, asset)).or_default() += amount;
            unique_id(asset).into_iter().for_each(|item| *items.entry(item).or_default() += amount);
        }
        // With no balance below zero, this leaves each item with one owner at most.
        for (item, made) in items {
            if made > 1 || made == 1 && !self.may_appear(item)? {
                return Ok(Err(format!("the item #{item} is unique, and must come from its owner")));
            }
        }
        let mut changes = Vec::new();
        for ((owner, asset), amount) in net {
            let before = self.balance(owner.clone(), asset)?;
            match i64::try_from(i128::from(before) + amount) {
                Ok(after @ 0..) => changes.push(Change { owner, asset: asset.into(), before, after }),
                _ if amount < 0 => return Ok(Err(format!("not enough {asset}"))),
                _ => return Ok(Err(format!("too much {asset}"))),
            }
        }
        Ok(Ok(changes))
    }

    /// A refusal is recorded too, or a late copy could succeed after its sender was told that it failed.
    pub(super) fn record(
        &mut self,
        OperationId { instance, entity, tick, seq }: OperationId,
        key: Option<&str>,
        reason: &str,
        refusal: Option<&String>,
    ) -> Result<i64> {
        self.one(
            "INSERT INTO operations (instance, entity, tick, seq, key, reason, refusal, made_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id",
            &[&instance, &entity, &tick, &seq, &key, &reason, &refusal, &self.now.millis()],
        )
    }

    pub(super) fn write(
        &mut self,
        operation: i64,
        Change { owner, asset, before, after }: &Change,
    ) -> Result<()> {
        let (item, amount) = (unique_id(asset), after - before);
        if let Some(item) = item {
            let (character, name) = match owner {
                Owner::Character(id) => (id.0, ""),
                Owner::Named(name) => (0, &**name),
            };
            let moved = "INSERT INTO item_moves VALUES ($1, $2, $3, $4, $5, $6)";
            self.execute(moved, &[&item, &operation, &character, &name, asset, &amount])?;
        }
        // Items and letters come and go without end, and would leave a row each.
        let is_gone = *after == 0 && (item.is_some() || matches!(owner, Owner::Named(_)));
        let (owner, set, delete, audit): (&dyn super::Parameter, _, _, _) = match owner {
            Owner::Character(id) => (
                id,
                "INSERT INTO holdings VALUES ($1, $2, $3) ON CONFLICT (character, asset) DO UPDATE SET balance = $3",
                "DELETE FROM holdings WHERE character = $1 AND asset = $2",
                "INSERT INTO audit (operation, character, asset, amount, balance) VALUES ($1, $2, $3, $4, $5)",
            ),
            Owner::Named(name) => (
                name,
                "INSERT INTO owner_holdings VALUES ($1, $2, $3) ON CONFLICT (owner, asset) DO UPDATE SET balance = $3",
                "DELETE FROM owner_holdings WHERE owner = $1 AND asset = $2",
                "INSERT INTO owner_audit (operation, owner, asset, amount, balance) VALUES ($1, $2, $3, $4, $5)",
            ),
        };
        if is_gone {
            self.execute(delete, &[owner, asset])
        } else {
            self.execute(set, &[owner, asset, after])
        }?;
        self.execute(audit, &[&operation, owner, asset, &amount, after]).map(drop)
    }
}
