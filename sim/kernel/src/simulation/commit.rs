//! The last step of a tick: what each entity did becomes the next view, or is undone.

use glam::Vec3Swizzles;
use throng_schema::{Change, Frames, Payload, prefetch::prefetch};

use super::{
    Node, Notice, Slot,
    component::Sink,
    io::Cargo,
    lane::Move,
    mail::{CHILD_GONE, Letter},
    node::{Actor, Fate},
    profile,
    sleep::NEVER,
    turn::Out,
    view::{Member, View},
};

/// How many moves ahead memory is asked for.
const AHEAD: usize = 16;

impl Node {
    pub(super) fn commit(&mut self, lanes: usize) {
        if lanes > 1 || !self.lanes[0].moves.is_empty() {
            self.show_moves(lanes);
        }
        self.turns = 0;
        // Before any is set anew for the same tick.
        self.lanes[..lanes]
            .iter_mut()
            .for_each(|lane| lane.cancelled.drain(..).for_each(|it| self.timers.cancel(it)));
        (0..lanes).for_each(|lane| self.follow_lane(lane));
        let first = &self.lanes[0];
        if first.unsettled.is_empty() && first.outbox.births.is_empty() {
            return self.release(false);
        }
        let mut unsettled = std::mem::take(&mut self.lanes[0].unsettled);
        let has_faults = unsettled.iter().any(|&slot| self.actors[slot as usize].has_faulted());
        self.release(has_faults);

        let (actors, figures) = (&self.actors, &self.scope.view.figures);
        let births =
            self.lanes[0].outbox.births.drain(..).filter(|(slot, _)| !actors[*slot as usize].has_faulted());
        let mut births: Vec<_> = births
            .map(|(slot, blueprint)| (figures[slot as usize].id, actors[slot as usize].cell, blueprint))
            .collect();
        unsettled.drain(..).for_each(|slot| self.settle(slot));
        self.lanes[0].unsettled = unsettled;
        // A cell numbers its newborn in the order of their parents' ids.
        births.sort_by_key(|birth| birth.0);
        births.into_iter().for_each(|(_, birthplace, blueprint)| _ = self.bear(birthplace, blueprint));
    }

    /// Gives those that have stayed in their cells their new places in the view.
    fn show_moves(&mut self, lanes: usize) {
        let (View { figures, visible, players, .. }, watchers) = (&mut self.scope.view, &self.watchers);
        let (mut rest, mut first, (visible, players)) = (&mut figures[..], 0, (&*visible, &*players));
        let began = (lanes > 1).then(|| profile::read(&self.stopwatch));
        let tasks = self.lanes[..lanes].iter_mut().map(|lane| {
            let first = std::mem::replace(&mut first, lane.end);
            (&mut lane.moves, first, rest.split_off_mut(..(lane.end - first) as usize).unwrap_or_default())
        });
        self.workers.run(tasks, |(moves, first, figures)| {
            for (index, &Move { slot, pose, watch }) in moves.iter().enumerate() {
                if let Some(later) = moves.get(index + AHEAD) {
                    prefetch(&figures[(later.slot - first) as usize]);
                    visible.prefetch(later.slot);
                }
                let (figure, place) = (&mut figures[(slot - first) as usize], pose.position.xz());
                figure.pose = pose;
                visible.shift(slot, place, 0.0);
                if figure.player {
                    players.shift(slot, place, 0.0);
                }
                if watch > 0.0 {
                    watchers.shift(slot, place, watch);
                }
            }
            moves.clear();
        });
        if let Some(began) = began {
            self.profile.shared += profile::read(&self.stopwatch).saturating_sub(began);
        }
    }

    /// Does the rest for those that a lane has settled.
    #[inline]
    fn follow_lane(&mut self, place: usize) {
        let (lane, now) = (&mut self.lanes[place], self.scope.tick);
        self.turns += std::mem::take(&mut lane.awake);
        lane.published.freeze(&mut self.scope.view.columns);
        if let Some(partition) = &mut self.partition {
            lane.border.drain(..).for_each(|(figure, nodes)| partition.tell_move(&figure, nodes));
            for (cell, turns) in lane.loads.drain(..) {
                partition.turns[cell] = partition.turns[cell].saturating_add(turns);
            }
        }
        for (slot, at) in lane.timers.drain(..) {
            if at == now + 1 { self.awake.add(slot, false) } else { self.timers.set(slot, at, now) }
        }
        while let Some(slot) = self.lanes[place].watchers.pop() {
            self.follow_watch(slot);
        }
    }

    /// Lets go what entities sent, but for those that faulted.
    fn release(&mut self, has_faults: bool) {
        let mut sent = std::mem::take(&mut self.lanes[0].outbox.sent);
        for (slot, out) in sent.drain(..) {
            match out {
                _ if has_faults && self.actors[slot as usize].has_faulted() => {}
                Out::Letter(Some(cell), letter) => self.post(cell, letter),
                Out::Letter(None, letter) => self.notify(Notice::relay(Cargo::Letter(letter))),
                Out::Event(event) => self.published().frames.push_event(event),
                Out::Notice(notice) => self.notify(notice),
            }
        }
        self.lanes[0].outbox.sent = sent;
        self.published().frames.sort_events();
    }

    /// Puts a published entity in the next view and to sleep, or takes it away.
    pub(super) fn settle(&mut self, slot: Slot) {
        let (actor, scope) = (&mut self.actors[slot as usize], &mut self.scope);
        actor.end_turn();
        if actor.travelling || !matches!(actor.fate, Fate::Alive) {
            return self.depart(slot);
        }
        let before = scope.view.figures[slot as usize];
        let owned_by = std::mem::replace(&mut actor.cell, before.cell);
        if !before.listed || before.pose != actor.pose {
            scope.view.show(slot, actor.pose, &scope.map);
        }
        if scope.view.figures[slot as usize].cell != actor.cell {
            // It changes hands in the next tick, whatever else it wants.
            actor.wake_at = scope.tick + 1;
        }
        if self.partition.is_none() || self.share(slot, &before, owned_by) {
            self.put_to_sleep(slot);
        }
    }

    #[inline]
    pub(super) fn put_to_sleep(&mut self, slot: Slot) {
        match (self.actors[slot as usize].wake_at, self.now()) {
            (NEVER, _) => {}
            (at, now) if at == now + 1 => self.awake.add(slot, false),
            (at, now) => self.timers.set(slot, at, now),
        }
        self.follow_watch(slot);
    }

    #[inline]
    fn follow_watch(&mut self, slot: Slot) {
        let (actor, scope) = (&self.actors[slot as usize], &self.scope);
        if actor.watch > 0.0 {
            let member = Member::new(slot, actor.pose.position.xz(), actor.watch);
            self.watchers.put(member, scope.map.cell_index(scope.view.figures[slot as usize].cell));
        } else {
            self.watchers.remove(slot);
        }
    }

    /// The entity is gone, has faulted, or is teleporting.
    fn depart(&mut self, slot: Slot) {
        let figure = self.scope.view.figures[slot as usize];
        if let Fate::Alive = self.actors[slot as usize].fate {
            let record = self.record(slot);
            self.notify(Notice::relay(Cargo::Traveller(record)));
        }
        let actor = self.despawn(slot);
        self.scope.view.remove(slot);
        self.withdraw(figure);
        match actor.fate {
            Fate::Alive => return,
            Fate::Gone => {}
            Fate::Faulted(fault) => {
                self.notify(Notice::Fault { entity: figure.id, rule: fault.0, cause: fault.1 })
            }
        }
        if actor.known {
            self.published().frames.push_entry(figure.id, actor.cell, Change::Removed, figure.pose);
        }
        if let Some(to) = actor.parent {
            // Through the host: the view that would say where the parent is has begun to change.
            let letter = Letter {
                to,
                from: figure.id,
                sent: self.now(),
                seq: 0,
                kind: CHILD_GONE,
                payload: Payload::new(),
            };
            self.notify(Notice::relay(Cargo::Letter(letter)));
        }
    }

    /// This node stops owning the entity. Its figure stays.
    pub(super) fn despawn(&mut self, slot: Slot) -> Actor {
        let actor = std::mem::take(&mut self.actors[slot as usize]);
        if let Some(entity) = actor.entity {
            self.world.despawn(entity);
        }
        self.watchers.remove(slot);
        actor
    }

    pub(crate) fn keyframe(&self) -> Frames {
        let (view, mut frames) = (&self.scope.view, Frames::new(self.now()));
        for slot in self.own_slots().filter(|&slot| !view.figures[slot as usize].hidden) {
            let actor = &self.actors[slot as usize];
            frames.push_entry(view.figures[slot as usize].id, actor.cell, Change::Arrived, actor.pose);
            all_fields(view, slot).fields().for_each(|(field, value)| frames.push_field(field, value));
        }
        frames
    }
}

pub(super) fn all_fields(view: &View, slot: Slot) -> Sink {
    let mut all = Sink::default();
    view.columns_of(slot).for_each(|(_, column)| column.frozen_fields(slot, &mut all));
    all
}
