//! The engine's own services and words.

use throng_runtime::{RealmError, Stage};
use throng_store::internal::{Cache, StopOrder, StoreModule, StoreSettings};

use crate::player::{Confirmed, Denied};
use crate::registry::ServiceRegistry;
use crate::setup::Setup;
use crate::vocabulary::Vocabulary;
use crate::{account, admin, balancer, gateway, library, map};

impl ServiceRegistry {
    /// The services without which nobody can play, and the console.
    pub fn engine() -> Self {
        let mut registry = Self::empty();
        registry.service("store", start_store);
        registry.service("account", account::startup::start);
        registry.service("host", map::startup::start);
        registry.service("balancer", balancer::startup::start);
        registry.service("gateway", gateway::startup::start);
        registry.service("console", admin::token::start);
        registry.hears_erasures("balancer");
        (registry.extensions.kinds, registry.extensions.vocabulary) = (Vec::new(), Vocabulary::engine());
        registry.avatar_readers.clear();
        registry
    }
}

impl Vocabulary {
    /// The commands and events of those services.
    pub fn engine() -> Self {
        let mut words = Self::default();
        words.event::<Denied>();
        words.event::<Confirmed>();
        gateway::vocabulary(&mut words);
        account::vocabulary(&mut words);
        balancer::vocabulary(&mut words);
        library::announcer::vocabulary(&mut words);
        map::vocabulary(&mut words);
        words
    }
}

fn start_store(setup: &mut Setup, settings: StoreSettings) -> Result<(), RealmError> {
    let (parts, extensions) = (setup.parts.clone(), setup.extensions());
    setup.each(Stage::Vault, move |service| {
        let cache = Cache::new(settings.cache_megabytes << 20, parts.metrics.clone());
        let store =
            StoreModule::new((parts.store)(&settings)?, cache, parts.clock.clone(), parts.metrics.clone());
        let writers = [&["map"], &extensions.kinds[..]].concat();
        Ok(store.join(service.with(StopOrder::new(writers)), &extensions.tables))
    });
    Ok(())
}
