//! Lifts and boats. The movement step finds a deck by its timetable, so its entity is only for clients to draw.

use bevy_ecs::component::Component;
use glam::{Vec2, Vec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_kernel::{
    Blueprint, Check, Definition, Key, Look, MapDef, RealmDef, Registry, limits::NAME_BYTES,
};
use throng_schema::Pose;
use throng_terrain::{FixtureKind, Voyage};

use crate::{
    base::{
        checks,
        identity::Identity,
        limits::{LONGEST, STOPS},
        space::Dislodge,
    },
    definitions::placement,
};

/// A lift or a boat: a level deck that goes from its first point to its last and back, and carries players.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LiftDef {
    /// What players call it. Without one, its `NAME`.
    name: Option<String>,
    /// A word by which clients choose its picture.
    #[expect(dead_code, reason = "for clients")]
    icon: Option<String>,
    /// Its model in the 3D view. Without one, it is a plain figure.
    look: Option<Look>,
    /// Its map.
    map: Key<MapDef>,
    /// Two or more points that the middle of its deck passes.
    #[schemars(with = "Vec<[f32; 3]>")]
    points: Vec<Vec3>,
    /// Metres: the deck's width and depth.
    #[schemars(with = "[f32; 2]")]
    size: Vec2,
    /// Degrees by which its depth is turned from +z towards +x.
    #[serde(default)]
    angle: f32,
    /// Metres a second.
    #[serde(default = "two")]
    speed: f32,
    /// Seconds that it waits at each end.
    #[serde(default = "two")]
    pause: f32,
}

fn two() -> f32 {
    2.0
}

impl Definition for LiftDef {
    const KIND: &'static str = "lift";
    const NAMES_SCENERY: bool = true;
    const PUBLIC: &'static [&'static str] = &["name", "icon", "look", "map", "points", "size", "angle"];

    fn look(&self) -> Option<&Look> {
        self.look.as_ref()
    }

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        check.refers("map", self.map);
        checks::count(check, "points", self.points.len(), STOPS);
        self.points.iter().for_each(|&point| checks::point(check, "points", point));
        if Voyage::length(&self.points) == 0.0 {
            check.fail("points", "a lift has two or more that differ");
        }
        checks::size(check, &self.size.to_array());
        checks::reach(check, "size", self.size.length());
        check.range("angle", self.angle, -360.0..=360.0);
        check.range("speed", self.speed, 0.1..=15.0);
        check.range("pause", self.pause, 0.0..=LONGEST);
    }
}

/// With the number of its fixture.
#[derive(Component, Clone, Serialize, Deserialize)]
struct Deck(u16);

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<LiftDef>();
    registry.component::<Deck>("deck");

    registry.fixtures(|content, map| {
        let tick_hz = f32::from(content.get(RealmDef::key()).map_or(30, RealmDef::ticks_a_second));
        let fixtures = content.all::<LiftDef>().filter(|(_, def)| def.map == map).map(|(key, def)| {
            let [ticks, pause] =
                [Voyage::length(&def.points) / def.speed, def.pause].map(|it| (it * tick_hz).ceil() as u32);
            let kind = FixtureKind::Deck(Voyage { stops: def.points.clone(), ticks, pause });
            placement::fixture(
                (content, key),
                kind,
                def.points[0],
                Vec3::new(def.size.x, 0.0, def.size.y),
                def.angle,
            )
        });
        fixtures.collect()
    });
    registry.on_start(|map| {
        let decks = map.fixtures().iter().filter_map(|(number, fixture)| {
            let key = placement::key_of::<LiftDef>(fixture)?;
            let identity = Identity::of(map.content(), key, map.content().get(key)?.name.as_deref(), "");
            Some(
                Blueprint::at(Pose { position: fixture.at, facing: fixture.facing })
                    .with(Deck(number))
                    .with(identity),
            )
        });
        Ok(decks.collect())
    });

    registry.rule::<&Deck>("travel_deck", |turn, &Deck(number)| {
        let (now, fixture) =
            (turn.tick(), turn.map().fixtures().get(number).ok_or("its lift is not on the map")?);
        let FixtureKind::Deck(voyage) = &fixture.kind else { return Err("its fixture is no deck".into()) };
        let pose = Pose { position: voyage.place(now), facing: fixture.facing };
        // An instance may begin at any tick.
        if pose.position.distance(turn.pose().position) > turn.map().longest_step() {
            turn.teleport(pose);
        }
        turn.set_pose(pose);
        // Those who stand still where it has come take no step that would board it.
        if voyage.pause > 0 && voyage.waits(now) == u64::from(voyage.pause) {
            let near = turn.players_within(fixture.size.length() / 2.0);
            near.into_iter().for_each(|player| turn.send(player.id(), &Dislodge));
        }
        turn.wake_at(now + voyage.waits(now));
        Ok(())
    });
}
