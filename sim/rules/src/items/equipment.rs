//! Worn items. They stay in the ledger like any other; only the choice of them is in the save.

use serde::Deserialize;
use throng_kernel::{Registry, Turn};
use throng_schema::{Delivery, record};

use crate::{
    base::{
        conduct,
        limits::WORN,
        refusal::{self, Refusal},
        review::Review,
    },
    combat::{stats::Restat, worn::Worn},
    definitions::{
        item::{asset, item_of},
        piece::Piece,
    },
    items::holdings::{Trader, TraderItem},
};

record! {
    #[derive(Deserialize)]
    struct Equip { item: String }
}

record! {
    #[derive(Deserialize)]
    struct Unequip { item: String }
}

fn wear(turn: &mut Turn<'_>, trader: &mut TraderItem<'_, '_>, worn: Worn) -> Result<(), Refusal> {
    let content = turn.map().content();
    let [before, after] = [&*trader.worn, &worn].map(|worn| trader.holdings.slots(content, worn, &[]));
    if after > before.max(trader.bag_slots(content).into()) {
        return Err(refusal::BAGS_FULL);
    }
    *trader.worn = worn;
    trader.show(turn);
    turn.insert(Restat);
    Ok(())
}

fn equip(turn: &mut Turn<'_>, trader: &mut TraderItem<'_, '_>, item: &str) -> Result<(), Refusal> {
    let (content, asset) = (turn.map().content(), asset(item));
    let (.., def) =
        item_of(content, &asset).filter(|_| trader.spare(content, &asset) > 0).ok_or(refusal::NOT_HELD)?;
    let slot = def.slot.as_ref().ok_or(refusal::NOT_WEARABLE)?;
    if trader.body.level() < def.level {
        return Err(refusal::LEVEL_TOO_LOW);
    }
    let mut worn = trader.worn.clone();
    worn.retain(|other| content.get(other).is_some_and(|other| other.slot.as_ref() != Some(slot)));
    worn.put_on(item);
    if worn.items.len() > WORN {
        return Err(refusal::WEARS_TOO_MUCH);
    }
    if def.is_unique() {
        // It may bind, and it begins to wear.
        turn.insert(Review);
    }
    wear(turn, trader, worn)
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Worn>("worn").saved(Worn::clone, |worn, saved| *worn = saved);
    registry.on_join(|_, avatar| Ok(avatar.with(Worn::default())));
    registry.command::<Equip>("equip", Delivery::Stream);
    registry.command::<Unequip>("unequip", Delivery::Stream);

    // A save may be older than a sale, and a reload may have changed an item.
    registry.rule::<(&Review, Trader)>("check_worn", |turn, (_, mut trader)| {
        let (content, mut slots, mut worn) = (turn.map().content(), Vec::new(), trader.worn.clone());
        trader.holdings.rename(&mut worn.pieces);
        let renamed = worn.clone();
        worn.retain(|key| {
            let slot =
                content.get(key).and_then(|def| def.slot.as_ref()).filter(|slot| !slots.contains(slot));
            let held =
                renamed.name(content, key).is_some_and(|name| trader.holdings.balance(&asset(name)) > 0);
            slot.filter(|_| held && slots.len() < WORN).map(|slot| slots.push(slot)).is_some()
        });
        if worn != *trader.worn {
            *trader.worn = worn;
            trader.show(turn);
            turn.insert(Restat);
        }
        Ok(())
    });
    registry.on_command::<Equip, Trader>("equip", |turn, Equip { item }, mut trader| {
        let result = equip(turn, &mut trader, &item);
        conduct::answer(turn, "equip", result)
    });
    registry.on_command::<Unequip, Trader>("unequip", |turn, Unequip { item }, mut trader| {
        let (content, mut worn) = (turn.map().content(), trader.worn.clone());
        worn.retain(|key| content.name(key) != Some(Piece::item_of(&item)));
        let result =
            if trader.worn.wears(&item) { wear(turn, &mut trader, worn) } else { Err(refusal::NOT_WORN) };
        conduct::answer(turn, "unequip", result)
    });
}
