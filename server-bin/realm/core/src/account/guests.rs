//! Guests: new ones, those who come back, and deleting those who never do and have nothing.

use std::time::Duration;

use ring::digest::{SHA256, digest};
use throng_net::wire::hex;
use throng_runtime::{Context, Time};
use throng_store::ask;
use throng_store::internal::{AccountKey, DeleteEmptyGuests, Examined, ReturnGuest};
use throng_store::limits::GUEST_BATCH;

use super::{Accounts, Visitor};
use crate::limits::{GUEST_BATCH_PAUSE, GUEST_SEARCH_PAUSE};

/// A token is 256 random bits, so a fast hash keeps it as safe as a slow one would.
pub(crate) fn token_hash(token: &str) -> [u8; 32] {
    digest(&SHA256, token.as_bytes()).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// The search for abandoned guests. Only logins repeat it, so that a realm without players sleeps.
#[derive(Default)]
pub(super) enum Search {
    #[default]
    Unstarted,
    Due(Time),
    Running,
    Ended(Time),
}

impl Search {
    pub(super) fn prompt(&mut self, now: Time) {
        if matches!(*self, Self::Ended(then) if now - then >= GUEST_SEARCH_PAUSE) {
            *self = Self::Due(now);
        }
    }
}

impl Accounts {
    pub(super) fn new_guest(&mut self, cx: &mut Context<Self>, mut visitor: Visitor) {
        if let Err(refusal) = self.check_wishes(&visitor).and_then(|_| self.guard.create(cx, visitor.origin))
        {
            return visitor.turn_away(cx, refusal);
        }
        let key = AccountKey::TokenHash(token_hash(visitor.token.insert(hex(&cx.random()))));
        self.create(cx, visitor, key, None, None);
    }

    pub(super) fn returning_guest(&mut self, cx: &mut Context<Self>, visitor: Visitor, token: &str) {
        visitor.ask(cx, ReturnGuest(token_hash(token)), |this, cx, visitor, found| match found {
            Some(account) => this.welcome(cx, visitor, account),
            None => this.reject(cx, visitor, "this realm does not know that token"),
        });
    }

    /// Returns when to run again.
    pub(super) fn delete_empty_guests(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let days = Some(self.settings.empty_guest_days as u64).filter(|&days| days > 0)?;
        match self.search {
            // Not at once: the store may be starting too, with saves of the last run still to come.
            Search::Unstarted => self.search = Search::Due(cx.now + GUEST_SEARCH_PAUSE),
            Search::Due(due) if due <= cx.now => {
                self.search = Search::Running;
                let (idle, transient) =
                    (Duration::from_secs(days * 86_400), self.game.get().transient_components());
                ask(cx, DeleteEmptyGuests { idle, transient }, |this, cx, examined| {
                    match &examined {
                        Ok(Examined { deleted: 0, .. }) => {}
                        Ok(Examined { deleted, .. }) => tracing::info!(deleted, "deleted abandoned guests"),
                        Err(cause) => tracing::warn!(%cause, "cannot search for abandoned guests"),
                    }
                    this.search = match examined {
                        Ok(Examined { guests: GUEST_BATCH, .. }) => Search::Due(cx.now + GUEST_BATCH_PAUSE),
                        _ => Search::Ended(cx.now),
                    };
                });
            }
            _ => {}
        }
        if let Search::Due(due) = self.search { Some(due) } else { None }
    }
}
