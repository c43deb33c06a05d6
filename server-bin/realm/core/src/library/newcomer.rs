//! How a process that starts in a cluster gets the running content before it serves anyone, or waits for the
//! end of a realm that it cannot join.

use std::collections::BTreeSet;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use throng_kernel::{Assets, Game, PluginSet};
use throng_runtime::directory::{Gossip, Node};
use throng_runtime::limits::{BEAT, NEWS, STOP};
use throng_runtime::member::Member;
use throng_runtime::service::Runner;
use throng_runtime::{Address, Context, Module, RealmError, Role, Routes, Service, Stage, Time};

use super::Stamp;
use super::compatibility::Build;
use super::exchange::{FETCH_CALL, KIND, LABEL, Which, fetch};
use crate::registry::ServiceRegistry;

/// Processes that may fail to give a starting one the content. Then it takes its own.
const HOLDERS: usize = 3;
/// A bus on which no message of another version has come for this long has no process that speaks one.
const QUIET: Duration = BEAT.saturating_add(Duration::from_millis(250));

type Found = (Stamp, Build, Vec<u8>);

/// The game that the role's cluster runs, with its terrain. `None` if there is no other process.
///
/// It waits while the cluster is stopping, or runs a build that this one cannot be one realm with. So no database is
/// migrated under an earlier build, and no character is played by two. Call it outside any async runtime.
pub fn running_game(
    role: &Role,
    services: &ServiceRegistry,
    plugins: impl Into<PluginSet>,
) -> Result<Option<Game>, RealmError> {
    if role.outline()?.bus.remote().is_none() {
        return Ok(None);
    }
    let (plugins, mut unfit) = (plugins.into(), Vec::new());
    while let Some((stamp, build, pack)) = search(role, &unfit)? {
        let loaded = super::accept(stamp, Game::load(plugins.clone(), Assets::from_pack(LABEL, pack)));
        let checked =
            loaded.map_err(|cause| format!("its content does not load here: {cause}")).and_then(|game| {
                let schema = services.schema(&game).map_err(|error| error.to_string())?;
                Build::of(&game, &schema, services.all_tables()).check(&build).map(|()| game)
            });
        match checked {
            Ok(game) => return Ok(Some(game)),
            Err(cause) => announce_wait(&cause),
        }
        unfit.push(build);
    }
    Ok(None)
}

fn announce_wait(cause: &str) {
    tracing::warn!(
        cause,
        "the realm runs a build that this one cannot join; waiting until all its processes have stopped"
    );
}

/// Asks the first process that is of none of the `unfit` builds. `None` once there is no process left to wait for.
fn search(role: &Role, unfit: &[Build]) -> Result<Option<Found>, RealmError> {
    // A member without services, which leaves again: the real one needs the game to start.
    let Member { threads, directory, metrics, .. } = Member::join(role)?;
    let (found, outcome) = channel();
    let node = Service::new(directory.node_service(), Stage::Vault, throng_runtime::random()?);
    let (give_up, asked, foreign, is_asking) = Default::default();
    let search = Search { found, unfit: unfit.into(), give_up, asked, foreign, is_asking };
    let started = threads.start(node.with(Gossip::new(metrics.clone())).with(search));

    let (mut dropped, mut quiet_since) = (0, Instant::now());
    let mut is_quiet = || {
        if metrics.bus_dropped.get() > dropped {
            (dropped, quiet_since) = (metrics.bus_dropped.get(), Instant::now());
        }
        quiet_since.elapsed() >= QUIET
    };
    let found = loop {
        match outcome.recv_timeout(NEWS) {
            Err(RecvTimeoutError::Timeout) => _ = is_quiet(),
            answer => break answer.ok().flatten(),
        }
    };
    if found.is_none() && started.is_ok() {
        // It only listens from here on, so that no process of the other version waits for it in turn.
        threads.retire(directory.node_service());
        if !is_quiet() && metrics.bus_dropped.get() > 0 {
            announce_wait("it speaks another version of the messages between processes");
        }
        while !is_quiet() {
            std::thread::sleep(NEWS);
        }
    }
    threads.stop(STOP);
    started.map_err(|error| RealmError(format!("cannot start a service: {error}")))?;
    Ok(found)
}

struct Search {
    found: Sender<Option<Found>>,
    unfit: Vec<Build>,
    give_up: Option<Time>,
    asked: BTreeSet<Address>,
    /// Those of them that are of an unfit build.
    foreign: BTreeSet<Address>,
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
        let directory = cx.directory();
        let mut holders = directory.all(KIND);
        // A realm that is being restarted must not hand its content to the next.
        holders.retain(|&holder| directory.node_of(holder).is_some_and(|node| !node.stopping));
        let is_saving = |node: &Node| node.stopping && node.services.iter().any(|it| it.kind() != "node");
        let must_wait = holders.iter().any(|holder| self.foreign.contains(holder))
            || directory.nodes().iter().any(|node| is_saving(node));
        holders.retain(|holder| !self.asked.contains(holder));
        // A host has baked some of the maps already.
        let holder = holders.into_iter().max_by_key(|&holder| directory.beside(holder, "host").is_some());
        match holder.filter(|_| self.asked.len() - self.foreign.len() < HOLDERS) {
            Some(holder) => self.ask(cx, holder),
            None if cx.now >= give_up && !must_wait => _ = self.found.send(None),
            None => {}
        }
        Some(cx.now + NEWS)
    }
}

impl Search {
    fn ask(&mut self, cx: &mut Context<Self>, holder: Address) {
        self.is_asking = self.asked.insert(holder);
        cx.call(holder, Which, FETCH_CALL, move |this, cx, answer| {
            let Ok(Some((stamp, build))) = answer else { return this.is_asking = false };
            if this.unfit.contains(&build) {
                this.foreign.insert(holder);
                return this.is_asking = false;
            }
            fetch(cx, holder, stamp.edition, Vec::new(), move |this: &mut Self, pack| match pack {
                Some(pack) => _ = this.found.send(Some((stamp, build, pack))),
                None => this.is_asking = false,
            });
        });
    }
}
