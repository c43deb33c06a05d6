//! `[services.account]`

use super::Setup;
use crate::RealmError;
use crate::account::{Accounts, Hasher};
use crate::limits::HASHERS;
use crate::role::{settings, within};
use crate::service::Stage;

settings! {
    AccountSettings {
        guests: bool = false,
        registration: bool = true,
        #[serde(deserialize_with = "within::<_, _, 1, HASHERS>")]
        hashers: usize = 1,
    }
}

pub(super) fn start(setup: &mut Setup, settings: AccountSettings) -> Result<(), RealmError> {
    for index in 0..settings.hashers {
        setup.helper(Hasher::address(index), Stage::Lobby, |service| Ok(service.with(Hasher)));
    }
    setup.each(Stage::Lobby, move |service| Ok(service.with(Accounts::new(settings.clone()))));
    Ok(())
}
