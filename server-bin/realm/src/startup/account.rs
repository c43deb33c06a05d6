//! `[services.account]`

use std::io::Read;
use std::sync::Arc;

use super::Setup;
use crate::RealmError;
use crate::account::{Accounts, Hasher, Provider, Trust};
use crate::limits::{CHARACTERS, HASHERS, PROVIDER_BYTES};
use crate::role::{settings, within};
use crate::service::Stage;

settings! {
    AccountSettings {
        guests: bool = false,
        registration: bool = true,
        #[serde(deserialize_with = "within::<_, _, 1, HASHERS>")]
        hashers: usize = 1,
        #[serde(deserialize_with = "within::<_, _, 1, CHARACTERS>")]
        characters: usize = 8,
        #[serde(deserialize_with = "within::<_, _, 1, 1_000_000>")]
        guesses_per_minute: usize = 5,
        #[serde(deserialize_with = "within::<_, _, 1, 1_000_000>")]
        new_accounts_per_hour: usize = 30,
        jwt_issuer: Option<String> = None,
        jwt_audience: Option<String> = None,
        jwt_keys: Option<String> = None,
    }
}

pub(super) fn start(setup: &mut Setup, settings: AccountSettings) -> Result<(), RealmError> {
    for index in 0..settings.hashers {
        setup.helper(Hasher::address(index), Stage::Lobby, |service| Ok(service.with(Hasher)));
    }
    let (game, metrics, provider) =
        (setup.parts.game.clone(), setup.parts.metrics.clone(), provider(&settings)?);
    setup.each(Stage::Lobby, move |service| {
        Ok(service.with(Accounts::new(game.clone(), settings.clone(), provider.clone(), metrics.clone())))
    });
    Ok(())
}

/// Reads the keys once, so that a mistake stops the start.
fn provider(settings: &AccountSettings) -> Result<Option<Trust>, RealmError> {
    let (issuer, audience, path) = match settings.clone() {
        AccountSettings { jwt_issuer: None, jwt_audience: None, jwt_keys: None, .. } => return Ok(None),
        AccountSettings {
            jwt_issuer: Some(issuer),
            jwt_audience: Some(audience),
            jwt_keys: Some(path),
            ..
        } => (issuer, audience, path),
        _ => {
            return Err(RealmError(
                "set all of account.jwt_issuer, jwt_audience and jwt_keys, or none".into(),
            ));
        }
    };
    let read = move || {
        let provider =
            read_text(&path).and_then(|keys| Provider::new(issuer.clone(), audience.clone(), &keys));
        provider.map_err(|cause| format!("{path}: {cause}"))
    };
    Ok(Some((read().map_err(RealmError)?, Arc::new(read))))
}

fn read_text(path: &str) -> Result<String, String> {
    if path.contains("://") {
        return Err("jwt_keys names a file; download the key set to one".into());
    }
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(PROVIDER_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| error.to_string())? as u64 > PROVIDER_BYTES {
        return Err(format!("it is longer than {PROVIDER_BYTES} bytes"));
    }
    throng_text::decode(&bytes).map(Into::into).map_err(|error| format!("line {}: {error}", error.line))
}
