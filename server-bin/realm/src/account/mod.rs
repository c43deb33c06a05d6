//! The account service: turns credentials into a character.

mod hasher;
mod names;

use ring::digest::{SHA256, digest};
use throng_net::wire::{Credentials, Reason, hex};

pub(crate) use hasher::Hasher;
use hasher::{Hash, Verify};

use crate::bus::Call;
use crate::limits::{HASH_CALL, PASSWORD, WAITING_HASHES};
use crate::messages::{Authenticate, Identity, Refusal};
use crate::service::{Caller, Context, Module, Routes};
use crate::startup::account::AccountSettings;
use crate::store::{Account, CreateAccount, FindAccount, ask};

type Client = Caller<Authenticate>;

pub(crate) struct Accounts {
    settings: AccountSettings,
    /// The passwords that wait at each hasher.
    hashing: Vec<usize>,
}

impl Module for Accounts {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(Self::authenticate);
    }
}

/// A token is 256 random bits, so a fast hash keeps it as safe as a slow one would.
fn token_hash(token: &str) -> [u8; 32] {
    digest(&SHA256, token.as_bytes()).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

fn refuse(cx: &mut Context<Accounts>, client: Client, reason: Reason, detail: impl Into<String>) {
    cx.answer(client, Err(Refusal::new(reason, detail)));
}

fn accept(cx: &mut Context<Accounts>, client: Client, account: Account) {
    let character = account.characters.into_iter().next();
    let identity = character.map(|character| Identity { character, token: None });
    cx.answer(client, identity.ok_or_else(|| Refusal::unavailable("an account has no character")));
}

impl Accounts {
    pub(crate) fn new(settings: AccountSettings) -> Self {
        Self { hashing: vec![0; settings.hashers], settings }
    }

    fn authenticate(
        &mut self,
        cx: &mut Context<Self>,
        client: Client,
        Authenticate(credentials): Authenticate,
    ) {
        match credentials {
            Credentials::Guest | Credentials::Token(_) if !self.settings.guests => {
                refuse(cx, client, Reason::BadCredentials, "this realm admits no guests");
            }
            Credentials::Register { .. } if !self.settings.registration => {
                refuse(cx, client, Reason::BadCredentials, "this realm takes no new accounts");
            }
            Credentials::Guest => Self::new_guest(cx, client),
            Credentials::Token(token) => Self::returning_guest(cx, client, &token),
            Credentials::Register { name, password } => self.register(cx, client, name, password),
            Credentials::Password { name, password } => Self::log_in(cx, client, &name, password),
            _ => refuse(cx, client, Reason::BadCredentials, "this realm does not take that kind of login"),
        }
    }

    fn new_guest(cx: &mut Context<Self>, client: Client) {
        let (name, token) = (names::guest(cx.random()), hex(&cx.random()));
        let (name_key, token_hash) = (names::key(&name), Some(token_hash(&token)));
        ask(
            cx,
            CreateAccount { name, name_key, password_hash: None, token_hash },
            |_, cx, made| match made {
                Ok(Some(character)) => cx.answer(client, Ok(Identity { character, token: Some(token) })),
                Ok(None) => Self::new_guest(cx, client),
                Err(error) => cx.answer(client, Err(Refusal::unavailable(error))),
            },
        );
    }

    fn returning_guest(cx: &mut Context<Self>, client: Client, token: &str) {
        ask(cx, FindAccount::TokenHash(token_hash(token)), |_, cx, found| match found {
            Ok(Some(account)) => accept(cx, client, account),
            Ok(None) => refuse(cx, client, Reason::BadCredentials, "this realm does not know that token"),
            Err(error) => cx.answer(client, Err(Refusal::unavailable(error))),
        });
    }

    fn register(&mut self, cx: &mut Context<Self>, client: Client, name: String, password: String) {
        if let Err(detail) = names::check(&name) {
            return refuse(cx, client, Reason::BadName, detail);
        }
        if password.chars().count() < PASSWORD {
            return refuse(
                cx,
                client,
                Reason::BadName,
                format!("a password has at least {PASSWORD} characters"),
            );
        }
        self.hash(cx, client, Hash(password), |cx, client, hash| {
            let name_key = names::key(&name);
            let account = CreateAccount { name, name_key, password_hash: Some(hash), token_hash: None };
            ask(cx, account, |_, cx, made| match made {
                Ok(Some(character)) => cx.answer(client, Ok(Identity { character, token: None })),
                Ok(None) => refuse(cx, client, Reason::NameTaken, "that name is taken"),
                Err(error) => cx.answer(client, Err(Refusal::unavailable(error))),
            });
        });
    }

    /// An unknown name is answered without hashing: names are public, so the timing gives nothing away.
    fn log_in(cx: &mut Context<Self>, client: Client, name: &str, password: String) {
        const WRONG: &str = "wrong name or password";
        if names::check(name).is_err() {
            return refuse(cx, client, Reason::BadCredentials, WRONG);
        }
        ask(cx, FindAccount::NameKey(names::key(name)), |this, cx, found| match found {
            Ok(Some(ref account @ Account { password_hash: Some(ref hash), .. })) => {
                let account = Account { password_hash: None, characters: account.characters.clone() };
                this.hash(
                    cx,
                    client,
                    Verify { password, hash: hash.clone() },
                    |cx, client, right| match right {
                        true => accept(cx, client, account),
                        false => refuse(cx, client, Reason::BadCredentials, WRONG),
                    },
                );
            }
            Ok(_) => refuse(cx, client, Reason::BadCredentials, WRONG),
            Err(error) => cx.answer(client, Err(Refusal::unavailable(error))),
        });
    }

    /// Gives the work to the least busy hasher, or refuses the client.
    fn hash<T, C: Call<Answer = Result<T, String>>>(
        &mut self,
        cx: &mut Context<Self>,
        client: Client,
        work: C,
        then: impl FnOnce(&mut Context<Self>, Client, T) + Send + 'static,
    ) {
        if self.hashing.iter().sum::<usize>() >= WAITING_HASHES {
            return refuse(cx, client, Reason::Throttled, "too many logins at once; try again shortly");
        }
        let hasher = (0..self.hashing.len()).min_by_key(|&index| self.hashing[index]).unwrap_or_default();
        self.hashing[hasher] += 1;
        cx.call(Hasher::address(hasher), work, HASH_CALL, move |this, cx, answer| {
            this.hashing[hasher] -= 1;
            match answer.unwrap_or_else(|error| Err(format!("hasher: {error}"))) {
                Ok(outcome) => then(cx, client, outcome),
                Err(cause) => cx.answer(client, Err(Refusal::unavailable(cause))),
            }
        });
    }
}
