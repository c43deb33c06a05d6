//! Finding a realm over HTTPS.

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    process::Command,
    sync::Arc,
    thread,
    time::Duration,
};

use rustls::{
    ServerConfig, ServerConnection, StreamOwned,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use throng_client::Server;

use crate::{
    certificates::Own,
    realm::{Http, Worker},
    stage::address,
};

const URL: &str = "THRONG_TEST_HTTPS_URL";

/// Answers `/realm`, and redirects anything else to `elsewhere`. Returns its port.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs only a C compiler to build")]
fn serve(own: &Own, elsewhere: String) -> (u16, Worker) {
    let chain = vec![CertificateDer::from_pem_slice(own.chain.as_bytes()).unwrap()];
    let key = PrivateKeyDer::from_pem_slice(own.key.as_bytes()).unwrap();
    let config = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap();
    let config = Arc::new(config.with_no_client_auth().with_single_cert(chain, key).unwrap());
    let listener = TcpListener::bind(address(0)).unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let worker = Worker::repeat(move || {
        let Ok((stream, _)) = listener.accept() else { return thread::sleep(Duration::from_millis(5)) };
        stream.set_nonblocking(false).unwrap();
        let mut stream = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream);
        let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
        let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        let Some(request) = head.first() else { return };
        let status = if request.starts_with("GET /realm ") { "200 OK" } else { "302 Found" };
        let body = r#"{"protocol": 2, "quic": "127.0.0.1:4433", "certificates": [], "pinned": true}"#;
        let head = format!("HTTP/1.1 {status}\r\nLocation: {elsewhere}\r\nContent-Length: {}", body.len());
        let _ = stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes());
    });
    (port, worker)
}

#[test]
fn https_is_verified_against_the_roots_and_never_leads_down_to_http() {
    // The roots are named in the environment, so each case is this test in a process of its own.
    if let Ok(url) = env::var(URL) {
        return match Server::discover(&url) {
            Ok(server) => println!("found {}", server.quic()),
            Err(error) => println!("{error}"),
        };
    }
    let (own, folder, plain) = (Own::new(), tempfile::tempdir().unwrap(), Http::of_realm(address(1), &[]));
    fs::write(folder.path().join("own"), &own.chain).unwrap();
    fs::write(folder.path().join("other"), Own::new().chain).unwrap();
    let (port, _worker) = serve(&own, format!("{}/realm", plain.url));
    for (host, path, roots, outcome) in [
        ("localhost", "", "own", "found 127.0.0.1:4433"),
        ("localhost", "", "other", "invalid peer certificate"),
        ("127.0.0.1", "", "own", "not valid for name"),
        ("localhost", "", "missing", "no root certificates"),
        ("localhost", "/moved", "own", "redirects are not followed"),
    ] {
        let mut test = Command::new(env::current_exe().unwrap());
        test.args(["--nocapture", "https_is_verified"]).env(URL, format!("https://{host}:{port}{path}"));
        let output = test.env("SSL_CERT_FILE", folder.path().join(roots)).env_remove("SSL_CERT_DIR").output();
        let printed = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(printed.contains(outcome), "{printed}");
    }
    assert!(plain.requests().is_empty());
}
