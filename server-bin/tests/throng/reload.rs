//! Content that changes under a running realm.

use serde_json::{Value, json};
use throng_client::{Client, Credentials, Login, Options, Server};
use throng_faults::daemons::Nats;
use throng_net::wire::hex;
use throng_schema::movement::{FOOTING, Footing};

use crate::process::{ANY_PORTS, Folder, Player, Realm, wait_for};
use crate::replay::{events, tapes, verified};

const EXTRA: &str = "game/content/extra.toml";
const WATCH: [&str; 5] = ["--assets", "game", "--watch", "--record", "tapes"];

fn annex(name: &str) -> String {
    format!("# An addition.\n[map.annex]\nextends = 'plaza'\nname = '{name}'\n")
}

/// Waits until the client has been told of the content with this annex, and has fetched it. Returns its hash.
#[track_caller]
fn learns(player: &mut Player, name: &str) -> String {
    player.until(|player| {
        let session = player.0.session();
        assert_eq!(session.closed(), None);
        session
            .content()
            .filter(|it| it.get("map", "annex").is_some_and(|map| map["name"] == name))
            .map(|it| hex(&it.hash()))
    })
}

fn served(realm: &Realm) -> Value {
    serde_json::from_slice::<Value>(&realm.get("/content").1).unwrap()["resources"]["map"]["annex"]["name"]
        .take()
}

#[test]
fn an_edit_reaches_clients_and_the_recording_and_a_bad_one_leaves_the_old_content_running() {
    let folder = Folder::new().with_game();
    folder.write(EXTRA, annex("One"));
    let realm = folder.serve(&WATCH);
    let mut player = realm.enter(Credentials::Guest);
    let (first, avatar) = (learns(&mut player, "One"), player.0.session().stay().unwrap().avatar());

    for (text, complaint) in [
        (annex("Bad") + "player_limt = 5\n", "extra.toml:5: map.annex.player_limt"),
        (annex("Bad") + "entry = [0, 900, 0]\n", "extra.toml:5: map.annex.entry"),
        (String::new(), "[map.annex] is gone"),
        ("\n\n".to_owned() + annex("One").as_str(), "the content is the same"),
    ] {
        let before = realm.log().len();
        folder.write(EXTRA, text);
        player.until(|_| realm.log()[before..].contains(complaint).then_some(()));
        assert_eq!((served(&realm), realm.metric("throng_reloads_total")), ("One".into(), 0.0));
    }
    assert_eq!(realm.metric("throng_reloads_refused_total"), 3.0);
    let (path, before) = ("game/content/realm.toml", realm.log().len());
    let settings = std::fs::read_to_string(folder.path(path)).unwrap();
    folder.write(path, settings.replace("tick_hz = 30", "tick_hz = 20"));
    player.until(|_| realm.log()[before..].contains("a restart to change the tick rate").then_some(()));
    folder.write(path, settings);

    folder.write(EXTRA, annex("Two"));
    let second = learns(&mut player, "Two");
    assert_eq!(served(&realm), "Two");
    assert_eq!(
        [first, second, "0".repeat(64)].map(|hash| realm.get(&format!("/content/{hash}")).0),
        [200, 200, 404]
    );
    let tick = player.0.session().stay().unwrap().replica().tick();
    player.until(|player| {
        (player.0.session().stay()?.replica().tick() > tick.map(|tick| tick + 30)).then_some(())
    });
    assert_eq!(
        (player.0.session().stay().unwrap().avatar(), player.0.session().counts().reconnects),
        (avatar, 0)
    );
    realm.stop("TERM");
    assert_eq!(verified(&folder, &tapes(&folder)[0])["reloads"], 1);
}

fn floor(height: f32) -> String {
    format!("v -9 {height} -9\nv -9 {height} 9\nv 9 {height} 9\nv 9 {height} -9\nf 1 2 3 4\n")
}

/// A game that starts on a floor, and the flags with which to serve it.
fn with_floor() -> (Folder, [&'static str; 4]) {
    let folder = Folder::new().with_game();
    folder.write("game/maps/floor.obj", floor(0.0));
    folder.write(EXTRA, "[map.floor]\nmesh = 'maps/floor.obj'\n");
    (folder, ["--assets", "game", "--set-content", "realm.default.starting_map=floor"])
}

/// Raises the floor under a player by a reload in `editor`, and in nothing but the mesh. Returns the old terrain's path.
#[track_caller]
fn raise_the_floor(folder: &Folder, editor: &Realm, player: &mut Player) -> String {
    let terrain = |player: &mut Player| Some(player.0.session().stay()?.terrain()?.hash());
    let (old, place) = (player.until(terrain), player.own::<Footing>(FOOTING).unwrap().position);
    let admin = ["admin", "--server", &editor.url()];
    let name = player.0.session().login().character.clone().unwrap();
    folder.output(&[&admin[..], &["grant", &name, "gold", "7"]].concat());
    folder.write("game/maps/floor.obj", floor(0.5));
    let reload = [&admin[..], &["reload"]].concat();
    assert_eq!([(); 2].map(|()| folder.json(&reload)["changed"].take()), [true, false]);

    let footing =
        player.until(|player| terrain(player).filter(|it| *it != old).and(player.own::<Footing>(FOOTING)));
    assert!(
        footing.position.distance(place + glam::Vec3::Y * 0.5) < 0.1,
        "{place} became {}",
        footing.position
    );
    assert_eq!((player.own("purse.gold"), player.0.session().counts().reconnects), (Some(7_i64), 0));
    format!("/terrain/{}", hex(&old))
}

#[test]
fn new_terrain_moves_a_player_to_a_fresh_instance_and_both_recordings_replay() {
    let (folder, game) = with_floor();
    let realm = folder.serve(&[&game[..], &["--record", "tapes"]].concat());
    let mut player = realm.enter(Credentials::Guest);
    raise_the_floor(&folder, &realm, &mut player);
    player.until(|_| (realm.metric("throng_instances") == 1.0).then_some(()));
    realm.stop("TERM");
    let reloads =
        tapes(&folder).iter().map(|tape| verified(&folder, tape)["reloads"].take()).collect::<Vec<_>>();
    assert_eq!(reloads, [0, 0]);
}

#[test]
#[ignore = "needs nats-server"]
fn new_terrain_reaches_every_process_of_a_cluster_and_one_that_starts_later() {
    let (folder, game) = with_floor();
    let nats = Nats::start(&folder.path("")).unwrap();
    let url = nats.url();
    let start = |args: &[&str]| folder.serve(&[&["--bus", &url], args].concat());
    let first = start(&[&game[..], &["--store", "sqlite:realm.db"]].concat());
    let editor = start(&[&game[..], &["--role", "front"]].concat());
    let mut player = first.enter(Credentials::Guest);
    let old = raise_the_floor(&folder, &editor, &mut player);
    assert_eq!(editor.get(&old).0, 200, "an instance may still run on it");

    let new = format!("/terrain/{}", hex(&player.0.session().stay().unwrap().scene().terrain_hash));
    let late = start(&["--role", "host"]);
    assert_eq!(late.get(&new).0, 200);
    assert_eq!([&first, &editor, &late].map(|it| it.metric("throng_reloads_total")), [1.0, 1.0, 0.0]);
}

#[test]
fn newcomers_start_on_a_map_that_a_reload_added() {
    let folder = Folder::new().with_game();
    let realm = folder.serve(&WATCH[..3]);
    let path = "game/content/realm.toml";
    let settings = std::fs::read_to_string(folder.path(path)).unwrap();
    folder.write(EXTRA, annex("New"));
    folder.write(path, settings.replace(r#"starting_map = "meadow""#, r#"starting_map = "annex""#));
    wait_for(|| {
        String::from_utf8(realm.get("/content").1)
            .unwrap()
            .contains(r#""starting_map":"annex""#)
            .then_some(())
    });
    let mut player = realm.enter(Credentials::Guest);
    assert_eq!(player.0.session().stay().unwrap().scene().map, "annex");
    learns(&mut player, "New");
    assert!(folder.failure(&["serve", "--watch"]).contains("--watch needs --assets"));
}

#[test]
fn a_reload_that_would_lock_characters_out_is_refused_with_their_count() {
    let folder = Folder::new().with_game();
    let class = |name: &str| format!("[avatar.{name}]\nextends = 'adventurer'\nlisted = true\n");
    let default = ["--assets", "game", "--set-content", "realm.default.avatar=squire"];
    folder.write(EXTRA, class("squire") + class("bard").as_str() + class("monk").as_str());
    let realm = folder.serve(&default);
    // These have the default class, which only their saves name.
    let squires = [(); 2].map(|()| realm.enter(Credentials::Guest));
    let bards = [(); 3].map(|()| {
        let (server, mut login) = (Server::discover(&realm.url()).unwrap(), Login::new(Credentials::Guest));
        let mut options = Options::default();
        (login.avatar, options.cache) = (Some("bard".into()), None);
        let mut bard = Player(Client::with_options(&server, login, options).unwrap());
        bard.until(|bard| bard.own::<i64>("purse.gold"));
        bard
    });
    realm.stop("TERM");
    drop((squires, bards));

    let realm = folder.serve(&default[..2]);
    let reload = ["admin", "--server", &realm.url(), "reload"];
    folder.write(EXTRA, class("knight"));
    let refusal = folder.failure(&reload);
    assert!(refusal.contains("[avatar.bard] is gone, which would lock 3 characters out"), "{refusal}");
    assert!(refusal.contains("[avatar.squire] is gone, which would lock 2 characters out"), "{refusal}");
    assert!(!refusal.contains("monk") && realm.metric("throng_reloads_total") == 0.0, "{refusal}");

    let kept = |name: &str| format!("[avatar.{name}]\nextends = 'knight'\nlisted = false\n");
    folder.write(EXTRA, class("knight") + kept("squire").as_str() + kept("bard").as_str());
    assert_eq!(folder.json(&reload)["changed"], true);
}

#[test]
#[ignore = "needs nats-server"]
fn a_process_starts_on_the_running_content_whatever_edit_its_own_files_hold() {
    let folder = Folder::new().with_game();
    folder.write(EXTRA, annex("One"));
    let nats = Nats::start(&folder.path("")).unwrap();
    let url = nats.url();
    let host = ["--bus", &url, "--role", "host", "--assets", "game"];
    let front = folder.serve(&["--bus", &url, "--assets", "game", "--store", "sqlite:realm.db"]);
    let mut player = front.enter(Credentials::Guest);
    let terrain = format!("/terrain/{}", hex(&player.0.session().stay().unwrap().scene().terrain_hash));

    for (file, text, complaint) in [
        ("game/maps/meadow.obj", "v -99 0 -99\nv -99 0 99\nv 99 0 99\nv 99 0 -99\nf 1 2 3 4\n".into(), ""),
        (EXTRA, annex("Two") + "cell_size = 99\n", "differs from this process's"),
        (EXTRA, annex("Two") + "player_limt = 5\n", "extra.toml:5: map.annex.player_limt"),
    ] {
        folder.write(file, text);
        let host = folder.serve(&host);
        assert_eq!((served(&host), host.get(&terrain).0), ("One".into(), 200));
        wait_for(|| host.log().contains(complaint).then_some(()));
        assert_eq!(host.metric("throng_reloads_total"), 0.0);
    }
    drop(front);
    assert!(folder.failure(&[&["serve"], &ANY_PORTS[..], &host].concat()).contains("player_limt"));
}

/// Throws fireballs at the lich until it has had one of these events.
#[track_caller]
fn fight_until(players: &mut [Player], event: &str, wanted: impl Fn(&Value) -> bool) {
    wait_for(|| {
        let mut happened = false;
        for Player(client) in &mut *players {
            client.poll().unwrap();
            let session = client.session();
            assert_eq!(session.closed(), None);
            while let Some(seen) = session.next_event() {
                happened |=
                    session.event_value(&seen).is_some_and(|(name, value)| name == event && wanted(&value));
            }
            let (kind, replica) = (session.schema()?.field("identity.kind")?, session.stay()?.replica());
            let lich =
                replica.entities().find(|it| it.get::<String>(kind).is_some_and(|kind| kind == "mob.lich"));
            let cast = json!({ "spell": "fireball", "target": lich.map(|lich| lich.id()) });
            // Most come too early, and are refused here or there.
            let _ = session.command_value("cast", &cast);
            client.flush();
        }
        happened.then_some(())
    });
}

#[test]
fn a_spell_and_the_bosss_script_change_in_mid_fight_and_the_recording_replays_on_one_node_and_on_four() {
    let folder = Folder::new().with_game();
    let edit = |path: &str, from: &str, to: &str| {
        let text = std::fs::read_to_string(folder.path(path)).unwrap();
        assert!(text.contains(from), "{path} no longer has {from}");
        folder.write(path, text.replacen(from, to, 1));
    };
    // Two adventurers who begin at the lich's feet, and cannot lose.
    let shortcut = [
        "realm.default.starting_map=crypt",
        "map.crypt.open=true",
        "map.crypt.entry=[0,-2,52]",
        "avatar.adventurer.health=100000",
    ];
    let shortcut = shortcut.map(|it| ["--set-content", it]);
    let realm =
        folder.serve(&[&["--assets", "game", "--record", "tapes"][..], shortcut.as_flattened()].concat());
    let reload = ["admin", "--server", &realm.url(), "reload"];
    let mut players = [realm.enter(Credentials::Guest), realm.enter(Credentials::Guest)];
    fight_until(&mut players, "damaged", |blow| blow["cause"] == "fireball");
    assert_eq!(folder.json(&reload)["changed"], false);

    edit("game/scripts/lich.rhai", "fn on_think() {", "fn on_think() {\n    let = 1;");
    let refusal = folder.failure(&reload);
    assert!(refusal.contains("lich.rhai:9"), "{refusal}");
    edit(
        "game/scripts/lich.rhai",
        "let = 1;",
        r#"if this.recall("new") != 1 { this.remember("new", 1); this.say("I feel different."); }"#,
    );
    assert_eq!(folder.json(&reload)["changed"], true);
    fight_until(&mut players, "said", |words| words["text"] == "I feel different.");

    edit("game/content/adventurer.toml", "min = 16, max = 24", "min = 1100, max = 1200");
    assert_eq!(folder.json(&reload)["changed"], true);
    fight_until(&mut players, "killed", |kill| kill["kind"] == "mob.lich");
    assert_eq!(players.each_mut().map(|player| player.0.session().counts().reconnects), [0, 0]);
    realm.stop("TERM");

    let [tape] = &tapes(&folder)[..] else { panic!("one instance makes one file") };
    let report = verified(&folder, tape);
    assert!(report["reloads"] == 2 && report["migrations"].as_u64() > Some(0), "{report}");
    let log = folder.json(&["replay", tape, "--combat-log", "--nodes", "4"]);
    let reloads: Vec<_> = events(&log, "reloaded").map(|event| event["tick"].as_u64()).collect();
    let words = events(&log, "said").find(|event| event["value"]["text"] == "I feel different.").unwrap();
    assert!(words["tick"].as_u64() > reloads[0] && events(&log, "buff_gained").count() > 0);
    let fireballs = events(&log, "damaged").filter(|event| event["value"]["cause"] == "fireball");
    let (strong, weak): (Vec<_>, Vec<_>) =
        fireballs.partition(|event| event["value"]["amount"].as_u64() > Some(500));
    assert!(
        !weak.is_empty()
            && strong.len() > 2
            && strong.iter().all(|event| event["tick"].as_u64() > reloads[1])
    );
}

#[test]
#[ignore = "needs nats-server"]
fn every_process_of_a_cluster_ends_on_the_last_reload_also_one_that_starts_later() {
    let folder = Folder::new().with_game();
    folder.write(EXTRA, annex("One"));
    let mut nats = Nats::start(&folder.path("")).unwrap();
    let url = nats.url();
    let start = |args: &[&str]| folder.serve(&[&["--bus", &url], args].concat());
    let front = start(&["--assets", "game", "--store", "sqlite:realm.db"]);
    // These have only the built-in game, which has no annex.
    let host = start(&["--role", "host"]);
    wait_for(|| (served(&host) == "One").then_some(()));
    let mut player = front.enter(Credentials::Guest);
    let first = learns(&mut player, "One");

    // The edit is made where no client is, and that process then goes.
    let editor = start(&["--role", "host", "--assets", "game", "--watch"]);
    // So that the pack travels in several pieces.
    let padding: String = (0..12_000).map(|number| format!("[school.s{number:060}]\n")).collect();
    folder.write(EXTRA, annex("Two") + padding.as_str());
    learns(&mut player, "Two");
    wait_for(|| (served(&host) == "Two").then_some(()));
    drop(player);

    // One that is made while the bus is away arrives once it is back.
    nats.daemon.end(9);
    folder.write(EXTRA, annex("Three"));
    wait_for(|| (served(&editor) == "Three").then_some(()));
    assert_eq!(served(&front), "Two");
    nats.revive().unwrap();
    wait_for(|| (served(&front) == "Three" && served(&host) == "Three").then_some(()));
    drop(editor);

    let hash = learns(&mut front.enter(Credentials::Guest), "Three");
    let late = start(&["--role", "host"]);
    wait_for(|| (late.get(&format!("/content/{hash}")).0 == 200).then_some(()));
    assert_eq!([&front, &host, &late].map(served), ["Three"; 3]);

    // A client may ask one process for what only another has yet.
    let _editor = start(&["--role", "host", "--assets", "game", "--watch"]);
    folder.write(EXTRA, annex("One"));
    assert_eq!(late.get(&format!("/content/{first}")).0, 200);
}
