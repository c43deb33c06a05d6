//! One map instance as a shard sees it: its mirror, and the clients on it.

use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, Instant},
};

use rustc_hash::FxHashMap;
use throng_schema::{Audience, EntityId, Frames, Scene, Schema, Tick};

use super::session::Session;
use crate::{
    Metrics,
    limits::{DATAGRAM_BYTES, SHEDDING, STATE_HEADER_BYTES},
    replication::{Ack, Mirror, MirrorError, Watcher},
    transport::Transport,
    wire::{StateHeader, ToClient},
};

/// Above this lateness a shard gives up far detail. One or two stalls stay below it.
const LATE: f32 = 0.15;

/// Sessions by the index of their link.
type Sessions = [Option<Session>];

pub(super) struct Instance {
    scene: Scene,
    mirror: Mirror,
    /// When its newest tick came.
    ticked: Instant,
    /// Frames were missed. The mirror stands still, and commands still pass.
    stale: bool,
    /// The sessions that are on the map.
    members: BTreeSet<usize>,
    /// The sessions whose avatars have not appeared yet.
    waiting: BTreeSet<usize>,
    owners: FxHashMap<EntityId, usize>,
    /// Ticks applied since state was last written.
    unwritten: u32,
    /// The recent share of rounds of writing that found more than one new tick.
    lateness: f32,
    sheds_until: Option<Instant>,
}

impl Instance {
    pub(super) fn new(
        now: Instant,
        schema: &Arc<Schema>,
        scene: Scene,
        keyframe: &Frames,
    ) -> Result<Self, MirrorError> {
        Ok(Self {
            mirror: Mirror::new(schema.clone(), &scene, keyframe)?,
            scene,
            ticked: now,
            stale: false,
            members: BTreeSet::new(),
            waiting: BTreeSet::new(),
            owners: FxHashMap::default(),
            unwritten: 0,
            lateness: 0.0,
            sheds_until: None,
        })
    }

    pub(super) fn shed_detail(&mut self, now: Instant) {
        self.sheds_until = Some(now + SHEDDING);
    }

    /// Its newest tick, and when that came.
    pub(super) fn time(&self) -> (Tick, Instant) {
        (self.mirror.tick(), self.ticked)
    }

    /// Everyone who is on it or waits for it.
    pub(super) fn into_sessions(self) -> impl Iterator<Item = usize> {
        self.members.into_iter().chain(self.waiting)
    }

    /// Lets in a session whose seat is here, or has it wait for its avatar.
    pub(super) fn admit(&mut self, session: &mut Session) {
        let (Some(seat), index) = (session.seat, session.link.index()) else { return };
        let watcher = if self.stale { None } else { self.mirror.watch(seat.avatar, session.next_view()) };
        match watcher {
            Some(watcher) => {
                session.enter(watcher, &self.scene, self.mirror.tick());
                self.members.insert(index);
                self.owners.insert(seat.avatar, index);
            }
            None => drop(self.waiting.insert(index)),
        }
    }

    pub(super) fn release(&mut self, session: &Session) {
        let (Some(seat), index) = (session.seat, session.link.index()) else { return };
        self.members.remove(&index);
        self.waiting.remove(&index);
        if let Some(watcher) = seat.watcher {
            self.mirror.unwatch(watcher);
        }
        // Another client may have taken the avatar over.
        if self.owners.get(&seat.avatar) == Some(&index) {
            self.owners.remove(&seat.avatar);
        }
    }

    pub(super) fn acknowledge(&mut self, watcher: Watcher, ack: Ack) {
        self.mirror.acknowledge(watcher, ack);
    }

    /// Takes in one tick. An error means that it has just gone stale.
    pub(super) fn apply(
        &mut self,
        now: Instant,
        frames: &Frames,
        schema: &Schema,
        sessions: &mut Sessions,
    ) -> Result<(), MirrorError> {
        // A keyframe may overtake the frames that it already contains.
        if frames.tick() <= self.mirror.tick() {
            return Ok(());
        }
        let outcome = if self.stale { Ok(()) } else { self.mirror.apply(frames) };
        self.stale |= outcome.is_err();
        if !self.stale {
            (self.unwritten, self.ticked) = (self.unwritten + 1, now);
        }
        for index in std::mem::take(&mut self.waiting) {
            sessions[index].iter_mut().for_each(|session| self.admit(session));
        }
        for event in frames.events() {
            if schema
                .events
                .get(usize::from(event.kind.0))
                .is_some_and(|spec| spec.audience == Audience::Owner)
                && let Some(session) =
                    self.owners.get(&event.subject).and_then(|&index| sessions[index].as_mut())
            {
                let (tick, payload) = (frames.tick(), event.payload.clone());
                let other = event.other.filter(|&other| self.mirror.perceives(event.subject, other));
                session.outbox.push(&ToClient::Event { tick, kind: event.kind, other, payload });
            }
        }
        outcome
    }

    /// Sends every client its part of the newest tick, if there is one that it has not been sent.
    pub(super) fn write(
        &mut self,
        now: Instant,
        sessions: &mut Sessions,
        transport: &mut impl Transport,
        metrics: &mut Metrics,
    ) {
        // A shard that is late leaves ticks out, and keeps budgets: small packets cost it more, since they share less.
        let ticks = std::mem::take(&mut self.unwritten);
        if ticks == 0 || self.stale {
            return;
        }
        metrics.merged_ticks += u64::from(ticks - 1);
        self.lateness += (f32::from(ticks > 1) - self.lateness) / 16.0;
        if ticks > 1 && self.lateness > LATE {
            self.shed_detail(now);
        }
        let is_shedding = self.sheds_until.is_some_and(|until| now < until);
        self.mirror.shed_detail(is_shedding);
        let tick = Duration::from_secs(1) / u32::from(self.scene.tick_hz.max(1));
        let mut datagram = Vec::with_capacity(2 * DATAGRAM_BYTES);
        for &index in &self.members {
            let Some(session) = &mut sessions[index] else { continue };
            let (Some(watcher), link) = (session.seat.and_then(|seat| seat.watcher), session.link) else {
                continue;
            };
            session.ticked = true;
            session.pong(now, Some((self.mirror.tick(), self.ticked)));
            let budget = &mut session.budget;
            budget.earn(tick, || transport.path(link));
            let streamed = session.outbox.offer(now, transport, link, budget.stream_share());
            budget.spend_stream(streamed);

            let ready = transport.is_ready(link);
            let mut due = false;
            if let Some(share) = budget.state_share().filter(|_| ready) {
                datagram.clear();
                datagram.extend(StateHeader { view: session.view, expected: session.expected }.bytes());
                let wrote = self.mirror.write(watcher, share, &mut datagram);
                let bytes = datagram.len() - STATE_HEADER_BYTES;
                metrics.state_packets += u64::from(wrote);
                metrics.state_bytes += bytes as u64;
                due = std::mem::take(&mut session.owes_confirmation) || wrote;
                if due {
                    budget.spend_state(bytes);
                }
            }
            metrics.congested_ticks += u64::from(budget.is_congested() || !ready);
            metrics.overloaded_ticks += u64::from(is_shedding);
            if due || streamed > 0 {
                transport.transmit(now, link, due.then_some(&datagram));
            }
        }
    }
}
