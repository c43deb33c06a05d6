//! The second step of a tick: the awake are shared out to lanes, until all have had their whole turn.

use super::{
    Input, Node, Slot,
    access::Range,
    lane::{Context, Lane},
    profile,
    shape::Written,
};

impl Node {
    /// Returns how many lanes have something to commit.
    pub(super) fn act(&mut self, inputs: &[Input]) -> usize {
        self.awake.take(&mut self.queue);
        let used = self.workers.lanes(self.queue.len());
        if self.lanes.len() < used {
            self.lanes.resize_with(used, || Lane::new(self.rules.all.len()));
        }
        let slots = self.actors.len() as Slot;
        for (place, lane) in (1..).zip(&mut self.lanes[..used - 1]) {
            lane.end = self.queue.get(start_of(place, used, self.queue.len())).map_or(slots, |it| it.0);
        }
        self.lanes[used - 1].end = slots;
        while !self.queue.is_empty() {
            let lanes = self.workers.lanes(self.queue.len());
            self.run_lanes(lanes, inputs);
            self.queue.clear();
            if lanes > 1 || !self.lanes[0].parked.is_empty() {
                self.gather(lanes);
            }
        }
        used
    }

    fn run_lanes(&mut self, count: usize, inputs: &[Input]) {
        let context = Context {
            scope: &self.scope,
            shapes: &self.shapes,
            rules: &self.rules,
            inbox: &self.inbox,
            inputs,
            partition: self.partition.as_ref(),
            stopwatch: &self.stopwatch,
            batch: self.workers.batch(),
            // A region shares its process with others.
            is_cold: self.workers.are_many(self.queue.len()) || self.partition.is_some(),
        };
        let (queue, slots) = (&self.queue[..], self.actors.len() as Slot);
        let mut rest = Range::all(&mut self.world, &mut self.actors);
        if count == 1 {
            return self.lanes[0].run(&context, rest, queue);
        }
        let began = profile::read(&self.stopwatch);
        let tasks = self.lanes[..count].iter_mut().enumerate().map(|(place, lane)| {
            let [from, to] = [place, place + 1].map(|place| start_of(place, count, queue.len()));
            (lane, rest.split_off(queue.get(to).map_or(slots, |next| next.0)), &queue[from..to])
        });
        self.workers.run(tasks, |(lane, range, awake)| lane.run(&context, range, awake));
        self.profile.shared += profile::read(&self.stopwatch).saturating_sub(began);
    }

    /// Moves what has an order to the first lane, and makes the edits that the parked wait for.
    fn gather(&mut self, count: usize) {
        let [first, others @ ..] = &mut self.lanes[..count] else { return };
        for lane in others {
            first.published.frames.append(&mut lane.published.frames);
            first.published.notices.append(&mut lane.published.notices);
            first.outbox.append(&mut lane.outbox);
            first.unsettled.append(&mut lane.unsettled);
            first.parked.append(&mut lane.parked);
        }
        std::mem::swap(&mut self.queue, &mut first.parked);
        self.queue.sort_unstable_by_key(|parked| parked.0);
        for (slot, component, edit) in first.outbox.edits.drain(..) {
            let (actor, view) = (&mut self.actors[slot as usize], &mut self.scope.view);
            let Some(entity) = actor.entity else { continue };
            edit(&mut self.world.entity_mut(entity));
            actor.shape = self.shapes.of(entity, &self.world, &view.columns, &mut self.rules);
            if view.hold(slot, component) {
                actor.written.add(Written::of(component));
                actor.edited = true;
            }
        }
    }
}

/// Where a lane begins among so many turns. Later lanes are shorter, so that the threads end together.
fn start_of(lane: usize, lanes: usize, turns: usize) -> usize {
    let left = (lanes - lane) as u64;
    turns - (turns as u64 * left * left / (lanes * lanes) as u64) as usize
}
