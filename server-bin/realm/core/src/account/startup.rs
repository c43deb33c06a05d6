//! `[services.account]`

use std::fmt;
use std::io::Read;
use std::sync::Arc;

use serde::de::{Error, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};
use throng_runtime::role::{settings, within};
use throng_runtime::{RealmError, Stage};

use crate::account::{Accounts, Hasher, Provider, Trust};
use crate::limits::{CHARACTERS, HASHERS, PROVIDER_BYTES};
use crate::setup::Setup;

settings! {
    AccountSettings {
        guests: Open = Open::No,
        registration: Open = Open::UnlessProvider,
        passwords: Open = Open::UnlessProvider,
        #[serde(deserialize_with = "within::<_, _, 1, HASHERS>")]
        hashers: usize = 1,
        #[serde(deserialize_with = "within::<_, _, 1, CHARACTERS>")]
        characters: usize = 8,
        #[serde(deserialize_with = "within::<_, _, 1, 1_000_000>")]
        guesses_per_minute: usize = 5,
        #[serde(deserialize_with = "within::<_, _, 1, 1_000_000>")]
        new_accounts_per_hour: usize = 3000,
        #[serde(deserialize_with = "within::<_, _, 0, 36_500>")]
        empty_guest_days: usize = 30,
        jwt_issuer: Option<String> = None,
        jwt_audience: Option<String> = None,
        jwt_keys: Option<String> = None,
        #[serde(deserialize_with = "within::<_, _, 0, 10_080>")]
        session_minutes: usize = 720,
    }
}

/// Whether a kind of login is taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Open {
    Yes,
    No,
    UnlessProvider,
}

impl<'de> Deserialize<'de> for Open {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OpenVisitor)
    }
}

struct OpenVisitor;

impl Visitor<'_> for OpenVisitor {
    type Value = Open;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a boolean, or \"unless_provider\"")
    }

    fn visit_bool<E: Error>(self, open: bool) -> Result<Open, E> {
        Ok(if open { Open::Yes } else { Open::No })
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Open, E> {
        match text {
            "unless_provider" => Ok(Open::UnlessProvider),
            _ => Err(E::invalid_type(Unexpected::Str(text), &self)),
        }
    }
}

impl AccountSettings {
    fn is_open(&self, open: Open) -> bool {
        open == Open::Yes || (open == Open::UnlessProvider && self.jwt_keys.is_none())
    }

    pub fn admits_guests(&self) -> bool {
        self.is_open(self.guests)
    }

    pub fn admits_registration(&self) -> bool {
        self.is_open(self.registration) && self.passwords != Open::No
    }

    /// Whoever may register must be able to come back.
    pub fn admits_passwords(&self) -> bool {
        self.is_open(self.passwords) || self.admits_registration()
    }
}

pub(crate) fn start(setup: &mut Setup, settings: AccountSettings) -> Result<(), RealmError> {
    if (settings.registration, settings.passwords) == (Open::Yes, Open::No) {
        return Err(RealmError("account.registration is true, which needs account.passwords too".into()));
    }
    let (guests, registration) = (settings.admits_guests(), settings.admits_registration());
    if settings.jwt_keys.is_some() && (guests || registration) {
        tracing::warn!(guests, registration, "the role lets anyone in without the identity provider");
    }
    for index in 0..settings.hashers {
        setup.helper(Hasher::address(index), Stage::Lobby, |service| Ok(service.with(Hasher)));
    }
    let (parts, trust) = (setup.parts.clone(), provider(&settings)?);
    let hearers = Vec::from_iter(setup.extensions().erasure_hearers.iter().copied());
    setup.each(Stage::Lobby, move |service| {
        let (game, clock, metrics) = (parts.game.clone(), parts.clock.clone(), parts.metrics.clone());
        Ok(service.with(Accounts::new(
            game,
            settings.clone(),
            trust.clone(),
            clock,
            metrics,
            hearers.clone(),
        )))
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
