//! The kernel's set of plugins, which here also knows the stock rules.

use std::ops::Deref;

use throng_kernel::{Plugin, PluginSet, Registry};

/// The code of a game. [`Plugins::default`] has no rules at all.
#[derive(Clone, Default)]
pub struct Plugins(PluginSet);

impl Plugins {
    /// The [stock rules](crate::rules::stock).
    pub fn stock() -> Self {
        Self(throng_rules::stock())
    }

    /// No rules at all, for a game that has only its own.
    pub fn none() -> Self {
        Self(PluginSet::default())
    }

    /// Adds a function whose rules run after those before it.
    #[must_use]
    pub fn with(self, register: impl Fn(&mut Registry) + Send + Sync + 'static) -> Self {
        Self(self.0.with(register))
    }

    /// As [`PluginSet::with_plugin`].
    #[must_use]
    pub fn with_plugin(self, plugin: Plugin) -> Self {
        Self(self.0.with_plugin(plugin))
    }

    /// As [`PluginSet::without`].
    #[must_use]
    pub fn without(self, name: &str) -> Self {
        Self(self.0.without(name))
    }

    /// As [`PluginSet::only`].
    #[must_use]
    pub fn only(self, names: &[&str]) -> Self {
        Self(self.0.only(names))
    }

    /// As [`PluginSet::replace`].
    #[must_use]
    pub fn replace(self, name: &str, register: impl Fn(&mut Registry) + Send + Sync + 'static) -> Self {
        Self(self.0.replace(name, register))
    }
}

impl Deref for Plugins {
    type Target = PluginSet;

    fn deref(&self) -> &PluginSet {
        &self.0
    }
}

impl From<Plugins> for PluginSet {
    fn from(plugins: Plugins) -> Self {
        plugins.0
    }
}
