//! Finds the assets that a command was given, and loads the game from them.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use throng_sim::{Assets, Game, Plugins};
use throng_terrain::{ImportOptions, TerrainError, UpAxis};

#[derive(clap::Args, Clone)]
pub(crate) struct Source {
    /// A folder with content/ and maps/, or a pack of one, in place of the stock game
    #[arg(long, value_name = "DIR")]
    pub(crate) assets: Option<PathBuf>,
    /// Override a field, as in spell.fireball.damage.min=20; may be repeated
    #[arg(long, value_name = "KIND.NAME.FIELD=VALUE")]
    pub(crate) set: Vec<String>,
}

impl Source {
    /// Reads the files as they are now.
    pub(crate) fn open(&self) -> anyhow::Result<Assets> {
        let mut assets = match &self.assets {
            Some(path) => Assets::open(path)?,
            None => Assets::from_files(throng_assets::files()),
        };
        self.set.iter().for_each(|assignment| assets.set(assignment));
        Ok(assets)
    }

    pub(crate) fn load(&self, plugins: Plugins, start: Option<&StartingMesh>) -> anyhow::Result<Game> {
        let mut assets = self.open()?;
        start.into_iter().try_for_each(|start| start.apply(&mut assets))?;
        Ok(Game::load(plugins, assets)?)
    }
}

// How every command that takes a mesh file reads it.
#[derive(clap::Args, Clone, Default, PartialEq)]
pub(crate) struct ImportFlags {
    /// Metres in one unit of the mesh: 0.01 for centimetres [default: 1]
    #[arg(long, allow_negative_numbers = true)]
    scale: Option<f32>,
    /// The mesh's up axis: x, y or z [default: y]
    #[arg(long, value_name = "AXIS")]
    up: Option<UpAxis>,
    /// Leave out the mesh's objects or materials of this name, in which * is any text; may be repeated
    #[arg(long, value_name = "NAME")]
    exclude: Vec<String>,
    /// Read a glTF file despite this unknown extension; may be repeated
    #[arg(long, value_name = "NAME")]
    ignore_extension: Vec<String>,
}

impl ImportFlags {
    pub(crate) fn options(&self) -> Result<ImportOptions, TerrainError> {
        let mut options = ImportOptions::new(self.scale.unwrap_or(1.0), self.up.unwrap_or_default());
        (options.exclude, options.ignore_extensions) = (self.exclude.clone(), self.ignore_extension.clone());
        options.validate().map(|()| options)
    }

    /// Makes the mesh the starting map. Without one, no flag may be given.
    pub(crate) fn start_on(&self, mesh: Option<&Path>, assets: &mut Assets) -> anyhow::Result<()> {
        match mesh {
            Some(mesh) => assets.start_on_with(mesh, &self.options()?),
            None => ensure!(
                *self == Self::default(),
                "--scale, --up, --exclude and --ignore-extension need a mesh file; a map of the game has them as fields"
            ),
        }
        Ok(())
    }
}

#[derive(clap::Args, Clone)]
pub(crate) struct StartingMesh {
    /// An OBJ, glTF or GLB mesh to start on, with a spawn point and dogs
    #[arg(long, value_name = "MESH")]
    map: Option<PathBuf>,
    #[command(flatten)]
    import: ImportFlags,
}

impl StartingMesh {
    pub(crate) fn apply(&self, assets: &mut Assets) -> anyhow::Result<()> {
        self.import.start_on(self.map.as_deref(), assets)
    }
}
