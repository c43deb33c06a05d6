//! A mob's death, and what its killer gets: experience at once, and gold through the ledger.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_schema::{Audience, Tick, record};

use super::{Health, Identity, creature::Mob};
use crate::{Registry, Settled};

/// The ledger's name for it.
const GOLD: &str = "gold";

/// A copy of what the ledger holds. It changes only when the store says so, and is never saved.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Purse {
    gold: i64,
}

impl Purse {
    pub(super) fn holding(balances: &[(String, i64)]) -> Self {
        Self { gold: gold_in(balances).unwrap_or(0) }
    }

    /// The committed balance.
    pub fn gold(&self) -> i64 {
        self.gold
    }
}

fn gold_in(balances: &[(String, i64)]) -> Option<i64> {
    balances.iter().find(|(asset, _)| asset == GOLD).map(|(_, balance)| *balance)
}

/// What an avatar has earned by killing.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Experience {
    points: u64,
}

impl Experience {
    /// The points so far.
    pub fn points(&self) -> u64 {
        self.points
    }
}

record! {
    /// The message to a killer, and the event for its client.
    #[derive(Serialize, Deserialize)]
    struct Killed { kind: String, gold: i64, experience: u64 }
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Corpse {
    until: Tick,
}

pub(super) fn register(registry: &mut Registry) {
    registry.component::<Purse>("purse").field("gold", Audience::Owner, Purse::gold);
    registry
        .component::<Experience>("experience")
        .field("points", Audience::Owner, Experience::points)
        .saved(Experience::clone, |experience, saved| *experience = saved);
    registry.component::<Corpse>("corpse");
    registry.message::<Killed>("killed");
    registry.event::<Killed>("killed", Audience::Owner);

    registry.rule::<(&Mob, &Health, &Identity)>("fall", |turn, (mob, health, identity)| {
        if health.is_alive() {
            return Ok(());
        }
        let def = mob.def(turn.map())?;
        if let Some(killer) = health.killer {
            let (gold, experience) = (def.gold.into(), def.experience.into());
            turn.send(killer, &Killed { kind: identity.kind().to_owned(), gold, experience });
        }
        // Its spawner counts from now, however long the corpse lies.
        turn.disown();
        turn.remove::<Mob>();
        turn.insert(Corpse { until: turn.tick() + turn.map().ticks(def.corpse) });
        Ok(())
    });

    registry.rule::<&Corpse>("rot", |turn, corpse| {
        if turn.tick() < corpse.until {
            turn.wake_at(corpse.until)
        } else {
            turn.despawn()
        }
        Ok(())
    });

    registry.on_message::<Killed, &mut Experience>("earn", |turn, victim, killed, mut experience| {
        experience.points = experience.points.saturating_add(killed.experience);
        if killed.gold > 0 {
            turn.transact(vec![(GOLD.to_owned(), killed.gold)], &format!("killed {}", killed.kind));
        }
        turn.emit(&killed, Some(victim));
        Ok(())
    });

    registry.on_message::<Settled, &mut Purse>("count_gold", |_, _, settled, mut purse| {
        purse.gold = settled.outcome.ok().and_then(|balances| gold_in(&balances)).unwrap_or(purse.gold);
        Ok(())
    });
}
