//! Sparks: a spell gathers them round an avatar, they fade one by one, and the player may discharge
//! them into an enemy.

use bevy_ecs::component::Component;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_schema::{Audience, Delivery, EntityId, Tick, record};
use throng_sim::rules::{CustomEffect, Damage, Health, Identity, School, Stance};
use throng_sim::{Check, Definition, Key, Registry, Turn};

const MOST_SPARKS: u8 = 9;
const RANGE: f32 = 30.0;

/// What the effect `{ custom = "kindling.NAME" }` gives its target.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Kindling {
    /// How many sparks.
    sparks: u8,
    /// Seconds before each one fades.
    fade: f32,
    /// What resists their discharge.
    school: Key<School>,
    /// Points of damage for each spark.
    damage: u16,
}

impl Definition for Kindling {
    const KIND: &'static str = "kindling";
    const PUBLIC: &'static [&'static str] = &["sparks"];

    fn check(&self, check: &mut Check<'_>) {
        check.range("sparks", self.sparks, 1..=MOST_SPARKS);
        check.range("fade", self.fade, 0.1..=3600.0);
        check.refers("school", self.school);
    }
}

/// All of the mechanic's state is here, so snapshots, recordings and split maps need nothing more.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Sparks {
    count: u8,
    /// A key, and not a copy of the numbers, so that a reload reaches sparks that are lit already.
    kindling: Option<Key<Kindling>>,
    next_fade: Tick,
}

record! {
    #[derive(Deserialize)]
    struct Discharge { target: EntityId }
}

record! {
    #[derive(Serialize)]
    struct Fizzled { reason: String }
}

impl Sparks {
    fn kindling<'a>(&self, turn: &Turn<'a>) -> Option<&'a Kindling> {
        turn.map().content().get(self.kindling?)
    }

    fn restart_fading(&mut self, turn: &Turn<'_>) {
        self.next_fade = turn.tick() + turn.map().ticks(self.kindling(turn).map_or(0.0, |it| it.fade));
    }
}

/// The client chose the target, so nothing about it can be trusted.
fn discharge(
    turn: &mut Turn<'_>,
    target: EntityId,
    sparks: &mut Sparks,
    own: &Identity,
) -> Result<(), &'static str> {
    let kindling = sparks.kindling(turn).filter(|_| sparks.count > 0).ok_or("you have no sparks")?;
    let (here, map) = (turn.pose().position, turn.map());
    let victim =
        turn.see(target).filter(|it| it.position().distance(here) <= RANGE).ok_or("it is too far")?;
    if victim.get::<Identity>().is_none_or(|it| own.stance(it, map.content()) == Stance::Friendly) {
        return Err("it is no enemy");
    }
    // A rule changes only its own entity. The victim takes the damage in its own turn, after its resistances.
    let amount = u32::from(std::mem::take(&mut sparks.count)) * u32::from(kindling.damage);
    turn.send(target, &Damage::new(turn.id(), kindling.school, amount));
    Ok(())
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<Kindling>();
    registry.component::<Sparks>("sparks").field("count", Audience::Everyone, |sparks| sparks.count);
    registry.command::<Discharge>("discharge", Delivery::Stream);
    registry.event::<Fizzled>("fizzled", Audience::Owner);
    registry.on_join(|_, avatar| Ok(avatar.with(Sparks::default())));

    registry.on_message::<CustomEffect, &mut Sparks>("kindle", |turn, _, effect, mut sparks| {
        if let Some(kindling) = effect.key::<Kindling>().and_then(|key| turn.map().content().get(key)) {
            sparks.count = (sparks.count + kindling.sparks).min(MOST_SPARKS);
            sparks.kindling = effect.key();
            sparks.restart_fading(turn);
        }
        Ok(())
    });

    registry.on_command::<Discharge, (&mut Sparks, &Identity, &Health)>(
        "discharge",
        |turn, Discharge { target }, (mut sparks, identity, health)| {
            let done = if health.is_alive() {
                discharge(turn, target, &mut sparks, identity)
            } else {
                Err("you are dead")
            };
            if let Err(reason) = done {
                turn.emit(&Fizzled { reason: reason.into() }, None);
            }
            Ok(())
        },
    );

    // An entity sleeps unless it asks to be woken, so an avatar without sparks costs this rule nothing.
    registry.rule::<&mut Sparks>("fade_sparks", |turn, mut sparks| {
        if sparks.count > 0 && turn.tick() >= sparks.next_fade {
            sparks.count -= 1;
            sparks.restart_fading(turn);
        }
        if sparks.count > 0 {
            turn.wake_at(sparks.next_fade);
        }
        Ok(())
    });
}
