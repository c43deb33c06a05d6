//! Operators' own logins: adding and removing them, and signing in with a password.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use throng_net::wire::hex;
use throng_runtime::role::Secret;
use throng_runtime::threads::lock;
use throng_runtime::{Time, random};
use throng_store::internal::{
    BeginOperatorSession, EditOperator, EndOperatorSession, FindOperatorPassword, ListOperators,
    OperatorEdit, OperatorKey,
};
use tokio::sync::Semaphore;

use super::token::access::AccessDenied;
use super::token::{OPERATOR_TOKEN, SIGN_IN_TOKEN};
use super::{Console, Outcome, trail};
use crate::account::{Throttle, check_password, hash_password, token_hash, verify_password};
use crate::extensions::Extensions;
use crate::limits::{
    OPERATOR_ADDRESSES, OPERATOR_GUESSES, OPERATOR_HASHES, OPERATOR_NAME, OPERATOR_SESSION,
    OPERATOR_STRANGE_GUESSES,
};
use crate::operator::{Operator, OperatorRole, RESERVED};

const MINUTE: Duration = Duration::from_secs(60);

/// A name, at an address's origin.
type Pair = (Option<IpAddr>, String);

/// One for each process. A node with a console need not have the account service's hashers.
pub(super) struct Passwords {
    hasher: Arc<Semaphore>,
    room: Semaphore,
    guesses: Mutex<Guesses>,
}

struct Guesses {
    pairs: Throttle<Pair>,
    addresses: Throttle<Option<IpAddr>>,
    names: Throttle<String>,
    /// Where operators have signed in, the latest last. Others' guesses do not hold them back there.
    familiar: VecDeque<Pair>,
}

impl Default for Passwords {
    fn default() -> Self {
        let guesses = Guesses {
            pairs: Throttle::new(OPERATOR_GUESSES, MINUTE),
            addresses: Throttle::new(OPERATOR_STRANGE_GUESSES, MINUTE),
            names: Throttle::new(OPERATOR_STRANGE_GUESSES, MINUTE),
            familiar: VecDeque::new(),
        };
        Self {
            hasher: Arc::new(Semaphore::new(1)),
            room: Semaphore::new(OPERATOR_HASHES),
            guesses: Mutex::new(guesses),
        }
    }
}

impl Guesses {
    /// Before the password is checked, or guesses made at once would all be. Says whether the pair is familiar.
    fn charge(&mut self, now: Time, pair: &Pair) -> Result<bool, AccessDenied> {
        let is_familiar = self.familiar.contains(pair);
        let others = self.addresses.wait(now, &pair.0).or(self.names.wait(now, &pair.1));
        if self.pairs.wait(now, pair).or(others.filter(|_| !is_familiar)).is_some() {
            return Err(AccessDenied::TooManyGuesses);
        }
        self.pairs.spend(now, pair.clone());
        if !is_familiar {
            self.addresses.spend(now, pair.0);
            self.names.spend(now, pair.1.clone());
        }
        Ok(is_familiar)
    }

    fn pardon(&mut self, now: Time, pair: Pair, was_familiar: bool) {
        if !was_familiar {
            self.addresses.refund(now, pair.0);
            self.names.refund(now, pair.1.clone());
        }
        self.pairs.refund(now, pair.clone());
        self.familiar.retain(|known| *known != pair);
        self.familiar.drain(..(self.familiar.len() + 1).saturating_sub(OPERATOR_ADDRESSES));
        self.familiar.push_back(pair);
    }
}

impl Passwords {
    /// `None` if too many wait. Strangers cannot take all the room.
    async fn work<T: Send + 'static>(
        &self,
        is_familiar: bool,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let _place = if is_familiar { None } else { Some(self.room.try_acquire().ok()?) };
        // The work keeps the permit, so that hanging up starts no second hasher.
        let permit = self.hasher.clone().acquire_owned().await.ok()?;
        tokio::task::spawn_blocking(move || (work(), permit).0).await.ok()
    }
}

fn check_name(typed: &str) -> Outcome<String> {
    let name = typed.trim().to_ascii_lowercase();
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-@".contains(&byte));
    if !is_plain || !OPERATOR_NAME.contains(&name.len()) {
        let (least, most) = (OPERATOR_NAME.start(), OPERATOR_NAME.end());
        return Err(format!("an operator's name is {least} to {most} ASCII letters, digits and `._-@`"));
    } else if RESERVED.contains(&&*name) {
        return Err(format!("the audit trail keeps the name {name} for another"));
    }
    Ok(name)
}

fn draw_token(prefix: &str) -> Outcome<String> {
    Ok(format!("{prefix}{}", hex(&random().map_err(|error| error.0)?)))
}

impl Console {
    /// Gives the token of a new sign-in, if this is an operator's password. It slows and records wrong ones.
    pub async fn sign_in(&self, peer: IpAddr, name: &str, password: String) -> Result<String, AccessDenied> {
        let name = check_name(name).map_err(|_| AccessDenied::WrongToken)?;
        let (password_hash, is_right) = self.check_operator(Some(peer), &name, password).await?;
        // An unknown name may be a password in the wrong field, so it is not recorded.
        let Some(password_hash) = password_hash else { return Err(AccessDenied::WrongToken) };
        let token = draw_token(SIGN_IN_TOKEN).map_err(|_| AccessDenied::Unavailable)?;
        let begin = BeginOperatorSession {
            name: name.clone(),
            password_hash,
            token_hash: token_hash(&token),
            lasts: OPERATOR_SESSION,
        };
        let has_begun = is_right && self.monitor.ask(begin).await.map_err(|_| AccessDenied::Unavailable)?;
        let operator = Operator { name, role: None, address: Some(peer), sign_in: None };
        let mut entry = trail::entry(
            &Extensions::of(&self.monitor.parts),
            &operator,
            &json!({ "command": super::permits::SIGN_IN }),
        )
        .map_err(|_| AccessDenied::Unavailable)?;
        let (outcome, message) = if has_begun { ("done", "") } else { ("failed", "wrong password") };
        trail::conclude(&mut entry, outcome, message);
        self.trail.write(&self.monitor, &mut entry).await;
        if has_begun { Ok(token) } else { Err(AccessDenied::WrongToken) }
    }

    /// The operator's hash, if there is one, and whether this password is right.
    async fn check_operator(
        &self,
        peer: Option<IpAddr>,
        name: &str,
        password: String,
    ) -> Result<(Option<String>, bool), AccessDenied> {
        let (pair, clock) = ((peer.and_then(throng_net::origin), name.to_owned()), &self.monitor.parts.clock);
        let is_familiar = lock(&self.passwords.guesses).charge(clock.now(), &pair)?;
        let hash = self
            .monitor
            .ask(FindOperatorPassword(name.into()))
            .await
            .map_err(|_| AccessDenied::Unavailable)?;
        let stored = hash.clone();
        let check = move || match stored {
            Some(stored) => verify_password(&password, &stored) == Ok(true),
            // A hash all the same, so that the time does not tell which operators there are.
            None => {
                let _ = std::hint::black_box(hash_password(&password, &[0; 16]));
                false
            }
        };
        let is_right = self.passwords.work(is_familiar, check).await.ok_or(AccessDenied::TooManyGuesses)?;
        if is_right {
            lock(&self.passwords.guesses).pardon(clock.now(), pair, is_familiar);
        } else {
            self.monitor.parts.metrics.tokens_refused.add(1);
        }
        Ok((hash, is_right))
    }

    async fn hash(&self, password: Secret) -> Outcome<String> {
        check_password(password.expose())?;
        let salt = random().map_err(|error| error.0)?;
        let hashed = self.passwords.work(true, move || hash_password(password.expose(), &salt)).await;
        hashed.ok_or("the password could not be hashed")?
    }

    /// Without a password it is a personal token, which is given too.
    async fn new_key(&self, password: Option<Secret>) -> Outcome<(OperatorKey, Option<String>)> {
        match password {
            Some(password) => Ok((OperatorKey::Password(self.hash(password).await?), None)),
            None => {
                draw_token(OPERATOR_TOKEN).map(|token| (OperatorKey::Token(token_hash(&token)), Some(token)))
            }
        }
    }

    async fn edit(&self, name: &str, edit: OperatorEdit) -> Outcome<()> {
        self.monitor.ask(EditOperator(name.into(), edit)).await?
    }

    pub(super) async fn operators(&self) -> Outcome {
        let operators = self.monitor.ask(ListOperators).await?.into_iter().map(|(name, role, has_password, time)| {
            json!({ "operator": name, "role": role, "login": if has_password { "password" } else { "token" }, "added": time })
        });
        Ok(json!({ "operators": operators.collect::<Vec<_>>() }))
    }

    pub(super) async fn add_operator(
        &self,
        name: &str,
        role: OperatorRole,
        password: Option<Secret>,
    ) -> Outcome {
        let (name, (key, token)) = (check_name(name)?, self.new_key(password).await?);
        self.edit(&name, OperatorEdit::Add { role: role.name().into(), key }).await?;
        Ok(json!({ "message": format!("added the operator {name}, as {role}"), "token": token }))
    }

    pub(super) async fn set_operator(
        &self,
        name: &str,
        role: Option<OperatorRole>,
        password: Option<Secret>,
        new_token: bool,
    ) -> Outcome {
        let name = check_name(name)?;
        let (edit, token, what) = match (role, password, new_token) {
            (Some(role), None, false) => {
                (OperatorEdit::Role(role.name().into()), None, format!("the role {role}"))
            }
            (None, password, new_token) if password.is_some() != new_token => {
                let (key, token) = self.new_key(password).await?;
                let what =
                    if new_token { "a new token, and no password" } else { "a new password, and no token" };
                (OperatorEdit::Key(key), token, what.into())
            }
            _ => return Err("give one of `role`, `password` and `new_token`".into()),
        };
        self.edit(&name, edit).await?;
        Ok(json!({ "message": format!("the operator {name} has {what}"), "token": token }))
    }

    pub(super) async fn remove_operator(&self, name: &str) -> Outcome<String> {
        let name = check_name(name)?;
        self.edit(&name, OperatorEdit::Remove).await.map(|()| format!("removed the operator {name}"))
    }

    pub(super) async fn change_password(
        &self,
        operator: &Operator,
        old: Secret,
        new: Secret,
    ) -> Outcome<String> {
        check_password(new.expose())?;
        let old_hash = match self.check_operator(operator.address, &operator.name, old.expose().into()).await
        {
            Ok((Some(hash), true)) => hash,
            Ok((Some(_), false)) => return Err("that is not your password".into()),
            Ok((None, _)) => return Err("you have a token, and no password".into()),
            Err(AccessDenied::Unavailable) => return Err("store: it did not answer".into()),
            Err(_) => return Err("too many wrong passwords; try again in a minute".into()),
        };
        let new_hash = self.hash(new).await?;
        self.edit(&operator.name, OperatorEdit::Password { old_hash, new_hash }).await?;
        Ok("your password is changed, and your sign-ins have ended".into())
    }

    pub(super) async fn sign_out(&self, operator: &Operator) -> Outcome<Value> {
        match operator.sign_in {
            Some(hash) if self.monitor.ask(EndOperatorSession(hash)).await? => {
                Ok(json!({ "message": "signed out" }))
            }
            _ => Err("that token is no sign-in, so it stays good".into()),
        }
    }
}
