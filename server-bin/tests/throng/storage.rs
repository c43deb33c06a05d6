//! Backups, and what a full disk or a damaged database does to a realm.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use throng_client::{Credentials, Reason};
#[cfg(target_os = "linux")]
use throng_schema::movement::{FOOTING, Footing};

use crate::admin::account;
use crate::process::{ANY_PORTS, Folder, Player, Realm, wait_for};

fn grant(folder: &Folder, realm: &Realm, player: &mut Player, gold: i64) {
    let sum = player.own::<i64>("purse.gold").unwrap() + gold;
    folder.output(&["admin", "--server", &realm.url(), "grant", "Ann", "gold", &gold.to_string()]);
    player.until(|player| (player.own("purse.gold") == Some(sum)).then_some(()));
}

fn gold_of_ann(folder: &Folder, args: &[&str]) -> i64 {
    folder.serve(args).enter(account("Ann", false)).own("purse.gold").unwrap()
}

#[track_caller]
fn assert_fails(folder: &Folder, args: &[&str], cause: &str) {
    let message = folder.failure(args);
    assert!(message.contains(cause), "{message}");
}

fn names_in(folder: &Folder, path: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.path(path)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_backup_of_a_running_realm_is_restored_and_what_it_replaces_is_kept() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let mut ann = realm.enter(account("Ann", true));
    grant(&folder, &realm, &mut ann, 7);
    assert_eq!(folder.json(&["backup", "monday's copy.db"])["characters"], 1);
    assert_eq!(folder.path("monday's copy.db").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    grant(&folder, &realm, &mut ann, 5);
    assert_fails(&folder, &["backup", "monday's copy.db"], "that file exists");
    assert_fails(&folder, &["restore", "monday's copy.db"], "another server is using it");
    grant(&folder, &realm, &mut ann, 1);
    // Killed, so that the newest writes are only in the log.
    drop(realm);

    let restored = folder.json(&["restore", "monday's copy.db"]);
    assert_eq!(gold_of_ann(&folder, &[]), 7);
    let replaced = format!("{}/realm.db", restored["replaced"].as_str().unwrap());
    assert!(folder.json(&["restore", &replaced, "--data", "elsewhere"])["replaced"].is_null());
    assert_eq!(gold_of_ann(&folder, &["--data", "elsewhere"]), 13);
}

#[test]
fn a_bad_backup_replaces_nothing_and_a_good_one_replaces_a_damaged_database() {
    let folder = Folder::new();
    assert_fails(&folder, &["backup", "good.db"], "throng-data/realm.db to good.db: No such file");
    let realm = folder.serve(&[]);
    grant(&folder, &realm, &mut realm.enter(account("Ann", true)), 7);
    realm.stop("TERM");
    folder.output(&["backup", "good.db"]);

    let [good, live] = ["good.db", "throng-data/realm.db"].map(|name| fs::read(folder.path(name)).unwrap());
    let mut foreign = good.clone();
    foreign[68..72].copy_from_slice(b"ELSE");
    for (bytes, cause) in [
        (&good[..good.len() / 2], "damaged"),
        (b"these are my notes, and not a database at all", "not a database"),
        (b"", "it is empty"),
        (&foreign, "another program's"),
    ] {
        folder.write("bad.db", bytes);
        assert_fails(&folder, &["restore", "bad.db"], cause);
        assert!(fs::read(folder.path("throng-data/realm.db")).unwrap() == live);
    }
    assert_fails(&folder, &["restore", "absent.db"], "No such file");
    assert_fails(&folder, &["backup", "pg.db", "--store", "postgres://ann:sesame@db/realm"], "pg_dump");

    folder.write("throng-data/realm.db", &live[..live.len() / 2]);
    assert_fails(&folder, &["backup", "later.db"], "damaged");
    assert!(names_in(&folder, "").iter().all(|name| !name.contains("later") && !name.contains("draft")));
    folder.output(&["restore", "good.db"]);
    assert_eq!(gold_of_ann(&folder, &[]), 7);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs a mount namespace of its own, for a small disk"]
fn a_full_disk_is_named_and_loses_nothing() {
    let Ok(disk) = std::env::var("THRONG_TEST_DISK") else {
        let disk = Folder::new();
        let again = std::process::Command::new("unshare")
            .args([
                "-rm",
                "sh",
                "-c",
                r#"mount -t tmpfs -o size=16m none "$THRONG_TEST_DISK" && exec "$@""#,
                "-",
            ])
            .arg(std::env::current_exe().unwrap())
            .args(["--ignored", "--exact", "storage::a_full_disk_is_named_and_loses_nothing"])
            .env("THRONG_TEST_DISK", disk.path(""))
            .output()
            .unwrap();
        let told = String::from_utf8_lossy(&again.stdout) + String::from_utf8_lossy(&again.stderr);
        return assert!(again.status.success() && told.contains("1 passed"), "{told}");
    };
    let folder = Folder::new();
    std::os::unix::fs::symlink(disk, folder.path("throng-data")).unwrap();
    let ballast = folder.path("throng-data/ballast");
    let fill = || {
        let error = fs::write(&ballast, vec![1; 17 << 20]).unwrap_err();
        assert_eq!(error.kind(), std::io::ErrorKind::StorageFull);
    };
    let serve = [&["serve", "--set", "console.token=a-token-for-these-tests"], &ANY_PORTS[..]].concat();
    fill();
    assert_fails(&folder, &[&["serve"], &ANY_PORTS[..]].concat(), "No space left on device");
    assert_fails(&folder, &serve, "disk is full");
    fs::remove_file(&ballast).unwrap();

    let realm = folder.serve(&[]);
    let mut ann = realm.enter(account("Ann", true));
    grant(&folder, &realm, &mut ann, 7);
    fill();
    ann.until(|_| (realm.get("/readyz").0 == 503).then_some(()));
    assert!(
        ann.until(|_| Some(realm.log()).filter(|log| log.contains("store is down"))).contains("disk is full")
    );
    let order = ["admin", "--server", &realm.url(), "grant", "Ann", "gold", "5"];
    let mut granting = folder.throng(&order).spawn().unwrap();
    ann.until(|_| (realm.metric("throng_store_retries_total") >= 3.0).then_some(()));
    assert_eq!(realm.connect(Credentials::Guest).closed().reason, Reason::Unavailable);
    let before = names_in(&folder, "throng-data");
    assert_fails(&folder, &["backup", "throng-data/copy.db"], "disk is full");
    assert_eq!(names_in(&folder, "throng-data"), before);
    assert_eq!(folder.json(&["backup", "copy.db"])["characters"], 1);
    ann.until(|_| Some(()));
    assert_eq!((ann.0.session().closed().cloned(), ann.own("purse.gold")), (None, Some(7_i64)));

    fs::remove_file(&ballast).unwrap();
    ann.until(|ann| (ann.own("purse.gold") == Some(12_i64)).then_some(()));
    wait_for(|| granting.try_wait().unwrap().filter(|_| realm.get("/readyz").0 == 200));
    drop(realm);
    fill();
    assert_fails(&folder, &serve, "disk is full");
    fs::remove_file(&ballast).unwrap();

    // A stop while it is still full has the reserve to write in.
    let mut realm = folder.serve(&["--set", "host.save_seconds=3600"]);
    let mut ann = realm.enter(account("Ann", false));
    assert_eq!(ann.own("purse.gold"), Some(12_i64));
    // Its commit takes along any save from the entry, so the only write that can fail below is the next grant.
    folder.json(&["admin", "--server", &realm.url(), "grant", "Ann", "item.fang", "1"]);
    fill();
    let place = crate::play::walk(&mut ann);
    let order = ["admin", "--server", &realm.url(), "grant", "Ann", "gold", "5"];
    let mut granting = folder.throng(&order).spawn().unwrap();
    ann.until(|_| (realm.metric("throng_store_retries_total") >= 1.0).then_some(()));
    assert_eq!(realm.end("TERM").code(), Some(1));
    assert!(realm.log().contains("1 characters; they are kept in throng-data/pending"), "{}", realm.log());
    assert!(!granting.wait().unwrap().success());
    fs::remove_file(&ballast).unwrap();
    let (log, realm) = (realm.log(), folder.serve(&[]));
    let mut ann = realm.enter(account("Ann", false));
    let found = (ann.own::<Footing>(FOOTING).unwrap().position, ann.own("purse.gold"));
    assert_eq!(found, (place, Some(17_i64)), "{log}");
    assert_eq!(names_in(&folder, "throng-data/pending"), ["reserve"]);
}
