//! Putting things on the surface: the nearest spot, or a random one.

use glam::{Vec2, Vec3, Vec3Swizzles};
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::partitioning::{Bvh, BvhBuildStrategy, TraversalAction};

use crate::format::BakedPolygon;
use crate::limits::{MAX_MOVE, SCATTER_TRIES};
use crate::plane::unit;
use crate::terrain::Place;
use crate::{Mesh, Spot, Terrain};

/// Metres within which a spot whose polygon does not exist is found again.
const ANCHOR_REACH: f32 = 2.0;

/// A tree of boxes, each holding a polygon and all its ground.
pub(crate) fn boxes(mesh: &Mesh, polygons: &[BakedPolygon]) -> Bvh {
    let boxes = polygons.iter().map(|polygon| {
        let corners = polygon.corners.iter().map(|(at, _)| Vec3::new(at.x, polygon.level, at.y));
        let mut bounds = Aabb::from_points(corners);
        for corner in polygon.ground.iter().flat_map(|&triangle| mesh.triangle(triangle)) {
            bounds.mins.y = bounds.mins.y.min(corner.y);
            bounds.maxs.y = bounds.maxs.y.max(corner.y);
        }
        Aabb::new(bounds.mins - 0.125, bounds.maxs + 0.125)
    });
    Bvh::from_iter(BvhBuildStrategy::Binned, boxes.enumerate())
}

impl Terrain {
    /// The nearest spot within `reach` metres of `point`. Where `point` is over or under a polygon,
    /// that polygon offers the spot on the same vertical.
    pub fn locate(&self, point: Vec3, reach: f32) -> Option<Spot> {
        self.locate_among(point, reach, |_| true)
    }

    /// As [`Terrain::locate`], among the spots that a path leads to from `from`.
    pub fn locate_connected(&self, from: Spot, point: Vec3, reach: f32) -> Option<Spot> {
        let island = self.districts.island_of(self.anchor(from)?.polygon);
        self.locate_among(point, reach, |polygon| self.districts.island_of(polygon) == island)
    }

    #[inline]
    fn locate_among(&self, point: Vec3, reach: f32, allowed: impl Fn(u32) -> bool) -> Option<Spot> {
        if !point.is_finite() || reach.is_nan() || reach < 0.0 {
            return None;
        }
        // The spot on the same vertical wins over a polygon's rim that is nearer only because the
        // ground slopes, so a point above a hillside drops straight down.
        let mut best: Option<((f32, u32), Spot)> = None;
        // Finding a height is most of the cost, and the polygon under the point usually rules the others out.
        for is_first_pass in [true, false] {
            let mut bound = if is_first_pass {
                0.0
            } else {
                best.map_or(f32::INFINITY, |best| best.0.0).min(reach * reach)
            };
            self.boxes.traverse(|node| {
                if point.clamp(node.mins(), node.maxs()).distance_squared(point) > bound {
                    return TraversalAction::Prune;
                }
                let Some(polygon) = node.leaf_data().filter(|&polygon| allowed(polygon)) else {
                    return TraversalAction::Continue;
                };
                let at = self.surface.nearest(polygon, point.into()).rounded();
                let aside = (at - point.xz()).length_squared();
                let is_hopeless =
                    best.is_some_and(|((least, found), _)| aside + 3.0 * aside > least || found == polygon);
                if is_hopeless || is_first_pass && aside > 0.0 {
                    return TraversalAction::Continue;
                }
                let spot = self.spot(polygon, at);
                let squared = (spot.position - point).length_squared();
                let rank = (squared + 3.0 * aside, polygon);
                if squared <= reach * reach && best.is_none_or(|(least, _)| rank < least) {
                    bound = bound.min(rank.0);
                    best = Some((rank, spot));
                }
                TraversalAction::Continue
            });
            // A box that the point is not in cannot beat that.
            if best.is_some_and(|best| best.0.0 == 0.0) {
                break;
            }
        }
        best.map(|(_, spot)| spot)
    }

    /// The spot's place, which is found again by its position if its tread does not exist.
    #[inline]
    pub(crate) fn anchor(&self, spot: Spot) -> Option<Place> {
        let place = |spot: Spot| {
            Some(Place { position: spot.position, polygon: self.bulk.polygon_of(spot.polygon)? })
        };
        match place(spot) {
            Some(place) if spot.position.is_finite() => Some(place),
            _ => place(self.locate(spot.position, ANCHOR_REACH)?),
        }
    }

    /// A spot connected to `around` and within `radius` metres of it horizontally, and on its
    /// storey where there is a choice. Uniform `dice` in 0..1 give about uniform spots.
    pub fn scatter(&self, around: Spot, radius: f32, dice: [f32; 2]) -> Spot {
        let Some(place) = self.anchor(around).filter(|_| radius > 0.0) else { return around };
        let radius = radius.min(MAX_MOVE);
        let centre = place.position.xz();
        let [island_min, island_max] = self.districts.island_bounds(place.polygon);
        let (min, max) = ((centre - radius).max(island_min), (centre + radius).min(island_max));
        let mut dice = dice.map(|die| unit(die.into()));
        let mut state = dice[0].to_bits() ^ dice[1].to_bits().rotate_left(32);
        let mut nearby = centre;
        for _ in 0..SCATTER_TRIES {
            let at = min + (max - min) * Vec2::new(dice[0] as f32, dice[1] as f32);
            if at.distance(centre) <= radius {
                if let Some(spot) = self.connected_at(place, at, radius) {
                    return spot;
                }
                nearby = at;
            }
            // A miss is rolled again, not moved to the nearest ground, which would crowd the walls.
            dice = [roll(&mut state), roll(&mut state)];
        }
        self.walk_straight(around, nearby)
    }

    /// The spot at (x, z) that is connected to `around`, and at most `rise` above or below it
    /// unless a straight walk leads there.
    fn connected_at(&self, around: Place, at: Vec2, rise: f32) -> Option<Spot> {
        let trace = self.surface.trace(around.polygon, around.position.into(), at.into());
        if trace.blocked.is_none() {
            return Some(self.spot(trace.polygon, at));
        }
        let y = around.position.y;
        self.spots_at(self.districts.island_of(around.polygon), at, [y - rise, y + rise])
            .min_by_key(|spot| ((spot.position.y - y).abs().to_bits(), spot.polygon))
    }

    /// The heights of the ground on every storey at (x, z), lowest first.
    pub fn storeys(&self, at: Vec2) -> Vec<f32> {
        let mut heights =
            Vec::from_iter(self.spots_among(at, [f32::MIN, f32::MAX], |_| true).map(|it| it.position.y));
        heights.sort_unstable_by(f32::total_cmp);
        // A point on an edge is in two polygons of one storey.
        heights.dedup_by(|upper, lower| *upper - *lower <= 1.0);
        heights
    }

    /// The highest spot at (x, z) between two heights.
    pub fn top_between(&self, at: Vec2, heights: [f32; 2]) -> Option<Spot> {
        let spots = self.spots_among(at, heights, |_| true);
        spots.max_by(|a, b| a.position.y.total_cmp(&b.position.y).then(a.polygon.cmp(&b.polygon)))
    }

    /// The spots of an island at (x, z) between two heights, in no fixed order.
    pub(crate) fn spots_at(&self, island: u32, at: Vec2, heights: [f32; 2]) -> impl Iterator<Item = Spot> {
        self.spots_among(at, heights, move |polygon| self.districts.island_of(polygon) == island)
    }

    fn spots_among(
        &self,
        at: Vec2,
        [low, high]: [f32; 2],
        allowed: impl Fn(u32) -> bool,
    ) -> impl Iterator<Item = Spot> {
        let column = Aabb::new(Vec3::new(at.x, low, at.y), Vec3::new(at.x, high, at.y));
        (self.boxes.leaves(move |node| node.aabb().intersects(&column)))
            .filter(move |&polygon| allowed(polygon))
            .filter(move |&polygon| self.surface.contains(polygon, at.into()))
            .map(move |polygon| self.spot(polygon, at))
            .filter(move |spot| (low..=high).contains(&spot.position.y))
    }
}

/// The next number in 0..1 of a SplitMix64 sequence.
fn roll(state: &mut u64) -> f64 {
    *state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let mixed = (*state ^ (*state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    (mixed >> 40) as f64 / f64::from(1 << 24)
}
