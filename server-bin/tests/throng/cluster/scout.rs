//! One client that a test can watch while it plays.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use glam::Vec3;
use throng_client::{Client, Closed, Credentials, Entity, Event, Login, Options, Server};
use throng_schema::movement::{FOOTING, Footing};

use crate::process::{Player, wait_for};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Task {
    #[default]
    Stand,
    /// Slowly and straight, so that a position tells the time. It stops if the connection is lost.
    Stroll,
    Hunt,
}

#[derive(Default)]
pub(super) struct Diary {
    pub(super) task: Task,
    pub(super) name: String,
    /// Where the server showed it, and when; a list for each time that it entered.
    pub(super) stays: Vec<Vec<(Instant, Vec3)>>,
    /// When it killed, and the gold that was promised.
    pub(super) kills: Vec<(Instant, i64)>,
    pub(super) gold: i64,
    pub(super) reconnects: usize,
    pub(super) closed: Option<Closed>,
}

/// It leaves when it is dropped.
pub(super) struct Scout(Arc<Mutex<Diary>>);

impl Scout {
    /// Waits until it has entered, or been refused.
    pub(super) fn knock(servers: &str) -> Self {
        let mut options = Options::default();
        options.cache = None;
        let client = Client::with_options(
            &Server::discover(servers).unwrap(),
            Login::new(Credentials::Guest),
            options,
        );
        let (scout, mut player) = (Self(Arc::default()), Player(client.unwrap()));
        let diary = Arc::downgrade(&scout.0);
        std::thread::spawn(move || {
            for turn in 0.. {
                let Some(diary) = diary.upgrade() else { return };
                play(&mut player, &mut diary.lock().unwrap(), turn);
                std::thread::sleep(Duration::from_millis(20));
            }
        });
        scout.until(|diary| diary.closed.is_some() || diary.stays.iter().any(|stay| !stay.is_empty()));
        scout
    }

    #[track_caller]
    pub(super) fn enter(servers: &str) -> Self {
        let scout = Self::knock(servers);
        assert_eq!(scout.diary().closed, None);
        scout
    }

    pub(super) fn diary(&self) -> MutexGuard<'_, Diary> {
        self.0.lock().unwrap()
    }

    #[track_caller]
    pub(super) fn until(&self, happened: impl Fn(&Diary) -> bool) {
        wait_for(|| happened(&self.diary()).then_some(()));
    }
}

fn play(player: &mut Player, diary: &mut Diary, turn: u32) {
    // Terrain that could not be fetched is tried again.
    let _ = player.0.poll();
    let killed = player.0.session().schema().and_then(|schema| schema.event("killed"));
    while let Some(event) = player.0.session().next_event() {
        match event {
            Event::Accepted { name, .. } => diary.name = name,
            Event::Entered => diary.stays.push(Vec::new()),
            Event::Reconnecting(_) => (diary.reconnects, diary.task) = (diary.reconnects + 1, Task::Stand),
            Event::Closed(closed) => diary.closed = Some(closed),
            Event::Owner { kind, payload, .. } if Some(kind) == killed => {
                let (_, gold, _): (String, i64, u64) = throng_schema::decode(&payload).unwrap();
                diary.kills.push((Instant::now(), gold));
            }
            _ => {}
        }
    }
    if let Some((footing, stay)) = player.own::<Footing>(FOOTING).zip(diary.stays.last_mut()) {
        stay.push((Instant::now(), footing.position));
        diary.gold = player.own("purse.gold").unwrap_or(diary.gold);
        match diary.task {
            Task::Stand => player.0.stop(),
            Task::Stroll => player.0.steer(0, 12),
            Task::Hunt if turn.is_multiple_of(20) => hunt(&mut player.0, footing.position, turn / 20),
            Task::Hunt => {}
        }
    }
    player.0.flush();
}

fn hunt(client: &mut Client, here: Vec3, round: u32) {
    let session = client.session();
    let (Some(schema), Some(stay)) = (session.schema(), session.stay()) else { return };
    let [kind, health] = ["identity.kind", "health.current"].map(|name| schema.field(name).unwrap());
    let is_prey = |it: &&Entity| {
        it.get::<String>(kind).is_some_and(|kind| kind == "mob.dog") && it.get(health) > Some(0_u32)
    };
    let dogs = stay.replica().entities().filter(is_prey).map(|dog| (dog.id(), dog.pose().position));
    let Some((dog, there)) = dogs.min_by(|a, b| a.1.distance(here).total_cmp(&b.1.distance(here))) else {
        return;
    };
    let spell = if round.is_multiple_of(2) { "fireball" } else { "strike" };
    let _ = session.command("cast", &(spell, Some(dog)));
    if there.distance(here) > 2.0 { _ = client.walk_to(there) } else { client.stop() }
}
