//! The coarse graph of the whole map.
//!
//! A district is the polygons of one tile that are connected within it. An island is all that is
//! connected at all.

use std::sync::Arc;

use glam::Vec2;

use super::distance;
use super::search::Search;
use crate::format::BakedPolygon;
use crate::plane::Point;
use crate::surface::Surface;

/// Neighbours beyond which a district gets no diagonal links through it, as they grow by the square.
const MAX_DIAGONAL_NEIGHBOURS: usize = 32;

struct District {
    tile: [u16; 2],
    centre: Vec2,
    island: u32,
    /// The districts that share an edge with it, in order.
    neighbours: Vec<u32>,
    /// Those, and the ones diagonally beyond them, without which routes would run along the axes.
    links: Vec<(u32, f32)>,
}

struct Island {
    bounds: [Vec2; 2],
}

#[derive(Clone)]
pub(crate) struct Districts {
    of_polygon: Arc<[u32]>,
    districts: Arc<[District]>,
    islands: Arc<[Island]>,
}

impl Districts {
    pub(crate) fn new(surface: &Surface, polygons: &[BakedPolygon]) -> Self {
        let tile = |polygon: u32| polygons[polygon as usize].tile;
        let (island_of, island_members) = flood(surface, |_, _| true);
        let (of_polygon, district_members) = flood(surface, |a, b| tile(a) == tile(b));

        let islands = island_members.iter().map(|members| {
            let corners = members.iter().flat_map(|&polygon| surface.edges(polygon)).map(|edge| edge.start);
            Island {
                bounds: corners
                    .fold([Vec2::INFINITY, Vec2::NEG_INFINITY], |[min, max], at| [min.min(at), max.max(at)]),
            }
        });
        let districts = district_members.iter().map(|members| {
            let across = members.iter().flat_map(|&polygon| surface.neighbours(polygon));
            let mut neighbours: Vec<u32> = across
                .filter(|&other| tile(other) != tile(members[0]))
                .map(|other| of_polygon[other as usize])
                .collect();
            neighbours.sort_unstable();
            neighbours.dedup();
            District {
                tile: tile(members[0]),
                centre: centroid(surface, members),
                island: island_of[members[0] as usize],
                neighbours,
                links: Vec::new(),
            }
        });
        let mut districts: Vec<District> = districts.collect();
        for id in 0..districts.len() {
            districts[id].links = links(&districts, &districts[id]);
        }
        Self { of_polygon: of_polygon.into(), districts: districts.into(), islands: islands.collect() }
    }

    #[inline]
    pub(super) fn of(&self, polygon: u32) -> u32 {
        self.of_polygon[polygon as usize]
    }

    pub(super) fn centre(&self, district: u32) -> Vec2 {
        self.districts[district as usize].centre
    }

    pub(super) fn adjoin(&self, a: u32, b: u32) -> bool {
        self.districts[a as usize].neighbours.binary_search(&b).is_ok()
    }

    /// Tiles between two districts, along the axis on which there are more.
    #[inline]
    pub(super) fn tiles_between(&self, a: u32, b: u32) -> u16 {
        let (a, b) = (self.districts[a as usize].tile, self.districts[b as usize].tile);
        a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1]))
    }

    pub(crate) fn island_of(&self, polygon: u32) -> u32 {
        self.districts[self.of(polygon) as usize].island
    }

    pub(crate) fn island_bounds(&self, polygon: u32) -> [Vec2; 2] {
        self.islands[self.island_of(polygon) as usize].bounds
    }

    /// The districts after `from` on the shortest route to `to`. It settles each at most once.
    pub(super) fn route(&self, search: &mut Search, from: u32, to: u32) -> Option<Vec<u32>> {
        let goal = self.centre(to);
        search.begin(self.districts.len(), from, self.centre(from));
        loop {
            let (id, node) = search.settle_next()?;
            if id == to {
                return Some(search.trail(to).into_iter().map(|(_, next)| next).collect());
            }
            for &(next, length) in &self.districts[id as usize].links {
                if !search.is_settled(next) {
                    let at = self.centre(next);
                    search.offer(next, (id, next), at, node.cost + length, distance(at, goal));
                }
            }
        }
    }
}

/// Groups the polygons that `joined` neighbours connect: each one's group, and each group's members.
fn flood(surface: &Surface, joined: impl Fn(u32, u32) -> bool) -> (Vec<u32>, Vec<Vec<u32>>) {
    const UNSEEN: u32 = u32::MAX;
    let mut group_of = vec![UNSEEN; surface.len()];
    let mut groups = Vec::new();
    for seed in surface.ids() {
        if group_of[seed as usize] != UNSEEN {
            continue;
        }
        let group = groups.len() as u32;
        group_of[seed as usize] = group;
        let mut members = vec![seed];
        let mut next = 0;
        while let Some(&polygon) = members.get(next) {
            next += 1;
            for other in surface.neighbours(polygon) {
                if group_of[other as usize] == UNSEEN && joined(polygon, other) {
                    group_of[other as usize] = group;
                    members.push(other);
                }
            }
        }
        groups.push(members);
    }
    (group_of, groups)
}

fn centroid(surface: &Surface, polygons: &[u32]) -> Vec2 {
    let (mut sum, mut total) = (Point { x: 0.0, z: 0.0 }, 0.0);
    for &polygon in polygons {
        let weight = surface.area(polygon).max(1e-6);
        sum = sum + surface.centre(polygon) * weight;
        total += weight;
    }
    (sum * (1.0 / total)).rounded()
}

fn links(districts: &[District], from: &District) -> Vec<(u32, f32)> {
    let get = |id: u32| &districts[id as usize];
    let diagonal = |&id: &u32| (0..2).all(|axis| get(id).tile[axis].abs_diff(from.tile[axis]) == 1);
    let between =
        from.neighbours.iter().map(|&id| get(id)).filter(|d| d.neighbours.len() <= MAX_DIAGONAL_NEIGHBOURS);
    let mut ids = from.neighbours.clone();
    ids.extend(between.flat_map(|district| district.neighbours.iter().copied()).filter(diagonal));
    ids.sort_unstable();
    ids.dedup();
    // Every link costs something, so that each one taken brings the goal strictly nearer.
    ids.into_iter().map(|id| (id, distance(from.centre, get(id).centre) + 1.0)).collect()
}
