//! The zones that an avatar is in, and what they do to it.

use std::sync::Arc;

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_kernel::{Key, Outcome, Registry, Turn};
use throng_schema::{Audience, Tick};
use throng_terrain::{Fixture, FixtureKind};

use crate::{
    base::{health::Health, identity::Identity, limits::ZONES, review::Review, sight::CHEST},
    combat::effects::{Blow, Cause, Potency},
    definitions::{effect::Effect, placement, zone::ZoneDef},
};

/// On the avatars of a map that has zones.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Zoned {
    /// Each with the tick of its next effects.
    inside: SmallVec<[(Key<ZoneDef>, Tick); 2]>,
    shown: Option<Arc<str>>,
}

fn affect(turn: &mut Turn<'_>, zone: Key<ZoneDef>, effects: &[Effect]) -> Outcome {
    Blow::new(Potency::plain(turn.id()), Cause::Zone(zone), turn.id()).land(turn, effects)
}

/// The smallest first.
fn zones_here<'a>(turn: &Turn<'a>) -> SmallVec<[(Key<ZoneDef>, &'a ZoneDef); 2]> {
    let (map, feet) = (turn.map(), turn.pose().position);
    let touches = |zone: &Fixture| {
        // Not the very soles, or one on the storey above would count.
        zone.holds(feet.with_y((zone.at.y + zone.size.y / 2.0).clamp(feet.y + 0.02, feet.y + CHEST.y)), 0.0)
    };
    let keys =
        map.fixtures().near(feet, feet).filter(|it| touches(it.1)).filter_map(|it| placement::key_of(it.1));
    let mut zones: SmallVec<[(_, &ZoneDef); 2]> =
        keys.filter_map(|key| Some((key, map.content().get(key)?))).collect();
    zones.sort_by_key(|(_, def)| def.size.element_product().to_bits());
    zones.truncate(ZONES);
    zones
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<ZoneDef>();
    registry.component::<Zoned>("zone").optional_field("shown", Audience::Owner, |zoned| zoned.shown.clone());
    registry.fixtures(|content, map| {
        let all = content.all::<ZoneDef>().filter(|(_, def)| def.map == map);
        all.map(|(key, def)| {
            placement::fixture((content, key), FixtureKind::Volume, def.at, def.size, def.angle)
        })
        .collect()
    });

    registry.rule::<(&Review, Option<&Zoned>)>("look_for_zones", |turn, (_, zoned)| {
        if zoned.is_none() && turn.map().fixtures().iter().any(|it| it.1.kind == FixtureKind::Volume) {
            turn.insert(Zoned::default());
        }
        Ok(())
    });
}

/// This comes after the avatar has moved.
pub(crate) fn register_crossing(registry: &mut Registry) {
    registry.rule::<(&mut Zoned, &mut Identity, &Health)>(
        "cross_zones",
        |turn, (mut zoned, mut me, health)| {
            let (map, now, zones) = (turn.map(), turn.tick(), zones_here(turn));
            let mut inside = SmallVec::new();
            for &(key, _) in zoned.inside.iter().filter(|old| zones.iter().all(|zone| zone.0 != old.0)) {
                map.content().get(key).map_or(Ok(()), |def| affect(turn, key, &def.on_leave))?;
            }
            for &(key, def) in &zones {
                let known = zoned.inside.iter().find(|old| old.0 == key).map(|old| old.1);
                known.map_or_else(|| affect(turn, key, &def.on_enter), |_| Ok(()))?;
                let mut due = known.unwrap_or(now);
                if !def.effects.is_empty() && health.is_alive() {
                    if now >= due {
                        affect(turn, key, &def.effects)?;
                        due = now + map.ticks(def.period);
                    }
                    turn.wake_at(due);
                }
                inside.push((key, due));
            }
            let shown =
                zones.iter().find(|zone| zone.1.name.is_some()).and_then(|zone| map.content().name(zone.0));
            if zoned.inside != inside || zoned.shown.as_deref() != shown {
                *zoned = Zoned { inside, shown: shown.map(Arc::from) };
            }
            // A camp inside a battlefield is safe, and an arena inside a town is not.
            let decisive =
                zones.iter().map(|(_, def)| (def.safe, def.pvp)).find(|&flags| flags != (false, false));
            if me.labels().map(|labels| (labels.is_safe, labels.is_pvp)).unwrap_or_default()
                != decisive.unwrap_or_default()
            {
                me.relabel(turn, |labels| (labels.is_safe, labels.is_pvp) = decisive.unwrap_or_default());
            }
            Ok(())
        },
    );
}
