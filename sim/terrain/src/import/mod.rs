//! Reading meshes from the files that modelling tools export.

mod gltf;
mod hints;
mod names;
mod obj;
mod triangulate;

use std::io::{self, Read};
use std::path::Path;
use std::str::FromStr;

use glam::Vec3;
use serde::{Deserialize, Serialize};

pub use self::gltf::{Bundle, Gltf, SceneNode};
use self::names::Scenery;
use crate::limits::MAX_FILE_BYTES;
use crate::{Mesh, TerrainError};

/// The axis that points up in a mesh file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum UpAxis {
    /// (x, y, z) becomes (-y, x, z).
    #[serde(alias = "X")]
    X,
    /// Nothing is turned.
    #[default]
    #[serde(alias = "Y")]
    Y,
    /// (x, y, z) becomes (x, z, -y).
    #[serde(alias = "Z")]
    Z,
}

impl FromStr for UpAxis {
    type Err = TerrainError;

    fn from_str(text: &str) -> Result<Self, TerrainError> {
        match text {
            "x" | "X" => Ok(Self::X),
            "y" | "Y" => Ok(Self::Y),
            "z" | "Z" => Ok(Self::Z),
            _ => Err(TerrainError::Options(format!("the up axis is {text:?}, but must be x, y or z"))),
        }
    }
}

/// How a file's coordinates become metres with y up, and what of it is left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ImportOptions {
    /// Metres in one unit of the file: 0.01 for centimetres.
    pub scale: f32,
    /// The file's up axis.
    pub up: UpAxis,
    /// The names of objects, meshes and materials that are scenery, in any case. `*` stands for any text.
    pub exclude: Vec<String>,
    /// glTF extensions that the author knows to change no geometry.
    pub ignore_extensions: Vec<String>,
}

impl Default for ImportOptions {
    fn default() -> Self {
        Self::new(1.0, UpAxis::Y)
    }
}

impl ImportOptions {
    /// With these metres in a unit, and this up axis.
    pub fn new(scale: f32, up: UpAxis) -> Self {
        Self { scale, up, exclude: Vec::new(), ignore_extensions: Vec::new() }
    }

    /// Checks the scale, as importing does.
    pub fn validate(&self) -> Result<(), TerrainError> {
        match self.scale {
            scale if scale.is_finite() && scale > 0.0 => Ok(()),
            scale => Err(TerrainError::Options(format!("scale is {scale}, but must be a positive number"))),
        }
    }

    fn place(&self, point: Vec3) -> Vec3 {
        let Vec3 { x, y, z } = point * self.scale;
        let turned = match self.up {
            UpAxis::X => Vec3::new(-y, x, z),
            UpAxis::Y => Vec3::new(x, y, z),
            UpAxis::Z => Vec3::new(x, z, -y),
        };
        turned + 0.0
    }
}

/// Reads a file that a glTF file names, relative to that file.
type Sibling<'a> = &'a dyn Fn(&str) -> io::Result<Vec<u8>>;

/// Is shown a scene's nodes, and returns the indices of those whose geometry is to be left out.
type Omit<'a> = &'a mut dyn FnMut(Vec<SceneNode>) -> Vec<usize>;

/// What a reader needs besides the file's bytes.
struct Reading<'a> {
    sibling: Sibling<'a>,
    omit: Omit<'a>,
    scenery: Scenery<'a>,
    ignored_extensions: &'a [String],
}

/// Vertices and triangles in the file's own coordinates.
#[derive(Default)]
struct Soup {
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
}

/// What is wrong with a file, and on which line if on one.
struct Fault {
    line: Option<usize>,
    cause: String,
}

impl<T: Into<String>> From<T> for Fault {
    fn from(cause: T) -> Self {
        Self { line: None, cause: cause.into() }
    }
}

impl Mesh {
    /// Reads an OBJ, glTF or GLB file, and the buffers that it names.
    pub fn open(path: &Path, options: &ImportOptions) -> Result<Self, TerrainError> {
        Self::open_scene(path, options, &mut |_| Vec::new())
    }

    /// As [`Mesh::open`], with `omit` as in [`Mesh::import_scene`].
    pub fn open_scene(
        path: &Path,
        options: &ImportOptions,
        omit: &mut dyn FnMut(Vec<SceneNode>) -> Vec<usize>,
    ) -> Result<Self, TerrainError> {
        let (file, sibling) = (path.display().to_string(), |name: &str| read(&path.with_file_name(name)));
        match read(path) {
            Ok(bytes) => Self::import_scene(&file, &bytes, &sibling, options, omit),
            Err(error) => Err(TerrainError::Import { file, line: None, cause: error.to_string() }),
        }
    }

    /// Reads OBJ, glTF or GLB from memory. The content tells the format; `name` is for messages
    /// and for content that could be anything. `sibling` reads a glTF file's external buffers.
    pub fn import(
        name: &str,
        bytes: &[u8],
        sibling: &dyn Fn(&str) -> io::Result<Vec<u8>>,
        options: &ImportOptions,
    ) -> Result<Self, TerrainError> {
        Self::import_scene(name, bytes, sibling, options, &mut |_| Vec::new())
    }

    /// As [`Mesh::import`]. `omit` is shown a glTF scene's nodes, parents first, and returns the indices of
    /// those that are only markers: their geometry and their descendants' is left out.
    pub fn import_scene(
        name: &str,
        bytes: &[u8],
        sibling: &dyn Fn(&str) -> io::Result<Vec<u8>>,
        options: &ImportOptions,
        omit: &mut dyn FnMut(Vec<SceneNode>) -> Vec<usize>,
    ) -> Result<Self, TerrainError> {
        options.validate()?;
        let blame = |Fault { line, cause }| TerrainError::Import { file: name.to_owned(), line, cause };
        let omit = &mut |mut nodes: Vec<SceneNode>| {
            for node in &mut nodes {
                (node.position, node.axes) =
                    (options.place(node.position), node.axes.map(|it| options.place(it)));
            }
            omit(nodes)
        };
        let (scenery, ignored_extensions) = (Scenery::new(&options.exclude), &options.ignore_extensions);
        let mut reading = Reading { sibling, omit, scenery, ignored_extensions };
        let Soup { mut vertices, triangles } = parse(name, bytes, &mut reading).map_err(blame)?;
        reading.scenery.check().map_err(|cause| blame(cause.into()))?;
        let hint = hints::find(&vertices, &triangles, options);
        vertices.iter_mut().for_each(|vertex| *vertex = options.place(*vertex));
        match (Self::new(vertices, triangles), hint) {
            (Ok(mesh), hint) => Ok(mesh.with_hint(hint)),
            (Err(error), Some(hint)) => Err(blame(format!("{error}: {hint}").into())),
            (Err(error), None) => Err(blame(error.to_string().into())),
        }
    }
}

fn too_large() -> String {
    format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    if file.metadata()?.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(too_large()));
    }
    // A pipe has no length to check beforehand.
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn parse(name: &str, bytes: &[u8], reading: &mut Reading) -> Result<Soup, Fault> {
    const SUPPORTED: &str = "export it as OBJ, glTF or GLB";
    const OTHERS: [(&[u8], &str); 8] = [
        (b"Kaydara FBX", "an FBX file"),
        (b"; FBX", "an FBX file"),
        (b"BLENDER", "a Blender project"),
        (b"ply\n", "a PLY file"),
        (b"ply\r", "a PLY file"),
        (b"solid ", "an STL file"),
        (b"PK\x03\x04", "a ZIP archive"),
        (b"<", "XML or HTML"),
    ];
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large().into());
    }
    if bytes.starts_with(b"glTF") {
        return gltf::read_binary(bytes, reading);
    }
    if bytes.starts_with(b"version https://git-lfs") {
        return Err("it is a Git LFS pointer, not the mesh; run `git lfs pull`".into());
    }
    if let Some((_, format)) = OTHERS.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err(format!("it is {format}; {SUPPORTED}").into());
    }
    // Bytes of other encodings can only be in names and comments.
    let text = throng_text::decode_lossy(bytes);
    let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    match (text.trim_start().chars().next(), extension.as_deref()) {
        (None, _) => Err("the file is empty".into()),
        (Some('{'), _) => gltf::read_json(text.as_bytes(), None, reading),
        _ if text.contains('\0') => Err(format!(
            "it is binary data of an unknown format, UTF-32, or UTF-16 without a byte order mark; {SUPPORTED}"
        )
        .into()),
        (_, Some("gltf" | "glb")) => obj::read(&text, &reading.scenery)
            .map_err(|_| "it starts with neither glTF's JSON nor a GLB header".into()),
        _ => obj::read(&text, &reading.scenery),
    }
}
