//! The first step of a tick: mail, inputs, timers and nearby players wake entities.

use glam::Vec3Swizzles;
use throng_schema::{EntityId, Payload, Tick, encode, prefetch::prefetch};

use super::{
    Input, Node, Notice, Settled, Slot,
    dice::mix,
    io::Cargo,
    mail::{Letter, SETTLED},
    node::Scope,
    profile,
    sleep::ROUSE_TICKS,
    view::{Member, Roster},
};

/// What one thread has looked up of a share of the inputs and of the players.
#[derive(Default)]
struct Found {
    /// For each input, the avatar of a sound command.
    avatars: Vec<Option<Slot>>,
    roused: Vec<Slot>,
}

impl Node {
    pub(super) fn deliver(&mut self, inputs: &[Input]) {
        // Before travellers land: on another node, their mail would miss them.
        let mut mail = std::mem::take(&mut self.mail);
        for (_, letter) in mail.drain(..) {
            if let Some(missed) = self.hand_over(letter) {
                self.notify(Notice::relay(Cargo::Letter(missed)));
            }
        }
        self.mail = mail;
        for input in inputs {
            if let Input::Relay(relay) = input
                && let Cargo::Traveller(record) = &*relay.0
            {
                self.land(record);
            }
        }
        self.follow_reload();
        let (now, lanes) = (self.now(), self.workers.lanes(self.turns));
        if lanes > 1 {
            self.take_shared(inputs, lanes.min(2 * self.workers.threads()));
        } else {
            (0..).zip(inputs).for_each(|(seq, input)| self.take(seq, input));
            rouse(&self.scope, &self.watchers, self.scope.shift(now), |slot| self.awake.add(slot, true));
        }
        self.timers.take(now, |slot| self.awake.add(slot, false));
        self.inbox.sort(mix(now ^ mix(self.scope.seed)));
        self.rules.begin(self.inbox.filled());
    }

    /// Takes the inputs and rouses the watchers, with the searches shared out.
    fn take_shared(&mut self, inputs: &[Input], shares: usize) {
        fn share<T>(items: &[T], place: usize, shares: usize) -> &[T] {
            &items[place * items.len() / shares..(place + 1) * items.len() / shares]
        }
        let (began, mut all) =
            (profile::read(&self.stopwatch), Vec::from_iter((0..shares).map(|_| Found::default())));
        self.workers.run(all.iter_mut().enumerate(), |(place, found)| {
            found.avatars.extend(share(inputs, place, shares).iter().map(|input| self.commanded(input)));
            let players = share(self.scope.shift(self.now()), place, shares);
            rouse(&self.scope, &self.watchers, players, |slot| found.roused.push(slot));
        });
        self.profile.shared += profile::read(&self.stopwatch).saturating_sub(began);
        for ((seq, input), avatar) in (0..).zip(inputs).zip(all.iter().flat_map(|found| &found.avatars)) {
            match (input, *avatar) {
                (Input::Command { command, .. }, Some(slot)) => self.command(slot, command.0, seq),
                // Its avatar may have joined since.
                _ => self.take(seq, input),
            }
        }
        all.iter().flat_map(|found| &found.roused).for_each(|&slot| self.awake.add(slot, true));
    }

    #[inline]
    fn commanded(&self, input: &Input) -> Option<Slot> {
        let Input::Command { avatar, command, payload } = input else { return None };
        self.player(*avatar).filter(|_| self.scope.game.schema().check_command(*command, payload).is_ok())
    }

    #[inline]
    fn command(&mut self, slot: Slot, kind: u16, seq: u32) {
        self.awake.add(slot, true);
        self.inbox.add_command(slot, kind, seq);
    }

    #[inline]
    fn take(&mut self, seq: u32, input: &Input) {
        match input {
            Input::Command { command, .. } => {
                self.commanded(input).into_iter().for_each(|slot| self.command(slot, command.0, seq));
            }
            Input::Join(join) => self.join(join),
            Input::Density { cap } => self.scope.cap = *cap,
            Input::Overloaded => self.scope.is_overloaded = true,
            Input::Save { avatar } | Input::Leave { avatar } => {
                if let Some(slot) = self.owned(*avatar).and(self.player(*avatar)) {
                    self.awake.add(slot, true);
                    let actor = &mut self.actors[slot as usize];
                    actor.to_save = true;
                    actor.leaving |= matches!(input, Input::Leave { .. });
                }
            }
            &Input::Ledger { avatar, op, ref outcome } => {
                self.hand_over_own(avatar, seq, SETTLED, encode(&Settled { op, outcome: outcome.clone() }));
            }
            Input::Message(message) => {
                self.hand_over_own(message.to, seq, message.kind, message.payload.clone())
            }
            Input::Relay(relay) => {
                if let Cargo::Letter(letter) = &*relay.0 {
                    self.hand_over(letter.clone());
                }
            }
        }
    }

    /// Delivers what the host or the kernel says, as a letter from the receiver itself.
    pub(super) fn hand_over_own(&mut self, to: EntityId, seq: u32, kind: u16, payload: Payload) {
        self.hand_over(Letter { to, from: to, sent: self.now(), seq, kind, payload });
    }

    /// Gives the letter back if its receiver is not here.
    fn hand_over(&mut self, letter: Letter) -> Option<Letter> {
        let Some(slot) = self.owned(letter.to) else { return Some(letter) };
        self.awake.add(slot, true);
        self.inbox.add_letter(slot, letter);
        None
    }

    /// It may be another node's.
    #[inline]
    fn player(&self, id: EntityId) -> Option<Slot> {
        let view = &self.scope.view;
        view.slots.get(&id).copied().filter(|&slot| view.figures[slot as usize].player)
    }

    /// The last tick up to which nothing would happen here without inputs.
    pub(super) fn idle_until(&self) -> Tick {
        let rouses = |shift| {
            let mut any = false;
            rouse(&self.scope, &self.watchers, self.scope.shift(shift), |_| any = true);
            any
        };
        let is_idle = self.awake.is_empty()
            && self.mail.is_empty()
            && self.reloaded.is_none()
            && (self.watchers.count == 0 || !(0..ROUSE_TICKS).any(rouses));
        if is_idle { self.timers.next(self.now()) - 1 } else { self.now() }
    }
}

impl Scope {
    /// The players whose turn it is to rouse watchers.
    #[inline]
    fn shift(&self, tick: Tick) -> &[Member] {
        self.view.shifts.of((tick % ROUSE_TICKS) as usize)
    }
}

/// Visits the watchers that have one of these players in their radius.
#[inline]
fn rouse(scope: &Scope, watchers: &Roster, players: &[Member], mut visit: impl FnMut(Slot)) {
    let (map, players) = (&*scope.map, if watchers.count == 0 { &[] } else { players });
    let place = |player: &Member| scope.view.figures[player.slot as usize].pose.position.xz();
    let near =
        |place| map.cells_near(place, map.interaction_range()).map(|cell| watchers.of(map.cell_index(cell)));
    for (index, player) in players.iter().enumerate() {
        players
            .get(index + 2)
            .into_iter()
            .for_each(|later| prefetch(&scope.view.figures[later.slot as usize]));
        players.get(index + 1).into_iter().for_each(|next| near(place(next)).for_each(prefetch));
        let place = place(player);
        near(place).for_each(|cell| {
            let roused =
                cell.iter().filter(|it| it.place().distance_squared(place) <= it.radius() * it.radius());
            roused.for_each(|watcher| visit(watcher.slot));
        });
    }
}
