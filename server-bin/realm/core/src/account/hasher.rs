//! Password hashing. Each hasher is a service, so the pool is as bounded as the role says and no
//! other service waits for it.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use serde::{Deserialize, Serialize};
use throng_runtime::{Address, Module, Routes, message};

#[derive(Serialize, Deserialize)]
pub(super) struct Hash(pub(super) String);
message!("hasher.hash": Hash => Result<String, String>);

#[derive(Serialize, Deserialize)]
pub(super) struct Verify {
    pub(super) password: String,
    pub(super) hash: String,
}
message!("hasher.verify": Verify => Result<bool, String>);

pub struct Hasher;

impl Hasher {
    pub fn address(index: usize) -> Address {
        Address::new("hasher", index as u64)
    }
}

pub(crate) fn hash_password(password: &str, salt: &[u8; 16]) -> Result<String, String> {
    let hash = Argon2::default().hash_password_with_salt(password.as_bytes(), salt);
    hash.map(|hash| hash.to_string()).map_err(|error| error.to_string())
}

pub(crate) fn verify_password(password: &str, hash: &str) -> Result<bool, String> {
    PasswordHash::new(hash)
        .map(|hash| Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
        .map_err(|error| format!("a stored password hash is unreadable: {error}"))
}

impl Module for Hasher {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|_, cx, caller, Hash(password)| {
            let hash = hash_password(&password, &cx.random());
            cx.answer(caller, hash);
        });
        routes.serve(|_, cx, caller, Verify { password, hash }| {
            cx.answer(caller, verify_password(&password, &hash))
        });
    }
}
