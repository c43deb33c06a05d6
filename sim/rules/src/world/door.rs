//! Doors, gates and bridges. Each is a fixture of its map, and an entity that holds its state.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Blueprint, Content, ContentError, Key, Registry, Reloaded, Turn};
use throng_schema::{Pose, Tick, movement};
use throng_terrain::FixtureKind;

use crate::{
    base::{
        health::Health,
        identity::Identity,
        space::{Dislodge, Switch},
    },
    combat::deed::Deed,
    definitions::{door::DoorDef, placement},
};

/// The nearest creatures that are told when it changes under them.
const DISLODGED: usize = 2048;
/// For which a door that a player has worked heeds no other. Theirs was meant for the door as they still saw it.
const SETTLING_SECONDS: f32 = 1.0;

#[derive(Component, Clone, Serialize, Deserialize)]
pub(super) struct Door {
    key: Key<DoorDef>,
    is_broken: bool,
    /// When it is next as it begins.
    returns_at: Option<Tick>,
    /// When a player can next work it.
    settles_at: Tick,
    storage: Storage,
}

/// How far a persistent door is with the store.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Storage {
    Unasked,
    Asked,
    /// It has the answer, or has changed since it asked.
    Current,
}

/// What the store keeps. The variant is the format's version.
#[derive(Serialize, Deserialize)]
enum Stored {
    Nothing,
    V1 { is_open: bool, is_broken: bool },
}

/// The message "be open", "be shut", or with none, "be the other".
#[derive(Serialize, Deserialize)]
pub(super) struct Operate {
    pub(super) is_open: Option<bool>,
    /// A player works it, and no effect.
    pub(super) by_hand: bool,
}

type Parts<'a> = (&'a mut Door, &'a mut Switch, Option<&'a mut Health>);

impl Door {
    fn def<'a>(&self, turn: &Turn<'a>) -> Result<&'a DoorDef, &'static str> {
        turn.map().content().get(self.key).ok_or("its door is not in the content")
    }

    fn object_key(&self, turn: &Turn<'_>) -> String {
        format!("door.{}", turn.map().content().name(self.key).unwrap_or_default())
    }

    fn set(
        &mut self,
        turn: &mut Turn<'_>,
        def: &DoorDef,
        switch: &mut Switch,
        is_open: bool,
        is_broken: bool,
    ) {
        let wait = if is_broken { def.repair } else { def.returns.filter(|_| is_open != def.open) };
        self.returns_at = wait.map(|seconds| turn.tick() + turn.map().ticks(seconds));
        let was = (
            std::mem::replace(&mut switch.0.is_open, is_open),
            std::mem::replace(&mut self.is_broken, is_broken),
        );
        self.storage = Storage::Current;
        if def.persistent && was != (is_open, is_broken) {
            turn.store_object(&self.object_key(turn), &Stored::V1 { is_open, is_broken });
        }
        if was.0 != is_open {
            let near = turn.within(def.size.with_y(0.0).length() / 2.0 + 1.0);
            let creatures = near.iter().filter(|other| other.get::<Health>().is_some());
            creatures.take(DISLODGED).for_each(|other| turn.send(other.id(), &Dislodge));
        }
    }
}

fn identity(content: &Content, key: Key<DoorDef>, def: &DoorDef) -> Identity {
    Identity::of(
        content,
        key,
        def.name.as_deref(),
        def.faction.and_then(|it| content.name(it)).unwrap_or_default(),
    )
}

/// Passes an effect on to the door that it names.
fn forward(turn: &mut Turn<'_>, key: Key<DoorDef>, is_open: Option<bool>) {
    let (map, here) = (turn.map(), turn.pose().position);
    let mut near = map.fixtures().near(here - map.interaction_range(), here + map.interaction_range());
    let fixture = near.find(|(_, fixture)| placement::key_of(fixture) == Some(key));
    match fixture.and_then(|(number, _)| turn.find::<Switch>(number.into())) {
        Some(door) => turn.send(door.id(), &Operate { is_open, by_hand: false }),
        None => {
            let name = map.content().name(key).unwrap_or_default();
            turn.warn(&format!("an effect works door.{name}, which is not within the interaction range"));
        }
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<DoorDef>();
    registry.component::<Door>("door");
    registry.message::<Operate>("operate");
    registry.message::<Stored>("stored_door");

    registry.fixtures(|content, map| {
        let fixtures = content.all::<DoorDef>().filter(|(_, def)| def.map == map).map(|(key, def)| {
            let is_open = def.open;
            let kind =
                if def.bridge { FixtureKind::Bridge { is_open } } else { FixtureKind::Door { is_open } };
            placement::fixture((content, key), kind, def.at, def.size, def.angle)
        });
        fixtures.collect()
    });
    registry.on_start(|map| {
        let own = map.content().all::<DoorDef>().filter(|(_, def)| def.map == map.key());
        ContentError::all(own.map(|(key, def)| placement::check_on_map(map, key, def.at)))?;
        let doors = map.fixtures().iter().filter_map(|(number, fixture)| {
            let key = placement::key_of::<DoorDef>(fixture)?;
            let def = map.content().get(key)?;
            let door = Blueprint::at(Pose { position: fixture.at, facing: fixture.facing })
                .with(identity(map.content(), key, def))
                .with(Switch(movement::Switch { fixture: number, is_open: def.open }))
                .with(Door {
                    key,
                    is_broken: false,
                    returns_at: None,
                    settles_at: 0,
                    storage: Storage::Unasked,
                });
            Some(def.health.into_iter().fold(door, |door, points| door.with(Health::new(points))))
        });
        Ok(doors.collect())
    });

    registry.on_message::<Reloaded, (Parts, &mut Identity)>(
        "follow_door",
        |turn, _, _, ((mut door, _, health), mut me)| {
            let def = door.def(turn)?;
            *me = identity(turn.map().content(), door.key, def);
            match (def.health, health) {
                (Some(points), Some(mut health)) => health.resize(points),
                (Some(points), None) => turn.insert(Health::new(points)),
                (None, _) => {
                    door.is_broken = false;
                    turn.remove::<Health>();
                }
            }
            Ok(())
        },
    );
    registry.on_message::<Deed, ()>("work_door", |turn, _, deed, ()| {
        if let Deed::Operate(key, is_open) = deed {
            forward(turn, key, is_open);
        }
        Ok(())
    });
    registry.on_message::<Stored, Parts>(
        "restore_door",
        |turn, _, stored, (mut door, mut switch, health)| {
            if let (Stored::V1 { is_open, is_broken }, Storage::Asked) = (stored, door.storage) {
                let broken = health.filter(|_| is_broken).map(|mut health| health.set(0));
                let def = door.def(turn)?;
                door.set(turn, def, &mut switch, is_open, broken.is_some());
            }
            Ok(())
        },
    );
    registry.on_message::<Operate, Parts>(
        "be_operated",
        |turn, _, Operate { is_open, by_hand }, (mut door, mut switch, _)| {
            if door.is_broken || by_hand && turn.tick() < door.settles_at {
                return Ok(());
            } else if by_hand {
                door.settles_at = turn.tick() + turn.map().ticks(SETTLING_SECONDS);
            }
            let (def, is_open) = (door.def(turn)?, is_open.unwrap_or(!switch.0.is_open));
            door.set(turn, def, &mut switch, is_open, false);
            Ok(())
        },
    );
    registry.rule::<Parts>("keep_door", |turn, (mut door, mut switch, health)| {
        let def = door.def(turn)?;
        if def.persistent && door.storage == Storage::Unasked {
            door.storage = Storage::Asked;
            turn.load_object(&door.object_key(turn), &Stored::Nothing);
        }
        if !door.is_broken && health.as_ref().is_some_and(|health| !health.is_alive()) {
            door.set(turn, def, &mut switch, true, true);
        } else if door.returns_at.is_some_and(|due| turn.tick() >= due) {
            health.filter(|_| door.is_broken).into_iter().for_each(|mut health| health.set(u32::MAX));
            door.set(turn, def, &mut switch, def.open, false);
        }
        door.returns_at.into_iter().for_each(|due| turn.wake_at(due));
        Ok(())
    });
}
