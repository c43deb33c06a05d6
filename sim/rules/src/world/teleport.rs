//! Being put elsewhere: by an effect, or by a player who is stuck.

use serde::Deserialize;
use throng_kernel::{Registry, Turn};
use throng_schema::{Delivery, Pose, record};

use crate::{
    base::{
        conduct::{self, Chore, Conduct},
        health::Health,
        refusal::{self, Refusal},
        tuning::Tuning,
    },
    combat::{creature::Body, deed::Deed, fighting::Combat, stats::Stats},
};

record! {
    #[derive(Deserialize)]
    struct Unstuck {}
}

fn unstick(
    turn: &mut Turn<'_>,
    conduct: &mut Conduct,
    (health, stats, combat): (&Health, &Stats, &Combat),
) -> Result<(), Refusal> {
    match () {
        _ if !health.is_alive() => return Err(refusal::DEAD),
        _ if stats.stunned => return Err(refusal::STUNNED),
        _ if combat.is_fighting(turn.tick()) => return Err(refusal::IN_A_FIGHT),
        _ => conduct.allows(turn, Chore::Unstuck)?,
    }
    conduct.rest(turn, Chore::Unstuck, Tuning::of(turn.map().content()).unstuck_cooldown);
    let spot = turn.map().entry(turn.dice("unstuck").pair());
    turn.teleport(Pose { position: spot.position, ..turn.pose() });
    Ok(())
}

pub(crate) fn register(registry: &mut Registry) {
    registry.command::<Unstuck>("unstuck", Delivery::Stream);

    registry.on_command::<Unstuck, (&mut Conduct, (&Health, &Stats, &Combat))>(
        "unstuck",
        |turn, _, (mut conduct, me)| {
            let result = unstick(turn, &mut conduct, me);
            conduct::answer(turn, "unstuck", result)
        },
    );
    registry.on_message::<Deed, &Body>("be_teleported", |turn, _, deed, body| {
        let (map, Deed::Teleport(place)) = (turn.map(), deed) else { return Ok(()) };
        match map.content().get(place) {
            Some(def) if def.map == map.key() => {
                turn.teleport(Pose { position: map.locate(Some(def.at))?.position, ..turn.pose() });
            }
            Some(def) if body.is_avatar() => {
                turn.travel(map.content().name(def.map).unwrap_or_default(), Some(def.at))
            }
            _ => {}
        }
        Ok(())
    });
}
