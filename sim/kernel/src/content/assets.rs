//! A game's files, in memory. Nothing else in the simulation touches a disk.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use throng_terrain::{ImportOptions, Mesh, SceneNode, Terrain, TerrainError};

use super::{ContentError, file_type::FileType, pack};
use crate::limits::{CONTENT_BYTES, CONTENT_FILE_BYTES, CONTENT_FILES, FOLDER_DEPTH, STRAY_BYTES};

/// The name of the map that [`Assets::start_on`] adds.
pub(super) const CUSTOM_MAP: &str = "custom-mesh";

#[derive(Clone)]
pub(super) enum Override {
    Set(String),
    Overlay(String, String),
}

/// The files of a game, by their paths from its folder: TOML, sheets and workbooks under `content/`, rhai
/// under `scripts/`, gettext files under `locales/`, and the meshes and models that they name. Or a pack of them.
/// Clones share the bytes.
#[derive(Clone, Default)]
pub struct Assets {
    pub(super) files: BTreeMap<String, Arc<Vec<u8>>>,
    meshes: BTreeMap<String, Mesh>,
    /// Meshes are read from here while the game loads.
    pub(super) folder: Option<PathBuf>,
    pub(super) custom_mesh: Option<PathBuf>,
    pub(super) pack: Option<(String, Arc<Vec<u8>>)>,
    pub(super) terrains: BTreeMap<String, Arc<Terrain>>,
    pub(super) overrides: Vec<Override>,
}

/// What a folder's files are found to be before any is read.
#[derive(Default)]
struct Listing {
    /// Each with the bytes to read of it.
    files: Vec<(String, PathBuf, u64)>,
    entries: usize,
    bytes: u64,
}

impl Assets {
    /// Files that are already in memory, with `/` in their paths.
    pub fn from_files(files: impl IntoIterator<Item = (String, impl Into<Vec<u8>>)>) -> Self {
        Self {
            files: files.into_iter().map(|(path, bytes)| (path, Arc::new(bytes.into()))).collect(),
            ..Self::default()
        }
    }

    /// What [`Game::pack`](crate::Game::pack) made. Messages call it `label`, and any damage shows on loading.
    pub fn from_pack(label: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { pack: Some((label.to_owned(), Arc::new(bytes.into()))), ..Self::default() }
    }

    /// Reads a folder, or a pack.
    pub fn open(path: &Path) -> Result<Self, ContentError> {
        if path.is_file() {
            let bytes = read_pack(path).map_err(|error| failed(path, error))?;
            return Ok(Self::from_pack(&path.display().to_string(), bytes));
        }
        let mut listing = Listing::default();
        listing.add(&path.join("content"), "content", FOLDER_DEPTH)?;
        for folder in ["scripts", "locales"].into_iter().filter(|folder| path.join(folder).is_dir()) {
            listing.add(&path.join(folder), folder, FOLDER_DEPTH)?;
        }
        let read = |(name, file, most): (String, PathBuf, u64)| {
            let mut bytes = Vec::new();
            let read = fs::File::open(&file).and_then(|file| file.take(most).read_to_end(&mut bytes));
            read.map(|_| (name, bytes)).map_err(|error| failed(&file, error))
        };
        let files = ContentError::all(listing.files.into_iter().map(read))?;
        Ok(Self { folder: Some(path.to_owned()), ..Self::from_files(files) })
    }

    /// Whether loading looks at the file at this path from a game's folder: content, a script, a locale,
    /// or what is refused for looking like one. Meshes are not among them, since maps name them.
    pub fn is_source(path: &Path) -> bool {
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        FileType::of(&parts.join("/")).is_some()
    }

    /// Adds a file, or replaces one.
    pub fn insert(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.files.insert(path.to_owned(), Arc::new(bytes.into()));
    }

    /// Adds a mesh that a program made. A map names it by `path`, as it would a file.
    pub fn insert_mesh(&mut self, path: &str, mesh: Mesh) {
        self.meshes.insert(path.to_owned(), mesh);
    }

    /// Gives a map its terrain, as a pack that was made without any needs.
    pub fn insert_terrain(&mut self, map: &str, terrain: Arc<Terrain>) {
        self.terrains.insert(map.to_owned(), terrain);
    }

    /// Overrides one field, as in `spell.fireball.damage.min=20`. Heirs follow, and a later override wins.
    /// A mistake in it shows on loading.
    pub fn set(&mut self, assignment: &str) {
        self.overrides.push(Override::Set(assignment.to_owned()));
    }

    /// Overrides with TOML: its resources merge into those that exist, and the others are added.
    /// Messages call it `label`.
    pub fn overlay(&mut self, label: &str, text: &str) {
        self.overrides.push(Override::Overlay(label.to_owned(), text.to_owned()));
    }

    /// Makes a mesh file the starting map, entered in the middle of its main walkable area, with
    /// dogs around if the game has `mob.dog`.
    pub fn start_on(&mut self, mesh: &Path) {
        self.custom_mesh = Some(mesh.to_owned());
    }

    pub(super) fn root(&self) -> Option<PathBuf> {
        self.folder.clone().or(self.pack.as_ref().map(|pack| pack.0.clone().into()))
    }

    /// The path as the user would find it.
    pub(super) fn shown(&self, path: &str) -> String {
        match (&self.custom_mesh, &self.folder) {
            (Some(mesh), _) if path == CUSTOM_MAP => mesh.display().to_string(),
            (_, Some(folder)) => folder.join(path).display().to_string(),
            _ => path.to_owned(),
        }
    }

    /// Imports a mesh. `None` if there is no such file.
    pub(super) fn mesh(
        &self,
        path: &str,
        options: &ImportOptions,
        omit: &mut dyn FnMut(Vec<SceneNode>) -> Vec<usize>,
    ) -> Option<Result<Mesh, TerrainError>> {
        let path = &path.replace('\\', "/");
        Some(if let Some(mesh) = self.custom_mesh.as_ref().filter(|_| path == CUSTOM_MAP) {
            // Its nodes are not read as markers, so none is left out.
            Mesh::open(mesh, options)
        } else if let Some(mesh) = self.meshes.get(path) {
            Ok(mesh.clone())
        } else if let Some(bytes) = self.files.get(path) {
            let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
            let sibling = |name: &str| {
                let bytes = self.files.get(&format!("{folder}{name}"));
                bytes.map(|bytes| bytes.to_vec()).ok_or(io::ErrorKind::NotFound.into())
            };
            Mesh::import_scene(path, bytes, &sibling, options, omit)
        } else {
            Mesh::open_scene(
                &Some(self.folder.as_ref()?.join(path)).filter(|file| file.exists())?,
                options,
                omit,
            )
        })
    }
}

impl Listing {
    fn add(&mut self, folder: &Path, prefix: &str, depth: usize) -> Result<(), ContentError> {
        let depth = depth
            .checked_sub(1)
            .ok_or_else(|| failed(folder, format!("folders nest deeper than {FOLDER_DEPTH}")))?;
        for entry in fs::read_dir(folder).map_err(|error| failed(folder, error))? {
            let entry = entry.map_err(|error| failed(folder, error))?;
            self.entries += 1;
            if self.entries > CONTENT_FILES {
                return Err(failed(
                    folder,
                    format!("with it, there are more than the limit of {CONTENT_FILES} files"),
                ));
            }
            let file = entry.file_name().to_string_lossy().into_owned();
            if super::file_type::is_hidden(&file) {
                continue;
            }
            let (path, name) = (entry.path(), format!("{prefix}/{file}"));
            if path.is_dir() {
                self.add(&path, &name, depth)?;
            } else if let Some(FileType::Stray(_)) = FileType::of(&name) {
                self.files.extend(path.is_file().then_some((name, path, STRAY_BYTES)));
            } else if FileType::of(&name).is_some() {
                let facts = fs::metadata(&path).map_err(|error| failed(&path, error))?;
                self.bytes += facts.len();
                if !facts.is_file() {
                    return Err(failed(&path, "it is not a plain file"));
                } else if facts.len() > CONTENT_FILE_BYTES {
                    return Err(failed(&path, too_large(facts.len(), CONTENT_FILE_BYTES)));
                } else if self.bytes > CONTENT_BYTES {
                    return Err(failed(
                        &path,
                        format!("with it, the content passes the limit of {CONTENT_BYTES} bytes"),
                    ));
                }
                self.files.push((name, path, CONTENT_FILE_BYTES + 1));
            }
        }
        Ok(())
    }
}

fn failed(path: &Path, cause: impl std::fmt::Display) -> ContentError {
    ContentError::in_file(path.display(), cause)
}

/// The header comes first, so that a large file of another sort is refused unread.
fn read_pack(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = fs::File::open(path)?;
    let (length, mut bytes) = (file.metadata()?.len(), Vec::new());
    file.by_ref().take(pack::HEADER_BYTES as u64).read_to_end(&mut bytes)?;
    pack::check_header(&bytes, length).map_err(io::Error::other)?;
    bytes.reserve_exact(length as usize);
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn too_large(bytes: u64, limit: u64) -> String {
    format!("it has {bytes} bytes, and the limit is {limit}")
}
