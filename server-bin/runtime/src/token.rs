//! A secret with which an operator opens the console or the metrics.

use std::fmt;

use ring::hmac;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::limits::TOKEN;
use crate::role::Secret;

/// Only its MAC is kept. Comparing those takes the same time whatever a guess has right, its length too.
#[derive(Clone)]
pub struct Token(hmac::Tag);

impl Token {
    pub fn new(token: &str) -> Self {
        Self(hmac::sign(&Self::key(), token.as_bytes()))
    }

    fn key() -> hmac::Key {
        hmac::Key::new(hmac::HMAC_SHA256, b"throng token")
    }

    pub fn is(&self, token: &[u8]) -> bool {
        hmac::verify(&Self::key(), token, self.0.as_ref()).is_ok()
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(secret)")
    }
}

impl<'de> Deserialize<'de> for Token {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        check(Secret::deserialize(deserializer)?.expose()).map(Self::new).map_err(D::Error::custom)
    }
}

pub fn check(token: &str) -> Result<&str, String> {
    let token = token.trim_ascii();
    if TOKEN.contains(&token.len()) && token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(token);
    }
    let (least, most) = (TOKEN.start(), TOKEN.end());
    Err(format!("a token is {least} to {most} printable ASCII characters, with no spaces"))
}
