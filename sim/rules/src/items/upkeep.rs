//! Changes of a unique piece: binding, upgrades and repair. Each swaps its name in the ledger for a new one.

use serde::Deserialize;
use throng_kernel::{Content, Registry, Turn};
use throng_schema::{Delivery, record};

use crate::{
    base::{
        conduct,
        identity::Identity,
        limits::BAG_SLOTS,
        refusal::{self, Refusal},
        review::Review,
    },
    definitions::{
        economy::Economy,
        item::{self, Binding, Changes, GOLD, ItemDef, asset, item_of},
        piece::Piece,
    },
    items::{
        holdings::{Purpose, Trader, TraderItem},
        partner,
    },
};

record! {
    #[derive(Deserialize)]
    struct UpgradeItem { item: String }
}

record! {
    #[derive(Deserialize)]
    struct Repair {}
}

impl TraderItem<'_, '_> {
    /// The changes that an edit makes to its pieces. `edit` is told whether one is worn. Those that an operation
    /// has reserved are left alone.
    pub(crate) fn edit_pieces(
        &self,
        content: &Content,
        mut edit: impl FnMut(&mut Piece<'_>, &ItemDef, bool),
    ) -> Changes {
        let mut changes = Changes::new();
        for (old, _) in self.holdings.iter().filter(|it| it.0.contains('#')) {
            let Some((name, _, def)) = item_of(content, old) else { continue };
            let Some(before) = Piece::of(name).filter(|_| self.holdings.bounds(old).0 > 0) else { continue };
            let mut piece = before.clone();
            edit(&mut piece, def, self.worn.wears(name));
            let new = asset(&piece.to_string());
            // After a reload, a name that the content's check never saw could grow too long to read.
            if piece != before && item_of(content, &new).is_some() {
                changes.extend([(old.to_owned(), -1), (new, 1)]);
            }
        }
        changes
    }

    fn pay_for(
        &mut self,
        turn: &mut Turn<'_>,
        edits: Changes,
        mut costs: Changes,
        reason: &str,
    ) -> Result<(), Refusal> {
        costs.retain(|cost| cost.1 != 0);
        self.admits(turn.map().content(), &costs)?;
        self.reserve(turn, Purpose::Other, [edits, costs].concat(), reason);
        Ok(())
    }
}

fn upgrade(turn: &mut Turn<'_>, trader: &mut TraderItem<'_, '_>, name: &str) -> Result<(), Refusal> {
    let (content, wanted, mut costs) = (turn.map().content(), Piece::of(name), None);
    let edits = trader.edit_pieces(content, |piece, def, _| {
        if let Some(step) =
            def.upgrades.get(usize::from(piece.upgrades)).filter(|_| Some(&*piece) == wanted.as_ref())
        {
            piece.upgrades += 1;
            costs = Some(
                [item::changes(content, &step.takes, -1), vec![(GOLD.into(), -i64::from(step.gold))]]
                    .concat(),
            );
        }
    });
    let is_held = trader.holdings.bounds(&asset(name)).0 > 0;
    let costs = costs.filter(|_| !edits.is_empty());
    trader.pay_for(
        turn,
        edits,
        costs.ok_or(if is_held { refusal::NO_UPGRADE } else { refusal::NOT_HELD })?,
        "upgraded",
    )
}

fn repair(turn: &mut Turn<'_>, trader: &mut TraderItem<'_, '_>, me: &Identity) -> Result<(), Refusal> {
    partner::use_service(turn, trader.health, me, "repair")?;
    let (content, mut gold) = (turn.map().content(), 0);
    let edits = trader.edit_pieces(content, |piece, def, _| {
        let most = u64::from(def.durability.unwrap_or(1));
        let worth = u64::from(def.price) * u64::from(Economy::of(content).repair_percent);
        gold += (worth * most.min(std::mem::take(&mut piece.wear).into())).div_ceil(100 * most) as i64;
    });
    if edits.is_empty() {
        return Err(refusal::NOTHING_TO_REPAIR);
    }
    trader.pay_for(turn, edits, vec![(GOLD.into(), -gold)], "repaired")
}

/// Binds what is worn, and gives an id to copies that came by count: from an operator, or from before their item was unique.
fn review(turn: &mut Turn<'_>, trader: &mut TraderItem<'_, '_>) {
    let content = turn.map().content();
    let bound = trader.edit_pieces(content, |piece, def, is_worn| {
        piece.is_bound |= is_worn && def.binds == Some(Binding::Equip);
    });
    let plain = trader.holdings.iter().map(|it| it.0).filter(|asset| !asset.contains('#'));
    let nameless = plain.filter(|asset| item_of(content, asset).is_some_and(|it| it.2.is_unique()));
    // Only as many as the bags can show, however many were given.
    let mut room =
        i128::from(BAG_SLOTS) - trader.holdings.iter().filter(|it| it.0.contains('#')).count() as i128;
    let identified = Changes::from_iter(nameless.flat_map(|asset| {
        let count = trader.spare(content, asset).min(room).max(0);
        room -= count;
        [-count, count].map(|count| (asset.to_owned(), count as i64)).into_iter().filter(|it| it.1 != 0)
    }));
    for (changes, reason) in [(bound, "bound"), (identified, "identified")] {
        if !changes.is_empty() {
            trader.reserve(turn, Purpose::Other, changes, reason);
        }
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.command::<UpgradeItem>("upgrade", Delivery::Stream);
    registry.command::<Repair>("repair", Delivery::Stream);

    registry.on_command::<UpgradeItem, Trader>("upgrade", |turn, UpgradeItem { item }, mut trader| {
        let result = upgrade(turn, &mut trader, &item);
        conduct::answer(turn, "upgrade", result)
    });
    registry.on_command::<Repair, (Trader, &Identity)>("repair", |turn, _, (mut trader, me)| {
        let result = repair(turn, &mut trader, me);
        conduct::answer(turn, "repair", result)
    });
    registry.rule::<(&Review, Trader)>("review_pieces", |turn, (_, mut trader)| {
        review(turn, &mut trader);
        Ok(())
    });
}
