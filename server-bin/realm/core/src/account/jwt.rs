//! Checks the tokens of a studio's own identity provider against its public keys.

use std::time::Duration;

use jsonwebtoken::jwk::{AlgorithmParameters, EllipticCurve, Jwk, JwkSet, PublicKeyUse};
use jsonwebtoken::{Algorithm, DecodingKey, DecodingKeyKind};
use ring::signature::{
    self, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey, VerificationAlgorithm,
};
use serde::Deserialize;
use throng_runtime::Time;

use super::guests::token_hash;
use crate::limits::{CLOCK_SKEW, PROVIDER_KEYS, SUBJECT_BYTES};

#[derive(Clone)]
pub struct Provider {
    issuer: String,
    audience: String,
    keys: Vec<(Jwk, DecodingKey)>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Audience {
    One(String),
    Many(Vec<String>),
}

#[derive(Deserialize)]
struct Claims {
    iss: String,
    aud: Audience,
    sub: String,
    exp: f64,
    nbf: Option<f64>,
    preferred_username: Option<String>,
}

pub(super) struct Vouched {
    /// With the issuer, so that a later provider's users get none of an earlier one's accounts.
    pub(super) subject: String,
    pub(super) name: Option<String>,
    pub(super) seconds_left: f64,
}

impl Provider {
    /// `keys` is a JSON Web Key Set.
    pub fn new(issuer: String, audience: String, keys: &str) -> Result<Self, String> {
        let set: JwkSet =
            serde_json::from_str(keys).map_err(|error| format!("not a JSON Web Key Set: {error}"))?;
        if set.keys.len() > PROVIDER_KEYS {
            return Err(format!("it has more than {PROVIDER_KEYS} keys"));
        }
        let signs =
            |key: &Jwk| key.common.public_key_use.as_ref().is_none_or(|it| *it == PublicKeyUse::Signature);
        let mut keys = Vec::new();
        for jwk in set.keys.into_iter().filter(signs) {
            match jwk.algorithm {
                AlgorithmParameters::OctetKey(_) => {
                    return Err("it holds a shared secret; give public keys only".into());
                }
                AlgorithmParameters::Other(_) => continue,
                _ => {}
            }
            let key = DecodingKey::from_jwk(&jwk).map_err(|error| format!("a key is unreadable: {error}"))?;
            keys.push((jwk, key));
        }
        if keys.is_empty() {
            return Err("it has no RSA, EC or OKP key for signatures".into());
        }
        Ok(Self { issuer, audience, keys })
    }

    /// jsonwebtoken only parses. Its own checks read the wall clock, and its crypto provider is global
    /// to the process, where a studio's code may want another.
    pub(super) fn check(&self, now: Time, token: &str) -> Result<Vouched, &'static str> {
        const MALFORMED: &str = "this is not a signed JSON Web Token";
        let header = jsonwebtoken::decode_header(token).map_err(|_| MALFORMED)?;
        let (signed, signature) = token.rsplit_once('.').ok_or(MALFORMED)?;
        let signature = base64::Engine::decode(&base64::engine::general_purpose::URL_SAFE_NO_PAD, signature);
        let signature = signature.ok().filter(|_| header.crit.is_none()).ok_or(MALFORMED)?;
        let named = |jwk: &Jwk| {
            header.kid.is_none() || jwk.common.key_id.is_none() || header.kid == jwk.common.key_id
        };
        if !self.keys.iter().any(|(jwk, key)| named(jwk) && verify(header.alg, jwk, key, signed, &signature))
        {
            return Err("the token is not signed by this realm's identity provider");
        }
        let claims: Claims = jsonwebtoken::dangerous::insecure_decode_claims(token)
            .map_err(|_| "the token needs the claims iss, aud, sub and exp")?;
        let for_us = match &claims.aud {
            Audience::One(audience) => *audience == self.audience,
            Audience::Many(audiences) => audiences.contains(&self.audience),
        };
        let seconds = |skew: Duration| (now + skew).0.as_secs_f64();
        if claims.iss != self.issuer {
            Err("the token is from another issuer")
        } else if !for_us {
            Err("the token is for another audience")
        } else if claims.exp + CLOCK_SKEW.as_secs_f64() <= seconds(Duration::ZERO) {
            Err("the token has expired")
        } else if claims.nbf.is_some_and(|nbf| nbf > seconds(CLOCK_SKEW)) {
            Err("the token is not valid yet")
        } else if !(1..=SUBJECT_BYTES).contains(&claims.sub.len()) || claims.sub.contains(char::is_control) {
            Err("the token's subject is empty, too long or not plain text")
        } else {
            Ok(Vouched {
                subject: format!("{} {}", claims.iss, claims.sub),
                name: claims.preferred_username,
                seconds_left: claims.exp - seconds(Duration::ZERO),
            })
        }
    }

    /// With the issuer and the audience, so that a change of either ends every session.
    pub(super) fn session_hash(&self, token: &str) -> [u8; 32] {
        token_hash(&format!("{}\0{}\0{token}", self.issuer, self.audience))
    }
}

/// The key's own kind decides what it can verify, so a token cannot choose a weaker reading of it.
fn verify(algorithm: Algorithm, jwk: &Jwk, key: &DecodingKey, signed: &str, signature: &[u8]) -> bool {
    use AlgorithmParameters::{EllipticCurve as Ec, OctetKeyPair as Okp};
    let rsa = |scheme: &RsaParameters| {
        let DecodingKeyKind::RsaModulusExponent { n, e } = key.kind() else { return false };
        // Some providers write the modulus with a leading zero.
        let (n, e) = (n.strip_prefix(&[0]).unwrap_or(n), &e[..]);
        RsaPublicKeyComponents { n, e }.verify(scheme, signed.as_bytes(), signature).is_ok()
    };
    let curve = |scheme: &'static dyn VerificationAlgorithm| {
        let verify =
            |point| UnparsedPublicKey::new(scheme, point).verify(signed.as_bytes(), signature).is_ok();
        key.try_get_as_bytes().is_ok_and(verify)
    };
    if jwk
        .common
        .key_algorithm
        .is_some_and(|only| only.to_string().parse::<Algorithm>().ok() != Some(algorithm))
    {
        return false;
    }
    match (algorithm, &jwk.algorithm) {
        (Algorithm::RS256, _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA256),
        (Algorithm::RS384, _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA384),
        (Algorithm::RS512, _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA512),
        (Algorithm::PS256, _) => rsa(&signature::RSA_PSS_2048_8192_SHA256),
        (Algorithm::PS384, _) => rsa(&signature::RSA_PSS_2048_8192_SHA384),
        (Algorithm::PS512, _) => rsa(&signature::RSA_PSS_2048_8192_SHA512),
        (Algorithm::ES256, Ec(it)) if it.curve == EllipticCurve::P256 => {
            curve(&signature::ECDSA_P256_SHA256_FIXED)
        }
        (Algorithm::ES384, Ec(it)) if it.curve == EllipticCurve::P384 => {
            curve(&signature::ECDSA_P384_SHA384_FIXED)
        }
        (Algorithm::EdDSA, Okp(it)) if it.curve == EllipticCurve::Ed25519 => curve(&signature::ED25519),
        _ => false,
    }
}
