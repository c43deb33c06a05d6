//! Logins through the identity provider, and sessions. The provider's token may be good for minutes, and a page
//! must not keep a password. So the client is given a session's token, with which it comes back as a guest does.

use std::time::Duration;

use throng_net::wire::{Reason, hex};
use throng_runtime::Context;
use throng_store::internal::{AccountKey, FindAccount, FindSession};

use super::guests::token_hash;
use super::{Accounts, NO_PASSWORDS, Visitor, names};
use crate::limits::KEYS_FRESH;
use crate::messages::SessionToken;

/// With the format's version. A guest's token is only hex digits.
pub(super) const SESSION_PREFIX: &str = "s1.";
pub(super) const PASSWORD_SESSION_PREFIX: &str = "p1.";
const NO_PROVIDER: &str = "this realm has no identity provider";

impl Accounts {
    pub(super) fn session_length(&self) -> Duration {
        Duration::from_secs(60 * self.settings.session_minutes as u64)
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
        Self::find_session(cx, visitor, provider.session_hash(token));
    }

    /// For one who is registering or giving a password. The session begins only if that succeeds.
    pub(super) fn offer_password_session(&self, cx: &mut Context<Self>, visitor: &mut Visitor) {
        (visitor.session_token, visitor.session) = self.draw_password_session(cx).unzip();
    }

    /// A token and its hash, unless the realm has no sessions.
    pub(super) fn draw_password_session(&self, cx: &mut Context<Self>) -> Option<(SessionToken, [u8; 32])> {
        (!self.session_length().is_zero()).then(|| {
            let token = format!("{PASSWORD_SESSION_PREFIX}{}", hex(&cx.random()));
            let hash = token_hash(&token);
            (SessionToken { token }, hash)
        })
    }

    pub(super) fn resume_password_session(&mut self, cx: &mut Context<Self>, visitor: Visitor, token: &str) {
        if !self.settings.admits_passwords() {
            return visitor.refuse(cx, Reason::BadCredentials, NO_PASSWORDS);
        }
        Self::find_session(cx, visitor, token_hash(token));
    }

    fn find_session(cx: &mut Context<Self>, visitor: Visitor, hash: [u8; 32]) {
        visitor.ask(cx, FindSession(hash), |this, cx, visitor, found| match found {
            Some(account) => this.welcome(cx, visitor, account),
            None => this.reject(cx, visitor, "the session has ended; log in again"),
        });
    }
}
