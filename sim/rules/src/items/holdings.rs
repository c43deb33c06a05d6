//! An avatar's copy of what the ledger holds for it, and what it has reserved.
//!
//! The copy changes only when the store says so, and is never saved. An operation that waits for the
//! store keeps both what it spends and the room for what it brings, so any of them can fail alone.

use std::collections::BTreeMap;

use bevy_ecs::{component::Component, query::QueryData};
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, OpId, Registry, Settled, Turn};
use throng_schema::{Audience, record};

use crate::{
    base::{
        conduct::{self, Refreshed},
        health::Health,
        limits::{BAG_SLOTS, PENDING},
        refusal::{self, Refusal},
        review::Review,
        tuning::Tuning,
    },
    combat::{creature::Body, deed::Deed, stats::Restat, worn::Worn},
    definitions::{
        affix::AffixDef,
        currency::{self, CurrencyDef, LeaderboardDef, Sums, currency_of},
        economy::Economy,
        item::{Changes, GOLD, ItemDef, asset, item_of},
        piece::without_state,
        recipe::ProfessionDef,
    },
    items::{bags::Layout, wallet},
};

/// The command that an operation is for. Other rules act on it when it has been committed.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    Kill,
    Loot,
    Buy,
    Sell,
    Drop,
    Use,
    Quest,
    Trade,
    /// An effect, a dialogue, or a studio's own rule.
    Other,
    Craft,
}

#[derive(Clone, Serialize, Deserialize)]
struct Pending {
    op: OpId,
    purpose: Purpose,
    changes: Changes,
}

/// What the ledger holds for an avatar. Change it through a [`Trader`].
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Holdings {
    pub(crate) balances: BTreeMap<String, i64>,
    pending: Vec<Pending>,
    /// Hundredths of a coin that vendors owe it, which they pay with a later sale.
    pub(crate) sale_remainder: u8,
}

impl Holdings {
    pub(crate) fn new(balances: &[(String, i64)]) -> Self {
        Self {
            balances: balances.iter().filter(|balance| balance.1 != 0).cloned().collect(),
            pending: Vec::new(),
            sale_remainder: 0,
        }
    }

    /// Each asset that it has, such as `gold` or `item.fang`, with the committed balance.
    pub fn iter(&self) -> impl Iterator<Item = (&str, i64)> {
        self.balances.iter().map(|(asset, &balance)| (asset.as_str(), balance))
    }

    /// The committed balance of an asset.
    pub fn balance(&self, asset: &str) -> i64 {
        self.balances.get(asset).copied().unwrap_or(0)
    }

    pub(crate) fn conjure(&mut self, item: &str) {
        *self.balances.entry(asset(item)).or_default() += 1;
    }

    /// Brings the names of pieces up to their state in the ledger. Returns whether any has changed.
    pub(crate) fn rename(&self, pieces: &mut [String]) -> bool {
        pieces.iter_mut().fold(false, |changed, name| {
            let stem = asset(without_state(name));
            let held = self.balances.range(stem.clone()..).next().filter(|it| without_state(it.0) == stem);
            let new = held.and_then(|it| it.0.strip_prefix("item.")).filter(|new| new != name);
            new.map(|new| new.clone_into(name)).is_some() || changed
        })
    }

    pub(crate) fn expect(&mut self, op: OpId, purpose: Purpose, changes: Changes) {
        self.pending.push(Pending { op, purpose, changes });
    }

    /// The least and the most that it can hold once the waiting operations are answered.
    pub(crate) fn bounds(&self, asset: &str) -> (i128, i128) {
        let changes =
            self.pending.iter().flat_map(|pending| &pending.changes).filter(|change| change.0 == asset);
        let balance = i128::from(self.balance(asset));
        changes.fold((balance, balance), |(least, most), change| {
            (least + i128::from(change.1.min(0)), most + i128::from(change.1.max(0)))
        })
    }

    /// The changes of an operation that has just been committed for that purpose.
    pub(crate) fn committed(&self, settled: &Settled, purpose: Purpose) -> Option<&Changes> {
        let pending = self.pending.iter().find(|it| it.op == settled.op && it.purpose == purpose);
        pending.filter(|_| settled.outcome.is_ok()).map(|pending| &pending.changes)
    }

    /// The most bag slots that it can need, with these changes too.
    pub(crate) fn slots(&self, content: &Content, worn: &Worn, changes: &[(String, i64)]) -> i128 {
        let gains = self.pending.iter().flat_map(|pending| &pending.changes).filter(|change| change.1 > 0);
        let mut counts: BTreeMap<&str, i128> = BTreeMap::new();
        for (asset, amount) in
            self.balances.iter().chain(gains.chain(changes).map(|change| (&change.0, &change.1)))
        {
            *counts.entry(asset).or_default() += i128::from(*amount);
        }
        let slots = counts.into_iter().filter_map(|(asset, count)| {
            let (name, _, def) = item_of(content, asset)?;
            Some(((count - i128::from(worn.wears(name))).max(0) as u128).div_ceil(def.stack.into()) as i128)
        });
        slots.sum()
    }
}

/// The gold that the ledger holds for an avatar.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Purse {
    gold: i64,
}

impl Purse {
    pub(crate) fn of(holdings: &Holdings) -> Self {
        Self { gold: holdings.balance(GOLD) }
    }

    /// The committed balance.
    pub fn gold(&self) -> i64 {
        self.gold
    }
}

record! {
    #[derive(Clone, Serialize, Deserialize)]
    pub(crate) struct Stack { pub(crate) item: String, pub(crate) count: u32 }
}

impl Stack {
    /// The items that these changes add.
    pub(crate) fn gains(changes: &Changes) -> impl Iterator<Item = Self> {
        changes.iter().filter_map(|(asset, count)| {
            Some(Self { item: asset.strip_prefix("item.")?.into(), count: u32::try_from(*count).ok()? })
        })
    }
}

record! {
    #[derive(Serialize)]
    struct Bags { slots: u32, items: Vec<Stack>, worn: Vec<String> }
}

/// All that an exchange reads and changes.
#[derive(QueryData)]
#[query_data(mutable)]
pub struct Trader {
    pub(crate) holdings: &'static mut Holdings,
    pub(crate) worn: &'static mut Worn,
    pub(crate) body: &'static Body,
    pub(crate) health: &'static Health,
    pub(crate) layout: Option<&'static mut Layout>,
}

impl TraderItem<'_, '_> {
    /// What the ledger holds for it.
    pub fn holdings(&self) -> &Holdings {
        &self.holdings
    }

    /// Asks the store to add these amounts of assets, having reserved what it spends and the room for what it gets.
    /// [`Settled`] answers, with the same id. `Err` says why it cannot, in words for the player.
    pub fn transact(
        &mut self,
        turn: &mut Turn<'_>,
        changes: Vec<(String, i64)>,
        reason: &str,
    ) -> Result<OpId, &'static str> {
        self.admits(turn.map().content(), &changes).map_err(|refusal| refusal.reason)?;
        Ok(self.reserve(turn, Purpose::Other, changes, reason))
    }

    pub(crate) fn bag_slots(&self, content: &Content) -> u32 {
        self.body.class(content).map_or(0, |class| class.bag_slots)
    }

    /// What it can part with: neither reserved nor worn.
    pub(crate) fn spare(&self, content: &Content, asset: &str) -> i128 {
        let worn = item_of(content, asset).is_some_and(|(name, ..)| self.worn.wears(name));
        self.holdings.bounds(asset).0 - i128::from(worn)
    }

    pub(crate) fn room_for_gold(&self, content: &Content) -> i64 {
        (i128::from(Tuning::of(content).gold_cap) - self.holdings.bounds(GOLD).1).max(0) as i64
    }

    fn room_for_currency(&self, def: &CurrencyDef, asset: &str) -> i64 {
        (i128::from(def.cap()) - self.holdings.bounds(asset).1).max(0) as i64
    }

    /// As much of these as their caps allow.
    pub(crate) fn earnings(&self, content: &Content, sums: &Sums) -> Changes {
        let earn = |(&key, &amount): (_, &u32)| {
            let asset = currency::asset(content, key);
            let amount = self.room_for_currency(content.get(key)?, &asset).min(amount.into());
            (amount > 0).then_some((asset, amount))
        };
        sums.iter().filter_map(earn).collect()
    }

    /// Whether it can give and take these together, whatever becomes of the operations that wait.
    pub(crate) fn admits(&self, content: &Content, changes: &[(String, i64)]) -> Result<(), Refusal> {
        if self.holdings.pending.len() >= PENDING {
            return Err(refusal::STORE_BUSY);
        }
        for (asset, _) in changes {
            let amounts =
                || changes.iter().filter(|change| change.0 == *asset).map(|change| i128::from(change.1));
            let (given, net): (i128, i128) = (amounts().filter(|&amount| amount < 0).sum(), amounts().sum());
            if given < 0 && self.spare(content, asset) + given < 0 {
                return Err(match currency_of(content, asset) {
                    Some(_) => refusal::NOT_ENOUGH_CURRENCY,
                    None if asset == GOLD => refusal::NOT_ENOUGH_GOLD,
                    None => refusal::NOT_HELD,
                });
            }
            if currency_of(content, asset).is_some_and(|def| net > self.room_for_currency(def, asset).into())
            {
                return Err(refusal::WALLET_FULL);
            }
            if asset == GOLD && net > self.room_for_gold(content).into() {
                return Err(refusal::PURSE_FULL);
            }
        }
        // Bags that a reload has left too full can still be emptied.
        let [before, after] = [&[], changes].map(|changes| self.holdings.slots(content, &self.worn, changes));
        if after > before.max(self.bag_slots(content).into()) { Err(refusal::BAGS_FULL) } else { Ok(()) }
    }

    /// Asks the store, without a check.
    pub(crate) fn reserve(
        &mut self,
        turn: &mut Turn<'_>,
        purpose: Purpose,
        changes: Changes,
        reason: &str,
    ) -> OpId {
        let changes = mint(turn, changes);
        let op = turn.transact(changes.clone(), reason);
        self.holdings.expect(op, purpose, changes);
        op
    }

    pub(crate) fn exchange(
        &mut self,
        turn: &mut Turn<'_>,
        purpose: Purpose,
        mut changes: Changes,
        reason: &str,
    ) -> Result<(), Refusal> {
        changes.retain(|change| change.1 != 0);
        self.admits(turn.map().content(), &changes)?;
        self.reserve(turn, purpose, changes, reason);
        Ok(())
    }

    /// What an effect gives may overfill the bags, since nobody could try for it again.
    fn be_given(&mut self, turn: &mut Turn<'_>, changes: Changes) -> Result<(), Refusal> {
        let content = turn.map().content();
        match self.admits(content, &changes) {
            Err(refusal::BAGS_FULL)
                if self.holdings.slots(content, &self.worn, &changes) <= BAG_SLOTS.into() => {}
            admitted => admitted?,
        }
        self.reserve(turn, Purpose::Other, changes, "effect");
        Ok(())
    }

    /// What is in the bags, as far as one event holds it.
    pub(crate) fn carried(&self, content: &Content) -> Vec<Stack> {
        let items = self.holdings.balances.iter().filter_map(|(asset, &count)| {
            let (name, ..) = item_of(content, asset)?;
            let count = u32::try_from(count - i64::from(self.worn.wears(name))).unwrap_or(u32::MAX);
            (count > 0).then(|| Stack { item: name.to_owned(), count })
        });
        items.take(BAG_SLOTS as usize).collect()
    }

    pub(crate) fn show(&mut self, turn: &mut Turn<'_>) {
        let content = turn.map().content();
        let worn = self.worn.items.iter().filter_map(|&key| Some(self.worn.name(content, key)?.to_owned()));
        let bags =
            Bags { slots: self.bag_slots(content), items: self.carried(content), worn: worn.collect() };
        turn.emit(&bags, None);
        if let Some(layout) = &mut self.layout {
            layout.follow(content, &bags.items, bags.slots);
            turn.emit(&**layout, None);
        }
    }
}

/// Turns each gain of a unique item into new pieces. Every way to get an item comes through here.
fn mint(turn: &mut Turn<'_>, changes: Changes) -> Changes {
    let (content, mut minted) = (turn.map().content(), Changes::new());
    for (gained, count) in changes {
        match item_of(content, &gained).filter(|(name, _, def)| def.is_unique() && !name.contains('#')) {
            Some((name, _, def)) if count > 0 => {
                let mut dice = turn.dice("mint");
                minted.extend((0..count).map(|_| (asset(&def.mint(content, name, &mut dice)), 1)));
            }
            _ => minted.push((gained, count)),
        }
    }
    minted
}

pub(crate) fn register_state(registry: &mut Registry) {
    registry.content::<ItemDef>();
    registry.content::<AffixDef>();
    registry.content::<CurrencyDef>();
    registry.content::<ProfessionDef>();
    registry.content::<LeaderboardDef>();
    registry.content::<Economy>();
    registry.component::<Holdings>("holdings");
    registry.component::<Purse>("purse").field("gold", Audience::Owner, Purse::gold);
    registry.event::<Bags>("bags", Audience::Owner);
    registry.on_join(|joining, avatar| {
        let holdings = Holdings::new(joining.holdings);
        Ok(avatar.with(Purse::of(&holdings)).with(holdings))
    });

    registry.on_message::<Deed, Trader>("be_given", |turn, _, deed, mut trader| {
        let Deed::Exchange(mut changes) = deed else { return Ok(()) };
        changes.retain(|change| change.1 != 0);
        let result = if changes.is_empty() { Ok(()) } else { trader.be_given(turn, changes) };
        conduct::answer(turn, "give", result)
    });
    registry.on_message::<Refreshed, Trader>("show_bags", |turn, _, _, mut trader| {
        trader.show(turn);
        wallet::show(turn, &trader.holdings);
        Ok(())
    });
}

/// It comes after the rules that ask [`Holdings::committed`].
pub(crate) fn register_settling(registry: &mut Registry) {
    registry.on_message::<Settled, (Trader, &mut Purse)>(
        "settle",
        |turn, _, settled, (mut trader, mut purse)| {
            let index = trader.holdings.pending.iter().position(|pending| pending.op == settled.op);
            let purpose = index.map(|index| trader.holdings.pending.remove(index).purpose);
            let balances = match (settled.outcome, purpose) {
                (Ok(balances), _) => balances,
                (Err(_), None | Some(Purpose::Trade)) => return Ok(()),
                (Err(reason), Some(_)) => {
                    return conduct::refuse(turn, "store", refusal::STORE_REFUSED, &reason);
                }
            };
            let in_wallet = balances.iter().any(|balance| wallet::has(&balance.0));
            let only_gold = balances.iter().all(|balance| balance.0 == GOLD);
            for (asset, balance) in balances {
                if balance == 0 {
                    trader.holdings.balances.remove(&asset)
                } else {
                    trader.holdings.balances.insert(asset, balance)
                };
            }
            *purse = Purse::of(&trader.holdings);
            if in_wallet {
                wallet::show(turn, &trader.holdings);
            }
            if !only_gold {
                if !trader.worn.pieces.is_empty() && trader.holdings.rename(&mut trader.worn.pieces) {
                    turn.insert(Restat);
                }
                trader.show(turn);
                turn.insert(Review);
            }
            Ok(())
        },
    );
}
