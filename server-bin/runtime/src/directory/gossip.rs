//! Keeps the replicas of the directory alike: each process tells all others of its own entry.
//!
//! A beat carries the whole entry, but only the changes to the list of avatars, with a count. A
//! process that finds a gap in the count asks for the whole list.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::avatars::Seat;
use super::{Link, Node, Whereabouts};
use crate::limits::{BEAT, DEATH, NEWS};
use crate::metrics::Metrics;
use crate::{Address, Context, Module, Routes, Time, message};

#[derive(Serialize, Deserialize)]
struct Beat {
    node: Node,
    uptime: Duration,
    /// Changes to its avatars before these.
    count: u64,
    changes: Vec<(Seat, Option<Whereabouts>)>,
}
message!("node.beat": Beat);

#[derive(Serialize, Deserialize)]
struct Farewell;
message!("node.farewell": Farewell);

#[derive(Serialize, Deserialize)]
struct ListAvatars;
message!("node.list_avatars": ListAvatars => (u64, Vec<Whereabouts>));

struct Peer {
    heard: Time,
    /// The changes to its avatars that we have, with no gap.
    count: u64,
    asking: bool,
}

pub struct Gossip {
    peers: BTreeMap<u64, Peer>,
    count: u64,
    /// The entry in the last beat. `None` calls for another.
    told: Option<Arc<Node>>,
    last_beat: Time,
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
        routes.serve(|this, cx, caller, ListAvatars| {
            // It may hold changes past the count. Those will be told again, which does no harm.
            let all = cx.directory().read().avatars.of(cx.address().index());
            cx.answer(caller, (this.count, all));
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        if self.stopped {
            return None;
        }
        self.judge(cx);
        self.metrics.nodes.set(self.peers.len() + 1);
        let directory = cx.directory();
        let me = directory.me();
        let news = self.told.as_ref().is_none_or(|told| !Arc::ptr_eq(told, &me))
            || !directory.read().avatars.untold.is_empty();
        let due = self.last_beat + if news { NEWS } else { BEAT };
        let verdict = self.peers.values().map(|peer| peer.heard + DEATH).filter(|&at| at > cx.now).min();
        let wake = |due: Time| Some(verdict.map_or(due, |verdict| verdict.min(due)));
        if cx.now < due {
            return wake(due);
        }
        let changes = Vec::from_iter(std::mem::take(&mut directory.write().avatars.untold));
        let count = self.count;
        self.count += changes.len() as u64;
        cx.send(Address::NODES, Beat { node: Node::clone(&me), uptime: cx.now - me.started, count, changes });
        (self.told, self.last_beat) = (Some(me), cx.now);
        wake(cx.now + BEAT)
    }

    fn stop(&mut self, cx: &mut Context<Self>) {
        self.stopped = true;
        cx.send(Address::NODES, Farewell);
    }
}

impl Gossip {
    pub fn new(metrics: Arc<Metrics>) -> Self {
        let (peers, count, told, last_beat, last_frame, listening, stopped) = Default::default();
        Self { peers, count, told, last_beat, last_frame, listening, stopped, metrics }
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

    fn hear(&mut self, cx: &mut Context<Self>, from: Address, beat: Beat) {
        let Beat { mut node, uptime, count, changes } = beat;
        node.up_since = Time(cx.now.0.saturating_sub(uptime));
        let id = node.id;
        if id == cx.address().index() {
            return;
        }
        let peer = self.peers.entry(id).or_insert_with(|| {
            tracing::info!(node = node.name, role = node.role, "found a process");
            self.told = None;
            Peer { heard: cx.now, count: 0, asking: false }
        });
        peer.heard = cx.now;
        let mut state = cx.directory().write();
        let end = count + changes.len() as u64;
        if end > peer.count {
            changes.into_iter().for_each(|(seat, it)| state.avatars.set(id, seat, it));
        }
        cx.directory().replace(&mut state, id, Some(node));
        drop(state);
        if count <= peer.count {
            peer.count = peer.count.max(end);
        } else if !std::mem::replace(&mut peer.asking, true) {
            cx.call(from, ListAvatars, DEATH, move |this, cx, answer| {
                let Some(peer) = this.peers.get_mut(&id) else { return };
                peer.asking = false;
                if let Ok((count, all)) = answer {
                    peer.count = count;
                    cx.directory().write().avatars.replace(id, all);
                }
            });
        }
    }
}
