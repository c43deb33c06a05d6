//! The ledger operations of services, between any owners.

use std::collections::BTreeSet;

use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;

use super::items::too_much_data;
use super::ledger::Change;
use super::{Db, Item, ItemId, OperationId, Owner, Result, StoreError};
use crate::limits::{ITEM_BYTES, LEDGER_NAME_BYTES};

/// No map instance has this id. Its row is made with the first operation, since a realm is moved only into empty tables.
const SERVICES: InstanceId = InstanceId(0);

/// Changes of holdings that happen all together or not at all, and once for their key. [`Db::apply`] makes them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operation {
    key: String,
    reason: String,
    legs: Vec<(Owner, String, i128)>,
    new_items: Vec<(Owner, Item)>,
}

/// What became of an [`Operation`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Applied {
    /// It has happened in this transaction, and made these items.
    Now(Vec<ItemId>),
    /// An operation with its key happened before, and made these items. Nothing has changed now.
    Before(Vec<ItemId>),
    /// It changed nothing, and its key never will.
    Refused(String),
}

impl Operation {
    /// One that changes nothing yet. `key` names it in the whole realm and for good, and `reason` is for the audit trail.
    pub fn new(key: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { key: key.into(), reason: reason.into(), legs: Vec::new(), new_items: Vec::new() }
    }

    /// Adds to a holding out of nothing, or with less than zero destroys some of it.
    #[must_use]
    pub fn add(mut self, owner: impl Into<Owner>, asset: impl ToString, amount: i64) -> Self {
        self.legs.push((owner.into(), asset.to_string(), amount.into()));
        self
    }

    /// Moves an amount of an asset, which may be an [`ItemId`].
    #[must_use]
    pub fn transfer(
        mut self,
        from: impl Into<Owner>,
        to: impl Into<Owner>,
        asset: impl ToString,
        amount: u64,
    ) -> Self {
        let (asset, amount) = (asset.to_string(), i128::from(amount));
        self.legs.extend([(from.into(), asset.clone(), -amount), (to.into(), asset, amount)]);
        self
    }

    /// Makes a unique item.
    #[must_use]
    pub fn create(mut self, owner: impl Into<Owner>, item: Item) -> Self {
        self.new_items.push((owner.into(), item));
        self
    }

    fn id(&self) -> OperationId {
        let hash = digest(&SHA256, self.key.as_bytes());
        let (words, _) = hash.as_ref().as_chunks();
        let [entity, tick] = [words[0], words[1]].map(u64::from_le_bytes);
        OperationId { instance: SERVICES, entity, tick, seq: 0 }
    }

    fn owners(&self) -> BTreeSet<&Owner> {
        self.legs.iter().map(|leg| &leg.0).chain(self.new_items.iter().map(|new| &new.0)).collect()
    }

    fn check(&self) -> Result<()> {
        let owners = self
            .owners()
            .into_iter()
            .filter_map(|it| if let Owner::Named(name) = it { Some(name) } else { None });
        let things = self.legs.iter().map(|leg| &leg.1).chain(self.new_items.iter().map(|new| &new.1.kind));
        if !owners.chain(things).chain([&self.key]).all(|name| (1..=LEDGER_NAME_BYTES).contains(&name.len()))
        {
            return Err(StoreError(format!(
                "a key, an owner, an asset and a kind have 1 to {LEDGER_NAME_BYTES} bytes"
            )));
        }
        if self.new_items.iter().any(|new| new.1.data.len() > ITEM_BYTES) {
            return Err(StoreError(too_much_data()));
        }
        Ok(())
    }
}

impl Db<'_> {
    /// Runs `act` once for a key, however often this is called, and gives its verdict each time. A refusal undoes all
    /// that `act` did, and stands. `what` says what the key is for: with another, the key is refused.
    ///
    /// The key is one that an [`Operation`] could have, so those within `act` need others.
    pub fn once(
        &mut self,
        key: &str,
        what: &str,
        act: impl FnOnce(&mut Self) -> Result<std::result::Result<(), String>>,
    ) -> Result<std::result::Result<(), String>> {
        let receipt = Operation::new(key, what);
        receipt.check()?;
        let OperationId { instance, entity, tick, seq } = receipt.id();
        let known: Option<(String, Option<String>)> = self.optional(
            "SELECT reason, refusal FROM operations WHERE instance = $1 AND entity = $2 AND tick = $3 AND seq = $4",
            &[&instance, &entity, &tick, &seq],
        )?;
        match known {
            Some((reason, _)) if reason != what => {
                return Ok(Err("that key was used for something else".into()));
            }
            Some((_, refusal)) => return Ok(refusal.map_or(Ok(()), Err)),
            None => {}
        }
        self.execute("SAVEPOINT once", &[])?;
        let verdict = act(self)?;
        if verdict.is_err() {
            self.execute("ROLLBACK TO once", &[])?;
        }
        self.execute("RELEASE once", &[])?;
        self.record_for_service(&receipt, verdict.as_ref().err()).map(|_| verdict)
    }

    fn record_for_service(&mut self, operation: &Operation, refusal: Option<&String>) -> Result<i64> {
        self.execute(
            "INSERT INTO instances (id, map, opened_at, lease_until) VALUES ($1, '', 0, 0) ON CONFLICT (id) DO NOTHING",
            &[&SERVICES],
        )?;
        self.record(operation.id(), Some(&operation.key), &operation.reason, refusal)
    }

    /// Makes an operation part of this transaction. Write the rows that belong with it only if it is
    /// [`Applied::Now`]. The avatar of a character in play is told its new balances, but is not asked: this may
    /// overfill its bags.
    pub fn apply(&mut self, operation: &Operation) -> Result<Applied> {
        operation.check()?;
        match self.recorded(operation.id())? {
            Some(Ok(row)) => {
                return self
                    .all("SELECT id FROM items WHERE operation = $1 ORDER BY id", &[&row])
                    .map(Applied::Before);
            }
            Some(Err(refusal)) => return Ok(Applied::Refused(refusal)),
            None => {}
        }
        let mut changes = self
            .plan(operation.legs.iter().map(|(owner, asset, amount)| (owner.clone(), &**asset, *amount)))?;
        let mut in_play = Vec::new();
        for owner in operation.owners() {
            let &Owner::Character(character) = owner else { continue };
            match self.holder(character)? {
                Some(holder) => in_play.extend(holder.map(|instance| (character, instance))),
                None => changes = Err(format!("there is no character {}", character.0)),
            }
        }
        let row = self.record_for_service(operation, changes.as_ref().err())?;
        let mut changes = match changes {
            Ok(changes) => changes,
            Err(refusal) => return Ok(Applied::Refused(refusal)),
        };
        let mut items = Vec::new();
        for (owner, Item { kind, data }) in &operation.new_items {
            let insert = "INSERT INTO items (operation, kind, data) VALUES ($1, $2, $3) RETURNING id";
            let item: ItemId = self.one(insert, &[&row, kind, data])?;
            changes.push(Change { owner: owner.clone(), asset: item.to_string(), before: 0, after: 1 });
            items.push(item);
        }
        changes.iter().try_for_each(|change| self.write(row, change))?;
        in_play.into_iter().try_for_each(|(character, instance)| self.have_recounted(character, instance))?;
        Ok(Applied::Now(items))
    }
}
