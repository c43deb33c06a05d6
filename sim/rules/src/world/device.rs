//! Working things by hand: a door, or a device such as a lever.

use bevy_ecs::component::Component;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_kernel::{Blueprint, Content, ContentError, Key, Registry, Reloaded, Turn};
use throng_schema::{Audience, Delivery, EntityId, Pose, Tick, record};

use crate::{
    base::{
        conduct::{self, Chore, Conduct},
        health::Health,
        identity::Identity,
        refusal::{self, Refusal},
        space::Switch,
    },
    combat::{
        deed::Deed,
        effects::{Blow, Cause, Potency},
        stats::Stats,
    },
    definitions::{
        device::DeviceDef,
        door::DoorDef,
        item::{ItemDef, asset},
        phase::{self, PhaseDef},
        placement,
    },
    items::holdings::Holdings,
    world::door::Operate,
};

/// It bounds how often one player has a door written to the store.
const REST_SECONDS: f32 = 0.5;

/// When a reload changes this, the device is made anew.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Placing(Key<DeviceDef>, Vec3, Option<Key<PhaseDef>>);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Device {
    placing: Placing,
    ready_at: Tick,
}

record! {
    #[derive(Deserialize)]
    struct Interact { target: EntityId }
}

record! {
    /// Its other party is the player.
    #[derive(Serialize)]
    struct Worked {}
}

#[derive(Serialize, Deserialize)]
struct Work;

fn unlock(
    content: &Content,
    holdings: &Holdings,
    key: Option<Key<ItemDef>>,
    is_locked: bool,
) -> Result<(), Refusal> {
    let is_held = |key| holdings.balance(&asset(content.name(key).unwrap_or_default())) > 0;
    if key.map_or(!is_locked, is_held) { Ok(()) } else { Err(refusal::LOCKED) }
}

fn interact(
    turn: &mut Turn<'_>,
    (health, stats, holdings): (&Health, &Stats, &Holdings),
    target: EntityId,
) -> Result<(), Refusal> {
    let (content, other) = (turn.map().content(), conduct::at_hand(turn, health, target)?);
    if stats.stunned {
        return Err(refusal::STUNNED);
    }
    let door = other.get().and_then(Identity::key).and_then(|key| content.get::<DoorDef>(key));
    if let Some((def, Switch(switch))) = door.zip(other.get()) {
        unlock(content, holdings, def.key, def.locked)?;
        turn.send(target, &Operate { is_open: Some(!switch.is_open), by_hand: true });
        return Ok(());
    }
    let device = other.get::<Device>().ok_or(refusal::NO_DEVICE)?;
    unlock(content, holdings, content.get(device.placing.0).and_then(|def| def.key), false)?;
    (turn.tick() >= device.ready_at).then(|| turn.send(target, &Work)).ok_or(refusal::NOT_READY)
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<DeviceDef>();
    registry.component::<Device>("device").observed();
    registry.message::<Work>("work");
    registry.command::<Interact>("interact", Delivery::Stream);
    registry.event::<Worked>("worked", Audience::Everyone);

    registry.on_start(|map| {
        let content = map.content();
        ContentError::all(content.all::<DeviceDef>().filter(|(_, def)| def.map == map.key()).map(
            |(key, def)| {
                placement::check_on_map(map, key, def.at)?;
                let placing = Placing(key, def.at, def.phase);
                let identity = phase::put_in(def.phase, Identity::of(content, key, def.name.as_deref(), ""));
                let bare = Blueprint::at(Pose { position: def.at, facing: 0 }).labelled(&("device", placing));
                Ok(bare.with(identity).with(Device { placing, ready_at: 0 }))
            },
        ))
    });
    registry.on_message::<Reloaded, &Device>("follow_device", |turn, _, _, &Device { placing, .. }| {
        let def = turn.map().content().get(placing.0).filter(|def| def.map == turn.map().key());
        if def.is_none_or(|def| Placing(placing.0, def.at, def.phase) != placing) {
            turn.despawn();
        }
        Ok(())
    });

    registry.on_command::<Interact, (&mut Conduct, (&Health, &Stats, &Holdings))>(
        "interact",
        |turn, Interact { target }, (mut conduct, me)| {
            let result = conduct.allows(turn, Chore::Interact).and_then(|()| interact(turn, me, target));
            let result = result.map(|()| conduct.rest(turn, Chore::Interact, REST_SECONDS));
            conduct::answer(turn, "interact", result)
        },
    );
    registry.on_message::<Work, &mut Device>("be_worked", |turn, player, Work, mut device| {
        let (map, key) = (turn.map(), device.placing.0);
        let Some(def) = map.content().get(key).filter(|_| turn.tick() >= device.ready_at) else {
            return Ok(());
        };
        device.ready_at = turn.tick() + if def.cooldown > 0.0 { map.ticks(def.cooldown) } else { 0 };
        turn.emit(&Worked {}, Some(player));
        turn.send(player, &Deed::Worked(key));
        Blow::new(Potency::plain(turn.id()), Cause::Device(key), player).land(turn, &def.effects)
    });
}
