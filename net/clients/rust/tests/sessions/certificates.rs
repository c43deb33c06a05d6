//! Certificates that take turns, and an operator's own.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::PublicKeyData;
use sha2::{Digest, Sha256};
use throng_client::{Client, Reason};
use throng_net::Certificates;

use crate::realm::{Realm, guest, play};

pub(crate) fn in_days(days: u64) -> SystemTime {
    SystemTime::now() + Duration::from_secs(days * 24 * 3600 + 60)
}

/// A certificate for `localhost` that is valid for centuries, as no browser would pin.
pub(crate) struct Own {
    pub(crate) chain: String,
    pub(crate) key: String,
    hash: [u8; 32],
    /// The hash of its public key, as Chromium is told to trust it.
    pub(crate) public: String,
}

impl Own {
    pub(crate) fn new() -> Self {
        Self::until(2400)
    }

    fn until(year: i32) -> Self {
        let mut params = rcgen::CertificateParams::new(["localhost".to_owned()]).unwrap();
        params.not_after = rcgen::date_time_ymd(year, 2, 3);
        let signing_key = rcgen::KeyPair::generate().unwrap();
        let made = rcgen::CertifiedKey { cert: params.self_signed(&signing_key).unwrap(), signing_key };
        let pem = |label: &str, der: &[u8]| {
            let lines = Vec::from_iter(der.chunks(48).map(|line| BASE64_STANDARD.encode(line))).join("\n");
            format!("-----BEGIN {label}-----\n{lines}\n-----END {label}-----\n")
        };
        Self {
            chain: pem("CERTIFICATE", made.cert.der()),
            key: pem("PRIVATE KEY", &made.signing_key.serialize_der()),
            hash: Sha256::digest(made.cert.der()).into(),
            public: BASE64_STANDARD.encode(Sha256::digest(made.signing_key.subject_public_key_info())),
        }
    }

    pub(crate) fn open(&self, folder: &Path) -> Certificates {
        open(folder, &self.chain, &self.key).unwrap()
    }
}

fn files(folder: &Path) -> [PathBuf; 2] {
    [folder.join("chain.pem"), folder.join("key.pem")]
}

fn open(folder: &Path, chain: impl AsRef<[u8]>, key: impl AsRef<[u8]>) -> Result<Certificates, String> {
    let files = files(folder);
    fs::write(&files[0], chain).and(fs::write(&files[1], key)).unwrap();
    Certificates::open(&files[0], &files[1]).map_err(|error| error.to_string())
}

/// Connects one more client that trusts `hashes`. Returns whether it, and all before it, then get state.
fn joins(realm: &Realm, clients: &mut Vec<Client>, hashes: &[[u8; 32]]) -> bool {
    realm.http.announce(realm.server.quic(), hashes);
    clients.push(guest(&realm.http.discover()));
    let before = Vec::from_iter(clients.iter_mut().map(|it| it.session().counts().state_packets));
    play(clients, |clients| {
        let settled = |(it, before): (&mut Client, &u64)| {
            it.session().closed().is_some() || it.session().counts().state_packets > before + 3
        };
        clients.iter_mut().zip(&before).all(settled)
    });
    let refused =
        clients.pop_if(|it| it.session().closed().is_some_and(|it| it.reason == Reason::Certificate));
    assert!(clients.iter_mut().all(|it| it.session().closed().is_none()));
    refused.is_none()
}

#[test]
fn certificates_take_turns_without_dropping_anyone_or_refusing_one_who_has_just_asked() {
    let certificates = Certificates::generate().unwrap();
    let (realm, clients) = (Realm::with(&certificates, 3, |_| ()), &mut Vec::new());
    let first = realm.handle.endpoint().certificates;
    assert!(joins(&realm, clients, &first[..1]));
    certificates.renew(in_days(4)).unwrap();
    assert_eq!(certificates.hashes(), first);

    certificates.renew(in_days(5)).unwrap();
    let second = realm.handle.endpoint().certificates;
    assert!(second[0] == first[1] && !first.contains(&second[1]));
    assert!(joins(&realm, clients, &first) && !joins(&realm, clients, &first[..1]));
    assert_eq!(realm.game.lock().unwrap().gone, []);

    certificates.renew(in_days(40)).unwrap();
    assert!(
        !second.contains(&certificates.hashes()[0]),
        "one that expired while the machine slept is skipped"
    );
}

#[test]
fn an_operators_renewed_files_are_announced_and_then_shown() {
    let (folder, old, new) = (tempfile::tempdir().unwrap(), Own::new(), Own::new());
    let (certificates, [chain, key]) = (old.open(folder.path()), files(folder.path()));
    let (realm, clients) = (Realm::with(&certificates, 3, |_| ()), &mut Vec::new());
    assert!(!realm.handle.endpoint().pinned && joins(&realm, clients, &[old.hash]));

    fs::write(&chain, &new.chain).unwrap();
    assert!(certificates.renew(SystemTime::now()).unwrap_err().to_string().contains("not the key"));
    assert!(joins(&realm, clients, &[old.hash]), "a renewal that is half done does no harm");

    fs::write(&key, &new.key).unwrap();
    play(clients, |_| realm.handle.endpoint().certificates == [old.hash, new.hash]);
    certificates.renew(in_days(0)).unwrap();
    assert_eq!(certificates.hashes(), [new.hash]);
    assert!(joins(&realm, clients, &[new.hash]) && !joins(&realm, clients, &[old.hash]));
}

#[test]
fn pem_files_read_the_same_however_they_were_saved() {
    let (folder, own) = (tempfile::tempdir().unwrap(), Own::new());
    let savings: [fn(&str) -> Vec<u8>; 6] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.trim_end().replace('\n', "\r").into(),
        |text| format!("subject=CN = é\n\n  {}", text.replace('\n', " \u{a0}\n  ")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for save in savings {
        assert_eq!(open(folder.path(), save(&own.chain), save(&own.key)).unwrap().hashes(), [own.hash]);
    }
    let both = format!("{}{}{}", own.key, own.chain, Own::new().chain);
    assert_eq!(open(folder.path(), &both, &both).unwrap().hashes(), [own.hash]);
}

#[test]
fn a_bad_certificate_or_key_is_named_with_its_cause() {
    let (folder, Own { chain, key, .. }) = (tempfile::tempdir().unwrap(), Own::new());
    for (chain, key, cause) in [
        (&key[..], &chain[..], "chain.pem: it has no `-----BEGIN CERTIFICATE-----`"),
        (&chain[..100], &key, "chain.pem: its PEM is damaged"),
        (&"x".repeat(300_000), &key, "chain.pem: it has over 262144 bytes"),
        (&chain, "", "key.pem: it has no whole private key"),
        (&chain, &key.replace("PRIVATE", "ENCRYPTED PRIVATE"), "key.pem: the key has a passphrase"),
        (&chain, &Own::new().key, "key.pem: it is not the key of the first certificate in"),
        (&chain, &chain.replace("CERTIFICATE", "PRIVATE KEY"), "key.pem: the key must be ECDSA"),
    ] {
        let error = open(folder.path(), chain, key).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    let missing = folder.path().join("missing.pem");
    assert!(Certificates::open(&missing, &missing).unwrap_err().to_string().contains("missing.pem: "));
}

#[test]
fn a_certificate_that_has_expired_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    for year in [2040, 2060] {
        let certificates = Own::until(year).open(folder.path());
        let during =
            |year: i32| SystemTime::UNIX_EPOCH + Duration::from_secs(31_556_952) * (year - 1970) as u32;
        certificates.renew(during(year)).unwrap();
        let error = certificates.renew(during(year + 1)).unwrap_err().to_string();
        assert!(
            error.ends_with(&format!("chain.pem: it expired on {year}-02-03, so browsers refuse it")),
            "{error}"
        );
    }
}
