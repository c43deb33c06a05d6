//! Where to run: out of a hazard, away from a pursuer, or out of a caster's sight. Each tries straight walks.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_terrain::direction_of;

use crate::{Fighter, Hazard, Situation, Surroundings};

const DIRECTIONS: u16 = 16;
/// Metres of the walks that are tried, from the shortest.
const WALKS: [f32; 6] = [1.0, 2.0, 3.0, 4.5, 6.0, 9.0];
/// Metres that a retreat looks ahead.
const RETREAT: f32 = 9.0;
/// Metres from where a fight with a mob began, past which it might give up and heal.
const LEASH: f32 = 12.0;
/// Metres that a retreat keeps from mobs that are not in the fight.
const BERTH: f32 = 13.0;

fn directions() -> impl Iterator<Item = Vec2> + Clone {
    (0..DIRECTIONS).map(|index| direction_of(index * (u16::MAX / DIRECTIONS + 1)))
}

/// The ground around a player.
pub(crate) struct Footwork<'a, S> {
    pub(crate) it: &'a Situation<'a>,
    pub(crate) around: &'a S,
    /// Those that are worth leaving.
    pub(crate) hazards: Vec<Hazard<'a>>,
}

impl<S: Surroundings> Footwork<'_, S> {
    pub(crate) fn is_safe(&self, place: Vec3) -> bool {
        self.hazards.iter().all(|hazard| hazard.way_out(place).is_none())
    }

    fn walk(&self, way: Vec2) -> Vec3 {
        self.around.walk(self.it.here, self.it.here.position.xz() + way).position
    }

    /// The ends of the shortest walks, within `most` metres, that lead somewhere good. Of those, the nearest to `near`.
    fn nearest(&self, most: f32, near: Vec3, is_good: impl Fn(Vec3) -> bool) -> Option<Vec3> {
        WALKS.into_iter().take_while(|&metres| metres <= most).find_map(|metres| {
            let good = directions()
                .map(|way| self.walk(way * metres))
                .filter(|&end| self.is_safe(end) && is_good(end));
            good.min_by_key(|end| end.distance(near).to_bits())
        })
    }

    /// `None` where the ground is safe. It keeps to the `exit` that it has chosen, or a moving enemy would make it dither.
    pub(crate) fn out_of_hazards(&self, exit: &mut Option<Vec3>, near: Vec3) -> Option<Vec2> {
        let (here, kept) = (self.it.here.position, exit.take());
        let straight = self.hazards.iter().find_map(|hazard| hazard.way_out(here))?;
        let is_open = |&end: &Vec3| self.is_safe(end) && self.walk((end - here).xz()).distance(end) < 0.5;
        // A wall or another hazard may be in the straight way.
        *exit = kept.filter(is_open).or_else(|| self.nearest(f32::MAX, near, |_| true));
        Some(exit.and_then(|end| (end - here).xz().try_normalize()).unwrap_or(straight))
    }

    /// A place within so many metres that a caster cannot see, with a step to spare.
    pub(crate) fn cover(&self, caster: Vec3, most: f32) -> Option<Vec3> {
        self.nearest(most, self.it.target.position, |end| {
            let short = end - (end - self.it.here.position).normalize_or_zero() * 0.3;
            !self.around.sees(caster, end) && !self.around.sees(caster, short)
        })
    }

    /// The way that gains the most room. It keeps near to `home`, to the way that it `ran`, and away from other mobs.
    pub(crate) fn retreat(&self, pursuer: &Fighter<'_>, home: Option<Vec3>, ran: Vec2) -> Vec2 {
        let (here, there) = (self.it.here.position, pursuer.position);
        let away = (here - there).xz().normalize_or_zero();
        let merit = |way: Vec2| {
            let end = self.walk(way * RETREAT);
            let is_clear = [0.15, 0.5, 1.0].iter().all(|&share| self.is_safe(here.lerp(end, share)));
            let strayed = home.map_or(0.0, |home| (end.distance(home) - LEASH).max(0.0));
            let nearness =
                |mob: &Vec3| (BERTH - mob.distance(end).min(mob.distance(here.midpoint(end)))).max(0.0);
            let risk = 4.0 * self.it.bystanders.iter().map(nearness).sum::<f32>()
                + if is_clear { 0.0 } else { 100.0 };
            end.distance(there) + end.distance(here) + 3.0 * way.dot(away).min(0.0) + way.dot(ran)
                - strayed
                - risk
        };
        directions()
            .map(|way| (merit(way), way))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(away, |best| best.1)
    }
}
