//! How a process that starts in a cluster gets the running content before it serves anyone.

use std::collections::BTreeSet;
use std::sync::mpsc::{Sender, channel};

use throng_kernel::{Assets, Game, PluginSet};
use throng_runtime::directory::Gossip;
use throng_runtime::limits::{BEAT, NEWS, STOP};
use throng_runtime::member::Member;
use throng_runtime::service::Runner;
use throng_runtime::{Address, Context, Module, RealmError, Role, Routes, Service, Stage, Time};

use super::Stamp;
use super::exchange::{FETCH_CALL, KIND, Which, fetch};

/// Processes that a starting one asks for the content. Then it takes its own.
const HOLDERS: usize = 3;

/// The game that the role's cluster runs, with its terrain. `None` if there is no other process, or
/// these plugins cannot load what the others run. It blocks, so call it outside any async runtime.
pub fn running_game(role: &Role, plugins: impl Into<PluginSet>) -> Result<Option<Game>, RealmError> {
    if role.outline()?.bus.remote().is_none() {
        return Ok(None);
    }
    // A member without services, which leaves again: the real one needs the game to start.
    let Member { threads, directory, metrics, .. } = Member::join(role)?;
    let (found, outcome) = channel();
    let node = Service::new(directory.node_service(), Stage::Vault, throng_runtime::random()?);
    let search = Search { found, give_up: None, asked: BTreeSet::new(), is_asking: false };
    let started = threads.start(node.with(Gossip::new(metrics)).with(search));
    let found = outcome.recv().ok().flatten();
    threads.stop(STOP);
    started.map_err(|error| RealmError(format!("cannot start a service: {error}")))?;

    let loaded = found.map(|(stamp, pack)| {
        super::accept(stamp, Game::load(plugins, Assets::from_pack(super::exchange::LABEL, pack)))
    });
    Ok(loaded.transpose().unwrap_or_else(|cause| {
        tracing::error!("this process cannot take the cluster's content: {cause}");
        None
    }))
}

struct Search {
    found: Sender<Option<(Stamp, Vec<u8>)>>,
    give_up: Option<Time>,
    asked: BTreeSet<Address>,
    is_asking: bool,
}

impl Module for Search {
    fn routes(_: &mut Routes<Self>) {}

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        // Every process answers a stranger at once, and beats within this time anyway.
        let give_up = *self.give_up.get_or_insert(cx.now + BEAT);
        if self.is_asking {
            return None;
        }
        let holders = cx.directory().all(KIND).into_iter().filter(|holder| !self.asked.contains(holder));
        // A host has baked some of the maps already.
        let holder = holders.max_by_key(|&holder| cx.directory().beside(holder, "host").is_some());
        match holder.filter(|_| self.asked.len() < HOLDERS) {
            Some(holder) => self.ask(cx, holder),
            None if cx.now >= give_up => _ = self.found.send(None),
            None => {}
        }
        Some(cx.now + NEWS)
    }
}

impl Search {
    fn ask(&mut self, cx: &mut Context<Self>, holder: Address) {
        self.is_asking = self.asked.insert(holder);
        cx.call(holder, Which, FETCH_CALL, move |this, cx, stamp| {
            let Ok(stamp) = stamp else { return this.is_asking = false };
            fetch(cx, holder, stamp.hash, Vec::new(), move |this: &mut Self, pack| match pack {
                Some(pack) => _ = this.found.send(Some((stamp, pack))),
                None => this.is_asking = false,
            });
        });
    }
}
