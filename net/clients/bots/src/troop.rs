//! The bots of one socket: how they get in, and what is measured of them.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use throng_client::{Corrections, Counts, Dialer, Door, Error, Session};
use throng_net::transport::{Conditions, Link, Transport, Udp};
use throng_net::wire::{Closed, Credentials, Login, Reason};

use super::adventure::CLASS;
use super::band::CLASSES;
use super::{Bot, Outcome, Run, Script};
use crate::limits::{BOT_ATTEMPTS, BOT_ENTRY_TIMEOUT, BOTS_DECODING, BOTS_ENTERING};

/// How often the socket is read while bots are entering, since a handshake takes several round trips,
/// and on an impaired line, whose delays would otherwise be whole ticks.
const ENTERING_PERIOD: Duration = Duration::from_millis(4);
/// How long a bot that was throttled waits before it tries again.
const BACK_OFF: Duration = Duration::from_secs(1);
/// How long a bot waits for its last steps and its gold to be confirmed.
const LEAVING_TIMEOUT: Duration = Duration::from_secs(20);
/// Social bots for each one that hunts. The others need not decode their surroundings.
const BOTS_A_HUNTER: usize = 16;
/// Ticks that a troop that is late makes up for. It lets further ones go.
const CATCH_UP: u32 = 8;

/// What is known of a bot that has ended.
#[derive(Default)]
pub(super) struct Record {
    pub(super) outcome: Outcome,
    pub(super) failure: Option<Closed>,
    /// While it was measured.
    pub(super) counts: Counts,
    pub(super) seconds: f64,
    /// If it decodes everything.
    pub(super) in_view: Option<usize>,
    pub(super) corrections: Corrections,
    pub(super) round_trip: Option<Duration>,
    /// The longest time between two state packets.
    pub(super) outage: Duration,
    pub(super) used_websocket: bool,
}

#[derive(Clone, Copy)]
enum BotStep {
    /// It has no connection, and may make one from then on.
    Waiting(Instant),
    Entering(Instant),
    /// Measured from then, and from these counts.
    Playing(Instant, Counts),
    Leaving(Instant),
    Ended,
}

struct Member {
    number: usize,
    stage: BotStep,
    bot: Option<Bot>,
    attempts: u32,
    registers: bool,
    /// It is one of the few that may be entering at once.
    has_turn: bool,
    /// When it last had a state packet.
    updated: Option<Instant>,
    /// The part of a tick that it has yet to act in. A slowed map has fewer ticks than the troop.
    owed: f64,
    record: Record,
}

pub(super) struct Troop<'a> {
    run: &'a Run<'a>,
    dialer: Dialer,
    members: Vec<Member>,
    /// The member of each link, by its index.
    owners: Vec<usize>,
    tick: Duration,
    next_tick: Instant,
    measuring: bool,
    stopping: bool,
    /// The bytes received when the measurement began, and those received during it.
    bytes: (u64, u64),
}

impl<'a> Troop<'a> {
    /// `phase` is how far into a tick it acts, from 0 to 1: real clients do not all send at once.
    pub(super) fn new(
        run: &'a Run<'a>,
        numbers: Range<usize>,
        now: Instant,
        phase: f32,
    ) -> Result<Self, Error> {
        let member = |number| Member {
            number,
            stage: BotStep::Waiting(now),
            bot: None,
            attempts: 0,
            registers: false,
            has_turn: false,
            updated: None,
            owed: 0.0,
            record: Record::default(),
        };
        let (tick, seed) = (Duration::from_secs(1) / 30, run.seed(numbers.start));
        Ok(Self {
            run,
            dialer: Dialer::new(
                Udp::towards(run.server.quic())?.batched().impaired(run.options.conditions, seed),
                run.options.carrier.on(run.options.conditions)?,
            ),
            members: numbers.map(member).collect(),
            owners: Vec::new(),
            tick,
            next_tick: now + tick.mul_f32(phase),
            measuring: false,
            stopping: false,
            bytes: (0, 0),
        })
    }

    /// The records of its bots, and the bytes that they received while they were measured.
    pub(super) fn into_records(self) -> (Vec<Record>, u64) {
        (self.members.into_iter().map(|member| member.record).collect(), self.bytes.1)
    }

    /// Does what is due, and returns when more will be. `None` once all its connections have ended.
    pub(super) fn serve(&mut self, now: Instant) -> Option<Instant> {
        let mut ticks = 0;
        while self.next_tick <= now {
            self.next_tick += self.tick;
            ticks += 1;
        }
        self.dialer.read(now);
        while let Some((link, event)) = self.dialer.poll(now) {
            let bot = self.members[self.owners[link.index()]].bot.as_mut();
            if let Some(session) = bot.map(Bot::session).filter(|session| session.link() == link) {
                session.handle(now, event);
            }
        }
        self.follow_run(now);
        let (mut entering, mut active) = (self.run.options.conditions != Conditions::default(), false);
        for index in 0..self.members.len() {
            self.advance(now, index, ticks.min(CATCH_UP));
            entering |= self.members[index].has_turn;
            active |= !matches!(self.members[index].stage, BotStep::Ended);
        }
        self.dialer.flush(now);
        let next = if entering { self.next_tick.min(now + ENTERING_PERIOD) } else { self.next_tick };
        // A connection that has ended still answers for a moment, in case its close frame was lost.
        (active || !self.dialer.is_empty() && !self.run.abandoned.load(Relaxed)).then_some(next)
    }

    fn follow_run(&mut self, now: Instant) {
        let received = self.dialer.bytes_received();
        if !self.measuring && self.run.measuring.load(Relaxed) {
            (self.measuring, self.bytes.0) = (true, received);
            for member in &mut self.members {
                if let (BotStep::Playing(..), Some(bot)) = (member.stage, &mut member.bot) {
                    member.stage = BotStep::Playing(now, bot.session().counts());
                }
            }
        }
        if self.measuring && !self.stopping {
            self.bytes.1 = received - self.bytes.0;
        }
        self.stopping = self.run.stopping.load(Relaxed);
    }

    fn advance(&mut self, now: Instant, index: usize, ticks: u32) {
        let run = self.run;
        if let BotStep::Waiting(from) = self.members[index].stage {
            if self.stopping {
                self.members[index].end(run, None);
            } else if now >= from && run.entering.load(Relaxed) < BOTS_ENTERING {
                self.connect(now, index);
            }
        }
        if let Some(bot) = &mut self.members[index].bot
            && let Some(door) = bot.session().wanted_link(now).and_then(|to| run.server.door(to))
        {
            let link = door.and_then(|door| self.dial(now, index, &door));
            self.members[index]
                .bot
                .as_mut()
                .into_iter()
                .for_each(|bot| bot.session().set_link(now, link.clone()));
        }
        let member = &mut self.members[index];
        let Some(bot) = &mut member.bot else { return };
        if ticks == 0 && !matches!(member.stage, BotStep::Entering(_)) && bot.session().is_playing() {
            return;
        }
        if let Err(error) = run.cache.supply_terrain(bot.session()) {
            bot.fail(error.to_string());
        }
        if let Err(error) = run.cache.supply_content(bot.session()) {
            tracing::debug!("{error}");
        }
        bot.observe();
        let pace =
            bot.session().stay().map_or(1.0, |stay| stay.clock().hz() / f64::from(stay.scene().tick_hz));
        member.owed += f64::from(ticks) * pace;
        (0..member.owed as u32).for_each(|_| bot.tick());
        member.owed = member.owed.fract();
        // Or each wave of bots would wait in turn for a queue that is closed.
        if (bot.queued || bot.outcome().entered.is_some()) && std::mem::take(&mut member.has_turn) {
            run.entering.fetch_sub(1, Relaxed);
        }
        match member.stage {
            BotStep::Entering(_) if bot.outcome().entered.is_some() => {
                let tick_hz = bot.session().stay().map_or(30, |stay| stay.scene().tick_hz);
                self.tick = Duration::from_secs(1) / u32::from(tick_hz);
                member.stage = BotStep::Playing(now, bot.session().counts());
                run.entered.fetch_add(1, Relaxed);
            }
            BotStep::Entering(_) if self.stopping => bot.fail("the run was stopped before it had entered"),
            BotStep::Entering(deadline) if now >= deadline && bot.queued => {
                bot.fail("it was still in the queue")
            }
            BotStep::Entering(deadline) if now >= deadline => bot.fail("it was given no state"),
            BotStep::Leaving(deadline) if now >= deadline && !bot.session().is_playing() => {
                bot.fail("it had lost its connection when the run ended")
            }
            BotStep::Leaving(deadline) if now >= deadline => {
                bot.fail("its last steps or its gold were not confirmed")
            }
            _ => {}
        }
        member.record.used_websocket |= self.dialer.is_websocket(bot.session().link());
        bot.session().flush(now, &mut self.dialer);
        let closed = bot.session().closed().is_some();
        let updated = bot.session().stay().and_then(|stay| stay.updated).or(member.updated);
        if let Some((before, after)) = member.updated.zip(if closed { Some(now) } else { updated }) {
            member.record.outage = member.record.outage.max(after - before);
        }
        member.updated = updated;
        if let BotStep::Playing(since, before) = member.stage
            && (closed || self.stopping)
        {
            let counts = bot.session().counts();
            member.record.counts.state_packets = counts.state_packets - before.state_packets;
            member.record.counts.steps = counts.steps - before.steps;
            member.record.seconds = (now - since).as_secs_f64();
            let in_view = bot.session().stay().map(|stay| stay.replica().len());
            member.record.in_view = in_view.filter(|_| run.decodes(member.number));
            member.record.round_trip = bot.session().stay().and_then(|stay| stay.clock().round_trip());
            member.stage = BotStep::Leaving(now + LEAVING_TIMEOUT);
            bot.finish();
        }
        if closed {
            member.conclude(now, run);
        }
    }

    fn dial(&mut self, now: Instant, index: usize, door: &Door) -> Result<Link, Closed> {
        let link = self.dialer.dial(now, door);
        let link = link.map_err(|error| Closed::new(Reason::Transport, error.to_string()))?;
        self.owners.resize(self.owners.len().max(link.index() + 1), 0);
        self.owners[link.index()] = index;
        Ok(link)
    }

    fn connect(&mut self, now: Instant, index: usize) {
        let run = self.run;
        let (link, member) = (self.dial(now, index, &run.server.door), &mut self.members[index]);
        let link = match link {
            Ok(link) => link,
            Err(closed) => return member.end(run, Some(closed)),
        };
        let mut login = Login::new(match run.options.account.clone() {
            None => Credentials::Guest,
            Some((prefix, password)) if member.registers => {
                Credentials::Register { name: format!("{prefix}{}", member.number), password }
            }
            Some((prefix, password)) => {
                Credentials::Password { name: format!("{prefix}{}", member.number), password }
            }
        });
        login.map = run.options.script.map().map(str::to_owned);
        let (band, place) = (run.bands.get(member.number / CLASSES.len()), member.number % CLASSES.len());
        let usual =
            if run.options.script == Script::Adventure { Some(CLASS) } else { band.map(|_| CLASSES[place]) };
        login.avatar = run.options.class.clone().or(usual.map(str::to_owned));
        let session = Session::new(now, link, login).persistent(run.options.reconnect);
        let session = if run.decodes(member.number) { session } else { session.shallow() };
        member.bot =
            Some(Bot::new(session, run.options.script, run.seed(member.number)).among(&run.circle).in_band(
                band,
                place,
                run.options.skill,
            ));
        member.stage = BotStep::Entering(now + BOT_ENTRY_TIMEOUT);
        (member.attempts, member.has_turn) = (member.attempts + 1, true);
        run.entering.fetch_add(1, Relaxed);
    }
}

impl Member {
    /// Its connection has ended: it tries again, or is done.
    fn conclude(&mut self, now: Instant, run: &Run) {
        let Some(mut bot) = self.bot.take() else { return };
        let Counts { reconnects, redirects, .. } = bot.session().counts();
        (self.record.counts.reconnects, self.record.counts.redirects) = (reconnects, redirects);
        self.record.corrections = std::mem::take(&mut bot.session().corrections);
        self.record.outcome = bot.outcome().clone();
        let mut failure = bot.failure().cloned();
        if let BotStep::Entering(_) = self.stage {
            run.entering.fetch_sub(std::mem::take(&mut self.has_turn).into(), Relaxed);
            match failure.as_ref().map(|failure| failure.reason) {
                Some(Reason::BadCredentials) if run.options.account.is_some() && !self.registers => {
                    (self.registers, self.stage) = (true, BotStep::Waiting(now));
                    return;
                }
                Some(Reason::Throttled) if self.attempts < BOT_ATTEMPTS => {
                    self.stage = BotStep::Waiting(now + BACK_OFF);
                    return;
                }
                // The account exists, so the first answer was the true one.
                Some(Reason::NameTaken) => failure = Some(Reason::BadCredentials.into()),
                _ => {}
            }
        }
        self.end(run, failure);
    }

    fn end(&mut self, run: &Run, failure: Option<Closed>) {
        if self.record.outcome.entered.is_none() {
            run.failed.fetch_add(1, Relaxed);
        }
        run.ended.fetch_add(1, Relaxed);
        (self.stage, self.record.failure) = (BotStep::Ended, failure);
    }
}

impl Run<'_> {
    fn seed(&self, number: usize) -> u64 {
        self.options.seed ^ (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    fn decodes(&self, number: usize) -> bool {
        match self.options.script {
            Script::Plaza | Script::Festival => number < BOTS_DECODING,
            Script::Social => number < BOTS_DECODING || number.is_multiple_of(BOTS_A_HUNTER),
            _ => true,
        }
    }
}
