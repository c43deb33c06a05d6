//! What a realm's maps ask of the store, without the maps.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use fastrand::Rng;
use throng_realm::store::internal::{Claim, Claimed, Save, Written, hurry};
use throng_realm::store::{Fence, Leg, OperationId, Settled, Transfer, ask};
use throng_realm::{CharacterId, Context, InstanceId, Module, Routes, Time};

/// As `host.save_seconds` is by default.
pub(crate) const ROUND: Duration = Duration::from_secs(4);
/// The mean time between one player's ledger operations, and between its changes of map.
const LOOTS: Duration = Duration::from_secs(200);
const TRAVELS: Duration = Duration::from_secs(1000);
const TICK: Duration = Duration::from_millis(10);
const INSTANCE: InstanceId = InstanceId(1);

#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) written: usize,
    pub(crate) errors: usize,
    pub(crate) operations: Vec<Duration>,
    /// From the wish to leave, over the final save, to the answer to the next claim.
    pub(crate) travels: Vec<Duration>,
    /// The most by which a character's stored state was behind, which a crash would have lost.
    pub(crate) most_behind: Duration,
}

#[derive(Clone, Default)]
struct Player {
    epoch: i64,
    /// When the state was taken that the store has.
    stored: Time,
    is_saving: bool,
    leaving_since: Option<Time>,
}

pub(crate) struct Players {
    all: Vec<Player>,
    samples: Arc<Vec<Vec<u8>>>,
    span: Duration,
    began: Option<Time>,
    /// Saves, operations and travels so far.
    made: [usize; 3],
    revision: i64,
    random: Rng,
    outcome: Outcome,
    done: Option<Sender<Outcome>>,
}

impl Module for Players {
    fn routes(_: &mut Routes<Self>) {}

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let began = *self.began.get_or_insert_with(|| {
            self.all.iter_mut().for_each(|it| it.stored = cx.now);
            cx.now
        });
        if cx.now - began >= self.span {
            let done = self.done.take()?;
            (0..self.all.len()).for_each(|player| self.note_lag(cx.now, player));
            let _ = done.send(std::mem::take(&mut self.outcome));
            return None;
        }
        let due =
            [ROUND, LOOTS, TRAVELS].map(|it| (cx.now - began).div_duration_f64(it) * self.all.len() as f64);
        let due = due.map(|it| it as usize);
        let made = std::mem::replace(&mut self.made, due);
        for turn in made[0]..due[0] {
            let player = turn % self.all.len();
            if !self.all[player].is_saving && self.all[player].leaving_since.is_none() {
                self.save(cx, player);
            }
        }
        (made[1]..due[1]).for_each(|serial| self.loot(cx, serial));
        (made[2]..due[2]).for_each(|_| self.leave(cx));
        Some(cx.now + TICK)
    }
}

impl Players {
    pub(crate) fn new(
        count: usize,
        samples: Arc<Vec<Vec<u8>>>,
        span: Duration,
        done: Sender<Outcome>,
    ) -> Self {
        let (began, made, revision, outcome) = Default::default();
        let (all, random) = (vec![Player::default(); count], Rng::with_seed(1));
        Self { all, samples, span, began, made, revision, random, outcome, done: Some(done) }
    }

    fn fence(&self, player: usize) -> Fence {
        // Those who are saved one after another have their rows far apart, as in a real realm.
        let character = CharacterId((player * 7919 % self.all.len()) as i64 + 1);
        Fence { character, epoch: self.all[player].epoch }
    }

    fn note_lag(&mut self, now: Time, player: usize) {
        self.outcome.most_behind = self.outcome.most_behind.max(now - self.all[player].stored);
    }

    fn save(&mut self, cx: &mut Context<Self>, player: usize) {
        let (taken, release) = (cx.now, self.all[player].leaving_since.is_some());
        (self.all[player].is_saving, self.revision) = (true, self.revision + 1);
        let saved = self.random.choice(self.samples.iter()).cloned();
        let save =
            Save { fence: self.fence(player), revision: self.revision, saved, handled: Vec::new(), release };
        ask(cx, save, move |this, cx, written| {
            this.all[player].is_saving = false;
            this.outcome.errors += usize::from(matches!(written, Err(_) | Ok(Written::Fenced)));
            if written == Ok(Written::Done) {
                this.note_lag(cx.now, player);
                this.all[player].stored = taken;
                this.outcome.written += 1;
            }
            match this.all[player].leaving_since {
                Some(since) if release && written == Ok(Written::Done) => this.claim(cx, player, since),
                Some(_) => this.save(cx, player),
                None => {}
            }
        });
    }

    fn leave(&mut self, cx: &mut Context<Self>) {
        let player = self.random.usize(..self.all.len() / 2);
        if self.all[player].leaving_since.is_none() {
            self.all[player].leaving_since = Some(cx.now);
            match self.all[player].is_saving {
                true => hurry(cx, self.fence(player).character),
                false => self.save(cx, player),
            }
        }
    }

    fn claim(&mut self, cx: &mut Context<Self>, player: usize, since: Time) {
        let claim = Claim { character: self.fence(player).character, instance: INSTANCE };
        ask(cx, claim, move |this, cx, claimed| match claimed {
            Ok(Claimed::Granted { fence, .. }) => {
                (this.all[player].epoch, this.all[player].leaving_since) = (fence.epoch, None);
                this.outcome.travels.push(cx.now - since);
            }
            _ => {
                this.outcome.errors += 1;
                this.claim(cx, player, since);
            }
        });
    }

    /// Of those who never leave, so that none is fenced.
    fn loot(&mut self, cx: &mut Context<Self>, serial: usize) {
        let (player, began) = (self.random.usize(self.all.len() / 2..self.all.len()), cx.now);
        let id = OperationId { instance: INSTANCE, entity: player as u64, tick: serial as u64, seq: 0 };
        let legs = vec![Leg { fence: self.fence(player), asset: "gold".into(), amount: 8 }];
        ask(cx, Transfer { id, reason: "looted".into(), legs }, move |this, cx, settled| match settled {
            Ok(Settled::Committed(_)) => this.outcome.operations.push(cx.now - began),
            _ => this.outcome.errors += 1,
        });
    }
}
