//! Reloading content on a running realm.
//!
//! A process checks a new edition on the caller's thread and makes it its [`CurrentGame`]. Its map
//! instances take that between two ticks or, if their terrain has changed, send their players to new ones. Its gateway tells the clients, and in a cluster the other
//! processes fetch it from its `exchange`.

pub(crate) mod announcer;
mod compatibility;
pub(crate) mod exchange;
mod lockout;
mod newcomer;

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use throng_kernel::{Assets, ContentError, Game, Sim};
use throng_net::wire::hex;
use throng_runtime::RealmError;
use throng_runtime::threads::lock;
use throng_schema::Scene;

use crate::Monitor;
use crate::current_game::CurrentGame;
use crate::parts::Parts;

pub use newcomer::running_game;

/// Earlier editions whose client parts are still served, for clients that were told of one just before
/// the next came.
const EARLIER: usize = 4;

/// What a reload did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reloaded {
    /// SHA-256 of all resources and scripts, in hex.
    pub hash: String,
    /// Whether they or any terrain differ from what ran before.
    pub changed: bool,
    /// How many resources there are.
    pub resources: usize,
}

/// Orders a cluster's editions: the last reload wins, and without one the process that started first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Stamp {
    /// Milliseconds since the epoch, or 0.
    reloaded: i64,
    started: Reverse<i64>,
    edition: Edition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Edition {
    /// Of the resources and scripts.
    hash: [u8; 32],
    /// Of all maps. `None` before the first reload, so that a start need not bake them.
    terrain: Option<[u8; 32]>,
}

#[derive(Default)]
struct Editions {
    /// `None` until it is needed, since it takes a pack to make.
    stamp: Option<Stamp>,
    /// The latest reload that any process has told of.
    heard: i64,
}

/// One a process.
#[derive(Default)]
pub(crate) struct Library {
    /// Held while an edition is put in.
    editions: Mutex<Editions>,
    /// Held from the start of a local reload to its end, so that two end in the order in which they began.
    reloading: Mutex<()>,
    /// Newest first.
    earlier: Mutex<VecDeque<(String, Arc<[u8]>)>>,
}

fn hash_of(game: &Game) -> [u8; 32] {
    digest(&SHA256, &game.pack_without_terrain()).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// It bakes every map.
fn terrain_of(game: &Game) -> [u8; 32] {
    hash_value(&Vec::from_iter(game.map_names().map(|map| game.map_signature(map))))
}

fn hash_value(value: &impl Serialize) -> [u8; 32] {
    digest(&SHA256, &throng_schema::encode(value)).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// Another process's edition, if this build reads it as that one does.
fn accept(stamp: Stamp, game: Result<Game, ContentError>) -> Result<Game, String> {
    let game = game.map_err(|error| error.to_string())?;
    if hash_of(&game) == stamp.edition.hash { Ok(game) } else { Err("this build reads it otherwise".into()) }
}

/// Does now all that the game would otherwise do on first use, in a tick or a login.
fn prepare(game: &Game) -> Result<(), ContentError> {
    game.client_content();
    ContentError::all(game.map_names().map(|map| Sim::new(game, map, 0).map(|mut sim| sim.hash()))).map(drop)
}

impl CurrentGame {
    /// The current edition, unless it is this one.
    pub(crate) fn after(&self, known: &Game) -> Option<Game> {
        Some(self.get()).filter(|game| !std::ptr::eq(game.content(), known.content()))
    }
}

impl Editions {
    fn stamp(&mut self, parts: &Parts) -> Stamp {
        *self.stamp.get_or_insert_with(|| Stamp {
            reloaded: 0,
            started: Reverse(parts.directory.me().started.millis()),
            edition: Edition { hash: hash_of(&parts.game.get()), terrain: None },
        })
    }
}

impl Library {
    /// Returns whether the content changed. An edition that is not the newest is dropped.
    fn put(&self, parts: &Parts, editions: &mut Editions, stamp: Stamp, game: Game) -> bool {
        let before = editions.stamp(parts);
        editions.stamp = Some(stamp.max(before));
        let (previous, hash) = (parts.game.get(), stamp.edition.hash);
        if stamp < before || hash == before.edition.hash && terrain_of(&game) == terrain_of(&previous) {
            return false;
        }
        let previous = previous.client_content();
        let mut earlier = lock(&self.earlier);
        earlier.truncate(EARLIER - 1);
        earlier.push_front((previous.hash().into(), previous.json().clone()));
        parts.game.set(game);
        parts.metrics.reloads.add(1);
        tracing::info!(hash = hex(&hash), "reloaded the content");
        true
    }

    fn reload(&self, monitor: &Monitor, assets: Assets) -> Result<Reloaded, RealmError> {
        let (_turn, parts) = (lock(&self.reloading), &monitor.parts);
        let game = check(monitor, assets).inspect_err(|_| parts.metrics.reloads_refused.add(1))?;
        let (hash, resources, mut editions) = (hash_of(&game), game.resource_count(), lock(&self.editions));
        let (current, edition) = (editions.stamp(parts), Edition { hash, terrain: Some(terrain_of(&game)) });
        let reloaded = parts.clock.now().millis().max(current.reloaded.max(editions.heard) + 1);
        let changed = self.put(parts, &mut editions, Stamp { reloaded, edition, ..current }, game);
        Ok(Reloaded { hash: hex(&hash), changed, resources })
    }
}

/// Every map counts as running, since it may be in another process, or begin to before the swap.
fn check(monitor: &Monitor, assets: Assets) -> Result<Game, RealmError> {
    let old = &monitor.game();
    // First, so that the new game finds their terrain baked. One that never could run may be mended.
    let running: Vec<_> = old.map_names().filter_map(|map| Sim::new(old, map, 0).ok()).collect();
    let new = old.reload(assets).map_err(RealmError::new)?;
    if let Some(sim) = running.iter().find(|sim| new.player_limit(&sim.scene().map).is_none()) {
        return Err(RealmError(format!(
            "[map.{}] is gone; it takes a restart to remove a map",
            sim.scene().map
        )));
    }
    prepare(&new).map_err(RealmError::new)?;
    if let Some(Scene { map, tick_hz, .. }) = running.first().map(Sim::scene)
        && Sim::new(&new, map, 0).is_ok_and(|sim| sim.scene().tick_hz != *tick_hz)
    {
        return Err(RealmError::new("realm.default.tick_hz: it takes a restart to change the tick rate"));
    }
    // Last, so that no bake falls between the count and the swap.
    lockout::check(monitor, old, &new)?;
    Ok(new)
}

impl Monitor {
    /// Checks new content and has the whole realm go on with it. This process's maps take it before their
    /// next tick, and other processes fetch it. An error names files and lines, and changes nothing.
    ///
    /// It blocks while it loads and bakes, so call it outside any async runtime.
    pub fn reload(&self, assets: Assets) -> Result<Reloaded, RealmError> {
        self.shared::<Library>().reload(self, assets)
    }

    /// The client part with this hash, of the current content or a recent one. It may block while the
    /// current one is first made.
    pub fn client_content(&self, hash: &str) -> Option<Arc<[u8]>> {
        let (game, library) = (self.game(), self.shared::<Library>());
        if game.client_content().hash() == hash {
            return Some(game.client_content().json().clone());
        }
        lock(&library.earlier).iter().find(|earlier| earlier.0 == hash).map(|earlier| earlier.1.clone())
    }

    /// The game as it was last loaded, and then its last few editions, whose terrain may still be in play.
    pub fn recent_games(&self) -> Vec<Game> {
        self.parts.game.recent()
    }

    /// Whether other processes may have content that this one has yet to fetch.
    pub fn has_peers(&self) -> bool {
        !self.directory().is_alone()
    }
}
