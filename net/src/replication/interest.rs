//! Who should hold what, judged by square sectors and only when something crosses into another.
//!
//! The distance between two sectors' centres misses that between their members by at most a third of
//! the gap between the radii. So a pair comes into view a third of the gap beyond the inner radius and
//! leaves a third before the outer one, which keeps both promises and leaves a third as hysteresis.

use std::ops::Range;

use glam::{IVec2, Vec2, Vec3Swizzles};
use throng_schema::{Scene, prefetch::prefetch};

/// A member keeps its sector until it is this many sides from the centre, so that one who paces along
/// a border costs nothing.
pub(super) const STICKY: f32 = 0.625;

#[derive(Clone, Copy, Default)]
struct Link {
    sector: Option<IVec2>,
    /// Members plus one, and 0 for none: a large map's empty lists are then untouched zero pages.
    next: u32,
    previous: u32,
}

/// Entities or watchers, listed by sector.
pub(super) struct Layer {
    origin: Vec2,
    side: f32,
    size: IVec2,
    heads: Vec<u32>,
    /// A bit for each sector with a member. Most have none, and this fits in a cache where `heads` does not.
    occupied: Vec<u64>,
    links: Vec<Link>,
    members: usize,
}

/// A move between sectors, or into or out of the map.
#[derive(Clone, Copy)]
pub(super) struct Crossing {
    from: Option<IVec2>,
    to: Option<IVec2>,
}

impl Layer {
    pub(super) fn new(scene: &Scene) -> Self {
        let side = sector_side(scene);
        let size = ((scene.bounds[1] - scene.bounds[0]).xz() / side).as_ivec2() + 1;
        let heads = vec![0; size.element_product() as usize];
        let occupied = vec![0; heads.len().div_ceil(64)];
        Self { origin: scene.bounds[0].xz(), side, size, heads, occupied, links: Vec::new(), members: 0 }
    }

    pub(super) fn side(&self) -> f32 {
        self.side
    }

    #[inline]
    pub(super) fn in_sides(&self, place: Vec2) -> Vec2 {
        (place - self.origin) / self.side
    }

    pub(super) fn in_metres(&self, sides: Vec2) -> Vec2 {
        self.origin + sides * self.side
    }

    #[inline]
    pub(super) fn prefetch(&self, member: u32) {
        self.links.get(member as usize).into_iter().for_each(prefetch);
    }

    /// Puts a member at a place, and reports it if that takes it to another sector.
    #[inline]
    pub(super) fn place(&mut self, member: u32, place: Vec2) -> Option<Crossing> {
        let at = self.in_sides(place);
        let from = self.links.get(member as usize).and_then(|link| link.sector);
        if from.is_some_and(|from| (at - from.as_vec2() - 0.5).abs().max_element() <= STICKY) {
            return None;
        }
        Some(self.enter(member, at.as_ivec2().clamp(IVec2::ZERO, self.size - 1)))
    }

    /// Puts a member in the sector that `leader` has in another layer.
    pub(super) fn place_beside(&mut self, member: u32, layer: &Layer, leader: u32) -> Crossing {
        self.enter(member, layer.sector_of(leader))
    }

    pub(super) fn sector_of(&self, member: u32) -> IVec2 {
        self.links[member as usize].sector.unwrap_or_default()
    }

    pub(super) fn enter(&mut self, member: u32, sector: IVec2) -> Crossing {
        let from = self.remove(member).from;
        self.links.resize(self.links.len().max(member as usize + 1), Link::default());
        let index = (sector.y * self.size.x + sector.x) as usize;
        let next = std::mem::replace(&mut self.heads[index], member + 1);
        self.occupied[index / 64] |= 1 << (index % 64);
        self.links[member as usize] = Link { sector: Some(sector), next, previous: 0 };
        if next != 0 {
            self.links[next as usize - 1].previous = member + 1;
        }
        self.members += 1;
        Crossing { from, to: Some(sector) }
    }

    pub(super) fn remove(&mut self, member: u32) -> Crossing {
        let link = self.links.get_mut(member as usize).map(std::mem::take).unwrap_or_default();
        if let Some(sector) = link.sector {
            let index = (sector.y * self.size.x + sector.x) as usize;
            self.occupied[index / 64] &= !(u64::from(link.previous == 0 && link.next == 0) << (index % 64));
            match link.previous {
                0 => self.heads[index] = link.next,
                previous => self.links[previous as usize - 1].next = link.next,
            }
            if link.next != 0 {
                self.links[link.next as usize - 1].previous = link.previous;
            }
            self.members -= 1;
        }
        Crossing { from: link.sector, to: None }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.members == 0
    }

    /// Visits the members that may be within a radius of a place.
    pub(super) fn near(&self, place: Vec2, radius: f32, mut visit: impl FnMut(u32)) {
        let reach = radius + (STICKY - 0.5) * self.side;
        let [low, high] = [place - reach, place + reach]
            .map(|it| self.in_sides(it).as_ivec2().clamp(IVec2::ZERO, self.size - 1));
        (low.y..=high.y).for_each(|row| self.visit(row, low.x..high.x + 1, &mut visit));
    }

    #[inline]
    fn visit(&self, row: i32, columns: Range<i32>, visit: &mut impl FnMut(u32)) {
        for column in columns.start.max(0)..columns.end.min(self.size.x) {
            let index = (row * self.size.x + column) as usize;
            let mut next =
                if self.occupied[index / 64] >> (index % 64) & 1 == 1 { self.heads[index] } else { 0 };
            while next != 0 {
                visit(next - 1);
                next = self.links[next as usize - 1].next;
            }
        }
    }
}

fn sector_side(scene: &Scene) -> f32 {
    // Each of two members is up to STICKY sides from its centre on both axes. The last factor is for rounding.
    (scene.outer_radius - scene.inner_radius) / 3.0 / (2.0 * STICKY * std::f32::consts::SQRT_2) * 0.99
}

/// The sectors around a centre, as half the width of each row.
struct Disc(Vec<i32>);

impl Disc {
    fn new(radius: f32) -> Self {
        Self((0..=radius as i32).map(|row| (radius * radius - (row * row) as f32).sqrt() as i32).collect())
    }

    #[inline]
    fn columns(&self, centre: IVec2, row: i32) -> Option<Range<i32>> {
        let half = self.0.get(row.abs_diff(centre.y) as usize)?;
        Some(centre.x - half..centre.x + half + 1)
    }

    /// Visits the members around `centre` that are not around `but`.
    fn difference(
        &self,
        layer: &Layer,
        centre: Option<IVec2>,
        but: Option<IVec2>,
        mut visit: impl FnMut(u32),
    ) {
        let Some(centre) = centre.filter(|_| !layer.is_empty()) else { return };
        let reach = self.0.len() as i32 - 1;
        for row in (centre.y - reach).max(0)..(centre.y + reach + 1).min(layer.size.y) {
            let all = self.columns(centre, row).unwrap_or_default();
            let hole = but.and_then(|but| self.columns(but, row)).unwrap_or(all.end..all.end);
            layer.visit(row, all.start..hole.start.min(all.end), &mut visit);
            layer.visit(row, hole.end.max(all.start)..all.end, &mut visit);
        }
    }
}

pub(super) struct Interest {
    enter: Disc,
    stay: Disc,
    pub(super) inner_radius: f32,
}

impl Interest {
    pub(super) fn new(scene: &Scene) -> Self {
        let (side, third) = (sector_side(scene), (scene.outer_radius - scene.inner_radius) / 3.0);
        Self {
            enter: Disc::new((scene.inner_radius + third) / side),
            inner_radius: scene.inner_radius,
            stay: Disc::new((scene.outer_radius - third) / side),
        }
    }

    /// Visits those of a layer that could be in view from a sector.
    pub(super) fn within_reach(&self, sector: IVec2, others: &Layer, visit: impl FnMut(u32)) {
        self.stay.difference(others, Some(sector), None, visit);
    }

    /// Visits those of the other layer that a crossing takes beyond where they could be in view, or within it.
    pub(super) fn judge_reach(&self, crossing: Crossing, others: &Layer, mut visit: impl FnMut(u32, bool)) {
        self.stay.difference(others, crossing.from, crossing.to, |other| visit(other, false));
        self.stay.difference(others, crossing.to, crossing.from, |other| visit(other, true));
    }

    /// Visits those of the other layer that a crossing takes out of view (`false`) or into it (`true`).
    /// Some may be so already.
    pub(super) fn judge(&self, crossing: Crossing, others: &Layer, mut visit: impl FnMut(u32, bool)) {
        self.stay.difference(others, crossing.from, crossing.to, |other| visit(other, false));
        self.enter.difference(others, crossing.to, crossing.from, |other| visit(other, true));
    }
}
