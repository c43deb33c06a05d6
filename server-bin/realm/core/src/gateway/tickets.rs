//! Tickets, with which a client that one gateway has accepted enters at another.
//!
//! The gateway that will take a ticket is the one that signs it, with a key that it made at its start.
//! So no secret is shared, and a ticket is void at every other gateway and after a restart.

use std::collections::BTreeMap;

use ring::hmac;
use throng_net::wire::{hex, unhex};
use throng_runtime::Time;

use crate::limits::{CLIENTS, TICKET};

const VERSION: &str = "1";

pub(super) struct Tickets<T> {
    key: hmac::Key,
    last: u64,
    /// By serial number, and so by expiry. Taking one out is what makes it single-use.
    unused: BTreeMap<u64, (Time, T)>,
}

impl<T> Tickets<T> {
    pub(super) fn new(key: [u8; 32]) -> Self {
        Self { key: hmac::Key::new(hmac::HMAC_SHA256, &key), last: 0, unused: BTreeMap::new() }
    }

    /// `None` if too many are out.
    pub(super) fn issue(&mut self, now: Time, bearer: T) -> Option<String> {
        while self.unused.first_key_value().is_some_and(|(_, (expiry, _))| *expiry <= now) {
            self.unused.pop_first();
        }
        if self.unused.len() >= CLIENTS {
            return None;
        }
        self.last += 1;
        self.unused.insert(self.last, (now + TICKET, bearer));
        let signed = format!("{VERSION}.{}", self.last);
        let signature = hmac::sign(&self.key, signed.as_bytes());
        Some(format!("{signed}.{}", hex(signature.as_ref().try_into().ok()?)))
    }

    pub(super) fn redeem(&mut self, now: Time, ticket: &str) -> Result<T, &'static str> {
        let serial = self.serial(ticket).ok_or("this ticket was not issued here")?;
        match self.unused.remove(&serial) {
            Some((expiry, bearer)) if now < expiry => Ok(bearer),
            _ => Err("this ticket has been used, or has expired"),
        }
    }

    fn serial(&self, ticket: &str) -> Option<u64> {
        let (signed, signature) = ticket.rsplit_once('.')?;
        hmac::verify(&self.key, signed.as_bytes(), &unhex(signature)?).ok()?;
        signed.split_once('.')?.1.parse().ok()
    }

    pub(super) fn revoke(&mut self, mut revoked: impl FnMut(&T) -> bool) {
        self.unused.retain(|_, (_, bearer)| !revoked(bearer));
    }
}
