//! Health, and damage that its victim resolves against its own resistances.

use std::collections::BTreeMap;

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_schema::{Audience, EntityId, record};

use crate::{Definition, Key, Registry};

/// `[school.NAME]`: a kind of damage, which can be resisted.
#[derive(Debug, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct School {}

impl Definition for School {
    const KIND: &'static str = "school";
}

/// Hit points. At zero the entity is dead. Neighbours can observe it.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Health {
    current: u32,
    max: u32,
    pub(super) immune: bool,
    /// Who landed the last blow.
    pub(super) killer: Option<EntityId>,
}

impl Health {
    /// Full health.
    pub fn new(max: u32) -> Self {
        Self { current: max, max, immune: false, killer: None }
    }

    /// The points that are left.
    pub fn current(&self) -> u32 {
        self.current
    }

    /// The most points.
    pub fn max(&self) -> u32 {
        self.max
    }

    /// Whether any points are left.
    pub fn is_alive(&self) -> bool {
        self.current > 0
    }

    /// Sets the points, up to the most. Nobody gets the credit for a death by this.
    pub fn set(&mut self, points: u32) {
        (self.current, self.killer) = (points.min(self.max), None);
    }
}

/// Percent of each school's damage that is not taken. Below zero, more is.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(super) struct Resistances(pub(super) BTreeMap<Key<School>, i32>);

/// The message "take this damage".
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Damage {
    /// Who gets the credit. For a missile that is its caster, and not the sender.
    pub attacker: EntityId,
    /// What resists it.
    pub school: Key<School>,
    /// Points, before resistance.
    pub amount: u32,
}

impl Damage {
    /// A blow.
    pub fn new(attacker: EntityId, school: Key<School>, amount: u32) -> Self {
        Self { attacker, school, amount }
    }
}

record! {
    #[derive(Serialize)]
    struct Damaged { amount: u32 }
}

record! {
    #[derive(Serialize)]
    struct Died {}
}

#[derive(Serialize, Deserialize)]
struct Saved {
    current: u32,
}

pub(super) fn register(registry: &mut Registry) {
    registry.content::<School>();
    registry
        .component::<Health>("health")
        .field("current", Audience::Everyone, Health::current)
        .field("max", Audience::Everyone, Health::max)
        .observed()
        .saved(|health| Saved { current: health.current }, |health, saved| health.set(saved.current));
    registry.component::<Resistances>("resistances");
    registry.message::<Damage>("damage");
    registry.attack_event::<Damaged>("damaged");
    registry.event::<Died>("died", Audience::Everyone);

    registry.on_message::<Damage, (&mut Health, Option<&Resistances>)>(
        "take_damage",
        |turn, _, damage, (mut health, resistances)| {
            if !health.is_alive() || health.immune {
                return Ok(());
            }
            let resisted = resistances.and_then(|all| all.0.get(&damage.school)).copied().unwrap_or(0);
            let taken = i64::from(damage.amount) * (100 - i64::from(resisted)) / 100;
            let amount = taken.clamp(0, health.current.into()) as u32;
            health.current -= amount;
            turn.emit(&Damaged { amount }, Some(damage.attacker));
            if !health.is_alive() {
                health.killer = Some(damage.attacker);
                turn.emit(&Died {}, health.killer);
            }
            Ok(())
        },
    );
}
