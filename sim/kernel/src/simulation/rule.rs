//! Rules as Bevy systems, with each entity's fault kept to itself.

use std::{
    cmp::Reverse,
    fmt::Display,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use bevy_ecs::{
    query::{QueryData, QueryItem},
    system::{InMut, IntoSystem, Query, System},
    world::World,
};
use throng_schema::EntityId;

use super::{
    Slot, Turn,
    component::Column,
    node::{Fate, TickState},
    shape::{Matcher, Written},
};

/// Why a rule could not go on. Its entity is removed, and nothing else is affected.
#[derive(Clone, Debug)]
pub struct Fault(Box<str>);

impl<E: Display> From<E> for Fault {
    fn from(cause: E) -> Self {
        Self(cause.to_string().into())
    }
}

/// What a rule returns.
pub type Outcome = Result<(), Fault>;

/// Runs code of a plugin, and turns a panic into its message.
#[inline]
pub(super) fn guard<T>(code: impl FnOnce() -> Result<T, Fault>) -> Result<T, String> {
    match catch_unwind(AssertUnwindSafe(code)) {
        Ok(result) => result.map_err(|fault| fault.0.into()),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            Err(text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic").to_owned())
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trigger {
    Awake,
    Message(u16),
    Command(u16),
}

type RuleSystem = Box<dyn System<In = InMut<'static, TickState>, Out = ()>>;
/// It is given the rule's place among those of the awake.
type Make = dyn Fn(&mut World, &[Box<dyn Column>], usize) -> RuleSystem + Send + Sync;

/// A registered rule, from which each node makes a system of its own.
pub(crate) struct RuleKind {
    pub(super) trigger: Trigger,
    matcher: fn(&mut World) -> Matcher,
    make: Box<Make>,
}

impl RuleKind {
    pub(crate) fn new<D: QueryData + 'static>(
        name: &str,
        trigger: Trigger,
        body: impl Fn(&mut Turn<'_>, EntityId, &[u8], QueryItem<'_, '_, D>) -> Outcome + Send + Sync + 'static,
    ) -> Result<Self, String> {
        // Bevy would panic at the rule's first work, in the middle of a tick.
        guard(|| Ok(World::new().query::<D>()))
            .map_err(|_| "its query asks for a component that it also changes")?;
        let shared = Arc::new((name.to_owned(), body));
        let make = move |world: &mut World, columns: &[Box<dyn Column>], place: usize| {
            let state = world.query::<D>();
            let mut writes = Written::default();
            for (column, index) in columns.iter().zip(0..) {
                if column.is_frozen() && state.component_access().access().has_write(column.id()) {
                    writes.add(Written::of(index));
                }
            }
            let shared = shared.clone();
            let system = move |InMut(stage): InMut<'_, TickState>, mut query: Query<'_, '_, D>| {
                let TickState { scope, actors, outbox, awake, inbox, shapes, .. } = stage;
                let mut run = |slot: Slot, from: Option<EntityId>, bytes: &[u8]| {
                    let actor = &mut actors[slot as usize];
                    let (Some(entity), Fate::Alive) = (actor.entity, &actor.fate) else { return };
                    let Ok(item) = query.get_mut(entity) else { return };
                    actor.written.add(writes);
                    let mut turn = Turn::new(scope, slot, actor, outbox);
                    let from = from.unwrap_or(EntityId::from_bits(0));
                    if let Err(cause) = guard(|| shared.1(&mut turn, from, bytes, item)) {
                        actor.fate = Fate::fault(&shared.0, cause);
                    }
                };
                match trigger {
                    Trigger::Awake => awake
                        .iter()
                        .filter(|&&(_, shape)| shapes.fits(shape, place))
                        .for_each(|(slot, _)| run(*slot, None, &[])),
                    Trigger::Message(kind) => inbox
                        .letters(kind)
                        .iter()
                        .for_each(|(slot, letter)| run(*slot, Some(letter.from), &letter.payload)),
                    Trigger::Command(kind) => {
                        inbox.commands(kind).iter().for_each(|(slot, bytes)| run(*slot, None, bytes));
                    }
                }
            };
            let mut system: RuleSystem = Box::new(IntoSystem::into_system(system));
            system.initialize(world);
            system
        };
        let matcher = |world: &mut World| -> Matcher {
            let state = world.query::<D>();
            Box::new(move |archetype| state.matches_component_set(&|id| archetype.contains(id)))
        };
        Ok(Self { trigger, matcher, make: Box::new(make) })
    }
}

/// A node's systems. The kernel runs them itself, and not in a schedule: their order is total anyway, and
/// most have nothing to do in most ticks.
pub(super) struct Rules {
    /// Each is made when it first has work, since a short fight uses few.
    systems: Vec<Option<RuleSystem>>,
    /// Those that run on whoever is awake.
    turns: Vec<usize>,
    /// The others, sorted.
    handlers: Vec<(Trigger, usize)>,
    /// Of those, this tick's. The next is last.
    due: Vec<usize>,
}

impl Rules {
    /// Also gives a matcher for each rule of the awake.
    pub(super) fn new(kinds: &[RuleKind], world: &mut World) -> (Self, Vec<Matcher>) {
        let (mut turns, mut handlers, mut matchers) = (Vec::new(), Vec::new(), Vec::new());
        for (index, kind) in kinds.iter().enumerate() {
            if kind.trigger == Trigger::Awake {
                turns.push(index);
                matchers.push((kind.matcher)(world));
            } else {
                handlers.push((kind.trigger, index));
            }
        }
        handlers.sort_unstable();
        (Self { systems: kinds.iter().map(|_| None).collect(), turns, handlers, due: Vec::new() }, matchers)
    }

    /// Runs those that have work, in the order of registration.
    pub(super) fn run(&mut self, stage: &mut TickState, world: &mut World) {
        for &trigger in stage.inbox.filled() {
            let from_first = &self.handlers[self.handlers.partition_point(|it| it.0 < trigger)..];
            self.due.extend(from_first.iter().take_while(|it| it.0 == trigger).map(|it| it.1));
        }
        self.due.sort_unstable_by_key(|&index| Reverse(index));
        // Each rule may add components, and so give work to later ones.
        let mut place = 0;
        loop {
            let turn = stage.shapes.next_due(place);
            let index = turn.map_or(usize::MAX, |turn| self.turns[turn]);
            if let Some(handler) = self.due.pop_if(|handler| *handler < index) {
                work(&mut self.systems[handler], handler, 0, stage, world);
                place += self.turns[place..].partition_point(|&turn| turn < handler);
            } else if let Some(turn) = turn {
                work(&mut self.systems[index], index, turn, stage, world);
                place = turn + 1;
            } else {
                return;
            }
        }
    }
}

fn work(
    system: &mut Option<RuleSystem>,
    index: usize,
    place: usize,
    stage: &mut TickState,
    world: &mut World,
) {
    let make = || (stage.scope.game.registry().rules[index].make)(world, &stage.scope.view.columns, place);
    let system = system.get_or_insert_with(make);
    system.run(stage, world).expect("a system whose only parameter is a query always runs");
    for (slot, component, edit) in stage.outbox.edits.drain(..) {
        let actor = &mut stage.actors[slot as usize];
        let Some(mut entity) = actor.entity.map(|entity| world.entity_mut(entity)) else { continue };
        edit(&mut entity);
        actor.shape = stage.shapes.of(entity.archetype());
        stage.shapes.note(actor.shape);
        if stage.scope.view.hold(slot, component) {
            actor.written.add(Written::of(component));
        }
        if let Ok(index) = stage.awake.binary_search_by_key(&slot, |awake| awake.0) {
            stage.awake[index].1 = actor.shape;
        }
    }
}
