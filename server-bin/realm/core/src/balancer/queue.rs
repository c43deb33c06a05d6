//! The login queue: who is inside the realm, and who waits for a turn.
//!
//! It counts accounts, so changing hosts or characters needs no second turn. A place in line is a
//! stamp that the client's gateway also keeps, which is how a new queue learns the old one's order.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;
use throng_runtime::{AccountId, Session, Time};

use crate::limits::{CALLED, CALLS, EASING, KEPT_PLACE, LOAD_PERIOD, PACE_WINDOW, QUEUE_SILENCE};
use crate::messages::{Standing, Verdict};

struct Waiter {
    stamp: u64,
    position: u32,
    session: Session,
    heard: Time,
}

#[derive(Clone, Copy, PartialEq)]
enum Gate {
    Open,
    Shut,
    /// Letting in all who gathered would shut it again, so for a time only a few enter in each sweep.
    Easing {
        left: usize,
        until: Time,
    },
}

pub(crate) struct Queue {
    pub(super) capacity: Option<usize>,
    /// Until it does, nobody gets a slot.
    pub(super) knows_capacity: bool,
    /// No host can take anyone.
    pub(super) hostless: bool,
    longest: usize,
    gate: Gate,
    /// The newcomers that the gateways can still take until a time, if there is a limit.
    room: (Option<usize>, Time),
    /// They could take none at all in this period.
    overloaded: bool,
    /// Until when each holds its slot, unless that is renewed.
    inside: FxHashMap<AccountId, Time>,
    /// Connections that are on their way to another gateway, which will take them whatever the capacity.
    /// Each with the time by which it arrives.
    redirected: FxHashMap<AccountId, Vec<(Session, Time)>>,
    /// Also those who have lost their connection, or were called and have not entered yet.
    waiters: FxHashMap<AccountId, Waiter>,
    /// Only those who can be called now.
    line: BTreeMap<(u64, AccountId), Session>,
    last_stamp: u64,
    called: u64,
    /// The calls that are left until a time.
    calls: (usize, Time),
    /// `called` at recent sweeps.
    pace: VecDeque<(Time, u64)>,
}

impl Queue {
    pub(super) fn new(longest: usize) -> Self {
        let (inside, redirected, waiters, line, pace) = Default::default();
        Self {
            capacity: None,
            knows_capacity: false,
            hostless: false,
            longest,
            gate: Gate::Open,
            room: Default::default(),
            overloaded: false,
            inside,
            redirected,
            waiters,
            line,
            last_stamp: 0,
            called: 0,
            calls: Default::default(),
            pace,
        }
    }

    pub(super) fn set_capacity(&mut self, capacity: Option<u32>) {
        (self.capacity, self.knows_capacity) = (capacity.map(|capacity| capacity as usize), true);
    }

    pub(super) fn inside(&self) -> usize {
        self.inside.len()
    }

    pub(super) fn waiting(&self) -> usize {
        self.line.len()
    }

    pub(super) fn is_shut(&self) -> bool {
        self.gate == Gate::Shut || self.overloaded
    }

    /// Takes up the gateways' room once a period, since it does not count those who are on their way to them.
    pub(super) fn allow(&mut self, now: Time, room: Option<usize>) {
        if now >= self.room.1 {
            (self.room, self.overloaded) = ((room, now + LOAD_PERIOD), room == Some(0));
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.inside.is_empty() && self.waiters.is_empty()
    }

    /// Whether it is inside or in line.
    pub(super) fn knows(&self, account: AccountId) -> bool {
        self.inside.contains_key(&account) || self.position(account).is_some()
    }

    /// Its place in line, as its client was last told.
    pub(super) fn position(&self, account: AccountId) -> Option<u32> {
        let waiter = self.waiters.get(&account)?;
        self.line.contains_key(&(waiter.stamp, account)).then_some(waiter.position)
    }

    /// A login asks for its turn.
    pub(super) fn join(&mut self, now: Time, account: AccountId, session: Session) -> Verdict {
        if self.inside.contains_key(&account) || self.line.is_empty() && self.take_slot() {
            self.hold(account, now + CALLED);
            if let Some(waiter) = self.waiters.get_mut(&account) {
                waiter.session = session;
            }
            return Verdict::Go;
        }
        let last = self.line.len() as u32 + 1;
        let (stamp, position) = match self.waiters.get(&account) {
            Some(waiter) => (waiter.stamp, waiter.position.min(last)),
            None if self.waiters.len() >= self.longest => return Verdict::Full,
            None => ((self.last_stamp + 1).max(now.0.as_micros() as u64), last),
        };
        self.stand(account, Waiter { stamp, position, session, heard: now })
    }

    /// A gateway says that its client still waits.
    pub(super) fn attend(
        &mut self,
        now: Time,
        account: AccountId,
        session: Session,
        known: Standing,
    ) -> Verdict {
        let (stamp, position) = match self.waiters.get(&account) {
            Some(waiter) if waiter.session != session => return Verdict::Replaced,
            _ if self.inside.contains_key(&account) => return Verdict::Go,
            Some(waiter) => (waiter.stamp, waiter.position),
            None => (known.stamp, known.position),
        };
        self.stand(account, Waiter { stamp, position, session, heard: now })
    }

    fn stand(&mut self, account: AccountId, waiter: Waiter) -> Verdict {
        let Waiter { stamp, position, session, .. } = waiter;
        self.last_stamp = self.last_stamp.max(stamp);
        self.line.insert((stamp, account), session);
        self.waiters.insert(account, waiter);
        Verdict::Wait(Standing { stamp, position, wait_seconds: self.estimate(position) })
    }

    /// From how fast the line has moved of late. `None` while it has not moved, or is shut.
    fn estimate(&self, position: u32) -> Option<u32> {
        let (&(from, before), &(to, after)) = self.pace.front().zip(self.pace.back())?;
        let seconds = || (to - from).as_secs_f64() * f64::from(position) / (after - before) as f64;
        (after > before && !self.is_shut()).then(|| seconds().ceil() as u32)
    }

    /// A waiting client is gone. Its place is kept for a while, and the line moves past it.
    pub(super) fn step_out(&mut self, account: AccountId, session: Session) {
        if let Some(waiter) = self.waiters.get(&account).filter(|waiter| waiter.session == session) {
            self.line.remove(&(waiter.stamp, account));
            self.release(account);
        }
    }

    /// Keeps the account's slot until then at least, or gives it one whatever the capacity.
    pub(super) fn hold(&mut self, account: AccountId, until: Time) {
        let held = self.inside.entry(account).or_insert(until);
        *held = until.max(*held);
    }

    /// The account is on a map, so its place in line is spent.
    pub(super) fn entered(&mut self, account: AccountId, until: Time) {
        self.hold(account, until);
        if let Some(waiter) = self.waiters.remove(&account) {
            self.line.remove(&(waiter.stamp, account));
        }
    }

    pub(super) fn redirect(&mut self, account: AccountId, session: Session, now: Time) {
        let underway = self.redirected.entry(account).or_default();
        underway.retain(|it| it.0 != session && it.1 > now);
        underway.push((session, now + CALLED));
    }

    pub(super) fn arrive(&mut self, account: AccountId, until: Time) {
        self.hold(account, until);
        self.redirected.entry(account).and_modify(|underway| _ = underway.drain(..underway.len().min(1)));
    }

    /// The slot waits for a connection that may still come for it.
    pub(super) fn release(&mut self, account: AccountId) {
        match self.redirected.get(&account).and_then(|underway| underway.last()) {
            Some(&(_, until)) => _ = self.inside.entry(account).and_modify(|held| *held = until),
            None => _ = self.inside.remove(&account),
        }
    }

    fn take_slot(&mut self) -> bool {
        let taken = match &mut self.gate {
            _ if !self.knows_capacity || self.hostless || self.room.0 == Some(0) => false,
            _ if self.capacity.is_some_and(|capacity| self.inside.len() >= capacity) => false,
            Gate::Open => true,
            Gate::Shut | Gate::Easing { left: 0, .. } => false,
            Gate::Easing { left, .. } => {
                *left -= 1;
                true
            }
        };
        self.room.0 = self.room.0.map(|room| room - usize::from(taken));
        taken
    }

    /// The next whose turn has come. Its slot waits for it.
    pub(super) fn call(&mut self, now: Time) -> Option<Session> {
        if now >= self.calls.1 {
            self.calls = (CALLS.0, now + CALLS.1);
        }
        while self.calls.0 > 0 && !self.line.is_empty() && self.take_slot() {
            let ((_, account), session) = self.line.pop_first()?;
            if self.inside.insert(account, now + CALLED).is_none() {
                self.called += 1;
                self.calls.0 -= 1;
                return Some(session);
            }
        }
        None
    }

    /// When to call again, if this is all that holds the line.
    pub(super) fn paused_until(&self) -> Option<Time> {
        let for_room = (self.room.0 == Some(0)).then_some(self.room.1);
        for_room.or((self.calls.0 == 0).then_some(self.calls.1)).filter(|_| !self.line.is_empty())
    }

    pub(super) fn sweep(&mut self, now: Time, strained: bool) {
        self.inside.retain(|_, until| *until > now);
        self.redirected.retain(|_, underway| underway.last().is_some_and(|it| it.1 > now));
        self.waiters.retain(|&account, waiter| {
            if now - waiter.heard > QUEUE_SILENCE {
                self.line.remove(&(waiter.stamp, account));
            }
            now - waiter.heard <= KEPT_PLACE
        });
        for (position, (_, account)) in (1..).zip(self.line.keys()) {
            self.waiters.entry(*account).and_modify(|waiter| waiter.position = position);
        }
        let left = (self.inside.len() / 50).max(10);
        self.gate = match self.gate {
            _ if strained => Gate::Shut,
            Gate::Shut => Gate::Easing { left, until: now + EASING },
            Gate::Easing { until, .. } if now < until && !self.line.is_empty() => {
                Gate::Easing { left, until }
            }
            _ => Gate::Open,
        };
        while self.pace.front().is_some_and(|first| self.line.is_empty() || now - first.0 > PACE_WINDOW) {
            self.pace.pop_front();
        }
        self.pace.push_back((now, self.called));
    }
}

#[cfg(test)]
mod tests {
    use throng_net::shard::ClientId;

    use super::*;
    use throng_runtime::Address;

    #[test]
    fn a_slot_is_not_given_away_while_a_redirected_connection_may_come_for_it() {
        let session =
            |client| Session { gateway: Address::new("gateway", 1), client: ClientId::from_bits(client) };
        let (twice, next, now) = (AccountId(1), AccountId(2), Time::default());
        let mut queue = Queue::new(10);
        queue.set_capacity(Some(1));
        for client in [1, 2] {
            assert_eq!(queue.join(now, twice, session(client)), Verdict::Go);
            queue.redirect(twice, session(client), now);
        }
        assert!(matches!(queue.join(now, next, session(3)), Verdict::Wait(_)));
        for called in [None, Some(session(3))] {
            queue.arrive(twice, now + CALLED);
            queue.release(twice);
            assert_eq!(queue.call(now), called);
        }
    }
}
