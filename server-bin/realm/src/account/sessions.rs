//! Logins through the identity provider, and the sessions that they begin. The provider's token may be good
//! for minutes, so the client is given the session's, with which it reconnects as a guest does with its own.

use std::time::Duration;

use throng_net::wire::{Reason, hex};

use super::{Accounts, Visitor, names};
use crate::limits::KEYS_FRESH;
use crate::service::Context;
use crate::store::{AccountKey, FindAccount, FindSession};

/// With the format's version. A guest's token is only hex digits.
pub(super) const SESSION_PREFIX: &str = "s1.";
const NO_PROVIDER: &str = "this realm has no identity provider";

impl Accounts {
    pub(super) fn session_length(&self) -> Duration {
        Duration::from_secs(60 * self.settings.jwt_session_minutes as u64)
    }

    pub(super) fn vouch(&mut self, cx: &mut Context<Self>, mut visitor: Visitor, token: &str) {
        let session_length = self.session_length();
        let Some((provider, read)) = &mut self.trust else {
            return visitor.refuse(cx, Reason::BadCredentials, NO_PROVIDER);
        };
        if cx.now >= self.next_reading {
            self.next_reading = cx.now + KEYS_FRESH;
            match read() {
                Ok(fresh) => *provider = fresh,
                Err(cause) => tracing::error!(cause, "kept the identity provider's earlier keys"),
            }
        }
        let vouched = match provider.check(self.clock.date(), token) {
            Ok(vouched) => vouched,
            Err(detail) => return self.reject(cx, visitor, detail),
        };
        // A client keeps only one token, so it is left with the provider's if that lasts longer.
        if vouched.seconds_left < session_length.as_secs_f64() && !session_length.is_zero() {
            let token = visitor.token.insert(format!("{SESSION_PREFIX}{}", hex(&cx.random())));
            visitor.session = Some(provider.session_hash(token));
        }
        let key = AccountKey::Subject(vouched.subject);
        visitor.ask(cx, FindAccount(key.clone()), |this, cx, visitor, found| match found {
            Some(account) => this.welcome(cx, visitor, account),
            None => {
                this.create(cx, visitor, key, None, vouched.name.and_then(|name| names::check(&name).ok()))
            }
        });
    }

    /// It gives no new token, so only the provider can prolong a session.
    pub(super) fn resume(&mut self, cx: &mut Context<Self>, visitor: Visitor, token: &str) {
        let Some((provider, _)) = &self.trust else {
            return visitor.refuse(cx, Reason::BadCredentials, NO_PROVIDER);
        };
        visitor.ask(cx, FindSession(provider.session_hash(token)), |this, cx, visitor, found| match found {
            Some(account) => this.welcome(cx, visitor, account),
            None => this.reject(cx, visitor, "the session has ended; log in again"),
        });
    }
}
