//! The files that players download to draw a game: each level and model, as one GLB that its hash names.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use sha2::{Digest, Sha256};
use throng_schema::{encode, varint};
use throng_terrain::{Gltf, ImportOptions, SceneNode};

use super::{
    Assets, Content, Definition, Look, MapDef,
    assets::{CUSTOM_MAP, too_large},
    error::{excerpt, suggestion},
    file::composed,
    look::guess,
    report::{Finding, Report},
    tree::{take_bytes, write_bytes},
};
use crate::limits::{MODEL_BYTES, MODELS_BYTES};

type Hash = [u8; 32];

#[derive(Default)]
pub(crate) struct Models {
    /// By the settings that each was made with, which is how a pack files it.
    hashes: BTreeMap<Vec<u8>, Hash>,
    /// A recording has none.
    files: BTreeMap<Hash, Arc<[u8]>>,
    /// By kind and name.
    users: BTreeMap<&'static str, BTreeMap<String, Hash>>,
    /// What is wrong with how levels look. None of it keeps a map from being played.
    pub(crate) warnings: Vec<String>,
}

/// The field at fault, and why.
type Refusal = (String, String);

fn in_model(cause: impl ToString) -> Refusal {
    ("look.model".into(), cause.to_string())
}

impl Models {
    /// Makes the model of everything that has one, or takes it from those of a pack.
    pub(super) fn gather(content: &Content, assets: &Assets, packed: &Self, report: &mut Report) -> Self {
        let (mut models, source) = (Self::default(), &content.source);
        // Thousands of mobs may share one look.
        let mut made: BTreeMap<Vec<u8>, Result<Option<Hash>, Refusal>> = BTreeMap::new();
        let mut add = |kind: usize, entry: usize, path: &str, recipe: Vec<u8>, role: Role<'_>| {
            let outcome = made.entry(recipe).or_insert_with_key(|recipe| {
                let file = File::find(assets, path);
                match (file, packed.hashes.get(recipe)) {
                    (Some(file), _) => models.make(content, &file, recipe, role),
                    (None, Some(hash)) => models.keep(recipe, *hash, packed.files.get(hash).cloned()),
                    (None, None) if matches!(role, Role::Mesh(_)) => Ok(None),
                    (None, None) if assets.pack.is_some() => {
                        Err(in_model("the pack has no such model with these settings"))
                    }
                    (None, None) => Err(in_model(format!("there is no file {}", assets.shown(path)))),
                }
            });
            let stock = &source.kinds[kind];
            match outcome {
                Ok(hash) => {
                    let user = hash.map(|hash| (stock.entries[entry].name.to_string(), hash));
                    models.users.entry(stock.kind.name).or_default().extend(user);
                }
                Err((field, cause)) => report.blame(source, kind, entry, &Finding::in_field(field, &*cause)),
            }
        };
        for (kind, stock) in source.kinds.iter().enumerate() {
            for (entry, look) in (stock.kind.looks)(content) {
                let recipe = encode(&("look", &look.model, &look.hide, &look.clips)).to_vec();
                add(kind, entry, &look.model, recipe, Role::Look(look));
            }
        }
        let maps = source.kind(MapDef::KIND).unwrap_or_default();
        for (key, map) in content.all::<MapDef>() {
            let (path, role) = match &map.look.model {
                Some(path) => (path, Role::Level(map)),
                None => (&map.mesh, Role::Mesh(map)),
            };
            if let Some(entry) = source.kinds[maps].find(key.hash()).filter(|_| !path.is_empty()) {
                let recipe = encode(&("level", path, map.look.model.is_some(), map.scale, map.up)).to_vec();
                add(maps, entry, path, recipe, role);
            }
        }
        models
    }

    fn make(
        &mut self,
        content: &Content,
        file: &File<'_>,
        recipe: &[u8],
        role: Role<'_>,
    ) -> Result<Option<Hash>, Refusal> {
        let glb = match role {
            Role::Look(look) => Some(file.figure(look)?),
            Role::Level(map) => file.level(content, map, &mut self.warnings).map_err(in_model)?,
            Role::Mesh(_) if file.path.to_ascii_lowercase().ends_with(".obj") => None,
            Role::Mesh(map) => file.level(content, map, &mut self.warnings).unwrap_or_else(|cause| {
                self.warnings.push(format!("{cause}; players see its baked terrain"));
                None
            }),
        };
        glb.map_or(Ok(None), |glb| self.keep(recipe, Sha256::digest(&glb).into(), Some(glb.into())))
    }

    fn keep(&mut self, recipe: &[u8], hash: Hash, glb: Option<Arc<[u8]>>) -> Result<Option<Hash>, Refusal> {
        let total: usize = self.files.values().chain(&glb).map(|glb| glb.len()).sum();
        if total as u64 > MODELS_BYTES {
            return Err(in_model(format!("with it, the models pass the limit of {MODELS_BYTES} bytes")));
        }
        self.hashes.insert(recipe.to_vec(), hash);
        self.files.extend(glb.map(|glb| (hash, glb)));
        Ok(Some(hash))
    }

    pub(crate) fn file(&self, hash: &Hash) -> Option<Arc<[u8]>> {
        self.files.get(hash).cloned()
    }

    pub(super) fn hash_of(&self, kind: &str, name: &str) -> Option<&Hash> {
        self.users.get(kind)?.get(name)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }

    /// Without the files, their hashes still tell one edition from another.
    pub(super) fn pack(&self, with_files: bool, out: &mut Vec<u8>) {
        varint::write(out, self.hashes.len() as u64);
        for (recipe, hash) in &self.hashes {
            write_bytes(out, recipe);
            write_bytes(out, hash);
        }
        let files = Vec::from_iter(self.files.values().filter(|_| with_files));
        varint::write(out, files.len() as u64);
        files.into_iter().for_each(|glb| write_bytes(out, glb));
    }

    pub(super) fn unpack(rest: &mut &[u8]) -> Option<Self> {
        let mut models = Self::default();
        for _ in 0..varint::read(rest)? {
            models.hashes.insert(take_bytes(rest)?.to_vec(), take_bytes(rest)?.try_into().ok()?);
        }
        for _ in 0..varint::read(rest)? {
            let glb = take_bytes(rest)?;
            models.files.insert(Sha256::digest(glb).into(), glb.into());
        }
        Some(models)
    }
}

#[derive(Clone, Copy)]
enum Role<'a> {
    Look(&'a Look),
    /// A map's `look.model`.
    Level(&'a MapDef),
    /// A map's `mesh`, which is played on whether or not it can be drawn.
    Mesh(&'a MapDef),
}

/// A glTF file that the content names.
struct File<'a> {
    assets: &'a Assets,
    path: String,
    /// `None` if it is among the assets in memory.
    on_disk: Option<PathBuf>,
}

/// A relative path without `.` and `..`. `None` if it leads out of where it starts.
fn within(path: &Path) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => parts.push(name.to_str()?),
            Component::ParentDir => drop(parts.pop()?),
            Component::CurDir => {}
            _ => return None,
        }
    }
    Some(parts.join("/"))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    match fs::metadata(path)? {
        facts if !facts.is_file() => Err(io::Error::other("it is not a plain file")),
        facts if facts.len() > MODEL_BYTES => Err(io::Error::other(too_large(facts.len(), MODEL_BYTES))),
        _ => fs::read(path),
    }
}

impl<'a> File<'a> {
    fn find(assets: &'a Assets, path: &str) -> Option<Self> {
        let path = path.replace('\\', "/");
        let on_disk = match &assets.custom_mesh {
            Some(mesh) if path == CUSTOM_MAP => Some(mesh.clone()),
            _ if assets.files.contains_key(&path) => None,
            _ => Some(assets.folder.as_ref()?.join(&path)),
        };
        on_disk.as_ref().is_none_or(|file| file.is_file()).then_some(Self { assets, path, on_disk })
    }

    fn bytes(&self) -> io::Result<Vec<u8>> {
        self.on_disk.as_deref().map_or_else(|| Ok(self.assets.files[&self.path].to_vec()), read)
    }

    /// A buffer or a texture. Players get it, so it must lie in the game's folder or under the model's.
    fn sibling(&self, name: &str) -> io::Result<Vec<u8>> {
        let in_game = within(&Path::new(&self.path).with_file_name(name));
        match (&self.on_disk, in_game) {
            (None, Some(path)) => {
                self.assets.files.get(&path).map(|bytes| bytes.to_vec()).ok_or(io::ErrorKind::NotFound.into())
            }
            (Some(file), in_game) if in_game.is_some() || within(Path::new(name)).is_some() => {
                read(&file.with_file_name(name))
            }
            _ => Err(io::Error::other("it is outside the game's folder")),
        }
    }

    fn blame(&self, cause: impl std::fmt::Display) -> String {
        format!("{}: {cause}", self.assets.shown(&self.path))
    }

    fn figure(&self, look: &Look) -> Result<Vec<u8>, Refusal> {
        let refuse = |cause: String| in_model(self.blame(cause));
        let bytes = self.bytes().map_err(|error| refuse(error.to_string()))?;
        let gltf = Gltf::read(&bytes).map_err(refuse)?.ok_or_else(|| refuse(NOT_GLTF.into()))?;
        let (names, mut clips) = (gltf.clips(), Vec::new());
        let lacks = |field: String, what: &str, name: &str, among: &[&str]| {
            let hint = suggestion(name, among.iter().copied());
            (field, format!("the model has no {what} called `{}`{hint}", excerpt(name)))
        };
        for (state, written, stems) in look.clips.states() {
            let found = match written {
                None => guess(stems, &names),
                Some("") => None,
                Some(name) => Some(
                    (names.iter().position(|clip| composed((*clip).into()) == name))
                        .ok_or_else(|| lacks(format!("look.clips.{state}"), "animation", name, &names))?,
                ),
            };
            clips.extend(found.map(|index| (state, index)));
        }
        let mut nodes = Vec::new();
        let omit = &mut |scene: Vec<SceneNode>| {
            nodes = scene.into_iter().map(|node| composed(node.name.into()).into_owned()).collect();
            (0..nodes.len()).filter(|&node| look.hide.contains(&nodes[node])).collect()
        };
        let bundle = gltf.bundle(&ImportOptions::default(), &clips, &|name| self.sibling(name), omit);
        let bundle = bundle.map_err(refuse)?;
        if let Some(name) = look.hide.iter().find(|name| !nodes.contains(name)) {
            return Err(lacks(
                "look.hide".into(),
                "node",
                name,
                &Vec::from_iter(nodes.iter().map(String::as_str)),
            ));
        }
        bundle.missing.into_iter().next().map_or(Ok(bundle.glb), |cause| Err(refuse(cause)))
    }

    /// `None` for a `mesh` that has no more to show than its baked terrain has.
    fn level(
        &self,
        content: &Content,
        map: &MapDef,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Vec<u8>>, String> {
        let bytes = self.bytes().map_err(|error| self.blame(error))?;
        let gltf = match (Gltf::read(&bytes).map_err(|cause| self.blame(cause))?, &map.look.model) {
            (Some(gltf), named) if named.is_some() || gltf.has_colours() => gltf,
            (None, Some(_)) => return Err(self.blame(NOT_GLTF)),
            _ => return Ok(None),
        };
        let mut options = ImportOptions::new(map.scale, map.up);
        options.ignore_extensions = map.ignore_extensions.clone();
        let omit = &mut |mut scene: Vec<SceneNode>| {
            if self.path == CUSTOM_MAP { Vec::new() } else { content.source.marker_nodes(&mut scene) }
        };
        let bundle =
            gltf.bundle(&options, &[], &|name| self.sibling(name), omit).map_err(|it| self.blame(it))?;
        let missing = bundle
            .missing
            .iter()
            .map(|cause| self.blame(format!("{cause}; it is drawn without that texture")));
        warnings.extend(missing);
        Ok(Some(bundle.glb))
    }
}

const NOT_GLTF: &str = "it is neither glTF nor GLB";
