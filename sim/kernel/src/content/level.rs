//! Where a map's terrain comes from. Maps that are baked alike share one, also across a reload.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, OnceLock},
};

use serde_json::json;
use throng_terrain::{BakeOptions, BakeProgress, ImportOptions, Mesh, Terrain, TerrainError};

use super::{
    Assets, MapDef, Models,
    assets::{CUSTOM_MAP, Override},
};

pub(crate) type BakeHook = dyn Fn(&str, &Mesh) -> Box<dyn Fn(BakeProgress) + Sync> + Send + Sync;

impl Assets {
    /// As [`Assets::start_on`], for a mesh that is read with these options.
    pub fn start_on_with(&mut self, mesh: &Path, options: &ImportOptions) {
        self.start_on(mesh);
        let ImportOptions { scale, up, exclude, ignore_extensions, .. } = options;
        // TOML writes strings and lists of them as JSON does.
        let [up, exclude, ignored] = [json!(up), json!(exclude), json!(ignore_extensions)];
        let fields =
            format!("scale = {scale:?}, up = {up}, exclude = {exclude}, ignore_extensions = {ignored}");
        let text = format!("map.{CUSTOM_MAP} = {{ {fields} }}");
        self.overrides.insert(0, Override::Overlay(mesh.display().to_string(), text));
    }
}

/// What a load found to make terrain from.
#[derive(Default)]
pub(crate) struct Grounds {
    /// By the name of the map.
    pub(super) meshes: BTreeMap<String, Arc<Mesh>>,
    /// By recipe.
    pub(super) packed: BTreeMap<Vec<u8>, Vec<u8>>,
    /// Those of a pack.
    pub(super) models: Models,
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
    /// Who is told of its bake, with the name of its file.
    hook: Option<(Arc<BakeHook>, String)>,
    whole: OnceLock<Baked>,
    /// For maps with several nodes. It has no piece loaded, since only copies are handed out.
    cut: OnceLock<Baked>,
}

type Baked = Result<Arc<Terrain>, String>;

impl Grounds {
    /// A map's level. `before` are those of the game that this one replaces.
    pub(crate) fn level(
        &mut self,
        name: &str,
        def: &MapDef,
        assets: &Assets,
        before: &[&Arc<Level>],
        hook: Option<&Arc<BakeHook>>,
    ) -> Arc<Level> {
        let recipe = def.recipe();
        if let Some(terrain) = assets.terrains.get(name) {
            return Arc::new(Level {
                whole: Ok(terrain.clone()).into(),
                ..Level::new(recipe, Origin::Absent)
            });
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
                .max_by_key(|old| matches!(old.whole.get().or(old.cut.get()), Some(Ok(_))))
            {
                Some(&old) => old.clone(),
                None => {
                    let hook = hook.map(|hook| (hook.clone(), assets.shown(&def.mesh)));
                    Arc::new(Level { hook, ..Level::new(recipe, origin) })
                }
            }
        });
        level.clone()
    }
}

impl Level {
    fn new(recipe: Vec<u8>, origin: Origin) -> Self {
        Self { recipe, origin, hook: None, whole: OnceLock::new(), cut: OnceLock::new() }
    }

    /// The mesh's box, if it is known without baking.
    pub(crate) fn bounds(&self) -> Option<[glam::Vec3; 2]> {
        if let Origin::Mesh(mesh, _) = &self.origin { Some(mesh.bounds()) } else { None }
    }

    /// The first call bakes it. A map on one node gets it whole, so that no tick waits for a piece.
    pub(crate) fn terrain(&self, def: &MapDef) -> Baked {
        if def.nodes > 1 {
            let cut =
                || Ok(self.whole.get().cloned().unwrap_or_else(|| self.bake())?.keeping(|_| false, 0.0));
            return self.cut.get_or_init(cut).clone().map(|cut| spare(&cut));
        }
        let whole = || match self.cut.get() {
            Some(cut) => shared(Terrain::from_bytes(&cut.clone()?.to_bytes())),
            None => self.bake(),
        };
        self.whole.get_or_init(whole).clone()
    }

    fn bake(&self) -> Baked {
        match &self.origin {
            Origin::Mesh(mesh, agent) => {
                let report = self.hook.as_ref().map(|(hook, file)| hook(file, mesh));
                let baked = Terrain::bake_reporting(mesh, agent, report.as_deref().unwrap_or(&|_| ()));
                shared(baked).map_err(|cause| {
                    mesh.hint().into_iter().fold(cause, |cause, hint| format!("{cause}: {hint}"))
                })
            }
            Origin::Packed(baked) => shared(Terrain::from_bytes(baked)),
            Origin::Absent => {
                Err("the pack has no terrain of it with this scale, up and agent, and this exclude".into())
            }
        }
    }
}

fn shared(terrain: Result<Terrain, TerrainError>) -> Baked {
    terrain.map(Arc::new).map_err(|error| error.to_string())
}

/// Of a terrain in pieces, a copy with none loaded. A whole terrain stays whole.
pub(crate) fn spare(terrain: &Arc<Terrain>) -> Arc<Terrain> {
    if terrain.loaded().1 > 1 { terrain.keeping(|_| false, 0.0) } else { terrain.clone() }
}
