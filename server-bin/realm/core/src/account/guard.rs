//! Throttles guesses and new accounts. Account services tell one another what they charge, so that more
//! of them do not allow more guesses.
//!
//! At an address that is familiar to an account, only the wrong passwords given there for that account
//! count. So no number of strangers elsewhere can lock its owner out.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_net::wire::Reason;
use throng_runtime::metrics::Metrics;
use throng_runtime::{AccountId, CharacterId, Context, Time, message};

use super::Accounts;
use super::throttle::Throttle;
use crate::account::startup::AccountSettings;
use crate::limits::{ACCOUNT_GUESSES, ADDRESS_FAILURES, CHARACTER_COMMANDS, EXPORTS_PER_HOUR};
use crate::messages::Refusal;

const MINUTE: Duration = Duration::from_secs(60);

/// A password that has been charged as if it were wrong.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Guess {
    origin: Option<IpAddr>,
    /// The key of the account's name.
    pub(super) name: String,
    /// It has been charged to the account too.
    pub(super) is_unfamiliar: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Charge {
    Failure(Option<IpAddr>, Option<Guess>),
    Creation(IpAddr),
    Proof(AccountId),
    Export(AccountId),
}
message!("account.charge": Charge);

pub(super) struct Guard {
    /// The tightest, so that one address alone cannot close an account to unfamiliar ones.
    pairs: Throttle<(Option<IpAddr>, String)>,
    names: Throttle<String>,
    addresses: Throttle<IpAddr>,
    creations: Throttle<IpAddr>,
    commands: Throttle<CharacterId>,
    /// Only those who are logged in can spend these, so no stranger holds an account back.
    proofs: Throttle<AccountId>,
    exports: Throttle<AccountId>,
    metrics: Arc<Metrics>,
}

impl Guard {
    pub(super) fn new(settings: &AccountSettings, metrics: Arc<Metrics>) -> Self {
        let guesses = settings.guesses_per_minute;
        Self {
            pairs: Throttle::new(guesses, MINUTE),
            names: Throttle::new(guesses * ACCOUNT_GUESSES, MINUTE),
            addresses: Throttle::new(guesses * ADDRESS_FAILURES.0, ADDRESS_FAILURES.1),
            creations: Throttle::new(settings.new_accounts_per_hour, 60 * MINUTE),
            commands: Throttle::new(CHARACTER_COMMANDS, MINUTE),
            proofs: Throttle::new(guesses, MINUTE),
            exports: Throttle::new(EXPORTS_PER_HOUR, 60 * MINUTE),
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
    pub(super) fn guess(
        &mut self,
        now: Time,
        origin: Option<IpAddr>,
        name: String,
    ) -> Result<Guess, Refusal> {
        let pair = (origin, name.clone());
        self.allow(self.pairs.wait(now, &pair), "attempts at this account")?;
        self.pairs.spend(now, pair);
        Ok(Guess { origin, name, is_unfamiliar: false })
    }

    /// The account's owner has not logged in from the guess's address.
    pub(super) fn unfamiliar(&mut self, now: Time, guess: &mut Guess) -> Result<(), Refusal> {
        self.check_address(now, guess.origin)?;
        self.allow(self.names.wait(now, &guess.name), "attempts at this account")?;
        self.names.spend(now, guess.name.clone());
        guess.is_unfamiliar = true;
        Ok(())
    }

    /// The guess was right, or was not checked.
    pub(super) fn pardon(&mut self, now: Time, Guess { origin, name, is_unfamiliar }: Guess) {
        if is_unfamiliar {
            self.names.refund(now, name.clone());
        }
        self.pairs.refund(now, (origin, name));
    }

    pub(super) fn failed(
        &mut self,
        cx: &mut Context<Accounts>,
        origin: Option<IpAddr>,
        guess: Option<Guess>,
    ) {
        self.note(cx.now, Charge::Failure(origin, None));
        share(cx, Charge::Failure(origin, guess));
    }

    pub(super) fn create(
        &mut self,
        cx: &mut Context<Accounts>,
        origin: Option<IpAddr>,
    ) -> Result<(), Refusal> {
        self.check_address(cx.now, origin)?;
        let Some(origin) = origin else { return Ok(()) };
        self.allow(self.creations.wait(cx.now, &origin), "new accounts from this address")?;
        self.charge(cx, Charge::Creation(origin));
        Ok(())
    }

    /// A password that a command carries. A right one counts too, since it costs two hashes.
    pub(super) fn proof(&mut self, cx: &mut Context<Accounts>, account: AccountId) -> Result<(), Refusal> {
        self.allow(self.proofs.wait(cx.now, &account), "attempts at this account")?;
        self.charge(cx, Charge::Proof(account));
        Ok(())
    }

    pub(super) fn export(&mut self, cx: &mut Context<Accounts>, account: AccountId) -> bool {
        let allowed = self.exports.wait(cx.now, &account).is_none();
        if allowed {
            self.charge(cx, Charge::Export(account));
        }
        allowed
    }

    fn charge(&mut self, cx: &mut Context<Accounts>, charge: Charge) {
        self.note(cx.now, charge.clone());
        share(cx, charge);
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
            Charge::Proof(account) => self.proofs.spend(now, account),
            Charge::Export(account) => self.exports.spend(now, account),
            Charge::Failure(origin, guess) => {
                origin.into_iter().for_each(|origin| self.addresses.spend(now, origin));
                if let Some(Guess { origin, name, is_unfamiliar }) = guess {
                    if is_unfamiliar {
                        self.names.spend(now, name.clone());
                    }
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
