//! The certificate that a server shows, and the one that it will show next.
//!
//! A certificate matters only in a handshake, so a change drops nobody. Its hash is published well
//! before it is shown, so a client that has asked for the hashes a moment ago is not turned away.

use std::{
    fmt,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime},
};

use rustls::{
    pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};

use super::{config::provider, pin::sha256};
use crate::limits::PEM_BYTES;

const DAY: Duration = Duration::from_secs(24 * 3600);
/// Browsers pin a certificate only if it is valid for at most 14 days, of which one is for slow clocks.
const VALIDITY: Duration = DAY.saturating_mul(12);
/// How long a self-made certificate is published, and then how long it is shown.
const TURN: Duration = DAY.saturating_mul(5);
/// How long a renewed file's hash is published before it is shown.
const NOTICE: Duration = Duration::from_secs(30);

/// A server's certificates. Clones share them.
#[derive(Clone, Debug)]
pub struct Certificates(pub(super) Arc<Keyring>);

pub(super) struct Keyring {
    /// The operator's chain and key.
    files: Option<(PathBuf, PathBuf)>,
    state: Mutex<State>,
}

#[derive(Clone)]
struct State {
    shown: Arc<CertifiedKey>,
    /// With when its turn comes.
    next: Option<(Arc<CertifiedKey>, SystemTime)>,
}

impl Certificates {
    /// Self-signed ECDSA P-256 certificates, which take turns of five days.
    pub fn generate() -> io::Result<Self> {
        Ok(Self(Arc::new(Keyring { files: None, state: State::generate(SystemTime::now())?.into() })))
    }

    /// An operator's own: PEM files of the chain, with the server's certificate first, and of its key.
    pub fn open(chain: &Path, key: &Path) -> io::Result<Self> {
        let state = State { shown: load(chain, key)?, next: None }.into();
        Ok(Self(Arc::new(Keyring { files: Some((chain.into(), key.into())), state })))
    }

    /// The SHA-256 of the certificate that is shown, and then of the next if there is one.
    pub fn hashes(&self) -> Vec<[u8; 32]> {
        let state = self.0.state();
        std::iter::once(&state.shown).chain(state.next.iter().map(|(next, _)| next)).map(hash).collect()
    }

    pub(crate) fn are_generated(&self) -> bool {
        self.0.files.is_none()
    }

    /// Goes on to the next certificate if its turn has come, and reads the files again. A
    /// [`Shell`](crate::shell::Shell) does so by itself. After an error, the old one is still shown.
    pub fn renew(&self, now: SystemTime) -> io::Result<()> {
        // Handshakes take the lock, so it is not held while files are read.
        let mut state = self.0.state().clone();
        let due = state.next.take_if(|(_, turn)| *turn <= now);
        match (&self.0.files, due) {
            (None, None) => return Ok(()),
            // The machine has slept, and the next would expire during its turn.
            (None, Some((_, turn))) if now > turn + DAY => state = State::generate(now)?,
            (None, Some((shown, _))) => state = State { shown, next: Some((generate(now)?, now + TURN)) },
            (Some(_), Some((shown, _))) => state.shown = shown,
            (Some((chain, key)), None) => {
                let read = load(chain, key)?;
                if read.cert == state.shown.cert {
                    state.next = None;
                } else if state.next.as_ref().is_none_or(|(next, _)| next.cert != read.cert) {
                    tracing::info!("{}: the new certificate is shown in {NOTICE:?}", chain.display());
                    state.next = Some((read, now + NOTICE));
                }
            }
        }
        let expired = expiry(&state.shown.cert[0]).filter(|end| state.next.is_none() && *end < digits(now));
        *self.0.state() = state;
        match (&self.0.files, expired) {
            (Some((chain, _)), Some(end)) => {
                let day = format!("{}-{}-{}", &end[..4], &end[4..6], &end[6..8]);
                Err(blame(chain, format!("it expired on {day}, so browsers refuse it")))
            }
            _ => Ok(()),
        }
    }
}

impl Keyring {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ResolvesServerCert for Keyring {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.state().shown.clone())
    }
}

impl fmt::Debug for Keyring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::wire::hex(&hash(&self.state().shown)))
    }
}

impl State {
    fn generate(now: SystemTime) -> io::Result<Self> {
        Ok(Self { shown: generate(now)?, next: Some((generate(now)?, now + TURN)) })
    }
}

fn hash(key: &Arc<CertifiedKey>) -> [u8; 32] {
    sha256(&key.cert[0])
}

fn generate(now: SystemTime) -> io::Result<Arc<CertifiedKey>> {
    let make = || -> Result<_, Box<dyn std::error::Error>> {
        let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        let mut params = rcgen::CertificateParams::new(["localhost".to_owned()])?;
        let now = rcgen::date_time_ymd(1970, 1, 1) + now.duration_since(SystemTime::UNIX_EPOCH)?;
        (params.not_before, params.not_after) = (now - DAY, now + VALIDITY);
        let chain = vec![params.self_signed(&key)?.der().clone()];
        Ok(CertifiedKey::from_der(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into(), &provider())?)
    };
    make().map(Arc::new).map_err(|error| io::Error::other(format!("cannot make a certificate: {error}")))
}

/// The end of a certificate's validity, as [`digits`].
fn expiry(der: &[u8]) -> Option<String> {
    /// The contents of the element at `index`, among those that `der` lists.
    fn element(mut der: &[u8], index: usize) -> Option<&[u8]> {
        let mut next = || {
            let short = usize::from(der.split_off(..2)?[1]);
            let long = der.split_off(..short.saturating_sub(0x80))?;
            let length = long.iter().fold(0, |length, &byte| length << 8 | usize::from(byte));
            der.split_off(..if long.is_empty() { short } else { length })
        };
        std::iter::from_fn(&mut next).nth(index)
    }
    // The certificate, its signed part, the validity after version, serial, algorithm and issuer, and its end.
    let time = [0, 0, 4, 1].into_iter().try_fold(der, element)?.strip_suffix(b"Z")?;
    let time = str::from_utf8(time).ok().filter(|time| time.is_ascii())?;
    // Until 2050, a year has two digits.
    Some(if time.len() == 12 { format!("20{time}") } else { time.into() }).filter(|time| time.len() == 14)
}

/// `YYYYMMDDhhmmss`.
fn digits(time: SystemTime) -> String {
    let time =
        rcgen::date_time_ymd(1970, 1, 1) + time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let ((hour, minute, second), month) = (time.to_hms(), u8::from(time.month()));
    format!("{:04}{month:02}{:02}{hour:02}{minute:02}{second:02}", time.year(), time.day())
}

fn load(chain_file: &Path, key_file: &Path) -> io::Result<Arc<CertifiedKey>> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read(chain_file)?).collect();
    let chain = chain.map_err(|error| blame(chain_file, format!("its PEM is damaged: {error}")))?;
    if chain.is_empty() {
        return Err(blame(chain_file, "it has no `-----BEGIN CERTIFICATE-----`; give a chain in PEM form"));
    }
    let text = read(key_file)?;
    if text.windows(9).any(|word| word == b"ENCRYPTED") && PrivatePkcs8KeyDer::from_pem_slice(&text).is_err()
    {
        return Err(blame(key_file, "the key has a passphrase; take it off with `openssl pkey`"));
    }
    let key = PrivateKeyDer::from_pem_slice(&text)
        .map_err(|_| blame(key_file, "it has no whole private key in PEM form"))?;
    CertifiedKey::from_der(chain, key, &provider()).map(Arc::new).map_err(|error| match error {
        rustls::Error::InconsistentKeys(_) => {
            blame(key_file, format!("it is not the key of the first certificate in {}", chain_file.display()))
        }
        rustls::Error::InvalidCertificate(_) => blame(chain_file, error),
        _ => blame(key_file, "the key must be ECDSA P-256 or P-384, Ed25519, or RSA of 2,048 to 4,096 bits"),
    })
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|open| open.take(PEM_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| blame(file, error))?;
    if bytes.len() as u64 > PEM_BYTES {
        return Err(blame(file, format!("it has over {PEM_BYTES} bytes")));
    }
    // PEM is ASCII, so this undoes byte-order marks and UTF-16.
    bytes.retain(|byte| (1..128).contains(byte));
    let lines = bytes.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    Ok(lines.filter(|line| !line.is_empty()).flat_map(|line| [line, b"\n"]).flatten().copied().collect())
}

fn blame(file: &Path, cause: impl fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("{}: {cause}", file.display()))
}
