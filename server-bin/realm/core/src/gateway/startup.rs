//! Starts a gateway.

use throng_runtime::{RealmError, Stage};

use super::Gateway;
use crate::gateway_settings::GatewaySettings;
use crate::setup::Setup;
use crate::shell::AdvertiseEndpoint;

pub(crate) fn start(setup: &mut Setup, settings: GatewaySettings) -> Result<(), RealmError> {
    let parts = setup.parts.clone();
    let router = setup.extensions().vocabulary.clone().follow(setup.game().schema())?;
    setup.each(Stage::Door, move |service| {
        let shards = (parts.shards)(&settings, service.address())?;
        Ok(service
            .with(Gateway::new(shards, router.clone(), parts.metrics.clone()))
            .with(crate::library::announcer::ContentAnnouncer::new(parts.game.clone()))
            .with(AdvertiseEndpoint(parts.shared(), Default::default())))
    });
    Ok(())
}
