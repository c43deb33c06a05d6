//! Tells the services that keep names in memory of an account's erasure.

use serde::{Deserialize, Serialize};
use throng_runtime::{AccountId, CharacterId, Module, Routes, message};

/// The [event](crate::Routes::on_event) that is raised, once or more, in each service that
/// [hears of erasures](crate::ServiceRegistry::hears_erasures). The store has committed it. The bus can lose it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Erased {
    /// The account that is gone.
    pub account: AccountId,
    /// All that it had.
    pub characters: Vec<CharacterId>,
}
message!("account.erased": Erased);

/// A message has one handler in a service, and an event any number.
pub(crate) struct ErasureRelay;

impl Module for ErasureRelay {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|_, cx, _, erased: Erased| cx.raise(erased));
    }
}
