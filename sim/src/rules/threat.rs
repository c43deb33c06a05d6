//! Threat: whom a mob attacks, and who has the credit when it dies.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_schema::{EntityId, Tick};

use super::{
    Damage, Health, Identity, Stance,
    chase::{Chase, Occupied},
    limits::FOES,
    mob::Mob,
    points::Points,
    shove::ABSENCE_TICKS,
    targeting,
};
use crate::{Neighbour, Outcome, Registry, Turn};

/// Another must pass its target's threat by this much, or it would turn with every blow.
const MARGIN_PERCENT: u128 = 110;
/// Friends that one call for help reaches.
const HELPERS: usize = 8;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Manner {
    Direct,
    /// It counts only with a mob that is fighting already.
    Aside,
    /// Those who come to help call nobody else, or one blow would rouse a whole map.
    Help,
}

/// The message "be angry with this one".
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Threaten {
    who: EntityId,
    amount: Points,
    manner: Manner,
}

impl Threaten {
    pub(super) fn directly(who: EntityId, amount: Points) -> Self {
        Self { who, amount, manner: Manner::Direct }
    }

    pub(super) fn aside(who: EntityId, amount: Points) -> Self {
        Self { who, amount, manner: Manner::Aside }
    }

    pub(super) fn help(who: EntityId) -> Self {
        Self { who, amount: Points::default(), manner: Manner::Help }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Foe {
    id: EntityId,
    threat: Points,
    /// When it was last seen alive, or last made threat.
    seen: Tick,
}

/// In the order in which they joined the fight. The dead and the departed stay on it, for the credit.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub(super) struct Threat(Vec<Foe>);

impl Threat {
    pub(super) fn add(&mut self, id: EntityId, amount: Points, now: Tick) {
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

    pub(super) fn clear(&mut self) {
        self.0 = Vec::new();
    }

    pub(super) fn everyone(&self) -> impl Iterator<Item = EntityId> {
        self.0.iter().map(|foe| foe.id)
    }

    /// Those who have made threat, and were there at the last look.
    pub(super) fn active(&self) -> impl Iterator<Item = EntityId> {
        self.0.iter().filter(|foe| foe.threat > Points::default()).map(|foe| foe.id)
    }

    /// Whom to attack, of those who are alive and here, and whether it `can_reach` that one. Any that it can
    /// comes before all that it cannot. Whether they are stunned does not matter.
    pub(super) fn choose(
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
            let reachable = match turn.see(foe.id) {
                Some(other) if targeting::is_foe(turn.map(), me, &other) => {
                    foe.seen = now;
                    can_reach(&other)
                }
                // It was there at the last look, so it may be in a teleport.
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

pub(super) fn call_for_help(turn: &mut Turn<'_>, me: &Identity, radius: f32, who: EntityId) {
    let (map, here) = (turn.map(), turn.pose().position);
    let near = if radius > 0.0 { turn.within(radius) } else { return };
    let friends = near.iter().filter(|other| {
        !other.is_player()
            && targeting::living_stance(map, me, other) == Some(Stance::Friendly)
            && targeting::reach(map, here, other.position(), radius).is_ok()
    });
    friends.take(HELPERS).for_each(|friend| turn.send(friend.id(), &Threaten::help(who)));
}

pub(super) type Angered<'a> = (&'a Mob, &'a Health, &'a mut Threat, Occupied);

pub(super) fn anger(
    turn: &mut Turn<'_>,
    Threaten { who, amount, manner }: Threaten,
    (mob, health, threat, (chasing, homing)): (&Mob, &Health, &mut Threat, (bool, bool)),
) -> Outcome {
    if homing || who == turn.id() || !chasing && manner == Manner::Aside {
        return Ok(());
    }
    let is_first = threat.0.is_empty();
    threat.add(who, amount, turn.tick());
    if is_first && !chasing && health.is_alive() && !mob.def(turn.map())?.passive {
        turn.insert(Chase::after(who, turn.tick(), manner == Manner::Direct));
    }
    Ok(())
}

pub(super) fn register(registry: &mut Registry) {
    registry.component::<Threat>("threat");
    registry.message::<Threaten>("threaten");

    registry.on_message::<Damage, Angered>(
        "retaliate",
        |turn, _, damage, (mob, health, mut threat, occupied)| {
            anger(
                turn,
                Threaten::directly(damage.attacker, damage.threat),
                (mob, health, &mut threat, occupied),
            )
        },
    );
    registry.on_message::<Threaten, Angered>(
        "take_threat",
        |turn, _, threaten, (mob, health, mut threat, occupied)| {
            anger(turn, threaten, (mob, health, &mut threat, occupied))
        },
    );
}
