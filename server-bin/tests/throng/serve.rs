//! Starting a realm, its HTTP routes, and what stops it from starting.

mod https;
mod websocket;

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::time::Duration;

use serde_json::Value;
use throng_client::Credentials;
use throng_net::wire::hex;
use throng_terrain::Terrain;

use crate::process::{ANY_PORTS, Folder};

#[track_caller]
fn assert_refuses(folder: &Folder, args: &[&str], words: &[&str]) -> String {
    let message = folder.failure(&[&["serve"], &ANY_PORTS[..], args].concat());
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
    message
}

#[test]
fn http_tells_clients_and_operators_what_they_need() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    assert!(folder.path("throng-data/realm.db").is_file());
    assert_eq!(realm.get("/healthz"), (200, b"ok\n".into()));
    assert!(String::from_utf8(realm.get("/").1).unwrap().contains("<title>Throng</title>"));
    assert_eq!(realm.get("/web/client/src/index.js").0, 200);
    assert_eq!(realm.get("/web/page/../Cargo.toml").0, 404);
    let discovery: Value = serde_json::from_slice(&realm.get("/realm").1).unwrap();
    assert_eq!(discovery["quic"], realm.quic);

    let mut player = realm.enter(Credentials::Guest);
    let hash = player.0.session().stay().unwrap().scene().terrain_hash;
    assert_eq!(Terrain::from_bytes(&realm.get(&format!("/terrain/{}", hex(&hash))).1).unwrap().hash(), hash);
    for unknown in
        [&format!("/terrain/{}", hex(&[0; 32])), "/terrain/..%2Frealm.db", "/terrain/%C3%A9", "/nothing"]
    {
        assert_eq!(realm.get(unknown).0, 404);
    }
    for name in ["throng_players", "throng_sessions", "throng_instances", "throng_net_connections"] {
        assert_eq!(realm.metric(name), 1.0, "{name}");
    }
    assert!(
        realm.metric("throng_tick_seconds_count") > 0.0 && realm.metric("throng_store_requests_total") > 0.0
    );
}

#[test]
fn a_stalled_http_request_is_closed() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let mut stalled = TcpStream::connect(&realm.http).unwrap();
    stalled.write_all(b"GET /healthz HT").unwrap();
    assert_eq!(realm.get("/healthz").0, 200);
    stalled.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    assert_eq!(stalled.read(&mut [0]).unwrap(), 0);
}

#[test]
fn idle_and_stalled_http_connections_give_way_to_new_ones() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let requests = ["GET /healthz HTTP/1.1\r\nhost: here\r\n\r\n", "GET /healthz HT", ""];
    let open = |request: &&str| {
        let mut stream = TcpStream::connect(&realm.http).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        stream
    };
    let held: Vec<_> = requests.iter().cycle().take(600).map(open).collect();
    assert_eq!(realm.get("/realm").0, 200);
    // Only as many as made room were closed. Waiting for their time to run out would have ended nearly all.
    let is_open = |mut stream: &TcpStream| {
        stream.set_nonblocking(true).unwrap();
        stream.read_to_end(&mut Vec::new()).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
    };
    let open = held.iter().filter(|stream| is_open(stream)).count();
    assert!((480..512).contains(&open), "{open}");
}

#[test]
fn no_client_is_sent_to_an_unspecified_address() {
    let folder = Folder::new();
    let host = ["--role", "host", "--bus", "nats://127.0.0.1:1", "--quic"];
    for (args, cause) in [
        (&[&host[..], &["0.0.0.0:0"]].concat(), "give --public-address HOST:PORT"),
        (&[&host[..], &["[::]:0"]].concat(), "give --public-address HOST:PORT"),
        (&[&host[..], &["[::ffff:0.0.0.0]:0"]].concat(), "give --public-address HOST:PORT"),
        (&vec!["--public-address", "0.0.0.0:4433"], "--public-address: no client can connect"),
        (&vec!["--set", "http.public_url=http://0.0.0.0:8080"], "expected where others reach this process"),
        (&vec!["--set", "http.public_url=https://[::]/"], "expected where others reach this process"),
    ] {
        let message = folder.failure(&[&["serve", "--http", "127.0.0.1:0"], &args[..]].concat());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_port_in_use_is_named_with_its_flag() {
    let folder = Folder::new();
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    for (flag, other, taken) in
        [("--http", "--quic", tcp.local_addr()), ("--quic", "--http", udp.local_addr())]
    {
        let taken = taken.unwrap().to_string();
        let message = folder.failure(&["serve", flag, &taken, other, "127.0.0.1:0"]);
        assert!(
            message.contains(&taken) && message.contains("in use") && message.contains(flag),
            "{message}"
        );
    }
}

#[test]
fn a_second_server_on_one_database_is_refused_and_the_first_goes_on() {
    let folder = Folder::new();
    let realm = folder.serve(&["--data", "my data"]);
    assert_refuses(&folder, &["--data", "my data"], &["my data/realm.db", "another server"]);
    assert_refuses(&folder, &["--store", "sqlite://./my data/realm.db"], &["another server"]);
    realm.enter(Credentials::Guest);
    realm.stop("TERM");
}

#[test]
fn a_database_that_cannot_be_used_is_named() {
    let folder = Folder::new();
    folder.write("old/realm.db", "This file is no database, though it has the name of one.");
    assert_refuses(&folder, &["--data", "old"], &["old/realm.db", "not a database"]);
    assert_refuses(&folder, &["--data", "old/realm.db"], &["old/realm.db", "File exists"]);
}

#[test]
fn a_bus_or_store_that_cannot_be_used_is_named_without_its_password() {
    let folder = Folder::new();
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    for (flag, url, words) in [
        ("--bus", format!("nats://ann:sesame@{closed}"), &["NATS", &*closed][..]),
        ("--bus", format!("amqp://ann:sesame@{closed}"), &["nats://", "in-process"]),
        ("--bus", "nats://ann:sesame".into(), &["nats://"]),
        ("--store", format!("postgres://ann:sesame@{closed}/x?pasword=sesame"), &["PostgreSQL", &*closed]),
        ("--store", format!("postgres://ann:sesame#1@{closed}"), &["%23"]),
        ("--store", format!("mysql://ann:sesame@{closed}"), &["mysql", "sqlite:"]),
        ("--set", "sesame".into(), &["KEY=VALUE"]),
    ] {
        assert!(!assert_refuses(&folder, &[flag, &url, "--log", "trace"], words).contains("sesame"), "{url}");
    }
    assert_refuses(&folder, &["--store", "sqlite::memory:"], &["must be a file"]);
}

#[test]
fn a_role_is_found_by_name_or_path_and_its_mistakes_are_named() {
    let folder = Folder::new().with_game();
    folder.write("game/roles/odd.toml", "version = 1\n\n[services.jester]\n");
    assert_refuses(&folder, &["--role", "game/roles/odd.toml"], &["odd.toml:3", "jester"]);
    assert_refuses(&folder, &["--role", "odd", "--assets", "game"], &["odd.toml:3", "jester"]);
    assert_refuses(&folder, &["--role", "odd"], &["no role \"odd\"", "local"]);
    assert_refuses(&folder, &["--role", "absent.toml"], &["absent.toml", "No such file"]);
}

#[test]
fn a_broken_mesh_or_content_file_stops_the_server_before_it_is_ready() {
    let folder = Folder::new().with_game();
    folder.write("torn.obj", "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 9\n");
    assert_refuses(&folder, &["--map", "torn.obj"], &["torn.obj, line 4", "vertex 9"]);
    folder.write("wall.obj", "v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3\n");
    assert_refuses(&folder, &["--map", "wall.obj"], &["wall.obj", "walkable"]);
    assert_refuses(&folder, &["--map", "absent.glb"], &["absent.glb", "No such file"]);
    folder.write("game/content/hound.toml", "[mob.hound]\nextends = \"dgo\"\n");
    assert_refuses(&folder, &["--assets", "game"], &["hound.toml:2", "dgo"]);
    assert!(!folder.path("throng-data").exists());
}
