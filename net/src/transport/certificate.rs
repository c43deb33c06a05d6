//! A self-made certificate, and its verification by hash.

use std::{
    fmt, io,
    sync::Arc,
    time::{Duration, SystemTime},
};

use rustls::{
    CertificateError, DigitallySignedStruct, Error, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime},
};

/// Browsers pin a certificate only if it is valid for at most 14 days.
const VALIDITY: Duration = Duration::from_secs(13 * 24 * 3600);
const CLOCK_SKEW: Duration = Duration::from_secs(3600);

/// A server's certificate and private key.
#[derive(Clone)]
pub struct Certificate {
    pub(super) der: CertificateDer<'static>,
    pub(super) key: Arc<PrivatePkcs8KeyDer<'static>>,
}

impl Certificate {
    /// Makes a self-signed ECDSA P-256 certificate.
    pub fn generate() -> io::Result<Self> {
        let make = || {
            let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
            let mut params = rcgen::CertificateParams::new(["localhost".to_owned()])?;
            let now = rcgen::date_time_ymd(1970, 1, 1) + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            (params.not_before, params.not_after) = (now - CLOCK_SKEW, now + VALIDITY);
            let der = params.self_signed(&key)?.der().clone();
            Ok(Self { der, key: Arc::new(key.serialize_der().into()) })
        };
        make().map_err(|error: rcgen::Error| io::Error::other(format!("cannot make a certificate: {error}")))
    }

    /// The SHA-256 of its DER form, which clients pin.
    pub fn hash(&self) -> [u8; 32] {
        sha256(&self.der)
    }
}

impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Certificate({})", crate::wire::hex(&self.hash()))
    }
}

fn sha256(bytes: &[u8]) -> [u8; 32] {
    ring::digest::digest(&ring::digest::SHA256, bytes).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// Trusts the holder of one certificate's key, whatever its names and dates.
#[derive(Debug)]
pub(super) struct Pin {
    pub(super) hash: [u8; 32],
    pub(super) algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if sha256(certificate) == self.hash {
            Ok(ServerCertVerified::assertion())
        } else {
            Err(CertificateError::ApplicationVerificationFailure.into())
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
