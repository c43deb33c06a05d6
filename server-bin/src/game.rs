//! Finds the assets that a command was given, and loads the game from them.

use std::path::{Path, PathBuf};

use throng_sim::{Assets, Game, Plugins};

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

    /// `mesh` becomes the starting map.
    pub(crate) fn load(&self, plugins: Plugins, mesh: Option<&Path>) -> anyhow::Result<Game> {
        let mut assets = self.open()?;
        if let Some(mesh) = mesh {
            assets.start_on(mesh);
        }
        Ok(Game::load(plugins, assets)?)
    }
}
