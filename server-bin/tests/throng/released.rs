//! What each release stored, which every later build must open. `tests/released` has a folder for each,
//! and nothing in one changes once that release is out.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};
use throng_client::{Credentials, Event, Reason};

use crate::admin::{account, send, told};
use crate::process::{Folder, Player, Realm, hunters};

/// This build's own folder is written if it is missing.
static RELEASES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let all = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
    let own = all.join(env!("CARGO_PKG_VERSION"));
    if !own.exists() {
        store_a_realm(&own);
        panic!("{} was missing, and has been written: commit it", own.display());
    }
    fs::read_dir(all).unwrap().map(|entry| entry.unwrap().path()).collect()
});

fn text(path: PathBuf) -> String {
    path.into_os_string().into_string().unwrap()
}

/// What the hero has, as its own client is told.
fn belongings(hero: &mut Player) -> Value {
    let ignored = told(hero, "ignored", |_| true);
    let [bags, quests] = ["bags", "quests"].map(|event| {
        send(hero, "refresh", json!({}));
        told(hero, event, |_| true)
    });
    let session = hero.0.session();
    json!({
        "gold": session.own_value("purse.gold"), "experience": session.own_value("experience.points"),
        "position": session.own_value("movement.footing").unwrap()["position"],
        "items": bags["items"], "worn": bags["worn"], "quests": quests["active"], "ignored": ignored["names"],
    })
}

fn store_a_realm(out: &Path) {
    let folder = Folder::new();
    folder.output(&["pack"]);
    let realm = folder.serve(&["--assets", "game.pack", "--record", "tapes"]);
    let url = realm.url();
    let order = |order: &str| {
        folder.output(&["admin", "--server", &url].into_iter().chain(order.split(' ')).collect::<Vec<_>>())
    };
    let hunt = ["bots", "--server", &url, "--script", "dog", "--count", "4", "--name", "hero", "--password"];
    assert_eq!(hunters(&folder.json(&[&hunt[..], &["a long password"]].concat())), 4);
    let token = realm.enter(Credentials::Guest).until(|guest| match guest.0.session().next_event()? {
        Event::Accepted { token, .. } => token,
        _ => None,
    });
    let mut hero = realm.enter(account("hero0", false));
    for given in
        ["grant hero0 item.iron_sword 1", "grant hero0 item.fang 3", "teleport hero0 meadow --at -5,0,3"]
    {
        order(given);
    }
    hero.until(|hero| {
        let session = hero.0.session();
        let (kind, replica) = (session.schema()?.field("identity.kind")?, session.stay()?.replica());
        let elder = replica.entities().find(|it| it.get::<String>(kind).as_deref() == Some("mob.elder"))?;
        let me = replica.entity(session.stay()?.avatar())?;
        let elder = (me.pose().position.distance(elder.pose().position) < 2.0).then_some(elder.id())?;
        session.command("accept_quest", &(elder, "strays")).ok()
    });
    told(&mut hero, "quests", |it| it["active"][0]["quest"] == "strays");
    send(&mut hero, "equip", json!({"item": "iron_sword"}));
    told(&mut hero, "bags", |it| it["worn"][0] == "iron_sword");
    send(&mut hero, "ignore", json!({"name": "hero3"}));
    told(&mut hero, "ignored", |it| it["names"][0] == "hero3");
    order("mute hero1 --reason spam");
    order("ban hero2 --reason cheating");
    realm.stop("TERM");

    fs::create_dir_all(out).unwrap();
    let tapes = fs::read_dir(folder.path("tapes")).unwrap().map(|tape| tape.unwrap().path());
    fs::copy(tapes.min().unwrap(), out.join("meadow.replay")).unwrap();
    fs::copy(folder.path("game.pack"), out.join("game.pack")).unwrap();
    fs::copy(folder.path("throng-data/realm.db"), out.join("realm.db")).unwrap();
    let replayed = folder.json(&["replay", &text(out.join("meadow.replay"))]);
    let expected = json!({
        "hero": belongings(&mut folder.serve(&[]).enter(account("hero0", false))), "guest": token,
        "ticks": replayed["ticks"], "hash": replayed["hash"],
    });
    fs::write(out.join("expected.json"), format!("{expected:#}\n")).unwrap();
}

fn expected(release: &Path) -> Value {
    serde_json::from_slice(&fs::read(release.join("expected.json")).unwrap()).unwrap()
}

/// A folder whose realm is the release's, and the release's pack.
fn copy_of(release: &Path) -> (Folder, String) {
    let folder = Folder::new();
    folder.write("throng-data/realm.db", fs::read(release.join("realm.db")).unwrap());
    (folder, text(release.join("game.pack")))
}

fn assert_nothing_is_lost(realm: &Realm, release: &Path) {
    let expected = expected(release);
    assert_eq!(belongings(&mut realm.enter(account("hero0", false))), expected["hero"], "{release:?}");
    let mut muted = realm.enter(account("hero1", false));
    send(&mut muted, "chat", json!({"channel": "map", "text": "hi"}));
    told(&mut muted, "denied", |it| it["reason"].as_str().unwrap().contains("spam"));
    assert_eq!(realm.connect(account("hero2", false)).closed().reason, Reason::Banned);
    realm.enter(Credentials::Token(expected["guest"].as_str().unwrap().into()));
}

#[test]
fn every_released_database_serves_on_its_pack_with_all_that_it_held() {
    for release in &*RELEASES {
        let (folder, pack) = copy_of(release);
        let realm = folder.serve(&["--assets", &pack]);
        assert_nothing_is_lost(&realm, release);
        realm.stop("TERM");
        assert!(folder.json(&["check", "--assets", &pack])["resources"].as_u64() > Some(100));
    }
}

#[test]
fn a_restore_migrates_nothing_so_the_release_that_made_the_backup_can_serve_it() {
    let (folder, _) = copy_of(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/0.1.0"));
    let is_migrated = || {
        let bytes = fs::read(folder.path("throng-data/realm.db")).unwrap();
        // A table that the first release did not have.
        bytes.windows(18).any(|it| it == b"CREATE TABLE inbox")
    };
    folder.output(&["backup", "before.db"]);
    folder.serve(&[]).stop("TERM");
    assert!(is_migrated());
    folder.output(&["restore", "before.db"]);
    assert!(!is_migrated());
}

#[test]
fn every_released_recording_plays_and_keeps_its_hash_while_the_rules_are_the_same() {
    for release in &*RELEASES {
        let (tape, expected) = (text(release.join("meadow.replay")), expected(release));
        let output = Folder::new().throng(&["replay", &tape, "--json"]).output().unwrap();
        let replayed: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        assert_eq!(replayed["ticks"], expected["ticks"], "{output:?}");
        if replayed["caveat"].is_null() {
            assert_eq!(replayed["hash"], expected["hash"], "the rules run otherwise: raise RULES_VERSION");
        }
    }
}

#[test]
fn a_recording_of_earlier_rules_says_so_and_has_its_combat_log_and_what_ifs() {
    let tape = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/0.1.0/meadow.replay");
    for (args, expected) in [
        (&[][..], "tick 54: Dog#5242881, health.current\nit was recorded with rules version 1"),
        (&["--combat-log", "--nodes", "4"], "Dog#"),
        (&["--set", "mob.dog.health=500"], "the outcome, recorded -> changed"),
    ] {
        let output = Folder::new().throng(&[&["replay", tape], args].concat()).output().unwrap();
        let [out, log] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(output.status.success() && out.contains(expected), "{out}{log}");
        assert!(log.contains("it was recorded with rules version 1, and this build has"), "{log}");
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs PostgreSQL"]
fn every_released_database_goes_on_postgres_and_through_a_dump_of_the_running_realm() {
    for release in &*RELEASES {
        let (folder, pack) = copy_of(release);
        let servers =
            ["old", "new"].map(|name| throng_faults::daemons::Postgres::start(&folder.path(name)).unwrap());
        let [old, new] = servers.each_ref().map(|server| server.url());
        folder.output(&["move-store", "--to", &old]);
        let (running, dump) =
            (folder.serve(&["--assets", &pack, "--store", &old]), text(folder.path("dump")));
        let _playing = running.enter(account("hero0", false));
        for (tool, args) in
            [("pg_dump", ["-Fc", "-d", &old, "-f", &dump]), ("pg_restore", ["-1", "-O", "-d", &new, &dump])]
        {
            assert!(std::process::Command::new(tool).args(args).status().unwrap().success());
        }
        running.stop("TERM");
        assert_nothing_is_lost(&folder.serve(&["--assets", &pack, "--store", &new]), release);
    }
}
