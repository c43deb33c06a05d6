//! Whom a spell can be cast on, and whom it hits.

use glam::{Vec3, Vec3Swizzles};
use smallvec::{SmallVec, smallvec};
use throng_kernel::{Neighbour, Turn};
use throng_schema::EntityId;
use throng_terrain::direction_of;

use crate::{
    base::{
        faction::Stance,
        identity::Identity,
        refusal::{self, Refusal},
        sight::{check_reach, is_foe, living_stance, reach},
    },
    definitions::spell::{Aim, Area, Centre, Side, SpellDef},
};

/// The target that a request means, and where it stands. `slack` is added to the range.
pub(crate) fn aim(
    turn: &Turn<'_>,
    me: &Identity,
    spell: &SpellDef,
    asked: Option<EntityId>,
    slack: f32,
) -> Result<(EntityId, Vec3), Refusal> {
    let (map, here) = (turn.map(), turn.pose().position);
    let other = asked.and_then(|id| turn.see(id));
    let target = match spell.target {
        Aim::Enemy => other
            .ok_or(refusal::NO_SUCH_TARGET)
            .and_then(|other| is_foe(map, me, &other).then_some(other).ok_or(refusal::NOT_AN_ENEMY))?,
        Aim::Friend => match other.filter(|other| other.id() != turn.id() && !is_foe(map, me, other)) {
            Some(other) => living_stance(map, me, &other).map(|_| other).ok_or(refusal::NOT_A_FRIEND)?,
            None if asked.is_some_and(|id| id != turn.id()) && other.is_none() => {
                return Err(refusal::NO_SUCH_TARGET);
            }
            None => return Ok((turn.id(), here)),
        },
        Aim::Myself => return Ok((turn.id(), here)),
    };
    check_reach(map, here, target.position(), spell.range + slack)?;
    Ok((target.id(), target.position()))
}

/// Those in an area, nearest to its centre first.
pub(crate) fn sweep(turn: &Turn<'_>, me: &Identity, area: &Area, aimed: Vec3) -> SmallVec<[EntityId; 8]> {
    let (map, pose) = (turn.map(), turn.pose());
    let centre = if area.around == Centre::Target { aimed } else { pose.position };
    let mut near = turn.within(centre.distance(pose.position) + area.radius);
    if area.around == Centre::Target {
        near.sort_by_key(|other| other.position().distance_squared(centre).to_bits());
    }
    let cone = area.angle.map(|angle| (direction_of(pose.facing), libm::cosf(angle.to_radians() / 2.0)));
    let friends = area.affects == Side::Friends;
    let hit = near.iter().filter(|other| {
        let way = (other.position() - centre).xz();
        cone.is_none_or(|(ahead, least)| way.dot(ahead) >= least * way.length())
            && living_stance(map, me, other).is_some_and(|stance| (stance == Stance::Friendly) == friends)
            && reach(map, centre, other.position(), area.radius).is_ok()
    });
    let myself = friends && reach(map, centre, pose.position, area.radius).is_ok();
    let mut all = if myself { smallvec![turn.id()] } else { SmallVec::new() };
    all.extend(hit.map(Neighbour::id).take(area.targets as usize - all.len()));
    all
}
