//! What one thread does with a run of the awake: it takes them through their rules a batch at a time, and publishes
//! them. Nothing that another entity can see changes until all lanes are done.

use glam::Vec3Swizzles;
use smallvec::SmallVec;
use throng_schema::{EntityId, Pose, Tick};

use super::{
    Input, Partition, Slot,
    access::Range,
    awake::Cause,
    mail::Inbox,
    node::{Actor, Fate, Scope},
    profile::{self, Profile, Stopwatch},
    publish::Published,
    readahead::{self, Readahead},
    rule::{Job, RuleSet, Rules, Trigger},
    shape::{ShapeId, Shapes},
    sleep::{NEVER, Timers},
    turn::Outbox,
    view::Figure,
};
use crate::limits::BATCH_TURNS;

/// What all lanes read.
pub(super) struct Context<'a> {
    pub(super) scope: &'a Scope,
    pub(super) shapes: &'a Shapes,
    pub(super) rules: &'a Rules,
    pub(super) inbox: &'a Inbox,
    pub(super) inputs: &'a [Input],
    pub(super) partition: Option<&'a Partition>,
    pub(super) stopwatch: &'a Option<Stopwatch>,
    pub(super) batch: usize,
    /// Their memory is not cached, and is best asked for ahead.
    pub(super) is_cold: bool,
}

/// An entity that has stayed in its cell. It keeps its seat in every roster, so threads can put it there.
pub(super) struct Move {
    pub(super) slot: Slot,
    pub(super) pose: Pose,
    pub(super) watch: f32,
}

/// One of a batch.
#[derive(Clone, Copy)]
struct Member {
    slot: Slot,
    shape: ShapeId,
    /// The first rule that it has yet to go through, or [`PARKED`].
    next: u32,
    is_resumed: bool,
}

/// It has added or removed a component. Only one thread can do that to a world, so the rest of its turn waits.
const PARKED: u32 = u32::MAX;

/// What a lane leaves for the commit. Its buffers are kept from tick to tick.
#[derive(Default)]
pub(super) struct Lane {
    pub(super) outbox: Outbox,
    pub(super) published: Published,
    pub(super) parked: Vec<(Slot, Cause)>,
    /// Those whose place in the next view only the commit can work out.
    pub(super) unsettled: Vec<Slot>,
    /// The others: those that moved or watch anew, and the slot before which they all are.
    pub(super) moves: Vec<Move>,
    pub(super) end: Slot,
    /// Those of them that began or ceased to watch for players.
    pub(super) watchers: Vec<Slot>,
    /// Those of them that moved in sight of other nodes, with the set of those.
    pub(super) border: Vec<(Figure, u64)>,
    /// Their turns, by the index of a cell.
    pub(super) loads: Vec<(usize, u32)>,
    pub(super) timers: Vec<(Slot, Tick)>,
    pub(super) cancelled: Vec<(Slot, Tick)>,
    pub(super) awake: usize,
    pub(super) profile: Profile,
    members: Vec<Member>,
    due: RuleSet,
    readahead: Readahead,
}

impl Lane {
    pub(super) fn new(rules: usize) -> Self {
        Self { due: RuleSet::none_of(rules), ..Self::default() }
    }

    /// `awake` is sorted, and in the range.
    pub(super) fn run(&mut self, context: &Context<'_>, mut range: Range<'_>, awake: &[(Slot, Cause)]) {
        // The first rounds only read ahead.
        let lead = if context.is_cold { readahead::DEPTH } else { 0 };
        let batch = |round: usize| {
            let rest =
                round.checked_sub(lead).and_then(|it| awake.get(it * context.batch..)).unwrap_or_default();
            &rest[..rest.len().min(context.batch)]
        };
        for round in (0..).take_while(|&round| round < lead || !batch(round).is_empty()) {
            if context.is_cold {
                let next = std::array::from_fn(|ahead| batch(round + 1 + ahead));
                self.readahead.plan(context.scope, context.shapes, &mut range, next);
            }
            self.begin(context, &mut range, batch(round));
            self.act(context, &mut range);
            self.end(context, &mut range);
        }
        self.readahead.forget();
    }

    #[inline]
    fn begin(&mut self, context: &Context<'_>, range: &mut Range<'_>, batch: &[(Slot, Cause)]) {
        let (now, mut noted) = (context.scope.tick, None);
        self.members.clear();
        self.due.clear();
        for &(slot, cause) in batch {
            let actor = range.actor(slot);
            let next = match cause {
                Cause::Resumes(rule) => rule,
                Cause::Timer if actor.wake_at != now => continue,
                // A command for another node's player.
                Cause::Woken if actor.entity.is_none() => continue,
                _ => {
                    if Timers::is_far(actor.wake_at, now) {
                        self.cancelled.push((slot, actor.wake_at));
                    }
                    (actor.watched, actor.wake_at, actor.watch, actor.hash) =
                        (actor.watch > 0.0, NEVER, 0.0, None);
                    self.awake += 1;
                    0
                }
            };
            self.members.push(Member { slot, shape: actor.shape, next, is_resumed: next > 0 });
            if noted.replace(actor.shape) != Some(actor.shape) {
                self.due.add_common(&context.shapes[actor.shape].rules, &context.rules.due);
            }
        }
    }

    fn act(&mut self, context: &Context<'_>, range: &mut Range<'_>) {
        let mut jobs = SmallVec::<[Job<'_>; BATCH_TURNS]>::new();
        let mut began = profile::read(context.stopwatch);
        for index in self.due.iter() {
            let (trigger, rule) = &context.rules.all[index];
            jobs.clear();
            list_jobs(context, &self.members, (index, *trigger), &mut jobs);
            if jobs.is_empty() {
                continue;
            }
            let edits = self.outbox.edits.len();
            let turns = rule.run(context.scope, range, &jobs, &mut self.outbox, &mut self.readahead);
            for &(slot, ..) in &self.outbox.edits[edits..] {
                let place = self.members.partition_point(|member| member.slot < slot);
                if std::mem::replace(&mut self.members[place].next, PARKED) != PARKED {
                    self.parked.push((slot, Cause::Resumes(index as u32 + 1)));
                }
            }
            if let Some(read) = context.stopwatch {
                let now = read();
                self.profile.count(index, turns, now.saturating_sub(std::mem::replace(&mut began, now)));
            }
        }
    }

    #[inline]
    fn end(&mut self, context: &Context<'_>, range: &mut Range<'_>) {
        for place in 0..self.members.len() {
            let Member { slot, next, is_resumed, .. } = self.members[place];
            let Some((actor, entity)) = range.get(slot).filter(|_| next != PARKED) else { continue };
            self.readahead.ask_for_some();
            self.published.add(context.scope, context.shapes, slot, actor, entity);
            // The moves of one that was parked would be outside its first lane's slots.
            if is_resumed || !self.settle(context, slot, actor) {
                self.unsettled.push(slot);
            }
        }
    }

    /// Does what [`Node::settle`](super::Node::settle) would for one that stays in its cell, or returns `false`.
    #[inline]
    fn settle(&mut self, context: &Context<'_>, slot: Slot, actor: &mut Actor) -> bool {
        let (map, figure) = (&context.scope.map, &context.scope.view.figures[slot as usize]);
        let stays = figure.listed
            && actor.cell == figure.cell
            && map.cell_at(actor.pose.position.xz()) == figure.cell;
        if !stays || actor.travelling || !matches!(actor.fate, Fate::Alive) {
            return false;
        }
        let moved = actor.pose != figure.pose;
        if let Some(partition) = context.partition {
            let (onlookers, cell) = (partition.onlookers(map, figure.cell), map.cell_index(figure.cell));
            if onlookers != 0 && (actor.looks_changed || !partition.has_told(slot)) {
                return false;
            }
            if onlookers != 0 && moved {
                self.border.push((Figure { pose: actor.pose, ..*figure }, onlookers));
            }
            match self.loads.last_mut() {
                Some((last, turns)) if *last == cell => *turns += 1,
                _ => self.loads.push((cell, 1)),
            }
        }
        actor.end_turn();
        if moved || actor.watch > 0.0 {
            let pose = if moved { actor.pose } else { figure.pose };
            self.moves.push(Move { slot, pose, watch: actor.watch });
        }
        if actor.watched != (actor.watch > 0.0) {
            self.watchers.push(slot);
        }
        if actor.wake_at != NEVER {
            self.timers.push((slot, actor.wake_at));
        }
        true
    }
}

#[inline]
fn list_jobs<'a>(
    context: &Context<'a>,
    members: &[Member],
    (rule, trigger): (usize, Trigger),
    jobs: &mut SmallVec<[Job<'a>; BATCH_TURNS]>,
) {
    let nobody = EntityId::from_bits(0);
    let takes =
        |member: &Member| member.next <= rule as u32 && context.shapes[member.shape].rules.contains(rule);
    match trigger {
        Trigger::Awake => {
            members.iter().filter(|it| takes(it)).for_each(|it| jobs.push((it.slot, (nobody, &[]))))
        }
        Trigger::Message(kind) => each_for(members, context.inbox.letters(kind), |member, letter| {
            if takes(member) {
                jobs.push((member.slot, (letter.from, &letter.payload)));
            }
        }),
        Trigger::Command(kind) => each_for(members, context.inbox.commands(kind), |member, &input| {
            if let Input::Command { payload, .. } = &context.inputs[input as usize]
                && takes(member)
            {
                jobs.push((member.slot, (nobody, payload)));
            }
        }),
    }
}

/// Visits the items that are for members. Both are sorted by slot.
#[inline]
fn each_for<'a, T>(mut members: &[Member], items: &'a [(Slot, T)], mut visit: impl FnMut(&Member, &'a T)) {
    let Some(first) = members.first() else { return };
    for (slot, item) in &items[items.partition_point(|item| item.0 < first.slot)..] {
        while members.first().is_some_and(|member| member.slot < *slot) {
            members = &members[1..];
        }
        match members.first() {
            Some(member) if member.slot == *slot => visit(member, item),
            Some(_) => {}
            None => return,
        }
    }
}
