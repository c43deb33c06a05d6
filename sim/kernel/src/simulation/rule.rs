//! Rules, with each entity's fault kept to itself.

use std::{
    fmt::Display,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use bevy_ecs::{
    archetype::Archetype,
    query::{Access, QueryItem, SingleEntityQueryData},
    world::World,
};
use smallvec::SmallVec;
use throng_schema::EntityId;

use super::{
    Slot, Turn,
    access::{Query, Range},
    component::Column,
    node::{Fate, Scope},
    readahead::Readahead,
    shape::Written,
    turn::Outbox,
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

/// One run of a rule: for whom, and the sender and the bytes of the message or the command.
pub(super) type Job<'a> = (Slot, (EntityId, &'a [u8]));

/// A rule in one node's world.
pub(super) trait Rule: Send + Sync {
    fn access(&self) -> &Access;
    /// Notes whether it fits an archetype, and says so.
    fn learn(&mut self, archetype: &Archetype) -> bool;
    /// Runs the jobs that it fits, and gives their count.
    fn run(
        &self,
        scope: &Scope,
        range: &mut Range<'_>,
        jobs: &[Job<'_>],
        outbox: &mut Outbox,
        readahead: &mut Readahead,
    ) -> u64;
}

struct Typed<D: SingleEntityQueryData, F> {
    /// With its name.
    body: Arc<(String, F)>,
    query: Query<D>,
    writes: Written,
}

impl<D, F> Rule for Typed<D, F>
where
    D: SingleEntityQueryData,
    F: Fn(&mut Turn<'_>, EntityId, &[u8], QueryItem<'_, '_, D>) -> Outcome + Send + Sync,
{
    fn access(&self) -> &Access {
        self.query.access()
    }

    fn learn(&mut self, archetype: &Archetype) -> bool {
        self.query.learn(archetype)
    }

    fn run(
        &self,
        scope: &Scope,
        range: &mut Range<'_>,
        jobs: &[Job<'_>],
        outbox: &mut Outbox,
        readahead: &mut Readahead,
    ) -> u64 {
        let ((name, body), mut turns) = (&*self.body, 0);
        self.query.each(range, jobs, |slot, &(from, bytes), actor, item| {
            let Fate::Alive = actor.fate else { return };
            turns += 1;
            readahead.ask_for_some();
            actor.written.add(self.writes);
            let mut turn = Turn::new(scope, slot, actor, outbox);
            if let Err(cause) = guard(|| body(&mut turn, from, bytes, item)) {
                actor.fate = Fate::fault(name, cause);
            }
        });
        turns
    }
}

type Make = dyn Fn(&mut World, &[Box<dyn Column>]) -> Box<dyn Rule> + Send + Sync;

/// A registered rule, from which each node makes its own.
pub(crate) struct RuleKind {
    pub(super) trigger: Trigger,
    make: Box<Make>,
}

impl RuleKind {
    pub(crate) fn new<D: SingleEntityQueryData + 'static>(
        name: &str,
        trigger: Trigger,
        body: impl Fn(&mut Turn<'_>, EntityId, &[u8], QueryItem<'_, '_, D>) -> Outcome + Send + Sync + 'static,
    ) -> Result<Self, String> {
        // It would panic as a map begins.
        guard(|| Ok(Query::<D>::new(&mut World::new())))
            .map_err(|_| "its query asks for a component that it also changes")?;
        let body = Arc::new((name.to_owned(), body));
        let make = move |world: &mut World, columns: &[Box<dyn Column>]| -> Box<dyn Rule> {
            let query = Query::<D>::new(world);
            Box::new(Typed { body: body.clone(), writes: writes(query.access(), columns), query })
        };
        Ok(Self { trigger, make: Box::new(make) })
    }
}

/// The frozen components that a query may change.
fn writes(access: &Access, columns: &[Box<dyn Column>]) -> Written {
    let mut writes = Written::default();
    for (column, index) in columns.iter().zip(0..) {
        if column.is_frozen() && access.has_write(column.id()) {
            writes.add(Written::of(index));
        }
    }
    writes
}

/// A bit for each rule.
#[derive(Clone, Default)]
pub(super) struct RuleSet(SmallVec<[u64; 2]>);

impl RuleSet {
    pub(super) fn none_of(rules: usize) -> Self {
        Self(SmallVec::from_elem(0, rules.div_ceil(64)))
    }

    #[inline]
    pub(super) fn insert(&mut self, rule: usize) {
        self.0[rule / 64] |= 1 << (rule % 64);
    }

    #[inline]
    pub(super) fn contains(&self, rule: usize) -> bool {
        self.0[rule / 64] >> (rule % 64) & 1 == 1
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.0.fill(0);
    }

    /// Adds those that are in both.
    #[inline]
    pub(super) fn add_common(&mut self, a: &Self, b: &Self) {
        self.0.iter_mut().zip(a.0.iter().zip(&b.0)).for_each(|(word, (a, b))| *word |= a & b);
    }

    /// In the order of registration.
    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &(mut word))| {
            std::iter::from_fn(move || {
                let rule = (word != 0).then(|| index * 64 + word.trailing_zeros() as usize);
                word &= word.wrapping_sub(1);
                rule
            })
        })
    }
}

/// A node's rules. The kernel runs them itself, and not in a schedule: their order is total anyway, and
/// most have nothing to do in most ticks.
pub(super) struct Rules {
    pub(super) all: Vec<(Trigger, Box<dyn Rule>)>,
    /// Those that run on whoever is awake.
    of_the_awake: RuleSet,
    /// The others, sorted.
    handlers: Vec<(Trigger, usize)>,
    /// Those that may have work in this tick.
    pub(super) due: RuleSet,
}

impl Rules {
    pub(super) fn new(kinds: &[RuleKind], world: &mut World, columns: &[Box<dyn Column>]) -> Self {
        let (mut of_the_awake, mut handlers) = (RuleSet::none_of(kinds.len()), Vec::new());
        for (index, kind) in kinds.iter().enumerate() {
            match kind.trigger {
                Trigger::Awake => of_the_awake.insert(index),
                trigger => handlers.push((trigger, index)),
            }
        }
        handlers.sort_unstable();
        let all = kinds.iter().map(|kind| (kind.trigger, (kind.make)(world, columns))).collect();
        Self { all, due: of_the_awake.clone(), of_the_awake, handlers }
    }

    /// Begins a tick with these kinds of message and command.
    #[inline]
    pub(super) fn begin(&mut self, triggers: &[Trigger]) {
        self.due.0.copy_from_slice(&self.of_the_awake.0);
        for &trigger in triggers {
            let from_first = &self.handlers[self.handlers.partition_point(|it| it.0 < trigger)..];
            from_first.iter().take_while(|it| it.0 == trigger).for_each(|it| self.due.insert(it.1));
        }
    }
}
