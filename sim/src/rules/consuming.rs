//! Using an item up. It takes effect once the ledger has taken it.

use serde::Deserialize;
use throng_schema::{Delivery, record};

use super::{
    Stats,
    conduct::{self, Chore, Conduct},
    dropping::named,
    effects::{Blow, Cause, Potency},
    holdings::{Holdings, Purpose, Trader, TraderItem, item_of},
};
use crate::{Registry, Settled, Turn};

record! {
    #[derive(Deserialize)]
    struct UseItem { item: String }
}

fn use_item(
    turn: &mut Turn<'_>,
    trader: &mut TraderItem<'_, '_>,
    conduct: &mut Conduct,
    item: &str,
) -> Result<(), &'static str> {
    let (asset, count) = named(turn, item, 1)?;
    let def = item_of(turn.map().content(), &asset).map(|item| item.2);
    let (level, usable) =
        def.and_then(|def| Some((def.level, def.usable.as_ref()?))).ok_or("that cannot be used")?;
    if !trader.health.is_alive() {
        return Err("dead");
    }
    if trader.body.level() < level {
        return Err("your level is too low");
    }
    conduct.allows(turn, Chore::Use)?;
    let cooldown = usable.cooldown;
    trader.exchange(turn, Purpose::Use, vec![(asset, -count)], "used")?;
    conduct.rest(turn, Chore::Use, cooldown);
    Ok(())
}

pub(super) fn register(registry: &mut Registry) {
    registry.command::<UseItem>("use_item", Delivery::Stream);

    registry.on_command::<UseItem, (Trader, &mut Conduct)>(
        "use_item",
        |turn, UseItem { item }, (mut trader, mut conduct)| {
            let result = use_item(turn, &mut trader, &mut conduct, &item);
            conduct::answer(turn, "use_item", result)
        },
    );

    registry.on_message::<Settled, (&Holdings, &Stats)>(
        "take_effect",
        |turn, _, settled, (holdings, stats)| {
            for (asset, _) in holdings.committed(&settled, Purpose::Use).into_iter().flatten() {
                if let Some((key, usable)) =
                    item_of(turn.map().content(), asset).and_then(|it| Some((it.1, it.2.usable.as_ref()?)))
                {
                    Blow::new(Potency::of(turn.id(), stats), Cause::Item(key), turn.id())
                        .land(turn, &usable.effects)?;
                }
            }
            Ok(())
        },
    );
}
