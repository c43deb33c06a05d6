//! How a party shares what a corpse holds.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Registry, Turn};
use throng_schema::{EntityId, Tick};

use crate::{
    definitions::item::{Changes, item_of},
    items::{holdings::Holdings, loot::Loot, rolling},
};

/// A message from the host to an avatar: how its party shares loot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum LootMethod {
    /// Whoever has the credit may take it.
    #[default]
    Free,
    /// They take turns.
    RoundRobin,
    /// They take turns, and roll for what is not common.
    NeedGreed,
}

/// On those whose party has another method than the free one.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Sharing {
    method: LootMethod,
    /// Who had the last turn that it gave out.
    last: Option<EntityId>,
}

/// A corpse asks one member whose turn it is among these. Corpses that fall together could not agree by themselves.
#[derive(Serialize, Deserialize)]
struct WhoseTurn(Vec<EntityId>);

#[derive(Serialize, Deserialize)]
struct TheirTurn(EntityId);

/// Has the mob whose turn it is hold these goods. Until that tick they are for the sharers, who are in order.
pub(crate) fn leave(
    turn: &mut Turn<'_>,
    mut goods: Changes,
    mut sharers: Vec<EntityId>,
    until: Tick,
    source: &str,
) {
    let content = turn.map().content();
    let arbiter = sharers.iter().find_map(|&id| Some((id, turn.see(id)?.get::<Sharing>()?.method)));
    if let Some((arbiter, method)) = arbiter.filter(|_| sharers.len() > 1) {
        let is_prize = |good: &mut (String, i64)| {
            method == LootMethod::NeedGreed && item_of(content, &good.0).is_some_and(|it| !it.2.is_common())
        };
        goods.extract_if(.., is_prize).for_each(|prize| rolling::put_up(turn, prize, &sharers, source));
        if !goods.is_empty() {
            turn.send(arbiter, &WhoseTurn(std::mem::take(&mut sharers)));
        }
    }
    if !goods.is_empty() {
        turn.insert(Loot::new(goods, Some((sharers, until))));
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Sharing>("sharing").observed();
    registry.message::<LootMethod>("loot_method");
    registry.message::<WhoseTurn>("whose_turn");
    registry.message::<TheirTurn>("their_turn");

    registry.on_message::<LootMethod, &Holdings>("share_loot", |turn, _, method, _| {
        match method {
            LootMethod::Free => turn.remove::<Sharing>(),
            _ => turn.insert(Sharing { method, last: None }),
        }
        Ok(())
    });
    registry.on_message::<WhoseTurn, Option<&mut Sharing>>(
        "give_turn",
        |turn, corpse, WhoseTurn(all), sharing| {
            let last = sharing.as_ref().and_then(|it| it.last);
            if let Some(&next) = all.iter().find(|&&id| Some(id) > last).or(all.first()) {
                sharing.into_iter().for_each(|mut it| it.last = Some(next));
                turn.send(corpse, &TheirTurn(next));
            }
            Ok(())
        },
    );
    registry.on_message::<TheirTurn, &mut Loot>("take_turn", |_, _, TheirTurn(looter), mut loot| {
        loot.award(vec![looter]);
        Ok(())
    });
}
