//! One match, from asking who is ready until its end. Orders to avatars are repeated, since any can be lost.

use std::collections::{BTreeMap, BTreeSet};

use throng_realm_core::{Address, CharacterId, Context, InstanceId, Roster, Rosters, Time, Whereabouts};
use throng_rules::Matched;

use super::activity::{Activity, Arena};
use super::matching::Seat;
use super::{BEAT, Entrant, Finder, Order, Status, inform, rating};
use crate::limits::MATCH_PATIENCE;
use crate::party::{Muster, Parties};

type Entrants = BTreeMap<CharacterId, Entrant>;

enum Step {
    /// With those who have accepted.
    Asking(BTreeSet<CharacterId>),
    /// With those who have arrived.
    Travelling(BTreeSet<CharacterId>),
    /// With those who still stand.
    Fighting(InstanceId, BTreeSet<CharacterId>),
    Leaving(InstanceId),
}

pub(super) struct Match {
    activity: Activity,
    seats: Vec<Seat>,
    step: Step,
    until: Time,
    next_orders: Time,
}

fn present(cx: &Context<Finder>, character: CharacterId) -> Option<Whereabouts> {
    cx.whereabouts(character).filter(|at| at.session.is_some())
}

fn order(cx: &mut Context<Finder>, at: &Whereabouts, matched: Matched) {
    cx.send(Address::map(at.instance), Order(at.character, matched));
}

impl Match {
    pub(super) fn propose(cx: &mut Context<Finder>, activity: Activity, seats: Vec<Seat>) -> Self {
        let step = Step::Asking(BTreeSet::new());
        let this = Self { activity, seats, step, until: cx.now + MATCH_PATIENCE, next_orders: cx.now };
        this.seats.iter().for_each(|seat| this.tell(cx, seat, "ready"));
        this
    }

    fn characters(&self) -> Vec<CharacterId> {
        self.seats.iter().map(|seat| seat.character).collect()
    }

    fn tell(&self, cx: &mut Context<Finder>, seat: &Seat, state: &str) {
        let (role, seconds) =
            (seat.roles.first().cloned().unwrap_or_default(), (self.until - cx.now).as_secs() as u32);
        let status = Status::of(&self.activity.name, state);
        let is_in_match = !matches!(state, "none" | "waiting");
        inform(cx, seat.character, &if is_in_match { Status { role, seconds, ..status } } else { status });
    }

    pub(super) fn is_under_way_for(&self, character: CharacterId) -> bool {
        matches!(self.step, Step::Travelling(_) | Step::Fighting(..))
            && self.characters().contains(&character)
    }

    /// Whether it was waiting for this one.
    pub(super) fn accept(&mut self, cx: &mut Context<Finder>, character: CharacterId) -> bool {
        let seat = self.seats.iter().find(|seat| seat.character == character);
        let (Step::Asking(accepted), Some(seat)) = (&mut self.step, seat) else { return false };
        accepted.insert(character);
        self.tell(cx, seat, "accepted");
        true
    }

    /// Returns whether it goes on.
    pub(super) fn advance(&mut self, cx: &mut Context<Finder>, id: u64, entrants: &mut Entrants) -> bool {
        let gives_orders = cx.now >= self.next_orders;
        if gives_orders {
            self.next_orders = cx.now + BEAT;
        }
        match self.step {
            Step::Asking(_) => self.ask(cx, entrants),
            Step::Travelling(_) => self.travel(cx, id, entrants, gives_orders),
            Step::Fighting(..) => self.fight(cx, id, entrants, gives_orders),
            Step::Leaving(instance) => {
                let left = self
                    .seats
                    .iter()
                    .filter_map(|it| cx.whereabouts(it.character).filter(|at| at.instance == instance));
                let left = Vec::from_iter(left);
                left.iter().filter(|_| gives_orders).for_each(|at| order(cx, at, Matched::Leave));
                !left.is_empty() && cx.now < self.until
            }
        }
    }

    fn ask(&mut self, cx: &mut Context<Finder>, entrants: &mut Entrants) -> bool {
        let Step::Asking(accepted) = &self.step else { return true };
        let is_out = |it: &&Seat| {
            entrants.get(&it.character).is_none_or(|it| !it.is_matched)
                || cx.now >= self.until && !accepted.contains(&it.character)
        };
        let out = BTreeSet::from_iter(self.seats.iter().filter(is_out).map(|seat| seat.ticket));
        if !out.is_empty() {
            for seat in &self.seats {
                entrants.entry(seat.character).and_modify(|it| it.is_matched = false);
                let is_out = out.contains(&seat.ticket);
                is_out.then(|| entrants.remove(&seat.character));
                self.tell(cx, seat, if is_out { "none" } else { "waiting" });
            }
            return false;
        }
        if accepted.len() == self.seats.len() {
            (self.step, self.until, self.next_orders) =
                (Step::Travelling(BTreeSet::new()), cx.now + MATCH_PATIENCE, cx.now);
            self.seats.iter().for_each(|seat| self.tell(cx, seat, "matched"));
            cx.raise(match self.activity.arena {
                Some(_) => Muster::Detach(self.characters(), true),
                None => {
                    Muster::Form(self.seats.iter().map(|it| entrants[&it.character].player.clone()).collect())
                }
            });
        }
        true
    }

    /// The group by which the balancer gives them one copy of the map. A dungeon's is its party, once that is stored.
    fn roster(&self, cx: &Context<Finder>, id: u64) -> Option<Roster> {
        if self.activity.arena.is_some() {
            return Some(Roster { group: id, members: self.characters() });
        }
        let parties = cx.module::<Parties>()?;
        let (group, members) =
            self.seats.iter().find_map(|it| parties.company(it.character).filter(|it| it.0 != 0))?;
        Some(Roster { group, members })
    }

    fn travel(
        &mut self,
        cx: &mut Context<Finder>,
        id: u64,
        entrants: &mut Entrants,
        gives_orders: bool,
    ) -> bool {
        let roster = self.roster(cx, id).filter(|_| gives_orders);
        let Step::Travelling(arrived) = &mut self.step else { return true };
        let all = self.seats.iter().filter_map(|seat| present(cx, seat.character));
        let (there, away): (Vec<_>, Vec<_>) = all.partition(|at| at.map == self.activity.map);
        arrived.extend(there.iter().map(|at| at.character));
        if let Some(roster) = roster {
            cx.send(Address::BALANCER, Rosters(vec![roster]));
            let due = away.iter().filter(|at| !arrived.contains(&at.character));
            due.for_each(|at| order(cx, at, Matched::Travel(self.activity.map.clone())));
        }
        if arrived.len() < self.seats.len() && cx.now < self.until {
            return true;
        }
        let (Some(Arena { length, .. }), Some(first)) = (&self.activity.arena, there.first()) else {
            self.release(cx, id, entrants);
            return false;
        };
        (self.until, self.next_orders) = (cx.now + *length + BEAT, cx.now);
        self.step = Step::Fighting(first.instance, there.iter().map(|at| at.character).collect());
        // Then the realm has kept them apart, and nobody has forfeited.
        if there.iter().any(|at| at.instance != first.instance) {
            there.iter().for_each(|at| order(cx, at, Matched::Leave));
            self.release(cx, id, entrants);
            return false;
        }
        true
    }

    fn fight(
        &mut self,
        cx: &mut Context<Finder>,
        id: u64,
        entrants: &mut Entrants,
        gives_orders: bool,
    ) -> bool {
        let (&mut Step::Fighting(instance, ref mut standing), Some(arena)) =
            (&mut self.step, &self.activity.arena)
        else {
            return true;
        };
        standing.retain(|&it| present(cx, it).is_some_and(|at| at.instance == instance));
        let stands = [0, 1]
            .map(|team| self.seats.iter().any(|it| it.team == team && standing.contains(&it.character)));
        if stands != [true; 2] || cx.now >= self.until {
            let winner = (stands[0] != stands[1]).then_some(usize::from(stands[1]));
            rating::settle(cx, id, arena, &self.seats, winner);
            self.release(cx, id, entrants);
            (self.step, self.until, self.next_orders) =
                (Step::Leaving(instance), cx.now + MATCH_PATIENCE, cx.now);
        } else if gives_orders {
            for seat in &self.seats {
                let Some(at) = cx.whereabouts(seat.character).filter(|at| at.instance == instance) else {
                    continue;
                };
                let fight = Matched::Fight { bout: id, arena: arena.name.clone(), team: seat.team as u8 };
                order(cx, &at, if standing.contains(&seat.character) { fight } else { Matched::Leave });
            }
        }
        true
    }

    fn release(&self, cx: &mut Context<Finder>, id: u64, entrants: &mut Entrants) {
        for seat in &self.seats {
            entrants.remove(&seat.character);
            self.tell(cx, seat, "none");
        }
        if self.activity.arena.is_some() {
            cx.send(Address::BALANCER, Rosters(vec![Roster { group: id, members: Vec::new() }]));
            cx.raise(Muster::Detach(self.characters(), false));
        }
    }
}
