//! A baked map, shared by all its instances.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_schema::{Cell, Scene, Tick, encode, limits::CELLS_A_SIDE};
use throng_terrain::{Fixture, Fixtures, Spot, Terrain};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    Content, ContentError, Key, MapDef,
    content::{Level, spare},
    limits::{SNAP, SPEED},
};

/// What is the same for every entity on a map: the content, the terrain and the pace of time.
#[derive(Clone)]
pub struct Map {
    key: Key<MapDef>,
    content: Arc<Content>,
    pub(crate) terrain: Arc<Terrain>,
    fixtures: Arc<Fixtures>,
    has_sky: bool,
    pub(crate) scene: Scene,
    pub(crate) entry: Spot,
    entry_radius: f32,
    range: f32,
    cell_size: f32,
    /// The cell at the highest corner.
    last: Cell,
}

impl Map {
    pub(crate) fn bake(
        content: &Arc<Content>,
        key: Key<MapDef>,
        def: &MapDef,
        level: &Level,
        tick_hz: u16,
        fixtures: Vec<Fixture>,
    ) -> Result<Self, ContentError> {
        let name = content.name(key).unwrap_or_default();
        let terrain = || {
            level.terrain(def).map_err(|cause| content.error(key, "mesh", format!("{}: {cause}", def.mesh)))
        };
        // What the box alone shows is refused before a long bake.
        let bounds = level.bounds().map_or_else(|| terrain().map(|terrain| terrain.bounds()), Ok)?;
        let mut scene =
            Scene::new(name, [bounds[0], bounds[1] + Vec3::Y * def.sky], def.inner_radius, def.outer_radius);
        scene.check().map_err(|cause| content.error(key, "outer_radius", cause))?;
        let last = (scene.bounds[1] - scene.bounds[0]).xz() / def.cell_size;
        if last.max_element() >= f32::from(CELLS_A_SIDE) {
            return Err(content.error(
                key,
                "cell_size",
                format!("it makes more than {CELLS_A_SIDE} cells a side"),
            ));
        }
        let terrain = terrain()?;
        (scene.tick_hz, scene.terrain_hash) = (tick_hz, terrain.hash());
        let fixtures = Fixtures::new(fixtures, &mut scene).map_err(|cause| content.error(key, "", cause))?;
        let mut map = Self {
            fixtures: Arc::new(fixtures),
            has_sky: def.sky > 0.0,
            key,
            content: content.clone(),
            entry: terrain.heartland(),
            terrain,
            scene,
            entry_radius: def.entry_radius,
            range: def.interaction_range,
            cell_size: def.cell_size,
            last: Cell { x: last.x as u16, z: last.y as u16 },
        };
        map.entry = map.locate(def.entry).map_err(|cause| content.error(key, "entry", cause))?;
        Ok(map.spare())
    }

    /// The same map, with a terrain that has loaded what the owned cells and their surroundings need
    /// and no more. It loads any other piece on demand, and shares its pieces with every other copy.
    pub(crate) fn keeping(&self, owned: impl Fn(Cell) -> bool) -> Arc<Map> {
        // Ownership lags position, so an entity may stand a few steps outside its node's cells.
        let stray = 3.0 * self.longest_step();
        let home =
            |[min, max]: [Vec2; 2]| between(self.cell_at(min - stray), self.cell_at(max + stray)).any(&owned);
        Arc::new(Self { terrain: self.terrain.keeping(home, self.cell_size - stray), ..self.clone() })
    }

    /// A copy to use and throw away: the pieces that it loads go with it. A whole terrain stays whole.
    pub(crate) fn spare(&self) -> Self {
        Self { terrain: spare(&self.terrain), ..self.clone() }
    }

    /// The terrain's pieces that are loaded, and its pieces in all.
    pub(crate) fn terrain_loaded(&self) -> (usize, usize) {
        self.terrain.loaded()
    }

    /// What a running instance cannot follow, if the other map differs in it: clients and nodes rely on these.
    pub(crate) fn fixed_difference(&self, other: &Self) -> Option<&'static str> {
        let (ours, theirs) = (&self.scene, &other.scene);
        let differences = [
            ("mesh", ours.terrain_hash != theirs.terrain_hash),
            ("sky", ours.bounds != theirs.bounds),
            ("cell_size", self.cell_size != other.cell_size),
            ("interaction_range", self.range != other.range),
            ("inner_radius", ours.inner_radius != theirs.inner_radius),
            ("outer_radius", ours.outer_radius != theirs.outer_radius),
            ("tick_hz", ours.tick_hz != theirs.tick_hz),
        ];
        differences.into_iter().find(|difference| difference.1).map(|difference| difference.0)
    }

    /// A hash of all that [`fixed_difference`](Self::fixed_difference) compares, and of the fixtures.
    pub(crate) fn signature(&self) -> u64 {
        xxh3_64(&encode(&(&self.scene, self.cell_size, self.range)))
    }

    /// Which map it is.
    pub fn key(&self) -> Key<MapDef> {
        self.key
    }

    /// The game's resources.
    pub fn content(&self) -> &Content {
        &self.content
    }

    /// Its ground, paths and sight.
    pub fn terrain(&self) -> &Terrain {
        &self.terrain
    }

    /// Its doors, water, ladders, lifts and volumes.
    #[inline]
    pub fn fixtures(&self) -> &Fixtures {
        &self.fixtures
    }

    /// Whether it has air to fly in.
    pub fn has_sky(&self) -> bool {
        self.has_sky
    }

    /// The spot that a point in the content means, or why there is none. `None` means the entry.
    pub fn locate(&self, point: Option<Vec3>) -> Result<Spot, String> {
        let Some(point) = point else { return Ok(self.entry) };
        self.terrain
            .locate(point, SNAP)
            .ok_or_else(|| format!("{point} is not within {SNAP} m of walkable ground"))
    }

    /// A spot where players enter, chosen by two numbers in 0..1.
    pub fn entry(&self, dice: [f32; 2]) -> Spot {
        self.terrain.scatter(self.entry, self.entry_radius, dice)
    }

    /// How far an entity sees and reaches, horizontally.
    pub fn interaction_range(&self) -> f32 {
        self.range
    }

    /// Ticks a second.
    pub fn tick_hz(&self) -> u16 {
        self.scene.tick_hz
    }

    /// The nearest whole number of ticks.
    pub fn ticks(&self, seconds: f32) -> Tick {
        (seconds * f32::from(self.scene.tick_hz) + 0.5) as Tick
    }

    /// The farthest that an entity may move in one tick, horizontally.
    pub fn longest_step(&self) -> f32 {
        SPEED / f32::from(self.scene.tick_hz)
    }

    #[inline]
    pub(crate) fn cell_at(&self, place: Vec2) -> Cell {
        let at = (place - self.scene.bounds[0].xz()) / self.cell_size;
        Cell { x: (at.x as u16).min(self.last.x), z: (at.y as u16).min(self.last.z) }
    }

    pub(crate) fn cell_size(&self) -> f32 {
        self.cell_size
    }

    pub(crate) fn cell_count(&self) -> usize {
        self.cell_index(self.last) + 1
    }

    #[inline]
    pub(crate) fn cell_index(&self, cell: Cell) -> usize {
        usize::from(cell.z) * (usize::from(self.last.x) + 1) + usize::from(cell.x)
    }

    pub(crate) fn has_cell(&self, cell: Cell) -> bool {
        cell.x <= self.last.x && cell.z <= self.last.z
    }

    /// Every cell, in the order of their indices.
    pub(crate) fn cells(&self) -> impl Iterator<Item = Cell> {
        between(Cell::default(), self.last)
    }

    /// The cells that a circle's bounding square touches.
    #[inline]
    pub(crate) fn cells_near(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = Cell> {
        between(self.cell_at(centre - radius), self.cell_at(centre + radius))
    }

    /// A cell and its neighbours.
    pub(crate) fn cells_around(&self, cell: Cell) -> impl Iterator<Item = Cell> {
        let low = Cell { x: cell.x.saturating_sub(1), z: cell.z.saturating_sub(1) };
        between(low, Cell { x: (cell.x + 1).min(self.last.x), z: (cell.z + 1).min(self.last.z) })
    }
}

#[inline]
fn between(low: Cell, high: Cell) -> impl Iterator<Item = Cell> {
    (low.z..high.z + 1).flat_map(move |z| (low.x..high.x + 1).map(move |x| Cell { x, z }))
}
