//! The choice of a build's services.

use std::ops::Deref;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use throng_kernel::Game;
use throng_schema::{Describe, Schema};

use crate::{Address, Message, Module, RealmError, ServiceRegistry, Setup};

/// The services and modules that a role can list.
pub struct Services(ServiceRegistry);

impl Services {
    /// The engine's, with the stock game's chat, parties and trade.
    pub fn stock() -> Self {
        Self::engine().with(throng_social::register)
    }

    /// Only those without which nobody can play, and the console.
    pub fn engine() -> Self {
        Self(ServiceRegistry::engine())
    }

    /// Adds what a plugin registers.
    #[must_use]
    pub fn with(mut self, register: impl FnOnce(&mut ServiceRegistry)) -> Self {
        register(&mut self.0);
        self
    }

    /// See [`ServiceRegistry::service`].
    #[must_use]
    pub fn service<S: DeserializeOwned + 'static>(
        self,
        kind: &'static str,
        start: impl Fn(&mut Setup, S) -> Result<(), RealmError> + 'static,
    ) -> Self {
        self.with(|registry| registry.service(kind, start))
    }

    /// See [`ServiceRegistry::module`].
    #[must_use]
    pub fn module<S: DeserializeOwned + Send + Sync + 'static, M: Module>(
        self,
        name: &'static str,
        make: impl Fn(&S) -> M + Send + Sync + 'static,
    ) -> Self {
        self.with(|registry| registry.module(name, make))
    }

    /// See [`ServiceRegistry::command`].
    #[must_use]
    pub fn command<C: Message + Describe>(self, to: Address) -> Self {
        self.with(|registry| registry.command::<C>(to))
    }

    /// See [`ServiceRegistry::event`].
    #[must_use]
    pub fn event<E: Message + Describe>(self) -> Self {
        self.with(ServiceRegistry::event::<E>)
    }
}

impl Deref for Services {
    type Target = ServiceRegistry;

    fn deref(&self) -> &ServiceRegistry {
        &self.0
    }
}

/// [`ServiceRegistry::schema`] of the stock services.
pub fn schema(game: &Game) -> Result<Arc<Schema>, RealmError> {
    Services::stock().schema(game)
}
