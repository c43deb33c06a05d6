//! Dropping an item. It appears on the ground once the ledger has taken it, so it is never in two places.

use serde::Deserialize;
use throng_kernel::{Blueprint, Registry, Settled, Turn};
use throng_schema::{Delivery, record};

use crate::{
    base::{
        conduct::{self, Chore, Conduct},
        identity::Identity,
        refusal::{self, Refusal},
        tuning::Tuning,
    },
    definitions::{
        item::{asset, item_of},
        piece::Piece,
    },
    items::{
        holdings::{Holdings, Purpose, Trader, TraderItem},
        loot::{Loot, Remains},
    },
};

/// It bounds how many entities one player can leave lying.
const REST_SECONDS: f32 = 0.5;

record! {
    #[derive(Deserialize)]
    struct DropItem { item: String, count: u32 }
}

/// The asset and the count of a command that parts with items.
pub(crate) fn named(turn: &mut Turn<'_>, item: &str, count: u32) -> Result<(String, i64), Refusal> {
    let asset = asset(item);
    if count == 0 || item_of(turn.map().content(), &asset).is_none() {
        conduct::report(turn, "named no item, or none of one");
        return Err(refusal::UNKNOWN_ITEM);
    }
    Ok((asset, count.into()))
}

fn drop_item(
    turn: &mut Turn<'_>,
    trader: &mut TraderItem<'_, '_>,
    conduct: &mut Conduct,
    drop: &DropItem,
) -> Result<(), Refusal> {
    let (asset, count) = named(turn, &drop.item, drop.count)?;
    conduct.allows(turn, Chore::Drop)?;
    trader.exchange(turn, Purpose::Drop, vec![(asset, -count)], "dropped")?;
    conduct.rest(turn, Chore::Drop, REST_SECONDS);
    Ok(())
}

pub(crate) fn register(registry: &mut Registry) {
    registry.command::<DropItem>("drop", Delivery::Stream);

    registry.on_command::<DropItem, (Trader, &mut Conduct)>(
        "drop",
        |turn, drop, (mut trader, mut conduct)| {
            let result = drop_item(turn, &mut trader, &mut conduct, &drop);
            conduct::answer(turn, "drop", result)
        },
    );

    registry.on_message::<Settled, &Holdings>("put_down", |turn, _, settled, holdings| {
        let (map, content) = (turn.map(), turn.map().content());
        for (asset, count) in holdings.committed(&settled, Purpose::Drop).into_iter().flatten() {
            let is_free = |item: &(&str, _, _)| Piece::of(item.0).is_none_or(|piece| !piece.is_bound);
            let Some((_, key, def)) = item_of(content, asset).filter(is_free) else { continue };
            let remains = Remains { until: turn.tick() + map.ticks(Tuning::of(content).ground_seconds) };
            let (identity, loot) = (
                Identity::of(content, key, def.name.as_deref(), ""),
                Loot::new(vec![(asset.clone(), -count)], None),
            );
            turn.spawn(Blueprint::at(turn.pose()).with(identity).with(loot).with(remains));
        }
        Ok(())
    });
}
