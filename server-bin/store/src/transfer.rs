//! The ledger operations of map instances, which may write only the characters that they hold.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use throng_runtime::{CharacterId, message};

use super::ledger::Change;
use super::{Db, Fence, OperationId, Owner, Request, Result};

/// One change of a [`Transfer`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leg {
    /// Whose holding it is.
    pub fence: Fence,
    /// Which holding.
    pub asset: String,
    /// What is added to it.
    pub amount: i64,
}

/// An operation on the holdings of characters in play, for which their avatars have reserved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transfer {
    /// Only the first to come with an id happens. Later ones get its answer.
    pub id: OperationId,
    /// For the audit trail.
    pub reason: String,
    /// They happen all together or not at all.
    pub legs: Vec<Leg>,
}

/// What a transfer left in one holding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Balance {
    /// Whose it is.
    pub character: CharacterId,
    /// Which it is.
    pub asset: String,
    /// How much it holds.
    pub balance: i64,
}

/// What became of a transfer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Settled {
    /// The balances that it left, by character and asset.
    Committed(Vec<Balance>),
    /// It changed nothing and never will.
    Refused(String),
    /// Another instance has one of its characters.
    Fenced,
}

impl Transfer {
    pub(super) fn settled_before(&self, db: &mut Db) -> Result<Option<Settled>> {
        let operation = match db.recorded(self.id)? {
            None => return Ok(None),
            Some(Err(refusal)) => return Ok(Some(Settled::Refused(refusal))),
            Some(Ok(operation)) => operation,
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

message!("store.transfer": Transfer => Result<Settled>);

impl Request for Transfer {
    type Outcome = Settled;

    fn run(&self, db: &mut Db) -> Result<Settled> {
        // Before the fence: an operation that happened must say so, also to an owner who has since lost the character.
        if let Some(settled) = self.settled_before(db)? {
            return Ok(settled);
        }
        for (character, epoch) in
            BTreeSet::from_iter(self.legs.iter().map(|leg| (leg.fence.character, leg.fence.epoch)))
        {
            if !db.fence_holds(Fence { character, epoch })? {
                return Ok(Settled::Fenced);
            }
        }
        let changes = db
            .plan(self.legs.iter().map(|leg| (leg.fence.character.into(), &*leg.asset, leg.amount.into())))?;
        let operation = db.record(self.id, None, &self.reason, changes.as_ref().err())?;
        let changes = match changes {
            Ok(changes) => changes,
            Err(refusal) => return Ok(Settled::Refused(refusal)),
        };
        let mut balances = Vec::new();
        for change in changes {
            db.write(operation, &change)?;
            if let Change { owner: Owner::Character(character), asset, after, .. } = change {
                balances.push(Balance { character, asset, balance: after });
            }
        }
        Ok(Settled::Committed(balances))
    }

    fn character(&self) -> Option<CharacterId> {
        self.legs.first().map(|leg| leg.fence.character)
    }
}
