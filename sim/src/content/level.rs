//! Where a map's terrain comes from. Maps that are baked alike share one, also across a reload.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use throng_terrain::{BakeOptions, Mesh, Terrain};

use super::{Assets, MapDef};

/// What a load found to make terrain from.
#[derive(Default)]
pub(crate) struct Grounds {
    /// By the name of the map.
    pub(super) meshes: BTreeMap<String, Arc<Mesh>>,
    /// By recipe.
    pub(super) packed: BTreeMap<Vec<u8>, Vec<u8>>,
    levels: BTreeMap<Vec<u8>, Arc<Level>>,
}

#[derive(PartialEq)]
enum Origin {
    Mesh(Arc<Mesh>, BakeOptions),
    Packed(Vec<u8>),
    Absent,
}

pub(crate) struct Level {
    /// The map's settings that shape the terrain.
    pub(crate) recipe: Vec<u8>,
    origin: Origin,
    terrain: OnceLock<Result<Arc<Terrain>, String>>,
}

impl Grounds {
    /// A map's level. `before` are those of the game that this one replaces.
    pub(crate) fn level(
        &mut self,
        name: &str,
        def: &MapDef,
        assets: &Assets,
        before: &[&Arc<Level>],
    ) -> Arc<Level> {
        let recipe = def.recipe();
        if let Some(terrain) = assets.terrains.get(name) {
            return Arc::new(Level { recipe, origin: Origin::Absent, terrain: Ok(terrain.clone()).into() });
        }
        let level = self.levels.entry(recipe.clone()).or_insert_with(|| {
            let origin = match (self.meshes.get(name), self.packed.remove(&recipe)) {
                (Some(mesh), _) => Origin::Mesh(mesh.clone(), def.agent),
                (None, Some(baked)) => Origin::Packed(baked),
                (None, None) => Origin::Absent,
            };
            let fits =
                |old: &Level| old.recipe == recipe && (origin == Origin::Absent || origin == old.origin);
            match before
                .iter()
                .filter(|old| fits(old))
                .max_by_key(|old| matches!(old.terrain.get(), Some(Ok(_))))
            {
                Some(&old) => old.clone(),
                None => Arc::new(Level { recipe, origin, terrain: OnceLock::new() }),
            }
        });
        level.clone()
    }
}

impl Level {
    /// The mesh's box, if it is known without baking.
    pub(crate) fn bounds(&self) -> Option<[glam::Vec3; 2]> {
        if let Origin::Mesh(mesh, _) = &self.origin { Some(mesh.bounds()) } else { None }
    }

    /// The first call bakes it.
    pub(crate) fn terrain(&self) -> Result<Arc<Terrain>, String> {
        let make = || {
            let terrain = match &self.origin {
                Origin::Mesh(mesh, agent) => Terrain::bake(mesh, agent),
                Origin::Packed(baked) => Terrain::from_bytes(baked),
                Origin::Absent => {
                    return Err("the pack has no terrain of it with this scale, up and agent".into());
                }
            };
            terrain.map(Arc::new).map_err(|error| error.to_string())
        };
        self.terrain.get_or_init(make).clone()
    }
}
