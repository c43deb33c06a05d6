//! Buying and selling. A vendor has no state, so the buyer's own turn does it all.

use serde::Deserialize;
use throng_kernel::{Registry, Turn};
use throng_schema::{Delivery, EntityId, record};

use crate::{
    base::{
        conduct,
        identity::Identity,
        refusal::{self, Refusal},
        tuning::Tuning,
    },
    definitions::item::{GOLD, item_of},
    items::{
        dropping::named,
        holdings::{Purpose, Trader, TraderItem},
        partner,
    },
};

record! {
    #[derive(Deserialize)]
    struct Buy { vendor: EntityId, item: String, count: u32 }
}

record! {
    #[derive(Deserialize)]
    struct Sell { vendor: EntityId, item: String, count: u32 }
}

fn deal(
    turn: &mut Turn<'_>,
    (trader, me): (&mut TraderItem<'_, '_>, &Identity),
    purpose: Purpose,
    (vendor, item, count): (EntityId, &str, u32),
) -> Result<(), Refusal> {
    let content = turn.map().content();
    let ((asset, count), (key, vendor)) =
        (named(turn, item, count)?, partner::partner(turn, trader.health, me, vendor)?);
    let (_, item, def) = item_of(content, &asset).ok_or(refusal::UNKNOWN_ITEM)?;
    if vendor.sells.is_empty() || purpose == Purpose::Buy && !vendor.sells.contains(&item) {
        conduct::report(turn, "dealt in what a mob does not deal in");
        return Err(refusal::NOT_DEALT_IN);
    }
    let (vendor, price) = (content.name(key).unwrap_or_default(), i64::from(def.price));
    let (worth, owed) = (i128::from(price) * i128::from(count), i128::from(trader.holdings.sale_remainder));
    let (count, gold, owed, reason) = match purpose {
        Purpose::Buy => (count, -worth, owed, format!("bought from mob.{vendor}")),
        _ if price == 0 => return Err(refusal::WORTHLESS),
        _ => {
            // Rounded down, since a remainder that ends with the stay must never have been paid out.
            let hundredths = worth * i128::from(Tuning::of(content).sale_percent) + owed;
            (-count, hundredths / 100, hundredths % 100, format!("sold to mob.{vendor}"))
        }
    };
    let gold = gold.try_into().map_err(|_| refusal::TOO_MUCH_GOLD)?;
    trader.exchange(turn, purpose, vec![(asset, count), (GOLD.to_owned(), gold)], &reason)?;
    trader.holdings.sale_remainder = owed as u8;
    Ok(())
}

pub(crate) fn register(registry: &mut Registry) {
    registry.command::<Buy>("buy", Delivery::Stream);
    registry.command::<Sell>("sell", Delivery::Stream);

    registry.on_command::<Buy, (Trader, &Identity)>("buy", |turn, buy, (mut trader, me)| {
        let result = deal(turn, (&mut trader, me), Purpose::Buy, (buy.vendor, &buy.item, buy.count));
        conduct::answer(turn, "buy", result)
    });
    registry.on_command::<Sell, (Trader, &Identity)>("sell", |turn, sell, (mut trader, me)| {
        let result = deal(turn, (&mut trader, me), Purpose::Sell, (sell.vendor, &sell.item, sell.count));
        conduct::answer(turn, "sell", result)
    });
}
