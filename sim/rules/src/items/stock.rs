//! Wares that run out. The vendor counts them, so of two who order the last at once, one gets it.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Key, Map, Registry};
use throng_schema::{EntityId, Tick};

use crate::{
    combat::creature::Body,
    definitions::{item::ItemDef, mob::Supply},
};

/// For each ware, the tick at which the vendor has all of it again. A vendor gets this with its first order.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Shelf(Vec<(Key<ItemDef>, Tick)>);

impl Shelf {
    fn full_at(&self, item: Key<ItemDef>, now: Tick) -> Tick {
        self.0.iter().find(|it| it.0 == item).map_or(now, |it| it.1.max(now))
    }

    pub(crate) fn left(&self, map: &Map, now: Tick, supply: &Supply) -> u32 {
        let missing = (self.full_at(supply.item, now) - now).div_ceil(map.ticks(supply.restock).max(1));
        u64::from(supply.count).saturating_sub(missing) as u32
    }
}

/// To a vendor. A count below zero gives back what the buyer could not take after all.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) buyer: EntityId,
    pub(crate) item: Key<ItemDef>,
    pub(crate) count: i64,
}

/// The vendor's answer: the order, if it has set that much aside.
#[derive(Serialize, Deserialize)]
pub(crate) struct Served(pub(crate) Option<Order>);

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Shelf>("shelf").observed();
    registry.message::<Order>("order_wares");
    registry.message::<Served>("served");

    registry.on_message::<Order, (&Body, Option<&mut Shelf>)>(
        "serve_order",
        |turn, _, order, (body, shelf)| {
            let Some(mut shelf) = shelf else {
                turn.insert(Shelf::default());
                turn.send(turn.id(), &order);
                return Ok(());
            };
            let (map, now) = (turn.map(), turn.tick());
            let supply =
                body.breed(map.content()).and_then(|def| def.stock.iter().find(|it| it.item == order.item));
            let supply = supply.filter(|supply| order.count <= shelf.left(map, now, supply).into());
            if let Some(supply) = supply {
                let ticks = order.count * map.ticks(supply.restock).max(1) as i64;
                let full_at = shelf.full_at(order.item, now).saturating_add_signed(ticks);
                shelf.0.retain(|it| it.0 != order.item);
                shelf.0.push((order.item, full_at));
            }
            if order.count > 0 {
                turn.send(order.buyer, &Served(supply.and(Some(order))));
            }
            Ok(())
        },
    );
}
