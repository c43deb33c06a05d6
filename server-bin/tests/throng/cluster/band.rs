//! Many clients on one thread, which march or fight a boss, and note what they are shown and when.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use glam::Vec3;
use throng_client::{Client, Credentials, Event, Login, Options, Server};
use throng_schema::EntityId;

use crate::process::{Folder, wait_for};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Order {
    #[default]
    Stand,
    March(u16),
    /// Each walks a small circle.
    Mill,
    /// Each circles the boss, and so crosses the borders that meet at it.
    Fight,
}

#[derive(Default)]
pub(super) struct Member {
    pub(super) avatars: BTreeSet<EntityId>,
    pub(super) position: Vec3,
    pub(super) reconnects: usize,
    /// Its latest tick, and when that came.
    pub(super) latest: Option<(u32, Instant)>,
    pub(super) longest_wait: Duration,
}

#[derive(Default)]
pub(super) struct Log {
    pub(super) order: Order,
    pub(super) members: Vec<Member>,
    /// Where the boss was shown, and its health, by tick.
    pub(super) boss: BTreeMap<u32, (EntityId, Vec3, u32)>,
    /// The longest that the clients' own thread took to come round, by which a wait may be too long.
    pub(super) longest_round: Duration,
}

/// They leave when it is dropped.
pub(super) struct Band(Arc<Mutex<Log>>);

impl Band {
    pub(super) fn enter(servers: &str, count: usize, folder: &Folder) -> Self {
        let (server, mut options) = (Server::discover(servers).unwrap(), Options::default());
        options.cache = Some(folder.path("cache"));
        let connect =
            |_| Client::with_options(&server, Login::new(Credentials::Guest), options.clone()).unwrap();
        let mut clients: Vec<_> = (0..count).map(connect).collect();
        let members = (0..count).map(|_| Member::default()).collect();
        let band = Self(Arc::new(Mutex::new(Log { members, ..Log::default() })));
        let log = Arc::downgrade(&band.0);
        std::thread::spawn(move || {
            let mut began = Instant::now();
            for turn in 0.. {
                for (index, client) in clients.iter_mut().enumerate() {
                    let Some(log) = log.upgrade() else { return };
                    play(client, &mut log.lock().unwrap(), index, turn);
                }
                std::thread::sleep(Duration::from_millis(5));
                let Some(log) = log.upgrade() else { return };
                let longest = &mut log.lock().unwrap().longest_round;
                *longest = std::mem::replace(&mut began, Instant::now()).elapsed().max(*longest);
            }
        });
        band.until(|log| log.members.iter().all(|member| member.latest.is_some()));
        band
    }

    pub(super) fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap()
    }

    #[track_caller]
    pub(super) fn until(&self, happened: impl Fn(&Log) -> bool) {
        wait_for(|| happened(&self.log()).then_some(()));
    }

    /// Forgets the waits and the reconnections so far.
    pub(super) fn start_counting(&self) {
        let mut log = self.log();
        log.longest_round = Duration::ZERO;
        log.members.iter_mut().for_each(|it| (it.longest_wait, it.reconnects) = Default::default());
    }
}

fn play(client: &mut Client, log: &mut Log, index: usize, turn: usize) {
    // Terrain that could not be fetched is tried again.
    let _ = client.poll();
    let (session, member, now) = (client.session(), &mut log.members[index], Instant::now());
    while let Some(event) = session.next_event() {
        member.reconnects += usize::from(matches!(event, Event::Reconnecting(_)));
    }
    let mut boss = None;
    if let Some((schema, stay)) = session.schema().zip(session.stay())
        && let Some((tick, me)) = stay.replica().tick().zip(stay.replica().entity(stay.avatar()))
        && stay.terrain().is_some()
    {
        member.avatars.insert(me.id());
        member.position = me.pose().position;
        if member.latest.is_none_or(|latest| latest.0 != tick) {
            let waited = member.latest.replace((tick, now)).map(|latest| now - latest.1);
            member.longest_wait = member.longest_wait.max(waited.unwrap_or_default());
        }
        let [kind, health] = ["identity.kind", "health.current"].map(|name| schema.field(name).unwrap());
        let mut fought = stay.replica().entities().filter(|_| log.order == Order::Fight);
        if let Some(it) = fought.find(|it| it.get::<String>(kind).is_some_and(|kind| kind == "mob.lich")) {
            log.boss.insert(it.updated(), (it.id(), it.pose().position, it.get(health).unwrap()));
            boss = Some((it.id(), it.pose().position - member.position));
        }
    }
    match (log.order, boss) {
        (Order::March(heading), _) => client.steer(heading, u8::MAX),
        (Order::Mill, _) => client.steer((turn * 300) as u16, 32),
        (Order::Fight, Some((boss, way))) => {
            let aside = if way.length() > 12.0 { 0 } else { 16_384 };
            client.steer(throng_terrain::heading_of([way.x, way.z].into()).wrapping_add(aside), 128);
            if (turn + index * 7).is_multiple_of(100) {
                _ = client.session().command("cast", &("bolt", Some(boss)));
            }
        }
        _ => client.stop(),
    }
    client.flush();
}
