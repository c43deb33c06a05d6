//! Where plugins add services, modules, commands and tables, and how a role picks among them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use futures_util::FutureExt;
use serde::de::DeserializeOwned;
use serde_json::Value;
use throng_kernel::Game;
use throng_runtime::directory::Charge;
use throng_runtime::role::HttpSettings;
use throng_runtime::{Address, CharacterId, Message, Module, RealmError, Role, Service};
use throng_schema::{Describe, Schema};
use throng_store::Tables;

use crate::extensions::{Attach, Extensions, Feature, Table};
use crate::gateway_settings::check_host;
use crate::monitor::Monitor;
use crate::operator::OperatorRole;
use crate::parts::Parts;
use crate::setup::Setup;
use crate::vocabulary::Recipient;

/// Kinds that no role lists.
const RESERVED: [&str; 7] = ["node", "nodes", "map", "hasher", "http", "bus", "services"];

type Start = Box<dyn FnOnce(&mut Setup) -> Result<(), RealmError>>;
/// Reads the settings at a path in a role.
type Read<T> = Box<dyn Fn(&Role, &[&str]) -> Result<T, RealmError>>;

/// All that a build can run in a realm. `docs/services.md` shows how a plugin adds to it.
pub struct ServiceRegistry {
    /// In the order in which they start.
    pub(crate) services: Vec<(&'static str, Read<Start>)>,
    modules: BTreeMap<&'static str, Read<Attach>>,
    features: BTreeMap<&'static str, Feature>,
    /// The kinds of service, and the modules, that may ask for anyone's whereabouts.
    pub(crate) avatar_readers: BTreeSet<&'static str>,
    pub(crate) extensions: Extensions,
}

impl ServiceRegistry {
    pub(crate) fn empty() -> Self {
        let (services, modules, features, avatar_readers, extensions) = Default::default();
        Self { services, modules, features, avatar_readers, extensions }
    }

    /// Adds a service. If a process's role has `[services.KIND]`, `start` runs once with that table.
    ///
    /// Panics unless `kind` is new, and is up to 16 small letters, digits and `_`.
    pub fn service<S: DeserializeOwned + 'static>(
        &mut self,
        kind: &'static str,
        start: impl Fn(&mut Setup, S) -> Result<(), RealmError> + 'static,
    ) {
        let plain = kind.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        assert!(plain && (1..=Address::KIND_BYTES).contains(&kind.len()), "`{kind}` cannot name a service");
        assert!(!RESERVED.contains(&kind) && !self.kinds().any(|it| it == kind), "`{kind}` is taken");
        let start = Arc::new(start);
        let read: Read<Start> = Box::new(move |role, path| {
            let (settings, start) = (role.read(path)?, start.clone());
            Ok(Box::new(move |setup| start(setup, settings)))
        });
        self.services.push((kind, read));
        self.extensions.kinds.push(kind);
        self.avatar_readers.insert(kind);
    }

    /// Adds a module, which a role puts into any service with `[services.KIND.modules.NAME]`.
    /// `make` gets that table each time the service starts.
    ///
    /// Panics if `name` is taken.
    pub fn module<S: DeserializeOwned + Send + Sync + 'static, M: Module>(
        &mut self,
        name: &'static str,
        make: impl Fn(&S) -> M + Send + Sync + 'static,
    ) {
        let make = Arc::new(make);
        let read: Read<Attach> = Box::new(move |role, path| {
            let (settings, make) = (role.read(path)?, make.clone());
            Ok(Arc::new(move |service| service.with(make(&settings))))
        });
        assert!(self.modules.insert(name, read).is_none(), "`{name}` is taken");
        self.avatar_readers.insert(name);
    }

    /// Adds a module to every service of a kind, such as `gateway` or `map`. `start` runs once in each process,
    /// and what it returns makes the module each time such a service starts.
    pub fn attach<M: Module, Make: Fn() -> M + Send + Sync + 'static>(
        &mut self,
        kind: &'static str,
        start: impl Fn(&Setup) -> Result<Make, RealmError> + Send + Sync + 'static,
    ) {
        let start = move |setup: &Setup| {
            let make = start(setup)?;
            Ok(Arc::new(move |service: Service| service.with(make())) as Attach)
        };
        self.extensions.attached.push(Some((kind, Arc::new(start))));
        self.avatar_readers.insert(if kind == "map" { "host" } else { kind });
    }

    /// Lets clients send a `C`, on a map or off it. The recipient gets each as an [`Asked<C>`](crate::Asked).
    pub fn command<C: Message + Describe>(&mut self, to: impl Into<Recipient>) {
        self.extensions.vocabulary.command::<C>(to.into());
    }

    /// Lets services [tell](crate::Player::tell) clients an `E`.
    pub fn event<E: Message + Describe>(&mut self) {
        self.extensions.vocabulary.event::<E>();
    }

    /// Has each `R` that a rule reports sent to a service, as the call [`Reported<R>`](crate::Reported). The game
    /// must have registered a message of the same name.
    ///
    /// Panics if another service hears it.
    pub fn report<R: Message>(&mut self, to: Address) {
        assert!(self.extensions.reports.insert(R::NAME, to).is_none(), "`{}` is taken", R::NAME);
    }

    /// Adds tables and requests to the store.
    ///
    /// Panics if their name is taken.
    pub fn tables(&mut self, tables: Tables) {
        assert!(
            self.all_tables().iter().all(|it| it.name() != tables.name()),
            "`{}` is taken",
            tables.name()
        );
        self.extensions.tables.push(tables);
    }

    /// Names the kind of service that sends [`Rosters`](crate::Rosters). A new balancer waits to hear from it.
    pub fn groups_from(&mut self, kind: &'static str) {
        self.extensions.group_service = Some(kind);
    }

    /// Adds an order to the console. `obey` gets its fields but for `command`, and says what it did, or why not.
    pub fn order<O: DeserializeOwned, Done: Future<Output = Result<String, String>> + Send + 'static>(
        &mut self,
        command: &'static str,
        obey: impl Fn(Monitor, O) -> Done + Send + Sync + 'static,
    ) {
        let obey = move |monitor, fields| O::deserialize(fields).map(|order| obey(monitor, order).boxed());
        self.extensions.orders.push((command, Some(Arc::new(obey))));
    }

    /// Lets a role give an [order](Self::order), and so the roles above it. Until then only admins may.
    pub fn permit(&mut self, command: &'static str, role: OperatorRole) {
        self.extensions.permits.push((command, role));
    }

    /// Has the event [`Erased`](crate::Erased) raised in every service of a kind, for modules that keep names in memory.
    pub fn hears_erasures(&mut self, kind: &'static str) {
        self.extensions.erasure_hearers.insert(kind);
    }

    /// Adds a field to what the console's `find` shows of a character.
    pub fn character_field<Done: Future<Output = Result<Value, String>> + Send + 'static>(
        &mut self,
        name: &'static str,
        read: impl Fn(Monitor, CharacterId) -> Done + Send + Sync + 'static,
    ) {
        self.extensions.character_fields.push((name, Arc::new(move |monitor, id| read(monitor, id).boxed())));
    }

    /// Adds a table that the console can `show`. `of` tells the operator what to name, such as `a character`, and
    /// `read` gets that.
    pub fn view<Done: Future<Output = Result<Table, String>> + Send + 'static>(
        &mut self,
        name: &'static str,
        of: &'static str,
        read: impl Fn(Monitor, String) -> Done + Send + Sync + 'static,
    ) {
        self.extensions.views.push((name, of, Arc::new(move |monitor, of| read(monitor, of).boxed())));
    }

    /// Adds to the assets that the console offers for a grant.
    pub fn grantable(&mut self, assets: fn(&Game) -> Vec<String>) {
        self.extensions.grantable.push(assets);
    }

    /// Names what `register` adds, so that a role can leave it out with `node.without`. Its services and attached
    /// modules then do not start, and its commands and orders are refused. Its tables stay.
    pub fn feature(&mut self, name: &'static str, register: impl FnOnce(&mut Self)) {
        let before = self.extensions.counts();
        register(self);
        let after = self.extensions.counts();
        self.features.insert(name, std::array::from_fn(|index| before[index]..after[index]));
    }

    /// Says that the services and modules which `register` adds find players by [`locate`](crate::Context::locate)
    /// and [`watch`](crate::Context::watch), or not at all. A process that runs no others, and lists no service that
    /// runs once, then keeps and hears of only the avatars that it needs.
    pub fn without_whereabouts(&mut self, register: impl FnOnce(&mut Self)) {
        let before = self.avatar_readers.clone();
        register(self);
        self.avatar_readers = before;
    }

    /// Everything that clients can see and say: the game's schema, and then the services' commands and
    /// events, each under its message's name. It fails if a name is used twice.
    pub fn schema(&self, game: &Game) -> Result<Arc<Schema>, RealmError> {
        Ok(self.extensions.vocabulary.clone().follow(game.schema())?.schema)
    }

    /// Finds the mistakes in a role without starting anything.
    pub fn check(&self, role: &Role) -> Result<(), RealmError> {
        self.read(role).map(drop)
    }

    /// The services that a role can list, in the order in which they start.
    pub fn kinds(&self) -> impl Iterator<Item = &'static str> {
        self.services.iter().map(|service| service.0)
    }

    /// The plugins' tables.
    pub fn all_tables(&self) -> &[Tables] {
        &self.extensions.tables
    }

    #[doc(hidden)]
    pub fn read(&self, role: &Role) -> Result<Plan, RealmError> {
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
        let mut extensions = self.extensions.clone();
        for name in &outline.node.without {
            let Some(feature) = self.features.get(&**name.get_ref()) else {
                return Err(unknown(
                    "feature",
                    name.get_ref(),
                    name.span(),
                    self.features.keys().copied().collect(),
                ));
            };
            extensions.leave_out(feature);
        }
        let (mut plan, mut finds_anyone) = (Vec::new(), false);
        for (kind, read) in &self.services {
            let Some(listed) = outline.services.get(*kind).filter(|_| !extensions.left_out.contains(kind))
            else {
                continue;
            };
            finds_anyone |= self.avatar_readers.contains(kind)
                || listed.modules.keys().any(|name| self.avatar_readers.contains(&**name.get_ref()));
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
            check_host(role)?;
        }
        match crate::monitor::NEEDED.iter().find(|&&kind| !outline.services.contains_key(kind)) {
            Some(kind) if outline.bus.remote().is_none() => Err(RealmError(format!(
                "the role {} lacks [services.{kind}], so it is one part of a cluster: give it --bus nats://HOST:PORT",
                role.name()
            ))),
            _ => Ok(Plan(plan, extensions, outline.http, finds_anyone)),
        }
    }
}

/// A role's services, with their settings read, and whether one of them needs every avatar.
pub struct Plan(Vec<(&'static str, Start, Vec<Attach>)>, Extensions, HttpSettings, bool);

impl Plan {
    pub(crate) fn charges(self, parts: &Parts) -> Result<Vec<Charge>, RealmError> {
        parts.shared::<OnceLock<HttpSettings>>().get_or_init(|| self.2);
        parts.shared::<OnceLock<_>>().get_or_init(|| Arc::new(self.1));
        if self.3 {
            parts.directory.keep_all_avatars();
        }
        let mut charges = Vec::new();
        for (kind, start, modules) in self.0 {
            let mut setup = Setup { parts: parts.clone(), kind, modules: Vec::new(), charges };
            setup.modules = [setup.attached(kind)?, modules].concat();
            start(&mut setup)?;
            charges = setup.charges;
        }
        Ok(charges)
    }
}
