//! The console's door, and `throng admin`. The page is tested in a browser, by `.ci/console`.

mod access;
mod gifts;
#[cfg(target_os = "linux")]
mod in_a_cluster;
mod life_cycle;
mod operators;
mod site;

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use throng_client::{Credentials, Reason};

use crate::process::{Folder, Player, Realm, local_role, wait_for};

const TOKEN: &str = "a-token-for-these-tests";

pub(crate) fn post(realm: &Realm, path: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let request =
        headers.iter().fold(agent.post(realm.url() + path), |it, (name, value)| it.header(*name, *value));
    let mut response = request.send(body).unwrap();
    assert!(!response.headers().contains_key("access-control-allow-origin"));
    (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
}

pub(crate) fn account(name: &str, is_new: bool) -> Credentials {
    let (name, password) = (name.into(), "a long password".into());
    if is_new { Credentials::Register { name, password } } else { Credentials::Password { name, password } }
}

/// The next event of this name that is `wanted`. Those before it are dropped.
#[track_caller]
pub(crate) fn told(player: &mut Player, name: &str, wanted: impl Fn(&Value) -> bool) -> Value {
    player.until(|player| {
        let session = player.0.session();
        assert_eq!(session.closed(), None);
        while let Some(event) = session.next_event() {
            if let Some((_, value)) = session.event_value(&event).filter(|it| it.0 == name && wanted(&it.1)) {
                return Some(value);
            }
        }
        None
    })
}

#[track_caller]
pub(crate) fn send(player: &mut Player, name: &str, value: Value) {
    player.0.session().command_value(name, &value).unwrap();
    player.0.flush();
}

struct Operator<'a>(&'a Folder, String);

impl Operator<'_> {
    /// `order` is split at spaces.
    fn args<'a>(&'a self, order: &'a str) -> Vec<&'a str> {
        ["admin", "--server", &self.1].into_iter().chain(order.split(' ')).collect()
    }

    #[track_caller]
    fn json(&self, order: &str) -> Value {
        self.0.json(&self.args(order))
    }

    #[track_caller]
    fn text(&self, order: &str) -> String {
        self.0.output(&self.args(order))
    }

    #[track_caller]
    fn failure(&self, order: &str) -> String {
        self.0.failure(&self.args(order))
    }
}

#[test]
fn with_no_token_configured_the_console_makes_one_and_is_not_open() {
    let folder = Folder::new();
    let realm = folder.serve(&["--log", "trace"]);
    let file = folder.path("throng-data/admin.token");
    let token = std::fs::read_to_string(&file).unwrap().trim().to_owned();
    assert_eq!((token.len(), file.metadata().unwrap().permissions().mode() & 0o777), (64, 0o600));

    let order = r#"{"command": "nodes"}"#;
    assert_eq!(post(&realm, "/admin/api", &[], order).0, 401);
    assert_eq!(post(&realm, &format!("/admin/api?token={token}"), &[], order).0, 401);
    for guess in
        ["", "Bearer", "Bearer ", &format!("Bearer {}", &token[..63]), &format!("Bearer {token}0"), &token]
    {
        assert_eq!(post(&realm, "/admin/api", &[("authorization", guess)], order).0, 401, "{guess}");
    }
    assert_eq!(post(&realm, "/admin/api", &[("authorization", &format!("Bearer {token}"))], order).0, 200);
    assert!(!realm.stop("TERM").contains(&token[..16]));

    let realm = folder.serve(&[]);
    assert_eq!(std::fs::read_to_string(&file).unwrap().trim(), token);
    assert_eq!(Operator(&folder, realm.url()).json("nodes")["nodes"][0]["role"], "local");
}

#[test]
fn a_weak_or_empty_token_stops_the_start_and_a_role_without_a_console_has_none() {
    let folder = Folder::new();
    for token in ["console.token=hunter2", "console.token="] {
        let error =
            folder.failure(&["serve", "--http", "127.0.0.1:0", "--quic", "127.0.0.1:0", "--set", token]);
        assert!(error.contains("console.token") && !error.contains("hunter2"), "{error}");
    }
    folder.write("throng-data/admin.token", "\n");
    let error = folder.failure(&["serve", "--http", "127.0.0.1:0", "--quic", "127.0.0.1:0"]);
    assert!(error.contains("admin.token: a token is 16 to 512"), "{error}");

    folder.write("shut.toml", local_role().replace("[services.console]", ""));
    let realm = folder.serve(&["--role", "shut.toml"]);
    assert_eq!((realm.get("/admin").0, post(&realm, "/admin/api", &[], "{}").0), (404, 404));
}

#[test]
fn orders_from_other_origins_and_malformed_ones_are_refused() {
    let folder = Folder::new();
    let realm = folder.serve(&["--set", &format!("console.token={TOKEN}")]);
    let bearer = format!("Bearer {TOKEN}");
    let send = |header, body: &str| post(&realm, "/admin/api", &[("authorization", &bearer), header], body);
    let (nodes, own) = (r#"{"command": "nodes"}"#, realm.url());
    assert_eq!(send(("origin", &own), nodes).0, 200);
    for header in [("origin", "http://127.0.0.1:1"), ("origin", "null"), ("sec-fetch-site", "same-site")] {
        assert_eq!(send(header, nodes).0, 403, "{header:?}");
    }
    for (body, status, cause) in [
        ("{", 400, "not JSON"),
        (&*" ".repeat(9000), 413, "at most 8192 bytes"),
        (r#"{"command": "smite"}"#, 422, "unknown variant `smite`"),
        (r#"{"command": "ban", "name": "Ash", "secs": 5}"#, 422, "unknown field `secs`"),
        (r#"{"command": "capacity"}"#, 422, "missing field `players`"),
        (r#"{"command": "mute", "name": "Ash", "seconds": 18446744073709551615}"#, 422, "a mute lasts"),
        (r#"{"command": "mute", "name": "' OR 1=1 --"}"#, 422, "no character has that name"),
        (r#"{"command": "grant", "name": "Ash", "asset": "gold", "amount": 1.5}"#, 422, "a whole number"),
        (r#"{"command": "look", "instance": 99}"#, 422, "not running"),
        (r#"{"command": "ground", "map": "nowhere"}"#, 422, "nowhere"),
    ] {
        let answer = send(("origin", &own), body);
        assert!(answer.0 == status && answer.1.contains(cause), "{answer:?}");
    }

    let operator = Operator(&folder, realm.url());
    assert!(operator.failure("nodes").contains("no token: set THRONG_CONSOLE__TOKEN"));
    folder.write("wrong", "not-the-token-at-all");
    assert!(operator.failure("nodes --token-file wrong").contains("that is not the token"));
    // As PowerShell and Notepad save it.
    let wide: Vec<_> = format!("\u{FEFF}{TOKEN}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [wide, format!("\u{FEFF}{TOKEN}\r\n").into_bytes()] {
        folder.write("token", bytes);
        assert!(operator.text("nodes --token-file token").starts_with("NAME"));
    }
}

#[test]
fn an_operator_finds_moves_pays_mutes_kicks_and_bans_a_player() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let operator = Operator(&folder, realm.url());
    let mut player = realm.enter(account("Brannoc", true));

    assert_eq!(operator.json("players ANN"), json!({"total": 1, "names": ["Brannoc"]}));
    let channel = &operator.json("maps")["channels"][0];
    assert_eq!((&channel["map"], &channel["players"]), (&json!("meadow"), &json!(1)));
    let sighting = operator.json(&format!("look {}", channel["instance"]));
    assert_eq!(sighting["entities"][0]["name"], "Brannoc");
    assert!(sighting["entities"].as_array().unwrap().iter().any(|it| it["kind"] == "mob.dog"));
    player.until(|_| {
        operator.text(&format!("rules {}", channel["instance"])).contains("\nwander ").then_some(())
    });

    assert_eq!(
        operator.text("grant brannoc gold 9007199254740993 --reason lost"),
        "Brannoc now has 9007199254740993 gold\n"
    );
    operator.json("grant Brannoc gold -3");
    player.until(|player| (player.own::<i64>("purse.gold")? == 9_007_199_254_740_990).then_some(()));
    assert!(
        operator
            .failure("grant Brannoc item.nonsense 1")
            .contains("nothing was granted: there is no such item")
    );
    let found = operator.json("find Brannoc");
    assert_eq!(found["holdings"], json!({"gold": "9007199254740990"}));
    assert_eq!(
        (&found["ledger"][1]["reason"], &found["ledger"][0]["amount"]),
        (&json!("grant: lost"), &json!("-3"))
    );

    operator.json("teleport Brannoc plaza --at -20,0,7");
    told(&mut player, "channel", |it| it["map"] == "plaza");
    let instance = &operator.json("find Brannoc")["online"]["instance"];
    let at = &operator.json(&format!("look {instance}"))["entities"][0]["at"];
    assert_eq!([0, 2].map(|axis| at[axis].as_f64().unwrap().round()), [-20.0, 7.0]);

    assert_eq!(operator.text("announce <b>noon</b>\u{1b}"), "told 1 players\n");
    assert_eq!(told(&mut player, "chat", |it| it["channel"] == "system")["text"], "<b>noon</b>");
    operator.json("mute Brannoc --for 2h --reason spam");
    told(&mut player, "chat", |it| it["text"] == "you are muted for 120 min: spam");
    send(&mut player, "chat", json!({"channel": "map", "text": "hi"}));
    told(&mut player, "denied", |it| it["command"] == "chat");
    assert!(operator.text("find Brannoc").contains("muted for 120 min more: spam"));
    operator.json("unmute Brannoc");
    send(&mut player, "chat", json!({"channel": "map", "text": "hi"}));
    told(&mut player, "chat", |it| it["text"] == "hi");

    operator.json("kick Brannoc --reason rude");
    let closed = player.closed();
    assert!(closed.reason == Reason::Kicked && closed.to_string().contains("rude"), "{closed}");
    let mut player = realm.enter(account("Brannoc", false));
    operator.json("ban Brannoc --for 7d --reason cheating");
    assert_eq!(player.closed().reason, Reason::Banned);
    assert!(realm.connect(account("Brannoc", false)).closed().to_string().contains("cheating"));
    wait_for(|| operator.json("find Brannoc")["online"].is_null().then_some(()));
    assert!(operator.failure("grant Brannoc item.moon 1").contains("the game has no such asset"));
    operator.json("unban Brannoc");
    realm.enter(account("Brannoc", false));

    assert!(operator.failure("kick Nobody").contains("no character is called Nobody"));
    assert!(operator.failure("ban Brannoc --for 7").contains("s, m, h or d"));
    let log = realm.stop("TERM");
    assert!(
        log.lines().any(|line| line.contains("carried out an order") && line.contains("\"grant\"")),
        "{log}"
    );
}

#[test]
fn an_operator_reloads_content_sets_the_capacity_and_sees_suspects() {
    let folder = Folder::new().with_game();
    let realm = folder.serve(&["--assets", "game"]);
    let operator = Operator(&folder, realm.url());
    let mut player = realm.enter(account("Brannoc", true));

    assert_eq!(operator.json("reload")["changed"], false);
    folder.write("game/content/more.toml", "[item.acorn]\nstack = 'many'\n");
    assert!(operator.failure("reload").contains("more.toml:2"));
    folder.write("game/content/more.toml", "[item.acorn]\nstack = 9\n");
    assert_eq!(operator.json("reload")["changed"], true);
    wait_for(|| {
        folder
            .throng(&operator.args("grant Brannoc item.acorn 2"))
            .output()
            .unwrap()
            .status
            .success()
            .then_some(())
    });
    told(&mut player, "bags", |it| it["items"] == json!([{"item": "acorn", "count": 2}]));

    operator.json("capacity 1");
    let mut second = realm.connect(Credentials::Guest);
    told(&mut second, "queue", |it| it["position"] == 1);
    assert!(operator.text("maps").starts_with("1 playing, 1 in the queue, capacity 1\n"));
    operator.json("capacity none");
    told(&mut second, "channel", |_| true);

    // A reload excuses those who were playing, for a while.
    assert_eq!(operator.json("suspects"), json!({"suspects": []}));
    let mut player = realm.enter(account("Cheat", true));
    send(&mut player, "cast", json!({"spell": "no such spell", "target": null}));
    wait_for(|| (operator.json("suspects")["suspects"][0]["name"] == "Cheat").then_some(()));
}

#[test]
fn social_bots_whisper_and_trade_across_channels_and_conserve_their_gold() {
    let folder = Folder::new();
    let realm = folder.serve(&["--set", "balancer.max_players_per_instance=4"]);
    let report = realm.bots("--count 12 --script social --seconds 25");
    let count = |name: &str| report[name].as_u64().unwrap();
    assert!(count("errors") == 0 && count("whispers") >= 12 && count("distant_trades") >= 2, "{report}");
    assert_eq!(count("trades") as f64, 2.0 * realm.metric("throng_trades_total"));
    let bots = report["bots"].as_array().unwrap();
    assert_eq!(bots.iter().map(|bot| bot["dealings"]["traded_gold"].as_i64().unwrap()).sum::<i64>(), 0);
}
