//! Where to run: out of a hazard, away from a pursuer, or out of a caster's sight. Each tries straight walks.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_terrain::direction_of;

use crate::{Fighter, Situation, Surroundings, hazard::is_safe};

const DIRECTIONS: u16 = 16;
/// Metres of the walks that are tried, from the shortest.
const WALKS: [f32; 6] = [1.0, 2.0, 3.0, 4.5, 6.0, 9.0];
/// Metres that a retreat looks ahead.
const RETREAT: f32 = 9.0;
/// Metres from where a fight with a mob began, past which it might give up and heal.
const LEASH: f32 = 12.0;

fn directions() -> impl Iterator<Item = Vec2> + Clone {
    (0..DIRECTIONS).map(|index| direction_of(index * (u16::MAX / DIRECTIONS + 1)))
}

/// The ends of the shortest walks, within `most` metres, that lead somewhere good. Of those, the nearest to the target.
fn nearest(
    it: &Situation<'_>,
    around: &impl Surroundings,
    most: f32,
    is_good: impl Fn(Vec3) -> bool,
) -> Option<Vec3> {
    WALKS.into_iter().take_while(|&metres| metres <= most).find_map(|metres| {
        let ends =
            directions().map(|way| around.walk(it.here, it.here.position.xz() + way * metres).position);
        let good = ends.filter(|&end| is_safe(it.hazards, end) && is_good(end));
        good.min_by_key(|end| end.distance(it.target.position).to_bits())
    })
}

/// `None` where the ground is safe.
pub(crate) fn out_of_hazards(it: &Situation<'_>, around: &impl Surroundings) -> Option<Vec2> {
    let straight = it.hazards.iter().find_map(|hazard| hazard.way_out(it.here.position))?;
    // A wall or another hazard may be in the straight way.
    let safe = nearest(it, around, f32::MAX, |_| true);
    Some(safe.and_then(|end| (end - it.here.position).xz().try_normalize()).unwrap_or(straight))
}

/// A place within so many metres that a caster cannot see, with a step to spare.
pub(crate) fn cover(it: &Situation<'_>, around: &impl Surroundings, caster: Vec3, most: f32) -> Option<Vec3> {
    nearest(it, around, most, |end| {
        let short = end - (end - it.here.position).normalize_or_zero() * 0.3;
        !around.sees(caster, end) && !around.sees(caster, short)
    })
}

/// The way that gains the most room. It keeps near to `home`, and to the way that it `ran`.
pub(crate) fn retreat(
    it: &Situation<'_>,
    around: &impl Surroundings,
    pursuer: &Fighter<'_>,
    home: Option<Vec3>,
    ran: Vec2,
) -> Vec2 {
    let (here, there) = (it.here.position, pursuer.position);
    let away = (here - there).xz().normalize_or_zero();
    let merit = |way: Vec2| {
        let end = around.walk(it.here, here.xz() + way * RETREAT).position;
        let is_clear = [0.15, 0.5, 1.0].iter().all(|&share| is_safe(it.hazards, here.lerp(end, share)));
        let strayed = home.map_or(0.0, |home| (end.distance(home) - LEASH).max(0.0));
        let (room, hazard) = (end.distance(here), if is_clear { 0.0 } else { 100.0 });
        end.distance(there) + room + 3.0 * way.dot(away).min(0.0) + way.dot(ran) - strayed - hazard
    };
    directions().map(|way| (merit(way), way)).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(away, |best| best.1)
}
