//! Whom a spell can be cast on, and whom it hits.

use glam::{Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_kernel::Turn;
use throng_schema::EntityId;
use throng_terrain::direction_of;

use crate::{
    base::{
        faction::Stance,
        health::Health,
        identity::Identity,
        refusal::{self, Refusal},
        sight::{check_reach, is_foe, living_stance, reach},
    },
    definitions::spell::{Aim, Area, Side, SpellDef},
    movement::trail::rewound,
};

/// Metres a second at which those who have left a shape are still looked for in the past.
const REWOUND_SPEED: f32 = 16.0;
/// Metres by which a place that is aimed at may miss the ground.
const GROUND_METRES: f32 = 3.0;

/// The point that a spell is aimed at, and the ticks by which its caster saw the others late.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub(crate) at: Vec3,
    pub(crate) lag: u8,
}

/// The target that a request means, and where it stands; or for an aimed spell, the caster and the point. `slack` is
/// added to the range.
pub(crate) fn aim(
    turn: &Turn<'_>,
    me: &Identity,
    spell: &SpellDef,
    (asked, mark): (Option<EntityId>, Option<Mark>),
    slack: f32,
) -> Result<(EntityId, Vec3), Refusal> {
    let (map, here) = (turn.map(), turn.pose().position);
    let other =
        asked.and_then(|id| turn.see(id)).filter(|it| it.id() == turn.id() || me.perceives(turn.pose(), it));
    let (target, place) = match (spell.target, mark) {
        (Aim::Myself, _) => return Ok((turn.id(), here)),
        (Aim::Enemy, _) => {
            let other = other.ok_or(refusal::NO_SUCH_TARGET)?;
            is_foe(map, me, &other).then(|| (other.id(), other.position())).ok_or(refusal::NOT_AN_ENEMY)?
        }
        (Aim::Friend, _) => match other.filter(|other| other.id() != turn.id() && !is_foe(map, me, other)) {
            Some(other) => living_stance(map, me, &other)
                .map(|_| (other.id(), other.position()))
                .ok_or(refusal::NOT_A_FRIEND)?,
            None if asked.is_some_and(|id| id != turn.id()) && other.is_none() => {
                return Err(refusal::NO_SUCH_TARGET);
            }
            None => return Ok((turn.id(), here)),
        },
        (Aim::Fallen, _) => {
            let other = other.ok_or(refusal::NO_SUCH_TARGET)?;
            let is_friend =
                other.get().and_then(|it| me.stance_if_met(it, map.content())) == Some(Stance::Friendly);
            let is_fallen = other.is_player() && is_friend && !other.get().is_some_and(Health::is_alive);
            is_fallen.then(|| (other.id(), other.position())).ok_or(refusal::NOT_FALLEN)?
        }
        (Aim::Direction, Some(mark)) => return Ok((turn.id(), mark.at)),
        (Aim::Ground, Some(Mark { at, .. })) => {
            let under = map.terrain().top_between(at.xz(), [at.y - GROUND_METRES, at.y + 1.0]);
            (
                turn.id(),
                under.or_else(|| map.terrain().locate(at, GROUND_METRES)).map_or(at, |spot| spot.position),
            )
        }
        (Aim::Ground | Aim::Direction, None) => (turn.id(), other.ok_or(refusal::NEEDS_AIM)?.position()),
    };
    check_reach(turn, here, place, spell.range + slack)?;
    Ok((target, place))
}

/// How much further to look, for those who were somewhere so many ticks ago.
pub(crate) fn leeway(turn: &Turn<'_>, lag: u8) -> f32 {
    REWOUND_SPEED * f32::from(lag) / f32::from(turn.map().tick_hz())
}

/// The others in an area, nearest to its centre first, as they stood `lag` ticks ago. It points the way that the one
/// whose turn it is faces.
pub(crate) fn others_in(
    turn: &Turn<'_>,
    me: &Identity,
    area: &Area,
    centre: Vec3,
    lag: u8,
) -> SmallVec<[EntityId; 8]> {
    let (map, pose) = (turn.map(), turn.pose());
    let mut near = turn.within(centre.distance(pose.position) + area.radius + leeway(turn, lag));
    if centre != pose.position || lag > 0 {
        near.sort_by_cached_key(|other| rewound(turn, other, lag).distance_squared(centre).to_bits());
    }
    let ahead = direction_of(pose.facing);
    let least = area.angle.map(|angle| libm::cosf(angle.to_radians() / 2.0));
    let friends = area.affects == Side::Friends;
    let hit = near.iter().filter(|other| {
        let place = rewound(turn, other, lag);
        let way = (place - centre).xz();
        least.is_none_or(|least| way.dot(ahead) >= least * way.length())
            && area
                .width
                .is_none_or(|width| way.dot(ahead) >= 0.0 && way.perp_dot(ahead).abs() <= width / 2.0)
            && living_stance(map, me, other).is_some_and(|stance| (stance == Stance::Friendly) == friends)
            && reach(turn, centre, place, area.radius).is_ok()
    });
    hit.map(|other| other.id()).take(area.targets as usize).collect()
}

/// The same with the caster first, if the area is for friends and holds it.
pub(crate) fn sweep(
    turn: &Turn<'_>,
    me: &Identity,
    area: &Area,
    centre: Vec3,
    lag: u8,
) -> SmallVec<[EntityId; 8]> {
    let mut all = others_in(turn, me, area, centre, lag);
    if area.affects == Side::Friends && reach(turn, centre, turn.pose().position, area.radius).is_ok() {
        all.insert(0, turn.id());
        all.truncate(area.targets as usize);
    }
    all
}
