//! Six players, two on each of three hosts, who keep killing, whispering and trading, and note how long each takes.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::Value;
use throng_client::{Client, Closed, Credentials, Event, Login, Options, Server, Session};

use crate::process::wait_for;

const COUNT: usize = 6;
/// A map with channels of two, full of what dies at one blow and leaves one coin.
pub(super) const CONTENT: &str = "
map.yard = { extends = 'plaza', player_limit = 2, entry_radius = 1 }
mob.ham = { extends = 'dog', health = 1, passive = true, wander_radius = 0, gold = 1, experience = 0, corpse = 0.5, loot = 'ham' }
loot.ham = { items = [] }
spawn.ham = { map = 'yard', mob = 'ham', at = [0, 0, 0], radius = 2, count = 4, respawn = 1 }
";
/// Each is given three, and a pair passes one back and forth.
pub(super) const WARE: &str = "healing_potion";
/// The pauses between lines and between casts or requests to trade, which keep within the realm's rates.
const CHAT_PAUSE: Duration = Duration::from_millis(1050);
const PAUSE: Duration = Duration::from_millis(2100);
/// A trade that stands still for so long is cancelled, and begun again.
const PATIENCE: Duration = Duration::from_secs(5);

/// The worst that any of them has met.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Costs {
    /// Between two ticks on one connection.
    pub(super) freeze: Duration,
    /// From the last tick on a lost connection to the first on the next.
    pub(super) out: Duration,
    /// From a kill until its coin is shown.
    pub(super) loot: Duration,
    /// From the first request until a trade is done, however many tries that takes.
    pub(super) trade: Duration,
    /// From a whisper until it or a later one arrives.
    pub(super) chat: Duration,
    pub(super) lost_lines: usize,
    /// Of kills, which were never shown.
    pub(super) lost_coins: usize,
}

#[derive(Debug, Default)]
pub(super) struct Witness {
    pub(super) name: String,
    closed: Option<Closed>,
    tick: Option<(u32, Instant)>,
    is_out: bool,
    /// Its gold once all its kills are paid, and the kills that are not.
    promised: i64,
    unpaid: VecDeque<(Instant, i64)>,
    /// Its lines that are on their way, each with its number.
    unheard: VecDeque<(Instant, u64)>,
    lines: u64,
    wares: u64,
    /// When its open trade last changed.
    table: Option<Instant>,
    trading_since: Option<Instant>,
    /// When it last cast, whispered and asked to trade.
    acted: [Option<Instant>; 3],
    /// When it began the latest kill, line and trade that have come through.
    completed: [Option<Instant>; 3],
}

#[derive(Default)]
pub(super) struct Log {
    pub(super) witnesses: [Witness; COUNT],
    pub(super) costs: Costs,
}

/// They leave when it is dropped.
pub(super) struct Witnesses(Arc<Mutex<Log>>);

impl Drop for Witnesses {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
            log.witnesses.iter().for_each(|witness| eprintln!("{witness:?}"));
        }
    }
}

impl Witnesses {
    /// One after the other, so that each one's partner is on another host.
    pub(super) fn enter(servers: &str) -> Self {
        let (this, server) = (Self(Arc::default()), Server::discover(servers).unwrap());
        let log = Arc::downgrade(&this.0);
        std::thread::spawn(move || {
            let (mut clients, mut heading) = (Vec::<Client>::new(), 0_u16);
            while let Some(shared) = log.upgrade() {
                let mut log = shared.lock().unwrap();
                if clients.len() < COUNT && log.witnesses[..clients.len()].iter().all(|it| it.tick.is_some())
                {
                    let (mut login, mut options) = (Login::new(Credentials::Guest), Options::default());
                    (login.map, options.cache) = (Some("yard".into()), None);
                    clients.push(Client::with_options(&server, login, options).unwrap());
                }
                heading = heading.wrapping_add(300);
                for (index, client) in clients.iter_mut().enumerate() {
                    // Terrain that could not be fetched is tried again.
                    let _ = client.poll();
                    log.listen(index, client.session());
                    log.act(index, client.session());
                    // In a small circle, since one who stands still is not sent every tick.
                    client.steer(heading, 32);
                    client.flush();
                }
                drop(log);
                std::thread::sleep(Duration::from_millis(5));
            }
        });
        this.until(|witnesses| witnesses.iter().all(|it| it.tick.is_some()));
        this
    }

    pub(super) fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap()
    }

    #[track_caller]
    fn until(&self, happened: impl Fn(&[Witness]) -> bool) {
        wait_for(|| {
            let witnesses = &self.log().witnesses;
            assert_eq!(witnesses.iter().find_map(|it| it.closed.as_ref()), None);
            happened(witnesses).then_some(())
        });
    }

    /// Until each has had a kill paid and a line heard, and each pair a trade done, all begun from now on.
    #[track_caller]
    pub(super) fn wait_until_all_works(&self) {
        let now = Some(Instant::now());
        self.until(|witnesses| {
            witnesses.iter().all(|it| it.completed[..2].iter().all(|began| *began > now))
                && witnesses[..COUNT / 2].iter().all(|it| it.completed[2] > now)
        });
    }
}

fn partner(index: usize) -> usize {
    (index + COUNT / 2) % COUNT
}

fn is_due(last: &mut Option<Instant>, pause: Duration) -> bool {
    let is_due = last.is_none_or(|last| last.elapsed() >= pause);
    is_due.then(|| *last = Some(Instant::now())).is_some()
}

impl Log {
    fn listen(&mut self, index: usize, session: &mut Session) {
        while let Some(event) = session.next_event() {
            let me = &mut self.witnesses[index];
            match event {
                Event::Accepted { name, .. } => me.name = name,
                Event::Reconnecting(_) => (me.is_out, me.table) = (true, None),
                Event::Closed(closed) => me.closed = Some(closed),
                Event::Entered => _ = session.command("refresh", &()),
                Event::Owner { .. } => {
                    let (name, value) =
                        session.event_value(&event).map(|it| (it.0.to_owned(), it.1)).unwrap();
                    self.hear(index, session, &name, &value);
                }
                _ => {}
            }
        }
        let (me, costs, now) = (&mut self.witnesses[index], &mut self.costs, Instant::now());
        let tick = session.stay().filter(|_| session.is_playing()).and_then(|stay| stay.replica().tick());
        let purse = session.schema().and_then(|schema| schema.field("purse.gold"));
        let gold = session.stay().zip(purse).and_then(|(stay, purse)| stay.replica().own::<i64>(purse));
        let Some((tick, gold)) = tick.zip(gold) else { return };
        while let Some((killed, _)) = me.unpaid.pop_front_if(|(_, promised)| gold >= *promised) {
            (costs.loot, me.completed[0]) = (costs.loot.max(now - killed), Some(killed));
        }
        let was_out = std::mem::take(&mut me.is_out);
        if was_out {
            costs.lost_coins += std::mem::take(&mut me.unpaid).len();
            me.promised = gold;
        }
        if was_out || me.tick.is_none_or(|last| last.0 != tick) {
            let longest = if was_out { &mut costs.out } else { &mut costs.freeze };
            *longest = me.tick.replace((tick, now)).map_or(*longest, |last| (now - last.1).max(*longest));
        }
    }

    fn hear(&mut self, index: usize, session: &mut Session, event: &str, value: &Value) {
        let Ok([me, other]) = self.witnesses.get_disjoint_mut([index, partner(index)]) else { return };
        let (costs, now) = (&mut self.costs, Instant::now());
        match event {
            "killed" => {
                me.promised += 1;
                me.unpaid.push_back((now, me.promised));
            }
            "chat" if value["channel"] == "whisper" && value["from"] == *other.name => {
                let number: u64 = value["text"].as_str().unwrap().parse().unwrap();
                while let Some((sent, line)) = other.unheard.pop_front_if(|(_, line)| *line <= number) {
                    (costs.chat, other.completed[1]) = (costs.chat.max(now - sent), Some(sent));
                    costs.lost_lines += usize::from(line < number);
                }
            }
            "bags" => {
                let stacks = value["items"].as_array().unwrap().iter().filter(|it| it["item"] == WARE);
                me.wares = stacks.map(|it| it["count"].as_u64().unwrap()).sum();
            }
            "trade_requested" if index >= COUNT / 2 => _ = session.command("trade_request", &other.name),
            "trade" => {
                let has_goods = ["mine", "theirs"].iter().any(|side| value[side]["items"][0].is_object());
                if me.table.replace(now).is_none() && me.wares >= 3 + u64::from(index >= COUNT / 2) {
                    _ = session.command("trade_item", &(WARE, 1_u32));
                } else if has_goods && value["mine"]["accepted"] == false {
                    _ = session.command("trade_accept", &(value["revision"].as_u64().unwrap() as u32));
                }
            }
            "trade_closed" => {
                me.table = None;
                if let Some(began) = me.trading_since.take_if(|_| value["done"] == true) {
                    (costs.trade, me.completed[2]) = (costs.trade.max(now - began), Some(began));
                }
            }
            _ => {}
        }
    }

    fn act(&mut self, index: usize, session: &mut Session) {
        let Ok([me, other]) = self.witnesses.get_disjoint_mut([index, partner(index)]) else { return };
        if !session.is_playing() || other.tick.is_none() {
            return;
        }
        let now = Instant::now();
        if is_due(&mut me.acted[0], PAUSE)
            && let Some((schema, stay)) = session.schema().zip(session.stay())
        {
            let [kind, health] = ["identity.kind", "health.current"].map(|name| schema.field(name).unwrap());
            let hams = stay
                .replica()
                .entities()
                .filter(|it| it.get::<String>(kind).is_some_and(|it| it == "mob.ham"));
            let ham = hams.filter(|it| it.get(health) > Some(0_u32)).nth(index % 2).map(|it| it.id());
            _ = session.command("cast", &("fireball", ham));
        }
        if is_due(&mut me.acted[1], CHAT_PAUSE) {
            me.lines += 1;
            me.unheard.push_back((now, me.lines));
            _ = session.command("whisper", &(&other.name, me.lines.to_string()));
        }
        if me.table.is_some() && is_due(&mut me.table, PATIENCE) {
            _ = session.command("trade_cancel", &());
        } else if me.table.is_none()
            && index < COUNT / 2
            && me.wares + other.wares > 3
            && is_due(&mut me.acted[2], PAUSE)
        {
            me.trading_since.get_or_insert(now);
            _ = session.command("trade_request", &other.name);
        }
    }
}
