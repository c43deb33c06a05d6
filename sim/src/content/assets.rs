//! A game's files, in memory. Nothing else in the simulation touches a disk.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use throng_terrain::{ImportOptions, Mesh};

use super::ContentError;
use crate::limits::{CONTENT_FILE_BYTES, FOLDER_DEPTH};

/// The name of the map that [`Assets::start_on`] adds.
const CUSTOM_MAP: &str = "custom-mesh";

/// The files of a game, by their paths from its folder: `content/**/*.toml` and the meshes that they name.
#[derive(Clone, Default)]
pub struct Assets {
    files: BTreeMap<String, Vec<u8>>,
    meshes: BTreeMap<String, Mesh>,
    /// Meshes are read from here while the game loads.
    folder: Option<PathBuf>,
    custom_mesh: Option<PathBuf>,
}

impl Assets {
    /// Files that are already in memory, with `/` in their paths.
    pub fn from_files(files: impl IntoIterator<Item = (String, impl Into<Vec<u8>>)>) -> Self {
        Self {
            files: files.into_iter().map(|(path, bytes)| (path, bytes.into())).collect(),
            ..Self::default()
        }
    }

    /// Reads a folder.
    pub fn open(folder: &Path) -> Result<Self, ContentError> {
        let mut assets = Self { folder: Some(folder.to_owned()), ..Self::default() };
        assets.read_folder(&folder.join("content"), "content", FOLDER_DEPTH)?;
        if folder.join("scripts").is_dir() {
            assets.read_folder(&folder.join("scripts"), "scripts", FOLDER_DEPTH)?;
        }
        Ok(assets)
    }

    fn read_folder(&mut self, folder: &Path, prefix: &str, depth: usize) -> Result<(), ContentError> {
        let failed = |path: &Path, error: io::Error| ContentError::in_file(path.display(), error);
        let too_deep =
            || ContentError::in_file(folder.display(), format!("folders nest deeper than {FOLDER_DEPTH}"));
        let depth = depth.checked_sub(1).ok_or_else(too_deep)?;
        for entry in fs::read_dir(folder).map_err(|error| failed(folder, error))? {
            let entry = entry.map_err(|error| failed(folder, error))?;
            let (path, name) = (entry.path(), format!("{prefix}/{}", entry.file_name().to_string_lossy()));
            // Editors and archivers leave hidden twins, such as `._mobs.toml`.
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if path.is_dir() {
                self.read_folder(&path, &name, depth)?;
            } else if is_content(&name) || script_name(&name).is_some() {
                let size = fs::metadata(&path).map_err(|error| failed(&path, error))?.len();
                if size > CONTENT_FILE_BYTES {
                    let cause = format!("it has {size} bytes, and the limit is {CONTENT_FILE_BYTES}");
                    return Err(ContentError::in_file(path.display(), cause));
                }
                self.files.insert(name, fs::read(&path).map_err(|error| failed(&path, error))?);
            }
        }
        Ok(())
    }

    /// Adds a file, or replaces one.
    pub fn insert(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.files.insert(path.to_owned(), bytes.into());
    }

    /// Adds a mesh that a program made. A map names it by `path`, as it would a file.
    pub fn insert_mesh(&mut self, path: &str, mesh: Mesh) {
        self.meshes.insert(path.to_owned(), mesh);
    }

    /// Makes a mesh file the starting map, entered in the middle of its largest walkable area, with
    /// dogs around if the game has `mob.dog`.
    pub fn start_on(&mut self, mesh: &Path) {
        self.custom_mesh = Some(mesh.to_owned());
    }

    /// The map that [`start_on`](Self::start_on) asked for.
    pub(crate) fn custom_map(&self) -> Option<&'static str> {
        self.custom_mesh.as_ref().map(|_| CUSTOM_MAP)
    }

    /// Adds the content for [`start_on`](Self::start_on), and returns its path.
    pub(super) fn add_custom_map(&mut self, with_dogs: bool) -> Option<String> {
        let mut text = format!("[map.{}]\nmesh = \"{CUSTOM_MAP}\"\n", self.custom_map()?);
        if with_dogs {
            text += &format!(
                "[spawn.{CUSTOM_MAP}]\nmap = \"{CUSTOM_MAP}\"\nmob = \"dog\"\ncount = 8\nradius = 20\n"
            );
        }
        self.insert(CUSTOM_MAP, text);
        Some(CUSTOM_MAP.to_owned())
    }

    pub(super) fn content_paths(&self) -> Vec<String> {
        self.files.keys().filter(|path| path.starts_with("content/") && is_content(path)).cloned().collect()
    }

    /// Each script's path, with its name as a resource.
    pub(super) fn scripts(&self) -> Vec<(String, String)> {
        self.files.keys().filter_map(|path| Some((path.clone(), script_name(path)?.to_owned()))).collect()
    }

    /// The path as the user would find it.
    pub(crate) fn shown(&self, path: &str) -> String {
        match (&self.custom_mesh, &self.folder) {
            (Some(mesh), _) if path == CUSTOM_MAP => mesh.display().to_string(),
            (_, Some(folder)) => folder.join(path).display().to_string(),
            _ => path.to_owned(),
        }
    }

    /// A file's text with `\n` line ends, from UTF-8 or UTF-16; or the line that is neither.
    pub(super) fn text(&self, path: &str) -> Result<String, usize> {
        let bytes = self.files.get(path).map_or(&[][..], Vec::as_slice);
        let wide = |unit: fn([u8; 2]) -> u16| {
            let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
            String::from_utf16(&units).ok().filter(|_| bytes.len().is_multiple_of(2)).ok_or(1usize)
        };
        let text = match bytes {
            [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => wide(u16::from_le_bytes)?,
            [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => wide(u16::from_be_bytes)?,
            _ => str::from_utf8(bytes).map_err(|error| line_at(bytes, error.valid_up_to()))?.to_owned(),
        };
        Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
    }

    /// Imports a mesh. `Ok(None)` if there is no such file.
    pub(crate) fn mesh(&self, path: &str, options: &ImportOptions) -> Result<Option<Mesh>, ContentError> {
        let path = &path.replace('\\', "/");
        let imported = if let Some(mesh) = self.custom_mesh.as_ref().filter(|_| path == CUSTOM_MAP) {
            Mesh::open(mesh, options)
        } else if let Some(mesh) = self.meshes.get(path) {
            Ok(mesh.clone())
        } else if let Some(bytes) = self.files.get(path) {
            let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
            let sibling = |name: &str| {
                self.files.get(&format!("{folder}{name}")).cloned().ok_or(io::ErrorKind::NotFound.into())
            };
            Mesh::import(path, bytes, &sibling, options)
        } else if let Some(file) =
            self.folder.as_ref().map(|folder| folder.join(path)).filter(|file| file.exists())
        {
            Mesh::open(&file, options)
        } else {
            return Ok(None);
        };
        imported.map(Some).map_err(|error| ContentError::in_file("", error))
    }
}

fn script_name(path: &str) -> Option<&str> {
    path.strip_prefix("scripts/")?.strip_suffix(".rhai")
}

fn is_content(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, end)| end.eq_ignore_ascii_case("toml") || end.eq_ignore_ascii_case("csv"))
}

/// The line, counted from 1, that holds a byte.
pub(super) fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + bytes[..offset.min(bytes.len())].iter().filter(|&&byte| byte == b'\n').count()
}
