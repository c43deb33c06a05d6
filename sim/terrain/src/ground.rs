//! The true height of the ground under a point of the navmesh.
//!
//! A downward ray would cost a tree's depth in cache misses and could hit the wrong storey. Instead
//! each polygon has a grid over its own ground triangles, and a level polygon has only its height.

use glam::{Vec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::format::{BakedPolygon, Cracks};
use crate::tread::Tread;

/// How far outside a triangle, in barycentric terms, a point still counts as on it: seams are shut.
const SEAM: f32 = 1e-4;
/// Grid cells for each ground triangle of a polygon.
const CELLS_PER_FACET: f32 = 2.0;
/// Cells that a polygon's triangles may cover on average before its grid is made coarser.
const MAX_CELLS_COVERED: usize = 32;
/// Triangles in one cell beyond which they are taken to overlap, as comparing them grows by the square.
const MAX_COMPARED: usize = 24;

/// A ground triangle, prepared to map (x, z) to barycentric coordinates and those to a height.
#[derive(Clone, Copy)]
struct Facet {
    origin: Vec3,
    to_u: Vec2,
    to_v: Vec2,
    rise: Vec2,
}

impl Facet {
    fn new([a, b, c]: [Vec3; 3]) -> Option<Self> {
        let (ab, ac) = (b - a, c - a);
        let area = ab.xz().perp_dot(ac.xz());
        (area.abs() > 1e-12).then(|| Self {
            origin: a,
            to_u: -ac.xz().perp() / area,
            to_v: ab.xz().perp() / area,
            rise: Vec2::new(ab.y, ac.y),
        })
    }

    /// The weights of the second, third and first corner.
    #[inline]
    fn weights(&self, at: Vec2) -> Vec3 {
        let offset = at - self.origin.xz();
        let (u, v) = (offset.dot(self.to_u), offset.dot(self.to_v));
        Vec3::new(u, v, 1.0 - u - v)
    }

    #[inline]
    fn height(&self, weights: Vec3) -> f32 {
        self.origin.y + weights.xy().dot(self.rise)
    }

    /// For each weight, how much it changes over a metre.
    fn gradients(&self) -> [Vec2; 3] {
        [self.to_u, self.to_v, -self.to_u - self.to_v]
    }

    /// Whether all of a triangle is beyond one of this one's edges.
    fn excludes(&self, corners: [Vec3; 3]) -> bool {
        let [a, b, c] = corners.map(|corner| self.weights(corner.xz()));
        a.max(b).max(c).min_element() <= SEAM
    }

    /// How far outside (x, z) is, in metres, and the height of the rim there.
    fn rim(&self, at: Vec2) -> (f32, f32) {
        let weights = self.weights(at);
        let on_rim = weights.max(Vec3::ZERO);
        let distance = (-weights / Vec3::from(self.gradients().map(Vec2::length))).max_element();
        (distance, self.height(on_rim / on_rim.element_sum()))
    }

    fn touches(&self, centre: Vec2, half_side: f32) -> bool {
        let reach = self.gradients().map(|gradient| gradient.abs().element_sum() * half_side);
        (self.weights(centre) + Vec3::from(reach)).min_element() >= -SEAM
    }
}

/// One polygon's grid. Without columns, the polygon is level.
#[derive(Clone, Copy)]
struct Patch {
    origin: Vec2,
    cells_per_metre: f32,
    level: f32,
    /// Whether any of its treads is buried.
    layered: bool,
    first_tread: u32,
    first_cell: u32,
    columns: u16,
    rows: u16,
}

impl Patch {
    #[inline]
    fn cell_of(&self, at: Vec2) -> [usize; 2] {
        let cell = (at - self.origin) * self.cells_per_metre;
        [usize::from((cell.x as u16).min(self.columns - 1)), usize::from((cell.y as u16).min(self.rows - 1))]
    }

    /// The first and the last cell of a triangle's box.
    fn cells_of(&self, [a, b, c]: [Vec3; 3]) -> [[usize; 2]; 2] {
        [self.cell_of(a.min(b).min(c).xz()), self.cell_of(a.max(b).max(c).xz())]
    }
}

pub(crate) struct Ground {
    patches: Vec<Patch>,
    /// Where each cell's members start, and where the last one's end.
    cells: Vec<u32>,
    /// A facet, and the polygon's tread over it.
    members: Vec<(u32, u32)>,
    facets: Vec<Facet>,
    treads: Vec<Tread>,
    /// The treads, in order, that other ground covers by more than a step somewhere.
    buried: Vec<u32>,
    cracks: Cracks,
}

impl Ground {
    /// The ground of some polygons. It numbers them and their treads from 0.
    pub(crate) fn new(
        polygons: &[BakedPolygon],
        cracks: Cracks,
        triangle: impl Fn(u32) -> [Vec3; 3],
    ) -> Self {
        let mut ground = Self {
            patches: Vec::new(),
            cells: vec![0],
            members: Vec::new(),
            facets: Vec::new(),
            treads: Vec::new(),
            buried: Vec::new(),
            cracks,
        };
        // Facets are numbered as polygons first use them, which keeps neighbours close in memory.
        let mut numbers = FxHashMap::default();
        for polygon in polygons {
            let mut triangles = Vec::with_capacity(polygon.ground.len());
            for &index in &polygon.ground {
                let corners = triangle(index);
                let Some(facet) = Facet::new(corners) else { continue };
                let number = *numbers.entry(index).or_insert_with(|| {
                    ground.facets.push(facet);
                    ground.facets.len() as u32 - 1
                });
                triangles.push((number, corners));
            }
            let patch = ground.lay_patch(polygon, &triangles);
            ground.patches.push(patch);
        }
        ground.buried.sort_unstable();
        ground.buried.dedup();
        ground
    }

    /// Without spare capacity, which in a small allocation is resident like the rest.
    pub(crate) fn shrunk(mut self) -> Self {
        self.patches.shrink_to_fit();
        self.cells.shrink_to_fit();
        self.members.shrink_to_fit();
        self.facets.shrink_to_fit();
        self.treads.shrink_to_fit();
        self
    }

    fn lay_patch(&mut self, polygon: &BakedPolygon, triangles: &[(u32, [Vec3; 3])]) -> Patch {
        let [min, max] = polygon.bounds();
        let mut patch = Patch {
            origin: min,
            cells_per_metre: 0.0,
            level: polygon.level,
            layered: false,
            first_tread: self.treads.len() as u32,
            first_cell: self.cells.len() as u32 - 1,
            columns: 0,
            rows: 0,
        };
        let id = self.patches.len() as u32;
        let level = triangles.first().map_or(polygon.level, |(_, corners)| corners[0].y);
        if triangles.iter().flat_map(|(_, corners)| corners).all(|corner| corner.y == level) {
            self.treads.push(Tread::level(id, polygon, level));
            return Patch { level, ..patch };
        }

        let size = (max - min).max(Vec2::splat(0.01));
        let wanted = CELLS_PER_FACET * triangles.len() as f32;
        let mut side = libm::sqrtf(size.x * size.y / wanted).max(size.max_element() / wanted.min(1024.0));
        loop {
            patch.cells_per_metre = 1.0 / side;
            (patch.columns, patch.rows) = ((size.x / side) as u16 + 1, (size.y / side) as u16 + 1);
            let boxes = triangles.iter().map(|&(_, corners)| patch.cells_of(corners));
            let covered: u64 =
                boxes.map(|[low, high]| ((high[0] - low[0] + 1) * (high[1] - low[1] + 1)) as u64).sum();
            if covered <= (MAX_CELLS_COVERED * triangles.len()) as u64 {
                break;
            }
            side *= 1.5;
        }

        let columns = usize::from(patch.columns);
        let mut entries = Vec::new();
        for (index, &(number, corners)) in triangles.iter().enumerate() {
            self.treads.push(Tread::sloped(id, polygon, corners));
            let [low, high] = patch.cells_of(corners);
            for row in low[1]..=high[1] {
                for column in low[0]..=high[0] {
                    let centre = min + (Vec2::new(column as f32, row as f32) + 0.5) * side;
                    if self.facets[number as usize].touches(centre, side * 0.5 + 0.005) {
                        entries.push((row * columns + column, index));
                    }
                }
            }
        }
        entries.sort_unstable();
        let mut rest = &entries[..];
        for cell in 0..columns * usize::from(patch.rows) {
            let count = rest.iter().take_while(|entry| entry.0 == cell).count();
            let (members, after) = rest.split_at(count);
            rest = after;
            for &(_, index) in members {
                let (number, corners) = triangles[index];
                let facet = self.facets[number as usize];
                let crowded = count > MAX_COMPARED;
                let (mut overlapped, mut buried) = (crowded, crowded);
                for &(_, other) in members.iter().filter(|member| member.1 != index).take(MAX_COMPARED) {
                    let (theirs, above) = triangles[other];
                    if !facet.excludes(above) && !self.facets[theirs as usize].excludes(corners) {
                        let cover = |at: &Vec3| at.y - facet.height(facet.weights(at.xz()));
                        overlapped = true;
                        buried |= above.iter().any(|at| cover(at) > self.cracks.depth);
                    }
                }
                let tread = patch.first_tread + index as u32;
                if overlapped {
                    self.treads[tread as usize].close();
                }
                if buried {
                    patch.layered = true;
                    self.buried.push(tread);
                }
                self.members.push((number, tread));
            }
            self.cells.push(self.members.len() as u32);
        }
        patch
    }

    /// Each polygon's first tread. Every polygon has one.
    pub(crate) fn first_treads(&self) -> impl Iterator<Item = u32> {
        self.patches.iter().map(|patch| patch.first_tread)
    }

    pub(crate) fn tread_count(&self) -> u32 {
        self.treads.len() as u32
    }

    #[inline]
    pub(crate) fn tread(&self, id: u32) -> Option<&Tread> {
        self.treads.get(id as usize)
    }

    #[inline]
    fn facets_in(&self, patch: &Patch, [column, row]: [usize; 2]) -> impl Iterator<Item = (&Facet, u32)> {
        let cell = patch.first_cell as usize + row * usize::from(patch.columns) + column;
        let members = &self.members[self.cells[cell] as usize..self.cells[cell + 1] as usize];
        members.iter().map(|&(number, tread)| (&self.facets[number as usize], tread))
    }

    /// The height of the topmost ground of `polygon` at (x, z), and its tread.
    #[inline]
    pub(crate) fn top(&self, polygon: u32, at: Vec2) -> (f32, u32) {
        let patch = &self.patches[polygon as usize];
        if patch.columns == 0 {
            return (patch.level, patch.first_tread);
        }
        let mut top = (f32::NEG_INFINITY, patch.first_tread);
        for (facet, tread) in self.facets_in(patch, patch.cell_of(at)) {
            let weights = facet.weights(at);
            let height = facet.height(weights);
            if (weights.min_element() >= -SEAM) & (height > top.0) {
                top = (height, tread);
            }
        }
        // The tread's own plane, so that a place has one height however it was reached.
        let height = self.treads[top.1 as usize].height(at);
        if !(top.0.is_finite() && height.is_finite()) {
            // Voxels bridge cracks narrower than themselves. Over one, the nearest rim counts.
            let reach = self.cracks.half_width.max(1.0 / patch.cells_per_metre);
            let rim = self.nearest_rim(patch, at, reach, f32::NEG_INFINITY);
            return rim.unwrap_or((patch.level, patch.first_tread));
        }
        if patch.layered && self.buried.binary_search(&top.1).is_ok() {
            // So it does where the floor under a plank ramp shows through the crack.
            let rim = self.nearest_rim(patch, at, self.cracks.half_width, height + self.cracks.depth);
            return rim.unwrap_or((height, top.1));
        }
        (height, top.1)
    }

    /// The height and the tread of the nearest ground within `reach` that is higher than `floor`.
    #[cold]
    fn nearest_rim(&self, patch: &Patch, at: Vec2, reach: f32, floor: f32) -> Option<(f32, u32)> {
        let (low, high) = (patch.cell_of(at - reach), patch.cell_of(at + reach));
        let mut best = (reach, None);
        for cell in (low[1]..=high[1]).flat_map(|row| (low[0]..=high[0]).map(move |column| [column, row])) {
            for (facet, tread) in self.facets_in(patch, cell) {
                let (distance, height) = facet.rim(at);
                if distance < best.0 && height > floor && height.is_finite() {
                    best = (distance, Some((height, tread)));
                }
            }
        }
        best.1
    }
}
