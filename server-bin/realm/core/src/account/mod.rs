//! The account service: turns credentials into a character. It keeps nothing but its throttles, so any
//! number of them work side by side.

mod characters;
mod credentials;
mod erasure;
mod export;
mod guard;
mod guests;
mod hasher;
mod jwt;
pub(crate) mod names;
mod passwords;
mod resets;
mod sessions;
pub mod startup;
mod throttle;

use std::net::IpAddr;
use std::sync::Arc;

use throng_net::wire::{Credentials, Reason};
use throng_runtime::clock::Clock;
use throng_runtime::metrics::Metrics;
use throng_runtime::{Caller, Context, Module, Routes, Time};
use throng_store::internal::{AccountKey, CreateAccount, Name, RememberAddress};
use throng_store::{Request, ask};

use self::guard::Guard;
use self::guests::Search;
use self::sessions::{PASSWORD_SESSION_PREFIX, SESSION_PREFIX};
use crate::account::startup::AccountSettings;
use crate::current_game::CurrentGame;
use crate::denial;
use crate::messages::{Authenticate, Refusal, SessionToken};
use crate::vocabulary::Vocabulary;

pub use characters::{CreateCharacter, DeleteCharacter, ListCharacters};
pub use credentials::AccountLogins;
pub use erasure::Erase;
pub(crate) use export::Document;
pub use export::ExportPart;
pub(crate) use guests::token_hash;
pub use hasher::Hasher;
pub(crate) use hasher::{hash_password, verify_password};
pub use jwt::Provider;
pub(crate) use passwords::check_password;
pub use resets::ResetPassword;
pub(crate) use resets::draw_code;
pub(crate) use throttle::Throttle;

/// An identity provider, and how to read its keys as they are now.
pub(crate) type Trust = (Provider, Arc<dyn Fn() -> Result<Provider, String> + Send + Sync>);

const NO_PASSWORDS: &str = "this realm takes no passwords";

pub fn vocabulary(words: &mut Vocabulary) {
    characters::vocabulary(words);
    credentials::vocabulary(words);
    export::vocabulary(words);
    erasure::vocabulary(words);
}

/// A login on its way.
struct Visitor {
    caller: Caller<Authenticate>,
    origin: Option<IpAddr>,
    character: Option<String>,
    avatar: Option<String>,
    /// What it is to come back with.
    token: Option<String>,
    /// What it may come back with in place of its password.
    session_token: Option<SessionToken>,
    /// The hash of either, if it begins a session.
    session: Option<[u8; 32]>,
    /// The hash that its password has matched.
    verified: Option<String>,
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
    /// Its date judges the provider's tokens.
    clock: Arc<dyn Clock>,
    next_reading: Time,
    search: Search,
    /// Those that are being sent.
    exports: usize,
    /// The kinds of service that hear of erasures.
    hearers: Vec<&'static str>,
}

impl Module for Accounts {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(Self::authenticate);
        routes.on(|this, cx, _, charge| this.guard.note(cx.now, charge));
        routes.on(Self::list_characters);
        routes.on(Self::create_character);
        routes.on(Self::delete_character);
        routes.serve(Self::reset_password);
        Self::credential_routes(routes);
        Self::export_routes(routes);
        Self::erasure_routes(routes);
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        self.delete_empty_guests(cx)
    }
}

/// What a banned player is told.
pub(crate) fn banned(reason: &str, left_ms: Option<u64>) -> Refusal {
    let term = match left_ms.map(|left| left.max(1).div_ceil(60_000)) {
        None => "for good".to_owned(),
        Some(1) => "for 1 more minute".to_owned(),
        Some(minutes @ ..120) => format!("for {minutes} more minutes"),
        Some(minutes @ ..2880) => format!("for {} more hours", minutes.div_ceil(60)),
        Some(minutes) => format!("for {} more days", minutes.div_ceil(1440)),
    };
    let colon = if reason.is_empty() { "" } else { ": " };
    Refusal::new(Reason::Banned, format!("banned {term}{colon}{reason}"))
}

impl Accounts {
    pub(crate) fn new(
        game: Arc<CurrentGame>,
        settings: AccountSettings,
        trust: Option<Trust>,
        clock: Arc<dyn Clock>,
        metrics: Arc<Metrics>,
        hearers: Vec<&'static str>,
    ) -> Self {
        let (hashing, guard) = (vec![0; settings.hashers], Guard::new(&settings, metrics));
        Self {
            game,
            settings,
            hashing,
            guard,
            trust,
            clock,
            next_reading: Time::default(),
            search: Search::default(),
            exports: 0,
            hearers,
        }
    }

    fn authenticate(&mut self, cx: &mut Context<Self>, caller: Caller<Authenticate>, asked: Authenticate) {
        let Authenticate(login, address) = asked;
        let (origin, character, avatar) = (throng_net::origin(address), login.character, login.avatar);
        let visitor = Visitor {
            caller,
            origin,
            character,
            avatar,
            token: None,
            session_token: None,
            session: None,
            verified: None,
        };
        self.search.prompt(cx.now);
        match login.credentials {
            Credentials::Token(token) if token.starts_with(SESSION_PREFIX) => {
                self.resume(cx, visitor, &token)
            }
            Credentials::Token(token) if token.starts_with(PASSWORD_SESSION_PREFIX) => {
                self.resume_password_session(cx, visitor, &token)
            }
            Credentials::Guest | Credentials::Token(_) if !self.settings.admits_guests() => {
                visitor.refuse(cx, Reason::BadCredentials, "this realm admits no guests");
            }
            Credentials::Register { .. } if !self.settings.admits_registration() => {
                visitor.refuse(cx, Reason::BadCredentials, "this realm takes no new accounts");
            }
            Credentials::Password { .. } if !self.settings.admits_passwords() => {
                visitor.refuse(cx, Reason::BadCredentials, NO_PASSWORDS);
            }
            Credentials::Guest => self.new_guest(cx, visitor),
            Credentials::Token(token) => self.returning_guest(cx, visitor, &token),
            Credentials::Register { name, password } => self.register(cx, visitor, &name, password),
            Credentials::Password { name, password } => self.log_in(cx, visitor, &name, password),
            Credentials::Jwt(token) => self.vouch(cx, visitor, &token),
            _ => visitor.refuse(cx, Reason::BadCredentials, "this realm does not take that kind of login"),
        }
    }

    /// The address's failures count only here, so that a right token gets in whatever its neighbours do.
    fn reject(&mut self, cx: &mut Context<Self>, visitor: Visitor, detail: &str) {
        if let Err(refusal) = self.guard.check_address(cx.now, visitor.origin) {
            return visitor.turn_away(cx, refusal);
        }
        self.guard.failed(cx, visitor.origin, None);
        visitor.refuse(cx, Reason::BadCredentials, detail);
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
        let is_guest = matches!(key, AccountKey::TokenHash(_));
        let name = match self.check_wishes(&visitor) {
            Ok(chosen) => chosen.or(suggested).unwrap_or_else(|| names::invent(is_guest, cx.random())),
            Err(refusal) => return visitor.turn_away(cx, refusal),
        };
        let create = CreateAccount { key: key.clone(), password_hash, name, avatar: visitor.avatar.clone() };
        visitor.ask(cx, create, |this, cx, visitor, made| match made {
            Some(account) => {
                // The account exists, so a failure here must not refuse the login. The next one mends it.
                if let AccountKey::Name(key) = key {
                    ask(cx, RememberAddress(key, visitor.origin), |_, _, _| ());
                }
                this.welcome(cx, visitor, account);
            }
            None if visitor.character.is_some() => {
                visitor.refuse(cx, Reason::NameTaken, denial::NAME_TAKEN.reason)
            }
            None => this.create(cx, visitor, key, None, None),
        });
    }
}
