//! The services and modules that a role can list. Each stock service has a file here, with its
//! settings and how it starts.

pub(crate) mod account;
pub(crate) mod balancer;
pub(crate) mod gateway;
pub(crate) mod host;
pub(crate) mod store;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use throng_kernel::Game;
use throng_schema::{Describe, Schema};

use crate::assembly::Parts;
use crate::bus::{Address, Message};
use crate::directory::{Charge, Scope};
use crate::gateway::vocabulary::{Recipient, Vocabulary};
use crate::role::HttpSettings;
use crate::service::{Module, Service, Stage};
use crate::{RealmError, Role};

/// Nobody can play without one of each.
pub(crate) const NEEDED: [&str; 5] = ["store", "account", "balancer", "host", "gateway"];
/// Kinds that no role lists.
const RESERVED: [&str; 7] = ["node", "nodes", "map", "hasher", "http", "bus", "services"];

type Start = Box<dyn FnOnce(&mut Setup) -> Result<(), RealmError>>;
type Attach = Arc<dyn Fn(Service) -> Service + Send + Sync>;
/// Reads the settings at a path in a role.
type Read<T> = Box<dyn Fn(&Role, &[&str]) -> Result<T, RealmError>>;

/// The services and modules that a role can list.
///
/// ```
/// use serde::{Deserialize, Serialize};
/// use throng_realm::{Module, Routes, Services, Stage, message};
///
/// #[derive(Serialize, Deserialize)]
/// struct Draw;
/// message!("lottery.draw": Draw => u8);
///
/// /// Read from `[services.lottery]`.
/// #[derive(Clone, Deserialize)]
/// struct Lottery {
///     highest: u8,
/// }
///
/// impl Module for Lottery {
///     fn routes(routes: &mut Routes<Self>) {
///         routes.serve(|this, cx, caller, Draw| {
///             let [number] = cx.random();
///             cx.answer(caller, number.min(this.highest));
///         });
///     }
/// }
///
/// let services = Services::stock().service("lottery", |setup, lottery: Lottery| {
///     setup.single(Stage::Lobby, move |service| Ok(service.with(lottery.clone())));
///     Ok(())
/// });
/// ```
pub struct Services {
    /// In the order in which they start.
    services: Vec<(&'static str, Read<Start>)>,
    modules: BTreeMap<&'static str, Read<Attach>>,
    vocabulary: Vocabulary,
}

impl Services {
    /// Throng's own.
    pub fn stock() -> Self {
        Self { services: Vec::new(), modules: BTreeMap::new(), vocabulary: Vocabulary::stock() }
            .service("store", store::start)
            .service("account", account::start)
            .service("host", host::start)
            .service("balancer", balancer::start)
            .service("party", crate::party::start)
            .service("gateway", gateway::start)
            .service("console", crate::admin::token::start)
    }

    /// Adds a service. If a process's role has `[services.KIND]`, `start` runs once with that table.
    ///
    /// Panics unless `kind` is new, and is up to 16 small letters, digits and `_`.
    #[must_use]
    pub fn service<S: DeserializeOwned + 'static>(
        mut self,
        kind: &'static str,
        start: impl Fn(&mut Setup, S) -> Result<(), RealmError> + 'static,
    ) -> Self {
        let plain = kind.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        assert!(plain && (1..=Address::KIND_BYTES).contains(&kind.len()), "`{kind}` cannot name a service");
        assert!(!RESERVED.contains(&kind) && !self.kinds().any(|it| it == kind), "`{kind}` is taken");
        let start = Arc::new(start);
        let read: Read<Start> = Box::new(move |role, path| {
            let (settings, start) = (role.read(path)?, start.clone());
            Ok(Box::new(move |setup| start(setup, settings)))
        });
        self.services.push((kind, read));
        self
    }

    /// Adds a module, which a role puts into any service with `[services.KIND.modules.NAME]`.
    /// `make` gets that table each time the service starts.
    ///
    /// Panics if `name` is taken.
    #[must_use]
    pub fn module<S: DeserializeOwned + Send + Sync + 'static, M: Module>(
        mut self,
        name: &'static str,
        make: impl Fn(&S) -> M + Send + Sync + 'static,
    ) -> Self {
        let make = Arc::new(make);
        let read: Read<Attach> = Box::new(move |role, path| {
            let (settings, make) = (role.read(path)?, make.clone());
            Ok(Arc::new(move |service| service.with(make(&settings))))
        });
        assert!(self.modules.insert(name, read).is_none(), "`{name}` is taken");
        self
    }

    /// Lets clients send a `C`, on a map or off it. The service at `to` gets each as an [`Asked<C>`](crate::Asked).
    #[must_use]
    pub fn command<C: Message + Describe>(mut self, to: Address) -> Self {
        self.vocabulary.command::<C>(Recipient::Service(to));
        self
    }

    /// Lets services [tell](crate::Player::tell) clients an `E`.
    #[must_use]
    pub fn event<E: Message + Describe>(mut self) -> Self {
        self.vocabulary.event::<E>();
        self
    }

    /// Everything that clients can see and say: the game's schema, and then the services' commands and
    /// events, each under its message's name. It fails if a name is used twice.
    pub fn schema(&self, game: &Game) -> Result<Arc<Schema>, RealmError> {
        Ok(self.vocabulary.clone().follow(game.schema())?.schema)
    }

    /// Finds the mistakes in a role without starting anything.
    pub fn check(&self, role: &Role) -> Result<(), RealmError> {
        self.read(role).map(drop)
    }

    fn kinds(&self) -> impl Iterator<Item = &'static str> {
        self.services.iter().map(|service| service.0)
    }

    pub(crate) fn read(&self, role: &Role) -> Result<Plan, RealmError> {
        let unknown = |what: &str, name: &str, span: Range<usize>, known: Vec<&str>| {
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            role.error(span, &format!("there is no {what} `{name}`; this build has {known}"))
        };
        let outline = role.outline()?;
        let listed = outline.services.keys().map(|name| (&**name.get_ref(), name.span()));
        if let Some((name, span)) =
            listed.chain(role.overridden()).find(|it| self.kinds().all(|kind| kind != it.0))
        {
            return Err(unknown("service", name, span, self.kinds().collect()));
        }
        let mut plan = Vec::new();
        for (kind, read) in &self.services {
            let Some(listed) = outline.services.get(*kind) else { continue };
            let modules = listed.modules.keys().map(|name| match self.modules.get(&**name.get_ref()) {
                Some(read) => read(role, &["services", kind, "modules", name.get_ref()]),
                None => Err(unknown(
                    "module",
                    name.get_ref(),
                    name.span(),
                    self.modules.keys().copied().collect(),
                )),
            });
            plan.push((*kind, read(role, &["services", kind])?, modules.collect::<Result<_, _>>()?));
        }
        if outline.bus.remote().is_some()
            && ["host", "gateway"].iter().all(|&it| outline.services.contains_key(it))
        {
            gateway::check_host(role)?;
        }
        match NEEDED.iter().find(|&&kind| !outline.services.contains_key(kind)) {
            Some(kind) if outline.bus.remote().is_none() => Err(RealmError(format!(
                "the role {} lacks [services.{kind}], so it is one part of a cluster: give it --bus nats://HOST:PORT",
                role.name()
            ))),
            _ => Ok(Plan(plan, self.vocabulary.clone(), outline.http)),
        }
    }
}

/// A role's services, with their settings read.
pub(crate) struct Plan(Vec<(&'static str, Start, Vec<Attach>)>, Vocabulary, HttpSettings);

impl Plan {
    pub(crate) fn charges(self, parts: &Parts) -> Result<Vec<Charge>, RealmError> {
        parts.shared::<OnceLock<HttpSettings>>().get_or_init(|| self.2);
        let mut charges = Vec::new();
        for (kind, start, modules) in self.0 {
            let mut setup =
                Setup { parts: parts.clone(), vocabulary: self.1.clone(), kind, modules, charges };
            start(&mut setup)?;
            charges = setup.charges;
        }
        Ok(charges)
    }
}

/// Where a service says how it runs. Its `build` adds modules to an empty service, and runs again
/// whenever the service starts afresh.
pub struct Setup {
    pub(crate) parts: Parts,
    vocabulary: Vocabulary,
    kind: &'static str,
    modules: Vec<Attach>,
    charges: Vec<Charge>,
}

impl Setup {
    /// The game, as it was loaded.
    pub fn game(&self) -> Game {
        self.parts.game.get()
    }

    /// Runs it in every process that lists it, where [`Address::any`] reaches one.
    pub fn each(
        &mut self,
        stage: Stage,
        build: impl FnMut(Service) -> Result<Service, RealmError> + Send + 'static,
    ) {
        self.add(Address::new(self.kind, self.parts.directory.me().id), Scope::Each, stage, build);
    }

    /// Runs it in one of the processes that list it, where [`Address::single`] reaches it. When that
    /// process dies another starts it afresh, and during a partition two may run.
    pub fn single(
        &mut self,
        stage: Stage,
        build: impl FnMut(Service) -> Result<Service, RealmError> + Send + 'static,
    ) {
        self.add(Address::single(self.kind), Scope::Single, stage, build);
    }

    /// Runs a further service, which only this process can reach.
    pub(crate) fn helper(
        &mut self,
        address: Address,
        stage: Stage,
        build: impl FnMut(Service) -> Result<Service, RealmError> + Send + 'static,
    ) {
        self.charges.push(Charge::new(address, Scope::Private, stage, Box::new(build)));
    }

    fn add(
        &mut self,
        address: Address,
        scope: Scope,
        stage: Stage,
        mut build: impl FnMut(Service) -> Result<Service, RealmError> + Send + 'static,
    ) {
        let modules = self.modules.clone();
        let build =
            move |service| Ok(modules.iter().fold(build(service)?, |service, attach| attach(service)));
        self.charges.push(Charge::new(address, scope, stage, Box::new(build)));
    }
}
