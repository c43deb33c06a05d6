//! The directory: the realm's processes, the services that each runs, and where each avatar is.
//!
//! Every process holds a replica of the processes and their services, so finding one never waits. A process
//! writes only its own entry, and its `node` service tells the others. Only a few processes keep every
//! avatar, and the rest ask one of those. It is soft state: the store has the last word on who owns a character.

mod avatars;
mod follower;
mod gossip;
mod listings;
mod locator;
mod lookup;
mod supervisor;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;
use throng_net::wire::Endpoint;

use crate::limits::LOSSES;
use crate::{Address, BusError, CharacterId, Time};
use avatars::Avatars;
use follower::Watched;

pub use avatars::Whereabouts;
pub use gossip::Gossip;
pub use locator::SearchNames;
pub use lookup::Watch;
pub use supervisor::{Charge, Fatal, Scope, Supervisor};

/// One process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// New with each start, and 0 in a realm of one process. Its services' indices count from it.
    pub id: u64,
    pub name: String,
    pub role: String,
    /// By its own clock. That gives an order on which all processes agree, though perhaps not the true one.
    pub started: Time,
    /// The same moment by the clock of the process that holds this replica.
    #[serde(skip)]
    pub up_since: Time,
    /// As `http://HOST:PORT`.
    pub http: Option<String>,
    /// Where clients reach its gateway.
    pub door: Option<Endpoint>,
    /// It should be given no more players.
    pub draining: bool,
    /// Its store service cannot reach the database.
    pub store_down: bool,
    /// It has been told to stop.
    pub stopping: bool,
    /// Characters whose pending writes it has yet to replay. No instance claims one of them.
    pub pending: BTreeSet<CharacterId>,
    pub services: BTreeSet<Address>,
    /// The singletons that it would run.
    pub(crate) offers: BTreeSet<Address>,
    coverage: Coverage,
}

/// Which avatars a process keeps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Coverage {
    /// Its own, and those that it watches.
    Own,
    /// It is to have all, and is too new to be asked.
    Gathering,
    All,
}

impl Node {
    /// Ids are multiples of this, which leaves room to count a service's restarts.
    pub const SPACING: u64 = 1000;

    pub fn new(id: u64, name: &str, role: &str, started: Time) -> Self {
        let (http, door, draining, store_down, stopping, pending, services, offers) = Default::default();
        Self {
            id,
            name: name.into(),
            role: role.into(),
            started,
            up_since: started,
            http,
            door,
            draining,
            store_down,
            stopping,
            pending,
            services,
            offers,
            coverage: Coverage::Own,
        }
    }

    pub fn service(&self, kind: &str) -> Option<Address> {
        self.services.range(Address::new(kind, 0)..=Address::any(kind)).next().copied()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Link {
    Down,
    /// The bus is back, and other processes may not be yet. So silence proves nothing.
    Rejoining,
    Up,
}

struct State {
    nodes: BTreeMap<u64, Arc<Node>>,
    /// Each service that can be sent to, with its node.
    places: BTreeSet<(Address, u64)>,
    /// Services that went out of reach: the count of losses then, and how.
    lost: BTreeMap<Address, (u64, BusError)>,
    /// This process's services that have ended since the supervisor looked, each with its panic.
    ends: Vec<(Address, Option<String>)>,
    link: Link,
    stopping: bool,
    avatars: Avatars,
    watched: Watched,
}

pub struct Directory {
    me: u64,
    state: RwLock<State>,
    losses: AtomicU64,
    /// Something has changed that the `node` service has not been woken for.
    news: AtomicBool,
}

impl Directory {
    pub fn new(me: Node) -> Self {
        let id = me.id;
        let ((places, lost, ends, watched), avatars) = (Default::default(), Avatars::new(id != 0));
        let nodes = BTreeMap::from([(id, Arc::new(me))]);
        let link = if id == 0 { Link::Up } else { Link::Rejoining };
        let state = RwLock::new(State { nodes, places, lost, ends, link, stopping: false, avatars, watched });
        Self { me: id, state, losses: AtomicU64::new(0), news: AtomicBool::new(false) }
    }

    fn read(&self) -> RwLockReadGuard<'_, State> {
        self.state.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, State> {
        self.state.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the realm is this process and no other.
    pub fn is_alone(&self) -> bool {
        self.me == 0
    }

    /// Whether the bus reaches other processes, or need not.
    pub fn is_connected(&self) -> bool {
        self.read().link != Link::Down
    }

    pub fn me(&self) -> Arc<Node> {
        self.read().nodes[&self.me].clone()
    }

    pub fn nodes(&self) -> Vec<Arc<Node>> {
        self.read().nodes.values().cloned().collect()
    }

    /// The live services of a kind, sorted.
    pub fn all(&self, kind: &str) -> Vec<Address> {
        let range = (Address::new(kind, 0), 0)..=(Address::any(kind), u64::MAX);
        let mut all: Vec<_> = self.read().places.range(range).map(|place| place.0).collect();
        all.dedup();
        all
    }

    /// This process's service of a kind.
    pub fn here(&self, kind: &str) -> Option<Address> {
        self.read().nodes[&self.me].service(kind)
    }

    pub fn node_of(&self, address: Address) -> Option<Arc<Node>> {
        let state = self.read();
        let (_, node) = state.places.range((address, 0)..=(address, u64::MAX)).next()?;
        state.nodes.get(node).cloned()
    }

    pub fn is_live(&self, address: Address) -> bool {
        self.node_of(address).is_some()
    }

    /// The service of a kind in the same process as `address`.
    pub fn beside(&self, address: Address, kind: &str) -> Option<Address> {
        self.node_of(address)?.service(kind)
    }

    /// Changes this process's entry.
    pub fn edit(&self, edit: impl FnOnce(&mut Node)) {
        let mut state = self.write();
        let mut me = Node::clone(&state.nodes[&self.me]);
        edit(&mut me);
        if me != *state.nodes[&self.me] {
            self.replace(&mut state, self.me, Some(me));
            self.news.store(true, SeqCst);
        }
    }

    fn replace(&self, state: &mut State, id: u64, node: Option<Node>) {
        let former = state.nodes.remove(&id);
        for &address in former.iter().flat_map(|former| &former.services) {
            if node.as_ref().is_none_or(|node| !node.services.contains(&address)) {
                state.places.remove(&(address, id));
                self.lose(state, address, BusError::Absent);
                if address.kind() == "map" && id == self.me {
                    state.avatars.clear(id, InstanceId(address.index()));
                }
            }
        }
        match node {
            Some(node) => {
                state.places.extend(node.services.iter().map(|&address| (address, id)));
                state.nodes.insert(id, Arc::new(node));
            }
            None => state.avatars.replace(id, Vec::new()),
        }
    }

    fn lose(&self, state: &mut State, address: Address, error: BusError) {
        let count = self.losses.fetch_add(1, SeqCst) + 1;
        state.lost.insert(address, (count, error));
        if state.lost.len() > 2 * LOSSES {
            state.lost.retain(|_, (when, _)| count - *when < LOSSES as u64);
        }
    }

    /// Rises whenever a service goes out of reach.
    pub fn losses(&self) -> u64 {
        self.losses.load(SeqCst)
    }

    /// How a service went out of reach, if it did after the count of losses was `since`.
    pub fn lost(&self, address: Address, since: u64) -> Option<BusError> {
        self.read().lost.get(&address).filter(|lost| lost.0 > since).map(|lost| lost.1)
    }
}

/// For runners and buses. After each of these they nudge [`Directory::node_service`].
impl Directory {
    pub fn node_service(&self) -> Address {
        Address::new("node", self.me)
    }

    /// The service to nudge, if anything has changed.
    pub fn take_news(&self) -> Option<Address> {
        let news = !self.is_alone() && self.news.load(SeqCst) && self.news.swap(false, SeqCst);
        news.then(|| self.node_service())
    }

    pub fn started(&self, address: Address) {
        self.edit(|me| _ = me.services.insert(address));
    }

    pub fn ended(&self, address: Address, panic: Option<String>) {
        self.edit(|me| _ = me.services.remove(&address));
        let mut state = self.write();
        self.lose(&mut state, address, BusError::Absent);
        state.ends.push((address, panic));
    }

    /// From now on nothing is started again, and singletons pass to other processes as they end.
    pub fn wind_down(&self) {
        self.write().stopping = true;
        self.edit(|me| (me.draining, me.stopping, me.offers) = (true, true, BTreeSet::new()));
    }

    /// The bus says that nothing listens at an address. Its node's next beat would put it back.
    pub fn bounced(&self, address: Address) {
        let mut state = self.write();
        if state.link != Link::Up {
            return self.lose(&mut state, address, BusError::Down);
        }
        state.places.retain(|&(place, node)| place != address || node == self.me);
        self.lose(&mut state, address, BusError::Absent);
    }

    pub fn set_connected(&self, connected: bool) {
        let mut state = self.write();
        state.link = if connected { Link::Rejoining } else { Link::Down };
        if !connected {
            let remote: Vec<_> = state.places.iter().filter(|place| place.1 != self.me).copied().collect();
            remote.into_iter().for_each(|(address, _)| self.lose(&mut state, address, BusError::Down));
        }
    }
}
