//! Using an item up. It takes effect once the ledger has taken it.

use serde::{Deserialize, Serialize};
use throng_kernel::{Registry, Settled, Turn};
use throng_schema::{Audience, Delivery, record};

use crate::{
    base::{
        conduct::{self, Chore, Conduct, Refreshed},
        health::Health,
        refusal::{self, Refusal},
    },
    combat::{
        effects::{Blow, Cause, Potency},
        mana::Mana,
        stats::Stats,
    },
    definitions::{effect::Effect, item::item_of},
    items::{
        dropping::named,
        holdings::{Holdings, Purpose, Trader, TraderItem},
    },
};

record! {
    #[derive(Deserialize)]
    struct UseItem { item: String }
}

record! {
    #[derive(Serialize)]
    struct ItemCooldown { until: u64 }
}

fn show_cooldown(turn: &mut Turn<'_>, conduct: &Conduct) {
    turn.emit(&ItemCooldown { until: conduct.ready_at(Chore::Use) }, None);
}

/// Whether an effect is certain to do nothing to its user.
fn is_wasted(turn: &Turn<'_>, effect: &Effect, health: &Health, mana: Option<&Mana>) -> bool {
    match effect {
        Effect::Heal(_) => health.current() == health.max(),
        Effect::Mana(points) => *points > 0 && mana.is_none_or(|mana| mana.is_full(turn.tick())),
        Effect::Chance { effects, .. } => effects.iter().all(|effect| is_wasted(turn, effect, health, mana)),
        _ => false,
    }
}

fn use_item(
    turn: &mut Turn<'_>,
    trader: &mut TraderItem<'_, '_>,
    conduct: &mut Conduct,
    mana: Option<&Mana>,
    item: &str,
) -> Result<(), Refusal> {
    let (asset, count) = named(turn, item, 1)?;
    let def = item_of(turn.map().content(), &asset).map(|item| item.2);
    let (level, usable) =
        def.and_then(|def| Some((def.level, def.usable.as_ref()?))).ok_or(refusal::NOT_USABLE)?;
    if !trader.health.is_alive() {
        return Err(refusal::DEAD);
    }
    if trader.body.level() < level {
        return Err(refusal::LEVEL_TOO_LOW);
    }
    conduct.allows(turn, Chore::Use)?;
    // An item without effects is used for its own sake.
    let (effects, cooldown) = (&usable.effects, usable.cooldown);
    if !effects.is_empty() && effects.iter().all(|effect| is_wasted(turn, effect, trader.health, mana)) {
        return Err(refusal::NO_EFFECT);
    }
    trader.exchange(turn, Purpose::Use, vec![(asset, -count)], "used")?;
    conduct.rest(turn, Chore::Use, cooldown);
    show_cooldown(turn, conduct);
    Ok(())
}

pub(crate) fn register(registry: &mut Registry) {
    registry.command::<UseItem>("use_item", Delivery::Stream);
    registry.event::<ItemCooldown>("item_cooldown", Audience::Owner);

    registry.on_message::<Refreshed, &Conduct>("show_item_cooldown", |turn, _, _, conduct| {
        show_cooldown(turn, conduct);
        Ok(())
    });

    registry.on_command::<UseItem, (Trader, &mut Conduct, Option<&Mana>)>(
        "use_item",
        |turn, UseItem { item }, (mut trader, mut conduct, mana)| {
            let result = use_item(turn, &mut trader, &mut conduct, mana, &item);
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
