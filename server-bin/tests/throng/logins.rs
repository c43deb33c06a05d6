//! Accounts, the queue and channels, with real clients.

use std::time::{Duration, SystemTime};

use base64::Engine;
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::json;
use throng_client::{Client, Credentials, Event, Login, Options, Reason, Server};

use crate::process::{ANY_PORTS, Folder, Player, Realm};
use crate::rush::rush;

fn connect(realm: &Realm, credentials: Credentials, character: &str) -> Player {
    let (mut login, mut options) = (Login::new(credentials), Options::default());
    (login.character, options.cache, options.reconnect) = (Some(character.into()), None, Duration::ZERO);
    Player(Client::with_options(&Server::discover(&realm.url()).unwrap(), login, options).unwrap())
}

fn next<T: serde::de::DeserializeOwned>(player: &mut Player, name: &str) -> T {
    player.until(|player| {
        let session = player.0.session();
        let wanted = session.schema()?.event(name).unwrap();
        std::iter::from_fn(|| session.next_event()).find_map(|event| match event {
            Event::Owner { kind, payload, .. } if kind == wanted => {
                Some(throng_schema::decode(&payload).unwrap())
            }
            Event::Closed(closed) => panic!("{closed}"),
            _ => None,
        })
    })
}

#[test]
fn a_rush_of_logins_queues_in_order() {
    let folder = Folder::new();
    let realm =
        folder.serve(&["--set", "balancer.capacity=20", "--set", "balancer.max_players_per_instance=8"]);
    rush(&[Server::discover(&realm.url()).unwrap()], 60, Duration::ZERO);
    assert_eq!((realm.metric("throng_queue_inside"), realm.metric("throng_queue_waiting")), (20.0, 32.0));
    realm.stop("TERM");
}

#[test]
fn characters_in_any_script_survive_a_restart() {
    type Characters = (u32, Vec<(String, Option<String>, Option<String>)>);
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let (name, password) = ("Łucja".to_owned(), "correct horse".to_owned());
    let mut first = connect(&realm, Credentials::Register { name, password: password.clone() }, "李明");
    first.until(|player| player.own::<i64>("purse.gold"));
    let login = Credentials::Password { name: "łucja".into(), password };
    let mut second = connect(&realm, login.clone(), "Вера");
    second.until(|player| player.own::<i64>("purse.gold"));
    assert_eq!(first.closed().reason, Reason::Replaced);
    realm.stop("TERM");

    let realm = folder.serve(&[]);
    assert_eq!(connect(&realm, Credentials::Guest, "Bepa").closed().reason, Reason::NameTaken);
    let (_, characters): Characters = next(&mut connect(&realm, login, "ВЕРА"), "characters");
    assert_eq!(characters, ["李明", "Вера"].map(|name| (name.into(), None, Some("meadow".into()))));
}

#[test]
fn a_client_switches_channels_on_one_connection() {
    let folder = Folder::new();
    let realm = folder.serve(&["--set", "balancer.max_players_per_instance=2"]);
    let mut players = [(); 3].map(|()| realm.enter(Credentials::Guest));
    let player = &mut players[0];
    assert_eq!(next::<(String, u32)>(player, "channel"), ("meadow".into(), 1));
    // One who has only just come may not switch.
    let waited = std::time::Instant::now() + Duration::from_secs(5);
    player.until(|_| (std::time::Instant::now() > waited).then_some(()));
    player.0.session().command("switch_channel", &2_u32).unwrap();
    assert_eq!(next::<(String, u32)>(player, "channel"), ("meadow".into(), 2));
    player.0.session().command("list_channels", &()).unwrap();
    let (_, limit, channels): (String, u32, Vec<(u32, u32, u32)>) = next(player, "channels");
    assert_eq!((limit, channels, player.0.session().counts().redirects), (2, vec![(1, 1, 0), (2, 2, 0)], 0));
}

#[test]
fn a_providers_player_outlasts_a_restart_after_which_its_token_is_no_good() {
    let encode = |bytes: &[u8]| base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(bytes);
    let keys = [1, 2].map(|seed| Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap());
    let expiry = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 300;
    let parts = [json!({"alg": "EdDSA"}), json!({"iss": "id", "aud": "game", "sub": "u1", "exp": expiry})];
    let unsigned = parts.map(|part| encode(part.to_string().as_bytes())).join(".");
    let signature = encode(keys[0].sign(unsigned.as_bytes()).as_ref());
    let jwt = Credentials::Jwt(format!("{unsigned}.{signature}"));
    let folder = Folder::new();
    let serve = |key: &Ed25519KeyPair, http: &str| {
        let key = json!({"kty": "OKP", "crv": "Ed25519", "x": encode(key.public_key().as_ref())});
        folder.write("keys.json", json!({"keys": [key]}).to_string());
        let settings = ["account.jwt_issuer=id", "account.jwt_audience=game", "account.jwt_keys=keys.json"];
        let settings = settings.map(|setting| ["--set", setting]).concat();
        folder.start(&[&["serve", "--json", "--quic", "127.0.0.1:0", "--http", http], &settings[..]].concat())
    };
    let entered = |player: &mut Player| {
        player.until(|player| match player.0.session().next_event()? {
            Event::Entered => Some(()),
            Event::Closed(closed) => panic!("{closed}"),
            _ => None,
        });
    };
    let realm = serve(&keys[0], "127.0.0.1:0");
    assert!(realm.connect(Credentials::Guest).closed().to_string().contains("no guests"));
    let (server, mut options) = (Server::discover(&realm.url()).unwrap(), Options::default());
    options.cache = None;
    let mut player = Player(Client::with_options(&server, Login::new(jwt.clone()), options).unwrap());
    entered(&mut player);
    // Or the stop would cut a download short.
    player.until(|player| {
        let session = player.0.session();
        session.stay()?.terrain().and(session.content()).map(drop)
    });
    let http = realm.http.clone();
    realm.stop("TERM");

    let realm = serve(&keys[1], &http);
    entered(&mut player);
    assert_eq!(realm.connect(jwt).closed().reason, Reason::BadCredentials);
}

#[test]
fn settings_that_cannot_work_stop_the_start() {
    let folder = Folder::new();
    folder.write("keys.json", "{\n\"keys\": [,]}");
    let provider = ["account.jwt_issuer=https://id.example/", "account.jwt_audience=game"];
    for (settings, cause) in [
        (&["balancer.close_frame_ms=10"][..], "reopen_frame_ms (20) is above close_frame_ms (10)"),
        (&provider, "set all of account.jwt_issuer"),
        (
            &[provider[0], provider[1], "account.jwt_keys=keys.json"],
            "keys.json: not a JSON Web Key Set: expected value at line 2",
        ),
        (&[provider[0], provider[1], "account.jwt_keys=https://id.example/jwks"], "names a file"),
    ] {
        let settings = settings.iter().flat_map(|setting| ["--set", setting]);
        let message =
            folder.failure(&["serve"].into_iter().chain(ANY_PORTS).chain(settings).collect::<Vec<_>>());
        assert!(message.contains(cause), "{message}");
    }
}
