//! Registering, and logging in with a password.

use throng_net::limits::SECRET_BYTES;
use throng_net::wire::Reason;
use throng_runtime::{Call, Context};
use throng_store::ask;
use throng_store::internal::{AccountKey, FindPassword, Name, RememberAddress};

use super::guard::Guess;
use super::hasher::{Hash, Verify};
use super::{Accounts, Hasher, Visitor, names};
use crate::limits::{FAMILIAR_HASHES, HASH_CALL, PASSWORD, WAITING_HASHES};
use crate::messages::Refusal;

pub(super) const WRONG: &str = "wrong name or password";

/// A longer one could be stored, but no login could carry it.
pub(crate) fn check_password(password: &str) -> Result<(), String> {
    if password.chars().count() < PASSWORD {
        Err(format!("a password has at least {PASSWORD} characters"))
    } else if password.len() > SECRET_BYTES {
        Err(format!("a password has at most {SECRET_BYTES} bytes"))
    } else {
        Ok(())
    }
}

impl Accounts {
    pub(super) fn register(
        &mut self,
        cx: &mut Context<Self>,
        mut visitor: Visitor,
        name: &str,
        password: String,
    ) {
        let key = match names::check(name) {
            Ok(name) => AccountKey::Name(name.key),
            Err(detail) => return visitor.refuse(cx, Reason::BadName, detail),
        };
        if let Err(rule) = check_password(&password) {
            return visitor.refuse(cx, Reason::BadName, rule);
        }
        visitor.character.get_or_insert_with(|| name.to_owned());
        if let Err(refusal) = self.check_wishes(&visitor).and_then(|_| self.guard.create(cx, visitor.origin))
        {
            return visitor.turn_away(cx, refusal);
        }
        self.offer_password_session(cx, &mut visitor);
        self.hash(cx, Hash(password), false, |this, cx, hash| match hash {
            Ok(hash) => this.create(cx, visitor, key, Some(hash), None),
            Err(refusal) => visitor.turn_away(cx, refusal),
        });
    }

    /// An unknown name is answered without hashing: registering tells which names exist anyway.
    pub(super) fn log_in(
        &mut self,
        cx: &mut Context<Self>,
        mut visitor: Visitor,
        name: &str,
        password: String,
    ) {
        let Ok(Name { key, .. }) = names::check(name) else { return self.reject(cx, visitor, WRONG) };
        let mut guess = match self.guard.guess(cx.now, visitor.origin, key.clone()) {
            Ok(guess) => guess,
            Err(refusal) => return visitor.turn_away(cx, refusal),
        };
        self.offer_password_session(cx, &mut visitor);
        ask(cx, FindPassword(key, visitor.origin), move |this, cx, found| {
            let found = found.map_err(Refusal::unavailable).and_then(|found| match found {
                Some((hash, true)) => Ok(Some(hash)),
                found => this.guard.unfamiliar(cx.now, &mut guess).map(|()| found.map(|(hash, _)| hash)),
            });
            match found {
                Ok(Some(hash)) => {
                    visitor.verified = Some(hash.clone());
                    this.hash(cx, Verify { password, hash }, !guess.is_unfamiliar, |this, cx, is_right| {
                        this.judge(cx, visitor, guess, is_right);
                    });
                }
                unhashed => this.judge(cx, visitor, guess, unhashed.map(|_| false)),
            }
        });
    }

    fn judge(
        &mut self,
        cx: &mut Context<Self>,
        visitor: Visitor,
        guess: Guess,
        is_right: Result<bool, Refusal>,
    ) {
        if matches!(is_right, Ok(false)) {
            self.guard.failed(cx, visitor.origin, Some(guess));
            return visitor.refuse(cx, Reason::BadCredentials, WRONG);
        }
        let remember = RememberAddress(guess.name.clone(), visitor.origin);
        self.guard.pardon(cx.now, guess);
        match is_right {
            // The account is read only now, since a ban may have come while the password waited.
            Ok(_) => visitor.ask(cx, remember, |this, cx, visitor, found| match found {
                Some(account) => this.welcome(cx, visitor, account),
                None => visitor.refuse(cx, Reason::BadCredentials, WRONG),
            }),
            Err(refusal) => visitor.turn_away(cx, refusal),
        }
    }

    /// Gives the work to the least busy hasher. Strangers cannot take all the room.
    pub(super) fn hash<T, C: Call<Answer = Result<T, String>>>(
        &mut self,
        cx: &mut Context<Self>,
        work: C,
        is_familiar: bool,
        then: impl FnOnce(&mut Self, &mut Context<Self>, Result<T, Refusal>) + Send + 'static,
    ) {
        if self.hashing.iter().sum::<usize>() >= WAITING_HASHES + usize::from(is_familiar) * FAMILIAR_HASHES {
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
