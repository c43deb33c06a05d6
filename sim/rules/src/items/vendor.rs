//! Buying, selling and buying back. Unless a ware is limited, the buyer's own turn does it all.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Key, Registry, Settled, Turn};
use throng_schema::{Audience, Delivery, EntityId, record};

use crate::{
    base::{
        conduct,
        identity::Identity,
        limits::BUY_BACKS,
        refusal::{self, Refusal},
        tuning::Tuning,
    },
    definitions::{
        currency,
        item::{GOLD, ItemDef, asset, item_of},
        mob::MobDef,
    },
    items::{
        dropping::named,
        holdings::{Holdings, Purpose, Stack, Trader, TraderItem},
        partner,
        stock::{Order, Served, Shelf},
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

record! {
    #[derive(Deserialize)]
    struct Browse { vendor: EntityId }
}

record! {
    #[derive(Deserialize)]
    struct BuyBack { vendor: EntityId, item: String }
}

record! {
    #[derive(Clone, Serialize, Deserialize)]
    struct Sale { item: String, count: u32, gold: i64 }
}

record! {
    #[derive(Serialize)]
    struct Wares { stock: Vec<Stack>, buy_back: Vec<Sale> }
}

/// Newest first. It is not saved, or a crash could offer again what has been bought back.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Sales(Vec<Sale>);

type Customer<'a, 'w, 's> = (&'a mut TraderItem<'w, 's>, &'a Identity);

fn dealer<'a>(
    turn: &mut Turn<'a>,
    (trader, me): &Customer<'_, '_, '_>,
    id: EntityId,
    deals: impl Fn(&MobDef) -> bool,
) -> Result<(&'a str, &'a MobDef), Refusal> {
    let (key, vendor) = partner::partner(turn, trader.health, me, id)?;
    if vendor.sells.is_empty() || !deals(vendor) {
        conduct::report(turn, "dealt in what a mob does not deal in");
        return Err(refusal::NOT_DEALT_IN);
    }
    Ok((turn.map().content().name(key).unwrap_or_default(), vendor))
}

/// Hundredths of a coin.
fn worth(turn: &Turn<'_>, def: &ItemDef, count: i64) -> i128 {
    i128::from(def.price) * i128::from(count) * i128::from(Tuning::of(turn.map().content()).sale_percent)
}

/// A limited ware is first ordered, and this runs again once it `is_served`.
fn buy(
    turn: &mut Turn<'_>,
    customer: Customer<'_, '_, '_>,
    buy: &Buy,
    is_served: bool,
) -> Result<(), Refusal> {
    // By the whole name, so that nobody buys a piece of their own devising.
    let ((asset, count), item) = (named(turn, &buy.item, buy.count)?, Key::<ItemDef>::new(&buy.item));
    let (name, vendor) = dealer(turn, &customer, buy.vendor, |vendor| vendor.sells.contains(&item))?;
    let content = turn.map().content();
    let def = content.get(item).ok_or(refusal::UNKNOWN_ITEM)?;
    let costs = def.costs.iter().map(|(&key, &each)| (currency::asset(content, key), each));
    let mut changes = vec![(asset, count)];
    for (asset, each) in [(GOLD.to_owned(), def.price)].into_iter().chain(costs) {
        changes.push((asset, count.checked_mul(-i64::from(each)).ok_or(refusal::TOO_MUCH_GOLD)?));
    }
    if is_served || vendor.stock.iter().all(|supply| supply.item != item) {
        return customer.0.exchange(turn, Purpose::Buy, changes, &format!("bought from mob.{name}"));
    }
    customer.0.admits(content, &changes)?;
    turn.send(buy.vendor, &Order { buyer: turn.id(), item, count });
    Ok(())
}

fn sell(turn: &mut Turn<'_>, customer: Customer<'_, '_, '_>, sell: &Sell) -> Result<(), Refusal> {
    let (asset, count) = named(turn, &sell.item, sell.count)?;
    let ((name, _), trader) = (dealer(turn, &customer, sell.vendor, |_| true)?, customer.0);
    let (.., def) =
        item_of(turn.map().content(), &asset).filter(|it| it.2.price > 0).ok_or(refusal::WORTHLESS)?;
    // Rounded down, since a remainder that ends with the stay must never have been paid out.
    let hundredths = worth(turn, def, count) + i128::from(trader.holdings.sale_remainder);
    let gold = (hundredths / 100).try_into().map_err(|_| refusal::TOO_MUCH_GOLD)?;
    trader.exchange(
        turn,
        Purpose::Sell,
        vec![(asset, -count), (GOLD.to_owned(), gold)],
        &format!("sold to mob.{name}"),
    )?;
    trader.holdings.sale_remainder = (hundredths % 100) as u8;
    Ok(())
}

fn buy_back(
    turn: &mut Turn<'_>,
    customer: Customer<'_, '_, '_>,
    sales: &mut Sales,
    back: &BuyBack,
) -> Result<(), Refusal> {
    let (name, _) = dealer(turn, &customer, back.vendor, |_| true)?;
    let index = sales.0.iter().position(|sale| sale.item == back.item).ok_or(refusal::SOLD_OUT)?;
    let Sale { item, count, gold } = &sales.0[index];
    let changes = vec![(asset(item), (*count).into()), (GOLD.to_owned(), -gold)];
    customer.0.exchange(turn, Purpose::Buy, changes, &format!("bought back from mob.{name}"))?;
    sales.0.remove(index);
    Ok(())
}

fn browse(
    turn: &mut Turn<'_>,
    customer: Customer<'_, '_, '_>,
    sales: &Sales,
    id: EntityId,
) -> Result<(), Refusal> {
    let ((_, vendor), map) = (dealer(turn, &customer, id, |_| true)?, turn.map());
    let shelf = turn.see(id).and_then(|it| it.get::<Shelf>());
    let stock = vendor.stock.iter().map(|supply| Stack {
        item: map.content().name(supply.item).unwrap_or_default().into(),
        count: shelf.map_or(supply.count, |shelf| shelf.left(map, turn.tick(), supply)),
    });
    turn.emit(&Wares { stock: stock.collect(), buy_back: sales.0.clone() }, Some(id));
    Ok(())
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Sales>("sales");
    registry.on_join(|_, avatar| Ok(avatar.with(Sales::default())));
    registry.command::<Buy>("buy", Delivery::Stream);
    registry.command::<Sell>("sell", Delivery::Stream);
    registry.command::<Browse>("browse", Delivery::Stream);
    registry.command::<BuyBack>("buy_back", Delivery::Stream);
    registry.event::<Wares>("wares", Audience::Owner);

    registry.on_command::<Buy, (Trader, &Identity)>("buy", |turn, command, (mut trader, me)| {
        let result = buy(turn, (&mut trader, me), &command, false);
        conduct::answer(turn, "buy", result)
    });
    registry.on_message::<Served, (Trader, &Identity)>(
        "be_served",
        |turn, vendor, Served(order), (mut trader, me)| {
            let result = order.ok_or(refusal::SOLD_OUT).and_then(|order| {
                let item = turn.map().content().name(order.item).unwrap_or_default().into();
                buy(turn, (&mut trader, me), &Buy { vendor, item, count: order.count as u32 }, true)
                    .inspect_err(|_| turn.send(vendor, &Order { count: -order.count, ..order }))
            });
            conduct::answer(turn, "buy", result)
        },
    );
    registry.on_command::<Sell, (Trader, &Identity)>("sell", |turn, command, (mut trader, me)| {
        let result = sell(turn, (&mut trader, me), &command);
        conduct::answer(turn, "sell", result)
    });
    registry.on_command::<BuyBack, (Trader, &Identity, &mut Sales)>(
        "buy_back",
        |turn, back, (mut trader, me, mut sales)| {
            let result = buy_back(turn, (&mut trader, me), &mut sales, &back);
            conduct::answer(turn, "buy_back", result)
        },
    );
    registry.on_command::<Browse, (Trader, &Identity, &Sales)>(
        "browse",
        |turn, command, (mut trader, me, sales)| {
            let result = browse(turn, (&mut trader, me), sales, command.vendor);
            conduct::answer(turn, "browse", result)
        },
    );
    registry.on_message::<Settled, (&Holdings, &mut Sales)>(
        "note_sale",
        |turn, _, settled, (holdings, mut sales)| {
            for (asset, count) in holdings.committed(&settled, Purpose::Sell).into_iter().flatten() {
                let Some((item, _, def)) = item_of(turn.map().content(), asset) else { continue };
                // Rounded up, or selling and buying back would pile up remainders.
                let gold = (worth(turn, def, -count) as u128).div_ceil(100).try_into().unwrap_or(i64::MAX);
                sales.0.insert(0, Sale { item: item.into(), count: -count as u32, gold });
                sales.0.truncate(BUY_BACKS);
            }
            Ok(())
        },
    );
}
