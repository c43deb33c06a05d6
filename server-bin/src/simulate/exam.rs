//! Once the faults are over: whether a player is back, alone in its character, and sees the true world.

use glam::Vec3Swizzles;
use throng_client::{Session, Stay};
use throng_net::shard::InstanceId;
use throng_schema::{Audience, EntityId, Entry, FieldId, Frames, Schema};

use super::players::{GOLD, World, gold_shown};

/// The names of the checks, as `docs/simulate.md` lists them.
pub(super) const CONVERGENCE: &str = "convergence";
pub(super) const LIMITS: &str = "limits";

/// Ticks within which a replica must agree. An entity is sent exactly once it has rested for 60.
const TICKS: usize = 96;
/// Metres. A pose is sent to 1/128 m on each axis.
const ROUNDING: f32 = 1.0 / 64.0;
/// Metres by which a guess may be off, of an entity that has moved within so many ticks.
const GUESS: (f32, usize) = (0.5, 70);

/// The map goes on and a client always lags, so each entity is compared with all its recent states.
#[derive(Default)]
pub(super) struct Exam {
    seat: Option<(InstanceId, EntityId)>,
    truths: Vec<Frames>,
}

impl Exam {
    /// Call it every tick. An error says what is not yet as it should be.
    pub(super) fn sit(&mut self, name: &str, session: &Session, world: &mut World) -> Result<(), String> {
        let seat = seat(name, session, world);
        if std::mem::replace(&mut self.seat, seat.clone().ok()) != self.seat {
            self.truths.clear();
        }
        let (Some(schema), Some(stay)) = (session.schema(), session.stay()) else { return seat.map(drop) };
        self.truths.extend(world.rig.keyframe(seat?.0));
        compare(schema, stay, &self.truths).inspect_err(|difference| {
            if self.truths.len() > TICKS {
                world.journal.violate(CONVERGENCE, format_args!("the replica of {name} {difference}"));
            }
        })
    }
}

fn seat(name: &str, session: &Session, world: &mut World) -> Result<(InstanceId, EntityId), String> {
    let stay = session.stay().filter(|_| session.is_playing()).ok_or("is on no map")?;
    let gold = world.rig.balances(name, GOLD).last().copied();
    let avatars = Vec::from_iter(world.rig.avatars().filter(|avatar| avatar.name == name));
    match &avatars[..] {
        [avatar] if avatar.entity != stay.avatar() || !avatar.is_connected => {
            Err("does not steer its avatar".into())
        }
        [avatar] if !world.rig.is_current(avatar) => Err("has an avatar that is not the database's".into()),
        [_] if gold_shown(session).is_some_and(|shown| Some(shown) != gold) => {
            Err("is not shown its gold".into())
        }
        [avatar] => Ok((avatar.instance, avatar.entity)),
        _ => Err(format!("has {} avatars", avatars.len())),
    }
}

fn find(frames: &Frames, id: EntityId) -> Option<Entry<'_>> {
    frames.entries().find(|entry| entry.id == id)
}

fn compare(schema: &Schema, stay: &Stay, truths: &[Frames]) -> Result<(), String> {
    let (replica, scene, me) = (stay.replica(), stay.scene(), stay.avatar());
    let distance = |frames: &Frames, id| {
        Some(find(frames, id)?.pose.position.xz().distance(find(frames, me)?.pose.position.xz()))
    };
    let is_public = |field: FieldId| schema.fields[usize::from(field.0)].audience == Audience::Everyone;
    for entry in truths.last().ok_or("has no map to agree with")?.entries() {
        let is_near = |frames| distance(frames, entry.id).is_some_and(|it| it < scene.inner_radius);
        if replica.entity(entry.id).is_none()
            && truths.iter().any(is_near)
            && truths.last().is_some_and(is_near)
        {
            return Err(format!("lacks entity {}", entry.id));
        }
    }
    let mut held = Vec::from_iter(replica.entities());
    held.sort_by_key(|entity| entity.id());
    for entity in held {
        let id = entity.id();
        let mut fields = Vec::from_iter(entity.fields());
        fields.sort_unstable();
        let mut places = truths.iter().rev().take(GUESS.1).filter_map(|it| Some(find(it, id)?.pose.position));
        let newest = places.next();
        let tolerance = if places.any(|place| Some(place) != newest) { GUESS.0 } else { ROUNDING };
        let agrees = |frames: &Frames| {
            let Some(entry) = find(frames, id) else { return false };
            let values = entry.fields.filter_map(|(field, value)| Some((field, value?)));
            let (mut public, private): (Vec<_>, Vec<_>) = values.partition(|(field, _)| is_public(*field));
            public.sort_unstable();
            public == fields
                && entry.pose.position.abs_diff_eq(entity.pose().position, tolerance)
                && distance(frames, id).is_some_and(|it| it <= scene.outer_radius)
                && (id != me || private.iter().all(|&(field, value)| replica.own_bytes(field) == Some(value)))
        };
        if !truths.iter().any(agrees) {
            return Err(format!("holds entity {id} as it has not been"));
        }
    }
    Ok(())
}
