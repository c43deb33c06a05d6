//! Worn items. They stay in the ledger like any other; only the choice of them is in the save.

use serde::{Deserialize, Serialize};
use throng_kernel::{Key, Registry, Turn};
use throng_schema::{Delivery, record};

use crate::{
    base::{
        conduct,
        limits::WORN,
        refusal::{self, Refusal},
        review::Review,
    },
    combat::{stats::Restat, worn::Worn},
    definitions::item::{ItemDef, asset},
    items::holdings::{Trader, TraderItem},
};

#[derive(Serialize, Deserialize)]
struct Saved {
    items: Vec<Key<ItemDef>>,
}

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
    let (content, key) = (turn.map().content(), Key::new(item));
    let def: &ItemDef =
        content.get(key).filter(|_| trader.spare(content, &asset(item)) > 0).ok_or(refusal::NOT_HELD)?;
    let slot = def.slot.as_ref().ok_or(refusal::NOT_WEARABLE)?;
    if trader.body.level() < def.level {
        return Err(refusal::LEVEL_TOO_LOW);
    }
    let mut worn = trader.worn.clone();
    worn.0.retain(|&other| content.get(other).is_some_and(|other| other.slot.as_ref() != Some(slot)));
    worn.0.push(key);
    if worn.0.len() > WORN { Err(refusal::WEARS_TOO_MUCH) } else { wear(turn, trader, worn) }
}

pub(crate) fn register(registry: &mut Registry) {
    registry
        .component::<Worn>("worn")
        .saved(|worn| Saved { items: worn.0.clone() }, |worn, saved| worn.0 = saved.items);
    registry.on_join(|_, avatar| Ok(avatar.with(Worn::default())));
    registry.command::<Equip>("equip", Delivery::Stream);
    registry.command::<Unequip>("unequip", Delivery::Stream);

    // A save may be older than a sale, and a reload may have changed an item.
    registry.rule::<(&Review, Trader)>("check_worn", |turn, (_, mut trader)| {
        let (content, mut slots, mut worn) = (turn.map().content(), Vec::new(), trader.worn.clone());
        worn.0.retain(|&key| {
            let slot =
                content.get(key).and_then(|def| def.slot.as_ref()).filter(|slot| !slots.contains(slot));
            let held = content.name(key).is_some_and(|name| trader.holdings.balance(&asset(name)) > 0);
            slot.filter(|_| held && slots.len() < WORN).map(|slot| slots.push(slot)).is_some()
        });
        if worn.0 != trader.worn.0 {
            *trader.worn = worn;
            trader.show(turn);
        }
        Ok(())
    });
    registry.on_command::<Equip, Trader>("equip", |turn, Equip { item }, mut trader| {
        let result = equip(turn, &mut trader, &item);
        conduct::answer(turn, "equip", result)
    });
    registry.on_command::<Unequip, Trader>("unequip", |turn, Unequip { item }, mut trader| {
        let (key, mut worn) = (Key::new(&item), trader.worn.clone());
        worn.0.retain(|&other| other != key);
        let result =
            if trader.worn.has(key) { wear(turn, &mut trader, worn) } else { Err(refusal::NOT_WORN) };
        conduct::answer(turn, "unequip", result)
    });
}
