//! Whether one entity can get at another, and how they stand to each other.

use glam::Vec3;
use throng_kernel::{Map, Neighbour, Turn};
use throng_schema::Tick;

use crate::base::{
    faction::Stance,
    health::Health,
    identity::Identity,
    refusal::{self, Refusal},
    space::space,
};

/// Sight runs from chest to chest.
pub(crate) const CHEST: Vec3 = Vec3::new(0.0, 1.2, 0.0);

/// How a neighbour stands to us, if it is alive and the two can meet.
#[inline]
pub(crate) fn living_stance(map: &Map, me: &Identity, other: &Neighbour<'_>) -> Option<Stance> {
    other.get::<Health>().filter(|health| health.is_alive())?;
    me.stance_if_met(other.get()?, map.content())
}

/// Whether a neighbour is alive and can be attacked.
pub(crate) fn is_foe(map: &Map, me: &Identity, other: &Neighbour<'_>) -> bool {
    living_stance(map, me, other).is_some_and(|stance| stance != Stance::Friendly)
}

/// Whether two places are within a distance, heights counted, with nothing in between. `Err` says which fails.
pub fn reach(turn: &Turn<'_>, from: Vec3, to: Vec3, range: f32) -> Result<(), &'static str> {
    check_reach(turn, from, to, range).map_err(|refusal| refusal.reason)
}

pub(crate) fn check_reach(turn: &Turn<'_>, from: Vec3, to: Vec3, range: f32) -> Result<(), Refusal> {
    if from.distance(to) > range {
        return Err(refusal::OUT_OF_RANGE);
    }
    if space(turn).visible(from + CHEST, to + CHEST) { Ok(()) } else { Err(refusal::NOT_IN_SIGHT) }
}

/// A teleport hides an entity for this long. Whatever follows it must wait that out.
pub(crate) const ABSENCE_TICKS: Tick = 2;
