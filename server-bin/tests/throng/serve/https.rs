//! HTTPS, from PEM files and from an ACME authority.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde_json::{Value, json};

use crate::process::{ANY_PORTS, Folder, Realm, wait_for};

/// Writes `NAME.pem` and `NAME.key`, for `localhost`.
fn certify(folder: &Folder, name: &str) -> CertificateDer<'static> {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    folder.write(&format!("{name}.pem"), made.cert.pem());
    folder.write(&format!("{name}.key"), made.signing_key.serialize_pem());
    made.cert.der().clone()
}

fn free_port() -> u16 {
    throng_faults::daemons::free_port().unwrap()
}

fn request(mut stream: impl Read + Write, path: &str) -> Option<String> {
    write!(stream, "GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n").ok()?;
    let mut answer = String::new();
    let _ = stream.read_to_string(&mut answer);
    Some(answer).filter(|answer| !answer.is_empty())
}

/// The answer and the certificate that was shown, if `root` vouches for that.
fn get(port: u16, path: &str, root: &CertificateDer<'static>) -> Option<(String, CertificateDer<'static>)> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(root.clone()).unwrap();
    let config = rustls::ClientConfig::builder_with_provider(throng_client::http::provider());
    let config = config
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    let mut tls = rustls::ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
    let answer =
        request(rustls::Stream::new(&mut tls, &mut TcpStream::connect(("127.0.0.1", port)).ok()?), path)?;
    Some((answer, tls.peer_certificates()?[0].clone()))
}

/// Bots that trust `roots` play over each transport.
fn play(folder: &Folder, port: u16, roots: &str) {
    for (transport, websockets) in [("quic", 0), ("websocket", 2)] {
        let url = format!("https://localhost:{port}");
        let mut bots = folder.throng(&[
            "bots",
            "--server",
            &url,
            "--transport",
            transport,
            "--count",
            "2",
            "--seconds",
            "1",
        ]);
        let output = bots
            .arg("--json")
            .env("SSL_CERT_FILE", folder.path(roots))
            .env_remove("SSL_CERT_DIR")
            .output()
            .unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        assert_eq!([&report["connected"], &report["errors"], &report["websockets"]], [2, 0, websockets]);
    }
}

#[test]
fn one_pair_of_pem_files_serves_https_websockets_and_quic_under_a_domain() {
    let (folder, port, redirect) = (Folder::new(), free_port(), free_port());
    let root = certify(&folder, "own");
    let (https, redirects) =
        (format!("127.0.0.1:{port}"), format!("http.redirect_listen=127.0.0.1:{redirect}"));
    let files = ["--certificate", "own.pem", "--key", "own.key"];
    let realm = folder
        .serve(&[&["--domain", "LocalHost.", "--https", &https, "--set", &redirects], &files[..]].concat());
    play(&folder, port, "own.pem");

    let answer = |path| get(port, path, &root).unwrap().0;
    let quic = realm.quic.replace("127.0.0.1", "localhost");
    assert!(answer("/realm").contains(&format!(r#""quic":"{quic}""#)) && answer("/").contains("<html"));
    assert!(answer("/metrics").starts_with("HTTP/1.0 401"));
    let moved = request(TcpStream::connect(("127.0.0.1", redirect)).unwrap(), "/?map=plaza").unwrap();
    assert!(moved.contains(&format!("location: https://localhost:{port}/?map=plaza\r\n")), "{moved}");
    assert!(!realm.stop("TERM").contains("it is not for"));

    let misnamed = folder.serve(&[&["--domain", "play.test", "--https", &https], &files[..]].concat());
    assert!(misnamed.log().contains("own.pem: it is not for play.test"));
}

#[test]
fn https_without_a_certificate_and_a_domain_that_is_no_name_are_refused() {
    let folder = Folder::new();
    for (args, cause) in [
        (&["--https", "127.0.0.1:0"][..], "give --domain NAME, or --certificate and --key"),
        (&["--domain", "https://play.example.com"], "--domain: expected a name alone"),
        (&["--domain", "../../etc"], "--domain: expected a name alone"),
        (&["--domain", "192.0.2.1"], "--domain: expected a name alone"),
        (&["--set", "gateway.websocket_url=https://play.example.com"], "expected a URL, as in wss://"),
    ] {
        let error = folder.failure(&[&["serve"], &ANY_PORTS[..], args].concat());
        assert!(error.contains(cause), "{error}");
    }
}

/// Let's Encrypt's test authority, which checks domains at `port` of `localhost`.
struct Pebble {
    child: Child,
    directory: String,
    root: CertificateDer<'static>,
}

impl Pebble {
    fn start(folder: &Folder, port: u16, seconds_valid: u32) -> Self {
        let (own, [api, management]) = (certify(folder, "pebble"), [free_port(), free_port()]);
        let config = json!({ "pebble": {
            "listenAddress": format!("127.0.0.1:{api}"), "managementListenAddress": format!("127.0.0.1:{management}"),
            "certificate": folder.path("pebble.pem"), "privateKey": folder.path("pebble.key"),
            "tlsPort": port, "httpPort": port, "certificateValidityPeriod": seconds_valid,
        }});
        folder.write("pebble.json", config.to_string());
        let mut pebble = Command::new("pebble");
        pebble
            .arg("-config")
            .arg(folder.path("pebble.json"))
            .env("PEBBLE_VA_NOSLEEP", "1")
            .stdout(Stdio::null());
        let child = pebble.spawn().expect("pebble is not installed");
        let mut pebble =
            Self { child, directory: format!("http.acme_directory=https://localhost:{api}/dir"), root: own };
        let (root, _) =
            wait_for(|| get(api, "/dir", &pebble.root).and(get(management, "/roots/0", &pebble.root)));
        folder.write("root.pem", &root);
        pebble.root = CertificateDer::from_pem_slice(root.as_bytes()).unwrap();
        pebble
    }

    fn server(&self, folder: &Folder, port: u16) -> Command {
        let https = format!("127.0.0.1:{port}");
        let mut server =
            folder.throng(&["serve", "--json", "--http", "127.0.0.1:0", "--domain", "localhost"]);
        server.args([
            "--https",
            &https,
            "--set",
            &self.directory,
            "--set",
            "http.metrics_token=sixteen-letters-or-more",
        ]);
        server.env("SSL_CERT_FILE", folder.path("pebble.pem")).env_remove("SSL_CERT_DIR");
        server
    }
}

impl Drop for Pebble {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn expiry(realm: &Realm) -> u64 {
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let answer =
        agent.get(realm.url() + "/metrics").header("authorization", "Bearer sixteen-letters-or-more").call();
    let text = answer.unwrap().into_body().read_to_string().unwrap();
    text.lines()
        .find_map(|line| line.strip_prefix("throng_certificate_expiry_seconds ")?.parse().ok())
        .unwrap()
}

#[test]
#[ignore = "needs pebble"]
fn a_domain_gets_its_certificate_by_acme_and_keeps_it_over_a_restart() {
    let (folder, port) = (Folder::new(), free_port());
    let pebble = Pebble::start(&folder, port, 90 * 24 * 3600);
    let stray = pebble.server(&folder, free_port()).output().unwrap();
    let error = String::from_utf8_lossy(&stray.stderr);
    assert!(!stray.status.success() && error.contains("cannot get a certificate for localhost"), "{error}");
    assert!(error.contains("Failed to connect") && error.contains("TCP port 443"), "{error}");

    let realm = folder.launch(pebble.server(&folder, port));
    assert_eq!(realm.quic, format!("127.0.0.1:{port}"));
    play(&folder, port, "root.pem");
    let shown = get(port, "/healthz", &pebble.root).unwrap().1;
    assert!(!realm.stop("TERM").contains("PRIVATE KEY"));
    #[cfg(unix)]
    for file in ["account.key", "localhost.pem"] {
        let file = fs::metadata(folder.path("throng-data/acme/localhost").join(file)).unwrap();
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file) & 0o777, 0o600);
    }

    let (server, root) = (pebble.server(&folder, port), pebble.root.clone());
    drop(pebble);
    let _realm = folder.launch(server);
    assert_eq!(get(port, "/healthz", &root).unwrap().1, shown);
}

#[test]
#[ignore = "needs pebble"]
fn a_certificate_is_renewed_for_https_and_quic_while_people_play() {
    let (folder, port) = (Folder::new(), free_port());
    let pebble = Pebble::start(&folder, port, 30);
    let realm = folder.launch(pebble.server(&folder, port));
    let hash = || serde_json::from_slice::<Value>(&realm.get("/realm").1).unwrap()["certificates"][0].clone();
    let shown = || get(port, "/healthz", &pebble.root).map(|answer| answer.1);
    let (first, first_hash, first_end) = (wait_for(shown), hash(), expiry(&realm));
    let mut player = realm.enter(throng_client::Credentials::Guest);
    player.until(|_| (hash() != first_hash && shown()? != first).then_some(()));
    assert!(expiry(&realm) > first_end);
    let packets = player.0.session().counts().state_packets;
    player.0.steer(0, 20);
    player.until(|it| (it.0.session().counts().state_packets > packets + 3).then_some(()));
    assert_eq!(realm.enter(throng_client::Credentials::Guest).0.session().closed(), None);
}
