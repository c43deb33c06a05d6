//! The games that a recording embeds: one at its start, and one for each reload.

use std::sync::Arc;

use throng_terrain::Terrain;

use super::{
    Recording,
    RecordingError::{self, Malformed},
    reader::Chunk,
};
use crate::{Assets, Game, PluginSet};

/// Turns recorded content into that of a what-if.
pub(super) type Change = Box<dyn Fn(Assets) -> Assets + Send>;

pub(super) struct Editions {
    pub(super) recording: Recording,
    pub(super) change: Option<Change>,
    plugins: PluginSet,
    terrain: Arc<Terrain>,
    /// The last that was asked for, with the index of its chunk.
    latest: Option<(usize, Game)>,
}

impl Editions {
    pub(super) fn new(
        recording: &Recording,
        plugins: PluginSet,
        change: Option<Change>,
    ) -> Result<Self, RecordingError> {
        let bytes = &recording.0.bytes[recording.0.terrain.clone()];
        let terrain = Arc::new(Terrain::from_bytes(bytes).map_err(|_| Malformed("its terrain"))?);
        Ok(Self { recording: recording.clone(), change, plugins, terrain, latest: None })
    }

    /// The index of the content that is in force at a chunk, and that content.
    fn assets(&self, index: usize) -> (usize, impl FnOnce() -> Assets) {
        let file = &self.recording.0;
        let packs = file.chunks[..=index].iter().enumerate().rev().find_map(|(index, chunk)| match chunk {
            Chunk::Content(pack) => Some((index, &file.bytes[pack.clone()])),
            _ => None,
        });
        let (index, pack) = packs.expect("the first chunk is content");
        (index, || {
            let mut assets = Assets::from_pack("the recorded content", pack.to_vec());
            assets.insert_terrain(&file.opening.map, self.terrain.clone());
            assets
        })
    }

    /// The game at a chunk, as it was recorded.
    pub(super) fn unchanged(&self, index: usize) -> Result<Game, RecordingError> {
        Ok(Game::load(self.plugins.clone(), self.assets(index).1())?)
    }

    /// The game at a chunk, with the change.
    pub(super) fn at(&mut self, index: usize) -> Result<Game, RecordingError> {
        let (index, assets) = self.assets(index);
        if let Some((_, game)) = self.latest.as_ref().filter(|latest| latest.0 == index) {
            return Ok(game.clone());
        }
        let assets = self.change.iter().fold(assets(), |assets, change| change(assets));
        let game = match &self.latest {
            Some((_, earlier)) => earlier.reload(assets)?,
            None => Game::load(self.plugins.clone(), assets)?,
        };
        self.latest = Some((index, game.clone()));
        Ok(game)
    }
}
