//! Finding a realm, and getting its terrain.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    time::Duration,
};

use throng_client::{Cache, Error, Server};
use throng_net::wire::hex;

use crate::{game::TERRAIN, realm::Http, stage::address};

fn http() -> Http {
    Http::of_realm(address(4433), &[[0xab; 32]])
}

#[test]
fn a_server_on_every_address_is_reached_at_the_host_that_answered() {
    let http = Http::of_realm("0.0.0.0:4433".parse().unwrap(), &[[0xab; 32]]);
    for url in [http.url.clone(), format!("{}/", http.url), http.url.replace("http://", "")] {
        let server = Server::discover(&url).unwrap();
        assert_eq!((server.quic(), server.certificates()), (address(4433), &[[0xab; 32]][..]));
    }
}

#[test]
fn what_is_not_a_realm_gets_an_error_that_names_the_cause() {
    let http = http();
    for (page, cause) in [
        ("<html>".to_owned(), "it is not JSON"),
        (r#"{"protocol": 1, "doors": []}"#.to_owned(), "the server speaks protocol 1, and this client 2"),
        (r#"{"protocol": 2, "quic": "127.0.0.1:1"}"#.to_owned(), "certificates"),
        (
            r#"{"protocol": 2, "quic": "127.0.0.1:1", "certificates": ["é"], "pinned": true}"#.to_owned(),
            "64 hex digits",
        ),
        (" ".repeat(100_000), "it is over 65536 bytes"),
    ] {
        http.put("/realm", page);
        let error = Server::discover(&http.url).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let error = Server::discover(&format!("{}/elsewhere", http.url)).unwrap_err().to_string();
    assert!(error.contains("/elsewhere/realm") && error.contains("404"), "{error}");
    for url in ["", "http://", "ftp://127.0.0.1", "two words"] {
        assert!(matches!(Server::discover(url), Err(Error::Address(_))), "{url}");
    }
}

#[test]
fn a_server_that_hangs_up_is_unreachable() {
    let listener = TcpListener::bind(address(0)).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let hanging_up = std::thread::spawn(move || drop(listener.accept()));
    let error = Server::discover(&url).unwrap_err().to_string();
    assert!(error.starts_with(&format!("cannot reach {url}/realm: ")), "{error}");
    hanging_up.join().unwrap();
}

#[test]
fn a_client_keeps_no_http_connection_open() {
    let listener = TcpListener::bind(address(0)).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let asking = std::thread::spawn(move || Server::discover(&url));
    let (mut stream, _) = listener.accept().unwrap();
    BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
    let body = r#"{"protocol": 2, "quic": "127.0.0.1:1", "certificates": [], "pinned": true}"#;
    write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    let _kept = asking.join().unwrap().unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
    assert_eq!(stream.read(&mut [0]).unwrap(), 0);
}

#[test]
fn terrain_is_fetched_once_and_again_if_its_copy_is_corrupt() {
    let (http, folder, hash) = (http(), tempfile::tempdir().unwrap(), TERRAIN.hash());
    let (server, cache) = (http.discover(), folder.path().join("new"));
    let requests_to_fetch = || {
        let before = http.requests().len();
        assert_eq!(Cache::new(server.clone(), Some(cache.clone())).terrain(hash).unwrap().hash(), hash);
        http.requests().len() - before
    };
    assert_eq!([requests_to_fetch(), requests_to_fetch()], [1, 0]);

    let (file, good) = (cache.join(format!("{}.terrain", hex(&hash))), TERRAIN.to_bytes());
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    for bad in [&flipped[..], &good[..good.len() / 2], &[]] {
        fs::write(&file, bad).unwrap();
        assert_eq!([requests_to_fetch(), requests_to_fetch()], [1, 0]);
    }
    assert_eq!(fs::read_dir(&cache).unwrap().count(), 1);
}

#[test]
fn terrain_of_another_hash_is_refused_and_not_kept() {
    let (http, folder) = (http(), tempfile::tempdir().unwrap());
    http.put(&format!("/terrain/{}", hex(&[1; 32])), TERRAIN.to_bytes());
    let error = Cache::new(http.discover(), Some(folder.path().into())).terrain([1; 32]).err().unwrap();
    assert!(error.to_string().contains("SHA-256"), "{error}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_cache_that_cannot_be_written_does_not_stop_the_game() {
    let (http, file) = (http(), tempfile::NamedTempFile::new().unwrap());
    let terrains = Cache::new(http.discover(), Some(file.path().join("under-a-file")));
    assert_eq!(terrains.terrain(TERRAIN.hash()).unwrap().hash(), TERRAIN.hash());
}
