//! A pet: a mob that follows a player, fights for them, and takes their orders.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Neighbour, Outcome, Registry, Turn};
use throng_schema::{EntityId, Pose, Tick};

use crate::{
    ai::{
        chase::Chase,
        leash::Homing,
        mob::Mob,
        pet_keeping::{Keeper, Order, PetFell},
        threat::Threat,
    },
    base::{
        health::Health,
        identity::Identity,
        points::Points,
        sight::{ABSENCE_TICKS, reach},
    },
    combat::{casting::Caster, deed::Deed, fighting::Combat, stats::Stats},
    movement::{pathing::Legs, trail::Trail},
};

/// How often one that stands looks at its owner, and one that runs looks for a path.
const LOOK_TICKS: Tick = 6;
/// It stands within so many metres of its owner, and is put beside one who is so many away.
const HEEL: (f32, f32) = (3.0, 30.0);
/// Seconds without a way to its owner after which it is put there too.
const LOST_SECONDS: f32 = 3.0;
/// Outside a fight it regains this share of its health each second.
const MENDING: u32 = 20;

/// Neighbours can find it by its owner.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Pet {
    pub(crate) owner: EntityId,
    /// Which of its owner's calls it came on. It goes when there is a later one.
    pub(super) call: u32,
    /// When it last saw its owner, last had a way there, and next looks for one.
    seen: Tick,
    hopeful: Tick,
    replan: Tick,
    stays: bool,
    /// Its fight was ordered, so it goes on with it even if it is passive.
    is_ordered: bool,
}

type Faculties<'a> = (&'a mut Mob, &'a mut Legs, &'a mut Threat, &'a mut Caster);

fn break_off(turn: &mut Turn<'_>, threat: &mut Threat, caster: &mut Caster) {
    threat.clear();
    caster.stop(turn);
    turn.remove::<Chase>();
    turn.remove::<Trail>();
}

impl Pet {
    pub(super) fn new(owner: EntityId, call: u32, now: Tick) -> Self {
        Self { owner, call, seen: now, hopeful: now, replan: 0, stays: false, is_ordered: false }
    }

    fn heel(
        &mut self,
        turn: &mut Turn<'_>,
        owner: Neighbour<'_>,
        (mob, legs): (&Mob, &mut Legs),
        speed: f32,
    ) -> Outcome {
        let (map, now, here, goal) = (turn.map(), turn.tick(), turn.pose().position, owner.position());
        if !legs.is_committed() && (self.stays || speed == 0.0 || reach(turn, here, goal, HEEL.0).is_ok()) {
            legs.stop();
            self.hopeful = now;
            return Ok(());
        }
        if now >= self.replan {
            self.replan = now + LOOK_TICKS;
            if legs.plan(turn, mob.def(map)?, goal, HEEL.0)? {
                self.hopeful = now;
            }
        }
        let is_lost = here.distance(goal) > HEEL.1 || now > self.hopeful + map.ticks(LOST_SECONDS);
        if is_lost && mob.home.position.distance(goal) < HEEL.0 {
            turn.teleport(Pose { position: mob.home.position, ..turn.pose() });
            (*legs, self.hopeful) = (Legs::at(mob.home), now);
            return Ok(());
        }
        Ok(legs.run(turn, speed)?)
    }

    fn serve(
        &mut self,
        turn: &mut Turn<'_>,
        (mob, legs, threat, caster): Faculties<'_>,
        (me, stats, is_chasing): (&mut Identity, &Stats, bool),
    ) -> Outcome {
        let now = turn.tick();
        let Some(owner) = turn.see(self.owner) else {
            if now > self.seen + LOOK_TICKS + 3 * ABSENCE_TICKS {
                turn.despawn();
            }
            return Ok(());
        };
        self.seen = now;
        let keeper = owner
            .get::<Keeper>()
            .filter(|it| it.call == self.call && owner.get().is_some_and(Health::is_alive));
        let Some(keeper) = keeper else {
            turn.despawn();
            return Ok(());
        };
        // It hides, duels and enters phases with its owner.
        let labels = owner.get().and_then(Identity::labels);
        if me.labels() != labels {
            me.relabel(turn, |own| *own = labels.cloned().unwrap_or_default());
        }
        // Its leash runs from its owner.
        if mob.home.position.distance(owner.position()) > 1.0 {
            mob.home = turn.map().terrain().locate(owner.position(), 2.0).unwrap_or(mob.home);
        }
        self.is_ordered &= is_chasing;
        match is_chasing {
            true if keeper.is_passive() && !self.is_ordered => break_off(turn, threat, caster),
            true => self.hopeful = now,
            false => self.heel(turn, owner, (mob, legs), stats.speed())?,
        }
        Ok(())
    }
}

/// The credit for a kill goes by it, also in a game without pets.
pub(crate) fn register_state(registry: &mut Registry) {
    registry.component::<Pet>("pet").keyed(|pet| pet.owner.to_bits());
}

/// This comes before mobs fight.
pub(crate) fn register(registry: &mut Registry) {
    // A boss that rewards its nearest enemy may well find the pet there.
    registry.on_message::<Deed, &Pet>("pass_to_owner", |turn, _, deed, pet| {
        if matches!(deed, Deed::Exchange(_) | Deed::Phase(..) | Deed::Set(..) | Deed::Add(..)) {
            turn.send(pet.owner, &deed);
        }
        Ok(())
    });
    registry.on_message::<Order, (&mut Pet, &mut Threat, &mut Caster, &Mob)>(
        "obey",
        |turn, _, order, (mut pet, mut threat, mut caster, _)| {
            break_off(turn, &mut threat, &mut caster);
            (pet.stays, pet.is_ordered) = (order == Order::Stay, matches!(order, Order::Attack(_)));
            if let Order::Attack(target) = order {
                threat.add(target, Points::whole(u32::MAX), turn.tick());
                turn.insert(Chase::after(target, turn.tick(), false));
            }
            Ok(())
        },
    );
    registry.rule::<(&Pet, &mut Health, &Combat)>("tend_pet", |turn, (pet, mut health, combat)| {
        let (now, second) = (turn.tick(), Tick::from(turn.map().tick_hz()));
        if !health.is_alive() {
            turn.send(pet.owner, &PetFell(pet.call));
            turn.remove::<Pet>();
        } else if health.current() < health.max() && !combat.is_fighting(now) && now % second == 0 {
            let points = health.current().saturating_add(health.max().div_ceil(MENDING));
            health.set(points);
        }
        turn.wake_at((now + LOOK_TICKS).min((now + 1).next_multiple_of(second)));
        Ok(())
    });
    registry.rule::<(&mut Pet, Faculties, &mut Identity, &Stats, Option<&Chase>)>(
        "serve",
        |turn, (mut pet, (mut mob, mut legs, mut threat, mut caster), mut me, stats, chase)| {
            pet.serve(
                turn,
                (&mut mob, &mut legs, &mut threat, &mut caster),
                (&mut me, stats, chase.is_some()),
            )
        },
    );
}

/// This comes after that, and before they go home.
pub(crate) fn register_staying(registry: &mut Registry) {
    // Going home would make it immune, and then whole.
    registry.rule::<(&Pet, &Homing)>("stay_out", |turn, _| {
        turn.remove::<Homing>();
        Ok(())
    });
}
