//! A player's side of having a pet. It is saved as a kind and its health, and called anew wherever the player comes.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Key, Outcome, Registry, Turn};
use throng_schema::{Delivery, EntityId, Tick, record};

use crate::{
    ai::{mob::Mob, pet::Pet, wander::Wander},
    base::{
        conduct,
        health::Health,
        identity::Identity,
        refusal::{self, Refusal},
        review::Review,
        sight::is_foe,
    },
    combat::{damage::Damage, deed::Deed, threaten::Threaten},
    definitions::mob::MobDef,
};

/// How often it looks for its pet. One that was not there at two looks is called again.
const LOOK_TICKS: Tick = 10;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Kept {
    mob: Key<MobDef>,
    /// None until it has been seen.
    health: Option<u32>,
    is_passive: bool,
}

/// Every avatar has one, since a save is loaded into it.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub(super) struct Keeper {
    kept: Option<Kept>,
    /// Counts the times that it has called or dismissed a pet.
    pub(super) call: u32,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    pet: Option<Kept>,
}

/// Only those who have a pet cost anything.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Keeping {
    pet: Option<EntityId>,
    /// When it last saw or called its pet.
    seen: Option<Tick>,
}

/// The message of a player to their pet.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Order {
    Attack(EntityId),
    Follow,
    Stay,
}

/// The message of a pet that has died, with its call.
#[derive(Serialize, Deserialize)]
pub(super) struct PetFell(pub(super) u32);

record! {
    #[derive(Deserialize)]
    struct OrderPet { order: String, target: Option<EntityId> }
}

impl Keeper {
    pub(super) fn is_passive(&self) -> bool {
        self.kept.is_some_and(|kept| kept.is_passive)
    }

    fn keep(&mut self, turn: &mut Turn<'_>, kept: Option<Kept>) {
        (self.kept, self.call) = (kept, self.call.wrapping_add(1));
        if kept.is_some() { turn.insert(Keeping::default()) } else { turn.remove::<Keeping>() }
    }

    fn call(&mut self, turn: &mut Turn<'_>, kept: Kept, me: &Identity) -> Result<bool, &'static str> {
        let (map, pose) = (turn.map(), turn.pose());
        let Some(ground) = map.terrain().locate(pose.position, 2.0) else { return Ok(false) };
        self.call = self.call.wrapping_add(1);
        let identity = Mob::new(kept.mob, ground).identity(map, Some(me.faction()))?;
        let identity = identity.labelled(|labels| *labels = me.labels().cloned().unwrap_or_default());
        let mut pet = Mob::blueprint(map, kept.mob, ground, pose.facing)?.without::<Wander>().with(identity);
        if let Some(points) = kept.health {
            let mut health = Health::new(Mob::new(kept.mob, ground).stats(map)?.most_health());
            health.set(points.max(1));
            pet = pet.with(health);
        }
        turn.spawn(pet.with(Pet::new(turn.id(), self.call, turn.tick())));
        Ok(true)
    }

    fn look(
        &mut self,
        turn: &mut Turn<'_>,
        keeping: &mut Keeping,
        me: &Identity,
        health: &Health,
    ) -> Outcome {
        let now = turn.tick();
        // A pet that the content lacks waits for it.
        let Some(kept) = self.kept.as_mut().filter(|it| turn.map().content().get(it.mob).is_some()) else {
            turn.remove::<Keeping>();
            return Ok(());
        };
        let pet = turn
            .find::<Pet>(turn.id().to_bits())
            .filter(|it| it.get::<Pet>().is_some_and(|it| it.call == self.call));
        keeping.pet = pet.map(|pet| pet.id());
        if let Some(pet) = pet {
            (kept.health, keeping.seen) = (pet.get().map(Health::current), Some(now));
        } else if health.is_alive() && keeping.seen.is_none_or(|seen| now > seen + 2 * LOOK_TICKS) {
            let kept = *kept;
            keeping.seen = self.call(turn, kept, me)?.then_some(now);
        }
        turn.wake_at(now + if keeping.seen == Some(now) && pet.is_none() { 1 } else { LOOK_TICKS });
        Ok(())
    }

    fn order(
        &mut self,
        turn: &mut Turn<'_>,
        pet: Option<EntityId>,
        me: &Identity,
        command: &OrderPet,
    ) -> Result<(), Refusal> {
        let kept = self.kept.as_mut().ok_or(refusal::NO_PET)?;
        let order = match &*command.order {
            "attack" => {
                let target =
                    command.target.and_then(|id| turn.see(id)).filter(|it| me.perceives(turn.pose(), it));
                let target = target.ok_or(refusal::NO_SUCH_TARGET)?;
                is_foe(turn.map(), me, &target)
                    .then(|| Order::Attack(target.id()))
                    .ok_or(refusal::NOT_AN_ENEMY)?
            }
            "follow" => Order::Follow,
            "stay" => Order::Stay,
            manner @ ("passive" | "defend") => {
                kept.is_passive = manner == "passive";
                return Ok(());
            }
            "dismiss" => {
                self.keep(turn, None);
                return Ok(());
            }
            _ => return Err(refusal::UNKNOWN_ORDER),
        };
        pet.map(|pet| turn.send(pet, &order)).ok_or(refusal::NO_PET)
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry
        .component::<Keeper>("keeper")
        .observed()
        .saved(|keeper| Saved { pet: keeper.kept }, |keeper, saved| keeper.kept = saved.pet);
    registry.component::<Keeping>("keeping").target_field("pet", |keeping| keeping.pet);
    registry.on_join(|_, avatar| Ok(avatar.with(Keeper::default())));
    registry.message::<Order>("order");
    registry.message::<PetFell>("pet_fell");
    registry.command::<OrderPet>("order_pet", Delivery::Stream);

    registry.rule::<(&Review, &Keeper, Option<&Keeping>)>("resume_keeping", |turn, (_, keeper, keeping)| {
        if keeper.kept.is_some() && keeping.is_none() {
            turn.insert(Keeping::default());
        }
        Ok(())
    });
    registry.on_message::<PetFell, &mut Keeper>("mourn", |turn, _, PetFell(call), mut keeper| {
        if call == keeper.call {
            keeper.keep(turn, None);
        }
        Ok(())
    });
    registry.on_message::<Deed, &mut Keeper>("take_pet", |turn, _, deed, mut keeper| {
        if let Deed::Pet(mob) = deed {
            let is_passive = keeper.is_passive();
            keeper.keep(turn, Some(Kept { mob, health: None, is_passive }));
        }
        Ok(())
    });
    registry.on_message::<Damage, (&Keeping, &Keeper)>(
        "call_on_pet",
        |turn, _, damage, (keeping, keeper)| {
            let defender = keeping.pet.filter(|_| !keeper.is_passive() && damage.attacker != turn.id());
            defender.into_iter().for_each(|pet| turn.send(pet, &Threaten::help(damage.attacker)));
            Ok(())
        },
    );
    registry.on_command::<OrderPet, (&mut Keeper, Option<&Keeping>, &Identity)>(
        "order_pet",
        |turn, command, (mut keeper, keeping, me)| {
            let result = keeper.order(turn, keeping.and_then(|keeping| keeping.pet), me, &command);
            conduct::answer(turn, "order_pet", result)
        },
    );
    registry.rule::<(&mut Keeping, &mut Keeper, &Identity, &Health)>(
        "keep_pet",
        |turn, (mut keeping, mut keeper, me, health)| keeper.look(turn, &mut keeping, me, health),
    );
}
