//! The bus between simulated processes, and what the weather does to it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use throng_runtime::bus::{Envelope, Subject};
use throng_runtime::threads::lock;
use throng_runtime::{Address, Message, Time};
use throng_store::Transfer;
use throng_store::internal::Save;

use super::auditor::Auditor;
use super::{Detail, Journal, Sabotage};
use crate::stepper::Wire;

/// Arrivals are rounded up to this, so that many share a round of the stepper.
const GRAIN: Duration = Duration::from_millis(10);
/// The longest by which a copy trails its original.
const ECHO: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub struct BusWeather {
    pub latency: Duration,
    /// The most that is added to it. One process's messages to one service keep their order, as in NATS.
    pub jitter: Duration,
    pub loss: f32,
    pub duplication: f32,
    /// Whether a caller is told when nobody can hear it. It is not when a machine loses power.
    pub bounces: bool,
    /// The first of each pair cannot reach the second.
    pub cuts: BTreeSet<(usize, usize)>,
}

pub(super) struct Network {
    pub(super) weather: BusWeather,
    pub(super) auditor: Auditor,
    pub(super) names: Vec<Arc<str>>,
    pub(super) began: Time,
    pub(super) clock: Arc<Mutex<Time>>,
    pub(super) messages: u64,
    pub(super) lost: u64,
    pub(super) duplicated: u64,
    journal: Journal,
    random: Rng,
    last_arrivals: BTreeMap<(usize, Address), Time>,
    /// Every write so far, if a second attempt is to be swallowed.
    writes: Option<BTreeSet<(Address, Vec<u8>)>>,
    buffer: Vec<u8>,
}

impl Network {
    pub(super) fn new(auditor: Auditor, journal: Journal, random: Rng, sabotage: Option<Sabotage>) -> Self {
        let (weather, names, began, clock, last_arrivals, buffer) = Default::default();
        let (messages, lost, duplicated) = (0, 0, 0);
        let writes = (sabotage == Some(Sabotage::Resending)).then(BTreeSet::new);
        Self {
            weather,
            auditor,
            names,
            began,
            clock,
            messages,
            lost,
            duplicated,
            journal,
            random,
            last_arrivals,
            writes,
            buffer,
        }
    }

    fn delayed(&mut self, now: Time, jitter: Duration) -> Time {
        let exact = now + self.weather.latency + jitter.mul_f32(self.random.f32());
        Time(Duration::from_nanos(exact.0.as_nanos().next_multiple_of(GRAIN.as_nanos()) as u64))
    }

    fn show(&self, fate: &str, Envelope { from, to, subject, .. }: &Envelope) {
        if self.journal.detail == Detail::Messages && from != to {
            // The last digits are enough to match an answer with its call.
            let what = match subject {
                Subject::Tell(name) => name.to_string(),
                Subject::Call(name, call) => format!("{name} #{}", call % 10_000),
                Subject::Answer(call) => format!("answer #{}", call % 10_000),
            };
            self.journal.log(&format!("{fate} {from} > {to}: {what}"));
        }
    }
}

impl Wire for Network {
    fn turn(&mut self, now: Time, process: usize) {
        *lock(&self.clock) = now;
        self.journal.turn(now - self.began, &self.names[process]);
    }

    fn passes(&mut self, envelope: &Envelope) -> bool {
        self.messages += 1;
        self.show("sends", envelope);
        let mut bytes = std::mem::take(&mut self.buffer);
        bytes.clear();
        let head =
            postcard::to_extend(&(envelope.from, envelope.to, &envelope.subject), bytes).unwrap_or_default();
        let length = head.len();
        // What cannot be encoded may still pass within a process.
        let Some(bytes) = envelope.body.encode(head) else { return true };
        self.journal.absorb(&bytes);
        self.auditor.overhear(envelope, &bytes[length..]);
        let is_write = matches!(&envelope.subject, Subject::Call(name, _) if [Save::NAME, Transfer::NAME].contains(&&**name));
        let writes = self.writes.as_mut().filter(|_| is_write);
        let passes = writes.is_none_or(|writes| writes.insert((envelope.from, bytes[length..].to_vec())));
        self.buffer = bytes;
        passes
    }

    fn reaches(&self, from: usize, to: usize) -> bool {
        !self.weather.cuts.contains(&(from, to))
    }

    fn carry(&mut self, now: Time, from: usize, envelope: &Envelope) -> [Option<Time>; 2] {
        if self.random.f32() < self.weather.loss {
            self.lost += 1;
            self.show("loses", envelope);
            return [None; 2];
        }
        let arrives = self.delayed(now, self.weather.jitter);
        let last = self.last_arrivals.entry((from, envelope.to)).or_default();
        *last = arrives.max(*last);
        let arrives = *last;
        let copy = (self.random.f32() < self.weather.duplication).then(|| {
            self.duplicated += 1;
            self.show("doubles", envelope);
            self.delayed(arrives, ECHO)
        });
        [Some(arrives), copy]
    }

    fn bounce(&mut self, now: Time) -> Option<Time> {
        self.weather.bounces.then(|| self.delayed(now + GRAIN, self.weather.jitter))
    }
}
