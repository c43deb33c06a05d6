//! What plugins register. The stock rules use nothing else.

use std::any::{Any, TypeId, type_name};

use bevy_ecs::query::{QueryItem, SingleEntityQueryData};
use rustc_hash::FxHashMap;
use serde::{Serialize, de::DeserializeOwned};
use throng_schema::{
    Audience, CommandSpec, Delivery, Describe, EntityId, EventSpec, Schema, decode, limits::FIELDS,
};
use throng_terrain::{BakeProgress, Fixture, Mesh};

use crate::{
    Blueprint, ComponentBuilder, Content, ContentError, Definition, Joining, Key, Map, MapDef, Outcome,
    RealmDef, State, Turn,
    content::{BakeHook, Kind},
    limits::COMPONENTS,
    simulation::{self, ComponentKind, RuleKind, Trigger, migration::Migration},
};

type JoinHook = dyn Fn(&Joining<'_>, Blueprint) -> Result<Blueprint, String> + Send + Sync;
type StartHook = dyn Fn(&Map) -> Result<Vec<Blueprint>, ContentError> + Send + Sync;
type FixtureHook = dyn Fn(&Content, Key<MapDef>) -> Vec<Fixture> + Send + Sync;
type CheckHook = dyn Fn(&Content) -> Result<(), ContentError> + Send + Sync;
/// Makes a rule once all is registered, so that it may name a message of a later plugin.
type PendingRule = Box<dyn FnOnce(&Registry) -> Result<RuleKind, String> + Send + Sync>;

/// What a type is registered as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Component,
    Message,
    Command,
    Event,
}

/// Where plugins register components, messages, commands, events, kinds of content, and rules.
///
/// Every name must be stable, since saves and clients know things by it. A mistake, such as one name
/// used twice, makes [`Game::load`](crate::Game::load) fail.
pub struct Registry {
    pub(crate) schema: Schema,
    pub(crate) kinds: Vec<Kind>,
    pub(crate) components: Vec<Box<dyn ComponentKind>>,
    pub(crate) messages: usize,
    pub(crate) rules: Vec<RuleKind>,
    pub(crate) joins: Vec<Box<JoinHook>>,
    starts: Vec<Box<StartHook>>,
    pub(crate) fixtures: Vec<Box<FixtureHook>>,
    pub(crate) on_bake: Option<std::sync::Arc<BakeHook>>,
    pub(crate) checks: Vec<Box<CheckHook>>,
    /// Everything that was registered, in order.
    pub(crate) names: Vec<String>,
    indices: FxHashMap<(Role, TypeId), u16>,
    pub(crate) migrations: Vec<Migration>,
    pending: Vec<PendingRule>,
    /// It is false while a plugin whose rules are replaced registers.
    pub(super) takes_rules: bool,
    provided: FxHashMap<TypeId, Box<dyn Any + Send + Sync>>,
    mistakes: Vec<String>,
}

impl Registry {
    pub(super) fn new() -> Self {
        let mut registry = Self {
            schema: Schema::default(),
            kinds: Vec::new(),
            components: Vec::new(),
            messages: 0,
            rules: Vec::new(),
            joins: Vec::new(),
            starts: Vec::new(),
            fixtures: Vec::new(),
            on_bake: None,
            checks: Vec::new(),
            names: Vec::new(),
            indices: FxHashMap::default(),
            migrations: Vec::new(),
            pending: Vec::new(),
            takes_rules: true,
            provided: FxHashMap::default(),
            mistakes: Vec::new(),
        };
        registry.content::<RealmDef>();
        registry.content::<MapDef>();
        simulation::register(&mut registry);
        registry
    }

    /// Returns the plugins' mistakes.
    pub(super) fn finish(&mut self) -> Vec<String> {
        for make in std::mem::take(&mut self.pending) {
            match make(self) {
                Ok(rule) => self.rules.push(rule),
                Err(mistake) => self.mistakes.push(mistake),
            }
        }
        if self.components.len() > COMPONENTS || self.schema.fields.len() > FIELDS {
            self.mistakes.push(format!("a game has at most {COMPONENTS} components and {FIELDS} fields"));
        }
        std::mem::take(&mut self.mistakes)
    }

    pub(crate) fn name(&mut self, what: &str, name: &str) {
        let name = format!("{what} `{name}`");
        if self.names.contains(&name) {
            self.mistakes.push(format!("the {name} is registered twice"));
        }
        self.names.push(name);
    }

    /// The names of one sort of thing, in the order of their numbers.
    pub(crate) fn named(&self, what: &'static str) -> impl Iterator<Item = &str> {
        named(&self.names, what)
    }

    fn enrol<T: 'static>(&mut self, role: Role, name: &str, index: usize) {
        let what = format!("{role:?}").to_lowercase();
        self.name(&what, name);
        if self.indices.insert((role, TypeId::of::<T>()), index as u16).is_some() {
            self.mistakes.push(format!("{} is registered as a {what} twice", type_name::<T>()));
        }
    }

    #[inline]
    pub(crate) fn index<T: 'static>(&self, role: Role) -> Result<u16, String> {
        self.index_of(role, TypeId::of::<T>(), type_name::<T>())
    }

    #[inline]
    pub(crate) fn index_of(&self, role: Role, id: TypeId, name: &str) -> Result<u16, String> {
        self.indices
            .get(&(role, id))
            .copied()
            .ok_or_else(|| format!("{name} is not registered as a {role:?}"))
    }

    /// Registers a kind of content.
    pub fn content<D: Definition>(&mut self) {
        self.name("kind", D::KIND);
        self.kinds.push(Kind::of::<D>());
    }

    /// Registers a component. It is its entity's secret, but for what the builder shows.
    pub fn component<C: State>(&mut self, name: &str) -> ComponentBuilder<'_, C> {
        self.enrol::<C>(Role::Component, name, self.components.len());
        ComponentBuilder::new(self, name)
    }

    /// Registers what entities may send each other.
    pub fn message<M: Serialize + DeserializeOwned + 'static>(&mut self, name: &str) {
        self.enrol::<M>(Role::Message, name, self.messages);
        self.messages += 1;
    }

    /// Registers what a client may send to its avatar.
    pub fn command<C: Describe + DeserializeOwned + 'static>(&mut self, name: &str, delivery: Delivery) {
        self.enrol::<C>(Role::Command, name, self.schema.commands.len());
        self.schema.commands.push(CommandSpec::new(name, C::describe(), delivery));
    }

    /// Registers what rules may tell clients.
    pub fn event<E: Describe + Serialize + 'static>(&mut self, name: &str, audience: Audience) {
        self.enrol::<E>(Role::Event, name, self.schema.events.len());
        self.schema.events.push(EventSpec::new(name, E::describe(), audience));
    }

    /// Registers a public event whose other party attacked its subject. However dense the crowd, the
    /// subject's client then hears of the attacker every tick for a few seconds.
    pub fn attack_event<E: Describe + Serialize + 'static>(&mut self, name: &str) {
        self.event::<E>(name, Audience::Everyone);
        self.schema.events.last_mut().into_iter().for_each(|spec| spec.focus = true);
    }

    /// Adds a rule that runs once a tick for each entity that is awake and has the components `D`.
    ///
    /// An entity wakes for many reasons, so a rule must look at the time, and not count its runs.
    pub fn rule<D: SingleEntityQueryData + 'static>(
        &mut self,
        name: &str,
        rule: impl Fn(&mut Turn<'_>, QueryItem<'_, '_, D>) -> Outcome + Send + Sync + 'static,
    ) {
        self.add_rule::<D>(name, |_| Ok(Trigger::Awake), move |turn, _, _, item| rule(turn, item));
    }

    /// Adds a rule that runs for each message `M`, given with its sender, whose receiver has the components `D`.
    pub fn on_message<M: DeserializeOwned + 'static, D: SingleEntityQueryData + 'static>(
        &mut self,
        name: &str,
        rule: impl Fn(&mut Turn<'_>, EntityId, M, QueryItem<'_, '_, D>) -> Outcome + Send + Sync + 'static,
    ) {
        let trigger = |registry: &Self| registry.index::<M>(Role::Message).map(Trigger::Message);
        self.add_rule::<D>(name, trigger, move |turn, from, bytes, item| {
            rule(turn, from, decode(bytes)?, item)
        });
    }

    /// Adds a rule that runs for each command `C` whose avatar has the components `D`. Its numbers are
    /// finite, and nothing else about it can be trusted.
    pub fn on_command<C: DeserializeOwned + 'static, D: SingleEntityQueryData + 'static>(
        &mut self,
        name: &str,
        rule: impl Fn(&mut Turn<'_>, C, QueryItem<'_, '_, D>) -> Outcome + Send + Sync + 'static,
    ) {
        let trigger = |registry: &Self| registry.index::<C>(Role::Command).map(Trigger::Command);
        self.add_rule::<D>(name, trigger, move |turn, _, bytes, item| rule(turn, decode(bytes)?, item));
    }

    fn add_rule<D: SingleEntityQueryData + 'static>(
        &mut self,
        name: &str,
        trigger: fn(&Self) -> Result<Trigger, String>,
        body: impl Fn(&mut Turn<'_>, EntityId, &[u8], QueryItem<'_, '_, D>) -> Outcome + Send + Sync + 'static,
    ) {
        if !self.takes_rules {
            return;
        }
        self.name("rule", name);
        let name = name.to_owned();
        self.pending.push(Box::new(move |registry| {
            let rule = trigger(registry).and_then(|trigger| RuleKind::new::<D>(&name, trigger, body));
            rule.map_err(|cause| format!("the rule `{name}`: {cause}"))
        }));
    }

    /// Gives rules a value that never changes, such as a formula, in place of any earlier one of its type.
    /// They get it from [`Turn::provided`].
    pub fn provide<T: Send + Sync + 'static>(&mut self, value: T) {
        self.provided.insert(TypeId::of::<T>(), Box::new(value));
    }

    #[inline]
    pub(super) fn provided<T: 'static>(&self) -> Option<&T> {
        self.provided.get(&TypeId::of::<T>())?.downcast_ref()
    }

    /// Adds to the avatar of a player who enters a map, or refuses them with a reason. What they had
    /// saved is then loaded into those components.
    pub fn on_join(
        &mut self,
        hook: impl Fn(&Joining<'_>, Blueprint) -> Result<Blueprint, String> + Send + Sync + 'static,
    ) {
        self.joins.push(Box::new(hook));
    }

    /// Sets who is told of each bake. `hook` gets the mesh and the name of its file as the bake begins, and
    /// what it returns is called after each tile, from any thread. `throng` sets one that logs.
    pub fn on_bake(
        &mut self,
        hook: impl Fn(&str, &Mesh) -> Box<dyn Fn(BakeProgress) + Sync> + Send + Sync + 'static,
    ) {
        self.on_bake = Some(std::sync::Arc::new(hook));
    }

    /// Adds the entities that an instance of a map begins with.
    pub fn on_start(
        &mut self,
        hook: impl Fn(&Map) -> Result<Vec<Blueprint>, ContentError> + Send + Sync + 'static,
    ) {
        self.starts.push(Box::new(hook));
    }

    /// Adds to a map's [fixtures](Map::fixtures). Clients get those that they need to predict movement.
    pub fn fixtures(&mut self, hook: impl Fn(&Content, Key<MapDef>) -> Vec<Fixture> + Send + Sync + 'static) {
        self.fixtures.push(Box::new(hook));
    }

    /// Adds a check of the content as a whole, made once every resource has passed its own.
    pub fn on_load(&mut self, hook: impl Fn(&Content) -> Result<(), ContentError> + Send + Sync + 'static) {
        self.checks.push(Box::new(hook));
    }

    pub(crate) fn populate(&self, map: &Map) -> Result<Vec<Blueprint>, ContentError> {
        // Things are placed all over the map, and a node must not be left with all its terrain.
        let map = &map.spare();
        let all: Vec<_> =
            ContentError::all(self.starts.iter().map(|hook| hook(map)))?.into_iter().flatten().collect();
        all.iter()
            .try_for_each(|blueprint| blueprint.check(self))
            .map_err(|cause| ContentError::in_file("", cause))?;
        Ok(all)
    }
}

/// As [`Registry::named`], from a copy of [`Registry::names`].
pub(crate) fn named<'a>(names: &'a [String], what: &'static str) -> impl Iterator<Item = &'a str> {
    names.iter().filter_map(move |name| name.strip_prefix(what)?.strip_prefix(" `")?.strip_suffix('`'))
}
