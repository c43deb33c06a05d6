//! What plugins have added to the engine's services.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use serde_json::Value;
use throng_kernel::Game;
use throng_runtime::{Address, CharacterId, RealmError, Service};
use throng_store::Tables;

use crate::monitor::Monitor;
use crate::operator::OperatorRole;
use crate::parts::Parts;
use crate::setup::Setup;
use crate::vocabulary::Vocabulary;

pub(crate) type Attach = Arc<dyn Fn(Service) -> Service + Send + Sync>;
type StartModule = Arc<dyn Fn(&Setup) -> Result<Attach, RealmError> + Send + Sync>;
type Answer<T> = BoxFuture<'static, Result<T, String>>;
type Obey = Arc<dyn Fn(Monitor, Value) -> serde_json::Result<Answer<String>> + Send + Sync>;
type ReadField = Arc<dyn Fn(Monitor, CharacterId) -> Answer<Value> + Send + Sync>;
type ReadView = Arc<dyn Fn(Monitor, String) -> Answer<Table> + Send + Sync>;

/// What a plugin's [view](crate::ServiceRegistry::view) shows.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Table {
    /// Their headings.
    pub columns: Vec<String>,
    /// Each with a cell for each column.
    pub rows: Vec<Vec<String>>,
}

/// Which of the services, attached modules, commands and orders are a feature's.
pub(crate) type Feature = [Range<usize>; 4];

/// A `None` is something that the role leaves out.
#[derive(Clone, Default)]
pub(crate) struct Extensions {
    /// The plugins' services.
    pub(crate) kinds: Vec<&'static str>,
    pub(crate) left_out: Vec<&'static str>,
    /// Each with the kind of service that it joins.
    pub(crate) attached: Vec<Option<(&'static str, StartModule)>>,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) orders: Vec<(&'static str, Option<Obey>)>,
    pub(crate) permits: Vec<(&'static str, OperatorRole)>,
    pub(crate) erasure_hearers: BTreeSet<&'static str>,
    pub(crate) reports: BTreeMap<&'static str, Address>,
    pub(crate) tables: Vec<Tables>,
    pub(crate) group_service: Option<&'static str>,
    pub(crate) character_fields: Vec<(&'static str, ReadField)>,
    /// Each with what it is of.
    pub(crate) views: Vec<(&'static str, &'static str, ReadView)>,
    pub(crate) grantable: Vec<fn(&Game) -> Vec<String>>,
}

impl Extensions {
    pub(crate) fn of(parts: &Parts) -> Arc<Self> {
        parts.shared::<OnceLock<Arc<Self>>>().get().cloned().unwrap_or_default()
    }

    pub(crate) fn counts(&self) -> [usize; 4] {
        [self.kinds.len(), self.attached.len(), self.vocabulary.commands.len(), self.orders.len()]
    }

    pub(crate) fn leave_out(&mut self, feature: &Feature) {
        let [kinds, attached, commands, orders] = feature.clone();
        self.left_out.extend(&self.kinds[kinds]);
        self.attached[attached].fill(None);
        self.vocabulary.commands[commands].iter_mut().for_each(|command| command.1 = None);
        self.orders[orders].iter_mut().for_each(|order| order.1 = None);
    }
}
