//! Plugins: which of them a game has, and in which order their rules run.

use std::{collections::BTreeSet, sync::Arc};

use super::Registry;
use crate::content::{ContentError, Schemas};

type Register = Arc<dyn Fn(&mut Registry) + Send + Sync>;

/// A part of the tick. Rules run phase by phase, and within one in the order of their plugins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Phase {
    /// What must come before all else, and the state that other plugins share.
    First,
    /// What others did to an entity in the last tick takes effect.
    Receive,
    /// Commands and outcomes ask the store for something.
    Request,
    /// The store's answers are taken in.
    Settle,
    /// Values are worked out from all that has changed.
    Derive,
    /// Entities move and act.
    Act,
    /// After all else. A function that is added by [`PluginSet::with`] runs here.
    Last,
}

/// A mechanic, with a name by which others need it, replace it or leave it out.
#[derive(Clone)]
#[must_use]
pub struct Plugin {
    name: String,
    needs: Vec<String>,
    before: Option<String>,
    steps: Vec<(Phase, Register)>,
    replacement: Option<Register>,
}

impl Plugin {
    /// One that registers nothing yet.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), needs: Vec::new(), before: None, steps: Vec::new(), replacement: None }
    }

    /// Names plugins without which the game does not load. Two may need each other.
    pub fn needs(mut self, names: &[&str]) -> Self {
        self.needs.extend(names.iter().map(|&name| name.to_owned()));
        self
    }

    /// Has its rules run just before those of another plugin, in each phase. Otherwise they run after those of
    /// all that were added earlier.
    pub fn before(mut self, name: &str) -> Self {
        self.before = Some(name.to_owned());
        self
    }

    /// Adds a function whose rules run in this phase.
    pub fn in_phase(
        mut self,
        phase: Phase,
        register: impl Fn(&mut Registry) + Send + Sync + 'static,
    ) -> Self {
        self.steps.push((phase, Arc::new(register)));
        self
    }
}

/// The code of a game. A mistake in it, such as a name that no plugin has, makes [`Game::load`](crate::Game::load) fail.
#[derive(Clone, Default)]
#[must_use]
pub struct PluginSet {
    plugins: Vec<Plugin>,
    mistakes: Vec<String>,
}

impl PluginSet {
    /// Adds a function whose rules run after those before it.
    pub fn with(mut self, register: impl Fn(&mut Registry) + Send + Sync + 'static) -> Self {
        self.plugins.push(Plugin::new("").in_phase(Phase::Last, register));
        self
    }

    /// Adds a plugin.
    pub fn with_plugin(mut self, plugin: Plugin) -> Self {
        if self.names().any(|name| name == plugin.name) {
            self.mistakes.push(format!("the plugin `{}` is added twice", plugin.name));
        }
        let place = plugin.before.as_ref().and_then(|other| self.place(other, "run before"));
        self.plugins.insert(place.unwrap_or(self.plugins.len()), plugin);
        self
    }

    /// Leaves a plugin out, with its kinds of content, components and commands.
    pub fn without(mut self, name: &str) -> Self {
        if let Some(place) = self.place(name, "leave out") {
            _ = self.plugins.remove(place);
        }
        self
    }

    /// Keeps these plugins, all that they need, and the functions that have no name.
    pub fn only(mut self, names: &[&str]) -> Self {
        let mut unseen = Vec::from_iter(names.iter().map(|&name| name.to_owned()));
        let mut kept = BTreeSet::from([String::new()]);
        while let Some(name) = unseen.pop() {
            if kept.insert(name.clone())
                && let Some(place) = self.place(&name, "keep")
            {
                unseen.extend_from_slice(&self.plugins[place].needs);
            }
        }
        self.plugins.retain(|plugin| kept.contains(&plugin.name));
        self
    }

    /// Puts other rules in the place of a plugin's, in its first phase. All else that it registers stays, so
    /// the plugins that need it can still send its messages and read its components.
    pub fn replace(mut self, name: &str, register: impl Fn(&mut Registry) + Send + Sync + 'static) -> Self {
        if let Some(place) = self.place(name, "replace") {
            self.plugins[place].replacement = Some(Arc::new(register));
        }
        self
    }

    /// Whether it has the plugins of another set by their names, with no function added and none replaced.
    pub fn is_like(&self, other: &Self) -> bool {
        self.names().eq(other.names())
            && self.plugins.iter().all(|it| !it.name.is_empty() && it.replacement.is_none())
    }

    /// The plugins that have names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.plugins.iter().map(|plugin| &*plugin.name).filter(|name| !name.is_empty())
    }

    /// A JSON Schema (draft 7) of a TOML file of these rules' resources. No field is required in it, since
    /// any may be inherited.
    pub fn json_schema(&self) -> Result<String, ContentError> {
        Ok(Schemas::new(self.register()?.kinds.into_iter()).into_json_schema())
    }

    /// A page of Markdown that describes every kind of resource of these rules, and each field.
    pub fn reference(&self) -> Result<String, ContentError> {
        Ok(Schemas::new(self.register()?.kinds.into_iter()).into_reference())
    }

    fn place(&mut self, name: &str, purpose: &str) -> Option<usize> {
        let place = self.plugins.iter().position(|plugin| plugin.name == name && !name.is_empty());
        if place.is_none() {
            let known = Vec::from_iter(self.names()).join(", ");
            self.mistakes.push(format!("there is no plugin `{name}` to {purpose}; the game has: {known}"));
        }
        place
    }

    pub(super) fn register(&self) -> Result<Registry, ContentError> {
        let mut mistakes = self.mistakes.clone();
        for Plugin { name, needs, .. } in &self.plugins {
            let missing = needs.iter().filter(|&need| self.names().all(|name| name != need));
            mistakes.extend(
                missing.map(|need| format!("the plugin `{name}` needs `{need}`, which the game lacks")),
            );
        }
        let mut registry = Registry::new();
        if mistakes.is_empty() {
            self.run_steps(&mut registry);
            mistakes = registry.finish();
        }
        if mistakes.is_empty() { Ok(registry) } else { Err(ContentError::in_file("", mistakes.join("\n"))) }
    }

    fn run_steps(&self, registry: &mut Registry) {
        let mut steps = Vec::new();
        for plugin in &self.plugins {
            let takes_rules = plugin.replacement.is_none();
            steps.extend(plugin.steps.iter().map(|(phase, register)| (*phase, register, takes_rules)));
            let first = plugin.steps.iter().map(|step| step.0).min().unwrap_or(Phase::Last);
            steps.extend(plugin.replacement.as_ref().map(|register| (first, register, true)));
        }
        steps.sort_by_key(|step| step.0);
        for (_, register, takes_rules) in steps {
            registry.takes_rules = takes_rules;
            register(registry);
        }
    }
}
