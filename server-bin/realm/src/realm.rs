//! A running process, with the stock services unless it is given others.

use std::net::SocketAddr;
use std::path::Path;

use throng_kernel::Game;

use crate::{Monitor, RealmError, Role, Services};

/// One running process of a realm. Dropping it stops it, as [`Realm::stop`] does.
pub struct Realm(throng_realm_core::Realm);

impl Realm {
    /// As [`Realm::start_with`], with the stock services.
    pub fn start(game: Game, role: &Role, data: &Path) -> Result<Self, RealmError> {
        Self::start_with(&Services::stock(), game, role, data)
    }

    /// Joins the bus and starts the role's services. Unless the role names a store, it is kept in the
    /// folder `data`. This blocks, so call it outside any async runtime.
    pub fn start_with(services: &Services, game: Game, role: &Role, data: &Path) -> Result<Self, RealmError> {
        throng_realm_core::Realm::start(services, game, role, data).map(Self)
    }

    /// Where this process's gateway listens, if it has one.
    pub fn quic_address(&self) -> Option<SocketAddr> {
        self.0.quic_address()
    }

    /// A handle for HTTP and the like.
    pub fn monitor(&self) -> Monitor {
        self.0.monitor()
    }

    /// Tells the clients why, and saves everyone. It fails if a service kept panicking, or if the store did not
    /// take everything. That is then kept in the data folder, for the next start.
    pub fn stop(self) -> Result<(), RealmError> {
        self.0.stop()
    }
}
