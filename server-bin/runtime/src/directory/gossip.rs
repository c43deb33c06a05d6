//! Keeps the replicas of the directory alike: each process tells all others of its own entry.
//!
//! Most beats carry only the entry's version, or the services that have come and gone. A process that
//! lacks that version asks for the whole entry.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::follower::Follower;
use super::locator::Locator;
use super::{Coverage, Link, Node, listings};
use crate::limits::{BEAT, DEATH, NEWS, WHOLE_BEAT};
use crate::metrics::Metrics;
use crate::{Address, Context, Module, Routes, Time, message};

#[derive(Serialize, Deserialize)]
struct Beat {
    /// Rises with each change of the entry.
    version: u64,
    entry: Entry,
}
message!("node.beat": Beat);

#[derive(Serialize, Deserialize)]
enum Entry {
    Same,
    /// Those that have started or ended since the version before.
    Services(Vec<Address>),
    Whole {
        node: Box<Node>,
        uptime: Duration,
    },
}

/// Asks for a beat with the whole entry.
#[derive(Serialize, Deserialize)]
struct Introduce;
message!("node.introduce": Introduce);

#[derive(Serialize, Deserialize)]
struct Farewell;
message!("node.farewell": Farewell);

pub(super) struct Peer {
    heard: Time,
    version: u64,
    pub(super) listed: listings::Heard,
}

#[derive(Default)]
pub struct Gossip {
    pub(super) peers: BTreeMap<u64, Peer>,
    pub(super) listed: listings::Told,
    pub(super) locator: Locator,
    pub(super) follower: Follower,
    /// The entry as of the last beat. `None` calls for another, with all of it.
    told: Option<Arc<Node>>,
    version: u64,
    last_beat: Time,
    next_whole_beat: Time,
    last_frame: Time,
    /// Since when this process has been able to hear the others.
    listening: Option<Time>,
    stopped: bool,
    metrics: Arc<Metrics>,
}

impl Module for Gossip {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(Self::hear);
        routes.on(|this, cx, from, Farewell| this.forget(cx, from.index(), "a process has left"));
        routes.on(|this, cx, from, Introduce| {
            if let Some(told) = this.told.as_ref().filter(|_| !this.stopped) {
                cx.send(from, Beat { version: this.version, entry: whole(told, cx.now) });
            }
        });
        Self::listing_routes(routes);
        Locator::routes(routes);
        Follower::routes(routes);
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        if self.stopped {
            return None;
        }
        self.judge(cx);
        self.metrics.nodes.set(self.peers.len() + 1);
        let directory = cx.directory();
        if directory.me().coverage == Coverage::Gathering && directory.read().link == Link::Up {
            directory.edit(|me| me.coverage = Coverage::All);
        }
        let following = if directory.has_all_avatars() {
            self.locator.frame(cx);
            None
        } else {
            self.follower.frame(cx)
        };
        let verdict = self.peers.values().map(|peer| peer.heard + DEATH).filter(|&at| at > cx.now).min();
        [Some(self.beat(cx)), self.tell_listed(cx), following, verdict].into_iter().flatten().min()
    }

    fn stop(&mut self, cx: &mut Context<Self>) {
        self.stopped = true;
        cx.send(Address::NODES, Farewell);
    }
}

fn whole(node: &Node, now: Time) -> Entry {
    Entry::Whole { node: Box::new(node.clone()), uptime: now - node.started }
}

impl Gossip {
    pub fn new(metrics: Arc<Metrics>) -> Self {
        Self { metrics, ..Self::default() }
    }

    /// Returns when the next is due.
    fn beat(&mut self, cx: &mut Context<Self>) -> Time {
        let me = cx.directory().me();
        let news = self.told.as_ref().is_none_or(|told| !Arc::ptr_eq(told, &me));
        let due = self.last_beat + if news { NEWS } else { BEAT };
        if cx.now < due {
            return due;
        }
        let told = self.told.replace(me.clone());
        let told = told.filter(|told| Node { services: me.services.clone(), ..Node::clone(told) } == *me);
        let entry = match &told {
            Some(told) if cx.now < self.next_whole_beat => match news {
                true => Entry::Services(told.services.symmetric_difference(&me.services).copied().collect()),
                false => Entry::Same,
            },
            // What is new is said twice, since a process that starts must find everyone within a second.
            _ => {
                self.next_whole_beat = if told.is_some() { cx.now + WHOLE_BEAT } else { cx.now };
                whole(&me, cx.now)
            }
        };
        (self.version, self.last_beat) = (self.version + u64::from(news), cx.now);
        cx.send(Address::NODES, Beat { version: self.version, entry });
        cx.now + BEAT
    }

    /// Drops the silent, but only after listening for long enough: the silence may be our own.
    fn judge(&mut self, cx: &mut Context<Self>) {
        let suspended = cx.now - std::mem::replace(&mut self.last_frame, cx.now) > BEAT * 2;
        let mut state = cx.directory().write();
        match state.link {
            Link::Down => return self.listening = None,
            Link::Up if !suspended => self.listening = None,
            Link::Up | Link::Rejoining => {
                // Beats have been lost, and those who kept their link are counting the silence.
                if self.listening.is_none() {
                    self.told = None;
                }
                let since = self.listening.filter(|_| !suspended).unwrap_or(cx.now);
                self.listening = Some(since);
                // Everyone answers a stranger at once, so a new process need not wait as long.
                let patience =
                    if self.peers.values().all(|peer| peer.heard >= since) { BEAT } else { DEATH * 2 };
                state.link = if cx.now - since >= patience { Link::Up } else { Link::Rejoining };
                return;
            }
        }
        drop(state);
        let silent = self.peers.iter().filter(|(_, peer)| cx.now - peer.heard >= DEATH);
        for id in silent.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.forget(cx, id, "a process has gone silent");
        }
    }

    fn forget(&mut self, cx: &mut Context<Self>, id: u64, why: &str) {
        if self.peers.remove(&id).is_some() {
            let mut state = cx.directory().write();
            tracing::info!(node = state.nodes[&id].name, "{why}");
            cx.directory().replace(&mut state, id, None);
        }
    }

    fn hear(&mut self, cx: &mut Context<Self>, from: Address, Beat { version, entry }: Beat) {
        let (id, directory) = (from.index(), cx.directory());
        if id == directory.me {
            return;
        }
        let known = self.peers.get_mut(&id).map(|peer| {
            peer.heard = cx.now;
            peer.version
        });
        let last = || Node::clone(&directory.read().nodes[&id]);
        let node = match entry {
            _ if known > Some(version) => return,
            // It puts back what a bounce has struck off.
            _ if known == Some(version) => last(),
            Entry::Services(changed) if known.is_some_and(|known| known + 1 == version) => {
                let last = last();
                Node { services: &last.services ^ &changed.into_iter().collect(), ..last }
            }
            Entry::Whole { node, uptime } => {
                Node { up_since: Time(cx.now.0.saturating_sub(uptime)), ..*node }
            }
            Entry::Same | Entry::Services(_) => return cx.send(from, Introduce),
        };
        let peer = self.peers.entry(id).or_insert_with(|| {
            tracing::info!(node = node.name, role = node.role, "found a process");
            self.told = None;
            Peer { heard: cx.now, version, listed: listings::Heard::default() }
        });
        peer.version = version;
        directory.replace(&mut directory.write(), id, Some(node));
        if known.is_none() && directory.has_all_avatars() {
            self.ask_for_list(cx, id);
        }
    }
}
