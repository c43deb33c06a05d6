//! The second half of a tick: what each entity did becomes the next view and the frames, or is undone.

use glam::Vec3Swizzles;
use throng_schema::{Change, Frames, Payload, limits::ENTITY_BYTES};

use super::{
    Fault, Node, Notice, Slot,
    component::Sink,
    io::Cargo,
    mail::{CHILD_GONE, Letter},
    node::{Actor, Fate},
    rule::guard,
    shape::Written,
    sleep::NEVER,
    turn::Out,
    view::{Member, View},
};

impl Node {
    pub(super) fn commit(&mut self) {
        let awake = std::mem::take(&mut self.stage.awake);
        // Those who sent something keep their slots until it is known whether that counts.
        let mut senders = Vec::new();
        for &(slot, _) in &awake {
            self.publish(slot);
            if self.stage.actors[slot as usize].outputs > 0 { senders.push(slot) } else { self.settle(slot) }
        }
        self.stage.awake = awake;
        self.release();

        let (actors, figures) = (&self.stage.actors, &self.stage.scope.view.figures);
        let births =
            self.stage.outbox.births.drain(..).filter(|(slot, _)| !actors[*slot as usize].has_faulted());
        let mut births: Vec<_> = births
            .map(|(slot, blueprint)| (figures[slot as usize].id, actors[slot as usize].cell, blueprint))
            .collect();
        senders.into_iter().for_each(|slot| self.settle(slot));
        // A cell numbers its newborn in the order of their parents' ids.
        births.sort_by_key(|birth| birth.0);
        births.into_iter().for_each(|(_, birthplace, blueprint)| _ = self.bear(birthplace, blueprint));
    }

    /// Freezes an entity's components and writes its entry in the frames. Plugins' code runs here for
    /// the last time in the tick, so afterwards its fate is certain.
    #[inline]
    pub(super) fn publish(&mut self, slot: Slot) {
        if self.stage.actors[slot as usize].has_faulted() {
            return;
        }
        let published = guard(|| {
            let whole = self.freeze(slot)?;
            if self.stage.actors[slot as usize].travelling {
                // A component's `Serialize` is a plugin's code too: if it is to panic, let it be here.
                self.record(slot);
            }
            self.save_if_due(slot)?;
            Ok(whole)
        });
        let (actor, figure) =
            (&mut self.stage.actors[slot as usize], &self.stage.scope.view.figures[slot as usize]);
        let whole = match published {
            Ok(whole) => whole,
            Err(cause) => return actor.fate = Fate::fault("publish", cause),
        };
        if figure.hidden || !matches!(actor.fate, Fate::Alive) {
            return;
        }
        if figure.listed && (actor.travelling || actor.cell != figure.cell) {
            self.frames.push_entry(figure.id, actor.cell, Change::Left, figure.pose);
        }
        if !actor.travelling && (whole || actor.pose != figure.pose || self.sink.fields().len() > 0) {
            let change = if whole { Change::Arrived } else { Change::Changed };
            self.frames.push_entry(figure.id, figure.cell, change, actor.pose);
            self.sink.fields().for_each(|(field, value)| self.frames.push_field(field, value));
            actor.known = true;
        }
    }

    /// Leaves in the sink the fields that changed; or all of them, and returns `true`, if it arrives in a cell.
    #[inline]
    pub(super) fn freeze(&mut self, slot: Slot) -> Result<bool, Fault> {
        let (actor, view) = (&mut self.stage.actors[slot as usize], &mut self.stage.scope.view);
        let Some(entity) = actor.entity else { return Ok(false) };
        self.sink.clear();
        let written = std::mem::take(&mut actor.written);
        if written != Written::default() {
            for &index in view.held[slot as usize].iter().filter(|&&index| written.has(index)) {
                view.columns[usize::from(index)].freeze(&self.world, entity, slot, &mut self.sink);
            }
        }
        if let Some((field, error)) = self.sink.invalid {
            let name = &self.stage.scope.game.schema().fields[usize::from(field.0)].name;
            return Err(format!("the field `{name}`: {error}").into());
        }
        let figure = &view.figures[slot as usize];
        let whole = !figure.listed || figure.cell != actor.cell;
        if whole || self.sink.resized {
            let all = all_fields(view, slot);
            if all.size > ENTITY_BYTES {
                return Err(
                    format!("its fields can take {} bytes; the limit is {ENTITY_BYTES}", all.size).into()
                );
            }
            if whole {
                self.sink = all;
            }
        }
        Ok(whole)
    }

    /// Lets go what entities sent, but for those that faulted.
    fn release(&mut self) {
        let mut sent = std::mem::take(&mut self.stage.outbox.sent);
        let mut events = Vec::new();
        for (slot, out) in sent.drain(..) {
            match out {
                _ if self.stage.actors[slot as usize].has_faulted() => {}
                Out::Letter(Some(cell), letter) => self.post(cell, letter),
                Out::Letter(None, letter) => self.notices.push(Notice::relay(Cargo::Letter(letter))),
                Out::Event(event) => events.push(event),
                Out::Notice(notice) => self.notices.push(notice),
            }
        }
        self.stage.outbox.sent = sent;
        events.sort_by_key(|event| event.subject);
        events.into_iter().for_each(|event| self.frames.push_event(event));
    }

    /// Puts a published entity in the next view and to sleep, or takes it away.
    #[inline]
    pub(super) fn settle(&mut self, slot: Slot) {
        let (actor, scope) = (&mut self.stage.actors[slot as usize], &mut self.stage.scope);
        if actor.disowned && !actor.has_faulted() {
            actor.parent = None;
        }
        if actor.travelling || !matches!(actor.fate, Fate::Alive) {
            return self.depart(slot);
        }
        let before = scope.view.figures[slot as usize];
        let owned_by = std::mem::replace(&mut actor.cell, before.cell);
        (actor.awake, actor.draws, actor.outputs, actor.disowned) = (false, 0, 0, false);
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
        let (actor, scope) = (&self.stage.actors[slot as usize], &self.stage.scope);
        if actor.wake_at != NEVER {
            self.timers.set(slot, actor.wake_at, scope.tick);
        }
        if actor.watch > 0.0 {
            let member = Member { slot, place: actor.pose.position.xz(), radius: actor.watch };
            self.watchers.put(member, scope.map.cell_index(scope.view.figures[slot as usize].cell));
        } else {
            self.watchers.remove(slot);
        }
    }

    /// The entity is gone, has faulted, or is teleporting.
    fn depart(&mut self, slot: Slot) {
        let figure = self.stage.scope.view.figures[slot as usize];
        if let Fate::Alive = self.stage.actors[slot as usize].fate {
            let record = self.record(slot);
            self.notices.push(Notice::relay(Cargo::Traveller(record)));
        }
        let actor = self.despawn(slot);
        self.stage.scope.view.remove(slot);
        self.withdraw(figure);
        match actor.fate {
            Fate::Alive => return,
            Fate::Gone => {}
            Fate::Faulted(fault) => {
                self.notices.push(Notice::Fault { entity: figure.id, rule: fault.0, cause: fault.1 })
            }
        }
        if actor.known {
            self.frames.push_entry(figure.id, actor.cell, Change::Removed, figure.pose);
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
            self.notices.push(Notice::relay(Cargo::Letter(letter)));
        }
    }

    /// This node stops owning the entity. Its figure stays.
    pub(super) fn despawn(&mut self, slot: Slot) -> Actor {
        let actor = std::mem::take(&mut self.stage.actors[slot as usize]);
        if let Some(entity) = actor.entity {
            self.world.despawn(entity);
        }
        self.watchers.remove(slot);
        actor
    }

    pub(crate) fn keyframe(&self) -> Frames {
        let (view, mut frames) = (&self.stage.scope.view, Frames::new(self.now()));
        for slot in self.own_slots().filter(|&slot| !view.figures[slot as usize].hidden) {
            let actor = &self.stage.actors[slot as usize];
            frames.push_entry(view.figures[slot as usize].id, actor.cell, Change::Arrived, actor.pose);
            all_fields(view, slot).fields().for_each(|(field, value)| frames.push_field(field, value));
        }
        frames
    }
}

impl Actor {
    #[inline]
    fn has_faulted(&self) -> bool {
        matches!(self.fate, Fate::Faulted(_))
    }
}

pub(super) fn all_fields(view: &View, slot: Slot) -> Sink {
    let mut all = Sink::default();
    view.columns_of(slot).for_each(|(_, column)| column.frozen_fields(slot, &mut all));
    all
}
