//! Threat: whom a mob attacks, and who has the credit when it dies.

use bevy_ecs::{component::Component, query::QueryData};
use serde::{Deserialize, Serialize};
use throng_kernel::{Neighbour, Outcome, Registry, Turn};
use throng_schema::{EntityId, Tick};

use crate::{
    ai::{
        chase::{Chase, Occupied},
        mob::Mob,
    },
    base::{
        faction::Stance,
        health::Health,
        identity::Identity,
        limits::FOES,
        points::Points,
        sight::{self, ABSENCE_TICKS},
    },
    combat::{
        damage::Damage,
        deed::Deed,
        threaten::{Manner, Threaten},
    },
};

/// Another must pass its target's threat by this much, or it would turn with every blow.
const MARGIN_PERCENT: u128 = 110;
/// Friends that one call for help reaches.
const HELPERS: usize = 8;
/// The nearest mobs that forget one who sheds threat.
const FORGETTERS: usize = 512;

/// The message "forget this percent of my threat".
#[derive(Serialize, Deserialize)]
struct Forget(u8);

#[derive(Clone, Serialize, Deserialize)]
struct Foe {
    id: EntityId,
    threat: Points,
    /// When it was last seen alive, or last made threat.
    seen: Tick,
}

/// A mob's enemies, in the order in which they joined the fight. The dead and the departed stay on it, for the credit.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct Threat(Vec<Foe>);

impl Threat {
    pub(crate) fn add(&mut self, id: EntityId, amount: Points, now: Tick) {
        if let Some(foe) = self.0.iter_mut().find(|foe| foe.id == id) {
            (foe.threat, foe.seen) = (foe.threat + amount, now);
            return;
        }
        if self.0.len() >= FOES {
            // The first keeps its claim.
            let least = (1..FOES).min_by_key(|&index| self.0[index].threat).unwrap_or(0);
            if self.0[least].threat >= amount {
                return;
            }
            self.0.remove(least);
        }
        self.0.push(Foe { id, threat: amount, seen: now });
    }

    pub(crate) fn clear(&mut self) {
        self.0 = Vec::new();
    }

    /// Each enemy with its threat.
    pub fn iter(&self) -> impl Iterator<Item = (EntityId, Points)> {
        self.0.iter().map(|foe| (foe.id, foe.threat))
    }

    pub(crate) fn everyone(&self) -> impl Iterator<Item = EntityId> {
        self.0.iter().map(|foe| foe.id)
    }

    /// Those who have made threat, and were there at the last look.
    pub(crate) fn active(&self) -> impl Iterator<Item = EntityId> {
        self.0.iter().filter(|foe| foe.threat > Points::default()).map(|foe| foe.id)
    }

    /// Whom to attack, of those who are alive and here, and whether it `can_reach` that one. Any that it can
    /// comes before all that it cannot. Whether they are stunned does not matter.
    pub(crate) fn choose(
        &mut self,
        turn: &Turn<'_>,
        me: &Identity,
        current: EntityId,
        taunter: Option<EntityId>,
        since: Tick,
        can_reach: impl Fn(&Neighbour<'_>) -> bool,
    ) -> Option<(EntityId, bool)> {
        let now = turn.tick();
        taunter.into_iter().for_each(|id| self.add(id, Points::default(), now));
        let (mut best, mut held, mut taunting) = (None::<((bool, Points), EntityId)>, None, None);
        for (index, foe) in self.0.iter_mut().enumerate() {
            let reachable = match turn.see(foe.id).filter(|other| me.perceives(turn.pose(), other)) {
                Some(other) if sight::is_foe(turn.map(), me, &other) => {
                    foe.seen = now;
                    can_reach(&other)
                }
                // It was there at the last look, so it may be in a teleport, or be coming out of stealth.
                None if foe.seen >= since && now <= since.max(foe.seen) + 3 * ABSENCE_TICKS => true,
                _ => {
                    foe.threat = Points::default();
                    continue;
                }
            };
            let rank = (reachable, foe.threat);
            best = best.filter(|best| best.0 >= rank).or(Some((rank, foe.id)));
            held = held.or((foe.id == current).then_some(rank));
            taunting = taunting.or((Some(foe.id) == taunter).then_some((reachable, index)));
        }
        let ((reachable, most), top) = best?;
        if let Some((_, index)) = taunting.filter(|taunting| taunting.0 == reachable) {
            self.0[index].threat = most;
            return Some((self.0[index].id, reachable));
        }
        let percent = |threat: Points, percent| u128::from(threat.millionths()) * percent;
        let holds = held
            .is_some_and(|held| held.0 == reachable && percent(most, 100) <= percent(held.1, MARGIN_PERCENT));
        Some((if holds { current } else { top }, reachable))
    }
}

pub(crate) fn call_for_help(turn: &mut Turn<'_>, me: &Identity, radius: f32, who: EntityId) {
    let (map, here) = (turn.map(), turn.pose().position);
    let near = if radius > 0.0 { turn.within(radius) } else { return };
    let friends = near.iter().filter(|other| {
        !other.is_player()
            && sight::living_stance(map, me, other) == Some(Stance::Friendly)
            && sight::reach(turn, here, other.position(), radius).is_ok()
    });
    Vec::from_iter(friends.take(HELPERS))
        .into_iter()
        .for_each(|friend| turn.send(friend.id(), &Threaten::help(who)));
}

/// A living mob, as a rule needs it to make it angry.
#[derive(QueryData)]
#[query_data(mutable)]
pub struct Provocable {
    mob: &'static Mob,
    health: &'static Health,
    threat: &'static mut Threat,
    occupied: Occupied,
}

impl ProvocableItem<'_, '_> {
    /// Adds threat against someone, and starts a fight if it is in none. A mob that is going home ignores it.
    pub fn provoke(&mut self, turn: &mut Turn<'_>, who: EntityId, amount: Points) -> Outcome {
        self.anger(turn, Threaten::directly(who, amount))
    }

    pub(crate) fn anger(
        &mut self,
        turn: &mut Turn<'_>,
        Threaten { who, amount, manner }: Threaten,
    ) -> Outcome {
        let (chasing, homing) = self.occupied;
        if homing || who == turn.id() || !chasing && manner == Manner::Aside {
            return Ok(());
        }
        let is_first = self.threat.0.is_empty();
        self.threat.add(who, amount, turn.tick());
        if is_first && !chasing && self.health.is_alive() && !self.mob.def(turn.map())?.passive {
            turn.insert(Chase::after(who, turn.tick(), manner == Manner::Direct));
        }
        Ok(())
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Threat>("threat").preload(|threat, _| Some(threat.0.first()?));
    registry.message::<Threaten>("threaten");
    registry.message::<Forget>("forget");

    registry.on_message::<Deed, ()>("shed_threat", |turn, _, deed, ()| {
        if let Deed::ShedThreat(percent) = deed {
            let near = turn.within(turn.map().interaction_range());
            let mobs = near.iter().filter(|it| !it.is_player() && it.get().is_some_and(Health::is_alive));
            mobs.take(FORGETTERS).for_each(|mob| turn.send(mob.id(), &Forget(percent)));
        }
        Ok(())
    });
    registry.on_message::<Forget, &mut Threat>("forget", |_, who, Forget(percent), mut threat| {
        threat.0.retain(|foe| foe.id != who || percent < 100);
        let foe = threat.0.iter_mut().find(|foe| foe.id == who);
        foe.into_iter().for_each(|foe| foe.threat = foe.threat.times(100 - u64::from(percent), 100));
        Ok(())
    });

    registry.on_message::<Damage, Provocable>("retaliate", |turn, _, damage, mut mob| {
        mob.provoke(turn, damage.attacker, damage.threat)
    });
    registry.on_message::<Threaten, Provocable>("take_threat", |turn, _, threaten, mut mob| {
        mob.anger(turn, threaten)
    });
}
