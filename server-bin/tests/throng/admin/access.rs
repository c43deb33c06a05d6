//! What HTTP gives to strangers, and what becomes of those who guess tokens.

use std::net::IpAddr;

use throng_realm::{Access, AccessDenied, Permission, Role};
use throng_sim::{Assets, Game, Plugins};

use crate::admin::post;
use crate::process::{Folder, Realm, local_role, wait_for};

const CONSOLE: &str = "the-token-of-the-console";
const METRICS: &str = "the-token-for-the-metrics";

fn serve<'a>(folder: &'a Folder, http: &str, more: &[&str]) -> Realm<'a> {
    let token = format!("console.token={CONSOLE}");
    let args = ["serve", "--json", "--quic", "127.0.0.1:0", "--http", http, "--set", &token];
    let mut realm = folder.start(&[&args, more].concat());
    realm.http = realm.http.replace("0.0.0.0", "127.0.0.1");
    realm
}

fn get(realm: &Realm, path: &str, (name, value): (&str, &str)) -> (u16, String) {
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let mut response = agent.get(realm.url() + path).header(name, value).call().unwrap();
    (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
}

fn metrics(realm: &Realm, token: Option<&str>) -> u16 {
    let bearer = token.map(|token| format!("Bearer {token}"));
    let (status, text) =
        get(realm, "/metrics", bearer.as_ref().map_or(("accept", "*/*"), |it| ("authorization", it)));
    assert_eq!(text.contains("throng_players"), status == 200, "{text}");
    status
}

fn order(realm: &Realm, token: &str, order: &str) -> u16 {
    post(realm, "/admin/api", &[("authorization", &format!("Bearer {token}"))], order).0
}

#[test]
fn metrics_need_a_token_wherever_a_stranger_can_come() {
    let folder = Folder::new();
    for (http, more) in [
        ("0.0.0.0:0", &[][..]),
        ("127.0.0.1:0", &["--public-address", "play.example.com:4433"]),
        ("127.0.0.1:0", &["--set", "http.public_url=https://play.example.com"]),
    ] {
        let realm = serve(&folder, http, more);
        assert_eq!(
            [None, Some(METRICS), Some(CONSOLE)].map(|it| metrics(&realm, it)),
            [401, 401, 200],
            "{more:?}"
        );
    }
    let realm = serve(&folder, "127.0.0.1:0", &[]);
    assert_eq!((metrics(&realm, None), get(&realm, "/metrics", ("host", "localhost:1")).0), (200, 200));
    for header in
        [("x-forwarded-for", "192.0.2.1"), ("forwarded", "for=192.0.2.1"), ("host", "play.example.com")]
    {
        assert_eq!(get(&realm, "/metrics", header).0, 401, "{header:?}");
    }
}

#[test]
fn the_token_for_metrics_gives_no_orders_and_needs_no_console() {
    let (folder, setting) = (Folder::new(), format!("http.metrics_token={METRICS}"));
    let realm = serve(&folder, "127.0.0.1:0", &["--set", &setting, "--log", "trace"]);
    assert_eq!([None, Some(METRICS), Some(CONSOLE)].map(|it| metrics(&realm, it)), [401, 200, 200]);
    assert_eq!(order(&realm, METRICS, r#"{"command": "nodes"}"#), 401);
    assert!(!realm.stop("TERM").contains(METRICS));

    folder.write("shut.toml", local_role().replace("[services.console]", ""));
    let realm = serve(&folder, "0.0.0.0:0", &["--role", "shut.toml", "--set", &setting]);
    assert_eq!([None, Some(METRICS), Some(CONSOLE)].map(|it| metrics(&realm, it)), [401, 200, 401]);
    let error = folder.failure(&["serve", "--set", "http.metrics_token=hunter2"]);
    assert!(error.contains("http.metrics_token: a token is 16 to") && !error.contains("hunter2"), "{error}");
}

#[test]
fn a_stranger_is_told_that_a_process_is_not_ready_and_not_why() {
    let folder = Folder::new();
    let realm = serve(&folder, "0.0.0.0:0", &[]);
    assert_eq!(realm.get("/readyz").0, 200);
    assert_eq!(order(&realm, CONSOLE, r#"{"command": "drain", "host": "local"}"#), 200);
    assert_eq!(realm.get("/readyz"), (503, b"not ready\n".into()));
    let told = get(&realm, "/readyz", ("authorization", &format!("Bearer {CONSOLE}")));
    assert_eq!(told, (503, "this process is draining\n".into()));
}

#[test]
fn wrong_tokens_are_slowed_and_logged_in_few_lines_while_the_operator_gets_in() {
    let folder = Folder::new();
    let realm = serve(&folder, "127.0.0.1:0", &["--log-format", "json"]);
    let nodes = r#"{"command": "nodes"}"#;
    (0..10).for_each(|_| assert_eq!(order(&realm, "a-wrong-guess", nodes), 401));
    std::thread::scope(|scope| {
        (0..100).for_each(|_| _ = scope.spawn(|| assert_ne!(order(&realm, "a-wrong-guess", nodes), 200)));
        assert_eq!(order(&realm, CONSOLE, nodes), 200);
    });
    let counts = wait_for(|| {
        let log = realm.log();
        let lines = log.lines().filter(|line| line.contains("for the console or the metrics"));
        let lines = lines.filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        let counts: Vec<_> = lines.map(|line| line["count"].as_u64().unwrap_or(1)).collect();
        (counts.iter().sum::<u64>() == 110).then_some(counts)
    });
    assert!(counts.len() <= 4 && realm.log().contains("127.0.0.1") && !realm.log().contains("a-wrong-guess"));
    assert_eq!(realm.metric("throng_tokens_refused_total"), 110.0);
}

#[test]
fn of_a_strangers_many_guesses_few_are_checked_and_no_operator_is_locked_out() {
    let (folder, mut role) = (Folder::new(), Role::parse("local.toml", local_role().as_bytes()).unwrap());
    role.set("a test", "gateway.listen", "127.0.0.1:0");
    role.set("a test", "console.token", CONSOLE);
    let game = Game::load(Plugins::stock(), Assets::from_files(throng_assets::files())).unwrap();
    let realm = throng_realm::Realm::start(game, &role, &folder.path("data")).unwrap();
    let access = Access::new(realm.monitor());
    let check = |peer: &str, token: &'static str| {
        let (access, peer) = (access.clone(), peer.parse::<IpAddr>().unwrap());
        async move { access.check(Permission::Orders, peer, token.as_bytes()).await }
    };
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(async {
        let (stranger, office, proxy) = ("192.0.2.1", "192.0.2.2", "10.0.0.1");
        assert_eq!(check(office, CONSOLE).await, Ok(()));
        // They run in this order, the last while the stranger's fill the room to wait in.
        let guesses = [(stranger, 2000), (office, 20), (proxy, 20)]
            .map(|(peer, count)| Vec::from_iter((0..count).map(|_| tokio::spawn(check(peer, "wrong")))));
        let right = [stranger, office, proxy, "192.0.2.3"].map(|peer| tokio::spawn(check(peer, CONSOLE)));
        for (right, expected) in
            right.into_iter().zip([Err(AccessDenied::TooManyGuesses), Ok(()), Ok(()), Ok(())])
        {
            assert_eq!(right.await.unwrap(), expected);
        }
        let mut checked = 0;
        for guess in guesses.into_iter().next().unwrap() {
            checked += usize::from(guess.await.unwrap() == Err(AccessDenied::WrongToken));
        }
        assert_eq!((checked, check(stranger, CONSOLE).await), (10 + 32, Ok(())));
    });
}

#[test]
fn throng_admin_sends_its_token_in_clear_to_another_machine_only_when_told_to() {
    let folder = Folder::new();
    let realm = serve(&folder, "0.0.0.0:0", &[]);
    folder.write("token", CONSOLE);
    // It leads to this machine, but is not loopback by its name.
    let server = realm.url().replace("127.0.0.1", "0.0.0.0");
    let args = ["admin", "nodes", "--token-file", "token", "--server", &server];
    assert!(folder.failure(&args).contains("unencrypted"));
    assert!(folder.output(&[&args[..], &["--allow-http"]].concat()).starts_with("NAME"));
    assert!(folder.throng(&args).env("THRONG_ALLOW_HTTP", "1").output().unwrap().status.success());
}
