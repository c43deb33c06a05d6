//! One side of a trade, as a state machine.
//!
//! Once both accept the same offers, each avatar reserves its goods and the room for the other's. The
//! follower then hands over its fence, and the leader sends the store one transfer with both. From
//! then on the follower is in doubt, and only the store can tell it the outcome: it sends the same
//! operation with no legs. If the real one came first it gets that one's balances, and otherwise it
//! has voided it for good. So neither side's death leaves the other waiting, or guessing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_realm_core::Time;
use throng_realm_core::store::{Fence, Leg, OperationId, Transfer};

use super::{Ending, GOLD, ITEM, Offer, Stack, Table, Trader};
use crate::denial::{self, Denial};
use crate::limits::{TRADE_LINES, TRADE_PATIENCE};

/// No entity makes this many operations in a tick, so a trade's id is no entity's.
const TRADE_SEQ: u32 = i32::MAX as u32;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Side {
    /// By asset, each above zero.
    goods: BTreeMap<String, i64>,
    edits: u32,
    /// The other side's `edits` at which it accepted. Its own edit clears this.
    accepted: Option<u32>,
    /// The follower's, once it has reserved.
    fence: Option<Fence>,
}

impl Side {
    /// Each of these only rises, so it orders one side's messages.
    fn age(&self) -> (u32, Option<u32>, bool) {
        (self.edits, self.accepted, self.fence.is_some())
    }

    fn accepts(&self, other: &Side) -> bool {
        self.accepted == Some(other.edits)
    }

    fn offer(&self, other: &Side) -> Offer {
        let items = self.goods.iter().filter_map(|(asset, &count)| {
            Some(Stack { item: asset.strip_prefix(ITEM)?.to_owned(), count: count as u32 })
        });
        let gold = self.goods.get(GOLD).copied().unwrap_or(0);
        Offer { gold, items: items.collect(), accepted: self.accepts(other) }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum TradeStep {
    Talking,
    /// The avatar has been asked to reserve.
    Proposed,
    /// It has, and no other operation of its character goes to the store until this one is settled.
    Reserved(Fence),
    Settling,
}

pub(crate) enum Next {
    Wait,
    /// Ask the avatar to reserve these changes.
    Propose(Vec<(String, i64)>),
    /// Send this until the store answers. Its answer ends the trade.
    Settle(Transfer),
    /// It has ended, and the store will never commit it.
    Drop,
}

pub(crate) struct Trade {
    pub(crate) me: Trader,
    pub(crate) them: Trader,
    mine: Side,
    theirs: Side,
    stage: TradeStep,
    /// When it gives up: put off by every word from the other side, but not once both have accepted.
    deadline: Time,
    /// Why it should end, if it still can.
    quit: Option<Ending>,
}

impl Trade {
    pub(crate) fn new(me: Trader, them: Trader, now: Time) -> Self {
        let (mine, theirs) = Default::default();
        Self { me, them, mine, theirs, stage: TradeStep::Talking, deadline: now + TRADE_PATIENCE, quit: None }
    }

    pub(crate) fn side(&self) -> &Side {
        &self.mine
    }

    pub(crate) fn table(&self) -> Table {
        let (mine, theirs) = (self.mine.offer(&self.theirs), self.theirs.offer(&self.mine));
        Table { with: self.them.name.clone(), revision: self.revision(), mine, theirs }
    }

    fn revision(&self) -> u32 {
        self.mine.edits.wrapping_add(self.theirs.edits)
    }

    fn leads(&self) -> bool {
        self.me.character < self.them.character
    }

    /// Sets one line of the offer, to zero or more.
    pub(crate) fn offer(&mut self, asset: &str, amount: i64) -> Result<(), Denial> {
        let goods = &mut self.mine.goods;
        if self.stage != TradeStep::Talking {
            return Err(denial::BOTH_ACCEPTED);
        } else if goods.get(asset).copied().unwrap_or(0) == amount {
            return Ok(());
        } else if amount == 0 {
            goods.remove(asset);
        } else if asset != GOLD
            && goods.keys().filter(|it| *it != GOLD && *it != asset).count() >= TRADE_LINES
        {
            let reason = format!("an offer holds at most {TRADE_LINES} kinds of item");
            return Err(denial::TOO_MANY_LINES.saying(reason));
        } else {
            goods.insert(asset.to_owned(), amount);
        }
        (self.mine.edits, self.mine.accepted) = (self.mine.edits + 1, None);
        Ok(())
    }

    pub(crate) fn accept(&mut self, revision: u32) -> Result<(), Denial> {
        if revision != self.revision() {
            return Err(denial::OFFERS_CHANGED);
        } else if self.changes().is_empty() {
            return Err(denial::EMPTY_OFFERS);
        }
        if self.stage == TradeStep::Talking {
            self.mine.accepted = Some(self.theirs.edits);
        }
        Ok(())
    }

    pub(crate) fn hear(&mut self, side: Side, now: Time) {
        if side.age() < self.theirs.age() {
            return;
        }
        if self.stage == TradeStep::Talking {
            self.deadline = now + TRADE_PATIENCE;
        } else if side.edits != self.theirs.edits {
            return self.quit(denial::CHANGED_AS_ACCEPTED);
        }
        self.theirs = side;
    }

    pub(crate) fn quit(&mut self, ending: impl Into<Ending>) {
        self.quit.get_or_insert_with(|| ending.into());
    }

    pub(crate) fn why_it_ended(&self) -> Ending {
        self.quit.clone().unwrap_or(denial::TIMED_OUT.into())
    }

    /// Whether it was waiting for this.
    pub(crate) fn reserved(&mut self, fence: Fence) -> bool {
        let awaited = self.stage == TradeStep::Proposed;
        if awaited {
            self.stage = TradeStep::Reserved(fence);
            self.mine.fence = Some(fence).filter(|_| !self.leads());
        }
        awaited
    }

    /// What this side gains, less what it gives. Both are from 0 to `i64::MAX`, so it fits.
    fn changes(&self) -> Vec<(String, i64)> {
        let mut net = self.theirs.goods.clone();
        self.mine.goods.iter().for_each(|(asset, amount)| *net.entry(asset.clone()).or_default() -= amount);
        net.into_iter().filter(|(_, amount)| *amount != 0).collect()
    }

    pub(crate) fn next(&mut self, now: Time) -> Next {
        if now >= self.deadline && self.stage != TradeStep::Settling {
            self.quit(match self.stage {
                TradeStep::Talking => denial::PARTNER_SILENT,
                _ => denial::TOO_SLOW,
            });
        }
        match (self.stage, self.quit.is_some(), self.theirs.fence) {
            (TradeStep::Settling, ..) => Next::Wait,
            (TradeStep::Reserved(_), true, _) if !self.leads() => self.settle(Vec::new()),
            (_, true, _) => Next::Drop,
            (TradeStep::Talking, ..)
                if self.mine.accepts(&self.theirs) && self.theirs.accepts(&self.mine) =>
            {
                (self.stage, self.deadline) = (TradeStep::Proposed, now + TRADE_PATIENCE);
                Next::Propose(self.changes())
            }
            (TradeStep::Reserved(mine), _, Some(theirs)) => {
                let legs = self.changes().into_iter().flat_map(|(asset, amount)| {
                    [
                        Leg { fence: mine, asset: asset.clone(), amount },
                        Leg { fence: theirs, asset, amount: -amount },
                    ]
                });
                self.settle(legs.collect())
            }
            _ => Next::Wait,
        }
    }

    fn settle(&mut self, legs: Vec<Leg>) -> Next {
        self.stage = TradeStep::Settling;
        let (leader, follower) = if self.leads() { (&self.me, &self.them) } else { (&self.them, &self.me) };
        let id = OperationId {
            instance: leader.instance,
            entity: leader.nonce,
            tick: follower.nonce,
            seq: TRADE_SEQ,
        };
        let reason = if legs.is_empty() { "trade voided" } else { "trade" };
        Next::Settle(Transfer { id, reason: reason.into(), legs })
    }
}
