//! The certificate that a server shows, and the one that it will show next.
//!
//! A certificate matters only in a handshake, so a change drops nobody. Its hash is published well
//! before it is shown, so a client that has asked for the hashes a moment ago is not turned away.

use std::{
    fmt,
    fs::File,
    io::{self, Read},
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime, UNIX_EPOCH},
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
    /// What was last logged.
    complaint: Mutex<Option<String>>,
}

#[derive(Clone)]
struct State {
    shown: Arc<CertifiedKey>,
    /// With when its turn comes.
    next: Option<(Arc<CertifiedKey>, SystemTime)>,
}

impl Certificates {
    /// How often they should be refreshed.
    #[doc(hidden)]
    pub const REFRESH: Duration = Duration::from_secs(2);

    /// Self-signed ECDSA P-256 certificates, which take turns of five days.
    pub fn generate() -> io::Result<Self> {
        Ok(Self::new(None, State::generate(SystemTime::now())?))
    }

    /// An operator's own: PEM files of the chain, with the server's certificate first, and of its key.
    pub fn open(chain: &Path, key: &Path) -> io::Result<Self> {
        Ok(Self::new(Some((chain.into(), key.into())), State { shown: load(chain, key)?, next: None }))
    }

    fn new(files: Option<(PathBuf, PathBuf)>, state: State) -> Self {
        Self(Arc::new(Keyring { files, state: state.into(), complaint: Mutex::default() }))
    }

    /// From when and until when the operator's newest certificate is valid. A self-made one has none to tell.
    pub fn validity(&self) -> Option<Range<SystemTime>> {
        let state = self.0.files.as_ref().map(|_| self.0.state())?;
        validity(state.next.as_ref().map_or(&state.shown, |(next, _)| next))
    }

    /// For a TLS server that shows them.
    #[doc(hidden)]
    pub fn resolver(&self) -> Arc<dyn ResolvesServerCert> {
        self.0.clone()
    }

    /// Renews them, and logs each new failure. It reads files.
    #[doc(hidden)]
    pub fn refresh(&self) {
        let error = self.renew(SystemTime::now()).err().map(|error| error.to_string());
        let mut last = self.0.complaint.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(error) = error.as_ref().filter(|_| error != *last) {
            tracing::warn!("{error}; the certificate stays as it is");
        }
        *last = error;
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
                    // Browsers refuse one that has expired, which is worse than a short notice.
                    let left =
                        validity(&state.shown).map(|it| it.end.duration_since(now).unwrap_or_default());
                    let notice = left.map_or(NOTICE, |left| NOTICE.min(left / 2));
                    tracing::info!(
                        "{}: the new certificate is shown in {} s",
                        chain.display(),
                        notice.as_secs()
                    );
                    state.next = Some((read, now + notice));
                }
            }
        }
        let expired =
            validity(&state.shown).map(|it| it.end).filter(|&end| state.next.is_none() && end < now);
        *self.0.state() = state;
        match (&self.0.files, expired) {
            (Some((chain, _)), Some(end)) => {
                let day = (rcgen::date_time_ymd(1970, 1, 1)
                    + end.duration_since(UNIX_EPOCH).unwrap_or_default())
                .date();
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
        let now = rcgen::date_time_ymd(1970, 1, 1) + now.duration_since(UNIX_EPOCH)?;
        (params.not_before, params.not_after) = (now - DAY, now + VALIDITY);
        let chain = vec![params.self_signed(&key)?.der().clone()];
        Ok(CertifiedKey::from_der(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into(), &provider())?)
    };
    make().map(Arc::new).map_err(|error| io::Error::other(format!("cannot make a certificate: {error}")))
}

fn validity(key: &CertifiedKey) -> Option<Range<SystemTime>> {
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
    // The certificate, its signed part, and the validity after version, serial, algorithm and issuer.
    let bound = |index| instant([0, 0, 4, index].into_iter().try_fold(&key.cert[0][..], element)?);
    Some(bound(0)?..bound(1)?)
}

/// Reads `YYYYMMDDhhmmssZ`. Until 2050, a year has two digits.
fn instant(text: &[u8]) -> Option<SystemTime> {
    let (pairs, _) = text.strip_suffix(b"Z")?.as_chunks::<2>();
    let numbers: Option<Vec<u8>> = pairs.iter().map(|pair| str::from_utf8(pair).ok()?.parse().ok()).collect();
    let (century, &[year, month, day, hour, minute, second]) = numbers.as_deref()?.split_last_chunk()?;
    let century = century.first().copied().unwrap_or(if year < 50 { 20 } else { 19 });
    let january = rcgen::date_time_ymd(i32::from(century) * 100 + i32::from(year), 1, 1);
    let midnight = january.replace_month(month.try_into().ok()?).ok()?.replace_day(day).ok()?;
    let seconds =
        midnight.unix_timestamp() + 3600 * i64::from(hour) + 60 * i64::from(minute) + i64::from(second);
    Some(UNIX_EPOCH + Duration::from_secs(seconds.max(0) as u64))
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
