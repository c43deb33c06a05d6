//! A process's place on the bus, before any of its services runs.

use std::sync::Arc;

use ring::rand::{SystemRandom, generate};

use crate::clock::{Clock, RealClock};
use crate::directory::{Directory, Node};
use crate::metrics::Metrics;
use crate::threads::Threads;
use crate::{RealmError, Role};

pub struct Member {
    pub clock: Arc<RealClock>,
    pub metrics: Arc<Metrics>,
    pub directory: Arc<Directory>,
    pub threads: Threads,
}

impl Member {
    /// Connects to NATS, if the role names it.
    pub fn join(role: &Role) -> Result<Self, RealmError> {
        let outline = role.outline()?;
        let (clock, metrics) = (Arc::new(RealClock::default()), Arc::<Metrics>::default());
        let alone = outline.bus.remote().is_none();
        // 40 bits, so that an index is still a number that JavaScript can hold.
        let id = if alone { 0 } else { ((u64::from_le_bytes(random()?) >> 24) + 1) * Node::SPACING };
        let name = outline.node.name.unwrap_or_else(|| match id {
            0 => role.name().into(),
            id => format!("{}-{:04x}", role.name(), (id / Node::SPACING) as u16),
        });
        let mut me = Node::new(id, &name, role.name(), clock.now());
        let listen = Some(outline.http.listen).filter(|listen| !listen.ip().to_canonical().is_unspecified());
        me.http = outline.http.public_url.or(listen.map(|listen| format!("http://{listen}")));
        let directory = Arc::new(Directory::new(me));
        let threads = Threads::new(clock.clone(), metrics.clone(), directory.clone());
        metrics.bus_up.set(1);
        if !alone {
            crate::nats::connect(&outline.bus, &threads, &metrics)?;
        }
        Ok(Self { clock, metrics, directory, threads })
    }
}

pub fn random<const N: usize>() -> Result<[u8; N], RealmError> {
    let random =
        generate(&SystemRandom::new()).map_err(|_| RealmError("the system gives no random bytes".into()));
    Ok(random?.expose())
}
