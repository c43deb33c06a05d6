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

impl Module for Hasher {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|_, cx, caller, Hash(password)| {
            let hash = Argon2::default().hash_password_with_salt(password.as_bytes(), &cx.random::<16>());
            cx.answer(caller, hash.map(|hash| hash.to_string()).map_err(|error| error.to_string()));
        });
        routes.serve(|_, cx, caller, Verify { password, hash }| {
            let verdict = PasswordHash::new(&hash)
                .map(|hash| Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
                .map_err(|error| format!("a stored password hash is unreadable: {error}"));
            cx.answer(caller, verdict);
        });
    }
}
