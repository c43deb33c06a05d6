//! Kills and deaths wear out what an avatar has on.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Registry, Turn};

use crate::{
    base::review::Review,
    definitions::economy::Economy,
    items::holdings::{Purpose, Trader, TraderItem},
    progression::rewards::Killed,
};

/// Only those who have worn a unique piece look for their own death.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Wearing {
    was_alive: bool,
}

/// `points` is given each piece's durability.
fn wear_out(turn: &mut Turn<'_>, trader: &mut TraderItem<'_, '_>, points: impl Fn(u32) -> u32) {
    let changes = trader.edit_pieces(turn.map().content(), |piece, def, is_worn| {
        if let Some(most) = def.durability.filter(|_| is_worn) {
            piece.wear = piece.wear.saturating_add(points(most)).min(most);
        }
    });
    if !changes.is_empty() {
        trader.reserve(turn, Purpose::Other, changes, "worn");
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Wearing>("wearing");

    registry.rule::<(&Review, Trader, Option<&Wearing>)>("begin_to_wear", |turn, (_, trader, wearing)| {
        if wearing.is_none() && !trader.worn.pieces.is_empty() {
            turn.insert(Wearing { was_alive: trader.health.is_alive() });
        }
        Ok(())
    });
    registry.rule::<(&mut Wearing, Trader)>("wear_by_death", |turn, (mut wearing, mut trader)| {
        if wearing.was_alive != trader.health.is_alive() {
            wearing.was_alive ^= true;
            let percent = if wearing.was_alive { 0 } else { Economy::of(turn.map().content()).death_wear };
            wear_out(turn, &mut trader, |most| (most * percent).div_ceil(100));
        }
        Ok(())
    });
    registry.on_message::<Killed, (&Wearing, Trader)>("wear_by_kill", |turn, _, _, (_, mut trader)| {
        let kills = Economy::of(turn.map().content()).kills_a_wear;
        if kills > 0 && turn.dice("wear").roll(1..=kills) == 1 {
            wear_out(turn, &mut trader, |_| 1);
        }
        Ok(())
    });
}
