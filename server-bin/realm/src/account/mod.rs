//! The account service: turns credentials into a character. It keeps nothing but its throttles, so any
//! number of them work side by side.

mod characters;
mod guard;
mod hasher;
mod jwt;
pub(crate) mod names;
mod throttle;

use std::net::IpAddr;
use std::sync::Arc;

use ring::digest::{SHA256, digest};
use throng_net::wire::{Credentials, Reason, hex};

pub(crate) use characters::{Characters, vocabulary};
#[cfg(test)]
pub(crate) use characters::{DeleteCharacter, ListCharacters};
pub(crate) use hasher::Hasher;
pub(crate) use jwt::Provider;

use self::guard::Guard;
use self::hasher::{Hash, Verify};
use crate::bus::Call;
use crate::clock::Time;
use crate::current_game::CurrentGame;
use crate::limits::{HASH_CALL, KEYS_FRESH, PASSWORD, WAITING_HASHES};
use crate::messages::{Authenticate, Refusal};
use crate::metrics::Metrics;
use crate::service::{Caller, Context, Module, Routes};
use crate::startup::account::AccountSettings;
use crate::store::{Account, AccountKey, Ban, CreateAccount, FindAccount, Name, Request, ask};

/// An identity provider, and how to read its keys as they are now.
pub(crate) type Trust = (Provider, Arc<dyn Fn() -> Result<Provider, String> + Send + Sync>);

/// A login on its way.
struct Visitor {
    caller: Caller<Authenticate>,
    origin: Option<IpAddr>,
    character: Option<String>,
    avatar: Option<String>,
    token: Option<String>,
}

impl Visitor {
    fn refuse(self, cx: &mut Context<Accounts>, reason: Reason, detail: impl Into<String>) {
        self.turn_away(cx, Refusal::new(reason, detail));
    }

    fn turn_away(self, cx: &mut Context<Accounts>, refusal: Refusal) {
        cx.answer(self.caller, Err(refusal));
    }

    /// Goes on with the store's answer, or turns the visitor away.
    fn ask<R: Request>(
        self,
        cx: &mut Context<Accounts>,
        request: R,
        then: impl FnOnce(&mut Accounts, &mut Context<Accounts>, Self, R::Outcome) + Send + 'static,
    ) {
        ask(cx, request, |this, cx, answer| match answer {
            Ok(outcome) => then(this, cx, self, outcome),
            Err(error) => self.turn_away(cx, Refusal::unavailable(error)),
        });
    }
}

pub(crate) struct Accounts {
    game: Arc<CurrentGame>,
    settings: AccountSettings,
    /// The passwords that wait at each hasher.
    hashing: Vec<usize>,
    guard: Guard,
    trust: Option<Trust>,
    next_reading: Time,
}

impl Module for Accounts {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(Self::authenticate);
        routes.on(|this, cx, _, charge| this.guard.note(cx.now, charge));
        routes.on(Self::list_characters);
        routes.on(Self::delete_character);
    }
}

/// A token is 256 random bits, so a fast hash keeps it as safe as a slow one would.
fn token_key(token: &str) -> AccountKey {
    AccountKey::TokenHash(
        digest(&SHA256, token.as_bytes()).as_ref().try_into().expect("SHA-256 has 32 bytes"),
    )
}

/// What a banned player is told.
pub(crate) fn banned(now: Time, ban: &Ban) -> Refusal {
    let term = match ban.until.map(|until| ((until - now.millis()).max(1) as u64).div_ceil(60_000)) {
        None => "for good".to_owned(),
        Some(1) => "for 1 more minute".to_owned(),
        Some(minutes @ ..120) => format!("for {minutes} more minutes"),
        Some(minutes @ ..2880) => format!("for {} more hours", minutes.div_ceil(60)),
        Some(minutes) => format!("for {} more days", minutes.div_ceil(1440)),
    };
    let colon = if ban.reason.is_empty() { "" } else { ": " };
    Refusal::new(Reason::Banned, format!("banned {term}{colon}{}", ban.reason))
}

impl Accounts {
    pub(crate) fn new(
        game: Arc<CurrentGame>,
        settings: AccountSettings,
        trust: Option<Trust>,
        metrics: Arc<Metrics>,
    ) -> Self {
        let (hashing, guard) = (vec![0; settings.hashers], Guard::new(&settings, metrics));
        Self { game, settings, hashing, guard, trust, next_reading: Time::default() }
    }

    fn authenticate(&mut self, cx: &mut Context<Self>, caller: Caller<Authenticate>, asked: Authenticate) {
        let Authenticate(login, address) = asked;
        let origin = throttle::origin(address);
        let visitor =
            Visitor { caller, origin, character: login.character, avatar: login.avatar, token: None };
        if let Err(refusal) = self.guard.check_address(cx.now, origin) {
            return visitor.turn_away(cx, refusal);
        }
        match login.credentials {
            Credentials::Guest | Credentials::Token(_) if !self.settings.guests => {
                visitor.refuse(cx, Reason::BadCredentials, "this realm admits no guests");
            }
            Credentials::Register { .. } if !self.settings.registration => {
                visitor.refuse(cx, Reason::BadCredentials, "this realm takes no new accounts");
            }
            Credentials::Guest => self.new_guest(cx, visitor),
            Credentials::Token(token) => {
                visitor.ask(cx, FindAccount(token_key(&token)), |this, cx, visitor, found| match found {
                    Some(account) => this.welcome(cx, visitor, account),
                    None => this.reject(cx, visitor, None, "this realm does not know that token"),
                });
            }
            Credentials::Register { name, password } => self.register(cx, visitor, &name, password),
            Credentials::Password { name, password } => self.log_in(cx, visitor, &name, password),
            Credentials::Jwt(token) => self.vouch(cx, visitor, &token),
            _ => visitor.refuse(cx, Reason::BadCredentials, "this realm does not take that kind of login"),
        }
    }

    fn reject(&mut self, cx: &mut Context<Self>, visitor: Visitor, name: Option<String>, detail: &str) {
        self.guard.failed(cx, visitor.origin, name);
        visitor.refuse(cx, Reason::BadCredentials, detail);
    }

    fn new_guest(&mut self, cx: &mut Context<Self>, mut visitor: Visitor) {
        if let Err(refusal) = self.check_wishes(&visitor).and_then(|_| self.guard.create(cx, visitor.origin))
        {
            return visitor.turn_away(cx, refusal);
        }
        let key = token_key(visitor.token.insert(hex(&cx.random())));
        self.create(cx, visitor, key, None, None);
    }

    fn register(&mut self, cx: &mut Context<Self>, mut visitor: Visitor, name: &str, password: String) {
        let key = match names::check(name) {
            Ok(name) => AccountKey::Name(name.key),
            Err(detail) => return visitor.refuse(cx, Reason::BadName, detail),
        };
        if password.chars().count() < PASSWORD {
            return visitor.refuse(
                cx,
                Reason::BadName,
                format!("a password has at least {PASSWORD} characters"),
            );
        }
        visitor.character.get_or_insert_with(|| name.to_owned());
        if let Err(refusal) = self.check_wishes(&visitor).and_then(|_| self.guard.create(cx, visitor.origin))
        {
            return visitor.turn_away(cx, refusal);
        }
        self.hash(cx, Hash(password), |this, cx, hash| match hash {
            Ok(hash) => this.create(cx, visitor, key, Some(hash), None),
            Err(refusal) => visitor.turn_away(cx, refusal),
        });
    }

    /// The first character has the name that the visitor chose, or else `suggested` if that is free.
    fn create(
        &mut self,
        cx: &mut Context<Self>,
        visitor: Visitor,
        key: AccountKey,
        password_hash: Option<String>,
        suggested: Option<Name>,
    ) {
        let name = match self.check_wishes(&visitor) {
            Ok(chosen) => {
                chosen.or(suggested).unwrap_or_else(|| names::invent(visitor.token.is_some(), cx.random()))
            }
            Err(refusal) => return visitor.turn_away(cx, refusal),
        };
        let create = CreateAccount { key: key.clone(), password_hash, name, avatar: visitor.avatar.clone() };
        visitor.ask(cx, create, |this, cx, visitor, made| match made {
            Some(account) => this.welcome(cx, visitor, account),
            None if visitor.character.is_some() => visitor.refuse(cx, Reason::NameTaken, characters::TAKEN),
            None => this.create(cx, visitor, key, None, None),
        });
    }

    /// An unknown name is answered without hashing: registering tells which names exist anyway.
    fn log_in(&mut self, cx: &mut Context<Self>, visitor: Visitor, name: &str, password: String) {
        const WRONG: &str = "wrong name or password";
        let Ok(Name { key, .. }) = names::check(name) else { return self.reject(cx, visitor, None, WRONG) };
        if let Err(refusal) = self.guard.guess(cx.now, visitor.origin, &key) {
            return visitor.turn_away(cx, refusal);
        }
        ask(cx, FindAccount(AccountKey::Name(key.clone())), |this, cx, found| match found {
            Ok(Some(Account { id, password_hash: Some(hash), .. })) => {
                this.hash(cx, Verify { password, hash }, move |this, cx, is_right| {
                    if matches!(is_right, Ok(false)) {
                        return this.reject(cx, visitor, Some(key), WRONG);
                    }
                    this.guard.pardon(cx.now, visitor.origin, key);
                    match is_right {
                        // Read again, since a ban may have come while the password waited.
                        Ok(_) => {
                            visitor.ask(cx, FindAccount(AccountKey::Id(id)), |this, cx, visitor, found| {
                                match found {
                                    Some(account) => this.welcome(cx, visitor, account),
                                    None => visitor.refuse(cx, Reason::BadCredentials, WRONG),
                                }
                            })
                        }
                        Err(refusal) => visitor.turn_away(cx, refusal),
                    }
                });
            }
            Ok(_) => this.reject(cx, visitor, Some(key), WRONG),
            Err(error) => {
                this.guard.pardon(cx.now, visitor.origin, key);
                visitor.turn_away(cx, Refusal::unavailable(error));
            }
        });
    }

    fn vouch(&mut self, cx: &mut Context<Self>, visitor: Visitor, token: &str) {
        let Some((provider, read)) = &mut self.trust else {
            return visitor.refuse(cx, Reason::BadCredentials, "this realm has no identity provider");
        };
        if cx.now >= self.next_reading {
            self.next_reading = cx.now + KEYS_FRESH;
            match read() {
                Ok(fresh) => *provider = fresh,
                Err(cause) => tracing::error!(cause, "kept the identity provider's earlier keys"),
            }
        }
        let vouched = match provider.check(cx.now, token) {
            Ok(vouched) => vouched,
            Err(detail) => return self.reject(cx, visitor, None, detail),
        };
        let key = AccountKey::Subject(vouched.subject);
        visitor.ask(cx, FindAccount(key.clone()), |this, cx, visitor, found| match found {
            Some(account) => this.welcome(cx, visitor, account),
            None => {
                this.create(cx, visitor, key, None, vouched.name.and_then(|name| names::check(&name).ok()))
            }
        });
    }

    /// Gives the work to the least busy hasher.
    fn hash<T, C: Call<Answer = Result<T, String>>>(
        &mut self,
        cx: &mut Context<Self>,
        work: C,
        then: impl FnOnce(&mut Self, &mut Context<Self>, Result<T, Refusal>) + Send + 'static,
    ) {
        if self.hashing.iter().sum::<usize>() >= WAITING_HASHES {
            return then(
                self,
                cx,
                Err(Refusal::new(Reason::Throttled, "too many logins at once; try again shortly")),
            );
        }
        let hasher = (0..self.hashing.len()).min_by_key(|&index| self.hashing[index]).unwrap_or_default();
        self.hashing[hasher] += 1;
        cx.call(Hasher::address(hasher), work, HASH_CALL, move |this, cx, answer| {
            this.hashing[hasher] -= 1;
            let outcome = answer.unwrap_or_else(|error| Err(format!("hasher: {error}")));
            then(this, cx, outcome.map_err(Refusal::unavailable));
        });
    }
}
