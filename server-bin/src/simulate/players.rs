//! The players of one run: real bots that come, play, trade, drop out and log in twice.

use std::time::Duration;

use fastrand::Rng;
use throng_bots::{Bot, Circle};
use throng_client::{Closed, Conditions, Credentials, Destination, Login, Reason, Session};
use throng_faults::rig::{DURABILITY, Journal, Rig};
use throng_net::replication::DEFAULT_BUDGET;
use throng_net::transport::{LinkEvent, Memory, Transport};
use throng_sim::rules::Economy;
use throng_social::errand::Good;
use throng_social::gifts::{Gift, Give};

use super::exam::{CONVERGENCE, Exam, LIMITS};
use super::fixture::Fixture;
use super::topology::pick;

/// How long a session tries to get back in, as a client's does by default.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long a player keeps its former connection after logging in again.
const OVERLAP: Duration = Duration::from_secs(15);
/// A state packet and its header.
const DATAGRAM_BYTES: usize = DEFAULT_BUDGET + 4;

/// A game that shows it as the field `purse.gold` has that checked against the ledger.
pub(super) const GOLD: &str = "gold";

/// All that a player acts on.
pub(super) struct World<'a> {
    pub(super) fixture: &'a Fixture<'a>,
    pub(super) rig: &'a mut Rig,
    pub(super) journal: &'a Journal,
    pub(super) random: &'a mut Rng,
    pub(super) circle: &'a Circle,
    pub(super) line: Conditions,
    /// The faults are over, and players only wait to be examined.
    pub(super) is_healed: bool,
}

/// One session, from its login until it ends.
struct Visit {
    bot: Bot,
    end: Memory,
    /// Its place among the amounts of gold that the character has had.
    shown: usize,
    was_playing: bool,
    stalled_until: Duration,
    leaves_at: Duration,
}

pub(super) struct Player {
    /// Its character's, once it has one.
    pub(super) name: String,
    login: Login,
    /// The newest is the last.
    visits: Vec<Visit>,
    back_at: Duration,
    /// The furthest that any of its visits was shown.
    shown: usize,
    exam: Exam,
    /// What the exam is waiting for. `None` once it is passed, and the player has left for good.
    pub(super) awaited: Option<String>,
}

impl Player {
    pub(super) fn new(number: usize, random: &mut Rng) -> Self {
        Self {
            name: format!("player{number}"),
            login: Login::new(Credentials::Guest),
            visits: Vec::new(),
            back_at: Duration::from_millis(random.u64(..4000)),
            shown: 0,
            exam: Exam::default(),
            awaited: Some("has found no gateway".into()),
        }
    }

    fn has_character(&self) -> bool {
        self.login.character.is_some()
    }

    /// Plays one tick. `other` is somebody to deal with.
    pub(super) fn act(&mut self, world: &mut World, other: &str) {
        let now = world.rig.elapsed();
        if self.visits.is_empty() && now >= self.back_at && self.awaited.is_some() {
            self.log_in(world);
        }
        if !world.is_healed {
            self.indulge(world, other);
        }
        let mut visits = std::mem::take(&mut self.visits);
        let count = visits.len();
        for (index, visit) in visits.iter_mut().enumerate().filter(|(_, it)| now >= it.stalled_until) {
            self.receive(visit, world);
            if world.is_healed {
                visit.bot.observe();
            } else {
                visit.bot.tick();
            }
            self.take_note(visit, world);
            if world.is_healed && index + 1 == count {
                self.awaited = self.exam.sit(&self.name, visit.bot.session(), world).err();
            }
            if now >= visit.leaves_at || self.awaited.is_none() || world.is_healed && index + 1 < count {
                visit.bot.session().leave();
            }
            visit.bot.session().flush(world.rig.instant(), &mut visit.end);
        }
        visits.retain_mut(|visit| {
            visit.bot.session().closed().cloned().map(|it| self.part(it, world)).is_none()
        });
        self.visits = visits;
    }

    fn log_in(&mut self, world: &mut World) {
        let door = world.random.choice(world.rig.doors());
        let Some((end, link)) = door.and_then(|door| world.rig.connect(door, world.line)) else { return };
        world.journal.note(&self.name, "logs in");
        let session = Session::new(world.rig.instant(), link, self.login.clone()).persistent(PATIENCE);
        let bot = Bot::new(session, world.fixture.script, world.random.u64(..)).among(world.circle);
        let (stalled_until, leaves_at) = (Duration::ZERO, Duration::MAX);
        self.visits.push(Visit { bot, end, shown: self.shown, was_playing: false, stalled_until, leaves_at });
    }

    /// Now and then does what no script does, or has it done by an operator.
    fn indulge(&mut self, world: &mut World, other: &str) {
        let (now, has_character) = (world.rig.elapsed(), self.has_character());
        let (Some(visit), World { fixture, rig, journal, random, .. }) =
            (self.visits.last_mut(), &mut *world)
        else {
            return;
        };
        let (name, session) = (&self.name, visit.bot.session());
        // So each case's width is how often it comes in 200 s. A command that is refused costs nothing.
        match random.u32(..200 * u32::from(fixture.tick_hz)) {
            0..50 => rig.grant(name, GOLD, random.i64(1..100)),
            50..70 => random.choice(&fixture.items).into_iter().for_each(|item| rig.grant(name, item, 1)),
            70..150 => _ = session.command("trade_request", &other),
            150..165 => _ = session.command(pick(random, ["party_invite", "party_accept"]), &other),
            165..175 => _ = session.command("switch_channel", &random.u32(1..=3)),
            175..180 => random.choice(&fixture.maps).into_iter().for_each(|map| rig.teleport(name, map)),
            180..183 => visit.leaves_at = now,
            183..185 => {
                let stall = Duration::from_secs(pick(random, [1, 6, 12]));
                journal.note(name, format_args!("stalls for {stall:?}"));
                visit.stalled_until = now + stall;
            }
            185..187 => {
                journal.note(name, "is gone without a word");
                self.visits.pop();
                self.back_at = now + Duration::from_millis(random.u64(..6000));
            }
            187..192 if has_character => {
                visit.leaves_at = now + OVERLAP;
                self.log_in(world);
            }
            192..200 if fixture.has_economy => {
                let currency = fixture.content.all("currency").next().map(|it| format!("currency.{}", it.0));
                let assets = currency.into_iter().chain(random.choice(&fixture.items).cloned());
                let goods = assets.map(|asset| Good { asset, amount: 2 }).collect();
                let gift = Gift::Letter(random.bool().then(|| name.clone()), "a present".into(), goods);
                rig.ask_store(Give {
                    key: format!("gift {}", random.u64(..)),
                    terms: Economy::of(fixture.game.content()).clone(),
                    gift,
                });
            }
            _ => {}
        }
    }

    fn receive(&self, visit: &mut Visit, world: &mut World) {
        let (now, session) = (world.rig.instant(), visit.bot.session());
        if let Some(destination) = session.wanted_link(now) {
            let door = match destination {
                Destination::Endpoint(endpoint) => endpoint.quic.parse().ok(),
                _ => world.random.choice(world.rig.doors()),
            };
            let link = door.and_then(|door| world.rig.connect(door, world.line)).map(|(end, link)| {
                visit.end = end;
                link
            });
            session.set_link(now, link.ok_or(Closed::new(Reason::Unavailable, "no gateway is running")));
        }
        visit.end.set_conditions(session.link(), world.line);
        while let Some((_, event)) = visit.end.poll(now) {
            if let LinkEvent::Stream(bytes) | LinkEvent::Datagram(bytes) = &event {
                world.journal.absorb(bytes);
                if matches!(event, LinkEvent::Datagram(_)) && bytes.len() > DATAGRAM_BYTES {
                    world.journal.violate(LIMITS, format_args!("a datagram had {} bytes", bytes.len()));
                }
            }
            session.handle(now, event);
        }
        if let Some(terrain) = session.wanted_terrain().and_then(|hash| world.fixture.terrain(hash)) {
            session.set_terrain(terrain);
        }
        if session.wanted_content().is_some() {
            session.set_content(world.fixture.content.clone());
        }
    }

    /// Keeps what the realm has confirmed, and holds it to that.
    fn take_note(&mut self, visit: &mut Visit, world: &mut World) {
        let session = visit.bot.session();
        if !self.has_character()
            && let Some(name) = &session.login().character
        {
            world.journal.note(&self.name, format_args!("is {name}"));
            (self.name, self.login) = (name.clone(), session.login().clone());
        }
        if std::mem::replace(&mut visit.was_playing, session.is_playing()) != session.is_playing() {
            world
                .journal
                .note(&self.name, if session.is_playing() { "is on a map" } else { "is off its map" });
        }
        let Some(gold) = gold_shown(session) else { return };
        let history = &world.rig.balances(&self.name, GOLD)[visit.shown..];
        match history.iter().position(|&amount| amount == gold) {
            Some(further) => visit.shown += further,
            None => {
                let cause = format!(
                    "{} was shown {gold} gold, and the ledger has had {history:?} since it last looked",
                    self.name
                );
                world.journal.violate(DURABILITY, cause);
            }
        }
        self.shown = self.shown.max(visit.shown);
    }

    fn part(&mut self, closed: Closed, world: &mut World) {
        use Reason::*;
        world.journal.note(&self.name, format_args!("is closed: {closed}"));
        self.back_at = world.rig.elapsed() + Duration::from_millis(world.random.u64(200..3000));
        let check = match closed.reason {
            Left | Replaced | Shutdown | Unavailable | Full | Timeout | Idle | Transport => return,
            BadCredentials => DURABILITY,
            Malformed | Oversized | Flood | SlowReader | Throttled => LIMITS,
            _ => CONVERGENCE,
        };
        world.journal.violate(check, format_args!("{}, an honest client, was closed: {closed}", self.name));
    }
}

pub(super) fn gold_shown(session: &Session) -> Option<i64> {
    session.stay()?.replica().own(session.schema()?.field("purse.gold")?)
}
