//! Logins through a studio's own identity provider.

use std::time::Duration;

use base64::Engine;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as P256, EcdsaKeyPair, Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};
use throng_net::wire::{Credentials, Login, Reason};
use throng_realm_core::account::Provider;
use throng_realm_core::account::startup::AccountSettings;
use throng_realm_core::balancer::operations::{BanAccount, Kick, Unban};
use throng_store::internal::{AccountKey, BeginSession, EndSessions, FindAccount, FindSession, NewSession};

use super::accounts::{password, register};
use super::fleet::Fleet;
use super::roles::stock_role;
use super::world::World;
use crate::conformance::{Subject, account, conformance};

const ISSUER: &str = "https://id.example/";

fn encode(bytes: impl AsRef<[u8]>) -> String {
    base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(bytes)
}

fn key(seed: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
}

fn public(seed: u8) -> Value {
    json!({"kty": "OKP", "crv": "Ed25519", "x": encode(key(seed).public_key())})
}

/// The virtual clock begins at a million seconds. A null takes a claim away.
fn unsigned(algorithm: &str, changes: Value) -> String {
    let mut claims = json!({"iss": ISSUER, "aud": ["other", "game"], "sub": "u1", "exp": 1_003_600});
    claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    format!("{}.{}", encode(json!({"alg": algorithm}).to_string()), encode(claims.to_string()))
}

fn with_signature(unsigned: &str, signature: impl AsRef<[u8]>) -> Login {
    Login::new(Credentials::Jwt(format!("{unsigned}.{}", encode(signature))))
}

fn signed(seed: u8, changes: Value) -> Login {
    let unsigned = unsigned("EdDSA", changes);
    with_signature(&unsigned, key(seed).sign(unsigned.as_bytes()))
}

/// The settings of a provider with these keys.
fn provider(keys: Value) -> ([String; 3], tempfile::NamedTempFile) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("\u{feff}{}\r\n", json!({"keys": keys}))).unwrap();
    let (path, issuer) =
        (format!("account.jwt_keys={}", file.path().display()), format!("account.jwt_issuer={ISSUER}"));
    ([path, issuer, "account.jwt_audience=game".into()], file)
}

fn trusting(keys: Value) -> (Fleet, tempfile::NamedTempFile) {
    let (settings, file) = provider(keys);
    (Fleet::new(1, &settings.each_ref().map(String::as_str)), file)
}

/// The stock role `local`, with a provider and more settings over it.
fn local(more: &[&str]) -> (World, tempfile::NamedTempFile) {
    let (settings, file) = provider(json!([public(1)]));
    (World::with(&[&settings.each_ref().map(String::as_str), more].concat()), file)
}

#[test]
fn beside_a_provider_only_what_the_operator_has_switched_on_is_open() {
    for (more, expected) in [
        (&[][..], [false, false, false]),
        (&["account.guests=true"], [true, false, false]),
        (&["account.registration=true"], [false, true, true]),
        (&["account.passwords=true"], [false, false, true]),
    ] {
        let (mut world, _file) = local(more);
        let logins = [Credentials::Guest, register("Ann").credentials, password("Bob", "a").credentials];
        let open = logins.map(|credentials| {
            let client = world.connect(credentials, None);
            !world.settle(client, 1.0).closed.is_some_and(|closed| closed.1.starts_with("this realm"))
        });
        assert_eq!(open, expected, "{more:?}");
        world.enter(signed(1, json!({})).credentials, None);
    }
    let mut front = stock_role("front");
    front.set("a test", "account.jwt_keys", "keys.json");
    let front: AccountSettings = front.read(&["services", "account"]).unwrap();
    assert!(!front.admits_guests() && !front.admits_registration() && !front.admits_passwords());
}

#[test]
fn a_session_outlasts_the_providers_token_and_a_restart_and_is_not_prolonged() {
    let (mut world, _file) = local(&["account.session_minutes=2"]);
    let brief = signed(1, json!({"exp": 1_000_005})).credentials;
    let first = world.enter(brief.clone(), None);
    let (name, token) = (world.client(first).name.unwrap(), world.token(first));
    let mut world = world.restart();
    world.run(110.0);
    assert!(world.refusal(brief, None).1.contains("expired"));
    let back = world.enter(token.clone(), None);
    assert!(name.starts_with("Player-"));
    assert_eq!((world.client(back).name, world.client(back).token), (Some(name), None));
    world.run(10.0);
    assert!(world.refusal(token, None).1.contains("session has ended"));
    let lasting = world.enter(signed(1, json!({})).credentials, None);
    assert_eq!(world.client(lasting).token, None, "its client keeps the token that lasts longer");
}

#[test]
fn a_session_goes_on_at_another_front_and_host_until_a_kick_or_a_ban() {
    let (mut fleet, _file) = trusting(json!([public(1)]));
    let player = fleet.log_in(signed(1, json!({})));
    fleet.start("host1");
    fleet.kill("host0");
    fleet.run(12.0);
    let (name, back) = (fleet.name(player), fleet.log_in(fleet.again(player)));
    assert!(fleet.is_playing(back) && fleet.name(back) == name);
    fleet.call(Kick { name: name.clone(), reason: String::new() }).unwrap();
    assert_eq!(fleet.refusal(fleet.again(player)).0, Reason::BadCredentials);

    let player = fleet.log_in(signed(1, json!({})));
    fleet.call(BanAccount { name: name.clone(), reason: String::new(), seconds: None }).unwrap();
    assert_eq!(fleet.refusal(fleet.again(player)).0, Reason::Banned);
    fleet.call(Unban { name }).unwrap();
    assert_eq!(fleet.refusal(fleet.again(player)).0, Reason::BadCredentials);
}

conformance!(an_account_keeps_its_latest_sessions);

fn an_account_keeps_its_latest_sessions(s: &mut Subject) {
    let [ann, eve] = ["Ann", "Eve"].map(|name| s.run(account(name)).unwrap().id);
    let lasts = Duration::from_secs(60);
    for (account, token) in [(eve, 0), (ann, 1), (ann, 2), (ann, 3), (ann, 4), (ann, 5), (ann, 5)] {
        s.now = s.now + Duration::from_secs(1);
        let password_hash = s.run(FindAccount(AccountKey::Id(account))).unwrap().password_hash;
        let session = NewSession { token_hash: [token; 32], lasts, origin: None };
        assert!(s.run(BeginSession { account, password_hash, session }));
    }
    let owners = |s: &mut Subject| [0, 1, 2, 5].map(|token| s.run(FindSession([token; 32])).map(|it| it.id));
    assert_eq!(owners(s), [Some(eve), None, Some(ann), Some(ann)]);
    s.run(EndSessions(ann));
    assert_eq!(owners(s), [Some(eve), None, None, None]);
}

#[test]
fn a_subject_has_one_account_named_as_the_provider_suggests() {
    let (mut fleet, _file) = trusting(json!([public(1)]));
    let twins = [(); 2].map(|()| fleet.connect(signed(1, json!({"preferred_username": "Ann"}))));
    fleet.run(1.0);
    assert_eq!((twins.map(|it| fleet.name(it)), fleet.avatars()), (["Ann", "Ann"].map(String::from), 1));
    for (subject, suggested) in [("u2", "ann"), ("u3", "ann@example.com")] {
        let other = fleet.log_in(signed(1, json!({"sub": subject, "preferred_username": suggested})));
        assert!(fleet.is_playing(other) && fleet.name(other).starts_with("Player-"));
    }
}

#[test]
fn a_token_that_fails_any_check_is_refused_with_the_cause() {
    let (mut fleet, _file) = trusting(json!([public(1)]));
    let (symmetric, genuine) = (unsigned("HS256", json!({})), unsigned("EdDSA", json!({})));
    let public_as_secret = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, key(1).public_key().as_ref());
    for (login, cause) in [
        (signed(2, json!({})), "not signed by"),
        (
            with_signature(&unsigned("EdDSA", json!({"sub": "u2"})), key(1).sign(genuine.as_bytes())),
            "not signed by",
        ),
        (
            with_signature(&symmetric, ring::hmac::sign(&public_as_secret, symmetric.as_bytes())),
            "not signed by",
        ),
        (with_signature(&unsigned("none", json!({})), []), "not a signed"),
        (Login::new(Credentials::Jwt("..".into())), "not a signed"),
        (signed(1, json!({"iss": "https://id.example"})), "another issuer"),
        (signed(1, json!({"aud": "other"})), "another audience"),
        (signed(1, json!({"exp": 999_900})), "expired"),
        (signed(1, json!({"nbf": 1_000_100})), "not valid yet"),
        (signed(1, json!({"exp": null})), "needs the claims"),
        (signed(1, json!({"aud": null})), "needs the claims"),
        (signed(1, json!({"sub": ""})), "subject"),
    ] {
        let (reason, detail) = fleet.refusal(login);
        assert!(reason == Reason::BadCredentials && detail.contains(cause), "{cause}: {detail}");
    }
    assert!(Fleet::new(0, &[]).refusal(signed(1, json!({}))).1.contains("no identity provider"));
}

#[test]
fn rsa_and_elliptic_curve_tokens_are_taken() {
    // OpenSSL made the key and signed these, with RS256 and PS256.
    let rsa: Value = serde_json::from_str(include_str!("rsa.json")).unwrap();
    let random = SystemRandom::new();
    let secret = EcdsaKeyPair::generate_pkcs8(&P256, &random).unwrap();
    let curve = EcdsaKeyPair::from_pkcs8(&P256, secret.as_ref(), &random).unwrap();
    let (x, y) = curve.public_key().as_ref()[1..].split_at(32);
    let point = json!({"kty": "EC", "crv": "P-256", "alg": "ES256", "x": encode(x), "y": encode(y)});
    let (mut fleet, _file) = trusting(json!([rsa["keys"][0], point]));
    let unsigned = unsigned("ES256", json!({}));
    let tokens = rsa["tokens"].as_array().unwrap().iter();
    let logins = tokens.map(|token| Login::new(Credentials::Jwt(token.as_str().unwrap().into())));
    for login in logins.chain([with_signature(&unsigned, curve.sign(&random, unsigned.as_bytes()).unwrap())])
    {
        let player = fleet.log_in(login);
        assert_eq!(fleet.closed(player), None);
    }
}

#[test]
fn keys_rotate_without_a_restart_and_a_broken_file_keeps_the_earlier_ones() {
    let (mut fleet, file) = trusting(json!([public(1)]));
    for (keys, taken) in [("", 1), (&json!({"keys": [public(2)]}).to_string(), 2), ("{\"keys\": [", 2)] {
        std::fs::write(&file, keys).unwrap();
        fleet.run(10.0);
        for seed in [1, 2] {
            let player = fleet.connect_at("front0", signed(seed, json!({})));
            fleet.run(0.5);
            assert_eq!(fleet.is_playing(player), seed == taken, "{keys}: key {seed}");
        }
    }
}

#[test]
fn a_key_set_that_cannot_serve_says_why() {
    for (keys, cause) in [
        (json!({"keys": [{"kty": "oct", "k": "c2VjcmV0"}]}).to_string(), "shared secret"),
        (json!({"keys": []}).to_string(), "no RSA, EC or OKP key"),
        (json!({"keys": vec![public(1); 33]}).to_string(), "more than 32"),
        ("-----BEGIN PUBLIC KEY-----".into(), "not a JSON Web Key Set"),
    ] {
        let error = Provider::new(ISSUER.into(), "game".into(), &keys).err().unwrap();
        assert!(error.contains(cause), "{error}");
    }
}
