//! Throttles guesses and new accounts. Account services tell one another what they charge, so that more
//! of them do not allow more guesses.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_net::wire::Reason;

use super::Accounts;
use super::throttle::Throttle;
use crate::bus::message;
use crate::clock::Time;
use crate::limits::{ACCOUNT_GUESSES, ADDRESS_GUESSES, CHARACTER_COMMANDS};
use crate::messages::Refusal;
use crate::metrics::Metrics;
use crate::service::Context;
use crate::startup::account::AccountSettings;
use crate::store::CharacterId;

const MINUTE: Duration = Duration::from_secs(60);

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Charge {
    /// With the key of the name, if it was a password.
    Failure(Option<IpAddr>, Option<String>),
    Creation(IpAddr),
}
message!("account.charge": Charge);

pub(super) struct Guard {
    /// The tightest, so that one address alone cannot lock an account's owner out.
    pairs: Throttle<(Option<IpAddr>, String)>,
    names: Throttle<String>,
    addresses: Throttle<IpAddr>,
    creations: Throttle<IpAddr>,
    commands: Throttle<CharacterId>,
    metrics: Arc<Metrics>,
}

impl Guard {
    pub(super) fn new(settings: &AccountSettings, metrics: Arc<Metrics>) -> Self {
        let guesses = settings.guesses_per_minute;
        Self {
            pairs: Throttle::new(guesses, MINUTE),
            names: Throttle::new(guesses * ACCOUNT_GUESSES, MINUTE),
            addresses: Throttle::new(guesses * ADDRESS_GUESSES, MINUTE),
            creations: Throttle::new(settings.new_accounts_per_hour, 60 * MINUTE),
            commands: Throttle::new(CHARACTER_COMMANDS, MINUTE),
            metrics,
        }
    }

    fn allow(&self, wait: Option<Duration>, what: &str) -> Result<(), Refusal> {
        let Some(wait) = wait else { return Ok(()) };
        self.metrics.logins_throttled.add(1);
        Err(Refusal::new(
            Reason::Throttled,
            format!("too many {what}; try again in {} s", wait.as_secs_f64().ceil()),
        ))
    }

    pub(super) fn check_address(&self, now: Time, origin: Option<IpAddr>) -> Result<(), Refusal> {
        self.allow(origin.and_then(|it| self.addresses.wait(now, &it)), "failed logins from this address")
    }

    /// Charged before the password is checked, or guesses made at once would all be checked.
    pub(super) fn guess(&mut self, now: Time, origin: Option<IpAddr>, name: &str) -> Result<(), Refusal> {
        let pair = (origin, name.to_owned());
        self.allow(
            self.pairs.wait(now, &pair).max(self.names.wait(now, &pair.1)),
            "attempts at this account",
        )?;
        self.names.spend(now, name.to_owned());
        self.pairs.spend(now, pair);
        Ok(())
    }

    /// The guess was right, or could not be checked.
    pub(super) fn pardon(&mut self, now: Time, origin: Option<IpAddr>, name: String) {
        self.names.refund(now, name.clone());
        self.pairs.refund(now, (origin, name));
    }

    pub(super) fn failed(
        &mut self,
        cx: &mut Context<Accounts>,
        origin: Option<IpAddr>,
        name: Option<String>,
    ) {
        self.note(cx.now, Charge::Failure(origin, None));
        share(cx, Charge::Failure(origin, name));
    }

    pub(super) fn create(
        &mut self,
        cx: &mut Context<Accounts>,
        origin: Option<IpAddr>,
    ) -> Result<(), Refusal> {
        let Some(origin) = origin else { return Ok(()) };
        self.allow(self.creations.wait(cx.now, &origin), "new accounts from this address")?;
        self.note(cx.now, Charge::Creation(origin));
        share(cx, Charge::Creation(origin));
        Ok(())
    }

    /// Whether a player may ask the store about its characters.
    pub(super) fn command(&mut self, now: Time, character: CharacterId) -> bool {
        let allowed = self.commands.wait(now, &character).is_none();
        if allowed {
            self.commands.spend(now, character);
        }
        allowed
    }

    pub(super) fn note(&mut self, now: Time, charge: Charge) {
        match charge {
            Charge::Creation(origin) => self.creations.spend(now, origin),
            Charge::Failure(origin, name) => {
                origin.into_iter().for_each(|origin| self.addresses.spend(now, origin));
                if let Some(name) = name {
                    self.names.spend(now, name.clone());
                    self.pairs.spend(now, (origin, name));
                }
            }
        }
    }
}

fn share(cx: &mut Context<Accounts>, charge: Charge) {
    let me = cx.address();
    for other in cx.directory().all("account").into_iter().filter(|&address| address != me) {
        cx.send(other, charge.clone());
    }
}
