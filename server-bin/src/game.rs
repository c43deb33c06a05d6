//! Finds the assets that a command was given, and loads the game from them.

use std::path::{Path, PathBuf};

use throng_sim::{Assets, Game, Plugins};

#[derive(clap::Args)]
pub(crate) struct Source {
    /// A folder with content/ and maps/, in place of the stock game
    #[arg(long, value_name = "DIR")]
    pub(crate) assets: Option<PathBuf>,
}

impl Source {
    /// `mesh` becomes the starting map.
    pub(crate) fn load(&self, plugins: Plugins, mesh: Option<&Path>) -> anyhow::Result<Game> {
        let mut assets = match &self.assets {
            Some(folder) => Assets::open(folder)?,
            None => Assets::from_files(throng_assets::files()),
        };
        if let Some(mesh) = mesh {
            assets.start_on(mesh);
        }
        Ok(Game::load(plugins, assets)?)
    }
}
