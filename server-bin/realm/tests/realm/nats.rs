//! The bus on a real NATS server: credentials, TLS, and the server going away.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use tempfile::TempDir;
use throng_faults::daemons::{Nats, SIGCONT, SIGKILL, SIGSTOP, free_port};
use throng_runtime::bus::{Bus, Envelope};
use throng_runtime::limits::{BEAT, DEATH, MESSAGE_BYTES};
use throng_runtime::role::BusSettings;
use throng_runtime::{Address, Role, Stage};

use super::bus::{A, B, Do, PATIENCE, Pair, process, wait_for};

pub(super) struct Server {
    nats: Nats,
    folder: TempDir,
}

impl Server {
    pub(super) fn start(configuration: &str) -> Self {
        Self::start_in(TempDir::new().unwrap(), configuration)
    }

    fn start_in(folder: TempDir, configuration: &str) -> Self {
        let configuration = configuration.replace("DIR", folder.path().to_str().unwrap());
        Self { nats: Nats::configured(folder.path(), &configuration).unwrap(), folder }
    }

    /// `lines` are a role's `[bus]` table, in which HOST and DIR stand for the server's.
    fn settings(&self, lines: &str) -> BusSettings {
        let url = if lines.contains("url") { "" } else { "url = 'nats://HOST'" };
        let text = format!("version = 1\n[services]\n[bus]\n{url}\n{lines}")
            .replace("HOST", &format!("127.0.0.1:{}", self.nats.port))
            .replace("DIR", self.folder.path().to_str().unwrap());
        Role::parse("test.toml", text.as_bytes()).unwrap().outline().unwrap().bus
    }

    pub(super) fn pair(&self, lines: &str) -> Pair {
        let [here, there] = [1, 2].map(|id| process(id, &self.settings(lines)).unwrap().0);
        Pair::on(here, there)
    }

    #[track_caller]
    fn assert_admits(&self, lines: &str) {
        assert_eq!(self.pair(lines).ask(Do::Ask(B, 8, PATIENCE)), "Ok(4)");
    }

    #[track_caller]
    fn assert_refuses(&self, lines: &str, cause: &str) {
        let error = process(1, &self.settings(lines)).err().expect("it connected").to_string();
        assert!(error.to_lowercase().contains(cause) && !error.contains("sesame"), "{error}");
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_password_or_a_token_is_asked_for() {
    let server = Server::start("authorization { user: ann, password: 'sesame/@ü' }");
    server.assert_admits("url = 'nats://ann:sesame%2F%40%C3%BC@HOST'");
    server.assert_admits("url = 'nats://ann:sesame/@ü@HOST'");
    server.assert_refuses("url = 'nats://ann:sesame@HOST'", "authorization");
    server.assert_refuses("", "authorization");
    let server = Server::start("authorization { token: sesame }");
    server.assert_admits("url = 'nats://sesame@HOST'");
    server.assert_refuses("url = 'nats://sesame2@HOST'", "authorization");
}

#[test]
#[ignore = "needs nats-server"]
fn an_nkey_is_read_from_a_file() {
    let [ours, other] = [(); 2].map(|()| nkeys::KeyPair::new_user());
    let server = Server::start(&format!("authorization {{ users: [{{ nkey: {} }}] }}", ours.public_key()));
    for (file, key) in [("ours", ours), ("other", other)] {
        std::fs::write(server.folder.path().join(file), format!("\u{feff}{}\r\n", key.seed().unwrap()))
            .unwrap();
    }
    server.assert_admits("credentials = 'DIR/ours'");
    server.assert_refuses("credentials = 'DIR/other'", "authorization");
    server.assert_refuses("credentials = 'DIR/nats.conf'", "neither a .creds file");
    server.assert_refuses("credentials = 'DIR/absent'", "absent: no such file");
}

fn jwt(issuer: &nkeys::KeyPair, subject: &nkeys::KeyPair, nats: serde_json::Value) -> String {
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
    let claims =
        serde_json::json!({"iat": 1, "iss": issuer.public_key(), "sub": subject.public_key(), "nats": nats});
    let signed = [r#"{"typ":"JWT","alg":"ed25519-nkey"}"#.into(), claims.to_string()]
        .map(|it| BASE64.encode(it))
        .join(".");
    format!("{signed}.{}", BASE64.encode(issuer.sign(signed.as_bytes()).unwrap()))
}

#[test]
#[ignore = "needs nats-server"]
fn a_creds_file_is_taken_by_a_server_with_an_operator() {
    use nkeys::KeyPair as Key;
    use serde_json::json;
    let (operator, account, user) = (Key::new_operator(), Key::new_account(), Key::new_user());
    let limits = json!({"subs": -1, "data": -1, "payload": -1, "conn": -1, "wildcards": true});
    let server = Server::start(&format!(
        "operator: '{}'\nresolver: MEMORY\nresolver_preload: {{ {}: '{}' }}",
        jwt(&operator, &operator, json!({"type": "operator", "version": 2})),
        account.public_key(),
        jwt(&operator, &account, json!({"type": "account", "version": 2, "limits": limits})),
    ));
    let token =
        jwt(&account, &user, json!({"type": "user", "version": 2, "subs": -1, "data": -1, "payload": -1}));
    let block = |name, text| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n\n");
    let creds = block("NATS USER JWT", token) + block("USER NKEY SEED", user.seed().unwrap()).as_str();
    std::fs::write(server.folder.path().join("user.creds"), creds).unwrap();
    server.assert_admits("credentials = 'DIR/user.creds'");
    server.assert_refuses("", "authorization");
}

/// Writes `NAME-ca.pem`, and `NAME.pem` with `NAME.key`, which it has signed for 127.0.0.1.
pub(super) fn write_certificates(folder: &std::path::Path, name: &str) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, name);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority).unwrap();
    for (ending, kind, der) in [
        ("-ca.pem", "CERTIFICATE", &authority.der()[..]),
        (".pem", "CERTIFICATE", &leaf.der()[..]),
        (".key", "PRIVATE KEY", key.serialized_der()),
    ] {
        write_pem(&folder.join(format!("{name}{ending}")), kind, der);
    }
}

pub(super) fn write_pem(path: &std::path::Path, kind: &str, der: &[u8]) {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let pem = format!("-----BEGIN {kind}-----\n{}\n-----END {kind}-----\n", BASE64_STANDARD.encode(der));
    std::fs::write(path, pem).unwrap();
}

#[test]
#[ignore = "needs nats-server"]
fn tls_checks_both_sides() {
    let folder = TempDir::new().unwrap();
    ["server", "client"].into_iter().for_each(|name| write_certificates(folder.path(), name));
    let tls = "tls { cert_file: 'DIR/server.pem', key_file: 'DIR/server.key', ca_file: 'DIR/client-ca.pem', \
               verify: true, timeout: 30 }";
    let server = Server::start_in(folder, tls);
    let client = "url = 'tls://HOST'\ncertificate = 'DIR/client.pem'\nkey = 'DIR/client.key'";
    server.assert_admits(&format!("{client}\nca = 'DIR/server-ca.pem'"));
    server.assert_refuses(&format!("{client}\nca = 'DIR/client-ca.pem'"), "certificate");
    server.assert_refuses("url = 'tls://HOST'\nca = 'DIR/server-ca.pem'", "nats at 127.0.0.1");
    server.assert_refuses("certificate = 'DIR/client.pem'", "together");
    Server::start("").assert_refuses("url = 'tls://HOST'", "nats at 127.0.0.1");
}

#[test]
#[ignore = "needs nats-server"]
fn services_of_one_process_talk_on_while_the_server_is_away_and_the_rest_recovers() {
    let mut server = Server::start("");
    let mut pair = server.pair("");
    let neighbour = Address::new("c", 1);
    pair.add(pair.here.clone(), neighbour, Stage::Door);
    for frozen in [false, true] {
        pair.tell(Do::Ask(B, 7, PATIENCE * 2)).unwrap();
        assert_eq!(pair.ask(Do::Ask(B, 8, PATIENCE)), "Ok(4)");
        if frozen {
            server.nats.daemon.signal(SIGSTOP)
        } else {
            server.nats.daemon.end(SIGKILL)
        }
        assert_eq!(pair.hear(), "Err(Down)", "a call in flight does not wait for its deadline");
        assert_eq!(pair.ask(Do::Ask(B, 8, PATIENCE)), "Err(Down)");
        assert_eq!(pair.ask(Do::Ask(neighbour, 8, PATIENCE)), "Ok(4)");
        assert_eq!(pair.here.directory().all("b"), [B], "nobody counts as dead");
        server.nats.daemon.signal(SIGCONT);
        server.nats.revive().unwrap();
        // Until both have reconnected a call can be lost, and then only its deadline ends it.
        wait_for(|| pair.ask(Do::Ask(B, 8, Duration::from_secs(1))) == "Ok(4)");
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_process_leaves_a_frozen_server_before_the_others_count_it_as_dead() {
    let ports = [(); 2].map(|()| free_port().unwrap());
    let [frozen, sound] = [0, 1].map(|index| {
        let (own, other) = (ports[index], ports[1 - index]);
        Server::start(&format!(
            "cluster {{ name: realm, listen: '127.0.0.1:{own}', routes: ['nats://127.0.0.1:{other}'] }}"
        ))
    });
    // Each knows the server that will freeze under two names, and learns of the other from it.
    let twice = frozen.settings(&format!("url = 'nats://HOST,nats://localhost:{}'", frozen.nats.port));
    let movers = [2, 3, 4].map(|id| process(id, &twice).unwrap().0);
    let pair = Pair::on(process(1, &sound.settings("")).unwrap().0, movers[0].clone());
    let directory = pair.here.directory();
    wait_for(|| movers.iter().chain([&pair.here]).all(|it| it.directory().nodes().len() == 4));
    // A process judges nobody in its first second.
    std::thread::sleep(BEAT * 2);
    let losses = directory.losses();
    frozen.nats.daemon.signal(SIGSTOP);
    std::thread::sleep(DEATH + BEAT);
    assert_eq!((directory.losses(), directory.nodes().len()), (losses, 4));
    assert_eq!(pair.ask(Do::Ask(B, 8, PATIENCE)), "Ok(4)");
    movers[1..].iter().for_each(|mover| drop(mover.stop(PATIENCE)));
}

#[test]
#[ignore = "needs nats-server"]
fn the_largest_message_to_a_slow_reader_stalls_no_sender_and_drops_no_reader() {
    let server = Server::start("write_deadline: '60s'");
    let mut reader = TcpStream::connect(("127.0.0.1", server.nats.port)).unwrap();
    reader.set_read_timeout(Some(PATIENCE)).unwrap();
    reader.write_all(b"CONNECT {\"verbose\":false}\r\nSUB throng.to.slow.1 1\r\nPING\r\n").unwrap();
    let mut lines = BufReader::new(reader).split(b'\n').map(Result::unwrap);
    assert!(lines.any(|line| line.starts_with(b"PONG")));

    let (pair, slow) = (server.pair(""), Address::new("slow", 1));
    for text in ["x".repeat(MESSAGE_BYTES - 100), "x".repeat(MESSAGE_BYTES / 4), "the last".into()] {
        pair.here.send(Envelope::new(A, slow, Do::Broadcast(text))).unwrap();
    }
    assert_eq!(pair.ask(Do::Ask(B, 8, PATIENCE)), "Ok(4)", "the server has taken them all");
    assert!(lines.any(|line| line.ends_with(b"the last\r")), "the reader was dropped for being slow");
}

#[test]
#[ignore = "needs nats-server"]
fn a_small_payload_limit_is_kept_and_a_huge_message_is_refused() {
    let server = Server::start("max_payload: 4096");
    let pair = server.pair("");
    assert_eq!(pair.ask(Do::Count(B, 1, MESSAGE_BYTES)), "Unsendable");
    assert_eq!(pair.ask(Do::Count(B, 20, 100_000)), "b.1 has 20 from a.1");
}

#[test]
#[ignore = "needs nats-server"]
fn two_realms_share_a_server_and_nothing_else() {
    let server = Server::start("");
    let (ours, theirs) = (server.pair("realm = 'ours'"), server.pair("realm = 'theirs'"));
    assert_eq!(ours.ask(Do::Count(B, 5, 1)), "b.1 has 5 from a.1");
    assert_eq!(theirs.ask(Do::Count(B, 0, 1)), "b.1 has 0 from a.1");
    assert_eq!(theirs.there.directory().all("a"), [A]);
    server.assert_refuses("realm = 'a.>'", "letters");
}
