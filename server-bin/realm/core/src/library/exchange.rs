//! Brings a cluster's processes to one edition. Each says every heartbeat which it has, and one that
//! hears of a newer fetches its pack. So a lost message, a late start and two reloads at once all end alike.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_kernel::Assets;
use throng_kernel::limits::PACK_BYTES;
use throng_runtime::directory::{Charge, Scope};
use throng_runtime::limits::HEARTBEAT;
use throng_runtime::threads::lock;
use throng_runtime::{Address, Context, Module, Routes, Service, Stage, Time, message};

use super::compatibility::Build;
use super::{Edition, Library, Stamp, accept, prepare, terrain_of};
use crate::extensions::Extensions;
use crate::parts::Parts;

pub(super) const KIND: &str = "library";
/// What errors call a pack that came over the bus.
pub(super) const LABEL: &str = "the cluster's content";
/// Bytes of a pack in one answer.
const PIECE: usize = 512 << 10;
/// The first answer waits for the pack, and so perhaps for every map to bake.
pub(super) const FETCH_CALL: Duration = Duration::from_secs(60);
/// How soon a reload in this process is noticed.
const POLL: Duration = Duration::from_millis(100);

#[derive(Clone, Serialize, Deserialize)]
struct Holding(Stamp);
message!("library.holding": Holding);

#[derive(Serialize, Deserialize)]
pub(super) struct Which;
message!("library.which": Which => Option<(Stamp, Build)>);

#[derive(Serialize, Deserialize)]
struct Fetch {
    edition: Edition,
    offset: usize,
}
// A piece shorter than `PIECE` is the last. `None` if the holder has gone on to another edition.
message!("library.fetch": Fetch => Option<Vec<u8>>);

/// Gets the rest of a pack, a piece at a time.
pub(super) fn fetch<M: Module>(
    cx: &mut Context<M>,
    holder: Address,
    edition: Edition,
    mut pack: Vec<u8>,
    then: impl FnOnce(&mut M, Option<Vec<u8>>) + Send + 'static,
) {
    cx.call(holder, Fetch { edition, offset: pack.len() }, FETCH_CALL, move |this, cx, answer| {
        let Ok(Some(piece)) = answer else { return then(this, None) };
        pack.extend_from_slice(&piece);
        if piece.len() == PIECE && pack.len() as u64 <= PACK_BYTES {
            fetch(cx, holder, edition, pack, then);
        } else {
            then(this, Some(pack));
        }
    });
}

/// Every process of a cluster runs it, whatever its role.
pub(crate) fn charge(parts: &Parts) -> Option<Charge> {
    let (address, parts) = (Address::new(KIND, parts.directory.me().id), parts.clone());
    (!parts.directory.is_alone()).then(|| {
        let build = move |service: Service| Ok(service.with(Exchange::new(parts.clone())));
        Charge::new(address, Scope::Each, Stage::Lobby, Box::new(build))
    })
}

struct Exchange {
    parts: Parts,
    library: Arc<Library>,
    told: Option<(Stamp, Time)>,
    fetching: bool,
    /// It does not load with this process's rules, so it is not fetched again.
    refused: Option<Edition>,
    pack: Option<(Edition, Option<Vec<u8>>)>,
    /// When the pack was last asked for. It is large, so it is not kept for long after.
    fetched: Time,
}

impl Module for Exchange {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(Self::hear);
        routes.serve(|this, cx, caller, Which| {
            let mut editions = lock(&this.library.editions);
            let (stamp, game) = (editions.stamp(&this.parts), this.parts.game.get());
            drop(editions);
            let extensions = Extensions::of(&this.parts);
            let words = extensions.vocabulary.clone().follow(game.schema()).ok();
            cx.answer(
                caller,
                words.map(|words| (stamp, Build::of(&game, &words.schema, &extensions.tables))),
            );
        });
        routes.serve(|this, cx, caller, fetch| {
            this.fetched = cx.now;
            let piece = this.piece(fetch);
            cx.answer(caller, piece);
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let stamp = lock(&self.library.editions).stamp(&self.parts);
        if self.told.is_none_or(|(told, when)| told != stamp || cx.now - when >= HEARTBEAT) {
            self.told = Some((stamp, cx.now));
            cx.broadcast(KIND, Holding(stamp));
        }
        self.pack.take_if(|_| cx.now - self.fetched > FETCH_CALL * 2);
        Some(cx.now + POLL)
    }
}

impl Exchange {
    fn new(parts: Parts) -> Self {
        let (told, fetching, refused, pack, fetched) = Default::default();
        Self { library: parts.shared(), parts, told, fetching, refused, pack, fetched }
    }

    fn hear(&mut self, cx: &mut Context<Self>, holder: Address, Holding(stamp): Holding) {
        let mut editions = lock(&self.library.editions);
        let ours = editions.stamp(&self.parts);
        editions.heard = editions.heard.max(stamp.reloaded);
        if stamp.edition == ours.edition {
            editions.stamp = Some(stamp.max(ours));
        } else if stamp > ours && !self.fetching && self.refused != Some(stamp.edition) {
            let game = self.parts.game.get();
            drop(editions);
            // One that has just started has the edition, and does not know its terrain's hash yet.
            if stamp.edition.hash == ours.edition.hash && stamp.edition.terrain == Some(terrain_of(&game)) {
                lock(&self.library.editions)
                    .stamp
                    .iter_mut()
                    .filter(|it| **it == ours)
                    .for_each(|it| *it = stamp);
            } else {
                self.fetch(cx, holder, stamp);
            }
        }
    }

    /// After a failure, the next heartbeat begins anew.
    fn fetch(&mut self, cx: &mut Context<Self>, holder: Address, stamp: Stamp) {
        self.fetching = true;
        fetch(cx, holder, stamp.edition, Vec::new(), move |this: &mut Self, pack| {
            this.fetching = false;
            if let Some(Err(cause)) = pack.map(|pack| this.adopt(stamp, pack)) {
                this.refused = Some(stamp.edition);
                this.parts.metrics.reloads_refused.add(1);
                tracing::error!(%holder, "this process keeps its content, and cannot take the cluster's: {cause}");
            }
        });
    }

    fn adopt(&self, stamp: Stamp, pack: Vec<u8>) -> Result<(), String> {
        let game = accept(stamp, self.parts.game.get().reload(Assets::from_pack(LABEL, pack)))?;
        prepare(&game).map_err(|error| error.to_string())?;
        if stamp.reloaded == 0 {
            tracing::warn!(
                "the cluster runs other content than this process started with; reload to replace it"
            );
        }
        self.library.put(&self.parts, &mut lock(&self.library.editions), stamp, game);
        Ok(())
    }

    fn piece(&mut self, Fetch { edition, offset }: Fetch) -> Option<Vec<u8>> {
        if self.pack.as_ref().is_none_or(|pack| pack.0 != edition) {
            let mut editions = lock(&self.library.editions);
            let game = (editions.stamp(&self.parts).edition == edition).then(|| self.parts.game.get())?;
            drop(editions);
            let pack =
                game.pack().inspect_err(|error| tracing::error!("cannot pass the content on: {error}"));
            self.pack = Some((edition, pack.ok()));
        }
        let rest = self.pack.as_ref()?.1.as_ref()?.get(offset..)?;
        Some(rest[..rest.len().min(PIECE)].to_vec())
    }
}
